//! Why a local match cannot be opened or saved.

use std::io;
use std::path::PathBuf;

use phalanx_client::ClientError;
use phalanx_lockstep::MatchError;
use phalanx_replay::{FileError, ReplayError};
use phalanx_sim::PlayerId;
use phalanx_sim::setup::SetupError;

use crate::saved::LoadError;

/// Why a [`LocalMatch`](super::LocalMatch) cannot be opened or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LocalError {
    /// No world can be made of the setup.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The settings name a seat or a bot that there is not, or the world is too large.
    #[error(transparent)]
    Match(#[from] MatchError),
    /// The player's own seat cannot be played.
    #[error("seat {0} cannot be played: the match lacks it, a bot has it, or its player is out")]
    Seat(PlayerId),
    /// The replica cannot follow the match.
    #[error(transparent)]
    Client(#[from] ClientError),
    /// The saved game cannot be read, is damaged, or is of other rules.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Load {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: ReplayError,
    },
    /// The saved game is decided, or its rules panic. The text says which.
    #[error("{0}")]
    Unplayable(String),
    /// The last save has not been written yet.
    #[error("the last save is still being written")]
    StillSaving,
    /// The save may not be on the disk. The file is the old one or the new one, whole.
    #[error("cannot save to {}: {cause}", path.display())]
    #[non_exhaustive]
    Save {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
}

impl LocalError {
    pub(super) fn of_loading(error: LoadError) -> Self {
        match error {
            LoadError::File(
                FileError::Unusable { path, cause } | FileError::Wrong { path, cause },
            ) => Self::Load { path, cause },
            other => Self::Unplayable(other.to_string()),
        }
    }
}
