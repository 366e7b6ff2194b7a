//! Turns a file's bytes into plain text, however an editor saved them, and finds lines in it.

use std::fmt::Display;
use std::sync::Arc;

use phalanx_sim::Supervisor;

use crate::error::{ConfigError, Position};

/// Stands for bytes that couldn't be decoded. They are harmless in a comment, so they are refused
/// only where they would carry meaning, with [`UNDECODED_CAUSE`].
pub(crate) const UNDECODED: char = char::REPLACEMENT_CHARACTER;
pub(crate) const UNDECODED_CAUSE: &str =
    "a character here is neither UTF-8 nor UTF-16; save the file as UTF-8";

/// What tools leave at the ends of a text: a second byte order mark, and DOS's end of file.
const STRAY_MARKS: [char; 2] = ['\u{feff}', '\u{1a}'];

/// A named text in which every line, the last too, ends with `\n` alone.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
    /// Reading gives up with an error once this is halted.
    pub supervisor: Option<Arc<dyn Supervisor>>,
}

impl Source {
    pub fn new(name: String, text: &str) -> Self {
        let mut text = text.trim_matches(STRAY_MARKS).to_owned();
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
            text = text.replace('\r', "\n");
        }
        if !text.ends_with('\n') {
            text.reserve_exact(1);
            text.push('\n');
        }
        Self {
            name,
            text,
            supervisor: None,
        }
    }

    /// The bytes are UTF-8, unless a byte order mark says that they are UTF-16.
    pub fn decode(name: String, bytes: &[u8]) -> Self {
        Self::new(name, &encoding_rs::UTF_8.decode(bytes).0)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_halted(&self) -> bool {
        self.supervisor.as_ref().is_some_and(|it| it.is_halted())
    }

    /// An error at the start of `part`, which is a slice of this text.
    pub fn error(&self, part: &str, cause: impl Display) -> ConfigError {
        let offset = part.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        let start = Position { line: 1, column: 1 };
        let position = self.text.get(..offset).map(|before| start.after(before));
        ConfigError::new(&self.name, position, cause)
    }

    /// The empty slice after the last thing written, where an error about a missing end belongs.
    pub fn end(&self) -> &str {
        let end = self.text.trim_end().len();
        &self.text[end..end]
    }
}
