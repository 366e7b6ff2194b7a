//! Times the ticks of one scene.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_config::{Catalogue, Scenario};
use phalanx_game::Fighter;
use phalanx_sim::{Runtime, StateHash, Tick, World};
use serde_json::json;

use super::scenes::Stage;
use crate::Context;
use crate::console::Fields;
use crate::failure::Failure;
use crate::progress::Progress;

const PHASES: [&str; 5] = ["early", "script", "collision", "late", "cleanup"];

pub(super) struct Figures {
    name: &'static str,
    end: (Tick, StateHash),
    /// As the timing began, and as it ended.
    units: [usize; 2],
    /// The mean share of the units that had a target.
    fighting: f64,
    /// All the time, over the units that were alive in each tick.
    pub ns_per_unit: f64,
    pub median: Duration,
    pub slowest: Duration,
    /// The mean of each.
    phases: [Duration; 5],
}

pub(super) fn measure(
    context: &Context,
    stage: &Stage,
    runtime: &Runtime,
    ticks: u32,
) -> Result<Figures, Failure> {
    let mut progress = Progress::new(
        &context.console,
        stage.name,
        Some((stage.warm_up + ticks).into()),
    );
    let game = phalanx_game::standard();
    let scenario = Scenario::parse(
        stage.name,
        stage.scenario.as_bytes(),
        &game,
        &Catalogue::standard(),
    )?;
    let mut setup = scenario.setup.clone();
    (stage.build_walls)(&mut setup.map);
    let mut world =
        World::new(&game, Arc::new(setup), runtime).map_err(|error| scenario.explain(error))?;
    (0..stage.warm_up).for_each(|_| world.step(&[]));

    let (first, mut times, mut phases) = (world.unit_count(), Vec::new(), [Duration::ZERO; 5]);
    let (mut unit_ticks, mut fighting) = (0, 0);
    for _ in 0..ticks {
        unit_ticks += world.unit_count();
        let began = Instant::now();
        world.step(&[]);
        times.push(began.elapsed());
        phases
            .iter_mut()
            .zip(world.diagnostics().phases)
            .for_each(|(sum, time)| *sum += time);
        fighting += world
            .view()
            .read::<Fighter>()
            .iter()
            .filter(|(_, fighter)| fighter.target.is_some())
            .count();
        progress.show(world.tick().0.into(), String::new);
    }
    times.sort_unstable();
    let per_unit = |total: f64| total / unit_ticks.max(1) as f64;
    Ok(Figures {
        name: stage.name,
        end: (world.tick(), world.hash()),
        units: [first, world.unit_count()],
        fighting: per_unit(fighting as f64),
        ns_per_unit: per_unit(times.iter().sum::<Duration>().as_secs_f64() * 1e9),
        median: times[times.len() / 2],
        slowest: times[times.len() - 1],
        phases: phases.map(|sum| sum / ticks),
    })
}

/// To a thousandth.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

fn ms(time: Duration) -> f64 {
    rounded(time.as_secs_f64() * 1000.0)
}

impl Figures {
    pub fn fields(&self) -> Fields {
        let phases: serde_json::Map<_, _> = PHASES
            .into_iter()
            .zip(self.phases)
            .map(|(name, time)| (name.into(), ms(time).into()))
            .collect();
        Fields::of(json!({
            "scene": self.name,
            "ticks": self.end.0,
            "hash": self.end.1.to_string(),
            "units": self.units[0],
            "units_left": self.units[1],
            "fighting": rounded(self.fighting),
            "ns_per_unit": rounded(self.ns_per_unit),
            "tick_ms_p50": ms(self.median),
            "tick_ms_max": ms(self.slowest),
            "phase_ms": phases,
        }))
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, last] = self.units;
        write!(f, "{}: {first} units", self.name)?;
        if self.fighting > 0.0 {
            write!(
                f,
                ", of which {last} are left; {:.0}% have a target",
                self.fighting * 100.0
            )?;
        }
        let (median, slowest) = (ms(self.median), ms(self.slowest));
        writeln!(
            f,
            "\n  {:.0} ns a unit and tick; {median} ms a tick (median), {slowest} ms at most",
            self.ns_per_unit
        )?;
        let phases = PHASES
            .iter()
            .zip(self.phases)
            .map(|(name, time)| format!("{name} {:.2}", ms(time)));
        write!(
            f,
            "  mean ms by phase: {}",
            phases.collect::<Vec<_>>().join(", ")
        )
    }
}
