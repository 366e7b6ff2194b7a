//! What some thin clients have been shown, and what has happened in their viewport since.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use phalanx_protocol::limits::VIEW_EVENTS;
use phalanx_sim::World;
use phalanx_sim::view::{Area, EventRanks, EventSamples, Viewpoint, VisibleSet};

use crate::limits::SPECTATOR_EVENT_TESTS;

/// Clients that got the same view share a baseline, and so can share their next view.
pub(super) struct Baseline {
    pub(super) viewpoint: Arc<Viewpoint>,
    pub(super) area: Area,
    /// The units in that view. It is empty until the view has been made.
    pub(super) shown: OnceLock<VisibleSet>,
    events: Mutex<EventSamples>,
}

impl Baseline {
    pub(super) fn new(viewpoint: Arc<Viewpoint>, area: Area) -> Arc<Self> {
        Arc::new(Self {
            viewpoint,
            area,
            shown: OnceLock::new(),
            events: Mutex::default(),
        })
    }

    /// A panic ends the match, so a poisoned lock guards nothing that is still in use.
    pub(super) fn events(&self) -> MutexGuard<'_, EventSamples> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Adds each tick's events to some distinct baselines.
pub(super) struct EventRecorder {
    baselines: Vec<Arc<Baseline>>,
    /// How many events of one type each baseline keeps for its next view.
    kept: usize,
    /// How many events of one type each baseline is offered in a tick.
    offered: usize,
}

impl EventRecorder {
    pub(super) fn for_players(baselines: Vec<Arc<Baseline>>, kept: usize) -> Self {
        Self {
            baselines,
            kept,
            offered: usize::MAX,
        }
    }

    /// However many viewports spectators have, together they cost a tick a bounded time.
    pub(super) fn for_spectators(mut baselines: Vec<Arc<Baseline>>) -> Self {
        baselines.sort_unstable_by_key(Arc::as_ptr);
        baselines.dedup_by_key(|baseline| Arc::as_ptr(baseline));
        Self {
            offered: (SPECTATOR_EVENT_TESTS / baselines.len().max(1)).max(VIEW_EVENTS),
            baselines,
            kept: VIEW_EVENTS,
        }
    }

    pub(super) fn record(&self, world: &World) {
        if self.baselines.is_empty() {
            return;
        }
        let context = &world.view();
        let mut ranks = EventRanks::of(context);
        ranks.truncate(self.offered);
        for baseline in &self.baselines {
            let samples = &mut baseline.events();
            let viewpoint = &baseline.viewpoint;
            viewpoint.note_events(context, baseline.area, &ranks, self.kept, samples);
        }
    }
}
