//! `phalanx replay verify`: simulates a replay again and compares every tick.

use std::path::{Path, PathBuf};

use clap::Args;
use phalanx_protocol::replay::Playback;
use phalanx_sim::Runtime;
use serde_json::json;

use super::Source;
use crate::Context;
use crate::console::{Fields, describe, describe_end};
use crate::failure::Failure;
use crate::options::SpeedOptions;
use crate::progress::Progress;
use crate::trail::{Trail, TrailOptions};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The replay
    file: PathBuf,
    #[command(flatten)]
    speed: SpeedOptions,
    #[command(flatten)]
    trail: TrailOptions,
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let path = arguments.file.as_path();
    let mut playback = open(context, path, &arguments.speed.runtime()?)?;
    let mut trail = arguments.trail.create(&[Some(path)])?;
    let played = play(context, path, &mut playback, &mut trail);
    let outcome = played.and(trail.finish(playback.world()));

    let complete = playback.end().is_some();
    let mut fields = Fields::of_world(playback.world())
        .and_end(playback.end())
        .and(json!({ "complete": complete }));
    if let Err(Failure::WrongReplay { cause, .. }) = &outcome
        && let Some(tick) = cause.first_bad_tick()
    {
        fields = fields.and(json!({ "first_bad_tick": tick.0 }));
    }
    let state = describe(playback.world());
    let text = match outcome {
        Ok(()) if complete => format!(
            "Verified up to the end at {state}{}",
            describe_end(playback.end())
        ),
        Ok(()) => format!("Verified as far as it goes, to {state}\nThe replay's end is missing."),
        Err(_) => format!("Failed at {state}"),
    };
    context.console.finish(fields, text, outcome)
}

pub(crate) fn open(
    context: &Context,
    path: &Path,
    runtime: &Runtime,
) -> Result<Playback<Source>, Failure> {
    let _progress = Progress::new(&context.console, "loading", None);
    super::open(path, |source| {
        Playback::open(source, &context.game, runtime)
    })
}

pub(crate) fn play(
    context: &Context,
    path: &Path,
    playback: &mut Playback<Source>,
    trail: &mut Trail,
) -> Result<(), Failure> {
    let mut progress = Progress::new(&context.console, "verifying", super::length(path));
    trail.add(playback.world())?;
    while playback.advance().map_err(super::wrong(path))? {
        trail.add(playback.world())?;
        progress.show(playback.position(), || describe(playback.world()));
    }
    Ok(())
}
