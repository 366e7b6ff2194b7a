//! A step of a match as the server tells it, on the wire and in a replay alike.

use phalanx_sim::{Entity, Input, PlayerId, Random, StateHash, Tick, World};
use serde::{Deserialize, Serialize};

use crate::limits::ENVELOPE_BYTES;
use crate::{Receipt, Refusal};

/// Everything from outside that goes into one step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// The tick that this turn leads to. The first turn has tick 1.
    pub tick: Tick,
    /// The server's hash of the tick before.
    pub previous_hash: StateHash,
    /// What happens, in the order in which it is applied.
    pub entries: Vec<Entry>,
}

/// One thing that happens in a [`Turn`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Entry {
    /// A player's order. Its form has been checked; its meaning is checked by the simulation.
    Order {
        /// The seat that gave the order.
        player: PlayerId,
        /// The order's number among that seat's.
        sequence: u32,
        /// The order, in the game's own encoding.
        #[serde(with = "crate::json::bytes")]
        bytes: Vec<u8>,
    },
    /// A player is out for good: by resigning, by a kick, or by staying away too long.
    Forfeit {
        /// The seat.
        player: PlayerId,
    },
}

impl Turn {
    /// The turn that follows `world`.
    ///
    /// Each seat's entries keep their order. The seats are shuffled by the seed and the tick, so that
    /// none always acts first. Rotating them would not do, since bots keep a rhythm.
    pub fn after(world: &World, mut entries: Vec<Entry>) -> Self {
        let seed = world.setup().seed;
        let tick = world.tick().after(1);
        let lots = Random::new(seed, tick, Entity::NONE, "seating").bits();
        entries.sort_by_cached_key(|entry| {
            let player = entry.player();
            let seed = lots.wrapping_add(player.0.into());
            (Random::new(seed, tick, Entity::NONE, "").bits(), player)
        });
        Self {
            tick,
            previous_hash: world.hash(),
            entries,
        }
    }

    /// Whether this is the turn that comes after `tick`.
    pub fn follows(&self, tick: Tick) -> bool {
        tick.0.checked_add(1) == Some(self.tick.0)
    }

    /// An upper bound on the turn's encoded bytes, and about what it takes in memory.
    pub fn size(&self) -> usize {
        let bytes = |entry: &Entry| match entry {
            Entry::Order { bytes, .. } => bytes.len(),
            Entry::Forfeit { .. } => 0,
        };
        ENVELOPE_BYTES * (1 + self.entries.len()) + self.entries.iter().map(bytes).sum::<usize>()
    }

    /// Steps `world` by this turn. The caller sees to it that the turn [follows](Self::follows).
    pub fn apply(&self, world: &mut World) {
        let inputs: Vec<Input> = self.entries.iter().map(Entry::input).collect();
        world.step(&inputs);
    }

    /// Each order's sender and receipt. This turn must be the last that `world` has taken.
    pub fn receipts(&self, world: &World) -> impl Iterator<Item = (PlayerId, Receipt)> {
        let answered = self.entries.iter().zip(world.outcomes());
        answered.filter_map(|(entry, outcome)| {
            let &Entry::Order {
                player, sequence, ..
            } = entry
            else {
                return None;
            };
            let outcome = match outcome {
                Ok(()) => Ok(self.tick),
                Err(error) => Err(Refusal::rejected(self.tick, error)),
            };
            Some((player, Receipt { sequence, outcome }))
        })
    }
}

impl Entry {
    /// The seat that the entry is about.
    pub fn player(&self) -> PlayerId {
        let (Self::Order { player, .. } | Self::Forfeit { player }) = self;
        *player
    }

    fn input(&self) -> Input<'_> {
        match self {
            Self::Order { player, bytes, .. } => Input::Order {
                player: *player,
                bytes,
            },
            Self::Forfeit { player } => Input::Forfeit { player: *player },
        }
    }
}
