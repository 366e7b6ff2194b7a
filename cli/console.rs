//! What a command shows: results on standard output, as text or JSON Lines, and its last error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::MultiProgress;
use phalanx_protocol::End;
use phalanx_sim::{Verdict, World};
use serde_json::{Map, Value, json};

use crate::failure::Failure;
use crate::logging::LogFormat;

#[derive(Clone)]
pub(crate) struct Console {
    json: bool,
    log_format: LogFormat,
    bars: MultiProgress,
    /// Whether results appear where the bars do.
    shares_a_terminal: bool,
    is_abandoned: Arc<AtomicBool>,
}

impl Console {
    pub(crate) fn new(json: bool, log_format: LogFormat) -> Self {
        Self {
            json,
            log_format,
            bars: MultiProgress::new(),
            shares_a_terminal: io::stdout().is_terminal() && io::stderr().is_terminal(),
            is_abandoned: Arc::default(),
        }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Prints no further result, since each would wait for good.
    pub(crate) fn abandon_results(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    /// The progress bars, which whatever else is printed must not run into.
    pub(crate) fn bars(&self) -> &MultiProgress {
        &self.bars
    }

    /// Prints one result: `text`, or with `--json` the `fields` under the name `event`.
    pub(crate) fn report(
        &self,
        event: &str,
        fields: Fields,
        text: impl Display,
    ) -> Result<(), Failure> {
        if self.is_abandoned.load(Ordering::Relaxed) {
            return Ok(());
        }
        let line = if self.json {
            Fields::of(json!({ "event": event }))
                .and(fields.0.into())
                .line()
        } else {
            text.to_string()
        };
        let write = || {
            let mut stdout = io::stdout().lock();
            writeln!(stdout, "{line}").and_then(|()| stdout.flush())
        };
        // Every log line takes the bars' lock, so it must not be held while a full pipe blocks.
        let written = match self.shares_a_terminal {
            true => self.bars.suspend(write),
            false => write(),
        };
        match written {
            // A reader that has seen enough is no reason to end a match.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other.map_err(Failure::system("write to standard output")),
        }
    }

    /// Prints a result that people read in the log, and so only with `--json`.
    pub(crate) fn report_json(&self, event: &str, fields: Fields) -> Result<(), Failure> {
        if !self.json {
            return Ok(());
        }
        self.report(event, fields, "")
    }

    /// Prints the summary, with the `outcome`'s error if it has one, and passes the outcome on.
    pub(crate) fn finish(
        &self,
        mut fields: Fields,
        text: impl Display,
        outcome: Result<(), Failure>,
    ) -> Result<(), Failure> {
        if let Err(failure) = &outcome {
            fields = fields.and(json!({ "error": failure.to_string() }));
        }
        outcome.and(self.report("finished", fields, text))
    }

    /// Prints the error that ends the process, whatever `RUST_LOG` says.
    pub(crate) fn complain(&self, failure: &Failure) {
        let line = match self.log_format {
            LogFormat::Text => format!("error: {failure}"),
            LogFormat::Json => {
                json!({ "level": "ERROR", "message": failure.to_string() }).to_string()
            }
        };
        // There is nowhere left to report a failure of this.
        let _ = self.bars.suspend(|| writeln!(io::stderr(), "{line}"));
    }
}

/// The members of a JSON line, in the order in which they were added.
#[derive(Default)]
pub(crate) struct Fields(Map<String, Value>);

impl Fields {
    pub(crate) fn of(object: Value) -> Self {
        Self::default().and(object)
    }

    /// What every summary of a simulation starts with.
    pub(crate) fn of_world(world: &World) -> Self {
        Self::of(json!({
            "ticks": world.tick().0,
            "hash": world.hash().to_string(),
            "units": world.unit_count(),
        }))
    }

    pub(crate) fn and(mut self, object: Value) -> Self {
        let Value::Object(members) = object else {
            unreachable!("fields are always given as an object");
        };
        self.0.extend(members);
        self
    }

    /// Adds why the match ended and its result. Either is null if there is none.
    pub(crate) fn and_end(self, end: Option<&End>) -> Self {
        let result = |verdict: &Verdict| json!({ "winners": verdict.winners, "reason": verdict.reason, "scores": verdict.scores });
        self.and(json!({
            "reason": end.map(|end| end.reason.name()),
            "result": end.and_then(End::verdict).map(result),
        }))
    }

    /// JSON lets the control characters above 127 pass, and some terminals obey them.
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

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        Self::Object(fields.0)
    }
}

/// [`Fields::and_end`] in words, as a line to append.
pub(crate) fn describe_end(end: Option<&End>) -> String {
    end.map(|end| format!("\nThe match ended: {}.", end.reason))
        .unwrap_or_default()
}

/// [`Fields::of_world`] in words.
pub(crate) fn describe(world: &World) -> String {
    format!(
        "tick {}, {} units, hash {}",
        world.tick(),
        world.unit_count(),
        world.hash()
    )
}
