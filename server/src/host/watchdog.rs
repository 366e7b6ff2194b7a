//! Finds the matches that are stuck in the game's code, and takes them from their threads.
//!
//! While a thread simulates, it leaves its [`Driver`] with its [`Monitor`]. So another thread can close
//! the match's files and connections even if the first never comes back, and if it does come back,
//! it has nothing left to write with.

use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use phalanx_replay::catch;

use super::closing::{self, Stop};
use super::driver::Driver;
use super::entry::Entry;
use super::supervisor::Supervisor;
use super::{Shared, match_thread};
use crate::periodic::PeriodicTask;
use crate::{ServerError, locked};

const PERIOD: Duration = Duration::from_millis(100);

/// What one match's thread is busy with.
#[derive(Default)]
pub(super) struct Monitor(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Driving,
    Simulating(Box<Simulating>),
    Abandoned,
}

struct Simulating {
    work: Work,
    supervisor: Arc<Supervisor>,
    /// There is no driver while the match is resumed.
    driver: Option<Box<Driver>>,
    /// The watchdog's rounds add to this, so time in which the whole process stood still does not.
    lasted: Duration,
    is_stuck: bool,
}

/// What the game's code is run for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    Tick,
    /// Reading a stored match takes any number of ticks.
    Reading,
}

impl Monitor {
    /// Runs the game's code. The watchdog may take `driver` meanwhile.
    pub(super) fn guard<T>(
        &self,
        work: Work,
        supervisor: &Arc<Supervisor>,
        driver: &mut Option<Box<Driver>>,
        run: impl FnOnce() -> T,
    ) -> Result<T, Stop> {
        *locked(&self.0) = State::Simulating(Box::new(Simulating {
            work,
            supervisor: supervisor.clone(),
            driver: driver.take(),
            lasted: Duration::ZERO,
            is_stuck: false,
        }));
        let outcome = catch(run);
        let State::Simulating(simulating) = mem::take(&mut *locked(&self.0)) else {
            return Err(Stop::Abandoned);
        };
        *driver = simulating.driver;
        outcome.map_err(|panic| Stop::after_unwinding(supervisor, panic))
    }

    /// Whether the thread has been at one piece of work for the host's `stuck_time`.
    pub(super) fn is_stuck(&self) -> bool {
        self.stuck_in().is_some()
    }

    pub(super) fn stuck_in(&self) -> Option<Work> {
        match &*locked(&self.0) {
            State::Simulating(simulating) if simulating.is_stuck => Some(simulating.work),
            _ => None,
        }
    }
}

pub(super) fn start(shared: &Arc<Shared>) -> Result<PeriodicTask, ServerError> {
    let shared = shared.clone();
    PeriodicTask::start("phalanx-watchdog", PERIOD, move || {
        for entry in shared.registry.active() {
            inspect(&shared, entry);
        }
    })
}

fn inspect(shared: &Arc<Shared>, entry: Arc<Entry>) {
    let is_suspending = shared.registry.is_suspending(Duration::ZERO);
    let is_end_wanted = entry.lock().is_end_wanted;
    let mut state = locked(&entry.monitor.0);
    let State::Simulating(simulating) = &mut *state else {
        return;
    };
    simulating.lasted += PERIOD;
    let is_stuck = simulating.lasted >= shared.settings.stuck_time;
    let is_tick = simulating.work == Work::Tick;
    let was_stuck = mem::replace(&mut simulating.is_stuck, is_stuck);
    if is_stuck && !was_stuck && is_tick {
        tracing::warn!(id = %entry.id, "a match is stuck in a tick");
    }
    let longest = shared.settings.longest_tick;
    let stop = if is_tick && simulating.lasted >= longest {
        let longest = humantime::format_duration(longest);
        Stop::Unfinished(format!("a tick took longer than {longest}"))
    } else if !is_stuck {
        return;
    } else if is_end_wanted {
        Stop::Unfinished("the operator ended the match while it was stuck".to_owned())
    } else if is_suspending {
        Stop::Suspended
    } else if is_tick && let Some(cause) = simulating.supervisor.memory.overdrawn() {
        // A match that is being read has lost nothing yet, and is not ended for its memory.
        Stop::Unfinished(cause)
    } else {
        return;
    };
    simulating.supervisor.halt("it was abandoned".to_owned());
    let driver = simulating.driver.take();
    *state = State::Abandoned;
    drop(state);
    take_over(shared.clone(), entry, driver, stop);
}

/// Closes a stuck match on a new thread, since that may wait for the disk and other matches must not.
fn take_over(shared: Arc<Shared>, entry: Arc<Entry>, driver: Option<Box<Driver>>, stop: Stop) {
    let conclude = move || {
        let _span = tracing::error_span!("match", id = %entry.id).entered();
        entry.folder.clear_crash_log();
        closing::conclude(&shared, &entry, driver, stop);
        closing::release(&shared, &entry);
    };
    match_thread::spawn_or_run("phalanx-abandon", conclude);
}
