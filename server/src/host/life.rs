//! The thread of a match: runs it, contains its panics, and stores what became of it.

use std::io;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, SystemTime};

use phalanx_protocol::{Dismissal, MatchId};
use phalanx_sim::Runtime;

use super::driver::{Driver, Stop};
use super::entry::Entry;
use super::folder::{Outcome, Record};
use super::supervisor::Supervisor;
use super::watchdog::{Interruption, Work};
use super::{MatchState, Shared, machine, restart};
use crate::{Match, Output};
use phalanx_replay::catch;

/// Below this many entities a tick takes about a millisecond, and workers would gain it little.
const LARGE_MATCH: u64 = 10_000;

/// How often a match that has stopped tries a failing disk again.
const RETRY_PERIOD: Duration = Duration::from_secs(1);

/// A live match that has yet to run.
pub(super) struct Opened {
    pub(super) driver: Box<Driver>,
    pub(super) supervisor: Arc<Supervisor>,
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
        }
    };
    thread::Builder::new()
        .name(format!("match-{id}"))
        .spawn(body)?;
    Ok(hand)
}

/// Does `work` on a new thread, or on this one if the system gives none.
pub(super) fn on_a_thread<W: FnOnce() + Send + 'static>(thread: thread::Builder, work: W) {
    let (hand, receive) = mpsc::channel::<W>();
    let _ = thread.spawn(move || receive.recv().map(|work| work()));
    if let Err(mpsc::SendError(work)) = hand.send(work) {
        work();
    }
}

/// Gives up the match's place, once the observer knows.
pub(super) fn retire(shared: &Shared, entry: &Entry) {
    let _ = catch(|| shared.observer.stopped(&entry.info()));
    shared.registry.release(entry.id);
}

/// A large match gets workers of its own, which the system schedules beside all other threads. In a
/// shared pool, its work would stand in line before the other matches' ticks.
pub(super) fn runtime_for(
    shared: &Shared,
    record: &Record,
    supervisor: &Arc<Supervisor>,
) -> Runtime {
    let usual = &shared.runtime;
    let alone = || usual.with_threads(1).expect("one thread needs no pool");
    if record.entities < LARGE_MATCH {
        return alone().with_supervisor(supervisor.clone());
    }
    // Workers take their priority from the thread that starts them.
    let start_workers = || {
        yield_if_stepped(record);
        usual
            .with_threads(usual.threads())
            .map_err(io::Error::other)
    };
    let runtime = thread::scope(|scope| {
        let starting = thread::Builder::new().spawn_scoped(scope, start_workers)?;
        starting.join().expect("starting threads does not panic")
    });
    let runtime = runtime.unwrap_or_else(|error| {
        tracing::warn!(%error, "a large match has to do without workers");
        alone()
    });
    runtime.with_supervisor(supervisor.clone())
}

/// A stepped match uses all the time that it gets, so it gets only what those with a clock leave.
fn yield_if_stepped(record: &Record) {
    if record.settings.step.is_some() {
        machine::lower_priority();
    }
}

fn live(shared: &Arc<Shared>, entry: &Arc<Entry>, mut beginning: Beginning) {
    yield_if_stepped(&entry.record);
    loop {
        let mut driver = None;
        let stop = match open(shared, entry, beginning) {
            Ok(opened) => run(entry, *opened, &mut driver),
            Err(interruption) => interruption,
        };
        let Interruption::Stopped(stop) = stop else {
            return;
        };
        let is_backlog = stop == Stop::Backlog;
        conclude(shared, entry, driver, stop);
        if !is_backlog || shared.registry.is_suspending(Duration::ZERO) {
            return retire(shared, entry);
        }
        entry.view().state = MatchState::Resuming;
        beginning = Beginning::Stored(None);
    }
}

fn open(
    shared: &Arc<Shared>,
    entry: &Arc<Entry>,
    beginning: Beginning,
) -> Result<Box<Opened>, Interruption> {
    match beginning {
        Beginning::Opened(opened) => Ok(opened),
        Beginning::Stored(_done) => restart::resume(shared, entry).map(Box::new),
    }
}

/// The match loop. It leaves the driver in `slot`, unless the watchdog has taken that.
fn run(entry: &Entry, opened: Opened, slot: &mut Option<Box<Driver>>) -> Interruption {
    let supervisor = &opened.supervisor;
    *slot = Some(opened.driver);
    let mut hosted = opened.hosted;
    let play = move || {
        let hosted = &mut hosted;
        let driver = slot.as_mut().expect("it was just put there");
        let mut next = driver.begin(hosted, opened.early);
        loop {
            let began = match next {
                Ok(began) => began,
                Err(stop) => return Interruption::Stopped(stop),
            };
            let simulate = || hosted.simulate();
            if let Err(interruption) = entry.watch.guard(Work::Tick, supervisor, slot, simulate) {
                return interruption;
            }
            let driver = slot.as_mut().expect("the guard has given it back");
            next = driver.go_on(hosted, began.elapsed());
        }
    };
    catch(play).unwrap_or_else(|it| Interruption::Stopped(Stop::after_unwinding(supervisor, it)))
}

/// Sends the clients away, and stores what became of the match.
pub(super) fn conclude(shared: &Shared, entry: &Entry, driver: Option<Box<Driver>>, stop: Stop) {
    announce(entry, &stop);
    let mut stored = true;
    if let Some(driver) = driver {
        let is_unfinished = matches!(stop, Stop::Unfinished(_));
        let logs = driver.close(is_unfinished.then_some(Dismissal::Failed));
        stored = persist(shared, || logs.sync());
        if !stored {
            shared.counters.unstored_match();
        }
        // On Windows a folder with open files cannot be moved, as retention may do next.
        entry.view().logs = None;
    }
    match stop {
        Stop::Closed if stored => close(shared, entry, None),
        Stop::Unfinished(cause) if stored => end_early(shared, entry, cause),
        Stop::Failed(panic) => close(shared, entry, Some(panic)),
        Stop::Unreadable(_) => {}
        _ => entry.view().state = MatchState::Suspended,
    }
}

/// A match that ends stays as it is until its files are whole.
fn announce(entry: &Entry, stop: &Stop) {
    entry.view().state = match stop {
        Stop::Closed => return,
        Stop::Unfinished(cause) => {
            return tracing::error!(cause, "the match ends before its last turn");
        }
        Stop::Suspended => MatchState::Suspended,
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
    // One that was being read may turn out to have ended by itself.
    let is_cut_short = early.as_ref().is_none_or(|it| !it.last_record.is_empty());
    if is_cut_short {
        shared.counters.cut_short();
    }
    let Some(early) = early else {
        return close(shared, entry, Some(cause));
    };
    if !persist(shared, || entry.folder.end_journal(&early)) {
        return entry.view().state = MatchState::Suspended;
    }
    let mut view = entry.view();
    view.status = Some(early.status(view.status.take()));
    view.cut_short = is_cut_short.then_some(cause);
    drop(view);
    close(shared, entry, None);
}

fn close(shared: &Shared, entry: &Entry, failure: Option<String>) {
    let view = entry.view();
    let outcome = Outcome {
        closed: SystemTime::now(),
        failure,
        cut_short: view.cut_short.clone(),
        owed: shared.settings.webhook,
        status: view.status.clone(),
    };
    drop(view);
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
