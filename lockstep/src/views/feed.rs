//! One thin client's feed: what it has asked for, and when it is due another view.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::limits::{STEP_VIEW_UNITS, VIEW_UNITS};
use phalanx_protocol::{Dismissal, Look, ServerMessage, View};
use phalanx_sim::view::Viewpoint;
use phalanx_sim::{Tick, World};

use super::baseline::{Baseline, EventRecorder};
use super::batch::{ARRIVAL_WORK, Batch, COUNTED_PER_WORK, Extras, Request, Step};
use super::census::{CensusFeed, CensusRequest};
use super::window::Window;
use crate::ClientId;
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
const UNIT_BYTES: usize = 32;
/// About what a count in an overview takes.
const COUNT_BYTES: usize = 8;
/// Sending any view and reading its answer cost the server as much as so many bytes more.
const MESSAGE_BYTES: usize = 1200;
/// Even an empty view takes as long as so many units do.
const VIEW_WORK: usize = 32;

/// The views of one thin client: its viewport, what it has been shown, and how fast it answers.
///
/// A match makes the views of all its feeds together. A feed also works alone, to show any
/// [`World`] to one client: call [`record_events`](Self::record_events) after each tick, and send
/// what [`poll_view`](Self::poll_view) gives.
pub struct ViewFeed {
    pub(super) baseline: Arc<Baseline>,
    pub(crate) window: Window,
    look: Look,
    /// Only an interactive player's squads are counted.
    pub(super) census: Option<CensusFeed>,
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
    last_bytes: Option<usize>,
    end_sent: bool,
}

impl ViewFeed {
    /// A feed that has shown nothing yet, and sees what `viewpoint` sees.
    pub fn new(now: Instant, viewpoint: Arc<Viewpoint>) -> Self {
        Self::from_baseline(now, Baseline::new(viewpoint, None))
    }

    /// Makes the next view a complete one from `viewpoint`, as after a seek. The viewport and the
    /// numbering of the views go on.
    pub fn restart(&mut self, now: Instant, viewpoint: Arc<Viewpoint>) {
        self.restart_from(now, Baseline::new(viewpoint, None));
    }

    /// The sight and the ids of its views.
    pub fn viewpoint(&self) -> &Arc<Viewpoint> {
        &self.baseline.viewpoint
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

    /// Keeps the events of the tick that `world` has just simulated, for the next view.
    pub fn record_events(&self, world: &World) {
        EventRecorder::for_spectators(vec![self.baseline.clone()]).record(world);
    }

    /// From when the client may have a view of `tick`, unless it needs none or has to answer first.
    /// A large view is followed by some ticks without one, unless the world `stands_still`.
    pub fn due(&self, tick: Tick, stands_still: bool) -> Option<Instant> {
        let is_wanted = self.has_news(tick) && (stands_still || tick >= self.next);
        (is_wanted && self.window.has_room()).then_some(self.rested)
    }

    /// Makes a view of `world` on this thread, if one is [due](Self::due).
    pub fn poll_view(
        &mut self,
        now: Instant,
        world: &World,
        stands_still: bool,
    ) -> Option<ServerMessage> {
        self.due(world.tick(), stands_still)
            .filter(|&due| now >= due)?;
        if stands_still {
            // No later view will replace an old minimap.
            self.minimap_due = now;
        }
        let mut batch = Batch::new(world.tick(), Some(world.hash()));
        self.join(now, ClientId(0), None, None, &mut batch);
        let made = batch.make(&world.view()).pop()?;
        let cost = Cost {
            began: now,
            work: made.work,
            sharers: 1,
            tick_rate: world.setup().tick_rate.into(),
        };
        Some(made.view.numbered(self.send(now, made.view.view(), cost)))
    }

    pub(super) fn from_baseline(now: Instant, baseline: Arc<Baseline>) -> Self {
        Self {
            baseline,
            window: Window::default(),
            look: Look::default(),
            census: None,
            has_asked: false,
            shown: None,
            next: Tick(0),
            rested: now,
            minimap_due: now,
            last_bytes: None,
            end_sent: false,
        }
    }

    pub(super) fn restart_from(&mut self, now: Instant, baseline: Arc<Baseline>) {
        let old = mem::replace(self, Self::from_baseline(now, baseline));
        self.window = old.window;
        self.look = old.look;
    }

    pub(crate) fn has_end(&self) -> bool {
        self.end_sent
    }

    /// Says, only once, that the `last` tick has been shown and the end is to follow.
    pub(super) fn reaches_end(&mut self, last: Tick) -> bool {
        self.shown == Some(last) && !mem::replace(&mut self.end_sent, true)
    }

    pub(super) fn has_news(&self, tick: Tick) -> bool {
        self.has_asked || self.shown != Some(tick)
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
        census: Option<CensusRequest>,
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
            census,
        });
        self.shown = Some(batch.tick);
        self.has_asked = false;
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
