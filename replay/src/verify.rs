//! Simulates replays again, stretch by stretch on many threads, and compares every tick.

mod queue;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use phalanx_protocol::End;
use phalanx_sim::{Game, Runtime, Tick};

use crate::{
    Differences, FileError, FileSource, Playback, ReplayError, ReplayFile, Simulation,
    StateSummary, catch,
};
use queue::{Job, Queue};

/// By default, the worlds that are played at once start with no more units than this, about a
/// gigabyte's worth. Larger worlds keep the threads busy on their own.
const UNITS_AT_ONCE: u64 = 4_000_000;

/// Why a [`VerifyObserver`] stops the work.
pub type ObserverError = Box<dyn Error + Send + Sync>;

/// Follows [`verify_all`] from its threads. `()` is an observer that does nothing.
///
/// An error stops the replay at hand, whose report then has [`FileError::Interrupted`].
#[allow(unused_variables, reason = "the names document the methods")]
pub trait VerifyObserver: Sync {
    /// Sees a tick of the replay at `path`, when about `played_bytes` of all files are done.
    ///
    /// Each tick comes once, and with one job they come in order.
    fn on_tick(
        &self,
        path: &Path,
        simulation: &dyn Simulation,
        played_bytes: u64,
    ) -> Result<(), ObserverError> {
        Ok(())
    }

    /// Sees a replay's last tick again, or the tick at which it fails.
    fn on_last_tick(&self, simulation: &dyn Simulation) -> Result<(), ObserverError> {
        Ok(())
    }

    /// Gets each replay's report as soon as those before it are done too.
    fn on_report(&self, report: &VerifyReport) {}
}

impl VerifyObserver for () {}

/// Simulates the replay at `path` again, and compares every tick with its recorded hash.
///
/// ```
/// # let (game, path) = (phalanx_game::standard(), "../tests/corpus/replays/standard/rout.replay");
/// let report = phalanx_replay::verify(path, &game, &phalanx_sim::Runtime::default())?;
/// assert!(report.end.is_some(), "the match was cut short");
/// # Ok::<(), phalanx_replay::VerifyError>(())
/// ```
///
/// # Errors
///
/// If the replay is unreadable, damaged or of rules that `game` has no module of, or if `game` does not reproduce it.
pub fn verify(
    path: impl AsRef<Path>,
    game: &Game,
    runtime: &Runtime,
) -> Result<VerifyReport, VerifyError> {
    let mut reports = verify_all(&[path.as_ref().to_owned()], game, runtime, None, &());
    reports.remove(0).into_result()
}

/// Verifies many replays, and gives their reports in the order of `paths`.
///
/// `jobs` stretches are played at once, each in a world of its own. The default is one for each of
/// the runtime's threads, or fewer for large worlds.
///
/// ```
/// # let game = phalanx_game::standard();
/// # let paths = ["../tests/corpus/replays/standard/rout.replay".into()];
/// for report in phalanx_replay::verify_all(&paths, &game, &Default::default(), None, &()) {
///     report.into_result()?;
/// }
/// # Ok::<(), phalanx_replay::VerifyError>(())
/// ```
#[must_use = "only the reports tell whether the replays verify"]
pub fn verify_all(
    paths: &[PathBuf],
    game: &Game,
    runtime: &Runtime,
    jobs: Option<usize>,
    observer: &dyn VerifyObserver,
) -> Vec<VerifyReport> {
    let verifier = Verifier {
        game,
        runtime,
        observer,
        queue: Mutex::new(Queue::new(paths, observer)),
        played_bytes: AtomicU64::new(0),
    };
    thread::scope(|scope| {
        for _ in 1..jobs.unwrap_or_else(|| runtime.threads().min(worlds_that_fit(paths, game))) {
            // If the system gives no thread, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, || verifier.work());
        }
        verifier.work();
    });
    verifier.queue().take_reports()
}

fn worlds_that_fit(paths: &[PathBuf], game: &Game) -> usize {
    // A pipe is left out, since it can be read only once.
    let files = paths.iter().filter(|path| path.is_file());
    let units = files.filter_map(|path| {
        let era = ReplayFile::open(path).ok()?.first_era().ok()?;
        Some(era.engine(game).ok()??.summary().spawned)
    });
    (UNITS_AT_ONCE / units.fold(1, u64::max)).max(1) as usize
}

/// What the threads of one [`verify_all`] share.
struct Verifier<'a> {
    game: &'a Game,
    runtime: &'a Runtime,
    observer: &'a dyn VerifyObserver,
    queue: Mutex<Queue<'a>>,
    played_bytes: AtomicU64,
}

impl<'a> Verifier<'a> {
    fn queue(&self) -> MutexGuard<'_, Queue<'a>> {
        self.queue.lock().expect("the observer does not panic")
    }

    fn work(&self) {
        let next_job = || self.queue().next_job();
        while let Some(job) = next_job() {
            let file = job.file();
            let began = Instant::now();
            let mut report = VerifyReport::new(file.path());
            let open =
                || Playback::open_stretch(file.source()?, self.game, self.runtime, job.stretch);
            report.error = file
                .attempt(job.stretch.first_tick, open)
                .and_then(|playback| self.play(&job, playback, &mut report))
                .err();
            report.elapsed = began.elapsed();
            // A stretch that has ended early counts in full too.
            let rest = job.stretch.bytes - job.stretch.bytes_of(report.steps);
            self.played_bytes.fetch_add(rest, Relaxed);
            self.queue().finish(&job, report);
        }
    }

    /// Plays one stretch, and notes in `report` how far it got.
    fn play(
        &self,
        job: &Job,
        mut playback: Playback<FileSource>,
        report: &mut VerifyReport,
    ) -> Result<(), FileError> {
        let played = catch(|| self.advance(job, &mut playback, &mut report.steps));
        report.reached = Some(playback.simulation().summary());
        let played = job.file().outcome(playback.tick().after(1), played);
        let played = played.and_then(|observed| observed.map_err(FileError::Interrupted));
        // What has panicked cannot be looked at any more.
        if matches!(played, Err(FileError::Panic { .. })) {
            return played;
        }
        if played.is_ok() && !job.stretch.is_last() {
            return Ok(());
        }
        report.end = playback.end().cloned();
        let observed = self.observer.on_last_tick(playback.simulation());
        // The mismatch is what counts, whatever else goes wrong beyond it.
        if played.as_ref().is_err_and(FileError::is_mismatch)
            && let Ok(Ok(Some(found))) =
                catch(|| playback.compare_at_next_keyframe(Differences::LIMIT))
        {
            let differences = Differences::new(found, ["computed", "recorded"]);
            report.next_keyframe = Some((playback.tick(), differences));
        }
        played.and(observed.map_err(FileError::Interrupted))
    }

    /// Steps to the end of the stretch, unless an earlier one fails meanwhile or the observer objects.
    fn advance(
        &self,
        job: &Job,
        playback: &mut Playback<FileSource>,
        steps: &mut u64,
    ) -> Result<Result<(), ObserverError>, ReplayError> {
        let path = job.file().path();
        loop {
            // A later stretch begins with the tick at which the one before it ends.
            if *steps > 0 || job.index == 0 {
                let played_bytes = self.played_bytes.load(Relaxed);
                let simulation = playback.simulation();
                if let Err(objection) = self.observer.on_tick(path, simulation, played_bytes) {
                    return Ok(Err(objection));
                }
            }
            if job.is_moot() || !playback.advance()? {
                return Ok(Ok(()));
            }
            *steps += 1;
            let bytes = job.stretch.bytes_of(*steps) - job.stretch.bytes_of(*steps - 1);
            self.played_bytes.fetch_add(bytes, Relaxed);
        }
    }
}

/// How far a replay verifies. It displays as the command line's text, without the error's message.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct VerifyReport {
    /// The replay.
    pub path: PathBuf,
    /// Why the replay does not verify, if it doesn't.
    pub error: Option<FileError>,
    /// The last state or the first wrong one, unless the state to start from could not be built.
    pub reached: Option<StateSummary>,
    /// The replay's end, if that was reached. A replay that was cut short verifies without one.
    pub end: Option<End>,
    /// After a mismatch: the tick of the next keyframe, and how the simulation differs from it.
    pub next_keyframe: Option<(Tick, Differences)>,
    /// How many steps were simulated.
    pub steps: u64,
    /// The time that the steps took, summed over all jobs.
    pub elapsed: Duration,
}

impl VerifyReport {
    fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            ..Self::default()
        }
    }

    /// Whether the replay could not be checked at all.
    pub fn is_unusable(&self) -> bool {
        matches!(self.error, Some(FileError::Unusable { .. }))
    }

    /// Turns a report that has an error into an `Err`.
    pub fn into_result(self) -> Result<Self, VerifyError> {
        match self.error {
            None => Ok(self),
            Some(_) => Err(VerifyError(Box::new(self))),
        }
    }
}

impl fmt::Display for VerifyReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(state) = self.reached else {
            return f
                .write_str("Failed on the state that it, or one of its stretches, starts from");
        };
        let Some(error) = &self.error else {
            return f.write_str(&match &self.end {
                Some(End { reason, .. }) => {
                    format!("Verified up to the end at {state}\nThe match ended: {reason}.")
                }
                None => {
                    format!("Verified as far as it goes, to {state}\nThe replay's end is missing.")
                }
            });
        };
        write!(f, "Failed at {state}")?;
        match &self.next_keyframe {
            Some((tick, found)) if found.fields.is_empty() => {
                write!(f, "\nAt the next keyframe, tick {tick}, no field differs.")
            }
            Some((tick, found)) => write!(f, "\nAt the next keyframe, tick {tick}:\n{found}"),
            None if error.is_mismatch() => {
                f.write_str("\nNo keyframe follows that could name the fields.")
            }
            None => Ok(()),
        }
    }
}

/// The report of a replay that does not verify. `Display` and `Debug` both print all of it.
#[derive(thiserror::Error)]
#[error("{self:?}")]
pub struct VerifyError(pub Box<VerifyReport>);

impl fmt::Debug for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.error {
            Some(error) if self.0.is_unusable() => write!(f, "{error}"),
            Some(error) => write!(f, "{error}\n{}", self.0),
            None => write!(f, "{}", self.0),
        }
    }
}
