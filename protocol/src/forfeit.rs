//! Why a player gave up a seat. The simulation is told only that it happened, so no verdict says.

use std::fmt;

use phalanx_sim::PlayerId;
use serde::{Deserialize, Serialize};

/// A player who forfeited while still in the game. It displays as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Forfeit {
    /// The seat.
    pub player: PlayerId,
    /// Why the seat forfeited.
    pub cause: ForfeitCause,
}

/// Why a seat forfeited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ForfeitCause {
    /// The player gave up.
    Resigned,
    /// The player stayed away for longer than the grace period, or never came.
    Absent,
    /// The operator kicked the player.
    Kicked,
}

impl ForfeitCause {
    /// One word for programs, such as `absent`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Resigned => "resigned",
            Self::Absent => "absent",
            Self::Kicked => "kicked",
        }
    }
}

impl fmt::Display for Forfeit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let deed = match self.cause {
            ForfeitCause::Resigned => "resigned",
            ForfeitCause::Absent => "was absent for too long",
            ForfeitCause::Kicked => "was kicked",
        };
        write!(f, "player {} {deed}", self.player)
    }
}
