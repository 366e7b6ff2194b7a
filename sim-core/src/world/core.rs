//! What systems see: the rules, and all of the state but the allocator.

use std::any::Any;
use std::sync::{Arc, RwLockReadGuard};

use crate::collision::{Contacts, Members, Things};
use crate::entity::{self, Alive, Components, Table};
use crate::game::COLLIDERS;
use crate::goals::Goals;
use crate::kinds::Kinds;
use crate::paths::Paths;
use crate::runtime::Workers;
use crate::setup::Setup;
use crate::space::Space;
use crate::{Collider, Game, Runtime, Store, Tick};

pub(crate) struct Core {
    pub game: Game,
    pub setup: Arc<Setup>,
    pub kinds: Arc<Kinds>,
    /// The values of the game's fields, in the order of their types.
    pub fields: Arc<[Box<dyn Any + Send + Sync>]>,
    pub prepared: Arc<[Box<dyn Any + Send + Sync>]>,

    pub tick: Tick,
    pub alive: Store<Alive>,
    pub tables: Vec<Box<dyn Table>>,
    pub space: Space,
    pub goals: Goals,
    pub paths: Paths,
    pub members: Members,
    pub contacts: Contacts,
}

fn colliders(tables: &[Box<dyn Table>]) -> RwLockReadGuard<'_, Store<Collider>> {
    let table: &dyn Any = &*tables[usize::from(COLLIDERS)];
    entity::read(
        &table
            .downcast_ref::<Components<Collider>>()
            .expect("colliders are registered second")
            .store,
    )
}

impl Core {
    pub(super) fn new(game: &Game, setup: Arc<Setup>, runtime: &Runtime) -> Self {
        let rules = &game.0;
        let kinds = Kinds::new(&setup);
        let watched = |id| rules.hooks.iter().any(|hook| hook.id == id);
        Self {
            game: game.clone(),
            fields: rules
                .fields
                .iter()
                .map(|field| (field.resolve)(field.scope, &setup))
                .collect(),
            prepared: rules
                .preparations
                .iter()
                .map(|prepare| prepare(&setup))
                .collect(),
            tick: Tick(0),
            alive: Store::new(),
            tables: rules
                .tables
                .iter()
                .map(|table| (table.new)(watched(table.id)))
                .collect(),
            space: Space::new(setup.map.size(), &kinds, runtime),
            goals: Goals::default(),
            paths: Paths::default(),
            members: Members::default(),
            contacts: Contacts::default(),
            kinds: Arc::new(kinds),
            setup,
        }
    }

    pub fn things(&self) -> Things<'_> {
        Things {
            space: &self.space,
            kinds: &self.kinds,
            members: &self.members,
        }
    }

    pub fn colliders(&self) -> RwLockReadGuard<'_, Store<Collider>> {
        colliders(&self.tables)
    }

    /// The same, without the cost of a lock.
    #[inline]
    pub fn colliders_mut(&mut self) -> &Store<Collider> {
        let table: &mut dyn Any = &mut *self.tables[usize::from(COLLIDERS)];
        entity::own(
            &mut table
                .downcast_mut::<Components<Collider>>()
                .expect("colliders are registered second")
                .store,
        )
    }

    pub fn settle_members(&mut self) {
        if !self.members.is_settled() {
            self.members
                .settle(&colliders(&self.tables), &self.space, &self.kinds);
        }
    }

    /// Brings the paths up to date with the static bodies.
    pub fn resurvey(&mut self, workers: Workers) {
        let things = Things {
            space: &self.space,
            kinds: &self.kinds,
            members: &self.members,
        };
        self.paths.resurvey(&self.setup.map, things, workers);
    }
}
