//! `phalanx synctest`: plays one match in twins that must agree, and says what made them part.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use phalanx_replay::{Reader, ReplayError};
use phalanx_sim::trace::{Effect, Stage};
use phalanx_sim::{Kernel, Tick, World};
use serde_json::{Value, json};

use crate::cli::console::{describe, differences_to_json};
use crate::cli::options::{SeedOption, key_and_value};
use crate::cli::scripts::times_to_json;
use crate::cli::{Console, Context, Failure, Fields, Progress};
use crate::synctest::{
    Finding, FindingKind, Observer, Report, Subject, SynctestError, SynctestSettings, synctest_with,
};

#[derive(Args)]
pub(crate) struct Arguments {
    /// A replay, a scenario's file, or the name of a built-in scenario [default: that of --game]
    #[arg(value_name = "SCENARIO|REPLAY")]
    subject: Option<PathBuf>,
    /// Compare at most so many steps [default: a minute of a scenario, or all of a replay]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// Get to this tick with one world, and start the twins from its state
    #[arg(long, value_name = "TICK")]
    from: Option<u32>,
    /// For a scenario: the bot for every seat; or list names with commas, for each seat in order
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    bot: Vec<String>,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    twins: TwinOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Twins")]
struct TwinOptions {
    /// Threads of the parallel twin [default: one a core, and at least 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// The reference's kernel; each other that this processor has gets a twin
    #[arg(long, value_name = "NAME", default_value = "auto")]
    kernel: Kernel,
    /// Change a tuning key for the reference, and every twin that does not vary it
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let settings = SynctestSettings {
        ticks: arguments.ticks,
        from: arguments.from.map(Tick),
        bots: arguments.bot.clone(),
        threads: arguments.twins.threads.map(usize::from),
        kernel: arguments.twins.kernel,
        tuning: arguments.twins.set.clone(),
    };
    let path = &context.required_scenario(&arguments.subject)?;
    let scenario = if !is_replay(context, path) {
        Some(arguments.seed.scenario(context, path)?)
    } else if arguments.seed.is_given() || !arguments.bot.is_empty() {
        let why = "--seed and --bot are for a scenario; a replay has its own seed and orders";
        return Err(Failure::usage(why));
    } else {
        None
    };
    let subject = match &scenario {
        Some(scenario) => scenario.setup.clone().into(),
        None => Subject::Replay(path.clone()),
    };
    let mut bar = Bar {
        console: &context.console,
        progress: None,
    };
    let tested = synctest_with(&context.game, subject, &settings, &mut bar);
    drop(bar);
    let report = match (tested, scenario) {
        (Ok(report), _) => report,
        (Err(SynctestError::Failed(report)), _) => *report,
        (Err(SynctestError::Setup(error)), Some(scenario)) => {
            return Err(scenario.explain(error).into());
        }
        (Err(error), _) => return Err(Failure::usage(error)),
    };
    let outcome = report.failure().map(Failure::Finding).map_or(Ok(()), Err);
    context.console.finish(fields(&report), &report, outcome)
}

/// A file that is named like a replay counts as one, so that its damage is not called bad RON.
fn is_replay(context: &Context, path: &Path) -> bool {
    let begins_like_one = |file| {
        let error = Reader::open(file).err();
        !matches!(error, Some(ReplayError::NotAReplay | ReplayError::Io(_)))
    };
    context.built_in(path).is_none()
        && (path.extension().is_some_and(|it| it == "replay")
            || path.is_file() && File::open(path).is_ok_and(begins_like_one))
}

/// Shows a progress bar for each activity of the test.
struct Bar<'a> {
    console: &'a Console,
    progress: Option<Progress>,
}

impl Observer for Bar<'_> {
    fn on_start(&mut self, activity: &'static str, steps: Option<u32>) {
        self.progress = Some(Progress::new(self.console, activity, steps.map(u64::from)));
    }

    fn on_step(&mut self, step: u32, world: &World) -> ControlFlow<()> {
        if let Some(progress) = &mut self.progress {
            progress.show(step.into(), || describe(world));
        }
        ControlFlow::Continue(())
    }
}

fn fields(report: &Report) -> Fields {
    let twins = report.twins.iter();
    let twins = twins.map(|twin| json!({ "name": twin.name, "description": twin.description }));
    let untried = report.untried.iter();
    let untried = untried.map(|it| json!({ "name": it.name, "reason": it.reason }));
    let agreed = match report.agreed {
        Some(state) => Fields::of_state(Some(state)),
        None => Fields::of(json!({ "ticks": report.from, "hash": null })),
    };
    let finding = report.finding.as_ref().map(finding_fields);
    let fields = agreed.and(json!({
        "from": report.from,
        "twins": Value::from_iter(twins),
        "untried": Value::from_iter(untried),
    }));
    let functions = &report.functions;
    fields
        .and_some(
            "functions",
            (!functions.is_empty()).then(|| times_to_json(functions)),
        )
        .and_some("first_bad_tick", report.recording_differs_at())
        .and_some("recording_differs_at", report.recording_differs_at())
        .and(finding.unwrap_or_default())
}

fn finding_fields(finding: &Finding) -> Fields {
    let of_kind = match &finding.kind {
        FindingKind::Difference {
            effect,
            consequences,
            other_twins,
        } => json!({
            "finding": "difference",
            "effect": effect.map(|effect| match effect {
                Effect::Write => "write",
                Effect::Event => "event",
                _ => "command",
            }),
            "other_twins": other_twins,
            "consequences": differences_to_json(consequences),
        }),
        FindingKind::Panic(message) => json!({ "finding": "panic", "message": message }),
        FindingKind::Restore(error) => {
            json!({ "finding": "restore", "message": error.to_string() })
        }
    };
    Fields::of(json!({
        "first_bad_tick": finding.tick,
        "twin": finding.twin,
        "stage": finding.stage.as_ref().map(Stage::kind),
        "system": finding.system(),
        "culprit": finding.stage.as_ref().map(|stage| stage.to_string()),
    }))
    .and_differences(&finding.differences)
    .and(of_kind)
    .and(json!({ "hint": finding.hint() }))
}
