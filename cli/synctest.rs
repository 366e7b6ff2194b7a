//! `phalanx synctest`: plays one match in twins that must agree, and says what made them part.

mod coverage;
mod finding;
mod plan;
mod source;
mod twins;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use phalanx_sim::Tick;
use serde_json::json;

use crate::cli::Context;
use crate::cli::console::{Fields, describe};
use crate::cli::failure::Failure;
use crate::cli::options::SeedOption;
use crate::cli::panics::catch;
use crate::cli::progress::Progress;
use coverage::Coverage;
use finding::{Finding, Stop};
use plan::{Plan, PlanOptions};
use source::Source;
use twins::{Origin, Twins};

#[derive(Args)]
pub(crate) struct Arguments {
    /// A replay, a scenario's file, or the name of a built-in scenario
    #[arg(value_name = "SCENARIO|REPLAY")]
    subject: PathBuf,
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
    plans: PlanOptions,
}

/// A test under way, and how far its twins have agreed.
struct Test<'a> {
    context: &'a Context,
    plans: &'a [Plan],
    source: Source,
    coverage: Coverage,
    from: Tick,
    /// The last tick that all twins share, in fields and in words.
    agreed: Option<(Fields, String)>,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let plans = arguments.plans.plans()?;
    let source = Source::open(context, arguments)?;
    let from = arguments.from.map_or(source.start(), Tick);
    let mut test = Test {
        context,
        plans: &plans,
        coverage: Coverage::new(&plans, from),
        source,
        from,
        agreed: None,
    };
    let steps = arguments.ticks.or(test.source.default_steps());
    let stop = test.play(steps).err();
    test.finish(stop)
}

impl Test<'_> {
    fn play(&mut self, steps: Option<u32>) -> Result<(), Stop> {
        let origin = self.origin()?;
        let last = steps.map(|steps| self.from.after(steps));
        let end = last.into_iter().chain(self.source.end()).min();
        let length = end.map(|end| end.0.saturating_sub(self.from.0).into());
        let mut progress = Progress::new(&self.context.console, "comparing", length);
        let mut twins = Twins::new(self.plans);
        let game = &self.context.game;
        let source = &self.source;
        twins.start(game, &origin, |error| source.explain(error))?;
        loop {
            let world = twins.reference();
            self.agreed = Some((Fields::of_world(world), describe(world)));
            progress.show((world.tick().0 - self.from.0).into(), || describe(world));
            let turn = self.source.turn(world)?;
            let Some(turn) = turn.filter(|_| Some(world.tick()) != last) else {
                return Ok(());
            };
            self.coverage.add_turn(&turn);
            twins.step(&turn)?;
            twins.worlds().for_each(|it| self.coverage.add_step(it));
        }
    }

    /// At tick 0 each twin is made anew, so that the set-up is compared too.
    fn origin(&mut self) -> Result<Origin, Stop> {
        if self.from == Tick(0) && self.source.start() == Tick(0) {
            return Ok(Origin::Setup(self.source.setup()));
        }
        let context = self.context;
        let reference = &self.plans[0];
        let mut progress = Progress::new(&context.console, "seeking", Some(self.from.0.into()));
        let mut world = self.source.world_before(context, reference, self.from)?;
        while world.tick() < self.from {
            let Some(turn) = self.source.turn(&world)? else {
                return Err(self.source.lacks(self.from, world.tick()).into());
            };
            catch(|| turn.apply(&mut world))
                .map_err(|message| Finding::panic(turn.tick, reference, None, message))?;
            progress.show(turn.tick.0.into(), || describe(&world));
        }
        Ok(Origin::State(Box::new(world)))
    }

    fn finish(self, stop: Option<Stop>) -> Result<(), Failure> {
        let (finding, failure) = match stop {
            Some(Stop::Found(finding)) => (Some(finding), None),
            Some(Stop::Failed(failure)) if failure.status() == ExitCode::FAILURE => {
                (None, Some(failure))
            }
            Some(Stop::Failed(failure)) => return Err(failure),
            None => (None, None),
        };
        let nothing = || Fields::of(json!({ "ticks": self.from.0, "hash": null }));
        let (agreed, in_words) = self.agreed.unzip();
        let mut fields = agreed
            .unwrap_or_else(nothing)
            .and(json!({ "from": self.from.0, "twins": plan::fields(self.plans) }))
            .and(self.coverage.fields());
        let mut text = vec![plan::table(self.plans), self.coverage.to_string()];
        text.extend(in_words.map(|state| {
            let count = self.plans.len();
            let from = self.from;
            format!("The {count} twins agree from tick {from} to {state}")
        }));

        let mismatch = self.source.into_mismatch();
        if let Some(tick) = mismatch.as_ref().and_then(Failure::first_bad_tick) {
            fields =
                fields.and(json!({ "first_bad_tick": tick.0, "recording_differs_at": tick.0 }));
            text.push(format!(
                "The recording differs from the twin \"reference\" from tick {tick} on."
            ));
        }
        if let Some(finding) = &finding {
            fields = fields.and(finding.fields());
            text.push(finding.to_string());
        }
        let found = finding.map(|finding| Failure::Finding(finding.headline()));
        let outcome = found.or(failure).or(mismatch).map_or(Ok(()), Err);
        self.context
            .console
            .finish(fields, text.join("\n\n"), outcome)
    }
}
