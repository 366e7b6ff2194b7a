//! `phalanx replay diff`: finds where two runs first diverge, and the fields in which that shows.

use std::path::PathBuf;

use clap::Args;
use phalanx_replay::Diff;
use serde_json::json;

use crate::cli::Context;
use crate::cli::console::{Fields, differences_to_json};
use crate::cli::failure::Failure;
use crate::cli::options::SpeedOptions;
use crate::cli::progress::Progress;

#[derive(Args)]
pub(crate) struct Arguments {
    /// One replay
    a: PathBuf,
    /// The other
    b: PathBuf,
    #[command(flatten)]
    speed: SpeedOptions,
}

pub(super) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.runtime()?;
    let progress = Progress::new(&context.console, "comparing", None);
    let diff = phalanx_replay::diff(&arguments.a, &arguments.b, &context.game, &runtime)?;
    drop(progress);
    let outcome = diff.first_divergence().map_or(Ok(()), |(part, tick)| {
        let cause = format!("the replays part at tick {tick}, first in the {part}");
        Err(Failure::Finding(cause))
    });
    context.console.finish(fields(&diff), &diff, outcome)
}

fn fields(diff: &Diff) -> Fields {
    let (part, tick) = diff.first_divergence().unzip();
    let mut fields = Fields::of(json!({
        "ticks": diff.shared.end().0,
        "hash": diff.last_hash.map(|hash| hash.to_string()),
        "diverged": part,
        "tick": tick.map(|tick| tick.0),
        "last_ticks": diff.last_ticks.map(|tick| tick.0),
    }));
    if let Some(rules) = &diff.rules {
        fields = fields.and(json!({ "rules": rules.each_ref().map(ToString::to_string) }));
    }
    if let Some(setup) = &diff.setup {
        fields = fields.and(json!({ "setup": differences_to_json(setup) }));
    }
    if let Some(orders) = &diff.orders {
        let [a, b] = &orders.entries;
        let object = json!({ "tick": orders.tick.0, "entry": orders.index, "a": a, "b": b });
        fields = fields.and(json!({ "orders": object }));
    }
    if let Some(state) = &diff.state {
        let hashes = state.hashes.map(|hash| hash.to_string());
        fields = fields.and(json!({ "first_bad_tick": state.tick.0, "hashes": hashes }));
        if let Some(reproduces) = state.reproduces {
            fields = fields.and(json!({ "reproduces": reproduces }));
        }
        if let Some((tick, differences)) = &state.compared {
            fields = fields
                .and_differences(differences)
                .and(json!({ "compared_at": tick.0 }));
        }
    }
    if let Some((_, results)) = &diff.results {
        fields = fields.and(json!({ "results": results }));
    }
    fields
}
