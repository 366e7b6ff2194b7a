//! The state in the middle of a step. Like a snapshot, it shares its memory with the world.

use std::sync::Arc;

use crate::collision::Pairs;
use crate::entity::{Alive, Allocator, Table};
use crate::game::{Registry, Role, TableType};
use crate::goals::GoalTable;
use crate::paths::PathCacheState;
use crate::space::Arena;
use crate::state::Value;
use crate::world::Core;
use crate::world::{Comparable, differences};
use crate::{Body, Divergence, Entity, Store, Tick};

#[derive(Clone)]
pub(super) struct MidTickSnapshot {
    structure: Arc<Structure>,
    tables: Vec<Arc<dyn Table>>,
}

/// What only the engine changes.
struct Structure {
    alive: Store<Alive>,
    arenas: Vec<Arc<Arena>>,
    tick: Tick,
    allocator: Allocator,
    goals: GoalTable,
    /// The path cache's state with its hash, since it is large and seldom changes within a step.
    paths: (u64, Arc<PathCacheState>),
    contacts: Pairs,
}

impl MidTickSnapshot {
    pub fn of(core: &Core, allocator: &Allocator, earlier: Option<&Self>) -> Self {
        let hash = core.paths.hash();
        let paths = earlier
            .map(|snapshot| snapshot.structure.paths.clone())
            .filter(|paths| paths.0 == hash);
        let regions = core.space.regions.iter();
        let structure = Structure {
            alive: core.alive.share(),
            arenas: regions.map(|region| region.arena.clone()).collect(),
            tick: core.tick,
            allocator: allocator.clone(),
            goals: core.goals.table().clone(),
            paths: paths.unwrap_or_else(|| (hash, Arc::new(core.paths.cache_state()))),
            contacts: core.contacts.pairs(),
        };
        Self {
            structure: Arc::new(structure),
            tables: core.tables.iter().map(|t| t.share().into()).collect(),
        }
    }

    /// Takes anew the tables that may have been written.
    pub fn renew_tables(&mut self, core: &Core, is_written: impl Fn(&TableType) -> bool) {
        for (number, known) in core.game.0.tables.iter().enumerate() {
            if known.role != Role::Event && is_written(known) {
                self.tables[number] = core.tables[number].share().into();
            }
        }
    }

    /// As [`World::diff`](crate::World::diff).
    pub fn diff(&self, other: &Self, registry: &Registry, most: usize) -> Vec<Divergence> {
        differences(&self.indexed(registry), &other.indexed(registry), most)
    }

    fn indexed<'a>(&'a self, registry: &'a Registry) -> Indexed<'a> {
        let arenas = self.structure.arenas.iter();
        let mut bodies: Vec<&Body> = arenas.flat_map(|arena| arena.iter()).collect();
        bodies.sort_unstable_by_key(|body| body.entity);
        Indexed {
            snapshot: self,
            registry,
            bodies,
        }
    }
}

/// A snapshot whose bodies can be looked up.
struct Indexed<'a> {
    snapshot: &'a MidTickSnapshot,
    registry: &'a Registry,
    /// By entity.
    bodies: Vec<&'a Body>,
}

impl Comparable for Indexed<'_> {
    fn alive(&self) -> &Store<Alive> {
        &self.snapshot.structure.alive
    }

    fn body(&self, entity: Entity) -> Option<&Body> {
        let index = self.bodies.binary_search_by_key(&entity, |b| b.entity);
        index.ok().map(|index| self.bodies[index])
    }

    fn named(&self, role: Role, entity: Entity) -> impl Iterator<Item = (&'static str, Value)> {
        let tables = self.registry.tables.iter().zip(&self.snapshot.tables);
        tables
            .filter(move |(known, _)| known.role == role)
            .filter_map(move |(known, table)| Some((known.name, table.value_of(entity)?)))
    }

    fn engine(&self) -> Value {
        let structure = &*self.snapshot.structure;
        Value::Record(vec![
            ("tick", Value::of(&structure.tick)),
            ("allocator", Value::of(&structure.allocator)),
            ("goals", Value::of(&structure.goals)),
            ("paths", Value::of(&*structure.paths.1)),
            ("contacts", Value::of(&structure.contacts)),
        ])
    }
}
