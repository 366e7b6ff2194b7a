//! What was measured, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use phalanx_sim::{Diagnostics, Fx, StateHash, Tick, World};
use serde_json::{Value, json};

use super::churn::{Counts, Event};
use super::usage::peak_memory;
use crate::cli::Fields;

type NamedTime = (&'static str, Duration);

pub(super) struct Report {
    pub name: &'static str,
    pub rounds: u32,
    pub tile_size: Fx,
    /// The number of units when the timing began.
    pub first_units: usize,
    pub ending: Ending,
    /// The mean share of the units that had a target.
    pub fighting: f64,
    /// The whole time, divided by the sum of the units that were alive in each tick.
    pub ns_per_unit: f64,
    pub wall: Times,
    /// The mean time of each phase.
    pub phases: Vec<NamedTime>,
    pub churn: Option<ChurnReport>,
}

/// The world after the last tick.
pub(super) struct Ending {
    hash: StateHash,
    units: usize,
    /// The shares of the units that march, and that are awake.
    marching: f64,
    awake: f64,
    diagnostics: Diagnostics,
    peak_memory: Option<u64>,
}

impl Ending {
    pub fn of(world: World) -> Self {
        let share = |count: u64| rounded(count as f64 / world.unit_count().max(1) as f64);
        Self {
            hash: world.hash(),
            units: world.unit_count(),
            marching: share(world.bodies().filter(|body| body.is_marching()).count() as u64),
            awake: share(world.diagnostics().crowd.awake_units),
            diagnostics: world.diagnostics(),
            peak_memory: peak_memory(),
        }
    }
}

pub(super) struct Times {
    pub median: Duration,
    pub slowest: Duration,
    /// The tick that the slowest step led to.
    slowest_tick: Tick,
}

impl Times {
    /// The statistics of the steps from `start` on.
    pub fn of(times: &[Duration], start: Tick) -> Self {
        let (&slowest, steps) = times.iter().zip(1..).max().expect("a tick was timed");
        Self {
            median: median(times.to_vec()),
            slowest,
            slowest_tick: start.after(steps),
        }
    }
}

pub(super) struct ChurnReport {
    processor: Times,
    slowest_by_event: Vec<NamedTime>,
    counts: Counts,
}

impl ChurnReport {
    pub fn of(processor: &[Duration], start: Tick, counts: Counts) -> Self {
        let mut slowest_by_event = BTreeMap::new();
        for (number, &time) in (0..).zip(processor) {
            let slowest = slowest_by_event.entry(Event::of(number)).or_default();
            *slowest = time.max(*slowest);
        }
        let named = |(event, time): (Event, _)| (event.name(), time);
        Self {
            processor: Times::of(processor, start),
            slowest_by_event: slowest_by_event.into_iter().map(named).collect(),
            counts,
        }
    }

    fn fields(&self) -> Value {
        let times = &self.processor;
        let counts = self.counts;
        json!({
            "processor_ms_p50": ms(times.median),
            "processor_ms_max": ms(times.slowest),
            "slowest_times_median": rounded(times.slowest.div_duration_f64(times.median)),
            "slowest_processor_tick": times.slowest_tick,
            "processor_ms_max_by_event": by_name(&self.slowest_by_event),
            "ordered": counts.ordered,
            "replaced": counts.replaced,
            "keyframes": counts.keyframes,
            "keyframe_mb": mb(counts.keyframe_bytes as u64),
        })
    }
}

pub(super) fn median(mut times: Vec<Duration>) -> Duration {
    let middle = times.len() / 2;
    *times.select_nth_unstable(middle).1
}

/// Rounds to a thousandth.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

fn ms(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

fn mb(bytes: u64) -> f64 {
    rounded(bytes as f64 / 1e6)
}

fn by_name(times: &[NamedTime]) -> Value {
    times.iter().map(|&(name, time)| (name, ms(time))).collect()
}

fn listed(times: &[NamedTime]) -> String {
    let part = |(name, time): &NamedTime| format!("{name} {time:.2?}");
    Vec::from_iter(times.iter().map(part)).join(", ")
}

impl Report {
    pub fn fields(&self) -> Fields {
        let ending = &self.ending;
        let diagnostics = &self.ending.diagnostics;
        let fields = Fields::of(json!({
            "scene": self.name,
            "ticks": diagnostics.tick,
            "rounds": self.rounds,
            "hash": ending.hash,
            "tile_size": f64::from(self.tile_size.to_bits()) / f64::from(Fx::ONE.to_bits()),
            "units": self.first_units,
            "units_left": ending.units,
            "marching": ending.marching,
            "awake": ending.awake,
            "fighting": rounded(self.fighting),
            "ns_per_unit": rounded(self.ns_per_unit),
            "tick_ms_p50": ms(self.wall.median),
            "tick_ms_max": ms(self.wall.slowest),
            "slowest_tick": self.wall.slowest_tick,
            "phase_ms": by_name(&self.phases),
            "peak_mb": ending.peak_memory.map(mb),
            "body_mb": mb(diagnostics.index.body_bytes),
            "index_mb": mb(diagnostics.index.index_bytes),
        }));
        fields.and(self.churn.as_ref().map_or(json!({}), ChurnReport::fields))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending = &self.ending;
        let index = self.ending.diagnostics.index;
        write!(f, "{}: {} units", self.name, self.first_units)?;
        if self.fighting > 0.0 {
            let left = ending.units;
            let percent = self.fighting * 100.0;
            write!(f, ", of which {left} are left; {percent:.0}% have a target")?;
        } else {
            write!(f, ", of which {:.0}% march", ending.marching * 100.0)?;
        }
        if self.tile_size != Fx::ONE {
            write!(f, ", on tiles of {} units", self.tile_size)?;
        }
        if self.rounds > 1 {
            write!(f, "; the median of {} rounds", self.rounds)?;
        }
        let nanos = self.ns_per_unit;
        writeln!(f, "\n  {nanos:.1} ns a unit and tick; {}", self.wall)?;
        writeln!(f, "  mean by phase: {}", listed(&self.phases))?;
        if let Some(churn) = &self.churn {
            writeln!(f, "{churn}")?;
        }
        let bodies = mb(index.body_bytes);
        let index = mb(index.index_bytes);
        write!(f, "  memory: bodies {bodies:.1} MB, index {index:.1} MB")?;
        match ending.peak_memory {
            Some(peak) => write!(f, ", the whole process {:.0} MB at most", mb(peak)),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tick = self.slowest_tick;
        write!(f, "{:.2?} a tick (median), ", self.median)?;
        write!(f, "{:.2?} at most (tick {tick})", self.slowest)
    }
}

impl fmt::Display for ChurnReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = &self.processor;
        let counts = self.counts;
        let ratio = times.slowest.div_duration_f64(times.median);
        writeln!(f, "  processor time: {times}, {ratio:.2} times the median")?;
        writeln!(f, "  slowest by event: {}", listed(&self.slowest_by_event))?;
        let size = mb(counts.keyframe_bytes as u64);
        write!(
            f,
            "  {} units ordered, {} replaced, {} keyframes of {size:.1} MB",
            counts.ordered, counts.replaced, counts.keyframes
        )
    }
}
