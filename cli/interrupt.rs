//! Turns Ctrl-C, SIGTERM and SIGHUP into requests to finish.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

#[cfg(unix)]
use self::unix::register;
#[cfg(windows)]
use self::windows::register;
use crate::cli::Failure;

/// How long a command waits for the network before it looks for an interrupt again.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);

/// A flag that a signal raises.
type Flag = Arc<AtomicBool>;

#[derive(Clone, Copy)]
pub(crate) enum Signal {
    CtrlC,
    Term,
    Hangup,
}

/// The requests to finish that have come.
#[derive(Clone, Default)]
pub(crate) struct Interrupt {
    ctrl_c: Flag,
    term: Flag,
    /// SIGHUP never ends the process, since a closing terminal may send two.
    hangup: Flag,
    /// While this is up, Ctrl-C or SIGTERM ends the process.
    fatal: Flag,
}

impl Interrupt {
    /// The first signal raises it, and a second Ctrl-C or SIGTERM ends the process.
    pub(crate) fn catch() -> Result<Self, Failure> {
        let raised = Flag::default();
        let interrupt = Self {
            ctrl_c: raised.clone(),
            term: raised.clone(),
            hangup: Flag::default(),
            fatal: raised,
        };
        register(interrupt).map_err(failure)
    }

    /// Keeps each signal for [`next`](Self::next). That is for a server, which winds down in steps.
    pub(crate) fn catch_each() -> Result<Self, Failure> {
        #[cfg(unix)]
        unix::survive_full_files().map_err(failure)?;
        register(Self::default()).map_err(failure)
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.ctrl_c.load(Relaxed) || self.term.load(Relaxed) || self.is_hangup()
    }

    /// Whether the terminal has gone, which nobody may have meant.
    pub(crate) fn is_hangup(&self) -> bool {
        self.hangup.load(Relaxed)
    }

    /// Takes one of the signals that have come.
    pub(crate) fn next(&self) -> Option<Signal> {
        let take = |flag: &Flag, signal| flag.swap(false, Relaxed).then_some(signal);
        take(&self.ctrl_c, Signal::CtrlC)
            .or_else(|| take(&self.term, Signal::Term))
            .or_else(|| take(&self.hangup, Signal::Hangup))
    }

    /// From now on Ctrl-C or SIGTERM ends the process.
    pub(crate) fn release(&self) {
        self.fatal.store(true, Relaxed);
    }
}

fn failure(cause: io::Error) -> Failure {
    Failure::System("handle signals", cause)
}
