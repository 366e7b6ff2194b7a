//! The bots of an offline match: gathers their orders into turns, and counts what became of them.

use std::mem;

use phalanx_protocol::limits::{SEAT_BYTES_PER_TURN, SEAT_ORDERS_PER_TURN};
use phalanx_protocol::{Entry, Receipt, Refusal, Turn};
use phalanx_sim::{Bot, PlayerId, Tick, World};
use serde_json::{Value, json};

use crate::cli::failure::Failure;
use crate::cli::order_counts::OrderCounts;

/// A bot for each seat, by player, or none at all.
pub(crate) struct Bots(Vec<Seat>);

struct Seat {
    player: PlayerId,
    name: String,
    bot: Box<dyn Bot>,
    next_sequence: u32,
    counts: OrderCounts,
}

impl Bots {
    /// `names` has no bot, one for all seats, or one for each.
    pub(crate) fn seat(names: &[String], world: &World) -> Result<Self, Failure> {
        let game = world.game();
        let seats = world.setup().players;
        if names.len() > 1 && names.len() != usize::from(seats) {
            let bots = names.len();
            return Err(Failure::BotCount { bots, seats });
        }
        let seat = |(player, name): (PlayerId, &String)| {
            let unknown = || phalanx_client::ClientError::unknown_bot(game, name);
            Ok(Seat {
                player,
                name: name.clone(),
                bot: game.bot(name, player).ok_or_else(unknown)?,
                next_sequence: 0,
                counts: OrderCounts::default(),
            })
        };
        let seated = (0..seats).map(PlayerId).zip(names.iter().cycle());
        seated.map(seat).collect::<Result<_, _>>().map(Self)
    }

    /// The turn that follows `world`. Every bot sees the same tick, and none sees another's orders.
    pub(crate) fn turn(&mut self, world: &World) -> Turn {
        let mut entries = Vec::new();
        // As in a hosted match, a bot first thinks after the first step.
        if world.tick() > Tick(0) {
            for seat in &mut self.0 {
                seat.think(world, &mut entries);
            }
        }
        Turn::after(world, entries)
    }

    /// Counts the orders of `turn`, which `world` has just taken.
    pub(super) fn count(&mut self, turn: &Turn, world: &World) {
        for (player, receipt) in turn.receipts(world) {
            self.0[usize::from(player.0)].note(&receipt);
        }
    }

    pub(super) fn fields(&self) -> Value {
        let total: OrderCounts = self.0.iter().map(|seat| seat.counts).sum();
        let seat = |seat: &Seat| {
            json!({
                "player": seat.player.0,
                "bot": seat.name,
                "applied_orders": seat.counts.applied,
                "refused_orders": seat.counts.refused,
            })
        };
        json!({
            "applied_orders": total.applied,
            "refused_orders": total.refused,
            "bots": self.0.iter().map(seat).collect::<Value>(),
        })
    }

    /// A line for each bot.
    pub(super) fn lines(&self) -> impl Iterator<Item = String> {
        let line = |seat: &Seat| format!("Player {}, {}: {}", seat.player, seat.name, seat.counts);
        self.0.iter().map(line)
    }
}

impl Seat {
    /// Admits what a server would put into one turn, so that the turn fits a replay's record.
    fn think(&mut self, world: &World, entries: &mut Vec<Entry>) {
        let mut orders = Vec::new();
        self.bot.think(world, &mut orders);
        let mut orders_left = SEAT_ORDERS_PER_TURN;
        let mut bytes_left = SEAT_BYTES_PER_TURN;
        for bytes in orders {
            let next = self.next_sequence.wrapping_add(1);
            let sequence = mem::replace(&mut self.next_sequence, next);
            if let Err(error) = world.game().check_order(&bytes) {
                self.note(&Receipt::refused(sequence, Refusal::malformed(&error)));
            } else if orders_left == 0 || bytes.len() > bytes_left {
                self.note(&Receipt::refused(sequence, Refusal::QueueFull));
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

    fn note(&mut self, receipt: &Receipt) {
        self.counts.add(receipt);
        if let Err(reason) = &receipt.outcome {
            let player = self.player.0;
            let sequence = receipt.sequence;
            tracing::debug!(player, sequence, %reason, "refused a bot's order");
        }
    }
}
