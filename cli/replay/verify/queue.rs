//! Hands the stretches of many replays to threads, and gathers a finding for each replay.
//!
//! Stretches are found only as they are asked for, so memory follows the threads and not the files.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use phalanx_replay::{Stretch, Stretches};
use phalanx_sim::{Runtime, Tick, World};

use super::finding::{Finding, Watcher};
use crate::cli::Context;
use crate::cli::console::describe;
use crate::cli::failure::Failure;
use crate::cli::progress::Progress;
use crate::cli::replay::file::{ReplayFile, Source};
use crate::cli::trail::Trail;

/// Unless `--jobs` says more, the worlds that are played at once start with no more units than this,
/// about a gigabyte's worth. Larger ones keep the threads busy on their own.
const UNITS_AT_ONCE: u64 = 4_000_000;

pub(super) struct Queue<'a> {
    context: &'a Context,
    runtime: &'a Runtime,
    paths: &'a [PathBuf],
    /// Whether each finding is printed as soon as those before it are.
    reports: bool,
    desk: Mutex<Desk>,
    progress: Mutex<Progress>,
    played_bytes: AtomicU64,
}

#[derive(Default)]
struct Desk {
    /// The last tally's file, while it has stretches to give.
    open: Option<(Arc<Replay>, Stretches<Source>)>,
    tallies: Vec<Tally>,
    reported: usize,
    output_failure: Option<Failure>,
}

struct Replay {
    number: usize,
    file: ReplayFile,
    /// The number of its first stretch that has failed so far. Later ones give up.
    first_failure: AtomicU64,
}

#[derive(Default)]
struct Tally {
    given: u64,
    under_way: usize,
    /// With the number of its stretch.
    finding: Option<(u64, Finding)>,
    ticks: u64,
    took: Duration,
}

struct Job {
    replay: Arc<Replay>,
    number: u64,
    stretch: Stretch,
}

impl<'a> Queue<'a> {
    pub(super) fn new(
        context: &'a Context,
        runtime: &'a Runtime,
        paths: &'a [PathBuf],
        reports: bool,
    ) -> Self {
        let lengths = paths.iter().filter_map(|path| path.metadata().ok());
        let length = Some(lengths.map(|file| file.len()).sum()).filter(|&length| length > 0);
        Self {
            context,
            runtime,
            paths,
            reports,
            desk: Mutex::default(),
            progress: Mutex::new(Progress::new(&context.console, "verifying", length)),
            played_bytes: AtomicU64::new(0),
        }
    }

    pub(super) fn play_in_order(self, trail: &mut Trail) -> Result<Vec<Finding>, Failure> {
        self.work(Some(trail));
        self.into_findings()
    }

    pub(super) fn play_at_once(self, jobs: Option<usize>) -> Result<Vec<Finding>, Failure> {
        let jobs = jobs.unwrap_or_else(|| self.jobs_that_fit());
        thread::scope(|scope| {
            for _ in 1..jobs {
                // If the system gives no thread, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, || self.work(None));
            }
            self.work(None);
        });
        self.into_findings()
    }

    fn jobs_that_fit(&self) -> usize {
        let units = self.paths.iter().filter(|path| path.is_file()).map(|path| {
            let reader = ReplayFile::open(path).ok()?.reader().ok()?;
            let spawns = reader.header().unpack_setup().ok()?.spawns;
            Some(spawns.iter().map(|spawn| u64::from(spawn.count)).sum())
        });
        let fit = UNITS_AT_ONCE / units.flatten().fold(1, u64::max);
        self.runtime.threads().min(fit.max(1) as usize)
    }

    fn work(&self, mut trail: Option<&mut Trail>) {
        let mut last_tick = None;
        while let Some(job) = self.next_job() {
            let mut watcher = Witness {
                queue: self,
                job: &job,
                trail: trail.as_deref_mut(),
                last_tick: &mut last_tick,
                counted: 0,
            };
            let engine = (&self.context.game, self.runtime);
            let began = Instant::now();
            let mut finding = Finding::of(engine, &job.replay.file, job.stretch, &mut watcher);
            finding.took = began.elapsed();
            watcher.count(job.stretch.bytes());
            self.hand_in(&job, finding);
        }
    }

    fn next_job(&self) -> Option<Job> {
        let desk = &mut *locked(&self.desk);
        loop {
            if let Some((replay, stretches)) = &mut desk.open
                && replay.first_failure.load(Relaxed) == u64::MAX
                && let Some(stretch) = stretches.next()
            {
                let tally = &mut desk.tallies[replay.number];
                (tally.given, tally.under_way) = (tally.given + 1, tally.under_way + 1);
                return Some(Job {
                    replay: replay.clone(),
                    number: tally.given,
                    stretch,
                });
            }
            desk.open = None;
            self.report(desk);
            self.open(desk, self.paths.get(desk.tallies.len())?);
        }
    }

    fn open(&self, desk: &mut Desk, path: &Path) {
        let mut tally = Tally::default();
        match ReplayFile::open(path).and_then(|file| Ok((file.reader()?, file))) {
            Ok((reader, file)) => {
                let replay = Replay {
                    number: desk.tallies.len(),
                    file,
                    first_failure: AtomicU64::new(u64::MAX),
                };
                desk.open = Some((Arc::new(replay), Stretches::of(reader)));
            }
            Err(failure) => tally.finding = Some((0, Finding::new(path, Some(failure)))),
        }
        desk.tallies.push(tally);
    }

    fn hand_in(&self, job: &Job, finding: Finding) {
        let desk = &mut *locked(&self.desk);
        let tally = &mut desk.tallies[job.replay.number];
        tally.under_way -= 1;
        (tally.ticks, tally.took) = (tally.ticks + finding.ticks, tally.took + finding.took);
        let has_failed = finding.failure.is_some();
        if has_failed {
            job.replay.first_failure.fetch_min(job.number, Relaxed);
        }
        let is_earlier = tally
            .finding
            .as_ref()
            .is_none_or(|(number, _)| job.number < *number);
        if (has_failed || job.stretch.is_last()) && is_earlier {
            tally.finding = Some((job.number, finding));
        }
        self.report(desk);
    }

    /// Completes the findings of the replays that are done, in their order.
    fn report(&self, desk: &mut Desk) {
        let closed = desk.tallies.len() - usize::from(desk.open.is_some());
        while let Some(tally) = desk.tallies[..closed].get_mut(desk.reported)
            && tally.under_way == 0
            && let Some((_, finding)) = &mut tally.finding
        {
            finding.ticks = tally.ticks;
            finding.took = tally.took;
            desk.reported += 1;
            if self.reports && desk.output_failure.is_none() {
                desk.output_failure = finding.report(self.context).err();
            }
        }
    }

    fn into_findings(self) -> Result<Vec<Finding>, Failure> {
        let desk = std::mem::take(&mut *locked(&self.desk));
        let finding = |tally: Tally| tally.finding.expect("every replay has a last stretch").1;
        let findings = desk.tallies.into_iter().map(finding).collect();
        desk.output_failure.map_or(Ok(findings), Err)
    }
}

/// Moves the progress bar and fills the trail.
struct Witness<'a> {
    queue: &'a Queue<'a>,
    job: &'a Job,
    trail: Option<&'a mut Trail>,
    /// The trail's. A stretch begins with the tick at which the one before it ended.
    last_tick: &'a mut Option<Tick>,
    counted: u64,
}

impl Witness<'_> {
    /// Notes that so many of the stretch's bytes are played, and gives the total.
    fn count(&mut self, bytes: u64) -> u64 {
        let more = bytes
            .min(self.job.stretch.bytes())
            .saturating_sub(self.counted);
        self.counted += more;
        self.queue.played_bytes.fetch_add(more, Relaxed) + more
    }
}

impl Watcher for Witness<'_> {
    fn tick(&mut self, world: &World) -> Result<bool, Failure> {
        if let Some(trail) = &mut self.trail
            && self.last_tick.replace(world.tick()) != Some(world.tick())
        {
            trail.add(world)?;
        }
        let stretch = self.job.stretch;
        let [done, all] = [world.tick(), stretch.last_tick()]
            .map(|tick| u128::from(tick.0.saturating_sub(stretch.first_tick().0)));
        let played = self.count((u128::from(stretch.bytes()) * done / all.max(1)) as u64);
        if let Ok(mut progress) = self.queue.progress.try_lock() {
            let path = self.job.replay.file.path().display();
            progress.show(played, || format!("{path}: {}", describe(world)));
        }
        Ok(self.job.number < self.job.replay.first_failure.load(Relaxed))
    }

    fn finish(&mut self, world: &World) -> Result<(), Failure> {
        self.trail
            .as_mut()
            .map_or(Ok(()), |trail| trail.finish(world))
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no game's code runs under this lock")
}
