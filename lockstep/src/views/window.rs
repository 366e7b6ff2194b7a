//! How many views may be on their way to one thin client.
//!
//! An answer that comes later than the link's best means that views queue somewhere. The window
//! then shrinks, down to one: a slow link gets fewer views, each of them fresh.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use phalanx_protocol::Dismissal;
use phalanx_sim::Tick;

/// What jitter, or a long frame in a browser, may add to the best answer.
const SLACK: Duration = Duration::from_millis(120);
const FIRST_SIZE: usize = 4;
/// This allows a view each tick at a round trip of half a second.
const LARGEST_SIZE: usize = 16;
/// The best answer is forgotten after so many, so that a route that has become longer is noticed.
const REMEMBERED: usize = 256;

pub(crate) struct Window {
    /// The number of the last view that was sent.
    sent: u32,
    /// When each unanswered view was sent, and its tick.
    on_the_way: VecDeque<(Instant, Tick)>,
    size: usize,
    /// How long the last answers took.
    answers: VecDeque<Duration>,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            sent: 0,
            on_the_way: VecDeque::new(),
            size: FIRST_SIZE,
            answers: VecDeque::new(),
        }
    }
}

impl Window {
    pub(super) fn has_room(&self) -> bool {
        self.on_the_way.len() < self.size
    }

    /// Counts a view as sent, and gives its number. A step's views are sent without room, and need no answer.
    pub(super) fn send(&mut self, now: Instant, tick: Tick) -> u32 {
        if self.on_the_way.len() > LARGEST_SIZE {
            self.on_the_way.pop_front();
        }
        self.on_the_way.push_back((now, tick));
        self.sent = self.sent.wrapping_add(1);
        self.sent
    }

    pub(super) fn on_seen(&mut self, now: Instant, view: u32) -> Result<(), Dismissal> {
        let Some(later) = self.sent.checked_sub(view) else {
            return Err(Dismissal::violation("it has seen more than was sent"));
        };
        let answered = self.on_the_way.len().saturating_sub(later as usize);
        let Some((sent, _)) = self.on_the_way.drain(..answered).next_back() else {
            return Ok(());
        };
        let took = now.saturating_duration_since(sent);
        if self.answers.len() == REMEMBERED {
            self.answers.pop_front();
        }
        self.answers.push_back(took);
        self.size = match self.answers.iter().any(|&best| took > best + SLACK) {
            true => self.size.min(self.on_the_way.len()).max(1),
            false => (self.size + 1)
                .min(self.on_the_way.len() + FIRST_SIZE)
                .min(LARGEST_SIZE),
        };
        Ok(())
    }

    pub(crate) fn round_trip(&self) -> Option<Duration> {
        self.answers.back().copied()
    }

    /// The tick of the oldest view that is unanswered.
    pub(crate) fn oldest(&self) -> Option<Tick> {
        self.on_the_way.front().map(|&(_, tick)| tick)
    }
}
