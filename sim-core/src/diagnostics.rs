//! Statistics about a world and its last step, and their logging. None of them is state.

use std::time::Duration;

use crate::{FunctionTime, Phase, Tick, Vec2};

/// The target that diagnostics are logged under.
const TARGET: &str = "phalanx::diagnostics";
/// The fewest ticks between two warnings about slow phases.
const QUIET: u32 = 100;

/// What the last crowd step did, in the regions that were awake.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CrowdFigures {
    /// The units that it looked at.
    pub awake_units: u64,
    /// The sum of their neighbours. A unit's neighbours are its flockmates or, if those are more,
    /// the units that it touches.
    pub neighbours: u64,
    /// The most neighbours that one unit had.
    pub most_neighbours: u64,
    /// Where that unit was.
    pub most_neighbours_at: Vec2,
    /// The pairs whose distance was tried, from each side.
    pub candidates: u64,
    /// The pairs that overlapped, but whose layers don't collide.
    pub filtered: u64,
    /// The pairs that pushed each other.
    pub contacts: u64,
    /// The sectors in which the paths looked at the units in the way.
    pub censuses: u64,
}

impl CrowdFigures {
    /// Notes a unit's number of neighbours and where it is, if no other has had as many.
    pub(crate) fn note_most(&mut self, neighbours: u64, at: impl FnOnce() -> Vec2) {
        if neighbours > self.most_neighbours {
            self.most_neighbours = neighbours;
            self.most_neighbours_at = at();
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.note_most(other.most_neighbours, || other.most_neighbours_at);
        self.awake_units += other.awake_units;
        self.neighbours += other.neighbours;
        self.candidates += other.candidates;
        self.filtered += other.filtered;
        self.contacts += other.contacts;
    }
}

/// How full the spatial index is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexFigures {
    /// The regions that hold a body.
    pub regions: u64,
    /// The regions that the last step visited.
    pub awake_regions: u64,
    /// The cells that hold a body.
    pub occupied_cells: u64,
    /// The most bodies in one cell.
    pub fullest_cell: u64,
    /// The number of bodies in the index.
    pub bodies: u64,
    /// The slots for bodies, headroom included.
    pub slots: u64,
    /// How often a region was rebuilt, since the world was made.
    pub rebuilds: u64,
    /// The memory of the bodies themselves, with headroom and the step's second copy.
    pub body_bytes: u64,
    /// The memory for finding them: cells, handles and directories.
    pub index_bytes: u64,
}

/// See [`World::diagnostics`](crate::World::diagnostics).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The world's tick.
    pub tick: Tick,
    /// The time of each [`Phase`] in the last step; zero unless the runtime has a clock.
    pub phases: [Duration; 5],
    /// The part of [`Phase::Collision`] that went into updating the index.
    pub index_update: Duration,
    /// The last crowd step.
    pub crowd: CrowdFigures,
    /// The index.
    pub index: IndexFigures,
    /// The commands that could not apply, since the world was made.
    pub command_errors: u64,
    /// The function of a script that took the most time in the last step.
    pub slowest_function: Option<FunctionTime>,
}

/// A ratio with two decimals, without a float.
struct Ratio(u64, u64);

impl std::fmt::Display for Ratio {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let hundredths = u128::from(self.0) * 100 / u128::from(self.1.max(1));
        write!(f, "{}.{:02}", hundredths / 100, hundredths % 100)
    }
}

macro_rules! log {
    ($level:ident, $stats:expr, $($message:tt)*) => {{
        let Diagnostics { tick, phases, index_update, crowd, index, command_errors, slowest_function } = $stats;
        let [early, script, collision, late, cleanup] = phases.map(|time| time.as_micros() as u64);
        tracing::$level!(
            target: TARGET,
            tick = tick.0,
            early_us = early,
            script_us = script,
            collision_us = collision,
            late_us = late,
            cleanup_us = cleanup,
            index_update_us = index_update.as_micros() as u64,
            awake_units = crowd.awake_units,
            neighbours = %Ratio(crowd.neighbours, crowd.awake_units),
            most_neighbours = crowd.most_neighbours,
            most_neighbours_at = %crowd.most_neighbours_at,
            candidates = crowd.candidates,
            filtered = crowd.filtered,
            contacts = crowd.contacts,
            censuses = crowd.censuses,
            hit_percent = %Ratio(100 * crowd.neighbours, crowd.candidates),
            regions = index.regions,
            awake_regions = index.awake_regions,
            bodies_per_cell = %Ratio(index.bodies, index.occupied_cells),
            fullest_cell = index.fullest_cell,
            occupancy_percent = %Ratio(100 * index.bodies, index.slots),
            rebuilds = index.rebuilds,
            body_bytes = index.body_bytes,
            index_bytes = index.index_bytes,
            command_errors,
            function = slowest_function.as_ref().map(|it| &*it.name),
            function_us = slowest_function.as_ref().map(|it| it.last_step.as_micros() as u64),
            $($message)*
        );
    }};
}

/// Times the phases with the driver's clock, and decides when to log.
#[derive(Debug, Default)]
pub(crate) struct Monitor {
    pub phases: [Duration; 5],
    pub command_errors: u64,
    /// The earliest tick for the next warning about a slow phase.
    next_slow_warning: Tick,
    /// The earliest tick for the next warning about commands.
    next_error_warning: Tick,
}

/// Whether a warning is due. If so, the next one is put off.
fn may_warn(next: &mut Tick, now: Tick) -> bool {
    let is_due = now >= *next;
    if is_due {
        *next = now.after(QUIET);
    }
    is_due
}

impl Monitor {
    /// The phase to warn about now, if any.
    pub fn slow_phase(&mut self, threshold: Duration, now: Tick) -> Option<Phase> {
        let slowest = Phase::ALL
            .into_iter()
            .max_by_key(|&phase| self.phases[phase as usize])?;
        let is_slow = self.phases[slowest as usize] > threshold;
        (is_slow && may_warn(&mut self.next_slow_warning, now)).then_some(slowest)
    }

    /// Counts errors, and logs each for debugging and a sample as a warning.
    pub fn record_errors(&mut self, errors: &[crate::CommandError], now: Tick) {
        self.command_errors += errors.len() as u64;
        for error in errors {
            tracing::debug!(tick = now.0, %error, "a command could not apply");
        }
        if let Some(first) = errors.first()
            && may_warn(&mut self.next_error_warning, now)
        {
            let count = errors.len();
            let in_all = self.command_errors;
            tracing::warn!(tick = now.0, count, in_all, %first, "commands could not apply");
        }
    }
}

pub(crate) fn log_slow(stats: Diagnostics, phase: Phase) {
    log!(warn, stats, ?phase, "a phase was slow");
}

/// Logs the routine diagnostics, which are gathered only if someone listens.
pub(crate) fn log_routine(stats: impl FnOnce() -> Diagnostics) {
    if tracing::enabled!(target: TARGET, tracing::Level::DEBUG) {
        log!(debug, stats(), "diagnostics");
    }
}
