//! The state in the middle of a step. Like a snapshot, it shares its memory with the world.

use std::sync::Arc;

use crate::collision::Pairs;
use crate::entity::{Alive, Allocator, Table};
use crate::game::{Role, Rules, TableType};
use crate::goals::Aims;
use crate::paths::Ledger;
use crate::space::Arena;
use crate::state::Value;
use crate::world::Core;
use crate::world::diff::{Comparable, differences};
use crate::{Body, Divergence, Entity, Store, Tick};

#[derive(Clone)]
pub(super) struct Still {
    structure: Arc<Structure>,
    tables: Vec<Arc<dyn Table>>,
}

/// What only the engine changes.
struct Structure {
    alive: Store<Alive>,
    arenas: Vec<Arc<Arena>>,
    tick: Tick,
    allocator: Allocator,
    goals: Aims,
    /// With its hash, since it is large and seldom changes within a step.
    paths: (u64, Arc<Ledger>),
    contacts: Pairs,
}

impl Still {
    pub fn of(core: &Core, allocator: &Allocator, earlier: Option<&Self>) -> Self {
        let hash = core.paths.hash();
        let paths = earlier
            .map(|still| still.structure.paths.clone())
            .filter(|paths| paths.0 == hash);
        let regions = core.space.regions.iter();
        let structure = Structure {
            alive: core.alive.share(),
            arenas: regions.map(|region| region.arena.clone()).collect(),
            tick: core.tick,
            allocator: allocator.clone(),
            goals: core.goals.aims().clone(),
            paths: paths.unwrap_or_else(|| (hash, Arc::new(core.paths.ledger()))),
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
    pub fn diff(&self, other: &Self, rules: &Rules, most: usize) -> Vec<Divergence> {
        differences(&self.indexed(rules), &other.indexed(rules), most)
    }

    fn indexed<'a>(&'a self, rules: &'a Rules) -> Indexed<'a> {
        let arenas = self.structure.arenas.iter();
        let mut bodies: Vec<&Body> = arenas.flat_map(|arena| arena.iter()).collect();
        bodies.sort_unstable_by_key(|body| body.entity);
        Indexed {
            still: self,
            rules,
            bodies,
        }
    }
}

/// A still whose bodies can be looked up.
struct Indexed<'a> {
    still: &'a Still,
    rules: &'a Rules,
    /// By entity.
    bodies: Vec<&'a Body>,
}

impl Comparable for Indexed<'_> {
    fn alive(&self) -> &Store<Alive> {
        &self.still.structure.alive
    }

    fn body(&self, entity: Entity) -> Option<&Body> {
        let place = self.bodies.binary_search_by_key(&entity, |b| b.entity);
        place.ok().map(|place| self.bodies[place])
    }

    fn named(&self, role: Role, entity: Entity) -> impl Iterator<Item = (&'static str, Value)> {
        let tables = self.rules.tables.iter().zip(&self.still.tables);
        tables
            .filter(move |(known, _)| known.role == role)
            .filter_map(move |(known, table)| Some((known.name, table.value_of(entity)?)))
    }

    fn engine(&self) -> Value {
        let structure = &*self.still.structure;
        Value::Record(vec![
            ("tick", Value::of(&structure.tick)),
            ("allocator", Value::of(&structure.allocator)),
            ("goals", Value::of(&structure.goals)),
            ("paths", Value::of(&*structure.paths.1)),
            ("contacts", Value::of(&structure.contacts)),
        ])
    }
}
