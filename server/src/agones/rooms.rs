//! Keeps the `rooms` counter true, and decides when a server retires.
//!
//! An allocation raises the counter without a word to the server, and the match comes later or
//! never. So whatever the counter has gained since the last look is held as rooms, which new matches
//! take and time gives back. In doubt a room is held: that costs a minute of it, and no match.

use std::collections::VecDeque;
use std::time::Instant;

use serde::Deserialize;

use super::FleetSettings;
use super::sidecar::integer;
use crate::Load;

/// The counter as the sidecar has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Counter {
    #[serde(default, deserialize_with = "integer")]
    pub(super) count: usize,
    #[serde(default, deserialize_with = "integer")]
    pub(super) capacity: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Update {
    /// Setting the count would overwrite the allocations that are made meanwhile.
    CountBy(isize),
    Capacity(usize),
}

/// The server's side of the counter. A room is Agones's word for the capacity to host one match.
#[derive(Default)]
pub(super) struct Rooms {
    settings: FleetSettings,
    /// The host's limit on matches, and the counter's first capacity once that is known.
    limit: usize,
    has_seen_counter: bool,
    /// The least that the counter can be without a new allocation.
    expected: usize,
    /// When each room without a match was allocated, oldest first.
    held: VecDeque<Instant>,
    created: u64,
    /// When the server last had a match or a room. Agones itself removes one that was never in use.
    last_busy: Option<Instant>,
    is_retiring: bool,
    /// Whether the counter has been seen to offer no room since the server began to retire.
    is_withdrawn: bool,
}

impl Rooms {
    pub(super) fn new(settings: &FleetSettings, limit: usize) -> Self {
        Self {
            settings: settings.clone(),
            limit,
            ..Self::default()
        }
    }

    pub(super) fn mark_used(&mut self, now: Instant) {
        self.last_busy.get_or_insert(now);
    }

    pub(super) fn retire(&mut self, cause: &str) {
        if !self.is_retiring {
            tracing::info!(cause, "this server retires once its matches are over");
        }
        self.is_retiring = true;
    }

    /// Whether the server retires, and no further match is to be expected.
    pub(super) fn is_closed(&self) -> bool {
        self.is_withdrawn && self.held.is_empty()
    }

    /// Gives the updates that make the counter true, in order. An unreadable `counter` is `None`.
    pub(super) fn reconcile(
        &mut self,
        now: Instant,
        load: Load,
        counter: Option<Counter>,
    ) -> Vec<Update> {
        self.hold_and_release(now, load, counter);
        let taken = load.matches + self.held.len();
        if taken > 0 {
            self.last_busy = Some(now);
        }
        let idle_time = self.settings.idle_time;
        if load.is_draining {
            self.held.clear();
            self.retire("it has been told to drain");
        } else if self.last_busy.is_some_and(|then| now >= then + idle_time) {
            self.retire("it has been idle");
        }
        self.is_withdrawn = self.is_retiring && counter.is_none_or(|it| it.count >= it.capacity);
        counter.map_or_else(Vec::new, |counter| self.updates(load, counter))
    }

    /// Notes that the sidecar has taken this change of the count.
    pub(super) fn confirm(&mut self, change: isize) {
        self.expected += usize::try_from(change).unwrap_or(0);
    }

    fn hold_and_release(&mut self, now: Instant, load: Load, counter: Option<Counter>) {
        if let Some(counter) = counter {
            let allocated = counter.count.saturating_sub(self.expected).min(self.limit);
            self.held.extend(std::iter::repeat_n(now, allocated));
        }
        for _ in self.created..load.created {
            self.held.pop_front();
        }
        self.created = load.created;
        let before = self.held.len();
        self.held
            .retain(|&since| now < since + self.settings.room_time);
        if let rooms @ 1.. = before - self.held.len() {
            tracing::info!(
                rooms,
                "giving back rooms that were allocated and never used"
            );
        }
    }

    fn updates(&mut self, load: Load, counter: Counter) -> Vec<Update> {
        if !self.has_seen_counter && counter.capacity > 0 {
            self.limit = self.limit.min(counter.capacity);
        }
        self.has_seen_counter = true;
        let count = load.matches + self.held.len();
        let capacity = match self.is_retiring || !load.can_store {
            true => count,
            false => self.limit.max(count),
        };
        // A decrease whose answer is lost may have been made, and an increase may not.
        self.expected = count.min(counter.count);
        let change = count.cast_signed() - counter.count.cast_signed();
        // The sidecar refuses a count above the capacity, and cuts the count to a lower one.
        let updates = [
            (capacity > counter.capacity).then_some(Update::Capacity(capacity)),
            (change != 0).then_some(Update::CountBy(change)),
            (capacity < counter.capacity).then_some(Update::Capacity(capacity)),
        ];
        updates.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// A server with a limit of 8 matches, and the counter that its sidecar keeps.
    struct Pod {
        rooms: Rooms,
        now: Instant,
        load: Load,
        counter: Counter,
    }

    impl Pod {
        fn new(capacity: usize) -> Self {
            let mut pod = Self {
                rooms: Rooms::new(&FleetSettings::default(), 8),
                now: Instant::now(),
                load: Load {
                    matches: 0,
                    created: 0,
                    is_draining: false,
                    can_store: true,
                },
                counter: Counter { count: 0, capacity },
            };
            pod.after(0);
            pod
        }

        fn create(&mut self) {
            self.load.matches += 1;
            self.load.created += 1;
        }

        /// One round, so many seconds later. Gives the count and the capacity.
        fn after(&mut self, seconds: u64) -> (usize, usize) {
            self.now += Duration::from_secs(seconds);
            for update in self
                .rooms
                .reconcile(self.now, self.load, Some(self.counter))
            {
                match update {
                    Update::Capacity(capacity) => self.counter.capacity = capacity,
                    Update::CountBy(change) => {
                        self.counter.count = self.counter.count.strict_add_signed(change);
                        self.rooms.confirm(change);
                    }
                }
                assert!(self.counter.count <= self.counter.capacity);
            }
            (self.counter.count, self.counter.capacity)
        }
    }

    #[test]
    fn the_capacity_is_the_lesser_of_the_fleets_and_the_servers() {
        assert_eq!(Pod::new(100).after(1), (0, 8));
        assert_eq!(Pod::new(3).after(1), (0, 3));
        assert_eq!(Pod::new(0).after(1), (0, 8));
    }

    #[test]
    fn a_room_is_taken_until_its_match_ends_and_each_unused_one_has_its_own_time() {
        let mut pod = Pod::new(8);
        pod.counter.count += 2;
        assert_eq!(pod.after(1), (2, 8));
        pod.create();
        pod.counter.count += 1;
        assert_eq!(pod.after(30), (3, 8));
        assert_eq!(pod.after(29), (3, 8));
        assert_eq!(pod.after(1), (2, 8));
        assert_eq!(pod.after(30), (1, 8));
        pod.load.matches -= 1;
        assert_eq!(pod.after(1), (0, 8));
    }

    #[test]
    fn a_match_that_begins_and_ends_between_two_looks_frees_its_room() {
        let mut pod = Pod::new(8);
        pod.counter.count += 1;
        pod.load.created += 1;
        assert_eq!(pod.after(1), (0, 8));
    }

    #[test]
    fn a_match_without_an_allocation_is_counted_once_also_beyond_the_capacity() {
        let mut pod = Pod::new(1);
        pod.create();
        pod.create();
        assert_eq!([pod.after(1), pod.after(1)], [(2, 2); 2]);
        pod.load.matches = 0;
        assert_eq!(pod.after(1), (0, 1));
    }

    #[test]
    fn a_lost_update_takes_no_allocated_room_away() {
        for was_made in [false, true] {
            let mut pod = Pod::new(8);
            pod.create();
            pod.after(1);
            pod.load.matches = 0;
            let updates = pod.rooms.reconcile(pod.now, pod.load, Some(pod.counter));
            assert_eq!(updates, [Update::CountBy(-1)]);
            pod.counter.count += 1;
            pod.counter.count -= usize::from(was_made);
            assert!(pod.after(1).0 >= 1);
            assert_eq!(pod.after(60), (0, 8));
        }
    }

    #[test]
    fn a_retiring_server_offers_no_room_but_keeps_those_that_it_has_promised() {
        let mut pod = Pod::new(8);
        pod.counter.count += 1;
        pod.rooms.retire("a test");
        assert_eq!([pod.after(1), pod.after(1)], [(1, 1); 2]);
        assert!(!pod.rooms.is_closed());
        pod.create();
        assert_eq!(pod.after(1), (1, 1));
        assert!(pod.rooms.is_closed());
    }

    #[test]
    fn only_a_server_that_has_been_in_use_retires_for_idleness() {
        let mut pod = Pod::new(8);
        assert_eq!(pod.after(100_000), (0, 8));
        pod.create();
        assert_eq!(pod.after(100_000), (1, 8));
        pod.load.matches = 0;
        assert_eq!(pod.after(1799), (0, 8));
        assert_eq!(pod.after(1), (0, 0));
        assert!(!pod.rooms.is_closed());
        pod.after(1);
        assert!(pod.rooms.is_closed());
    }

    #[test]
    fn a_failing_disk_withdraws_the_free_rooms_until_it_works() {
        let mut pod = Pod::new(8);
        pod.create();
        pod.load.can_store = false;
        assert_eq!(pod.after(1), (1, 1));
        pod.load.can_store = true;
        assert_eq!(pod.after(1), (1, 8));
    }

    #[test]
    fn a_server_without_a_counter_retires_all_the_same() {
        let mut pod = Pod::new(8);
        pod.rooms.retire("a test");
        assert_eq!(pod.rooms.reconcile(pod.now, pod.load, None), []);
        assert!(pod.rooms.is_closed());
    }
}
