//! What a replica does besides following the match.

use phalanx_protocol::Name;
use phalanx_sim::{Bot, Game, PlayerId, Tick};

use crate::ClientError;

/// What a replica does besides following the match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReplicaSettings {
    /// The name of one of the game's bots, which then gives this seat's orders.
    pub bot: Option<String>,
    /// A drill for desyncs: move one unit by the smallest step just before hashing this tick, once.
    pub corrupt: Option<Tick>,
    /// The name that others see.
    pub name: Name,
    /// The team to ask for in the lobby.
    pub team: Option<u16>,
    /// Whether it says that it is ready by itself, once it has loaded. By default it does.
    pub ready: bool,
    /// Whether it asks for each step of a stepped match by itself, once its bot has thought. By
    /// default it does. Turn it off to give orders of your own, and [ask](super::Replica::ask_step).
    pub auto_step: bool,
}

impl Default for ReplicaSettings {
    fn default() -> Self {
        Self {
            bot: None,
            corrupt: None,
            name: Name::default(),
            team: None,
            ready: true,
            auto_step: true,
        }
    }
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

    pub(super) fn make_bot(
        &self,
        game: &Game,
        player: PlayerId,
    ) -> Result<Option<Box<dyn Bot>>, ClientError> {
        let make = |name: &String| {
            game.bot(name, player)
                .ok_or_else(|| ClientError::unknown_bot(game, name))
        };
        self.bot.as_ref().map(make).transpose()
    }
}
