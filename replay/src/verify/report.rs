//! What came of verifying a replay.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use phalanx_protocol::End;
use phalanx_sim::Tick;

use crate::{Differences, FileError, StateSummary};

/// How far a replay verifies. It displays as the command line's text, without the error's message.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct VerifyReport {
    /// The replay.
    pub path: PathBuf,
    /// Why the replay does not verify, if it doesn't.
    pub error: Option<FileError>,
    /// The last state or the first wrong one, unless the state to start from could not be built.
    pub reached: Option<StateSummary>,
    /// The replay's end, if that was reached. A replay that was cut short verifies without one.
    pub end: Option<End>,
    /// After a mismatch: the tick of the next keyframe, and how the simulation differs from it.
    pub next_keyframe: Option<(Tick, Differences)>,
    /// How many steps were simulated.
    pub steps: u64,
    /// The time that the steps took, summed over all jobs.
    pub elapsed: Duration,
}

impl VerifyReport {
    pub(super) fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            ..Self::default()
        }
    }

    /// Whether the replay could not be checked at all.
    pub fn is_unusable(&self) -> bool {
        matches!(self.error, Some(FileError::Unusable { .. }))
    }

    /// Turns a report that has an error into an `Err`.
    pub fn into_result(self) -> Result<Self, VerifyError> {
        match self.error {
            None => Ok(self),
            Some(_) => Err(VerifyError(Box::new(self))),
        }
    }
}

impl fmt::Display for VerifyReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(state) = self.reached else {
            return f
                .write_str("Failed on the state that it, or one of its stretches, starts from");
        };
        let Some(error) = &self.error else {
            return f.write_str(&match &self.end {
                Some(End { reason, .. }) => {
                    format!("Verified up to the end at {state}\nThe match ended: {reason}.")
                }
                None => {
                    format!("Verified as far as it goes, to {state}\nThe replay's end is missing.")
                }
            });
        };
        write!(f, "Failed at {state}")?;
        match &self.next_keyframe {
            Some((tick, found)) if found.fields.is_empty() => {
                write!(f, "\nAt the next keyframe, tick {tick}, no field differs.")
            }
            Some((tick, found)) => write!(f, "\nAt the next keyframe, tick {tick}:\n{found}"),
            None if error.is_mismatch() => {
                f.write_str("\nNo keyframe follows that could name the fields.")
            }
            None => Ok(()),
        }
    }
}

/// The report of a replay that does not verify. `Display` and `Debug` both print all of it.
#[derive(thiserror::Error)]
#[error("{self:?}")]
pub struct VerifyError(pub Box<VerifyReport>);

impl fmt::Debug for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.error {
            Some(error) if self.0.is_unusable() => write!(f, "{error}"),
            Some(error) => write!(f, "{error}\n{}", self.0),
            None => write!(f, "{}", self.0),
        }
    }
}
