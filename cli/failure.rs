//! Why a command fails, and the exit status that goes with it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use phalanx_client::{AddressError, ClientError};
use phalanx_config::ConfigError;
use phalanx_replay::FileError;
use phalanx_server::{CreateError, ServerError};
use phalanx_sim::{RuntimeError, Tick, TuningError};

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
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} is named twice, and would be overwritten; choose another file", .0.display())]
    SameFile(PathBuf),
    #[error(transparent)]
    Bots(#[from] BotError),
    #[error("cannot {what}: {cause}")]
    System {
        what: &'static str,
        cause: io::Error,
    },
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Create(#[from] CreateError),
    #[error("the match failed: {0}")]
    Match(String),
    #[error(
        "the disk did not take the last turns of {0} of the matches, which resume without them"
    )]
    Unstored(u64),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Replay(#[from] FileError),
    /// What a command was asked to check is wrong.
    #[error("{0}")]
    Finding(String),
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Setting(String),
    #[error(transparent)]
    Api(#[from] ApiFailure),
    #[cfg(feature = "bench")]
    #[error("{0}")]
    Bench(String),
    #[error("the demo failed: {0}")]
    Demo(String),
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
    pub(crate) fn write(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write {
            path: path.to_owned(),
            cause,
        }
    }

    pub(crate) fn system(what: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::System { what, cause }
    }

    /// The first tick of a replay that this machine does not reproduce, if that is the failure.
    pub(crate) fn first_bad_tick(&self) -> Option<Tick> {
        match self {
            Self::Replay(error) => error.first_bad_tick(),
            _ => None,
        }
    }

    /// The exit status: 1 if the thing that was checked is wrong, and 2 if the command could not work.
    pub(crate) fn status(&self) -> ExitCode {
        match self {
            Self::Client(ClientError::UnknownBot { .. } | ClientError::NoThinBot { .. }) => {
                ExitCode::from(2)
            }
            Self::Client(_) | Self::Finding(_) | Self::Demo(_) => ExitCode::from(1),
            Self::Replay(error) if error.is_wrong_replay() => ExitCode::from(1),
            Self::Match(_) | Self::Unstored(_) => ExitCode::from(1),
            Self::Api(failure) if !failure.is_bad_input => ExitCode::from(1),
            _ => ExitCode::from(2),
        }
    }
}
