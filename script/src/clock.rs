//! The time that a thread's scripts are charged for.

pub(crate) use this_target::{now, time_at_work};

/// A module has no clock. Its host limits its work.
#[cfg(target_family = "wasm")]
mod this_target {
    use std::time::Duration;

    pub fn now() -> Duration {
        Duration::ZERO
    }

    pub fn time_at_work(_now: Duration, passed: Duration) -> Duration {
        passed
    }
}

#[cfg(not(target_family = "wasm"))]
mod this_target {
    use std::cell::Cell;
    use std::sync::LazyLock;
    use std::time::{Duration, Instant};

    use cpu_time::ThreadTime;

    /// The thread's own clock takes a system call, so it is read no more often than this.
    const READING_PERIOD: Duration = Duration::from_millis(1);

    thread_local! {
        /// When the thread's clock was last read, and what it said.
        static READING: Cell<(Duration, Duration)> = const { Cell::new((Duration::ZERO, Duration::ZERO)) };
    }

    #[inline]
    pub fn now() -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }

    /// The part of the time that has `passed` since the last call in which this thread ran. A busy or
    /// sleeping machine is no fault of a script's.
    #[inline]
    pub fn time_at_work(now: Duration, passed: Duration) -> Duration {
        let (read_at, used_then) = READING.get();
        if now.saturating_sub(read_at) < READING_PERIOD {
            return passed;
        }
        let used = ThreadTime::now().as_duration();
        READING.set((now, used));
        passed.min(used.saturating_sub(used_then))
    }
}
