//! The pauses between attempts to reach a server.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A server that is back is found within about this long.
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Pauses that start at nothing and then double, with jitter.
#[derive(Clone, Copy)]
pub(crate) struct Backoff {
    pause: Duration,
    random: u64,
}

impl Backoff {
    /// Each client needs a `seed` of its own, so that the clients of one server drift apart.
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            pause: Duration::ZERO,
            random: seed,
        }
    }

    pub(super) fn reset(&mut self) {
        self.pause = Duration::ZERO;
    }

    pub(super) fn next_pause(&mut self) -> Duration {
        let pause = self.pause;
        self.pause = (2 * pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        self.jittered(pause)
    }

    /// Returns from half of `pause` to all of it.
    pub(super) fn jittered(&mut self, pause: Duration) -> Duration {
        self.random = BuildHasherDefault::<DefaultHasher>::new().hash_one(self.random);
        pause / 2 + pause / 2 * u32::from(self.random as u16) / u32::from(u16::MAX)
    }
}
