//! One thin client's feed: what it has asked for, and when it is due another view.

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::limits::{STEP_VIEW_UNITS, VIEW_UNITS};
use phalanx_protocol::{Look, View};
use phalanx_sim::view::Viewpoint;
use phalanx_sim::{Tick, World};

use super::baseline::Baseline;
use super::batch::{ARRIVAL_WORK, Batch, COUNTED_PER_WORK, Extras, Request, Step};
use super::roster::{RosterFeed, RosterRequest};
use super::window::Window;
use crate::ClientId;
use crate::limits::{VIEW_BYTES_PER_SECOND, VIEW_WORK_PER_SECOND};

/// Views come less often than every tick if they would take more bytes a second than this.
const EASY_RATE: usize = 48_000;
/// Their size never makes them rarer than so many a second, which is enough to draw smoothly.
const LEAST_VIEWS: u32 = 10;
/// They never come more often than this, since each is answered.
const MOST_VIEWS: u32 = 60;
const MINIMAP_EVERY: Duration = Duration::from_secs(1);
/// About what an event, or a value with a few ids, takes as JSON.
const VALUE_BYTES: usize = 80;
/// About what a unit that comes into view takes, between the two encodings.
const UNIT_BYTES: usize = 32;
/// The same for a count in an overview.
const COUNT_BYTES: usize = 8;
/// Sending any view and reading its answer cost the server as much as so many bytes more.
const MESSAGE_BYTES: usize = 1200;
/// Even an empty view takes as long as so many units do.
const VIEW_WORK: usize = 32;

pub(crate) struct Viewing {
    pub(super) baseline: Arc<Baseline>,
    pub(crate) window: Window,
    look: Look,
    /// Only an interactive player has one.
    pub(super) roster: Option<RosterFeed>,
    /// Whether it has yet to be shown what it asked for.
    has_asked: bool,
    /// The tick of its last view, which may not have been made yet.
    pub(super) shown: Option<Tick>,
    /// The first tick that is worth another.
    next: Tick,
    /// When the cost of its last view is paid off.
    rested: Instant,
    minimap_due: Instant,
    /// About the size of its last view.
    last_bytes: Option<usize>,
    pub(crate) end_sent: bool,
}

impl Viewing {
    pub(super) fn new(now: Instant, baseline: Arc<Baseline>) -> Self {
        Self {
            baseline,
            window: Window::default(),
            look: Look::default(),
            roster: None,
            has_asked: false,
            shown: None,
            next: Tick(0),
            rested: now,
            minimap_due: now,
            last_bytes: None,
            end_sent: false,
        }
    }

    /// Starts over as `other`, on the same connection.
    pub(crate) fn replace(&mut self, other: Self) {
        let old = std::mem::replace(self, other);
        self.window = old.window;
        self.look = old.look;
    }

    pub(crate) fn viewpoint(&self) -> &Viewpoint {
        &self.baseline.viewpoint
    }

    pub(super) fn set_look(&mut self, look: Look) {
        self.has_asked |= self.look != look;
        self.look = look;
    }

    /// Has a view come even while the match stands still, since a roster comes only with one.
    pub(super) fn ask_for_roster(&mut self, now: Instant) {
        self.roster.get_or_insert_with(|| RosterFeed::new(now));
        self.has_asked = true;
    }

    pub(super) fn has_news(&self, tick: Tick) -> bool {
        self.has_asked || self.shown != Some(tick)
    }

    /// Whether its link and its share of the server allow a view of this tick.
    pub(super) fn is_ready(&self, now: Instant, tick: Tick, stands_still: bool) -> bool {
        (stands_still || tick >= self.next) && self.window.has_room() && now >= self.rested
    }

    /// Whether the two would get the same view.
    pub(super) fn shares_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.baseline, &other.baseline) && self.look == other.look
    }

    /// The likely size of its next view.
    pub(super) fn expected_bytes(&self, world: &World) -> usize {
        let first = || UNIT_BYTES * world.unit_count().min(self.most(VIEW_UNITS));
        self.last_bytes.unwrap_or_else(first)
    }

    /// The likely work for its next view. The estimate stops soon after it has passed `enough`.
    pub(super) fn expected_work(&self, now: Instant, world: &World, enough: usize) -> usize {
        let bodies = Viewpoint::search_work(&world.view(), self.look.area, enough);
        let is_new = self.has_asked || self.shown.is_none();
        let arrivals = if is_new { bodies } else { 0 };
        let counted = match self.wants_minimap(now) {
            true => world.unit_count(),
            false => 0,
        };
        VIEW_WORK + bodies + ARRIVAL_WORK * arrivals + counted / COUNTED_PER_WORK
    }

    /// Has `batch` make its next view.
    pub(super) fn join(
        &mut self,
        now: Instant,
        client: ClientId,
        step: Option<Step>,
        roster: Option<RosterRequest>,
        batch: &mut Batch,
    ) {
        let minimap = self.wants_minimap(now) || (self.look.minimap && step.is_some());
        if minimap {
            self.minimap_due = now + MINIMAP_EVERY;
        }
        self.baseline = batch.add(Request {
            client,
            from: self.baseline.clone(),
            area: self.look.area,
            most: self.most(step.as_ref().map_or(VIEW_UNITS, |_| STEP_VIEW_UNITS)),
            extras: Extras { minimap, step },
            roster,
        });
        self.shown = Some(batch.tick);
        self.has_asked = false;
    }

    /// Notes that `view` goes out now, and gives its number.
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

    fn wants_minimap(&self, now: Instant) -> bool {
        self.look.minimap && now >= self.minimap_due
    }

    fn most(&self, limit: u32) -> usize {
        self.look.most.map_or(limit, |most| most.min(limit)) as usize
    }
}

/// What a view costs one of its clients.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    /// When the work began.
    pub(super) began: Instant,
    /// In units that stay in view.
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
