//! The thread of a match, and the loop that it runs.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use phalanx_protocol::MatchId;
use phalanx_replay::catch;
use phalanx_sim::Runtime;

use super::closing::{self, Stop};
use super::driver::Driver;
use super::entry::Entry;
use super::folder::Record;
use super::supervisor::Supervisor;
use super::watchdog::Work;
use super::{MatchState, Shared, machine, restart};
use crate::{Match, Output};

/// Below this many entities a tick takes about a millisecond, and workers would gain it little.
const LARGE_MATCH: u64 = 10_000;

/// A live match that has yet to run.
pub(super) struct Opened {
    pub(super) driver: Box<Driver>,
    pub(super) hosted: Match,
    /// The outputs that were taken from the match while it was created, and have yet to be executed.
    pub(super) early: Vec<Output>,
}

/// How a thread gets its match.
pub(super) enum Start {
    Created(Box<Opened>),
    /// The thread resumes the match from its files, and drops the sender when that is done.
    Stored(Option<Sender<()>>),
}

/// The match loop, which runs until the match stops. The driver lies in `slot`, from which the
/// watchdog may take it during a tick.
fn match_loop(
    entry: &Entry,
    opened: Opened,
    slot: &mut Option<Box<Driver>>,
) -> Result<Infallible, Stop> {
    let mut hosted = opened.hosted;
    let supervisor = opened.driver.supervisor.clone();
    let mut driver = slot.insert(opened.driver);
    driver.start(&mut hosted, opened.early);
    loop {
        driver.enforce_limits(&mut hosted);
        driver.update_status(&mut hosted);
        driver.read_mail(&mut hosted);
        driver.check_running(&hosted)?;
        let began = Instant::now();
        // A turn is stored and sent before it is simulated, so clients work on it at the same time.
        driver.handle_timeout(&mut hosted, began);
        if hosted.has_sealed_turn() {
            let simulate = || hosted.simulate();
            entry
                .monitor
                .guard(Work::Tick, &supervisor, slot, simulate)?;
            driver = slot.as_mut().expect("the guard has given it back");
            driver.finish_tick(&mut hosted, began.elapsed());
        }
    }
}

/// Runs the match, contains its panics, and stores what became of it. A match that stops for its
/// backlog is resumed once the disk has taken that, and one that stops for other scripts at once.
fn run(shared: &Arc<Shared>, entry: &Arc<Entry>, mut start: Start) {
    lower_priority_if_stepped(&entry.record);
    loop {
        let opened = match start {
            Start::Created(opened) => Ok(*opened),
            Start::Stored(_done) => restart::resume(shared, entry),
        };
        let mut driver = None;
        let Err(stop) = opened.and_then(|opened| {
            let supervisor = opened.driver.supervisor.clone();
            catch(|| match_loop(entry, opened, &mut driver))
                .map_err(|panic| Stop::after_unwinding(&supervisor, panic))?
        });
        if stop == Stop::Abandoned {
            return;
        }
        let goes_on = matches!(stop, Stop::Backlog | Stop::Reload);
        closing::conclude(shared, entry, driver, stop);
        if !goes_on || shared.registry.is_suspending(Duration::ZERO) {
            return closing::release(shared, entry);
        }
        entry.lock().state = MatchState::Resuming;
        start = Start::Stored(None);
    }
}

/// Starts a thread that waits to be sent its match. So nothing is lost if the system gives none.
pub(super) fn spawn(shared: &Arc<Shared>, id: MatchId) -> io::Result<Sender<(Arc<Entry>, Start)>> {
    let (sender, receiver) = mpsc::channel();
    let shared = shared.clone();
    let thread = thread::Builder::new().name(format!("match-{id}"));
    thread.spawn(move || {
        if let Ok((entry, start)) = receiver.recv() {
            let _span = tracing::error_span!("match", %id).entered();
            run(&shared, &entry, start);
        }
    })?;
    Ok(sender)
}

/// Does `work` on a new thread of this name, or on the calling one if the system gives none.
pub(super) fn spawn_or_run<W: FnOnce() + Send + 'static>(name: &str, work: W) {
    let (sender, receiver) = mpsc::channel::<W>();
    let thread = thread::Builder::new().name(name.to_owned());
    let _ = thread.spawn(move || receiver.recv().map(|work| work()));
    if let Err(mpsc::SendError(work)) = sender.send(work) {
        work();
    }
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
        lower_priority_if_stepped(record);
        let threads = usual.threads();
        usual.with_threads(threads).map_err(io::Error::other)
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
fn lower_priority_if_stepped(record: &Record) {
    if record.settings.step.is_some() {
        machine::lower_priority();
    }
}
