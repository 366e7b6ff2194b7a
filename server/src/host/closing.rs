//! Why a match stops, and what is stored of it then.

use std::io;
use std::time::{Duration, SystemTime};

use phalanx_protocol::Dismissal;
use phalanx_replay::catch;
use phalanx_sim::SCRIPT_FAULT;

use super::driver::Driver;
use super::entry::Entry;
use super::folder::Outcome;
use super::supervisor::Supervisor;
use super::{MatchState, Shared};

/// How often a match that has stopped tries a failing disk again.
const RETRY_PERIOD: Duration = Duration::from_secs(1);

/// Why a match no longer runs.
#[derive(PartialEq)]
pub(super) enum Stop {
    Closed,
    Suspended,
    /// The match is suspended until the disk has taken its backlog.
    Backlog,
    /// The match is suspended to go on by other scripts.
    Reload,
    /// The last turn cannot be finished, for this cause, so the match ends before it.
    Unfinished(String),
    Failed(String),
    /// The match cannot be resumed, and its files stay as they are.
    Unreadable(String),
    /// The watchdog has taken the match from this thread, which must leave its files alone.
    Abandoned,
}

impl Stop {
    /// A world unwinds when it is halted, as well as when it panics.
    pub(super) fn after_unwinding(supervisor: &Supervisor, panic: String) -> Self {
        match supervisor.cause() {
            Some(cause) => Self::Unfinished(cause.to_owned()),
            None => Self::of_panic(panic),
        }
    }

    /// A script that fails leaves the server sound, so its match ends with a whole replay.
    pub(super) fn of_panic(message: String) -> Self {
        match message.starts_with(SCRIPT_FAULT) {
            true => Self::Unfinished(message),
            false => Self::Failed(message),
        }
    }
}

/// Tells the observer that the match has stopped, and then frees its slot.
pub(super) fn release(shared: &Shared, entry: &Entry) {
    let _ = catch(|| shared.observer.stopped(&entry.info()));
    shared.registry.release(entry.id);
}

/// Dismisses the clients, and stores what became of the match.
pub(super) fn conclude(shared: &Shared, entry: &Entry, driver: Option<Box<Driver>>, stop: Stop) {
    announce(entry, &stop);
    let mut stored = true;
    if let Some(driver) = driver {
        let is_unfinished = matches!(stop, Stop::Unfinished(_));
        let logs = driver.close(is_unfinished.then_some(Dismissal::Failed));
        stored = persist(shared, || logs.sync());
        if !stored {
            shared.counters.lock().unstored_matches += 1;
        }
        // On Windows a folder with open files cannot be moved, as retention may do next.
        entry.lock().logs = None;
    }
    match stop {
        Stop::Closed if stored => close(shared, entry, None),
        Stop::Unfinished(cause) if stored => end_early(shared, entry, cause),
        Stop::Failed(panic) => close(shared, entry, Some(panic)),
        Stop::Unreadable(_) => {}
        Stop::Reload if stored && !shared.registry.is_suspending(Duration::ZERO) => {}
        _ => entry.lock().state = MatchState::Suspended,
    }
}

/// Logs and publishes the stop. A match that ends keeps its state until its files are whole.
fn announce(entry: &Entry, stop: &Stop) {
    entry.lock().state = match stop {
        Stop::Closed | Stop::Abandoned => return,
        Stop::Unfinished(cause) => {
            return tracing::error!(cause, "the match ends before its last turn");
        }
        Stop::Suspended => MatchState::Suspended,
        Stop::Reload => MatchState::Resuming,
        Stop::Backlog => {
            tracing::error!("the match is suspended until the disk takes its backlog");
            MatchState::Suspended
        }
        Stop::Failed(cause) => {
            tracing::error!(cause, "the match failed; its files are kept");
            MatchState::Failed(cause.clone())
        }
        Stop::Unreadable(cause) => {
            tracing::error!(
                cause,
                "cannot resume the match; its files are left as they are"
            );
            MatchState::Unreadable(cause.clone())
        }
    };
}

/// Ends the replay at the last tick that is known to be whole. Without one, the match has failed.
fn end_early(shared: &Shared, entry: &Entry, cause: String) {
    let early = entry.folder.early_end();
    // A match that was being read may turn out to have ended by itself.
    let is_cut_short = early.as_ref().is_none_or(|end| !end.last_record.is_empty());
    if is_cut_short {
        shared.counters.lock().cut_short_matches += 1;
    }
    let Some(early) = early else {
        return close(shared, entry, Some(cause));
    };
    if !persist(shared, || entry.folder.end_journal(&early)) {
        return entry.lock().state = MatchState::Suspended;
    }
    let mut published = entry.lock();
    published.status = Some(early.status(published.status.take()));
    published.cut_short = is_cut_short.then_some(cause);
    drop(published);
    close(shared, entry, None);
}

fn close(shared: &Shared, entry: &Entry, failure: Option<String>) {
    let published = entry.lock();
    let outcome = Outcome {
        closed: SystemTime::now(),
        failure,
        cut_short: published.cut_short.clone(),
        owed: shared.settings.delivers_results,
        status: published.status.clone(),
    };
    drop(published);
    if persist(shared, || entry.folder.close(&outcome)) || outcome.failure.is_some() {
        entry.close(outcome);
    } else {
        entry.lock().state = MatchState::Suspended;
    }
}

/// Repeats `write` until it succeeds or the server stops, and says whether it succeeded.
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
            Err(error) => shared.disk.record_failure(&error),
        }
    }
}
