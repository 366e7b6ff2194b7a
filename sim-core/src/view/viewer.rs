//! Remembers what one client has been shown, and finds what has changed since.

use super::{Area, Changes, EventRanks, EventSamples, Viewpoint, VisibleSet};
use crate::{PlayerId, World};

/// The views of a client that shares them with nobody.
///
/// Use it with one match's world only, at ticks that never fall.
pub struct Viewer {
    /// What the client can see, and its ids for units.
    pub viewpoint: Viewpoint,
    /// Its viewport.
    pub area: Area,
    /// What the client was last shown. There is nothing while it knows nothing.
    shown: Option<VisibleSet>,
    events: EventSamples,
}

impl Viewer {
    /// The view of a player's team, or else of a spectator, on the whole map.
    pub fn new(world: &World, player: Option<PlayerId>) -> Self {
        Self {
            viewpoint: Viewpoint::new(world, player),
            area: None,
            shown: None,
            events: EventSamples::default(),
        }
    }

    /// Keeps the last step's events for the next changes, up to `most` of each type. Call it after each step.
    pub fn note_events(&mut self, world: &World, most: usize) {
        let context = &world.view();
        let ranks = EventRanks::of(context);
        let events = &mut self.events;
        self.viewpoint
            .note_events(context, self.area, &ranks, most, events);
    }

    /// What has changed since the last call. With more than `most` units in view, it lists none.
    pub fn changes(&mut self, world: &World, most: usize) -> Changes {
        let context = &world.view();
        let last = self.shown.take();
        let now = self
            .viewpoint
            .observe(context, self.area, most, last.as_ref());
        let events = std::mem::take(&mut self.events);
        let changes = now.changes(context, last.as_ref(), false, &events);
        self.shown = Some(now);
        changes
    }
}
