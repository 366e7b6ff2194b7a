//! Contains a panic in a game's code.

use std::panic::{self, AssertUnwindSafe};

/// How much of a panic's message is kept.
pub(crate) const MESSAGE_CHARACTERS: usize = 500;

/// Runs `work`, and turns a panic into its message, which is short and safe to print.
/// Whatever it was changing is then of no use.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| payload.downcast_ref::<&str>().copied())
            .unwrap_or("a panic without a message");
        printable(message)
    })
}

/// The start of a message from a game's code, without control characters.
pub(crate) fn printable(message: &str) -> String {
    let start = String::from_iter(message.chars().take(MESSAGE_CHARACTERS));
    start.replace(char::is_control, " ")
}
