//! Turns the first Ctrl-C or SIGTERM into a request to finish. A second one ends the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::failure::Failure;

/// How long a command waits for the network before it looks for an interrupt again.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);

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
