//! Puts every match's files on the disk once a second, and keeps track of whether the disk works.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use phalanx_protocol::MatchId;

use super::chore::Chore;
use super::files::Logs;
use super::{Shared, locked};
use crate::ServerError;

/// From the start of one round to the next. The rest of the second is for the disk's own time.
const PERIOD: Duration = Duration::from_millis(800);

/// A file system joins syncs that wait at the same time into one commit. So each of these threads
/// takes a share of the matches, and 256 of them need 16 commits in a row.
const LANES: usize = 16;

/// Fewer matches than this are not worth a further thread.
const LANE_MATCHES: usize = 4;

/// What is wrong with the disk. New matches are refused while anything is.
#[derive(Default)]
pub(super) struct Disk {
    /// A failed write that nothing tries again. A probe that succeeds clears it.
    suspicion: Mutex<Option<String>>,
    /// The error of a match whose backlog the last round could not write.
    backlog: Mutex<Option<String>>,
}

impl Disk {
    pub(super) fn error(&self) -> Option<String> {
        let backlog = locked(&self.backlog).clone();
        backlog.or_else(|| locked(&self.suspicion).clone())
    }

    pub(super) fn suspect(&self, error: &io::Error) {
        *locked(&self.suspicion) = Some(error.to_string());
    }
}

pub(super) fn start(shared: &Arc<Shared>) -> Result<Chore, ServerError> {
    let shared = shared.clone();
    let mut failing = BTreeSet::new();
    Chore::start("phalanx-syncer", PERIOD, move || {
        let entries = shared.registry.active();
        let open: Vec<_> = entries
            .iter()
            .filter_map(|entry| Some((entry.id, entry.view().logs.clone()?)))
            .collect();
        sync_all(&open);
        report(&shared, &open, &mut failing);
        if locked(&shared.disk.suspicion).is_some() && shared.data.probe().is_ok() {
            *locked(&shared.disk.suspicion) = None;
        }
    })
}

/// A file's error stays with the file.
fn sync_all(open: &[(MatchId, Arc<Logs>)]) {
    let waiting = Mutex::new(open.iter());
    let next = || locked(&waiting).next();
    let work = || {
        while let Some((_, logs)) = next() {
            let _ = logs.sync();
        }
    };
    thread::scope(|scope| {
        for _ in 1..LANES.min(open.len() / LANE_MATCHES) {
            // Without it the other lanes do more.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}

/// Logs each match once when its files begin to fail, and once when they have caught up.
fn report(shared: &Shared, open: &[(MatchId, Arc<Logs>)], failing: &mut BTreeSet<MatchId>) {
    let before = std::mem::take(failing);
    let mut worst = None;
    for (id, logs) in open {
        match logs.error() {
            Some(error) => {
                if !before.contains(id) {
                    shared.counters.storage_error();
                    tracing::error!(%id, error, "cannot write a match's files; it keeps them in memory");
                }
                failing.insert(*id);
                worst = Some(error);
            }
            None if before.contains(id) => tracing::info!(%id, "a match's files are whole again"),
            None => {}
        }
    }
    *locked(&shared.disk.backlog) = worst;
}
