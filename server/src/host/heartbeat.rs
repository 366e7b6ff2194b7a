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
const MAX_YIELD_BEATS: u32 = 10;

/// When a task on the network's runtime last got to run.
pub(super) struct Heartbeat {
    origin: Instant,
    /// The last beat, in milliseconds from the origin.
    last: AtomicU64,
}

impl Heartbeat {
    /// Spawns the task that beats, until the result is dropped.
    pub(super) fn start(tokio: &Handle) -> Arc<Self> {
        let heartbeat = Arc::new(Self {
            origin: Instant::now(),
            last: AtomicU64::new(0),
        });
        let weak = Arc::downgrade(&heartbeat);
        tokio.spawn(async move {
            while let Some(heartbeat) = weak.upgrade() {
                let now = heartbeat.origin.elapsed().as_millis() as u64;
                heartbeat.last.store(now, Relaxed);
                drop(heartbeat);
                tokio::time::sleep(BEAT).await;
            }
        });
        heartbeat
    }

    /// Sleeps while the network lags.
    pub(super) fn yield_to_network(&self) {
        for _ in 0..MAX_YIELD_BEATS {
            if self.age() < STALE {
                return;
            }
            thread::sleep(BEAT);
        }
    }

    /// The time since the last beat.
    pub(super) fn age(&self) -> Duration {
        let last = Duration::from_millis(self.last.load(Relaxed));
        self.origin.elapsed().saturating_sub(last)
    }
}
