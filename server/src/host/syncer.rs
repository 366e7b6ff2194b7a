//! Puts every match's files on the disk once a second, and keeps track of whether the disk works.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use phalanx_protocol::MatchId;

use super::Shared;
use super::files::Logs;
use crate::periodic::PeriodicTask;
use crate::{ServerError, locked};

/// The time from the start of one round to the next. The rest of the second is for the disk's own time.
const PERIOD: Duration = Duration::from_millis(800);

/// A file system joins syncs that wait at the same time into one commit. So each of these threads
/// takes a share of the matches, and 256 of them need 16 commits in a row.
const THREADS: usize = 16;

/// Fewer matches than this are not worth a further thread.
const MATCHES_PER_THREAD: usize = 4;

/// What is wrong with the disk. New matches are refused while anything is.
#[derive(Default)]
pub(super) struct Disk {
    /// A failed write that nothing tries again. A probe that succeeds clears it.
    failed_write: Mutex<Option<String>>,
    /// The error of a match whose backlog the last round could not write.
    backlog: Mutex<Option<String>>,
}

impl Disk {
    pub(super) fn error(&self) -> Option<String> {
        let backlog = locked(&self.backlog).clone();
        backlog.or_else(|| locked(&self.failed_write).clone())
    }

    pub(super) fn record_failure(&self, error: &io::Error) {
        *locked(&self.failed_write) = Some(error.to_string());
    }
}

pub(super) fn start(shared: &Arc<Shared>) -> Result<PeriodicTask, ServerError> {
    let shared = shared.clone();
    let mut failing = BTreeSet::new();
    PeriodicTask::start("phalanx-syncer", PERIOD, move || {
        let entries = shared.registry.active();
        let open: Vec<_> = entries
            .iter()
            .filter_map(|entry| Some((entry.id, entry.lock().logs.clone()?)))
            .collect();
        sync_all(&open);
        report(&shared, &open, &mut failing);
        if locked(&shared.disk.failed_write).is_some() && shared.data.probe().is_ok() {
            *locked(&shared.disk.failed_write) = None;
        }
    })
}

/// Syncs the logs in parallel. Each keeps its own error, which [`report`] reads.
fn sync_all(open: &[(MatchId, Arc<Logs>)]) {
    let waiting = Mutex::new(open.iter());
    let next = || locked(&waiting).next();
    let work = || {
        while let Some((_, logs)) = next() {
            let _ = logs.sync();
        }
    };
    thread::scope(|scope| {
        for _ in 1..THREADS.min(open.len() / MATCHES_PER_THREAD) {
            // Without it the other threads do more.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}

/// Logs each match once when its files begin to fail, and once when they have caught up.
fn report(shared: &Shared, open: &[(MatchId, Arc<Logs>)], failing: &mut BTreeSet<MatchId>) {
    let before = std::mem::take(failing);
    let mut last_error = None;
    for (id, logs) in open {
        match logs.error() {
            Some(error) => {
                if !before.contains(id) {
                    shared.counters.lock().storage_errors += 1;
                    tracing::error!(%id, error, "cannot write a match's files; it keeps them in memory");
                }
                failing.insert(*id);
                last_error = Some(error);
            }
            None if before.contains(id) => tracing::info!(%id, "a match's files are whole again"),
            None => {}
        }
    }
    *locked(&shared.disk.backlog) = last_error;
}
