//! Says when each turn is due: without drift, and without a burst after a stall.

use std::time::{Duration, Instant};

/// A turn that is less late than this is made up for, however short the ticks are. It is twice the
/// 15.6 ms by which a timer may wake late on Windows, and less than a tick at the usual rate.
const TIMER_SLACK: Duration = Duration::from_millis(32);

/// Each due time is computed from one origin, so neither rounding nor a late wake-up adds up.
pub(crate) struct Pacer {
    origin: Instant,
    /// The number of turns since the origin.
    turns: u32,
    rate: u32,
}

impl Pacer {
    pub(crate) fn new(now: Instant, tick_rate: u16) -> Self {
        Self {
            origin: now,
            turns: 0,
            rate: tick_rate.into(),
        }
    }

    pub(crate) fn due(&self) -> Instant {
        self.origin + Duration::from_secs(u64::from(self.turns) + 1) / self.rate
    }

    /// Records that the due turn was sealed at `now`.
    ///
    /// If it is a whole tick late, and more than a timer explains, the schedule starts anew and this
    /// returns the time lost.
    pub(crate) fn advance(&mut self, now: Instant) -> Option<Duration> {
        let late = now.saturating_duration_since(self.due());
        self.turns += 1;
        if now < self.due() || late < TIMER_SLACK {
            return None;
        }
        self.origin = now;
        self.turns = 0;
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

    /// Plays the turns of a minute, each of which takes `work`. A wait ends at the next step of a
    /// timer like that of Windows. Gives the time of the last turn, and how many were late.
    fn play_a_minute(rate: u16, work: Duration) -> (Duration, usize) {
        const STEP_NANOS: u64 = 15_625_000;
        let start = Instant::now();
        let mut pacer = Pacer::new(start, rate);
        let mut now = start;
        let mut late = 0;
        for _ in 0..60 * rate {
            now += work;
            if now < pacer.due() {
                let steps = (pacer.due() - start).as_nanos() as u64 / STEP_NANOS + 1;
                now = start + Duration::from_nanos(steps * STEP_NANOS);
            }
            late += usize::from(pacer.advance(now).is_some());
        }
        (now - start, late)
    }

    #[test]
    fn a_coarse_timer_neither_slows_a_match_nor_makes_it_late() {
        for rate in [1, 30, 60, 64, 120, 240] {
            let (took, late) = play_a_minute(rate, Duration::from_millis(3));
            assert_eq!(late, 0, "at {rate} ticks a second");
            let on_time = 60_000..=60_016;
            assert!(on_time.contains(&took.as_millis()), "{rate}: {took:?}");
        }
    }

    #[test]
    fn ticks_that_take_too_long_are_late_even_if_each_is_within_the_slack() {
        let (took, late) = play_a_minute(240, Duration::from_millis(5));
        assert!(took >= Duration::from_secs(72) && late > 0, "{took:?}");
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
