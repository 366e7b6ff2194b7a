//! Turns a panic in a game's rules into a finding, for the commands that look for faults.

use std::panic::{self, AssertUnwindSafe};

/// What `work` gives, or the message of its panic. Whatever it was changing is then of no use.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let literal = || payload.downcast_ref::<&str>().copied();
        let message = formatted.or_else(literal).unwrap_or("no message");
        message.replace(char::is_control, " ")
    })
}
