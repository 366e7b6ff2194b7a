//! A copy of a world that another thread can read while the world goes on.

use std::sync::Mutex;

use crate::context::Access;
use crate::world::Core;
use crate::{Context, World};

/// One tick of a world, without its events. It shares the bodies and the components with the world
/// until those change, and copies the index.
pub struct Frozen(Core);

impl Frozen {
    /// All that [`World::view`] gave at its tick, except for the events.
    pub fn view(&self) -> Context<'_> {
        self.0.context(Access::ReadOnly)
    }
}

impl World {
    /// The present tick, to read elsewhere.
    pub fn freeze(&self) -> Frozen {
        let core = &self.core;
        Frozen(Core {
            game: core.game.clone(),
            setup: core.setup.clone(),
            kinds: core.kinds.clone(),
            teams: core.teams.clone(),
            is_starting: false,
            script_meter: Mutex::default(),
            fields: core.fields.clone(),
            prepared: core.prepared.clone(),
            tick: core.tick,
            alive: core.alive.share(),
            tables: core.tables.iter().map(|table| table.share()).collect(),
            space: core.space.share(),
            formations: core.formations.clone(),
            goals: core.goals.clone(),
            traits: core.traits.share(),
            terrain: core.terrain.share(),
            ghosts: core.ghosts.clone(),
            fresh: Vec::new(),
            paths: core.paths.share(),
            collider_set: core.collider_set.clone(),
            contacts: core.contacts.reports_only(),
        })
    }
}
