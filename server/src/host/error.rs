//! Why a host does not do what its operator asks.

use phalanx_sim::setup::SetupError;

use super::memory::rounded;
use crate::CommandError;

/// Why there is no new match.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CreateError {
    /// The server is about to stop.
    #[error("the server is draining or stopping, and takes no new matches")]
    Draining,
    /// The server has this many matches, which is its limit.
    #[error("the server is at its limit of {0} matches; try again when one has ended")]
    Full(usize),
    /// The setup starts with too many entities.
    #[error("the scenario starts with {units} units, and this server allows {limit} in a match")]
    TooManyUnits {
        /// The setup's units and obstacles.
        units: u64,
        /// The server's limit.
        limit: u32,
    },
    /// The match would not fit the memory budget even alone.
    #[error(
        "the scenario would take about {} of memory, and this server's budget is {}",
        rounded(*estimate),
        rounded(*budget)
    )]
    TooMuchMemory {
        /// The bytes that the match would take.
        estimate: u64,
        /// The server's budget.
        budget: u64,
    },
    /// The other matches leave too little of the memory budget.
    #[error(
        "the scenario would take about {} of memory, and the other matches leave {}; try again when \
         one has ended",
        rounded(*estimate),
        rounded(*free)
    )]
    MemoryFull {
        /// The bytes that the match would take.
        estimate: u64,
        /// The bytes that are left.
        free: u64,
    },
    /// The match took more memory than its estimate had shown, while it was built.
    #[error("the scenario is too large: {0}")]
    Outgrown(String),
    /// The request's [cancellation](crate::NewMatch::cancellation) was used.
    #[error("the creation was cancelled")]
    Cancelled,
    /// The idempotency key belongs to another request.
    #[error("the idempotency key was used for another request; choose a new one")]
    KeyReused,
    /// No world can be made of the setup. Its scenario can say on which line.
    #[error(transparent)]
    Setup(SetupError),
    /// The settings do not fit the setup, or the game panics on it.
    #[error("{0}")]
    Invalid(String),
    /// The disk is full or fails, or the system gives no thread or no random numbers.
    #[error("the server cannot store a new match: {0}")]
    Storage(String),
}

impl CreateError {
    /// One word for programs, such as `draining`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Draining => "draining",
            Self::Full(_) => "full",
            Self::TooManyUnits { .. } => "too_many_units",
            Self::TooMuchMemory { .. } | Self::Outgrown(_) => "too_much_memory",
            Self::MemoryFull { .. } => "memory_full",
            Self::Cancelled => "cancelled",
            Self::KeyReused => "key_reused",
            Self::Setup(_) | Self::Invalid(_) => "invalid",
            Self::Storage(_) => "storage",
        }
    }
}

/// Why a command to a match is not known to have had a lasting effect.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// The server has no such match, or no longer.
    #[error("there is no such match")]
    NoMatch,
    /// The match is in the [state](crate::MatchState::name) of this name.
    #[error("the match is not live; its state is {0}")]
    NotLive(&'static str),
    /// The match refuses.
    #[error(transparent)]
    Refused(#[from] CommandError),
    /// The match is stuck in a tick. It will carry out the command if it comes out of that.
    #[error("the match does not answer; it may still carry out the command")]
    NoAnswer,
    /// The command was carried out, but is not on the disk yet.
    #[error("the command was carried out, but a crash would undo it: {0}")]
    Storage(String),
}
