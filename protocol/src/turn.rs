//! A match as the server tells it, on the wire and in a replay alike: turns, then an end.

use std::fmt;

use phalanx_sim::{Input, PlayerId, StateHash, Tick, World};
use serde::{Deserialize, Serialize};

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
        /// The seat that gave it.
        player: PlayerId,
        /// Its number among that seat's orders.
        sequence: u32,
        /// The order, in the game's own encoding.
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
}

impl Turn {
    /// Whether this is the turn that comes after `tick`.
    pub fn follows(&self, tick: Tick) -> bool {
        tick.0.checked_add(1) == Some(self.tick.0)
    }

    /// Steps `world` by this turn. The caller sees to it that the turn [follows](Self::follows).
    pub fn apply(&self, world: &mut World) {
        let inputs: Vec<Input> = self.entries.iter().map(Entry::input).collect();
        world.step(&inputs);
    }
}

impl Entry {
    fn input(&self) -> Input<'_> {
        match self {
            Self::Order { player, bytes, .. } => Input::Order {
                player: *player,
                bytes,
            },
        }
    }
}

/// The end of a match, with the one hash that no turn carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct End {
    /// The last tick.
    pub tick: Tick,
    /// The server's hash of it.
    pub hash: StateHash,
    /// Why there are no more.
    pub reason: EndReason,
}

impl End {
    /// An end at the tick where `world` stands.
    pub fn at(world: &World, reason: EndReason) -> Self {
        Self {
            tick: world.tick(),
            hash: world.hash(),
            reason,
        }
    }
}

/// Why a match ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EndReason {
    /// It reached its tick limit.
    TickLimit,
    /// It had no tick limit, and every player had left.
    Deserted,
    /// The operator stopped it.
    Stopped,
}

impl fmt::Display for EndReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TickLimit => "it reached its tick limit",
            Self::Deserted => "every player left",
            Self::Stopped => "the server was stopped",
        })
    }
}
