//! Holds something to a [`Rate`].

use std::time::Instant;

use crate::limits::Rate;

/// Starts with its whole burst.
#[derive(Default)]
pub(crate) struct Throttle {
    /// When it has its whole burst again.
    rested: Option<Instant>,
}

impl Throttle {
    pub(crate) fn has_room(&self, now: Instant, rate: Rate) -> bool {
        (self.rested).is_none_or(|rested| rested + rate.every <= now + rate.every * rate.burst)
    }

    /// Counts one more if there is room for it, and says whether there was.
    pub(crate) fn pass(&mut self, now: Instant, rate: Rate) -> bool {
        let has_room = self.has_room(now, rate);
        if has_room {
            self.rested = Some(self.rested.map_or(now, |rested| rested.max(now)) + rate.every);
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
