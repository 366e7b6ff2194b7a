//! `phalanx run`: simulates a scenario offline, at full speed.

pub(crate) mod bots;

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use phalanx_protocol::{End, EndReason};
use phalanx_sim::{Tick, World};
use serde_json::json;

use crate::cli::Context;
use crate::cli::console::{Fields, describe, describe_end};
use crate::cli::failure::Failure;
use crate::cli::options::{KeyframeOption, SeedOption, SpeedOptions};
use crate::cli::progress::Progress;
use crate::cli::recording::Recording;
use crate::cli::tick_times::TickTimes;
use crate::cli::trail::{Trail, TrailOptions};
use bots::Bots;

/// Without `--ticks`, a match that is never decided ends after this much of its own time.
const LONGEST_MINUTES: u32 = 60;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A scenario's file, or the name of a built-in one
    scenario: PathBuf,
    /// End an undecided match at this tick [default: after an hour of match time]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// The bot for every seat; or repeat it, or list names with commas, for each seat in order
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    bot: Vec<String>,
    /// Write a replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    keyframes: KeyframeOption,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    trail: TrailOptions,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.runtime()?;
    let mut world = arguments
        .seed
        .world(context, &arguments.scenario, &runtime)?;
    let mut bots = Bots::seat(&arguments.bot, &world)?;
    let scenario = arguments.scenario.as_path();
    let record = arguments.record.as_deref();
    let mut trail = arguments
        .trail
        .create(&[scenario.exists().then_some(scenario), record])?;
    let mut recording = record
        .map(|path| Recording::create(path, &world, arguments.keyframes.spacing()))
        .transpose()?;

    let limit = arguments.ticks.map_or_else(|| default_limit(&world), Tick);
    let length = arguments.ticks.map(u64::from);
    let progress = Progress::new(&context.console, "simulating", length);
    let times = play(
        &mut world,
        limit,
        &mut bots,
        &mut trail,
        recording.as_mut(),
        progress,
    )?;
    let end = End::at(&world, EndReason::TickLimit);
    if let Some(recording) = &mut recording {
        recording.end(&world, &end)?;
    }
    trail.finish(&world)?;

    let kernel = runtime.kernel();
    let threads = runtime.threads();
    let fields = Fields::of_world(&world)
        .and_end(Some(&end))
        .and(bots.fields())
        .and(json!({ "kernel": kernel.to_string(), "threads": threads }))
        .and(times.fields());
    let mut lines = vec![format!(
        "Finished at {}{}",
        describe(&world),
        describe_end(Some(&end))
    )];
    lines.extend(bots.lines());
    lines.push(format!("{times}; kernel {kernel}, threads {threads}"));
    context.console.finish(fields, lines.join("\n"), Ok(()))
}

/// Says it too, since a scenario that nobody can win would seem to hang.
fn default_limit(world: &World) -> Tick {
    let limit = LONGEST_MINUTES * 60 * u32::from(world.setup().tick_rate);
    tracing::info!(
        "playing until the game is decided, or up to tick {limit}; --ticks sets another limit"
    );
    Tick(limit)
}

/// Steps `world` until it has a verdict or reaches `limit`.
fn play(
    world: &mut World,
    limit: Tick,
    bots: &mut Bots,
    trail: &mut Trail,
    mut recording: Option<&mut Recording>,
    mut progress: Progress,
) -> Result<TickTimes, Failure> {
    let mut times = TickTimes::new();
    trail.add(world)?;
    while world.tick() < limit && world.verdict().is_none() {
        let turn = bots.turn(world);
        if let Some(recording) = &mut recording {
            recording.turn(world, &turn)?;
        }
        let began = Instant::now();
        turn.apply(world);
        times.add(began.elapsed());
        bots.count(&turn, world);
        trail.add(world)?;
        progress.show(turn.tick.0.into(), || describe(world));
    }
    Ok(times)
}
