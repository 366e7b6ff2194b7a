//! The time as the driver has told it, and how long the match has been attended to.

use std::time::{Duration, Instant};

/// How often stalls are looked for and changed seats are announced.
const REVIEW_EVERY: Duration = Duration::from_millis(100);
/// A longer gap between two reviews is the server's own stall, and counts against no client.
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// For so long after a late tick, the server takes the blame for a client's lag.
const LATE_FOR: Duration = Duration::from_secs(2);

pub(crate) struct Time {
    pub(crate) now: Instant,
    /// How long the match has been attended to. Clients' stalls are measured in it.
    pub(crate) uptime: Duration,
    last_review: Instant,
    pub(crate) late_ticks: u64,
    /// The uptime of the last late tick.
    last_late: Option<Duration>,
}

impl Time {
    pub(crate) fn new(now: Instant) -> Self {
        Self {
            now,
            uptime: Duration::ZERO,
            last_review: now,
            late_ticks: 0,
            last_late: None,
        }
    }

    pub(crate) fn review_due(&self) -> Instant {
        self.last_review + REVIEW_EVERY
    }

    /// Adds the time since the last review to the uptime.
    pub(crate) fn begin_review(&mut self) {
        let gap = self.now.saturating_duration_since(self.last_review);
        self.uptime += gap.min(LONGEST_GAP);
        self.last_review = self.now;
    }

    pub(crate) fn count_late_tick(&mut self) {
        self.late_ticks += 1;
        self.last_late = Some(self.uptime);
    }

    pub(crate) fn was_late_recently(&self) -> bool {
        self.last_late
            .is_some_and(|late| self.uptime - late < LATE_FOR)
    }
}

/// The ticks in so much match time, rounded up.
pub(crate) fn ticks_in(time: Duration, rate: u16) -> u32 {
    let ticks = (time.as_nanos() * u128::from(rate)).div_ceil(1_000_000_000);
    u32::try_from(ticks).unwrap_or(u32::MAX)
}

/// Adds a duration from the settings, which may be longer than an [`Instant`] can hold.
pub(crate) fn later(now: Instant, by: Duration) -> Instant {
    const DECADE: Duration = Duration::from_secs(3650 * 24 * 3600);
    now + by.min(DECADE)
}

/// How long `amount` takes at a rate of `per_second`.
pub(crate) fn time_for(amount: usize, per_second: u64) -> Duration {
    Duration::from_secs_f64(amount as f64 / per_second as f64)
}
