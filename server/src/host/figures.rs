//! Totals over all matches since the server started.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::entry::Entry;
use super::memory::MemoryBudget;
use super::{MatchState, locked};
use crate::{CreateError, Event, NetworkStats};

/// From a small match's tick to many times the usual 33 ms.
const TICK_MICROS: [u64; 13] = [
    100, 250, 500, 1_000, 2_500, 5_000, 10_000, 20_000, 33_000, 50_000, 100_000, 250_000, 1_000_000,
];

type Counts = BTreeMap<&'static str, u64>;

/// Totals since the server started, and its present matches and clients.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostStats {
    /// Ticks that were simulated.
    pub ticks: u64,
    /// The time that they took together.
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
    /// Their packed bytes.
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
    /// The whole budget.
    pub memory_budget_bytes: u64,
    /// Results and replays that the webhook's receiver refused as too large, and so never got.
    pub refused_deliveries: u64,
    /// Connections and bytes, and the clients that never reached a match.
    pub network: NetworkStats,
}

/// What every tick adds to takes no lock, so no match waits for another here.
#[derive(Default)]
pub(super) struct Counters {
    tick_nanos: AtomicU64,
    tick_times: [AtomicU64; TICK_MICROS.len() + 1],
    late_ticks: AtomicU64,
    desyncs: AtomicU64,
    snapshots: AtomicU64,
    snapshot_bytes: AtomicU64,
    storage_errors: AtomicU64,
    unstored_matches: AtomicU64,
    cut_short_matches: AtomicU64,
    refused_deliveries: AtomicU64,
    dismissals: Mutex<Counts>,
    refused_orders: Mutex<Counts>,
    denials: Mutex<Counts>,
    refused_matches: Mutex<Counts>,
}

impl Counters {
    pub(super) fn tick(&self, took: Duration) {
        let bucket = TICK_MICROS.partition_point(|&bound| Duration::from_micros(bound) < took);
        add(&self.tick_times[bucket], 1);
        add(&self.tick_nanos, took.as_nanos() as u64);
    }

    pub(super) fn event(&self, event: &Event) {
        match event {
            Event::Late { .. } => add(&self.late_ticks, 1),
            Event::Desync(_) => add(&self.desyncs, 1),
            Event::Snapshot { bytes, .. } => {
                add(&self.snapshots, 1);
                add(&self.snapshot_bytes, *bytes);
            }
            Event::TurnedAway(dismissal)
            | Event::Left {
                dismissal: Some(dismissal),
                ..
            } => count(&self.dismissals, dismissal.name()),
            Event::OrderRefused { reason, .. } => count(&self.refused_orders, reason.name()),
            Event::Denied(denial) => count(&self.denials, denial.name()),
            _ => {}
        }
    }

    pub(super) fn refused_match(&self, error: &CreateError) {
        count(&self.refused_matches, error.name());
    }

    pub(super) fn storage_error(&self) {
        add(&self.storage_errors, 1);
    }

    pub(super) fn unstored_match(&self) {
        add(&self.unstored_matches, 1);
    }

    pub(super) fn cut_short(&self) {
        add(&self.cut_short_matches, 1);
    }

    pub(super) fn refused_delivery(&self) {
        add(&self.refused_deliveries, 1);
    }

    pub(super) fn figures(
        &self,
        entries: &[Arc<Entry>],
        memory: &MemoryBudget,
        network: NetworkStats,
    ) -> HostStats {
        let mut matches = Counts::from_iter(MatchState::NAMES.iter().map(|&name| (name, 0)));
        let mut clients = 0;
        for entry in entries {
            let view = entry.view();
            *matches.entry(view.state.name()).or_default() += 1;
            clients += view.status.as_ref().map_or(0, |it| it.clients.len() as u64);
        }
        let bounds = TICK_MICROS.map(Duration::from_micros).into_iter();
        let counts = self.tick_times.iter().map(|count| count.load(Relaxed));
        let tick_times: Vec<_> = bounds.chain([Duration::MAX]).zip(counts).collect();
        HostStats {
            ticks: tick_times.iter().map(|(_, count)| count).sum(),
            tick_time: Duration::from_nanos(self.tick_nanos.load(Relaxed)),
            tick_times,
            late_ticks: self.late_ticks.load(Relaxed),
            clients,
            matches,
            desyncs: self.desyncs.load(Relaxed),
            snapshots: self.snapshots.load(Relaxed),
            snapshot_bytes: self.snapshot_bytes.load(Relaxed),
            dismissals: locked(&self.dismissals).clone(),
            refused_orders: locked(&self.refused_orders).clone(),
            denials: locked(&self.denials).clone(),
            refused_matches: locked(&self.refused_matches).clone(),
            storage_errors: self.storage_errors.load(Relaxed),
            unstored_matches: self.unstored_matches.load(Relaxed),
            stuck_matches: entries.iter().filter(|it| it.watch.is_stuck()).count() as u64,
            cut_short_matches: self.cut_short_matches.load(Relaxed),
            memory_bytes: memory.taken(),
            memory_budget_bytes: memory.bytes(),
            refused_deliveries: self.refused_deliveries.load(Relaxed),
            network,
        }
    }
}

fn add(counter: &AtomicU64, amount: u64) {
    counter.fetch_add(amount, Relaxed);
}

fn count(counts: &Mutex<Counts>, name: &'static str) {
    *locked(counts).entry(name).or_default() += 1;
}
