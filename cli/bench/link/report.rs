//! What one match on a bad link has shown.

use std::fmt;
use std::time::Duration;

use serde_json::json;

use super::relay::HEADER_BYTES;
use crate::cli::Fields;
use crate::cli::bench::report::rounded;

/// A turn is on time if it takes no longer than the link's delay and this.
const ALLOWANCE: Duration = Duration::from_millis(100);

pub(super) struct Report {
    pub(super) units: u32,
    pub(super) delay: Duration,
    /// For each turn, the time from its sealing until the client had simulated it. Sorted, and not
    /// empty.
    pub(super) latencies: Vec<Duration>,
    /// What the server sent to that client meanwhile.
    pub(super) packets: u64,
    pub(super) bytes: u64,
    pub(super) time: Duration,
    /// The times from a spectator's first packet to its welcome, and on to its loaded world.
    pub(super) welcome_time: Duration,
    pub(super) load_time: Duration,
    /// `None` if the match was so young that the spectator got its setup alone.
    pub(super) snapshot_bytes: Option<u64>,
}

impl Report {
    pub(super) fn on_time(&self) -> f64 {
        let limit = self.delay + ALLOWANCE;
        self.latencies.partition_point(|&latency| latency <= limit) as f64
            / self.latencies.len() as f64
    }

    fn latency_ms(&self, percent: usize) -> f64 {
        let rank = (self.latencies.len() * percent).div_ceil(100);
        rounded(self.latencies[rank - 1].as_secs_f64() * 1e3)
    }

    fn per_second(&self, count: u64) -> u64 {
        (count as f64 / self.time.as_secs_f64()).round() as u64
    }

    pub(super) fn wire_bytes_per_second(&self) -> u64 {
        self.per_second(self.bytes + self.packets * HEADER_BYTES)
    }

    pub(super) fn fields(&self) -> Fields {
        Fields::of(json!({
            "units": self.units,
            "turns": self.latencies.len(),
            "on_time": self.on_time(),
            "turn_ms_p50": self.latency_ms(50),
            "turn_ms_p99": self.latency_ms(99),
            "turn_ms_max": self.latency_ms(100),
            "packets_per_second": self.per_second(self.packets),
            "payload_bytes_per_second": self.per_second(self.bytes),
            "wire_bytes_per_second": self.wire_bytes_per_second(),
            "welcome_seconds": rounded(self.welcome_time.as_secs_f64()),
            "load_seconds": rounded(self.load_time.as_secs_f64()),
            "snapshot_bytes": self.snapshot_bytes,
        }))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} units", self.units)?;
        writeln!(
            f,
            "  turns    {:.2}% of {} within {} ms; median {:.0} ms, 99th percentile {:.0}, slowest {:.0}",
            100.0 * self.on_time(),
            self.latencies.len(),
            (self.delay + ALLOWANCE).as_millis(),
            self.latency_ms(50),
            self.latency_ms(99),
            self.latency_ms(100),
        )?;
        writeln!(
            f,
            "  traffic  {} bytes a second in {} packets; {} with IPv4 and UDP headers",
            self.per_second(self.bytes),
            self.per_second(self.packets),
            self.wire_bytes_per_second(),
        )?;
        let loaded = match self.snapshot_bytes {
            Some(bytes) => format!("a snapshot of {bytes} bytes"),
            None => "the setup".to_owned(),
        };
        write!(
            f,
            "  joining  {:.2} s to the welcome, and {:.2} s more to load {loaded}",
            self.welcome_time.as_secs_f64(),
            self.load_time.as_secs_f64(),
        )
    }
}
