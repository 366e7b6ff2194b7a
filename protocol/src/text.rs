//! Text that a game or a peer wrote: cut to its limit, and shown without its control characters.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::WireError;
use crate::limits::{CHAT_BYTES, NAME_BYTES, REASON_BYTES};

/// A player's name.
pub type Name = Text<NAME_BYTES>;

/// A line of chat.
pub type Line = Text<CHAT_BYTES>;

/// One line of at most `BYTES` bytes that is safe to print, however it was made or decoded.
///
/// Whatever could steer a terminal, break a log's line or reorder the text around it is replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Text<const BYTES: usize>(String);

impl<const BYTES: usize> Text<BYTES> {
    /// The text without the space around it, unless that is longer than `BYTES`.
    pub fn new(text: &str) -> Result<Self, WireError> {
        WireError::check_length(text.trim().len(), BYTES)?;
        let steers = |character: char| {
            character.is_control()
                || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}')
                || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        Ok(Self(text.trim().replace(steers, "?")))
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl<const BYTES: usize> TryFrom<String> for Text<BYTES> {
    type Error = WireError;

    fn try_from(text: String) -> Result<Self, WireError> {
        Self::new(&text)
    }
}

impl<const BYTES: usize> FromStr for Text<BYTES> {
    type Err = WireError;

    fn from_str(text: &str) -> Result<Self, WireError> {
        Self::new(text)
    }
}

impl<const BYTES: usize> fmt::Display for Text<BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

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
