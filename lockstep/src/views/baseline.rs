//! What some thin clients have been shown, and what has happened in their viewport since.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use phalanx_sim::Context;
use phalanx_sim::view::{Area, EventRanks, EventSamples, Viewpoint, VisibleSet};

use crate::limits::SPECTATOR_EVENT_TESTS;

/// Clients that got the same view share one, and so can share their next view.
pub(crate) struct Baseline {
    pub(super) viewpoint: Arc<Viewpoint>,
    pub(super) area: Area,
    /// There is none until their first view has been made.
    pub(super) shown: OnceLock<VisibleSet>,
    events: Mutex<EventSamples>,
}

impl Baseline {
    pub(crate) fn new(viewpoint: Arc<Viewpoint>, area: Area) -> Arc<Self> {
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

/// Distinct baselines, which are told each step's events.
pub(crate) struct EventTakers {
    baselines: Vec<Arc<Baseline>>,
    /// How many events of one type each keeps for its next view.
    kept: usize,
    /// How many of one type each is offered in a step.
    offered: usize,
}

impl EventTakers {
    pub(super) fn of_players(baselines: Vec<Arc<Baseline>>, kept: usize) -> Self {
        Self {
            baselines,
            kept,
            offered: usize::MAX,
        }
    }

    /// However many viewports spectators have, together they cost a step a bounded time.
    pub(super) fn of_spectators(mut baselines: Vec<Arc<Baseline>>, kept: usize) -> Self {
        baselines.sort_unstable_by_key(Arc::as_ptr);
        baselines.dedup_by_key(|baseline| Arc::as_ptr(baseline));
        Self {
            offered: (SPECTATOR_EVENT_TESTS / baselines.len().max(1)).max(kept),
            baselines,
            kept,
        }
    }

    pub(crate) fn note_step(&self, context: &Context<'_>) {
        if self.baselines.is_empty() {
            return;
        }
        let mut ranks = EventRanks::of(context);
        ranks.truncate(self.offered);
        for baseline in &self.baselines {
            let samples = &mut baseline.events();
            let viewpoint = &baseline.viewpoint;
            viewpoint.note_events(context, baseline.area, &ranks, self.kept, samples);
        }
    }
}
