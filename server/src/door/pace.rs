//! A rate with a burst, kept as the time up to which the rate has been used.

use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub(super) struct Pace {
    burst: Duration,
    used_until: Instant,
}

impl Pace {
    pub(super) fn new(now: Instant, burst: Duration) -> Self {
        Self {
            burst,
            used_until: now,
        }
    }

    /// Uses `cost` of the rate's time, and says how long to wait until that is within the burst.
    pub(super) fn spend(&mut self, now: Instant, cost: Duration) -> Duration {
        self.used_until = self.used_until.max(now) + cost;
        (self.used_until - now).saturating_sub(self.burst)
    }

    /// Uses `cost` only if that needs no wait.
    pub(super) fn try_spend(&mut self, now: Instant, cost: Duration) -> bool {
        let mut after = *self;
        let affordable = after.spend(now, cost).is_zero();
        if affordable {
            *self = after;
        }
        affordable
    }

    /// Whether it has its whole burst, and so is as good as new.
    pub(super) fn is_rested(&self, now: Instant) -> bool {
        self.used_until <= now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_burst_is_free_and_rest_saves_up_no_more_than_one() {
        let start = Instant::now();
        let mut pace = Pace::new(start, 3 * SECOND);
        for now in [start, start + 100 * SECOND] {
            let waits = [(); 5].map(|()| pace.spend(now, SECOND).as_secs());
            assert_eq!(waits, [0, 0, 0, 1, 2]);
        }
    }

    #[test]
    fn a_refusal_costs_nothing() {
        let now = Instant::now();
        let mut pace = Pace::new(now, SECOND);
        let tries = [(); 3].map(|()| pace.try_spend(now, SECOND));
        assert_eq!(tries, [true, false, false]);
        assert!(pace.try_spend(now + SECOND, SECOND));
    }
}
