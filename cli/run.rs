//! `phalanx run`: simulates a scenario offline, at full speed.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use phalanx_protocol::{End, EndReason};
use phalanx_replay::{Recorder, Spacing, StateSummary};
use phalanx_sim::{Tick, World};
use serde_json::{Value, json};

use crate::bots::{BotSeat, Bots};
use crate::cli::console::{describe, describe_end};
use crate::cli::options::{SeedOption, SpeedOptions, first_world};
use crate::cli::outputs::OutputFileOptions;
use crate::cli::scripts::times_to_json;
use crate::cli::tick_times::TickTimes;
use crate::cli::{Context, Failure, Fields, Progress};
use crate::synctest::describe_functions;

/// Without `--ticks`, a match that is never decided ends after this much of its own time.
const LONGEST_MINUTES: u32 = 60;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A scenario's file, or the name of a built-in one [default: that of --game]
    scenario: Option<PathBuf>,
    /// End an undecided match at this tick [default: after an hour of match time]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// The bot for every seat; or repeat it, or list names with commas, for each seat in order
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    bot: Vec<String>,
    /// Write a replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Put a keyframe into the replay every N ticks; 0 for none [default: by their size]
    #[arg(long, value_name = "N")]
    keyframe_every: Option<u32>,
    #[command(flatten)]
    seed: SeedOption,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    outputs: OutputFileOptions,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.runtime()?;
    let name = &*context.required_scenario(&arguments.scenario)?;
    let mut world = context.console.during("loading", || {
        let scenario = arguments.seed.scenario(context, name)?;
        first_world(&context.game, &scenario, &runtime)
    })?;
    let mut bots = Bots::new(&context.game, world.setup().players, &arguments.bot)?;
    let record = arguments.record.as_deref();
    let others = [name.exists().then_some(name), record];
    let mut outputs = arguments.outputs.create(&others)?;
    let spacing = Spacing::of_ticks(arguments.keyframe_every);
    let create = |path| Recorder::create(path, &world, spacing);
    let mut recorder = record.map(create).transpose()?;

    let limit = arguments.ticks.map_or_else(|| default_limit(&world), Tick);
    let length = arguments.ticks.map(u64::from);
    let mut progress = Progress::new(&context.console, "simulating", length);
    let mut times = TickTimes::new();
    outputs.add(&world)?;
    while world.tick() < limit && world.verdict().is_none() {
        let turn = bots.next_turn(&world);
        if let Some(recorder) = &mut recorder {
            recorder.turn(&world, &turn)?;
        }
        let began = Instant::now();
        turn.apply(&mut world);
        times.add(began.elapsed());
        bots.count_orders(&turn, &world);
        outputs.add(&world)?;
        progress.show(turn.tick.0.into(), || describe(&world));
    }
    drop(progress);
    let end = End::at(&world, EndReason::TickLimit);
    if let Some(recorder) = recorder {
        recorder.end(&world, &end)?;
    }
    outputs.finish(&world)?;

    let state = StateSummary::of(&world);
    let kernel = runtime.kernel();
    let threads = runtime.threads();
    let functions = world.script_times();
    let fields = Fields::of_state(Some(state))
        .and_end(Some(&end))
        .and(bot_fields(bots.seats()))
        .and(json!({ "kernel": kernel.to_string(), "threads": threads }))
        .and(times.fields())
        .and_some(
            "functions",
            world
                .game()
                .is_scripted()
                .then(|| times_to_json(&functions)),
        );
    let mut text = format!("Finished at {state}{}", describe_end(Some(&end), &[]));
    for seat in bots.seats() {
        text += &format!("\nPlayer {}, {}: {}", seat.player, seat.name, seat.counts);
    }
    text += &format!("\n{times}; kernel {kernel}, threads {threads}");
    text += &describe_functions(&functions);
    context.console.finish(fields, text, Ok(()))
}

/// The limit without `--ticks`. It is logged, since a scenario that nobody can win would seem to hang.
fn default_limit(world: &World) -> Tick {
    let limit = LONGEST_MINUTES * 60 * u32::from(world.setup().tick_rate);
    tracing::info!(
        "playing until the game is decided, or up to tick {limit}; --ticks sets another limit"
    );
    Tick(limit)
}

fn bot_fields(seats: &[BotSeat]) -> Value {
    let object = |seat: &BotSeat| {
        json!({
            "player": seat.player,
            "bot": seat.name,
            "applied_orders": seat.counts.applied,
            "refused_orders": seat.counts.refused,
        })
    };
    json!({
        "applied_orders": seats.iter().map(|seat| seat.counts.applied).sum::<u64>(),
        "refused_orders": seats.iter().map(|seat| seat.counts.refused).sum::<u64>(),
        "bots": seats.iter().map(object).collect::<Value>(),
    })
}
