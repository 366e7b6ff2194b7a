//! `phalanx bench`: times whole ticks of the standard game on this machine, to size a server by.

mod churn;
mod host;
mod link;
mod map;
mod measure;
mod report;
mod scenes;
mod scripts;
mod spectators;
mod terrain;
mod usage;
mod view;
mod workload;

use std::path::{Path, PathBuf};

use clap::builder::RangedI64ValueParser;
use clap::{Args, Subcommand, ValueEnum, value_parser};
use phalanx_sim::limits::ENTITIES;
use serde_json::json;

use self::measure::measure;
use self::report::{Report, rounded};
use self::workload::Workload;
use crate::cli::options::SpeedOptions;
use crate::cli::{Console, Context, Failure};

/// A smaller world is timed in as many rounds as make up this many units.
const ENOUGH_UNITS: u32 = 20_000;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    special: Option<Special>,
    /// What the units do
    #[arg(required = true)]
    scene: Option<Scene>,
    /// How many there are [default: 100000; 10000000 for idle, 1000 for goals]
    #[arg(long, value_name = "N", value_parser = unit_count())]
    units: Option<u32>,
    /// How many ticks to time [default: 150; 1000 for churn]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    ticks: Option<u32>,
    /// How often to time them, each time in a fresh world [default: 1; up to 100 for a small march]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1000))]
    rounds: Option<u32>,
    /// The Moving AI map for the scene map [default: the built-in castles]
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    #[command(flatten)]
    speed: SpeedOptions,
}

fn unit_count() -> RangedI64ValueParser<u32> {
    value_parser!(u32).range(8..=i64::from(ENTITIES))
}

/// The benchmarks that are no scene of the standard game.
#[derive(Subcommand)]
enum Special {
    /// Hold many small live matches in one server, with their clients over QUIC on loopback
    Host(host::Arguments),
    /// Measure turns, snapshots and traffic over QUIC, on a link with loss and delay
    Link(link::Arguments),
    /// Measure what rules in Lua cost, beside the same in Rust
    Scripts(scripts::Arguments),
    /// Measure what a crowd of thin spectators does to a match's clock
    Spectators(spectators::Arguments),
    /// Measure a thin client's time and traffic, with one viewport on worlds of several sizes
    View(view::Arguments),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Scene {
    /// Four mingled groups march through each other on open ground
    March,
    /// 5% of the units march, and the rest stand side by side
    Idle,
    /// The march, with radii from 0.3 to 4
    Mixed,
    /// The march, on the free ground of a map
    Map,
    /// The march, over roads, swamps, forests and rocks, beside the same on open ground
    Terrain,
    /// The march, with orders, deaths, spawns and keyframes; it finds the slowest tick
    Churn,
    /// Two armies fight along a front, beside the same armies marching
    Battle,
    /// Each unit has a goal of its own in a maze of rooms, beside the same units with one goal
    Goals,
}

impl Scene {
    /// The scene's workload, and the march that it is compared with.
    fn workloads(
        self,
        units: u32,
        map: Option<&Path>,
    ) -> Result<(Workload, Option<Workload>), Failure> {
        if map.is_some() && self != Self::Map {
            return Err(Failure::usage("--map is only for the scene map"));
        }
        let pair = |scene: fn(u32, bool) -> _| (scene(units, true), Some(scene(units, false)));
        Ok(match self {
            Self::March => (scenes::march(units), None),
            Self::Idle => (scenes::idle(units)?, None),
            Self::Mixed => (scenes::mixed(units)?, None),
            Self::Map => (map::march(units, map)?, None),
            Self::Churn => (scenes::churn(units), None),
            Self::Terrain => pair(terrain::march),
            Self::Battle => pair(scenes::armies),
            Self::Goals => pair(scenes::rooms),
        })
    }
}

pub(crate) fn execute(context: &Context, arguments: &Arguments) -> Result<(), Failure> {
    let console = &context.console;
    match &arguments.special {
        Some(Special::Host(arguments)) => host::execute(console, arguments),
        Some(Special::Link(arguments)) => link::execute(console, arguments),
        Some(Special::Scripts(arguments)) => scripts::execute(console, arguments),
        Some(Special::Spectators(arguments)) => spectators::execute(console, arguments),
        Some(Special::View(arguments)) => view::execute(console, arguments),
        None => time_scene(console, arguments),
    }
}

fn time_scene(console: &Console, arguments: &Arguments) -> Result<(), Failure> {
    let runtime = arguments.speed.quiet_runtime()?;
    let scene = arguments.scene.expect("clap requires a scene");
    let units = arguments.units.unwrap_or(match scene {
        Scene::Idle => 10_000_000,
        Scene::Goals => 1000,
        _ => 100_000,
    });
    let ticks = arguments.ticks.unwrap_or(match scene {
        Scene::Churn => 1000,
        _ => 150,
    });
    let rounds = arguments.rounds.unwrap_or(match scene {
        Scene::March | Scene::Idle | Scene::Mixed => (ENOUGH_UNITS / units).clamp(1, 100),
        _ => 1,
    });
    let run = |workload| {
        let report = measure(console, &workload, &runtime, ticks, rounds)?;
        console.report("measured", report.fields(), &report)?;
        Ok::<Report, Failure>(report)
    };
    let (workload, baseline) = scene.workloads(units, arguments.map.as_deref())?;
    let baseline = baseline.map(run).transpose()?;
    let report = run(workload)?;

    let kernel = runtime.kernel();
    let threads = runtime.threads();
    let mut fields = report
        .fields()
        .and(json!({ "kernel": kernel.to_string(), "threads": threads }));
    let mut text = format!("kernel {kernel}, threads {threads}");
    if let Some(baseline) = baseline {
        let ratio = report.ns_per_unit / baseline.ns_per_unit;
        let slowest = report.wall.slowest.div_duration_f64(baseline.wall.median);
        fields = fields.and(
            json!({ "times_marching": rounded(ratio), "slowest_times_marching": rounded(slowest) }),
        );
        text = format!(
            "A unit costs {ratio:.2} times what it does marching, and the slowest tick {slowest:.1} times a median one\n{text}"
        );
    }
    console.finish(fields, text, Ok(()))
}
