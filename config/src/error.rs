//! The error that every refused file ends in.

use std::fmt;

pub(crate) type Result<T, E = ConfigError> = std::result::Result<T, E>;

/// Why a scenario, map or settings file was refused, and where.
///
/// It shows as one line, `FILE:LINE:COLUMN: CAUSE`, with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    file: String,
    position: Option<Position>,
    cause: String,
}

/// A line and a column, counted from 1. The column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// Where a text that begins here ends.
    pub fn after(self, text: &str) -> Self {
        let lines = text.matches('\n').count();
        let last_line = text.chars().rev().take_while(|&c| c != '\n').count();
        Self {
            line: self.line + lines,
            column: last_line + if lines == 0 { self.column } else { 1 },
        }
    }
}

impl ConfigError {
    pub(crate) fn new(file: &str, position: Option<Position>, cause: impl fmt::Display) -> Self {
        Self {
            file: printable(file),
            position,
            cause: printable(&cause.to_string()),
        }
    }

    /// The path of the file at fault, or the name of a built-in one.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line at fault, counted from 1. There is none if the file couldn't be read.
    pub fn line(&self) -> Option<usize> {
        self.position.map(|position| position.line)
    }

    /// What is wrong, without the file and the line.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(Position { line, column }) = self.position {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

/// Messages repeat parts of the file, which must not be able to steer a terminal or split a log line.
fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}
