//! Text that a game or a peer wrote: cut to its limit, and shown without its control characters.

use std::fmt::{self, Write};

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::WireError;
use crate::limits::REASON_BYTES;

/// The start of `text` that is within [`REASON_BYTES`].
pub(crate) fn cut(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(REASON_BYTES));
    text
}

/// Reads text that was [`cut`].
pub(crate) fn bounded<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let text = String::deserialize(from)?;
    WireError::check_length(text.len(), REASON_BYTES).map_err(D::Error::custom)?;
    Ok(text)
}

/// Displays text with escapes for whatever could steer a terminal.
pub(crate) struct Harmless<'a>(pub(crate) &'a str);

impl fmt::Display for Harmless<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '\'' | '"' => f.write_char(character),
            _ => character.escape_debug().fmt(f),
        })
    }
}
