//! Decides which delivery is tried when. It does no I/O and reads no clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use phalanx_protocol::MatchId;

/// First attempts that are under way at a time, and apart from them as many repeated ones. So
/// deliveries that hang again and again leave room for new results.
const AT_ONCE: usize = 8;

/// A delivery is two requests, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Result,
    Replay,
}

impl Part {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Result => "result",
            Self::Replay => "replay",
        }
    }

    pub(super) fn event(self) -> String {
        format!("match.{}", self.name())
    }
}

/// The pending deliveries, with exponential backoff.
pub(super) struct Schedule {
    first_retry: Duration,
    longest_retry: Duration,
    pending: BTreeMap<MatchId, Pending>,
}

struct Pending {
    from: Part,
    failures: u32,
    /// When the next attempt is due, or `None` while one is under way.
    due: Option<Instant>,
}

impl Schedule {
    pub(super) fn new(first_retry: Duration, longest_retry: Duration) -> Self {
        Self {
            first_retry,
            longest_retry,
            pending: BTreeMap::new(),
        }
    }

    /// Takes up the matches that are new in `undelivered`, and forgets those that have left it.
    pub(super) fn sync(&mut self, now: Instant, undelivered: &[MatchId]) {
        let mut known = std::mem::take(&mut self.pending);
        for id in undelivered {
            let new = Pending {
                from: Part::Result,
                failures: 0,
                due: Some(now),
            };
            self.pending.insert(*id, known.remove(id).unwrap_or(new));
        }
    }

    /// The delivery that has been due for longest and has room, which is then under way.
    pub(super) fn take_due(&mut self, now: Instant) -> Option<(MatchId, Part)> {
        let pool = |pending: &Pending| usize::from(pending.failures > 0);
        let mut under_way = [0; 2];
        for pending in self.pending.values() {
            under_way[pool(pending)] += usize::from(pending.due.is_none());
        }
        let is_due = |pending: &Pending| pending.due.is_some_and(|due| due <= now);
        let (id, pending) = self
            .pending
            .iter_mut()
            .filter(|(_, pending)| is_due(pending) && under_way[pool(pending)] < AT_ONCE)
            .min_by_key(|(_, pending)| pending.due)?;
        pending.due = None;
        Some((*id, pending.from))
    }

    /// Notes a success. If the host fails to record it, the delivery is repeated, but not at once.
    pub(super) fn delivered(&mut self, now: Instant, id: MatchId) {
        if let Some(pending) = self.pending.get_mut(&id) {
            pending.due = Some(now + self.longest_retry);
        }
    }

    /// Gives the wait until `part` is tried again.
    pub(super) fn failed(&mut self, now: Instant, id: MatchId, part: Part) -> Duration {
        let Some(pending) = self.pending.get_mut(&id) else {
            return Duration::ZERO;
        };
        let doubled = self
            .first_retry
            .saturating_mul(2u32.saturating_pow(pending.failures));
        let full = doubled.min(self.longest_retry);
        // Up to a quarter less, by the random id, so that deliveries that failed together spread out.
        let wait = full - full / 1024 * u32::from(id.0 as u8);
        *pending = Pending {
            from: part,
            failures: pending.failures.saturating_add(1),
            due: Some(now + wait),
        };
        wait
    }

    /// Makes every waiting delivery due now.
    pub(super) fn make_all_due(&mut self, now: Instant) {
        for pending in self.pending.values_mut() {
            pending.due = pending.due.map(|_| now);
        }
    }

    /// Whether nothing is under way.
    pub(super) fn is_idle(&self) -> bool {
        self.pending.values().all(|pending| pending.due.is_some())
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn the_wait_doubles_up_to_the_longest_and_a_delivered_result_is_not_repeated() {
        let mut schedule = Schedule::new(SECOND, 5 * SECOND);
        let mut now = Instant::now();
        let id = MatchId(0);
        schedule.sync(now, &[id]);
        assert_eq!(schedule.take_due(now), Some((id, Part::Result)));
        for seconds in [1, 2, 4].into_iter().chain([5; 100]) {
            assert_eq!(schedule.failed(now, id, Part::Replay), seconds * SECOND);
            now += seconds * SECOND;
            schedule.sync(now, &[id]);
            assert_eq!(schedule.take_due(now - SECOND / 100), None);
            assert_eq!(schedule.take_due(now), Some((id, Part::Replay)));
            assert_eq!(schedule.take_due(now), None);
        }
    }

    #[test]
    fn deliveries_that_keep_hanging_leave_room_for_a_new_one() {
        let mut schedule = Schedule::new(SECOND, SECOND);
        let now = Instant::now();
        let mut ids: Vec<MatchId> = (0..50).map(MatchId).collect();
        schedule.sync(now, &ids);
        while let Some((id, part)) = schedule.take_due(now) {
            schedule.failed(now, id, part);
        }
        let later = now + SECOND;
        assert_eq!(iter::from_fn(|| schedule.take_due(later)).count(), AT_ONCE);
        ids.push(MatchId(99));
        schedule.sync(later, &ids);
        assert_eq!(schedule.take_due(later), Some((MatchId(99), Part::Result)));
    }
}
