//! Watches a game's folder during `play`.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use phalanx_protocol::MatchId;
use phalanx_script::read_folder;
use phalanx_server::Host;
use phalanx_sim::{Game, Scripts};

use super::{GameFolder, SCENARIO_FILE};

/// How often `play` reads the folder. A change counts once two readings in a row agree.
const WATCH_PERIOD: Duration = Duration::from_millis(250);

/// Reloads a match's rules whenever their files have changed.
pub(crate) struct Watcher<'a> {
    folder: &'a Path,
    game: &'a Game,
    /// The last reading that was acted on, or its error.
    known: Result<Scripts, String>,
    /// The last reading.
    seen: Result<Scripts, String>,
    /// The scenario's file, as it was last read.
    scenario: Option<Vec<u8>>,
    due: Instant,
}

impl<'a> Watcher<'a> {
    pub(crate) fn new(folder: &'a GameFolder, game: &'a Game) -> Self {
        Self {
            folder: &folder.path,
            game,
            known: Ok(folder.scripts.clone()),
            seen: Ok(folder.scripts.clone()),
            scenario: fs::read(folder.path.join(SCENARIO_FILE)).ok(),
            due: Instant::now(),
        }
    }

    pub(crate) fn poll(&mut self, host: &Host, id: MatchId) {
        if Instant::now() < self.due {
            return;
        }
        let reading = read_folder(self.folder).map_err(|error| error.to_string());
        let is_settled = std::mem::replace(&mut self.seen, reading) == self.seen;
        if is_settled && self.seen != self.known {
            self.known = self.seen.clone();
            match self.reload(host, id) {
                Ok(()) => tracing::info!("reloaded the rules"),
                Err(cause) => {
                    tracing::error!("{cause}; the match goes on by the rules that it had")
                }
            }
        }
        // An editor may remove or empty the file while it saves it.
        if let Ok(scenario) = fs::read(self.folder.join(SCENARIO_FILE))
            && !scenario.is_empty()
            && self.scenario.replace(scenario.clone()) != Some(scenario)
        {
            tracing::warn!("{SCENARIO_FILE} has changed, which takes effect in the next match");
        }
        self.due = Instant::now() + WATCH_PERIOD;
    }

    fn reload(&self, host: &Host, id: MatchId) -> Result<(), String> {
        let game = self.game.with_scripts(self.known.as_ref()?);
        let game = game.map_err(|error| error.to_string())?;
        host.reload(id, &game).map_err(|error| error.to_string())
    }
}
