//! What was measured of a host, as text and as JSON.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use hdrhistogram::Histogram;
use phalanx_sim::World;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cli::Fields;
use crate::cli::bench::report::rounded;
use crate::cli::bench::usage::resident_memory;

const LONGEST_MICROS: u64 = 60_000_000;

/// What a process has used.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Usage {
    processor: Duration,
    megabytes: Option<f64>,
}

impl Usage {
    pub(super) fn now() -> Self {
        Self {
            processor: ProcessTime::now().as_duration(),
            megabytes: resident_memory().map(|bytes| (bytes as f64 / 1e5).round() / 10.0),
        }
    }

    fn seconds_since(self, first: Self) -> f64 {
        (self.processor - first.processor).as_secs_f64()
    }
}

/// Totals at one moment.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub at: Instant,
    pub ticks: u64,
    pub late_ticks: u64,
    pub clients: u64,
    pub sent_bytes: u64,
    /// By how many ticks the clients' reports trail on average, which shows a starved network.
    pub behind: f64,
    pub used_by_server: Usage,
    pub used_by_clients: Usage,
}

impl Reading {
    pub(super) fn since(&self, first: &Self) -> Value {
        json!({
            "seconds": rounded((self.at - first.at).as_secs_f64()),
            "ticks": self.ticks - first.ticks,
            "late_ticks": self.late_ticks - first.late_ticks,
            "clients": self.clients,
            "memory_mb": self.used_by_server.megabytes,
            "client_memory_mb": self.used_by_clients.megabytes,
        })
    }

    pub(super) fn describe_since(&self, first: &Self) -> String {
        let ticks = self.ticks - first.ticks;
        let late = self.late_ticks - first.late_ticks;
        let percent = late as f64 * 100.0 / ticks.max(1) as f64;
        format!("{late} of {ticks} ticks late ({percent:.3}%)")
    }
}

/// The times of ticks, and samples of how many units march.
pub(super) struct Ticks {
    micros: Histogram<u64>,
    marching: u64,
    units: u64,
    samples: u64,
}

impl Default for Ticks {
    fn default() -> Self {
        Self {
            micros: Histogram::new_with_max(LONGEST_MICROS, 2).expect("the bounds are valid"),
            marching: 0,
            units: 0,
            samples: 0,
        }
    }
}

impl Ticks {
    pub(super) fn time(&mut self, took: Duration) {
        self.micros.saturating_record(took.as_micros() as u64);
    }

    pub(super) fn count_units(&mut self, world: &World) {
        self.marching += world.bodies().filter(|body| body.is_marching()).count() as u64;
        self.units += world.unit_count() as u64;
        self.samples += 1;
    }

    pub(super) fn add(&mut self, other: Self) {
        self.micros += other.micros;
        self.marching += other.marching;
        self.units += other.units;
        self.samples += other.samples;
    }

    pub(super) fn mean_units(&self) -> u32 {
        (self.units / self.samples.max(1)) as u32
    }
}

pub(super) fn sum_up(
    matches: u16,
    units: u32,
    readings: &[Reading],
    ticks: &Ticks,
) -> (Fields, String) {
    let [first, middle, last] = [0, readings.len() / 2, readings.len() - 1].map(|it| &readings[it]);
    let seconds = (last.at - first.at).as_secs_f64();
    let count = (last.ticks - first.ticks).max(1) as f64;
    let late_share = (last.late_ticks - first.late_ticks) as f64 / count;
    let rate = count / seconds / f64::from(matches);
    let clients = last.used_by_clients.seconds_since(first.used_by_clients) / seconds;
    let server = last.used_by_server.seconds_since(first.used_by_server) / seconds;
    // A server that is overloaded does fewer ticks, which must not pass for cheaper matches.
    let per_core = count / seconds / 30.0 / server;
    let marching = ticks.marching as f64 / ticks.units.max(1) as f64;
    let sent = (last.sent_bytes - first.sent_bytes) as f64 / seconds / last.clients.max(1) as f64;
    let behind = readings.iter().map(|it| it.behind).sum::<f64>() / readings.len() as f64;
    let milliseconds = |quantile| ticks.micros.value_at_quantile(quantile) as f64 / 1000.0;
    let [median, p99, longest] = [0.5, 0.99, 1.0].map(milliseconds);
    let memory = |reading: &Reading| reading.used_by_server.megabytes;

    let fields = Fields::of(last.since(first)).and(json!({
        "matches": matches,
        "units": units,
        "marching": rounded(marching),
        "late_share": (late_share * 1e6).round() / 1e6,
        "ticks_per_second": rounded(rate),
        "tick_ms_p50": median,
        "tick_ms_p99": p99,
        "tick_ms_max": longest,
        "server_cores": rounded(server),
        "client_cores": rounded(clients),
        "matches_per_core": per_core.round(),
        "bytes_per_client_second": sent.round(),
        "ticks_behind": rounded(behind),
        "memory_mb_over_time": Value::from_iter(readings.iter().map(memory)),
    }));
    let mut text = format!(
        "{matches} matches of {units} units ({:.0}% marching) with {} clients, for {seconds:.0} s\n\
         {}; {rate:.2} ticks a second in each match\n\
         A tick takes {median:.2} ms (median), {p99:.2} ms (99%) and {longest:.2} ms at most\n\
         The server uses {server:.2} cores, so one holds {per_core:.0} matches; \
         the clients use {clients:.2}\n\
         Each client is sent {sent:.0} bytes a second, and its reports trail by {behind:.1} ticks",
        marching * 100.0,
        last.clients,
        last.describe_since(first),
    );
    if let [Some(first), Some(middle), Some(last)] = [first, middle, last].map(memory) {
        text += &format!(
            "\nThe server's memory: {first} MB at first, {middle} halfway, {last} at the end"
        );
    }
    (fields, text)
}
