//! What can go wrong, in few enough sorts for a code.

/// Why something failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Its sort.
    pub kind: ErrorKind,
    /// What is wrong, in words for a person.
    pub message: String,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// An argument is malformed, or names what there is not.
    Argument,
    /// A game, a scenario, a save or a replay can't be read or played.
    Content,
    /// The server can't be reached, or has turned the client away.
    Connection,
    /// A script has failed, or the game's rules have panicked.
    Rules,
    /// It doesn't fit this match, or this moment of it.
    NotNow,
    /// The system gives no thread.
    System,
}

impl ErrorKind {
    /// An error of this sort, with this cause.
    pub fn because(self, cause: impl ToString) -> Error {
        Error {
            kind: self,
            message: cause.to_string(),
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
