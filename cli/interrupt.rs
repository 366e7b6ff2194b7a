//! Turns Ctrl-C, SIGTERM and SIGHUP into requests to finish.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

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
#[derive(Default)]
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
        interrupt.register().map_err(failure)
    }

    /// Keeps each signal for [`next`](Self::next). That is for a server, which winds down in steps.
    pub(crate) fn catch_each() -> Result<Self, Failure> {
        // A file that meets the size limit is then a failed write, and not the end of the process.
        #[cfg(unix)]
        flag::register(signal_hook::consts::SIGXFSZ, Flag::default()).map_err(failure)?;
        Self::default().register().map_err(failure)
    }

    fn register(self) -> io::Result<Self> {
        for (signal, raised) in [(SIGINT, &self.ctrl_c), (SIGTERM, &self.term)] {
            // In this order, the first signal finds the flag still down.
            flag::register_conditional_default(signal, self.fatal.clone())?;
            flag::register(signal, raised.clone())?;
        }
        #[cfg(unix)]
        if !ignores_hangup() {
            flag::register(signal_hook::consts::SIGHUP, self.hangup.clone())?;
        }
        Ok(self)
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

/// Whether the process was started to outlive its terminal, as by `nohup`.
///
/// `sigaction` would need `unsafe`. Linux lists the ignored signals, and elsewhere a child shows it,
/// which inherits them.
#[cfg(unix)]
fn ignores_hangup() -> bool {
    let listed = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|it| it.strip_prefix("SigIgn:"))?;
        let mask = u128::from_str_radix(mask.trim(), 16).ok()?;
        Some(mask & (1 << (signal_hook::consts::SIGHUP - 1)) != 0)
    };
    listed().unwrap_or_else(|| {
        let mut child = std::process::Command::new("/bin/sh");
        let status = child.args(["-c", "kill -HUP $$"]).status();
        status.is_ok_and(|status| status.success())
    })
}
