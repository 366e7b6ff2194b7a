//! Totals over all matches since the server started.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use super::{MatchState, Shared};
use crate::{CreateError, Event, NetworkStats, locked};

/// The histogram's bounds: from a small match's tick to many times the usual 33 ms.
const TICK_MICROS: [u64; 13] = [
    100, 250, 500, 1_000, 2_500, 5_000, 10_000, 20_000, 33_000, 50_000, 100_000, 250_000, 1_000_000,
];

/// Totals since the server started, and its present matches and clients.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HostStats {
    /// Ticks that were simulated.
    pub ticks: u64,
    /// The time that those ticks took together.
    pub tick_time: Duration,
    /// Rising bounds, each with the ticks that took at most that long and longer than the bound
    /// before. The last bound is [`Duration::MAX`].
    pub tick_times: Vec<(Duration, u64)>,
    /// Ticks that were [late](Event::Late).
    pub late_ticks: u64,
    /// The clients that are in a match now.
    pub clients: u64,
    /// The matches that the server has now, under the name of every state.
    pub matches: BTreeMap<&'static str, u64>,
    /// Desyncs of clients.
    pub desyncs: u64,
    /// Snapshots that were sent.
    pub snapshots: u64,
    /// The packed bytes of those snapshots.
    pub snapshot_bytes: u64,
    /// Clients that a match turned away or sent away, by the dismissal's name.
    pub dismissals: BTreeMap<&'static str, u64>,
    /// Orders that entered no turn, by the refusal's name.
    pub refused_orders: BTreeMap<&'static str, u64>,
    /// Requests of clients that did nothing, by the denial's name.
    pub denials: BTreeMap<&'static str, u64>,
    /// Requests for a match that were refused, by the error's name.
    pub refused_matches: BTreeMap<&'static str, u64>,
    /// How often a file began to fail.
    pub storage_errors: u64,
    /// Matches that were suspended with turns that the disk did not take, and which are lost.
    pub unstored_matches: u64,
    /// The matches that are [stuck](crate::MatchInfo::is_stuck) now.
    pub stuck_matches: u64,
    /// Matches that were [ended before their time](crate::MatchInfo::cut_short).
    pub cut_short_matches: u64,
    /// The bytes of the memory budget that matches have reserved, or use beyond that.
    pub memory_bytes: u64,
    /// The whole memory budget, in bytes.
    pub memory_budget_bytes: u64,
    /// Results and replays that their receiver refused as too large, and so never got.
    pub refused_deliveries: u64,
    /// Connections and bytes, and the clients that never reached a match.
    pub network: NetworkStats,
}

/// The running totals. What every tick may add to takes no lock, so no match waits for another here.
#[derive(Default)]
pub(super) struct Counters {
    tick_nanos: AtomicU64,
    tick_times: [AtomicU64; TICK_MICROS.len() + 1],
    late_ticks: AtomicU64,
    others: Mutex<HostStats>,
}

impl Counters {
    /// The totals that are not counted by the tick. Hold the lock only to add to one.
    pub(super) fn lock(&self) -> MutexGuard<'_, HostStats> {
        locked(&self.others)
    }

    pub(super) fn tick(&self, took: Duration) {
        let bucket = TICK_MICROS.partition_point(|&bound| Duration::from_micros(bound) < took);
        self.tick_times[bucket].fetch_add(1, Relaxed);
        self.tick_nanos.fetch_add(took.as_nanos() as u64, Relaxed);
    }

    pub(super) fn event(&self, event: &Event) {
        match event {
            Event::Late { .. } => _ = self.late_ticks.fetch_add(1, Relaxed),
            Event::Desync(_) => self.lock().desyncs += 1,
            Event::Snapshot { bytes, .. } => {
                let mut totals = self.lock();
                totals.snapshots += 1;
                totals.snapshot_bytes += bytes;
            }
            Event::TurnedAway(dismissal)
            | Event::Left {
                dismissal: Some(dismissal),
                ..
            } => count(&mut self.lock().dismissals, dismissal.name()),
            Event::OrderRefused { reason, .. } => {
                count(&mut self.lock().refused_orders, reason.name());
            }
            Event::Denied(denial) => count(&mut self.lock().denials, denial.name()),
            _ => {}
        }
    }

    pub(super) fn refused_match(&self, error: &CreateError) {
        count(&mut self.lock().refused_matches, error.name());
    }
}

/// Joins the running totals with the present state of the matches.
pub(super) fn collect(shared: &Shared, network: NetworkStats) -> HostStats {
    let counters = &shared.counters;
    let mut stats = counters.lock().clone();
    stats.matches = MatchState::NAMES.iter().map(|&name| (name, 0)).collect();
    for entry in shared.registry.all() {
        stats.stuck_matches += u64::from(entry.monitor.is_stuck());
        let published = entry.lock();
        count(&mut stats.matches, published.state.name());
        if let Some(status) = &published.status {
            stats.clients += status.clients.len() as u64;
        }
    }
    let bounds = TICK_MICROS.map(Duration::from_micros).into_iter();
    let counts = counters.tick_times.iter().map(|count| count.load(Relaxed));
    stats.tick_times = bounds.chain([Duration::MAX]).zip(counts).collect();
    HostStats {
        ticks: stats.tick_times.iter().map(|(_, count)| count).sum(),
        tick_time: Duration::from_nanos(counters.tick_nanos.load(Relaxed)),
        late_ticks: counters.late_ticks.load(Relaxed),
        memory_bytes: shared.memory.taken(),
        memory_budget_bytes: shared.memory.bytes,
        network,
        ..stats
    }
}

fn count(counts: &mut BTreeMap<&'static str, u64>, name: &'static str) {
    *counts.entry(name).or_default() += 1;
}
