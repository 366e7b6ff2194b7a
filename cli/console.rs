//! What a command shows: results on standard output, as text or JSON Lines, and its last error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indicatif::MultiProgress;
use phalanx_protocol::{End, Forfeit};
use phalanx_replay::{Differences, FieldDifference, StateSummary};
use phalanx_sim::{Entity, PlayerId, World};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::cli::logging::LogFormat;
use crate::cli::progress::without_bars;
use crate::cli::{Failure, Progress};

/// The `event` of a command's last JSON line.
const SUMMARY: &str = "finished";

/// Prints results and errors in the forms that the flags ask for. Clones share their state.
#[derive(Clone)]
pub(crate) struct Console {
    pub(crate) is_json: bool,
    pub(crate) log_format: LogFormat,
    /// The progress bars, which whatever else is printed must not run into.
    pub(crate) bars: MultiProgress,
    /// Whether results appear where the bars do.
    shares_a_terminal: bool,
    is_abandoned: Arc<AtomicBool>,
    has_summary: Arc<AtomicBool>,
}

impl Console {
    pub(crate) fn new(is_json: bool, log_format: LogFormat) -> Self {
        Self {
            is_json,
            log_format,
            bars: MultiProgress::new(),
            shares_a_terminal: io::stdout().is_terminal() && io::stderr().is_terminal(),
            is_abandoned: Arc::default(),
            has_summary: Arc::default(),
        }
    }

    /// Prints no further result, for when standard output blocks and each would wait for good.
    pub(crate) fn abandon_results(&self) {
        self.is_abandoned.store(true, Relaxed);
    }

    /// Shows a spinner for as long as `work` takes.
    pub(crate) fn during<T>(&self, activity: &'static str, work: impl FnOnce() -> T) -> T {
        let _spinner = Progress::new(self, activity, None);
        work()
    }

    /// Prints one result: `text`, or with `--json` the `fields` under the name `event`.
    pub(crate) fn report(
        &self,
        event: &str,
        fields: impl Into<Value>,
        text: impl Display,
    ) -> Result<(), Failure> {
        if event == SUMMARY {
            self.has_summary.store(true, Relaxed);
        }
        if self.is_abandoned.load(Relaxed) {
            return Ok(());
        }
        let line = if self.is_json {
            Fields::of(json!({ "event": event })).and(fields).line()
        } else {
            text.to_string()
        };
        let write = || {
            let mut stdout = io::stdout().lock();
            writeln!(stdout, "{line}").and_then(|()| stdout.flush())
        };
        // Every log line takes the bars' lock, so it must not be held while a full pipe blocks.
        printed(match self.shares_a_terminal {
            true => without_bars(&self.bars, write),
            false => write(),
        })
    }

    /// Prints a result that people read in the log, and so only with `--json`.
    pub(crate) fn report_json(&self, event: &str, fields: impl Into<Value>) -> Result<(), Failure> {
        if !self.is_json {
            return Ok(());
        }
        self.report(event, fields, "")
    }

    /// Prints the summary, with the `outcome`'s error if it has one, and passes the outcome on.
    pub(crate) fn finish(
        &self,
        fields: impl Into<Value>,
        text: impl Display,
        outcome: Result<(), Failure>,
    ) -> Result<(), Failure> {
        let error = outcome.as_ref().err().map(Failure::to_string);
        let fields = Fields::of(fields).and_some("error", error);
        outcome.and(self.report(SUMMARY, fields, text))
    }

    /// The summary that is still to print. Status 1 promises one, however early a command fails.
    fn owed_summary(&self, failure: &Failure) -> Option<Fields> {
        let is_owed = failure.status() == ExitCode::FAILURE && !self.has_summary.load(Relaxed);
        let first_bad_tick = match failure {
            Failure::Replay(error) => error.first_bad_tick(),
            _ => None,
        };
        let fields = Fields::of_nothing().and_some("first_bad_tick", first_bad_tick);
        is_owed.then(|| fields.and(json!({ "error": failure.to_string() })))
    }

    /// Prints the error that ends the process, whatever `RUST_LOG` says, and any summary that is owed.
    pub(crate) fn complain(&self, failure: &Failure) {
        if let Some(fields) = self.owed_summary(failure) {
            // The first failure is the one to tell.
            let _ = self.report_json(SUMMARY, fields);
        }
        let line = match self.log_format {
            LogFormat::Text => format!("error: {failure}"),
            LogFormat::Json => {
                json!({ "level": "ERROR", "message": failure.to_string() }).to_string()
            }
        };
        // There is nowhere left to report a failure of this.
        let _ = without_bars(&self.bars, || writeln!(io::stderr(), "{line}"));
    }
}

/// What a write to standard output comes to. A reader that has seen enough is no reason to fail.
pub(crate) fn printed(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.map_err(Failure::system("write to standard output")),
    }
}

/// The members of a JSON line, in the order in which they were added.
#[derive(Default)]
pub(crate) struct Fields(Map<String, Value>);

impl Fields {
    pub(crate) fn of(object: impl Into<Value>) -> Self {
        Self::default().and(object)
    }

    /// What every summary of a simulation starts with. The fields are null without a state.
    pub(crate) fn of_state(state: Option<StateSummary>) -> Self {
        Self::of(json!({
            "ticks": state.map(|state| state.tick),
            "hash": state.map(|state| state.hash),
            "units": state.map(|state| state.units),
        }))
    }

    /// What the summary of a command that has reached no tick starts with.
    pub(crate) fn of_nothing() -> Self {
        Self::of(json!({ "ticks": 0, "hash": null }))
    }

    pub(crate) fn and(mut self, object: impl Into<Value>) -> Self {
        let Value::Object(members) = object.into() else {
            unreachable!("fields are always given as an object");
        };
        self.0.extend(members);
        self
    }

    /// Adds a member, unless it has no value.
    pub(crate) fn and_some(mut self, name: &str, value: Option<impl Serialize>) -> Self {
        if let Some(value) = value {
            self.0.insert(name.to_owned(), json!(value));
        }
        self
    }

    /// Adds why the match ended and its result. Either is null if there is none.
    pub(crate) fn and_end(self, end: Option<&End>) -> Self {
        let result = end
            .and_then(End::verdict)
            .map(|it| json!({ "winners": it.winners, "reason": it.reason, "scores": it.scores }));
        self.and(json!({ "reason": end.map(|end| end.reason.name()), "result": result }))
    }

    /// Adds who forfeited a hosted match, and why.
    pub(crate) fn and_forfeits(self, forfeits: &[Forfeit]) -> Self {
        let forfeit = |it: &Forfeit| json!({ "player": it.player, "cause": it.cause.name() });
        self.and(json!({ "forfeits": forfeits.iter().map(forfeit).collect::<Value>() }))
    }

    /// Adds the members of the first difference, and the list of all as `differences`.
    pub(crate) fn and_differences(self, differences: &Differences) -> Self {
        let list = differences_to_json(differences);
        let first = list.get(0).cloned().unwrap_or_else(|| json!({}));
        self.and(first).and(json!({ "differences": list }))
    }

    /// The JSON text. It also escapes the control characters above 127, which some terminals obey.
    fn line(self) -> String {
        let mut line = String::new();
        for character in Value::Object(self.0).to_string().chars() {
            if character.is_control() {
                line += &format!("\\u{:04x}", u32::from(character));
            } else {
                line.push(character);
            }
        }
        line
    }
}

/// An object for each field that differs, with each side's value under that side's name.
pub(crate) fn differences_to_json(differences: &Differences) -> Value {
    let [left, right] = differences.sides;
    let object = |row: &FieldDifference| {
        let [a, b] = row.values.each_ref().map(|value| value.to_json());
        json!({ "entity": row.entity.map(Entity::id), "field": row.field, left: a, right: b })
    };
    differences.fields.iter().map(object).collect()
}

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        Self::Object(fields.0)
    }
}

/// [`Fields::and_end`] and [`Fields::and_forfeits`] in words, as lines to append.
pub(crate) fn describe_end(end: Option<&End>, forfeits: &[Forfeit]) -> String {
    let mut text = String::from_iter(end.map(|end| format!("\nThe match ended: {}.", end.reason)));
    if !forfeits.is_empty() {
        let clauses = Vec::from_iter(forfeits.iter().map(Forfeit::to_string));
        text += &format!("\nForfeits: {}.", clauses.join("; "));
    }
    text
}

/// A seat's player, or else a spectator, in words.
pub(crate) fn describe_role(player: Option<PlayerId>) -> String {
    player.map_or("a spectator".to_owned(), |id| format!("player {id}"))
}

/// [`Fields::of_state`] in words.
pub(crate) fn describe(world: &World) -> String {
    StateSummary::of(world).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_with_status_1_gets_a_summary_unless_it_has_one() {
        let console = Console::new(true, LogFormat::Text);
        // Results would get past the test runner's capture.
        console.abandon_results();
        let owed = |failure| console.owed_summary(&failure).map(Value::from);
        let finding = || Failure::Finding("wrong".to_owned());
        let summary = json!({ "ticks": 0, "hash": null, "error": "wrong" });
        assert_eq!(owed(finding()), Some(summary));
        assert_eq!(owed(Failure::usage("bad")), None);

        console.finish(Fields::default(), "", Ok(())).unwrap();
        assert_eq!(owed(finding()), None);
    }
}
