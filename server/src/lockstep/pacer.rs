//! Says when each turn is due: without drift, and without a burst after a stall.

use std::time::{Duration, Instant};

/// Each due time is computed from one origin, so neither rounding nor a late wake-up adds up.
pub(super) struct Pacer {
    origin: Instant,
    /// Turns since the origin.
    turns: u32,
    rate: u32,
}

impl Pacer {
    pub(super) fn new(now: Instant, ticks_a_second: u16) -> Self {
        Self {
            origin: now,
            turns: 0,
            rate: ticks_a_second.into(),
        }
    }

    pub(super) fn due(&self) -> Instant {
        self.origin + Duration::from_secs(u64::from(self.turns) + 1) / self.rate
    }

    /// Notes that the due turn was sealed at `now`.
    ///
    /// If the next would be due already, the schedule starts anew and this returns the time lost.
    pub(super) fn advance(&mut self, now: Instant) -> Option<Duration> {
        let late = now.saturating_duration_since(self.due());
        self.turns += 1;
        if now < self.due() {
            return None;
        }
        (self.origin, self.turns) = (now, 0);
        Some(late)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_of_late_wake_ups_adds_no_drift() {
        let start = Instant::now();
        let mut pacer = Pacer::new(start, 30);
        for turn in 1..30 * 3600 {
            assert_eq!(
                pacer.advance(pacer.due() + Duration::from_millis(turn % 33)),
                None
            );
        }
        assert_eq!(pacer.due(), start + Duration::from_secs(3600));
    }

    #[test]
    fn a_stall_is_reported_and_not_made_up_for() {
        let mut pacer = Pacer::new(Instant::now(), 20);
        let stall = Duration::from_secs(2);
        let now = pacer.due() + stall;
        assert_eq!(pacer.advance(now), Some(stall));
        assert_eq!(pacer.due(), now + Duration::from_millis(50));
    }
}
