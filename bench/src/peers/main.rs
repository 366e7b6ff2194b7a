//! Times Phalanx beside other libraries on the same work, on one thread, and prints the tables.

mod crates;
mod grid;
mod march;
mod pairs;
mod report;
mod spawning;
mod steps;
mod timing;

use std::process::ExitCode;

use clap::{Parser, ValueEnum, value_parser};

use crate::march::{Frames, RADIUS};
use crate::pairs::{Index, Pairs};
use crate::report::Pass;
use crate::timing::{Best, median_ns};

/// The distances between centres that are searched: touching, and the radius of flocking.
const REACHES: [f32; 2] = [2.0 * RADIUS, 5.0];

/// Times Phalanx beside other libraries on the same work, on one thread.
#[derive(Parser)]
struct Arguments {
    /// Run only this comparison
    only: Option<Part>,
    /// How many units or entities there are
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(100..=10_000_000))]
    units: u32,
    /// The ticks that are timed in a round, of which the median counts
    #[arg(long, default_value_t = 9, value_parser = value_parser!(u16).range(1..=100))]
    ticks: u16,
    /// How often each library takes its turn; its best round counts
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    rounds: u16,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Our tick against spatial indexes, a physics step and an avoidance step
    Crowd,
    /// Deferred spawns and despawns
    Spawn,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if arguments.only != Some(Part::Spawn)
        && let Err(message) = compare_crowds(&arguments)
    {
        eprintln!("error: {message}");
        return ExitCode::FAILURE;
    }
    if arguments.only != Some(Part::Crowd) {
        let units = arguments.units;
        let ticks = arguments.ticks.into();
        report::spawning(units, &spawning::compare(units, ticks, arguments.rounds));
    }
    ExitCode::SUCCESS
}

/// Fails if an index finds other pairs than the engine's queries do.
fn compare_crowds(arguments: &Arguments) -> Result<(), String> {
    let units = arguments.units;
    let ticks = usize::from(arguments.ticks);
    let frames = Frames::record(units, ticks);
    let expected = march::queried_pairs(&frames, REACHES);

    let mut passes = [
        Pass::new("broccoli", pass::<crates::Broccoli>),
        Pass::new("flat_spatial", pass::<crates::FlatSpatial>),
        Pass::new("static_aabb2d_index", pass::<crates::StaticAabb>),
        Pass::new("kiddo", pass::<crates::Kiddo>),
        Pass::new("rstar", pass::<crates::Rstar>),
        Pass::new("a plain counting-sort grid", pass::<grid::Grid>),
    ];
    let [mut ours, mut rapier, mut dodgy] = [Best::default(); 3];
    for round in 1..=arguments.rounds {
        eprintln!("round {round} of {}", arguments.rounds);
        ours.offer(march::tick_ns(units, ticks));
        for pass in &mut passes {
            for ((reach, expected), best) in REACHES.into_iter().zip(&expected).zip(&mut pass.ns) {
                let (ns, found) = (pass.run)(&frames, reach);
                if found != *expected {
                    let name = pass.name;
                    return Err(format!(
                        "within {reach}, {name} finds {found:?}, but Phalanx finds {expected:?}"
                    ));
                }
                best.offer(ns);
            }
        }
        rapier.offer(steps::rapier_ns(&frames));
        dodgy.offer(steps::dodgy_ns(&frames));
    }
    let [crates @ .., grid] = &passes;
    let found = expected.map(|frames| frames[0].count / 2);
    let steps = [("rapier2d", rapier), ("dodgy_2d", dodgy)];
    report::crowds(units, found, ours, crates, grid, steps);
    Ok(())
}

/// The time for a unit and tick, and the pairs in each tick.
fn pass<I: Index>(frames: &Frames, reach: f32) -> (f64, Vec<Pairs>) {
    let mut index = I::new(&frames.start, reach);
    let mut found = Vec::new();
    index.pass(&frames.start, |_, _| {});
    let ns = median_ns(frames.start.len(), frames.ticks.len(), |tick| {
        let mut pairs = Pairs::default();
        index.pass(&frames.ticks[tick], |unit, other| pairs.add(unit, other));
        found.push(pairs);
    });
    (ns, found)
}
