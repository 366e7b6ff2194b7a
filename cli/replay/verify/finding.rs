//! Plays one stretch of a replay, and words what came of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use phalanx_protocol::End;
use phalanx_replay::{Playback, Stretch};
use phalanx_sim::{Game, Runtime, StateHash, Tick, World};
use serde_json::json;

use crate::cli::Context;
use crate::cli::console::{Fields, describe_end};
use crate::cli::differences::{Differences, MOST_DIFFERENCES};
use crate::cli::failure::Failure;
use crate::cli::panics::catch;
use crate::cli::replay::file::{ReplayFile, Source};

/// Is shown each tick of a stretch.
pub(super) trait Watcher {
    /// Returns whether to go on.
    fn tick(&mut self, world: &World) -> Result<bool, Failure>;

    /// At the replay's last tick, or its first wrong one.
    fn finish(&mut self, world: &World) -> Result<(), Failure>;
}

/// Of a stretch; and of a replay, that of its first stretch that fails, or else of its last.
pub(super) struct Finding {
    pub path: PathBuf,
    pub failure: Option<Failure>,
    /// How many were simulated, and in what time. A replay's are the sums over its stretches.
    pub ticks: u64,
    pub took: Duration,
    reached: Option<Reached>,
    end: Option<End>,
    /// The tick of the keyframe after a mismatch, and how it differs.
    keyframe: Option<(Tick, Differences)>,
}

struct Reached {
    tick: Tick,
    hash: StateHash,
    units: usize,
}

impl Finding {
    pub(super) fn new(path: &Path, failure: Option<Failure>) -> Self {
        Self {
            path: path.to_owned(),
            failure,
            ticks: 0,
            took: Duration::ZERO,
            reached: None,
            end: None,
            keyframe: None,
        }
    }

    pub(super) fn of(
        (game, runtime): (&Game, &Runtime),
        file: &ReplayFile,
        stretch: Stretch,
        watcher: &mut impl Watcher,
    ) -> Self {
        let mut finding = Self::new(file.path(), None);
        let open = || Playback::open_stretch(file.source()?, game, runtime, stretch);
        let opened = catch(open).map_err(file.panicked(stretch.first_tick()));
        match opened.and_then(|opened| opened.map_err(file.wrong())) {
            Ok(playback) => finding.play(file, playback, stretch, watcher),
            Err(failure) => finding.failure = Some(failure),
        }
        finding
    }

    fn play(
        &mut self,
        file: &ReplayFile,
        mut playback: Playback<Source>,
        stretch: Stretch,
        watcher: &mut impl Watcher,
    ) {
        let played = catch(|| {
            while watcher.tick(playback.world())? && playback.advance().map_err(file.wrong())? {
                self.ticks += 1;
            }
            Ok(())
        });
        let world = playback.world();
        self.reached = Some(Reached {
            tick: world.tick(),
            hash: world.hash(),
            units: world.unit_count(),
        });
        self.failure = match played {
            Err(message) => Some(file.panicked(world.tick().after(1))(message)),
            Ok(Ok(())) if !stretch.is_last() => None,
            Ok(played) => {
                self.end = playback.end().cloned();
                played.and(watcher.finish(world)).err()
            }
        };
        if self.is_mismatch() {
            // The mismatch is the finding, whatever else goes wrong beyond it.
            if let Ok(Ok(Some(found))) =
                catch(|| playback.compare_at_next_keyframe(MOST_DIFFERENCES))
            {
                let differences = Differences::new(&found, ["computed", "recorded"]);
                self.keyframe = Some((playback.world().tick(), differences));
            }
        }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.end.is_some()
    }

    /// Whether it could not be checked at all.
    pub(super) fn is_unusable(&self) -> bool {
        matches!(self.failure, Some(Failure::UnusableReplay { .. }))
    }

    fn is_mismatch(&self) -> bool {
        matches!(&self.failure, Some(Failure::WrongReplay { cause, .. }) if cause.is_mismatch())
    }

    fn fields(&self) -> Fields {
        let reached = self.reached.as_ref();
        let fields = Fields::of(json!({
            "ticks": reached.map(|it| it.tick.0),
            "hash": reached.map(|it| it.hash.to_string()),
            "units": reached.map(|it| it.units),
        }))
        .and_end(self.end.as_ref())
        .and(json!({ "complete": self.is_complete() }))
        .and_first_bad_tick(self.failure.as_ref().and_then(Failure::first_bad_tick));
        match &self.keyframe {
            Some((tick, found)) => fields
                .and(json!({ "keyframe": tick.0 }))
                .and(found.fields()),
            None => fields,
        }
    }

    /// All but the failure's own message.
    pub(super) fn text(&self) -> String {
        let Some(Reached { tick, hash, units }) = &self.reached else {
            return "Failed on the state that it, or one of its stretches, starts from".to_owned();
        };
        let state = format!("tick {tick}, {units} units, hash {hash}");
        match (&self.failure, &self.end, &self.keyframe) {
            (None, None, _) => {
                format!("Verified as far as it goes, to {state}\nThe replay's end is missing.")
            }
            (None, end, _) => format!(
                "Verified up to the end at {state}{}",
                describe_end(end.as_ref())
            ),
            (_, _, Some((at, found))) if found.is_empty() => {
                format!("Failed at {state}\nAt the next keyframe, tick {at}, no field differs.")
            }
            (_, _, Some((at, found))) => {
                format!("Failed at {state}\nAt the next keyframe, tick {at}:\n{found}")
            }
            _ if self.is_mismatch() => {
                format!("Failed at {state}\nNo keyframe follows that could name the fields.")
            }
            _ => format!("Failed at {state}"),
        }
    }

    /// Prints it as one result among many.
    pub(super) fn report(&self, context: &Context) -> Result<(), Failure> {
        let path = self.path.display();
        let mut fields = Fields::of(json!({ "file": path.to_string() })).and(self.fields().into());
        let text = match &self.failure {
            None if self.is_complete() => format!("ok      {path}"),
            None => format!("ok      {path}, whose end is missing"),
            Some(failure) => {
                fields = fields.and(json!({ "error": failure.to_string() }));
                match self.is_mismatch() {
                    true => format!("FAILED  {failure}\n{}", self.text()),
                    false => format!("FAILED  {failure}"),
                }
            }
        };
        context.console.report("replay", fields, text)
    }

    /// Prints it as the command's summary, and gives its outcome.
    pub(super) fn finish(self, context: &Context) -> Result<(), Failure> {
        let fields = self.fields();
        let text = self.text();
        let is_unusable = self.is_unusable();
        let outcome = self.failure.map_or(Ok(()), Err);
        match is_unusable {
            true => outcome,
            false => context.console.finish(fields, text, outcome),
        }
    }
}
