//! `phalanx replay cut`: makes a replay of a few ticks of another, which needs no other file.

use std::path::PathBuf;

use clap::Args;
use phalanx_replay::{Cut, CutRange};
use phalanx_sim::Tick;
use serde_json::json;

use crate::cli::options::SpeedOptions;
use crate::cli::outputs::refuse_repeats;
use crate::cli::{Context, Failure, Fields};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The replay
    file: PathBuf,
    /// The tick of interest
    #[arg(long, value_name = "N")]
    tick: u32,
    /// How many ticks to keep before it
    #[arg(long, value_name = "N", default_value_t = 90)]
    before: u32,
    /// How many ticks to keep after it
    #[arg(long, value_name = "N", default_value_t = 90)]
    after: u32,
    /// The file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    speed: SpeedOptions,
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { file, output, .. } = arguments;
    let runtime = arguments.speed.runtime()?;
    refuse_repeats([file.as_path(), output].into_iter())?;
    let range = CutRange {
        tick: Tick(arguments.tick),
        before: arguments.before,
        after: arguments.after,
    };
    let cut = context.console.during("cutting", || {
        phalanx_replay::cut(file, output, range, &context.game, &runtime)
    })?;

    let Cut {
        start, last, bytes, ..
    } = cut;
    let path = output.to_string_lossy();
    let fields = Fields::of(json!({
        "ticks": last,
        "hash": cut.hash,
        "start": start,
        "bytes": bytes,
        "replay": path,
    }))
    .and_some("first_bad_tick", cut.first_bad_tick);
    let mut text = format!("Wrote ticks {start} to {last} to {path}, {bytes} bytes");
    if let Some(tick) = cut.first_bad_tick {
        text += &format!("\nLike the whole replay, it fails here at tick {tick}.");
    }
    context.console.finish(fields, text, Ok(()))
}
