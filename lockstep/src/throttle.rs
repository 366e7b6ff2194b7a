//! Holds something to a [`Rate`].

use std::time::{Duration, Instant};

use crate::limits::Rate;

/// Work that is paid for in time.
#[derive(Default)]
pub struct Debt {
    /// When all of it is paid off.
    rested: Option<Instant>,
}

impl Debt {
    /// Whether it is no more than `most`.
    pub fn has_room(&self, now: Instant, most: Duration) -> bool {
        self.rested.is_none_or(|rested| rested <= now + most)
    }

    /// Adds `cost` to the debt.
    pub fn pay(&mut self, now: Instant, cost: Duration) {
        self.rested = Some(self.rested.map_or(now, |rested| rested.max(now)) + cost);
    }
}

/// Starts with its whole burst.
#[derive(Default)]
pub struct Throttle(Debt);

impl Throttle {
    /// Whether one more would be within the `rate`.
    pub fn has_room(&self, now: Instant, rate: Rate) -> bool {
        self.0.has_room(now, rate.every * (rate.burst - 1))
    }

    /// Counts one more if there is room for it, and says whether there was.
    pub fn pass(&mut self, now: Instant, rate: Rate) -> bool {
        let has_room = self.has_room(now, rate);
        if has_room {
            self.0.pay(now, rate.every);
        }
        has_room
    }
}

/// What one party may ask for. A seat's outlast its connections.
#[derive(Default)]
pub(crate) struct Throttles {
    pub(crate) snapshots: Throttle,
    pub(crate) repairs: Throttle,
    pub(crate) chat: Throttle,
    pub(crate) requests: Throttle,
}
