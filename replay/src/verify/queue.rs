//! Hands out the stretches of many replays, and merges their reports into one for each replay.
//!
//! Stretches are found only as they are asked for, so memory follows the threads and not the files.

use std::iter::Enumerate;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{VerifyObserver, VerifyReport};
use crate::{FileSource, ReplayFile, Stretch, Stretches};

/// Stands for the index of a stretch while there is none. Every real index is lower.
const NO_STRETCH: usize = usize::MAX;

pub(super) struct Queue<'a> {
    paths: &'a [PathBuf],
    observer: &'a dyn VerifyObserver,
    /// The replay that was opened last, while it has stretches to give.
    open: Option<(Arc<Replay>, Enumerate<Stretches<FileSource>>)>,
    /// The outcome so far of each replay that has been opened, by its index in `paths`.
    outcomes: Vec<Outcome>,
    /// How many reports the observer has been given.
    reported: usize,
}

/// What the jobs of one replay share.
struct Replay {
    index: usize,
    file: ReplayFile,
    /// The index of the earliest stretch that has failed so far.
    first_failure: AtomicUsize,
}

struct Outcome {
    running_jobs: usize,
    /// The stretch that `report` tells of: the earliest that has failed, or else the last.
    stretch: usize,
    report: VerifyReport,
}

/// One stretch to play.
pub(super) struct Job {
    replay: Arc<Replay>,
    /// The stretch's index in its replay.
    pub(super) index: usize,
    pub(super) stretch: Stretch,
}

impl Job {
    pub(super) fn file(&self) -> &ReplayFile {
        &self.replay.file
    }

    /// Whether an earlier stretch has failed, so that this one cannot change the report.
    pub(super) fn is_moot(&self) -> bool {
        self.replay.first_failure.load(Relaxed) < self.index
    }
}

impl<'a> Queue<'a> {
    pub(super) fn new(paths: &'a [PathBuf], observer: &'a dyn VerifyObserver) -> Self {
        Self {
            paths,
            observer,
            open: None,
            outcomes: Vec::new(),
            reported: 0,
        }
    }

    pub(super) fn next_job(&mut self) -> Option<Job> {
        loop {
            if let Some((replay, stretches)) = &mut self.open
                && replay.first_failure.load(Relaxed) == NO_STRETCH
                && let Some((index, stretch)) = stretches.next()
            {
                self.outcomes[replay.index].running_jobs += 1;
                return Some(Job {
                    replay: replay.clone(),
                    index,
                    stretch,
                });
            }
            self.open = None;
            self.report_finished();
            self.open_replay(self.paths.get(self.outcomes.len())?);
        }
    }

    /// Merges the report of a stretch into its replay's.
    pub(super) fn finish(&mut self, job: &Job, report: VerifyReport) {
        let outcome = &mut self.outcomes[job.replay.index];
        outcome.running_jobs -= 1;
        let steps = outcome.report.steps + report.steps;
        let elapsed = outcome.report.elapsed + report.elapsed;
        let has_failed = report.error.is_some();
        if has_failed {
            job.replay.first_failure.fetch_min(job.index, Relaxed);
        }
        if (has_failed || job.stretch.is_last()) && job.index < outcome.stretch {
            outcome.stretch = job.index;
            outcome.report = report;
        }
        outcome.report.steps = steps;
        outcome.report.elapsed = elapsed;
        self.report_finished();
    }

    pub(super) fn take_reports(&mut self) -> Vec<VerifyReport> {
        Vec::from_iter(self.outcomes.drain(..).map(|outcome| outcome.report))
    }

    fn open_replay(&mut self, path: &Path) {
        let mut report = VerifyReport::new(path);
        match ReplayFile::open(path).and_then(|file| Ok((file.reader()?, file))) {
            Ok((reader, file)) => {
                let replay = Replay {
                    index: self.outcomes.len(),
                    file,
                    first_failure: AtomicUsize::new(NO_STRETCH),
                };
                self.open = Some((Arc::new(replay), Stretches::of(reader).enumerate()));
            }
            Err(error) => report.error = Some(error),
        }
        self.outcomes.push(Outcome {
            running_jobs: 0,
            stretch: NO_STRETCH,
            report,
        });
    }

    /// Gives the observer the reports of the replays that are done, in the order of their paths.
    fn report_finished(&mut self) {
        let handed_out = self.outcomes.len() - usize::from(self.open.is_some());
        while let Some(outcome) = self.outcomes[..handed_out].get(self.reported)
            && outcome.running_jobs == 0
        {
            self.observer.on_report(&outcome.report);
            self.reported += 1;
        }
    }
}
