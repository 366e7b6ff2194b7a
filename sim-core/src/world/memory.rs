//! The memory that a world takes: estimated from its setup, and counted once it is there.

use super::World;
use crate::paths::Paths;
use crate::setup::Setup;

/// What an armed unit of the standard game takes while it marches.
pub(crate) const ENTITY_BYTES: usize = 400;

impl World {
    /// About how many bytes a world takes with so many entities, on the map of a setup that has
    /// passed its check. It builds nothing.
    pub fn estimate_memory(setup: Option<&Setup>, entities: u64) -> u64 {
        entities * ENTITY_BYTES as u64 + setup.map_or(0, Paths::estimate_bytes)
    }

    /// The bytes that the engine keeps for this world: bodies, components, events, commands,
    /// contacts and paths. Whatever a game's values point to is not counted.
    pub fn memory(&self) -> u64 {
        let core = &self.core;
        let tables: u64 = core.tables.iter().map(|table| table.bytes()).sum();
        let bodies = core.space.bytes() + self.crowd.body_bytes() + core.alive.bytes();
        bodies + tables + self.schedule.bytes() + core.contacts.bytes() + core.paths.bytes()
    }
}
