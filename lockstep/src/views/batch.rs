//! Makes the views that are due at one tick, each of them once for all who get the same.

use std::sync::Arc;

use phalanx_protocol::{Happening, Roster, View};
use phalanx_sim::view::{Area, Density, EventSamples, VisibleSet};
use phalanx_sim::{Context, StateHash, Tick};

use super::SharedView;
use super::baseline::Baseline;
use super::census::CensusRequest;
use crate::ClientId;

/// A unit that comes into view costs as much as so many that stay.
pub(super) const ARRIVAL_WORK: usize = 4;
/// A unit that stays in view costs as much as so many that are only counted.
pub(super) const COUNTED_PER_WORK: usize = 8;

/// The views of one tick, for players or for spectators. It can be made on any thread.
pub(super) struct Batch {
    pub(super) tick: Tick,
    hash: Option<StateHash>,
    viewports: Vec<Viewport>,
}

/// What one client is to be shown.
pub(super) struct Request {
    pub(super) client: ClientId,
    pub(super) from: Arc<Baseline>,
    pub(super) area: Area,
    pub(super) most: usize,
    pub(super) extras: Extras,
    /// Only a player has a census, and a player shares no view.
    pub(super) census: Option<CensusRequest>,
}

/// What sets apart two views of the same changes.
#[derive(Clone, PartialEq)]
pub(super) struct Extras {
    pub(super) minimap: bool,
    /// Only a seat of a stepped match has a step.
    pub(super) step: Option<Step>,
}

/// What a view tells a seat of a stepped match.
#[derive(Clone, PartialEq)]
pub(super) struct Step {
    pub(super) is_awaited: bool,
    /// The step's events, if an earlier connection has had its view.
    pub(super) events: Option<Vec<Happening>>,
}

/// One viewport of one viewpoint, which is searched once.
struct Viewport {
    /// What its clients have afterwards.
    next: Arc<Baseline>,
    most: usize,
    deltas: Vec<Delta>,
}

/// One view, for all who come from the same baseline.
struct Delta {
    /// The request of the first of them.
    request: Request,
    /// The events are copied, since the baseline goes on gathering them for its clients that are not due.
    events: EventSamples,
    to: Vec<ClientId>,
}

/// A view that is ready to be sent.
pub(crate) struct MadeView {
    pub(crate) view: Arc<SharedView>,
    pub(super) census: Option<Roster>,
    pub(super) to: Vec<ClientId>,
    /// Each client's part of the work, in units that stay in view.
    pub(super) work: usize,
}

impl Batch {
    pub(super) fn new(tick: Tick, hash: Option<StateHash>) -> Self {
        Self {
            tick,
            hash,
            viewports: Vec::new(),
        }
    }

    /// Adds a client's view to the batch, and gives the baseline that the client then has.
    pub(super) fn add(&mut self, request: Request) -> Arc<Baseline> {
        let viewpoint = &request.from.viewpoint;
        let is_same = |viewport: &Viewport| {
            Arc::ptr_eq(&viewport.next.viewpoint, viewpoint)
                && viewport.next.area == request.area
                && viewport.most == request.most
        };
        let index = self.viewports.iter().position(is_same).unwrap_or_else(|| {
            self.viewports.push(Viewport {
                next: Baseline::new(viewpoint.clone(), request.area),
                most: request.most,
                deltas: Vec::new(),
            });
            self.viewports.len() - 1
        });
        let viewport = &mut self.viewports[index];
        let is_same = |delta: &&mut Delta| {
            Arc::ptr_eq(&delta.request.from, &request.from)
                && delta.request.extras == request.extras
        };
        match viewport.deltas.iter_mut().find(is_same) {
            Some(delta) => delta.to.push(request.client),
            None => {
                let events = request.from.events().clone();
                let to = vec![request.client];
                viewport.deltas.push(Delta {
                    request,
                    events,
                    to,
                });
            }
        }
        viewport.next.clone()
    }

    /// Makes the views from `context`, which is of the batch's tick.
    pub(super) fn make(self, context: &Context<'_>) -> Vec<MadeView> {
        let mut made = Vec::new();
        let mut minimap = LastMinimap::default();
        for Viewport { next, most, deltas } in self.viewports {
            let earlier = deltas.iter().find_map(Delta::shown);
            let observe = || next.viewpoint.observe(context, next.area, most, earlier);
            let set = next.shown.get_or_init(observe);
            let clients: usize = deltas.iter().map(|delta| delta.to.len()).sum();
            for delta in deltas {
                let mut view = delta.view(context, set);
                view.hash = self.hash;
                let mut work = comparing_work(set, &view);
                if delta.request.extras.minimap {
                    work += minimap.add_to(&mut view, context, &next);
                }
                let last = delta.shown();
                let census = delta.request.census.as_ref();
                work += census.map_or(0, CensusRequest::work);
                made.push(MadeView {
                    census: census.map(|request| request.make(context, set, last)),
                    view: Arc::new(SharedView::new(view)),
                    work: finding_work(set) / clients + work / delta.to.len(),
                    to: delta.to,
                });
            }
        }
        made
    }
}

impl Delta {
    /// The units that its clients were last shown.
    fn shown(&self) -> Option<&VisibleSet> {
        self.request.from.shown.get()
    }

    fn view(&self, context: &Context<'_>, set: &VisibleSet) -> View {
        let step = self.request.extras.step.as_ref();
        let last = self.shown();
        let mut view = View::of(set.changes(context, last, step.is_some(), &self.events));
        view.awaits_step = step.is_some_and(|step| step.is_awaited);
        if let Some(events) = step.and_then(|step| step.events.clone()) {
            view.events = events;
        }
        view
    }
}

/// Finding the units is about three quarters of a view.
fn finding_work(set: &VisibleSet) -> usize {
    match set.is_overview() {
        true => set.in_view() / COUNTED_PER_WORK,
        false => set.in_view() - set.in_view() / 4,
    }
}

fn comparing_work(set: &VisibleSet, view: &View) -> usize {
    match set.is_overview() {
        true => 0,
        false => set.in_view() / 4 + ARRIVAL_WORK * view.units.len(),
    }
}

/// All spectators have one viewpoint, so a batch of theirs needs one minimap.
#[derive(Default)]
struct LastMinimap(Option<(Arc<Baseline>, Density)>);

impl LastMinimap {
    /// Adds a minimap to `view`, and gives the work that this took.
    fn add_to(&mut self, view: &mut View, context: &Context<'_>, of: &Arc<Baseline>) -> usize {
        if let Some((last, minimap)) = &self.0
            && Arc::ptr_eq(&last.viewpoint, &of.viewpoint)
        {
            view.minimap = Some(minimap.clone());
            return 0;
        }
        let minimap = of.viewpoint.minimap(context);
        let counted: usize = minimap.counts.iter().map(|count| count.2 as usize).sum();
        view.minimap = Some(minimap.clone());
        self.0 = Some((of.clone(), minimap));
        counted / COUNTED_PER_WORK
    }
}
