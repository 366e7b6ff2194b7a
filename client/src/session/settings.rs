//! How a session trades delay against steadiness, and what a frame may cost.

use std::num::NonZero;
use std::time::{Duration, Instant};

/// How a session paces its frames.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SessionSettings {
    /// The most jitter that it evens out by holding turns back: by default 500 ms, and at most 1 s.
    /// It holds back only what recent arrivals need. With zero, each turn is simulated as it comes.
    pub buffer: Duration,
    /// A poll that has worked for this long catches up no further. By default 8 ms.
    ///
    /// It may always take the ticks of the time since the last poll, up to 250 ms, and one more.
    pub work: Duration,
    /// The clock that measures a poll's [`work`](Self::work), and nothing else. By default the system's.
    pub stopwatch: fn() -> Instant,
    /// The most ticks of one poll in any case. By default 64.
    pub ticks_per_poll: NonZero<u32>,
    /// Whether the units' previous positions are kept, at 16 bytes each. By default they are.
    pub interpolate: bool,
}

impl Default for SessionSettings {
    fn default() -> Self {
        Self {
            buffer: Duration::from_millis(500),
            work: Duration::from_millis(8),
            stopwatch: Instant::now,
            ticks_per_poll: const { NonZero::new(64).unwrap() },
            interpolate: true,
        }
    }
}
