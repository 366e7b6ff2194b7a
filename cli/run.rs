//! `phalanx run`: simulates a scenario offline, at full speed.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use phalanx_protocol::replay::{Header, Writer};
use phalanx_protocol::{End, EndReason, Turn};
use phalanx_sim::{Tick, World};
use serde_json::json;

use crate::Context;
use crate::console::{Fields, describe};
use crate::failure::Failure;
use crate::options::{SeedOption, SpeedOptions};
use crate::progress::Progress;
use crate::tick_times::TickTimes;
use crate::trail::TrailOptions;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A scenario's file, or the name of a built-in one
    scenario: PathBuf,
    /// How many ticks to simulate
    #[arg(long, value_name = "N")]
    ticks: u32,
    /// Write a replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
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
    let (scenario, record) = (arguments.scenario.as_path(), arguments.record.as_deref());
    let mut trail = arguments
        .trail
        .create(&[scenario.exists().then_some(scenario), record])?;
    let mut recording = record
        .map(|path| Recording::create(path, &world))
        .transpose()?;

    let mut times = TickTimes::new();
    let mut progress = Progress::new(&context.console, "simulating", Some(arguments.ticks.into()));
    trail.add(&world)?;
    for tick in (1..=arguments.ticks).map(Tick) {
        let turn = Turn {
            tick,
            previous_hash: world.hash(),
            entries: Vec::new(),
        };
        if let Some(recording) = &mut recording {
            recording.turn(&turn)?;
        }
        let began = Instant::now();
        turn.apply(&mut world);
        times.add(began.elapsed());
        trail.add(&world)?;
        progress.show(tick.0.into(), || describe(&world));
    }
    trail.finish(&world)?;
    if let Some(recording) = &mut recording {
        recording.end(&world)?;
    }
    drop(progress);

    let (kernel, threads) = (runtime.kernel(), runtime.threads());
    let fields = Fields::of_world(&world)
        .and(json!({ "kernel": kernel.to_string(), "threads": threads }))
        .and(times.fields());
    let text = format!(
        "Finished at {}\n{times}; kernel {kernel}, threads {threads}",
        describe(&world)
    );
    context.console.finish(fields, text, Ok(()))
}

struct Recording<'a> {
    path: &'a Path,
    writer: Writer<BufWriter<File>>,
}

impl<'a> Recording<'a> {
    fn create(path: &'a Path, world: &World) -> Result<Self, Failure> {
        let header = Header::new(world.game(), world.setup()).map_err(Failure::Unrecordable)?;
        let writer =
            File::create(path).and_then(|file| Writer::create(BufWriter::new(file), &header));
        Ok(Self {
            path,
            writer: writer.map_err(Failure::write(path))?,
        })
    }

    fn turn(&mut self, turn: &Turn) -> Result<(), Failure> {
        self.writer.turn(turn).map_err(Failure::write(self.path))
    }

    fn end(&mut self, world: &World) -> Result<(), Failure> {
        self.writer
            .end(&End::at(world, EndReason::TickLimit))
            .map_err(Failure::write(self.path))
    }
}
