//! Names the rules that a simulation follows, so that unequal ones are never compared.

use std::fmt;

use phalanx_sim::{Game, RULES_VERSION};
use serde::{Deserialize, Serialize};

/// Everything besides the setup and the orders that decides a hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// The game's name.
    pub game: String,
    /// The version of the game's own rules.
    pub game_version: u32,
    /// The version of the engine's rules.
    pub rules_version: u32,
}

impl Rules {
    /// The rules by which this build plays `game`.
    pub fn of(game: &Game) -> Self {
        Self {
            game: game.name().to_owned(),
            game_version: game.version(),
            rules_version: RULES_VERSION,
        }
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The name may come from a stranger, so it is quoted and escaped.
        write!(
            f,
            "game {:?} version {}, rules version {}",
            self.game, self.game_version, self.rules_version
        )
    }
}
