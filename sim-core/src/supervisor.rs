//! How whoever runs a world can stop it in the middle of its work.

use std::fmt::Debug;

/// Watches the worlds of a [`Runtime`](crate::Runtime) while they are built or stepped. It can end
/// a world, and cannot steer one.
///
/// A halted world unwinds as from a panic, but without a message, and is then of no use. In a build
/// that aborts on a panic it works on.
pub trait Supervisor: Debug + Send + Sync + 'static {
    /// Whether the work is to stop. It is asked about once for each unit, so it must be cheap.
    fn is_halted(&self) -> bool;

    /// The work is about to take this much more memory. To refuse that, halt it.
    fn claim(&self, bytes: u64);
}

/// Gives up the work. The payload is a text, as a panic's is.
#[cold]
pub(crate) fn unwind() {
    if cfg!(panic = "unwind") {
        std::panic::resume_unwind(Box::new("the world was halted"));
    }
}
