//! What a thin client does besides following the match.

use phalanx_protocol::{Look, Name};
use phalanx_sim::view::ThinBot;
use phalanx_sim::{Game, PlayerId};

use crate::ClientError;

/// What a thin client does besides following the match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ThinSettings {
    /// The name of one of the game's thin bots, which then gives this seat's orders.
    pub bot: Option<String>,
    /// The name that others see.
    pub name: Name,
    /// The team to ask for in the lobby.
    pub team: Option<u16>,
    /// Whether it says that it is ready by itself, once it has the scene. By default it does.
    pub ready: bool,
    /// What it is shown at first. By default the whole map.
    pub look: Look,
    /// Whether it asks for each [step](super::Thin::ask_step) by itself, when it next advances after
    /// giving out the view. By default it does.
    pub auto_step: bool,
}

impl Default for ThinSettings {
    fn default() -> Self {
        Self {
            bot: None,
            name: Name::default(),
            team: None,
            ready: true,
            look: Look::default(),
            auto_step: true,
        }
    }
}

impl ThinSettings {
    /// Checks the settings, so that a mistake shows before a seat is taken.
    ///
    /// # Errors
    ///
    /// If it names a bot, and there is no `game` with such a thin bot.
    pub fn check(&self, game: Option<&Game>) -> Result<(), ClientError> {
        self.make_bot(game, PlayerId(0)).map(drop)
    }

    pub(super) fn make_bot(
        &self,
        game: Option<&Game>,
        player: PlayerId,
    ) -> Result<Option<Box<dyn ThinBot>>, ClientError> {
        let make = |name: &String| {
            let bot = game.and_then(|game| game.thin_bot(name, player));
            bot.ok_or_else(|| ClientError::no_thin_bot(game, name))
        };
        self.bot.as_ref().map(make).transpose()
    }
}
