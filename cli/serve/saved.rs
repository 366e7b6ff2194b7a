//! `serve --from`: makes a request to play on from one tick of a replay.

use std::path::Path;

use phalanx_server::{MatchSettings, NewMatch};
use phalanx_sim::{Runtime, Tick, World};

use crate::cli::Context;
use crate::cli::console::describe;
use crate::cli::failure::Failure;
use crate::cli::hosting::ResumeCriteria;
use crate::cli::progress::Progress;
use crate::cli::settings::ServerSettings;
use crate::saved::SavedGame;

/// A replay, and its tick to play on from, by default the last.
pub(super) struct SavedMatch<'a> {
    pub(super) path: &'a Path,
    pub(super) tick: Option<Tick>,
}

impl SavedMatch<'_> {
    /// The request, and what an earlier match must be like to replace it. There is none if it is
    /// time to `give_up` before the tick is reached.
    pub(super) fn request(
        &self,
        context: &Context,
        server: &ServerSettings,
        runtime: &Runtime,
        mut settings: MatchSettings,
        give_up: impl Fn() -> bool,
    ) -> Result<Option<(NewMatch, ResumeCriteria)>, Failure> {
        let mut progress = Progress::new(&context.console, "loading", None);
        let saved = SavedGame::open(self.path, self.tick)?;
        let tick = saved.tick();
        if let Some(limit) = settings.tick_limit.filter(|&limit| limit <= tick) {
            return Err(Failure::Usage(format!(
                "--ticks (match.ticks) would end the match at tick {limit}, and it plays on from \
                 tick {tick}; give a later tick, or none"
            )));
        }
        let goes_on = |world: &World| {
            progress.show(0, || describe(world));
            !give_up()
        };
        let world = saved.load(&context.game, runtime, &mut settings, goes_on)?;
        let label = self.path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(world.map(|world| {
            let request = NewMatch::playing_on(&world, settings, label);
            let mut criteria = ResumeCriteria::new(&context.game, server, &request);
            criteria.start = (world.tick() > Tick(0)).then(|| (world.tick(), world.hash()));
            (request, criteria)
        }))
    }
}
