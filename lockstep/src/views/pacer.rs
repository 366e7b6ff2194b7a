//! When one thin client is due another view, by what it has asked for and how fast it answers.

use std::mem;
use std::time::{Duration, Instant};

use phalanx_protocol::{Dismissal, Look, View};
use phalanx_sim::Tick;

use super::window::Window;
use crate::limits::{VIEW_BYTES_PER_SECOND, VIEW_WORK_PER_SECOND};

/// Views come less often than every tick if they would take more bytes a second than this.
const EASY_RATE: usize = 48_000;
/// Their size never makes views rarer than so many a second, which is enough to draw smoothly.
const LEAST_VIEWS: u32 = 10;
/// Views never come more often than this, since each is answered.
const MOST_VIEWS: u32 = 60;
const MINIMAP_EVERY: Duration = Duration::from_secs(1);
/// About what an event, or a value with a few ids, takes as JSON.
const VALUE_BYTES: usize = 80;
/// About what a unit that comes into view takes, between the two encodings.
pub(super) const UNIT_BYTES: usize = 32;
/// About what a count in an overview takes.
const COUNT_BYTES: usize = 8;
/// Sending any view and reading its answer cost the server as much as so many bytes more.
const MESSAGE_BYTES: usize = 1200;

/// Paces the views of one thin client, whoever makes them.
///
/// When a view is [due](Self::due), make one for the look that [`begin`](Self::begin) gives, and
/// have it [numbered](Self::number).
pub struct ViewPacer {
    pub(crate) window: Window,
    pub(super) look: Look,
    /// Whether the client has yet to be shown what it asked for.
    pub(super) has_asked: bool,
    /// The tick of its last view, which may not have been made yet.
    pub(super) shown: Option<Tick>,
    /// The first tick that is worth another view.
    next: Tick,
    /// When the cost of its last view is paid off.
    rested: Instant,
    minimap_due: Instant,
    /// About the size of its last view.
    pub(super) last_bytes: Option<usize>,
}

impl ViewPacer {
    /// The pacer of a client that has been shown nothing yet.
    pub fn new(now: Instant) -> Self {
        Self {
            window: Window::default(),
            look: Look::default(),
            has_asked: false,
            shown: None,
            next: Tick(0),
            rested: now,
            minimap_due: now,
            last_bytes: None,
        }
    }

    /// Makes a view due at once, as after a seek. The viewport and the numbering of the views go on.
    pub fn restart(&mut self, now: Instant) {
        let old = mem::replace(self, Self::new(now));
        self.window = old.window;
        self.look = old.look;
    }

    /// Takes the client's new viewport.
    pub fn on_look(&mut self, look: Look) {
        self.has_asked |= self.look != look;
        self.look = look;
    }

    /// Takes the client's word that it has had the views up to this number.
    ///
    /// # Errors
    ///
    /// If no such view was sent.
    pub fn on_seen(&mut self, now: Instant, view: u32) -> Result<(), Dismissal> {
        self.window.on_seen(now, view)
    }

    /// From when the client may have a view of `tick`, unless it needs none or has to answer first.
    /// A large view is followed by some ticks without one, unless the world `stands_still`.
    pub fn due(&self, tick: Tick, stands_still: bool) -> Option<Instant> {
        let is_wanted = self.has_news(tick) && (stands_still || tick >= self.next);
        (is_wanted && self.window.has_room()).then_some(self.rested)
    }

    /// Notes that a view of `tick` is being made, and gives what it is to show. If the world
    /// `stands_still`, no later view will replace an old minimap, so this one gets a new one.
    pub fn begin(&mut self, now: Instant, tick: Tick, stands_still: bool) -> Look {
        let mut look = self.look;
        look.minimap = self.wants_minimap(now) || (look.minimap && stands_still);
        if look.minimap {
            self.minimap_due = now + MINIMAP_EVERY;
        }
        self.shown = Some(tick);
        self.has_asked = false;
        look
    }

    /// Gives its number to a `view` that goes out now, and that was made for this client alone.
    pub fn number(&mut self, now: Instant, view: &mut View, tick_rate: u16) {
        let cost = Cost {
            began: now,
            work: 0,
            sharers: 1,
            tick_rate: tick_rate.into(),
        };
        view.number = self.send(now, view, cost);
    }

    /// Records that `view` goes out now, and gives its number.
    pub(super) fn send(&mut self, now: Instant, view: &View, cost: Cost) -> u32 {
        let period = period(view, cost.tick_rate);
        self.next = view.tick.after(period - view.tick.0 % period);
        let bytes = bytes_of(view);
        self.last_bytes = Some(bytes);
        let working = cost.work as f64 / VIEW_WORK_PER_SECOND as f64;
        let sending = bytes as f64 / VIEW_BYTES_PER_SECOND as f64;
        let rest = Duration::from_secs_f64(working.max(sending) * cost.sharers as f64);
        self.rested = cost.began + rest;
        self.window.send(now, view.tick)
    }

    pub(super) fn has_news(&self, tick: Tick) -> bool {
        self.has_asked || self.shown != Some(tick)
    }

    pub(super) fn wants_minimap(&self, now: Instant) -> bool {
        self.look.minimap && now >= self.minimap_due
    }
}

/// What a view costs one of its clients.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    /// When the work began.
    pub(super) began: Instant,
    /// The client's part of the work, in units that stay in view.
    pub(super) work: usize,
    /// How many clients divide the server's time and traffic for views evenly.
    pub(super) sharers: usize,
    pub(super) tick_rate: u32,
}

/// About the bytes of what changes from tick to tick.
fn changing_bytes(view: &View) -> usize {
    view.moves.len() + VALUE_BYTES * (view.events.len() + view.details.len())
}

fn bytes_of(view: &View) -> usize {
    let overviews = view.overview.iter().chain(&view.minimap);
    let counts: usize = overviews.map(|overview| overview.counts.len()).sum();
    MESSAGE_BYTES + changing_bytes(view) + UNIT_BYTES * view.units.len() + COUNT_BYTES * counts
}

/// The ticks between two views like this one.
fn period(view: &View, tick_rate: u32) -> u32 {
    let longest = (tick_rate / LEAST_VIEWS).max(1);
    if view.overview.is_some() {
        return longest * 2;
    }
    let wanted = (changing_bytes(view) * tick_rate as usize).div_ceil(EASY_RATE);
    (wanted.min(longest as usize) as u32).max(tick_rate.div_ceil(MOST_VIEWS))
}
