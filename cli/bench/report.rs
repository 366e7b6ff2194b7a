//! What was measured, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use phalanx_sim::{Diagnostics, Fx, StateHash, Tick, World};
use serde_json::{Map, Value, json};

use super::churn::{Counts, Event};
use super::usage::peak_memory;
use crate::cli::console::Fields;

const PHASES: [&str; 5] = ["early", "text", "collision", "late", "cleanup"];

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
    pub phases: [Duration; 5],
    pub churn: Option<ChurnReport>,
}

/// The world after the last tick.
pub(super) struct Ending {
    hash: StateHash,
    units: usize,
    marching: usize,
    diagnostics: Diagnostics,
    peak_memory: Option<u64>,
}

impl Ending {
    pub fn of(world: World) -> Self {
        Self {
            hash: world.hash(),
            units: world.unit_count(),
            marching: world.bodies().filter(|body| body.is_marching()).count(),
            diagnostics: world.diagnostics(),
            peak_memory: peak_memory(),
        }
    }

    fn share(&self, count: u64) -> f64 {
        rounded(count as f64 / self.units.max(1) as f64)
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

    fn ratio(&self) -> f64 {
        self.slowest.div_duration_f64(self.median)
    }
}

pub(super) struct ChurnReport {
    processor: Times,
    slowest_by_event: BTreeMap<Event, Duration>,
    counts: Counts,
}

impl ChurnReport {
    pub fn of(processor: &[Duration], start: Tick, counts: Counts) -> Self {
        let mut slowest_by_event = BTreeMap::new();
        for (number, &time) in (0..).zip(processor) {
            let slowest = slowest_by_event.entry(Event::of(number)).or_default();
            *slowest = time.max(*slowest);
        }
        Self {
            processor: Times::of(processor, start),
            slowest_by_event,
            counts,
        }
    }

    fn events(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        self.slowest_by_event
            .iter()
            .map(|(event, &time)| (event.name(), time))
    }

    fn fields(&self) -> Value {
        let times = &self.processor;
        let counts = self.counts;
        json!({
            "processor_ms_p50": ms(times.median),
            "processor_ms_max": ms(times.slowest),
            "slowest_times_median": rounded(times.ratio()),
            "slowest_processor_tick": times.slowest_tick,
            "processor_ms_max_by_event": by_name(self.events()),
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

fn by_name(times: impl Iterator<Item = (&'static str, Duration)>) -> Map<String, Value> {
    times
        .map(|(name, time)| (name.into(), ms(time).into()))
        .collect()
}

fn listed(times: impl Iterator<Item = (&'static str, Duration)>) -> String {
    let parts: Vec<_> = times
        .map(|(name, time)| format!("{name} {time:.2?}"))
        .collect();
    parts.join(", ")
}

impl Report {
    fn phases(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        PHASES.into_iter().zip(self.phases)
    }

    pub fn fields(&self) -> Fields {
        let ending = &self.ending;
        let diagnostics = &self.ending.diagnostics;
        let fields = Fields::of(json!({
            "scene": self.name,
            "ticks": diagnostics.tick,
            "rounds": self.rounds,
            "hash": ending.hash.to_string(),
            "tile_size": f64::from(self.tile_size.to_bits()) / f64::from(Fx::ONE.to_bits()),
            "units": self.first_units,
            "units_left": ending.units,
            "marching": ending.share(ending.marching as u64),
            "awake": ending.share(diagnostics.crowd.awake_units),
            "fighting": rounded(self.fighting),
            "ns_per_unit": rounded(self.ns_per_unit),
            "tick_ms_p50": ms(self.wall.median),
            "tick_ms_max": ms(self.wall.slowest),
            "slowest_tick": self.wall.slowest_tick,
            "phase_ms": by_name(self.phases()),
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
            let percent = ending.share(ending.marching as u64) * 100.0;
            write!(f, ", of which {percent:.0}% march")?;
        }
        if self.tile_size != Fx::ONE {
            write!(f, ", on tiles of {} units", self.tile_size)?;
        }
        if self.rounds > 1 {
            write!(f, "; the median of {} rounds", self.rounds)?;
        }
        writeln!(
            f,
            "\n  {:.1} ns a unit and tick; {}",
            self.ns_per_unit, self.wall
        )?;
        writeln!(f, "  mean by phase: {}", listed(self.phases()))?;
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
        let median = self.median;
        let slowest = self.slowest;
        let tick = self.slowest_tick;
        write!(
            f,
            "{median:.2?} a tick (median), {slowest:.2?} at most (tick {tick})"
        )
    }
}

impl fmt::Display for ChurnReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = &self.processor;
        let counts = self.counts;
        writeln!(
            f,
            "  processor time: {times}, {:.2} times the median",
            times.ratio()
        )?;
        writeln!(f, "  slowest by event: {}", listed(self.events()))?;
        write!(
            f,
            "  {} units ordered, {} replaced, {} keyframes of {:.1} MB",
            counts.ordered,
            counts.replaced,
            counts.keyframes,
            mb(counts.keyframe_bytes as u64)
        )
    }
}
