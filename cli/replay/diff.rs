//! `phalanx replay diff`: finds where two runs first diverge, and the fields in which that shows.

use std::path::PathBuf;

use clap::Args;
use phalanx_replay::Diff;
use serde_json::json;

use crate::cli::console::differences_to_json;
use crate::cli::options::SpeedOptions;
use crate::cli::{Context, Failure, Fields};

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
    let diff = context.console.during("comparing", || {
        phalanx_replay::diff(&arguments.a, &arguments.b, &context.game, &runtime)
    })?;
    let outcome = diff.first_divergence().map_or(Ok(()), |(part, tick)| {
        let cause = format!("the replays part at tick {tick}, first in the {part}");
        Err(Failure::Finding(cause))
    });
    context.console.finish(fields(&diff), &diff, outcome)
}

fn fields(diff: &Diff) -> Fields {
    let (part, tick) = diff.first_divergence().unzip();
    let rules = diff.rules.as_ref();
    let rules = rules.map(|sides| sides.each_ref().map(ToString::to_string));
    let orders = diff.orders.as_ref().map(|orders| {
        let [a, b] = &orders.entries;
        json!({ "tick": orders.tick, "entry": orders.index, "a": a, "b": b })
    });
    let mut fields = Fields::of(json!({
        "ticks": diff.shared.end(),
        "hash": diff.last_hash,
        "diverged": part,
        "tick": tick,
        "last_ticks": diff.last_ticks,
    }))
    .and_some("rules", rules)
    .and_some("setup", diff.setup.as_ref().map(differences_to_json))
    .and_some("orders", orders);
    if let Some(state) = &diff.state {
        fields = fields
            .and(json!({ "first_bad_tick": state.tick, "hashes": state.hashes }))
            .and_some("reproduces", state.reproduces);
        if let Some((tick, differences)) = &state.compared {
            fields = fields
                .and_differences(differences)
                .and(json!({ "compared_at": tick }));
        }
    }
    fields.and_some("results", diff.results.as_ref().map(|(_, results)| results))
}
