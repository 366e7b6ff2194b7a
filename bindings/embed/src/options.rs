//! Says which match to open, under which rules, and how to play it.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;

use phalanx::{Catalogue, Game, Runtime};
use serde::Deserialize;

use crate::error::{ErrorKind, Result};

/// The game that a library is built with, and its built-in kinds, maps and scenarios.
#[derive(Clone)]
pub struct GameData {
    /// The rules.
    pub game: Game,
    /// What its scenarios can name.
    pub catalogue: Catalogue,
}

impl GameData {
    /// The standard game, which also hosts games in Lua.
    pub fn standard() -> Self {
        Self {
            game: phalanx::script::standard(),
            catalogue: Catalogue::standard(),
        }
    }

    /// The game that the options' scripts make on this one, if they name any.
    pub(crate) fn with_scripts(&self, options: &Options) -> Result<Self> {
        let Some(folder) = &options.game else {
            return Ok(self.clone());
        };
        let scripts = phalanx::script::read_folder(folder);
        let scripts = scripts.map_err(|cause| ErrorKind::Content.because(cause))?;
        let game = self.game.with_scripts(&scripts).map_err(|cause| {
            ErrorKind::Content.because(format_args!("{}: {cause}", folder.display()))
        })?;
        let catalogue = match game.has_hosts_parts() {
            true => self.catalogue.clone(),
            false => Catalogue::default(),
        };
        Ok(Self { game, catalogue })
    }
}

/// Where a match comes from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A new local match of a built-in scenario, or of a scenario's file.
    Scenario(PathBuf),
    /// A local match that plays on from a save, or from the end of a replay.
    Save(PathBuf),
    /// A match on a server, by its invite or its link.
    Server(String),
    /// A replay to watch.
    Replay(PathBuf),
}

/// How a match is opened. An origin passes over those options that mean nothing to it.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The folder of a game in Lua. A save, a server and a replay bring their own scripts, but a save
    /// is migrated to these.
    pub game: Option<PathBuf>,
    /// The player's name.
    pub name: String,
    /// The player's seat in a local match. In a replay, the seat whose fog is shown.
    pub player: Option<u16>,
    /// The bot of each other seat of a local match.
    pub bot: Option<String>,
    /// The bots of single seats, which overrule `bot`.
    pub bots: BTreeMap<u16, String>,
    /// A bot that gives the player's orders.
    pub autopilot: Option<String>,
    /// A seed in place of the scenario's.
    pub seed: Option<u64>,
    /// The tick at which a local match ends at the latest.
    pub tick_limit: Option<u32>,
    /// The team to ask for in a server's lobby.
    pub team: Option<u16>,
    /// Whether the player is ready as soon as a server's match has loaded. By default it is.
    pub ready: bool,
    /// Whether to show all, as to a spectator.
    pub reveal: bool,
    /// The names of the game's events that are to be among the match's.
    pub events: Vec<String>,
    /// Whether opening, ticks and the loading of snapshots run on a thread of the match's own. The
    /// frames are then one tick later.
    pub background: bool,
    /// The threads that share a tick's work.
    pub threads: Option<NonZero<usize>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            game: None,
            name: String::new(),
            player: None,
            bot: None,
            bots: BTreeMap::new(),
            autopilot: None,
            seed: None,
            tick_limit: None,
            team: None,
            ready: true,
            reveal: false,
            events: Vec::new(),
            background: false,
            threads: None,
        }
    }
}

impl Options {
    /// Reads an object whose keys are the fields' names.
    ///
    /// # Errors
    /// If it is malformed, or has an unknown key.
    pub fn from_json(text: &str) -> Result<Self> {
        serde_json::from_str(text)
            .map_err(|cause| ErrorKind::Argument.because(format_args!("the options: {cause}")))
    }

    pub(crate) fn runtime(&self) -> Result<Runtime> {
        let runtime = Runtime::default();
        let Some(threads) = self.threads else {
            return Ok(runtime);
        };
        let runtime = runtime.with_threads(threads.get());
        runtime.map_err(|cause| ErrorKind::System.because(cause))
    }
}
