//! Why stored bytes can't be loaded.

use crate::RestoreError;
use crate::setup::SetupError;
use crate::state::DecodeError;

/// Why a [`Migration`](super::Migration) refuses.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MigrationError {
    /// It was stored by another game.
    #[error("it is of the game {stored:?}, and this build plays {today:?}")]
    OtherGame {
        /// That game's name.
        stored: String,
        /// This game's.
        today: String,
    },
    /// It was stored by a later version of the game.
    #[error("it is of version {stored} of the game, which is newer than this build's {today}")]
    NewerGame {
        /// That version.
        stored: u32,
        /// This build's.
        today: u32,
    },
    /// It was stored under later rules of the engine.
    #[error("it is of engine rules {stored}, which are newer than this build's {today}")]
    NewerRules {
        /// Their version.
        stored: u32,
        /// This build's.
        today: u32,
    },
    /// A sound value has no counterpart in today's types.
    #[error("{place} can't be migrated: {reason}")]
    Incompatible {
        /// Where it is, such as `Health.current in the component "health"`.
        place: String,
        /// What is in the way, and what would mend it.
        reason: String,
    },
    /// It was stored without a schema, and today's types don't read it.
    #[error(
        "{place} can't be read without its old layout: {reason}; the rules module of version {version} of the game supplies that schema"
    )]
    NeedsSchema {
        /// What could not be read.
        place: String,
        /// How that showed.
        reason: String,
        /// The version of the game that stored it.
        version: u32,
    },
    /// A player's order is one that the game no longer has. It is counted as dropped.
    #[error("the game no longer has the order {0:?}")]
    DroppedOrder(String),
    /// A setup or an order is not what its own schema says.
    #[error("a damaged {what}: {cause}")]
    Damaged {
        /// `"setup"` or `"order"`.
        what: &'static str,
        /// What was found.
        cause: DecodeError,
    },
    /// The snapshot is damaged, or the result fails a check that every restored world must pass.
    #[error(transparent)]
    Restore(#[from] RestoreError),
}

impl From<SetupError> for MigrationError {
    fn from(error: SetupError) -> Self {
        Self::Restore(error.into())
    }
}

impl From<MigrationError> for RestoreError {
    fn from(error: MigrationError) -> Self {
        match error {
            MigrationError::Restore(error) => error,
            MigrationError::OtherGame { stored, today } => Self::Foreign(format!(
                "the game {stored:?}, and this build plays {today:?}"
            )),
            MigrationError::NewerGame { stored, today } => Self::Foreign(format!(
                "version {stored} of the game, which is newer than this build's {today}"
            )),
            MigrationError::NewerRules { stored, today } => Self::Foreign(format!(
                "engine rules {stored}, which are newer than this build's {today}"
            )),
            other => Self::Unmigratable(other.to_string()),
        }
    }
}

/// Why one value was not carried over. The caller knows which part it belongs to.
#[derive(Clone, Debug)]
pub(super) enum Fault {
    Damaged(DecodeError),
    Refused(Box<Refusal>),
}

#[derive(Clone, Debug)]
pub(super) struct Refusal {
    /// The innermost named type around the value, and its field.
    pub field: Option<String>,
    pub reason: String,
}

impl Fault {
    pub fn refused(reason: impl Into<String>) -> Self {
        Self::Refused(Box::new(Refusal {
            field: None,
            reason: reason.into(),
        }))
    }

    /// Says which field it happened in, unless one further in is known.
    pub fn within(mut self, field: Option<&str>) -> Self {
        if let Self::Refused(refusal) = &mut self
            && refusal.field.is_none()
        {
            refusal.field = field.map(String::from);
        }
        self
    }

    /// The error for a fault in `place`, which is a part of `source`.
    pub fn into_error(self, source: Source, place: String) -> MigrationError {
        match (self, source) {
            (Self::Damaged(cause), Source::Snapshot) => RestoreError::Damaged(cause).into(),
            (Self::Damaged(cause), Source::Setup) => MigrationError::Damaged {
                what: "setup",
                cause,
            },
            (Self::Damaged(cause), Source::Order) => MigrationError::Damaged {
                what: "order",
                cause,
            },
            (Self::Refused(refusal), _) => MigrationError::Incompatible {
                place: match refusal.field {
                    Some(field) => format!("{field} in {place}"),
                    None => place,
                },
                reason: refusal.reason,
            },
        }
    }
}

impl From<DecodeError> for Fault {
    fn from(error: DecodeError) -> Self {
        Self::Damaged(error)
    }
}

/// The stored bytes that are being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Setup,
    Snapshot,
    Order,
}
