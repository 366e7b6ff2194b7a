//! Offline play by bots: gathers their orders into turns, and counts what became of them.

use std::fmt;

use phalanx_protocol::limits::{SEAT_BYTES_PER_TURN, SEAT_ORDERS_PER_TURN};
use phalanx_protocol::{Entry, Receipt, Refusal, Turn};
use phalanx_sim::{Bot, Game, PlayerId, Tick, World};

/// A bot for each seat of an offline match, or none at all.
///
/// ```
/// use phalanx::sim::{Tick, World};
/// use phalanx::{Catalogue, Runtime, Scenario, bots::Bots};
///
/// let game = phalanx::game::standard();
/// let setup = Scenario::load("duel".as_ref(), &game, &Catalogue::standard())?.setup;
/// let mut bots = Bots::new(&game, setup.players, &["rush".to_owned()])?;
/// let mut world = World::new(&game, setup.into(), &Runtime::default())?;
/// while world.tick() < Tick(30) && world.verdict().is_none() {
///     bots.next_turn(&world).apply(&mut world);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Bots(Vec<BotSeat>);

/// One of the [`Bots`].
pub struct BotSeat {
    /// The seat that the bot plays.
    pub player: PlayerId,
    /// The bot's name in the game.
    pub name: String,
    /// What became of its orders.
    pub counts: OrderCounts,
    bot: Box<dyn Bot>,
    next_sequence: u32,
}

/// Why bots cannot be seated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BotError {
    /// There are several names, but not one for each seat.
    #[error("--bot names {bots} bots for {seats} seats; name one for all seats, or one for each")]
    Count {
        /// How many names there are.
        bots: usize,
        /// How many seats there are.
        seats: u16,
    },
    /// The game has no bot of this name.
    #[error("there is no bot {name:?}; the bots are {}", if .known.is_empty() { "none".to_owned() } else { .known.join(", ") })]
    Unknown {
        /// The name that was asked for.
        name: String,
        /// The names of the game's bots.
        known: Vec<String>,
    },
}

impl Bots {
    /// Seats the bots of `game` that `names` lists: none, one for all seats, or one for each.
    ///
    /// # Errors
    ///
    /// If there is another number of names, or the game lacks one of them.
    pub fn new(game: &Game, seats: u16, names: &[String]) -> Result<Self, BotError> {
        let bots = names.len();
        if bots > 1 && bots != usize::from(seats) {
            return Err(BotError::Count { bots, seats });
        }
        let seated = (0..seats).map(PlayerId).zip(names.iter().cycle());
        Self::at_seats(game, seated)
    }

    /// Seats each bot at its seat, and leaves the other seats empty.
    pub(crate) fn at_seats<'a>(
        game: &Game,
        names: impl Iterator<Item = (PlayerId, &'a String)>,
    ) -> Result<Self, BotError> {
        let seat = |(player, name): (PlayerId, &String)| {
            let bot = game.bot(name, player).ok_or_else(|| BotError::Unknown {
                name: name.clone(),
                known: game.bot_names().map(String::from).collect(),
            })?;
            Ok(BotSeat {
                player,
                name: name.clone(),
                counts: OrderCounts::default(),
                bot,
                next_sequence: 0,
            })
        };
        names.map(seat).collect::<Result<_, _>>().map(Self)
    }

    /// The turn that follows `world`. Every bot sees the same tick, and none sees another's orders.
    pub fn next_turn(&mut self, world: &World) -> Turn {
        Turn::after(world, self.think(world))
    }

    /// The bots' entries of the turn that follows `world`.
    pub(crate) fn think(&mut self, world: &World) -> Vec<Entry> {
        let mut entries = Vec::new();
        // As in a hosted match, a bot first thinks after the first step.
        if world.tick() > Tick(0) {
            for seat in &mut self.0 {
                seat.think(world, &mut entries);
            }
        }
        entries
    }

    /// Counts the orders of a `turn` of these bots, which `world` has just taken.
    pub fn count_orders(&mut self, turn: &Turn, world: &World) {
        for (player, receipt) in turn.receipts(world) {
            self.0[usize::from(player.0)].count(&receipt);
        }
    }

    /// The bots, by player.
    pub fn seats(&self) -> &[BotSeat] {
        &self.0
    }
}

impl BotSeat {
    /// Admits no more than a server would put into one turn, so that the turn fits a replay's record.
    fn think(&mut self, world: &World, entries: &mut Vec<Entry>) {
        let mut orders = Vec::new();
        self.bot.think(world, &mut orders);
        let mut orders_left = SEAT_ORDERS_PER_TURN;
        let mut bytes_left = SEAT_BYTES_PER_TURN;
        for bytes in orders {
            let sequence = self.next_sequence;
            self.next_sequence = sequence.wrapping_add(1);
            if let Err(error) = world.game().check_order(&bytes) {
                self.count(&Receipt::refused(sequence, Refusal::malformed(&error)));
            } else if orders_left == 0 || bytes.len() > bytes_left {
                self.count(&Receipt::refused(sequence, Refusal::QueueFull));
            } else {
                orders_left -= 1;
                bytes_left -= bytes.len();
                entries.push(Entry::Order {
                    player: self.player,
                    sequence,
                    bytes,
                });
            }
        }
    }

    fn count(&mut self, receipt: &Receipt) {
        self.counts.add(receipt);
        if let Err(reason) = &receipt.outcome {
            let player = self.player.0;
            let sequence = receipt.sequence;
            tracing::debug!(player, sequence, %reason, "refused a bot's order");
        }
    }
}

/// What became of a seat's orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OrderCounts {
    /// How many were applied.
    pub applied: u64,
    /// How many were refused.
    pub refused: u64,
}

impl OrderCounts {
    /// Counts the order that `receipt` answers.
    pub fn add(&mut self, receipt: &Receipt) {
        match receipt.outcome {
            Ok(_) => self.applied += 1,
            Err(_) => self.refused += 1,
        }
    }
}

impl fmt::Display for OrderCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { applied, refused } = self;
        write!(f, "orders applied {applied}, refused {refused}")
    }
}
