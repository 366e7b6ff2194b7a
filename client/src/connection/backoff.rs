//! The pauses between tries to reach a server.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A server that is back is found within about this long.
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Pauses that start at nothing and then double.
#[derive(Clone, Copy, Default)]
pub(crate) struct Backoff(Duration);

impl Backoff {
    pub(crate) fn next_pause(&mut self) -> Duration {
        let pause = self.0;
        self.0 = (2 * pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        jittered(pause)
    }
}

/// From half of `pause` to all of it, so that the clients of one server drift apart.
pub(super) fn jittered(pause: Duration) -> Duration {
    let random = RandomState::new().hash_one(()) as u16;
    pause / 2 + pause / 2 * u32::from(random) / u32::from(u16::MAX)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn pauses_grow_to_a_second_at_most_and_differ() {
        let mut backoff = Backoff::default();
        let pauses = [(); 40].map(|()| backoff.next_pause());
        assert!(pauses[0].is_zero() && pauses[1] <= FIRST_PAUSE);
        let late = &pauses[5..];
        let allowed = LONGEST_PAUSE / 2..=LONGEST_PAUSE;
        assert!(late.iter().all(|pause| allowed.contains(pause)));
        assert!(BTreeSet::from_iter(late).len() > 10);
    }
}
