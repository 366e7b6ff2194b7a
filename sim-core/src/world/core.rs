//! What systems see: the rules, and all of the state but the allocator.

use std::any::Any;
use std::sync::{Arc, RwLockReadGuard};

use crate::collision::{ColliderSet, CollisionScene, Contacts};
use crate::context::Access;
use crate::entity::{self, Alive, Table};
use crate::game::COLLIDERS;
use crate::goals::Goals;
use crate::kinds::Kinds;
use crate::paths::Paths;
use crate::runtime::Workers;
use crate::setup::Setup;
use crate::space::Space;
use crate::{Collider, Context, Game, Runtime, Store, Tick};

/// The part of a [`World`](crate::World) that a [`Context`] can reach.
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
    pub collider_set: ColliderSet,
    pub contacts: Contacts,
}

impl Core {
    pub(super) fn new(game: &Game, setup: Arc<Setup>, runtime: &Runtime) -> Self {
        let registry = &game.0;
        let kinds = Kinds::new(&setup);
        let fields = registry.fields.iter();
        let fields = fields.map(|field| (field.resolve)(field.scope, &setup));
        let prepared = registry.preparations.iter().map(|prepare| prepare(&setup));
        let tables = registry.tables.iter();
        let tables = tables.map(|table| (table.new)(!table.hooks.is_empty()));
        Self {
            game: game.clone(),
            fields: fields.collect(),
            prepared: prepared.collect(),
            tick: Tick(0),
            alive: Store::new(),
            tables: tables.collect(),
            space: Space::new(setup.map.size(), &kinds, runtime),
            goals: Goals::default(),
            paths: Paths::default(),
            collider_set: ColliderSet::default(),
            contacts: Contacts::default(),
            kinds: Arc::new(kinds),
            setup,
        }
    }

    #[inline]
    pub fn context<'a>(&'a self, access: Access<'a>) -> Context<'a> {
        Context { core: self, access }
    }

    pub fn collision(&self) -> CollisionScene<'_> {
        CollisionScene {
            space: &self.space,
            kinds: &self.kinds,
            collider_set: &self.collider_set,
        }
    }

    pub fn colliders(&self) -> RwLockReadGuard<'_, Store<Collider>> {
        entity::read(&self.tables[COLLIDERS.index()].components().store)
    }

    /// The colliders, without the cost of a lock.
    #[inline]
    pub fn colliders_mut(&mut self) -> &Store<Collider> {
        entity::own(&mut self.tables[COLLIDERS.index()].components_mut().store)
    }

    pub fn update_collider_set(&mut self) {
        if !self.collider_set.is_up_to_date() {
            let colliders = entity::own(&mut self.tables[COLLIDERS.index()].components_mut().store);
            self.collider_set
                .apply_changes(colliders, &self.space, &self.kinds);
        }
    }

    /// Brings the paths up to date with the static bodies.
    pub fn update_path_graphs(&mut self, workers: Workers) {
        let collision = CollisionScene {
            space: &self.space,
            kinds: &self.kinds,
            collider_set: &self.collider_set,
        };
        self.paths
            .update_path_graphs(&self.setup.map, collision, workers);
    }
}
