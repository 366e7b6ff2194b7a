//! What came of a test, and why one fails or cannot be run.

use std::{fmt, io};

use phalanx_replay::{FileError, StateSummary};
use phalanx_sim::setup::SetupError;
use phalanx_sim::{FunctionTime, RuntimeError, Tick, TuningError};

use super::{Finding, Twin, Untried};
use crate::bots::BotError;

/// How far the twins agree, and what parted them. It displays as the command line's text.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// The twins, with the reference first.
    pub twins: Vec<Twin>,
    /// The tick that they started from.
    pub from: Tick,
    /// The last state that they all share, unless they differ from the start.
    pub agreed: Option<StateSummary>,
    /// What this test could not try.
    pub untried: Vec<Untried>,
    /// The time that each function of the game's scripts has taken in the reference, the dearest first.
    pub functions: Vec<FunctionTime>,
    /// The fault that ended the test.
    pub finding: Option<Finding>,
    /// What kept a replay from being played any further.
    pub damage: Option<FileError>,
    /// Where a replay's hashes or result first differ from the reference. The test goes on past that.
    pub mismatch: Option<FileError>,
}

impl Report {
    /// Why the test has failed, in one line, if it has.
    pub fn failure(&self) -> Option<String> {
        let of_replay = self.damage.as_ref().or(self.mismatch.as_ref());
        let found = self.finding.as_ref().map(Finding::headline);
        found.or(of_replay.map(FileError::to_string))
    }

    /// The tick of the [`mismatch`](Self::mismatch).
    pub fn recording_differs_at(&self) -> Option<Tick> {
        self.mismatch.as_ref()?.first_bad_tick()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let twins = self.twins.iter().map(|it| (&*it.name, &*it.description));
        write!(f, "Twins:{}", two_columns(twins))?;
        let untried = self.untried.iter().map(|it| (&*it.name, it.reason));
        write!(f, "\n\nNot tried:{}", two_columns(untried))?;
        f.write_str(&describe_functions(&self.functions))?;
        if let Some(state) = self.agreed {
            let count = self.twins.len();
            let from = self.from;
            write!(f, "\n\nThe {count} twins agree from tick {from} to {state}")?;
        }
        if let Some(tick) = self.recording_differs_at() {
            write!(f, "\n\nThe recording differs from the twin \"reference\" ")?;
            write!(f, "from tick {tick} on.")?;
        }
        if let Some(finding) = &self.finding {
            write!(f, "\n\n{finding}")?;
        }
        Ok(())
    }
}

/// The dearest functions of a game's scripts as a paragraph, if there are any.
pub(crate) fn describe_functions(functions: &[FunctionTime]) -> String {
    const LISTED: usize = 10;
    if functions.is_empty() {
        return String::new();
    }
    let cost = |it: &FunctionTime| {
        format!(
            "{:.1} ms in {} calls",
            it.total.as_secs_f64() * 1e3,
            it.calls
        )
    };
    let rows = Vec::from_iter(
        functions
            .iter()
            .take(LISTED)
            .map(|it| (&*it.name, cost(it))),
    );
    let rows = two_columns(rows.iter().map(|(name, cost)| (*name, cost.as_str())));
    format!("\n\nThe scripts' time:{rows}")
}

/// An indented table, with a line break before each row.
fn two_columns<'a>(rows: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> String {
    let width = rows.clone().map(|(name, _)| name.len()).max().unwrap_or(0);
    String::from_iter(rows.map(|(name, text)| format!("\n  {name:width$}  {text}")))
}

/// Why a test fails, or cannot be run. `Debug` prints the message too, so a failing test shows it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum SynctestError {
    /// The twins differ or panic, or their replay is wrong.
    #[error("{}\n\n{}", .0.failure().unwrap_or_default(), .0)]
    Failed(Box<Report>),
    /// No world can be made of the setup.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The replay is unreadable, of other rules, or without the tick to start from.
    #[error(transparent)]
    Replay(#[from] FileError),
    /// The bots cannot be seated.
    #[error(transparent)]
    Bots(#[from] BotError),
    /// This machine lacks the kernel or the threads.
    #[error(transparent)]
    Runtime(#[from] RuntimeError),
    /// A tuning key or its value is unknown.
    #[error("--set: {0}")]
    Tuning(#[from] TuningError),
    /// The match is over before the twins would start.
    #[error("--from is {from}, but the match is decided at tick {decided}")]
    Decided {
        /// The tick to start from.
        from: Tick,
        /// The tick of the verdict.
        decided: Tick,
    },
    /// The system gives no thread.
    #[error("cannot start a twin's thread: {0}")]
    Thread(io::Error),
    /// The [`Observer`](super::Observer) has stopped the test.
    #[error("the test was interrupted")]
    Interrupted,
}

impl fmt::Debug for SynctestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
