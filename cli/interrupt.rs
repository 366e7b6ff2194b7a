//! Turns Ctrl-C and SIGTERM into requests to finish.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::failure::Failure;

/// How long a command waits for the network before it looks for an interrupt again.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);

/// The first signal raises it, and a second one ends the process.
pub(crate) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub(crate) fn catch() -> Result<Self, Failure> {
        let raised = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            // In this order, the first signal finds the flag still down.
            flag::register_conditional_default(signal, raised.clone())
                .and_then(|_| flag::register(signal, raised.clone()))
                .map_err(Failure::system("handle signals"))?;
        }
        Ok(Self(raised))
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signal {
    CtrlC,
    Term,
}

/// Each signal by itself, for a server, which winds down in steps.
pub(crate) struct Signals {
    pending: [(Signal, Arc<AtomicBool>); 2],
    fatal: Arc<AtomicBool>,
}

impl Signals {
    pub(crate) fn catch() -> Result<Self, Failure> {
        let signals = Self {
            pending: [Signal::CtrlC, Signal::Term].map(|signal| (signal, Arc::default())),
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
        (self.pending.iter()).any(|(_, flag)| flag.load(Ordering::Relaxed))
    }

    pub(crate) fn next(&self) -> Option<Signal> {
        let mut pending = self.pending.iter();
        pending.find_map(|(signal, flag)| flag.swap(false, Ordering::Relaxed).then_some(*signal))
    }

    /// From now on a signal ends the process.
    pub(crate) fn release(&self) {
        self.fatal.store(true, Ordering::Relaxed);
    }
}
