//! Rate limiting by the generic cell rate algorithm (GCRA), with the time passed in.

use std::time::{Duration, Instant};

use crate::limits::Rate;

/// A rate limiter for work of varying cost. Each piece of work adds its cost, as a length of time,
/// to a debt that passing time pays off. The debt that a caller tolerates is its burst.
#[derive(Default)]
pub struct WeightedRateLimiter {
    paid_off_at: Option<Instant>,
}

impl WeightedRateLimiter {
    /// How long it takes until the debt is no more than `burst`.
    pub fn wait_time(&self, now: Instant, burst: Duration) -> Duration {
        let paid_off_at = self.paid_off_at.unwrap_or(now);
        paid_off_at.saturating_duration_since(now + burst)
    }

    /// Whether the debt is no more than `burst`.
    pub fn has_room(&self, now: Instant, burst: Duration) -> bool {
        self.wait_time(now, burst).is_zero()
    }

    /// Adds `cost` to the debt. Idle time before `now` earns no credit.
    pub fn pay(&mut self, now: Instant, cost: Duration) {
        self.paid_off_at = Some(self.paid_off_at.unwrap_or(now).max(now) + cost);
    }

    /// Adds `cost` only if the debt is then no more than `burst`, and says whether it did.
    pub fn try_pay(&mut self, now: Instant, cost: Duration, burst: Duration) -> bool {
        let fits = self.has_room(now, burst.saturating_sub(cost));
        if fits {
            self.pay(now, cost);
        }
        fits
    }
}

/// A rate limiter for events that all cost the same. It starts with its whole burst.
#[derive(Default)]
pub struct RateLimiter(WeightedRateLimiter);

impl RateLimiter {
    /// Whether one more event would be within the `rate`.
    pub fn has_room(&self, now: Instant, rate: Rate) -> bool {
        self.0.has_room(now, rate.every * (rate.burst - 1))
    }

    /// Counts one more event if it is within the `rate`, and says whether it was.
    pub fn pass(&mut self, now: Instant, rate: Rate) -> bool {
        self.0.try_pay(now, rate.every, rate.every * rate.burst)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_burst_is_free_and_idle_time_saves_up_no_more_than_one_burst() {
        let start = Instant::now();
        let mut debt = WeightedRateLimiter::default();
        for now in [start, start + 100 * SECOND] {
            let waits = [(); 5].map(|()| {
                debt.pay(now, SECOND);
                debt.wait_time(now, 3 * SECOND).as_secs()
            });
            assert_eq!(waits, [0, 0, 0, 1, 2]);
        }
    }

    #[test]
    fn a_refused_payment_costs_nothing() {
        let now = Instant::now();
        let mut debt = WeightedRateLimiter::default();
        let tries = [(); 3].map(|()| debt.try_pay(now, SECOND, SECOND));
        assert_eq!(tries, [true, false, false]);
        assert!(debt.try_pay(now + SECOND, SECOND, SECOND));
    }
}
