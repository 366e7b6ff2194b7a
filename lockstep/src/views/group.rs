//! The feeds of all thin players, or of all thin spectators, and which of them are due a view.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use phalanx_sim::view::Viewpoint;
use phalanx_sim::{Tick, World};

use super::ViewFeed;
use super::baseline::Baseline;
use crate::ClientId;
use crate::limits::VIEW_BYTES_AT_ONCE;

/// When a group's clients get views.
#[derive(Clone, Copy)]
pub(crate) enum Cadence {
    /// As often as each client's link and its share of the server allow.
    Timed {
        /// Whether no further tick may come soon, so that this one is worth a view in any case.
        stands_still: bool,
    },
    /// Once after each step. A view gives out ids, so no view of a stepping seat depends on time.
    EachStep { ends_step: bool },
}

impl Cadence {
    pub(crate) fn is_stepping(self) -> bool {
        matches!(self, Self::EachStep { .. })
    }

    /// Whether another view is likely to follow soon.
    pub(super) fn flows(self) -> bool {
        matches!(self, Self::Timed { stands_still } if !stands_still)
    }
}

#[derive(Default)]
pub(super) struct FeedGroup {
    pub(super) feeds: BTreeMap<ClientId, ViewFeed>,
    /// Whether a job is making their views.
    pub(super) is_busy: bool,
}

impl FeedGroup {
    /// The first baseline of a new spectator. All have the same ids, so that they can share views.
    pub(super) fn shared_baseline(&self, world: &World) -> Arc<Baseline> {
        if let Some(newcomer) = self.feeds.values().find(|feed| feed.pacer.shown.is_none()) {
            return newcomer.baseline.clone();
        }
        let viewpoint = match self.feeds.values().next() {
            Some(feed) => feed.baseline.viewpoint.clone(),
            None => Arc::new(Viewpoint::new(world, None)),
        };
        Baseline::new(viewpoint, None)
    }

    pub(super) fn baselines(&self) -> Vec<Arc<Baseline>> {
        Vec::from_iter(self.feeds.values().map(|feed| feed.baseline.clone()))
    }

    /// The clients that are due a view of `world`. If that `is_last`, all are who lack it.
    ///
    /// Whoever has waited longest comes first, and the rest wait once the network has enough.
    pub(super) fn due(
        &self,
        now: Instant,
        world: &World,
        cadence: Cadence,
        is_last: bool,
    ) -> Vec<ClientId> {
        let tick = world.tick();
        let is_due = |feed: &ViewFeed| match cadence {
            _ if !feed.pacer.has_news(tick) || feed.has_end() => false,
            _ if is_last => true,
            Cadence::EachStep { ends_step } => ends_step && feed.pacer.shown != Some(tick),
            Cadence::Timed { stands_still } => feed
                .pacer
                .due(tick, stands_still)
                .is_some_and(|due| now >= due),
        };
        let mut due = Vec::from_iter(self.feeds.iter().filter(|(_, feed)| is_due(feed)));
        due.sort_by_key(|(_, feed)| feed.pacer.shown);
        let mut bytes = 0;
        let fitting = due.into_iter().take_while(|(_, feed)| {
            let has_room = cadence.is_stepping() || bytes < VIEW_BYTES_AT_ONCE;
            bytes += feed.expected_bytes(world);
            has_room
        });
        fitting.map(|(&client, _)| client).collect()
    }

    /// Gives the clients that have just had the view of the `last` tick, and are to be sent the end.
    pub(super) fn finish(&mut self, last: Tick) -> Vec<ClientId> {
        let feeds = self.feeds.iter_mut();
        feeds
            .filter_map(|(&client, feed)| feed.reaches_end(last).then_some(client))
            .collect()
    }
}
