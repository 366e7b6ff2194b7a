//! Stops a match's world in the middle of its work.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::memory::Reservation;

/// Lets whoever asks for a match take that back, until the match is there.
#[derive(Debug, Default)]
pub struct Cancellation(AtomicBool);

impl Cancellation {
    /// Stops the creation within moments. It does nothing to a match that has been made.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }
}

impl phalanx_sim::Supervisor for Cancellation {
    fn is_halted(&self) -> bool {
        self.0.load(Relaxed)
    }

    fn claim(&self, _bytes: u64) {}
}

/// Tells a match's world when to halt, and accounts for its memory. The world holds it, so the
/// memory stays reserved for as long as that world exists.
pub(super) struct Supervisor {
    pub(super) memory: Reservation,
    /// Why the world has been halted.
    cause: OnceLock<String>,
    /// The caller's cancellation counts only while the match is created.
    is_creating: AtomicBool,
    caller: Arc<Cancellation>,
}

impl Supervisor {
    pub(super) fn new(memory: Reservation, caller: Option<Arc<Cancellation>>) -> Arc<Self> {
        Arc::new(Self {
            memory,
            cause: OnceLock::new(),
            is_creating: AtomicBool::new(caller.is_some()),
            caller: caller.unwrap_or_default(),
        })
    }

    /// Halts the world. Only the first cause is kept.
    pub(super) fn halt(&self, cause: String) {
        let _ = self.cause.set(cause);
    }

    pub(super) fn cause(&self) -> Option<&str> {
        self.cause.get().map(String::as_str)
    }

    /// Says whether the creation is still wanted. Nobody can cancel it afterwards.
    pub(super) fn finish_creating(&self) -> bool {
        let is_wanted = !self.is_cancelled();
        self.is_creating.store(false, Relaxed);
        is_wanted
    }

    fn is_cancelled(&self) -> bool {
        self.is_creating.load(Relaxed) && self.caller.0.load(Relaxed)
    }
}

impl phalanx_sim::Supervisor for Supervisor {
    fn is_halted(&self) -> bool {
        self.cause.get().is_some() || self.is_cancelled()
    }

    fn claim(&self, bytes: u64) {
        if let Some(cause) = self.memory.update(|used| used.saturating_add(bytes)) {
            self.halt(cause);
        }
    }
}

impl fmt::Debug for Supervisor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Supervisor({:?})", self.cause())
    }
}
