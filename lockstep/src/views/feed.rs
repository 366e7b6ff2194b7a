//! One thin client's feed: what it has been shown, and what its next view is likely to cost.

use std::mem;
use std::sync::Arc;
use std::time::Instant;

use phalanx_protocol::limits::{STEP_VIEW_UNITS, VIEW_UNITS};
use phalanx_sim::view::Viewpoint;
use phalanx_sim::{Tick, World};

use super::baseline::Baseline;
use super::batch::{ARRIVAL_WORK, Batch, COUNTED_PER_WORK, Extras, Request, Step};
use super::census::{CensusFeed, CensusRequest};
use super::pacer::{UNIT_BYTES, ViewPacer};
use crate::ClientId;

/// Even an empty view takes as long as so many units do.
const VIEW_WORK: usize = 32;

/// The views of one thin client of a match, which makes those of all its feeds together.
pub(crate) struct ViewFeed {
    pub(super) baseline: Arc<Baseline>,
    pub(crate) pacer: ViewPacer,
    /// Only an interactive player's squads are counted.
    pub(super) census: Option<CensusFeed>,
    end_sent: bool,
}

impl ViewFeed {
    pub(super) fn from_baseline(now: Instant, baseline: Arc<Baseline>) -> Self {
        Self {
            baseline,
            pacer: ViewPacer::new(now),
            census: None,
            end_sent: false,
        }
    }

    /// Makes the next view a complete one from `baseline`.
    pub(super) fn restart_from(&mut self, now: Instant, baseline: Arc<Baseline>) {
        self.baseline = baseline;
        self.pacer.restart(now);
        self.census = None;
        self.end_sent = false;
    }

    pub(crate) fn has_end(&self) -> bool {
        self.end_sent
    }

    /// Says, only once, that the `last` tick has been shown and the end is to follow.
    pub(super) fn reaches_end(&mut self, last: Tick) -> bool {
        self.pacer.shown == Some(last) && !mem::replace(&mut self.end_sent, true)
    }

    /// Whether the two would get the same view.
    pub(super) fn shares_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.baseline, &other.baseline) && self.pacer.look == other.pacer.look
    }

    /// The likely size of its next view.
    pub(super) fn expected_bytes(&self, world: &World) -> usize {
        let first = || UNIT_BYTES * world.unit_count().min(self.most(VIEW_UNITS));
        self.pacer.last_bytes.unwrap_or_else(first)
    }

    /// The likely work for its next view. The estimate stops soon after it has passed `enough`.
    pub(super) fn expected_work(&self, now: Instant, world: &World, enough: usize) -> usize {
        let pacer = &self.pacer;
        let bodies = Viewpoint::search_work(&world.view(), pacer.look.area, enough);
        let is_new = pacer.has_asked || pacer.shown.is_none();
        let arrivals = if is_new { bodies } else { 0 };
        let counted = match pacer.wants_minimap(now) {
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
        let look = self.pacer.begin(now, batch.tick, step.is_some());
        let minimap = look.minimap;
        self.baseline = batch.add(Request {
            client,
            from: self.baseline.clone(),
            area: look.area,
            most: self.most(step.as_ref().map_or(VIEW_UNITS, |_| STEP_VIEW_UNITS)),
            extras: Extras { minimap, step },
            census,
        });
    }

    fn most(&self, limit: u32) -> usize {
        self.pacer.look.most.map_or(limit, |most| most.min(limit)) as usize
    }
}
