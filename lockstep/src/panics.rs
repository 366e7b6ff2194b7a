//! Contains a panic in a game's code.

use std::panic::{self, AssertUnwindSafe};

/// How much of a panic's message is kept.
const MESSAGE_CHARACTERS: usize = 500;

/// Turns a panic into its message, which is safe to print. Whatever `work` was changing is then of no use.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| payload.downcast_ref::<&str>().copied());
        let characters = text.unwrap_or("a panic without a message").chars();
        let harmless = characters.map(|it| if it.is_control() { ' ' } else { it });
        harmless.take(MESSAGE_CHARACTERS).collect()
    })
}
