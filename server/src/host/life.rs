//! The thread of a match: runs it, contains its panics, and stores what became of it.

use std::io;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, SystemTime};

use phalanx_protocol::MatchId;
use phalanx_sim::Runtime;

use super::driver::{Driver, Stop};
use super::entry::Entry;
use super::folder::Outcome;
use super::{MatchState, Shared, restart};
use crate::panics::catch;
use crate::{Match, Output};

/// Below this many entities a tick takes about a millisecond, and workers would gain it little.
const LARGE_MATCH: u64 = 10_000;

/// How often a match that has stopped tries a failing disk again.
const RETRY_PERIOD: Duration = Duration::from_secs(1);

/// A live match that has yet to run.
pub(super) struct Opened {
    pub(super) driver: Driver,
    pub(super) hosted: Match,
    pub(super) early: Vec<Output>,
}

pub(super) enum Beginning {
    Opened(Box<Opened>),
    /// From its files. The sender is dropped when that is done.
    Stored(Option<mpsc::Sender<()>>),
}

/// Starts a thread, which waits for its match. So nothing is lost if the system gives none.
pub(super) fn spawn(
    shared: &Arc<Shared>,
    id: MatchId,
) -> io::Result<mpsc::Sender<(Arc<Entry>, Beginning)>> {
    let (hand, receive) = mpsc::channel::<(Arc<Entry>, Beginning)>();
    let shared = shared.clone();
    let body = move || {
        if let Ok((entry, beginning)) = receive.recv() {
            let _span = tracing::error_span!("match", %id).entered();
            live(&shared, &entry, beginning);
            retire(&shared, &entry);
        }
    };
    thread::Builder::new()
        .name(format!("match-{id}"))
        .spawn(body)?;
    Ok(hand)
}

/// Gives up the match's place, once the observer knows.
pub(super) fn retire(shared: &Shared, entry: &Entry) {
    let _ = catch(|| shared.observer.stopped(&entry.info()));
    shared.registry.release(entry.id);
}

/// A large match gets workers of its own, which the system schedules beside all other threads. In a
/// shared pool, its work would stand in line before the other matches' ticks.
pub(super) fn runtime_for(shared: &Shared, entities: u64) -> Runtime {
    let usual = &shared.runtime;
    let alone = || usual.with_threads(1).expect("one thread needs no pool");
    if entities < LARGE_MATCH {
        return alone();
    }
    usual.with_threads(usual.threads()).unwrap_or_else(|error| {
        tracing::warn!(%error, "a large match has to do without workers");
        alone()
    })
}

fn live(shared: &Arc<Shared>, entry: &Arc<Entry>, mut beginning: Beginning) {
    while let Some(opened) = open(shared, entry, beginning) {
        let Opened {
            mut driver,
            hosted,
            early,
        } = *opened;
        let stop = catch(|| driver.run(hosted, early)).unwrap_or_else(Stop::Failed);
        announce(entry, &stop);
        let logs = driver.close();
        let stored = persist(shared, || logs.sync());
        if !stored {
            shared.counters.unstored_match();
        }
        // On Windows a folder with open files cannot be moved, as retention may do next.
        entry.view().logs = None;
        drop(logs);
        match stop {
            Stop::Closed if stored => return close(shared, entry, None),
            Stop::Failed(panic) => return close(shared, entry, Some(panic)),
            Stop::Backlog if !shared.registry.is_suspending(Duration::ZERO) => {
                entry.view().state = MatchState::Resuming;
                beginning = Beginning::Stored(None);
            }
            _ => return entry.view().state = MatchState::Suspended,
        }
    }
}

fn open(shared: &Arc<Shared>, entry: &Arc<Entry>, beginning: Beginning) -> Option<Box<Opened>> {
    let done = match beginning {
        Beginning::Opened(opened) => return Some(opened),
        Beginning::Stored(done) => done,
    };
    let resumed = catch(|| restart::resume(shared, entry));
    entry.folder.clear_strikes();
    match resumed {
        Ok(Ok(opened)) => return Some(Box::new(opened)),
        Ok(Err(error)) => {
            let cause = error.to_string();
            tracing::error!(
                cause,
                "cannot resume the match; its files are left as they are"
            );
            entry.view().state = MatchState::Unreadable(cause);
        }
        Err(panic) => {
            announce(entry, &Stop::Failed(panic.clone()));
            drop(done);
            close(shared, entry, Some(panic));
        }
    }
    None
}

/// A closed match stays live until its files are whole.
fn announce(entry: &Entry, stop: &Stop) {
    entry.view().state = match stop {
        Stop::Closed => return,
        Stop::Suspended => MatchState::Suspended,
        Stop::Backlog => {
            tracing::error!("the match is suspended until the disk takes its backlog");
            MatchState::Suspended
        }
        Stop::Failed(cause) => {
            tracing::error!(cause, "the match failed; its files are kept");
            MatchState::Failed(cause.clone())
        }
    };
}

fn close(shared: &Shared, entry: &Entry, failure: Option<String>) {
    let outcome = Outcome {
        closed: SystemTime::now(),
        failure,
        owed: shared.settings.webhook,
        status: entry.view().status.clone(),
    };
    if persist(shared, || entry.folder.close(&outcome)) || outcome.failure.is_some() {
        entry.close(outcome);
    } else {
        entry.view().state = MatchState::Suspended;
    }
}

/// Tries until the disk takes it, or else until the server stops.
fn persist(shared: &Shared, mut write: impl FnMut() -> io::Result<()>) -> bool {
    let Err(error) = write() else {
        return true;
    };
    shared.report_storage(&error);
    loop {
        let is_last = shared.registry.is_suspending(RETRY_PERIOD);
        match write() {
            Ok(()) => return true,
            Err(error) if is_last => {
                tracing::error!(%error, "the match's last writes are lost");
                return false;
            }
            Err(error) => shared.disk.suspect(&error),
        }
    }
}
