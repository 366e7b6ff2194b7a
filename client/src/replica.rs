//! The logic of a replica: simulates the server's turns, checks its hashes, and reports its own.

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use phalanx_protocol::{
    ClientMessage, Dismissal, End, Receipt, Refusal, ServerMessage, Turn, WrongVerdict,
};
use phalanx_sim::{Bot, Game, OrderError, PlayerId, Runtime, StateHash, Tick, World};

use crate::ClientError;

/// What a replica does besides following the match.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReplicaSettings {
    /// The name of one of the game's bots, which then gives this seat's orders.
    pub bot: Option<String>,
    /// A drill: move one unit by the smallest step just before hashing this tick.
    pub corrupt: Option<Tick>,
}

impl ReplicaSettings {
    /// Checks the settings, so that a mistake shows before a seat is taken.
    ///
    /// # Errors
    ///
    /// If `game` has no such bot.
    pub fn check(&self, game: &Game) -> Result<(), ClientError> {
        self.make_bot(game, PlayerId(0)).map(drop)
    }

    fn make_bot(&self, game: &Game, player: PlayerId) -> Result<Option<Box<dyn Bot>>, ClientError> {
        let make = |name: &String| {
            game.bot(name, player)
                .ok_or_else(|| ClientError::unknown_bot(game, name))
        };
        self.bot.as_ref().map(make).transpose()
    }
}

/// What a message from the server has brought about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The world has reached this tick.
    Tick(Tick),
    /// What became of some of this seat's orders.
    Receipts(Vec<Receipt>),
    /// The match is over, and the replica agreed with the server on every tick and on the result.
    Ended {
        /// How it ended.
        end: End,
        /// The refusals of the orders that were still on their way.
        overtaken: Vec<Receipt>,
    },
}

impl Event {
    /// The receipts that it brings. By the end, each [order](Replica::order) has had exactly one.
    pub fn receipts(&self) -> &[Receipt] {
        match self {
            Self::Tick(_) => &[],
            Self::Receipts(receipts)
            | Self::Ended {
                overtaken: receipts,
                ..
            } => receipts,
        }
    }
}

/// One seat's copy of a match, without I/O.
///
/// After each call that changes it, send all that [`poll_transmit`](Self::poll_transmit) gives.
pub struct Replica {
    world: World,
    player: PlayerId,
    tick_limit: Option<Tick>,
    bot: Option<Box<dyn Bot>>,
    corrupt: Option<Tick>,
    next_sequence: u32,
    /// The orders that have no receipt yet.
    unanswered: BTreeSet<u32>,
    end: Option<End>,
    outgoing: VecDeque<ClientMessage>,
}

impl Replica {
    /// Builds tick 0 from the server's `answer` to a [hello](phalanx_protocol::Hello).
    ///
    /// # Errors
    ///
    /// If the answer is no welcome, its setup is invalid, or the bot is unknown.
    pub fn new(
        answer: ServerMessage,
        game: &Game,
        runtime: &Runtime,
        settings: &ReplicaSettings,
    ) -> Result<Self, ClientError> {
        let welcome = match answer {
            ServerMessage::Welcome(welcome) => welcome,
            ServerMessage::Dismissed(dismissal) => return Err(ClientError::Dismissed(dismissal)),
            _ => return Err(violation("its first message is no welcome")),
        };
        let setup = welcome.setup.unpack()?;
        if welcome.player.0 >= setup.players {
            return Err(violation(format!(
                "the match has no seat {}",
                welcome.player
            )));
        }
        let mut replica = Self {
            bot: settings.make_bot(game, welcome.player)?,
            world: World::new(game, Arc::new(setup), runtime).map_err(ClientError::Setup)?,
            player: welcome.player,
            tick_limit: welcome.tick_limit,
            corrupt: settings.corrupt,
            next_sequence: 0,
            unanswered: BTreeSet::new(),
            end: None,
            outgoing: VecDeque::new(),
        };
        replica.report();
        Ok(replica)
    }

    /// Takes the server's next message.
    ///
    /// # Errors
    ///
    /// If the replica cannot go on. After a desync its world is still the first wrong state.
    pub fn handle_message(&mut self, message: ServerMessage) -> Result<Event, ClientError> {
        match message {
            ServerMessage::Turn(turn) if self.end.is_none() => self.step(&turn),
            ServerMessage::End(end) if self.end.is_none() && end.tick == self.world.tick() => {
                self.finish(end)
            }
            ServerMessage::Receipts(mut receipts) => {
                // The server also refuses what reaches it after the end, which `finish` has answered.
                receipts.retain(|receipt| self.unanswered.remove(&receipt.sequence));
                Ok(Event::Receipts(receipts))
            }
            // The server can be the first to notice, since it need not wait for the next turn.
            ServerMessage::Dismissed(Dismissal::Desync { tick, expected })
                if tick == self.world.tick() =>
            {
                Err(ClientError::Desync {
                    tick,
                    expected,
                    computed: self.world.hash(),
                })
            }
            ServerMessage::Dismissed(dismissal) => Err(ClientError::Dismissed(dismissal)),
            _ => Err(violation(format!(
                "a message is out of place at tick {}",
                self.world.tick()
            ))),
        }
    }

    /// Gives an order, made by [`Game::order`], and returns its sequence number.
    ///
    /// It takes effect when it comes back in a turn. A [receipt](Event::receipts) with its number
    /// says at which tick that was, or why it did nothing.
    ///
    /// # Errors
    ///
    /// If the server would refuse it as malformed or too large, or the match is over.
    pub fn order(&mut self, bytes: Vec<u8>) -> Result<u32, OrderError> {
        if self.end.is_some() {
            return Err(OrderError::Refused(Refusal::MatchOver.to_string().into()));
        }
        self.world.game().check_order(&bytes)?;
        let sequence = self.next_sequence;
        self.next_sequence += 1;
        self.unanswered.insert(sequence);
        self.outgoing
            .push_back(ClientMessage::Order { sequence, bytes });
        Ok(sequence)
    }

    /// The next message for the server.
    pub fn poll_transmit(&mut self) -> Option<ClientMessage> {
        self.outgoing.pop_front()
    }

    /// The replica's world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The replica's seat.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// The tick at which the match ends at the latest.
    pub fn tick_limit(&self) -> Option<Tick> {
        self.tick_limit
    }

    /// The end, once the replica has reached it and agreed with it.
    pub fn end(&self) -> Option<&End> {
        self.end.as_ref()
    }

    fn step(&mut self, turn: &Turn) -> Result<Event, ClientError> {
        let tick = self.world.tick();
        if !turn.follows(tick) {
            return Err(violation(format!(
                "turn {} cannot follow tick {tick}",
                turn.tick
            )));
        }
        self.compare(turn.previous_hash)?;
        WrongVerdict::check(&self.world, None)?;
        turn.apply(&mut self.world);
        self.report();
        self.think();
        Ok(Event::Tick(turn.tick))
    }

    fn finish(&mut self, end: End) -> Result<Event, ClientError> {
        self.compare(end.hash)?;
        WrongVerdict::check(&self.world, end.verdict())?;
        self.end = Some(end.clone());
        let overtaken = mem::take(&mut self.unanswered)
            .into_iter()
            .map(|sequence| Receipt::refused(sequence, Refusal::MatchOver))
            .collect();
        Ok(Event::Ended { end, overtaken })
    }

    fn compare(&self, expected: StateHash) -> Result<(), ClientError> {
        let (tick, computed) = (self.world.tick(), self.world.hash());
        if computed != expected {
            return Err(ClientError::Desync {
                tick,
                expected,
                computed,
            });
        }
        Ok(())
    }

    fn report(&mut self) {
        let tick = self.world.tick();
        if self.corrupt == Some(tick) {
            match self.world.corrupt() {
                Some(unit) => {
                    tracing::warn!(tick = tick.0, unit = unit.id(), "drill: moved a unit")
                }
                None => tracing::warn!(tick = tick.0, "drill: there is no unit to move"),
            }
        }
        self.outgoing.push_back(ClientMessage::Hash {
            tick,
            hash: self.world.hash(),
        });
    }

    fn think(&mut self) {
        let mut orders = Vec::new();
        if let Some(bot) = &mut self.bot
            && self.tick_limit != Some(self.world.tick())
            && self.world.verdict().is_none()
        {
            bot.think(&self.world, &mut orders);
        }
        for bytes in orders {
            if let Err(error) = self.order(bytes) {
                tracing::warn!(%error, "the bot gave an order that cannot be sent");
            }
        }
    }
}

fn violation(what: impl Into<String>) -> ClientError {
    ClientError::Violation(what.into())
}
