//! Tells matches when the network's threads get too little of the processor.
//!
//! The system shares the processor out by thread. With more matches than it can run, the few threads
//! of the network would starve and every connection would time out. So the matches give way.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

const BEAT: Duration = Duration::from_millis(20);
/// A beat that is this old means that turns wait about as long to be sent.
const STALE: Duration = Duration::from_millis(100);
/// A match gives way for so many beats at most, so that a stopped runtime does not stop it.
const MOST_BEATS: u32 = 10;
/// Without a beat for so long, every connection has timed out.
const DEAD: Duration = Duration::from_secs(10);

pub(super) struct Pulse {
    origin: Instant,
    /// The last beat, in milliseconds from the origin.
    last: AtomicU64,
}

impl Pulse {
    /// It beats among the network's tasks until it is dropped.
    pub(super) fn start(tokio: &Handle) -> Arc<Self> {
        let pulse = Arc::new(Self {
            origin: Instant::now(),
            last: AtomicU64::new(0),
        });
        let weak = Arc::downgrade(&pulse);
        tokio.spawn(async move {
            while let Some(pulse) = weak.upgrade() {
                let now = pulse.origin.elapsed().as_millis() as u64;
                pulse.last.store(now, Relaxed);
                drop(pulse);
                tokio::time::sleep(BEAT).await;
            }
        });
        pulse
    }

    /// Sleeps while the network lags.
    pub(super) fn give_way(&self) {
        for _ in 0..MOST_BEATS {
            if self.age() < STALE {
                return;
            }
            thread::sleep(BEAT);
        }
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.age() >= DEAD
    }

    fn age(&self) -> Duration {
        let last = Duration::from_millis(self.last.load(Relaxed));
        self.origin.elapsed().saturating_sub(last)
    }
}
