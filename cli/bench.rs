//! `phalanx bench`: times whole ticks of the standard game on this machine, to size a server by.

mod measure;
mod scenes;

use clap::{Args, ValueEnum, value_parser};
use phalanx_sim::limits::ENTITIES;
use serde_json::json;

use self::measure::{Figures, measure, rounded};
use crate::Context;
use crate::failure::Failure;
use crate::options::SpeedOptions;

#[derive(Args)]
pub(crate) struct Arguments {
    /// What the units do
    scene: Scene,
    /// How many there are [default: 100000; 1000 for goals]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(8..=i64::from(ENTITIES)))]
    units: Option<u32>,
    /// How many ticks to time
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = value_parser!(u32).range(1..=1_000_000))]
    ticks: u32,
    #[command(flatten)]
    speed: SpeedOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Scene {
    /// Four mingled groups march through each other on open ground
    March,
    /// Two armies fight along a front, beside the same armies marching
    Battle,
    /// Each unit has a goal of its own in a maze of rooms, beside the same units with one goal
    Goals,
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.runtime()?;
    let units = arguments
        .units
        .unwrap_or(if arguments.scene == Scene::Goals {
            1000
        } else {
            100_000
        });
    let run = |stage| {
        let figures = measure(context, &stage, &runtime, arguments.ticks)?;
        context
            .console
            .report("measured", figures.fields(), &figures)?;
        Ok::<Figures, Failure>(figures)
    };
    let (figures, baseline) = match arguments.scene {
        Scene::March => (run(scenes::march(units))?, None),
        Scene::Battle => {
            let marching = run(scenes::armies(units, false))?;
            (run(scenes::armies(units, true))?, Some(marching))
        }
        Scene::Goals => {
            let marching = run(scenes::rooms(units, false))?;
            (run(scenes::rooms(units, true))?, Some(marching))
        }
    };
    let (kernel, threads) = (runtime.kernel(), runtime.threads());
    let mut fields = figures
        .fields()
        .and(json!({ "kernel": kernel.to_string(), "threads": threads }));
    let mut text = format!("kernel {kernel}, threads {threads}");
    if let Some(baseline) = baseline {
        let ratio = figures.ns_per_unit / baseline.ns_per_unit;
        let slowest = figures.slowest.div_duration_f64(baseline.median);
        fields = fields.and(
            json!({ "times_marching": rounded(ratio), "slowest_times_marching": rounded(slowest) }),
        );
        text = format!(
            "A unit costs {ratio:.2} times what it does marching, and the slowest tick {slowest:.1} times a median one\n{text}"
        );
    }
    context.console.finish(fields, text, Ok(()))
}
