//! `serve --from`: makes a request to play on from one tick of a replay.

use std::path::{Path, PathBuf};

use phalanx_config::Scenario;
use phalanx_replay::StateSummary;
use phalanx_server::{MatchSettings, NewMatch};
use phalanx_sim::{Runtime, Tick};

use super::Arguments;
use crate::cli::hosting::ResumeCriteria;
use crate::cli::interrupt::Interrupt;
use crate::cli::settings::ServerSettings;
use crate::cli::{Context, Failure, Progress};
use crate::saved::{Loaded, SavedGame};

impl Arguments {
    /// The replay to play on from, if there is one.
    pub(super) fn saved(&self, server: &ServerSettings) -> Result<Option<&Path>, Failure> {
        match self.from.as_deref() {
            Some(path) if server.host.would_resume(path) => Err(Failure::Usage(format!(
                "{} is the journal of an unfinished match in this data folder, and a start would \
                 go on with that; to branch off from it, give another folder with --data",
                path.display()
            ))),
            path => Ok(path),
        }
    }

    /// The request, and what an earlier match must be like to replace it. There is none if a
    /// signal comes before the tick is reached.
    pub(super) fn play_on(
        &self,
        context: &Context,
        server: &ServerSettings,
        runtime: &Runtime,
        path: &Path,
        mut settings: MatchSettings,
        interrupt: &Interrupt,
    ) -> Result<Option<(NewMatch, ResumeCriteria)>, Failure> {
        let mut progress = Progress::new(&context.console, "loading", None);
        let saved = SavedGame::open(path, self.tick.map(Tick))?;
        let tick = saved.tick();
        if let Some(limit) = settings.tick_limit.filter(|&limit| limit <= tick) {
            return Err(Failure::Usage(format!(
                "--ticks (match.ticks) would end the match at tick {limit}, and it plays on from \
                 tick {tick}; give a later tick, or none"
            )));
        }
        let goes_on = |reached: StateSummary| {
            progress.show(0, || reached.to_string());
            !interrupt.is_raised()
        };
        let load = |path: &PathBuf| Scenario::load(path, &context.game, &context.catalogue);
        let kinds = self.kinds.as_ref().map(load).transpose()?;
        let kinds = kinds.as_ref().map(|scenario| &scenario.setup);
        let loaded = saved.load(&context.game, runtime, kinds, &mut settings, goes_on)?;
        let label = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(loaded.map(|Loaded { world, .. }| {
            let request = NewMatch::playing_on(&world, settings, label);
            let mut criteria = ResumeCriteria::new(&context.game, server, &request);
            criteria.start = (world.tick() > Tick(0)).then(|| (world.tick(), world.hash()));
            (request, criteria)
        }))
    }
}
