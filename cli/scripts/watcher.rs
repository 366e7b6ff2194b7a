//! Watches a game's folder during `play`.

use std::path::Path;
use std::time::{Duration, Instant};

use phalanx_protocol::MatchId;
use phalanx_script::read_folder;
use phalanx_server::Host;
use phalanx_sim::{Game, Scripts};

use super::GameFolder;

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
    due: Instant,
}

impl<'a> Watcher<'a> {
    pub(crate) fn new(folder: &'a GameFolder, game: &'a Game) -> Self {
        Self {
            folder: &folder.path,
            game,
            known: Ok(folder.scripts.clone()),
            seen: Ok(folder.scripts.clone()),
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
        self.due = Instant::now() + WATCH_PERIOD;
    }

    fn reload(&self, host: &Host, id: MatchId) -> Result<(), String> {
        let game = self.game.with_scripts(self.known.as_ref()?);
        let game = game.map_err(|error| error.to_string())?;
        host.reload(id, &game).map_err(|error| error.to_string())
    }
}
