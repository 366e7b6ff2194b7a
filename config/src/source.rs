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

const BYTE_ORDER_MARK: char = '\u{feff}';
/// What DOS tools put at the end of a file.
const END_OF_FILE_MARK: char = '\u{1a}';

/// A named text in which every line, the last too, ends with `\n` alone.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
    /// Reading gives up with an error once this is halted.
    pub supervisor: Option<Arc<dyn Supervisor>>,
}

impl Source {
    pub fn new(name: String, text: impl Into<String>) -> Self {
        let mut text = text.into();
        let marks = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
        text.drain(..marks);
        text.truncate(text.trim_end_matches(END_OF_FILE_MARK).len());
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

    pub fn decode(name: String, bytes: Vec<u8>) -> Result<Self, ConfigError> {
        // Both formats begin with an ASCII character, so UTF-16 shows even without its mark.
        let text = match bytes[..] {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => Some(from_utf16(&bytes, u16::from_le_bytes)),
            [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => Some(from_utf16(&bytes, u16::from_be_bytes)),
            _ if bytes.contains(&0) => None,
            _ => Some(from_utf8(bytes)),
        };
        match text {
            Some(text) if !text.contains('\0') => Ok(Self::new(name, text)),
            _ => {
                let cause = "this is not text in UTF-8 or UTF-16: it holds zero bytes";
                Err(ConfigError::new(&name, None, cause))
            }
        }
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
        let position = self.text.get(..offset).map(|before| Position {
            line: 1 + before.matches('\n').count(),
            column: 1 + before.chars().rev().take_while(|&c| c != '\n').count(),
        });
        ConfigError::new(&self.name, position, cause)
    }

    /// The empty slice after the last thing written, where an error about a missing end belongs.
    pub fn end(&self) -> &str {
        let end = self.text.trim_end().len();
        &self.text[end..end]
    }
}

fn from_utf8(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let (pairs, odd_byte) = bytes.as_chunks();
    char::decode_utf16(pairs.iter().copied().map(unit))
        .map(|character| character.unwrap_or(UNDECODED))
        .chain(odd_byte.iter().map(|_| UNDECODED))
        .collect()
}
