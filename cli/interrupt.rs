//! Turns Ctrl-C, SIGTERM and SIGHUP into requests to finish.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cli::failure::Failure;

/// How long a command waits for the network before it looks for an interrupt again.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);

/// A request to finish. The first signal raises it, and a second Ctrl-C or SIGTERM ends the process.
pub(crate) struct Interrupt {
    raised: Arc<AtomicBool>,
    hangup: Arc<AtomicBool>,
}

impl Interrupt {
    pub(crate) fn catch() -> Result<Self, Failure> {
        let raised = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            // In this order, the first signal finds the flag still down.
            flag::register_conditional_default(signal, raised.clone())
                .and_then(|_| flag::register(signal, raised.clone()))
                .map_err(Failure::system("handle signals"))?;
        }
        let hangup = catch_hangup()?;
        Ok(Self { raised, hangup })
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.raised.load(Ordering::Relaxed) || self.is_hangup()
    }

    /// Whether the terminal has gone, which nobody may have meant.
    pub(crate) fn is_hangup(&self) -> bool {
        self.hangup.load(Ordering::Relaxed)
    }
}

/// A flag that SIGHUP raises. It never ends the process, since a closing terminal may send two.
fn catch_hangup() -> Result<Arc<AtomicBool>, Failure> {
    let hangup = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    if !ignores_hangup() {
        flag::register(signal_hook::consts::SIGHUP, hangup.clone())
            .map_err(Failure::system("handle signals"))?;
    }
    Ok(hangup)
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signal {
    CtrlC,
    Term,
    Hangup,
}

/// Each signal by itself, for a server, which winds down in steps.
pub(crate) struct Signals {
    pending: [(Signal, Arc<AtomicBool>); 3],
    fatal: Arc<AtomicBool>,
}

impl Signals {
    pub(crate) fn catch() -> Result<Self, Failure> {
        let signals = Self {
            pending: [
                (Signal::CtrlC, Arc::default()),
                (Signal::Term, Arc::default()),
                (Signal::Hangup, catch_hangup()?),
            ],
            fatal: Arc::default(),
        };
        for (number, (_, pending)) in [SIGINT, SIGTERM].into_iter().zip(&signals.pending) {
            flag::register_conditional_default(number, signals.fatal.clone())
                .and_then(|_| flag::register(number, pending.clone()))
                .map_err(Failure::system("handle signals"))?;
        }
        // A file that meets the size limit is then a failed write, and not the end of the process.
        #[cfg(unix)]
        flag::register(signal_hook::consts::SIGXFSZ, Arc::default())
            .map_err(Failure::system("handle signals"))?;
        Ok(signals)
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.pending
            .iter()
            .any(|(_, flag)| flag.load(Ordering::Relaxed))
    }

    pub(crate) fn next(&self) -> Option<Signal> {
        let mut pending = self.pending.iter();
        pending.find_map(|(signal, flag)| flag.swap(false, Ordering::Relaxed).then_some(*signal))
    }

    /// From now on Ctrl-C or SIGTERM ends the process.
    pub(crate) fn release(&self) {
        self.fatal.store(true, Ordering::Relaxed);
    }
}
