//! Why a command fails, and the exit status that goes with it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use phalanx_client::{AddressError, ClientError};
use phalanx_config::ConfigError;
use phalanx_replay::{FileError, RulesError};
use phalanx_server::{CreateError, ServerError};
use phalanx_sim::{RuntimeError, TuningError};

use crate::bots::BotError;
use crate::cli::matches::ApiFailure;
use crate::saved::LoadError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Scenario(#[from] ConfigError),
    #[error(transparent)]
    Runtime(#[from] RuntimeError),
    #[error("--set: {0}")]
    Tuning(#[from] TuningError),
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error(transparent)]
    Bots(#[from] BotError),
    #[error("cannot {0}: {1}")]
    System(&'static str, io::Error),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Create(#[from] CreateError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Replay(#[from] FileError),
    #[error(transparent)]
    Rules(#[from] RulesError),
    /// What a command was asked to check or to host has gone wrong.
    #[error("{0}")]
    Finding(String),
    /// A flag, a setting or a file is not what the command needs.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Api(#[from] ApiFailure),
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::File(error) => error.into(),
            late => Self::Usage(format!("{late}; choose an earlier one with --tick")),
        }
    }
}

impl Failure {
    pub(crate) fn usage(cause: impl ToString) -> Self {
        Self::Usage(cause.to_string())
    }

    pub(crate) fn write(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write(path.to_owned(), cause)
    }

    pub(crate) fn system(what: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::System(what, cause)
    }

    /// The exit status: 1 if the thing that was checked is wrong, and 2 if the command could not work.
    pub(crate) fn status(&self) -> ExitCode {
        let is_finding = match self {
            Self::Client(ClientError::UnknownBot { .. } | ClientError::NoThinBot { .. }) => false,
            Self::Client(_) | Self::Finding(_) => true,
            Self::Replay(error) => error.is_wrong_replay(),
            Self::Api(failure) => !failure.is_bad_input,
            _ => false,
        };
        ExitCode::from(if is_finding { 1 } else { 2 })
    }
}
