//! A copy of the state that shares its memory with the world, for snapshots, traces and diffs.

use std::sync::Arc;

use super::Core;
use crate::collision::Pairs;
use crate::entity::{Alive, Allocator, Table};
use crate::formations::Formations;
use crate::game::{Role, TableId};
use crate::goals::GoalTable;
use crate::paths::PathCacheState;
use crate::sight::Ghost;
use crate::space::Arena;
use crate::state::{
    DeclaredField, DeclaredRecord, DecodeError, DefaultOf, LayoutId, Layouts, Reader, Visitor,
};
use crate::terrain::SavedTerrain;
use crate::traits::{SavedTraits, Traits};
use crate::{Body, Entity, Game, State, Store, Tick};

/// The whole state at one moment, which may lie within a step.
#[derive(Clone)]
pub(crate) struct SharedState {
    pub game: Game,
    pub(super) engine: Arc<EngineState>,
    pub(super) tables: Vec<Arc<dyn Table>>,
}

/// What only the engine changes.
pub(super) struct EngineState {
    pub globals: Globals,
    pub alive: Store<Alive>,
    arenas: Vec<Arc<Arena>>,
    pub traits: Traits,
    /// Only a copy that follows another has this, since a snapshot need not pay for it.
    paths_hash: Option<u64>,
}

/// The state that is kept once, and not by entity.
#[derive(Clone, Debug, State)]
pub(super) struct Globals {
    pub tick: Tick,
    pub allocator: Allocator,
    pub goals: GoalTable,
    pub paths: Arc<PathCacheState>,
    pub contacts: Pairs,
    #[state(default)]
    pub terrain: SavedTerrain,
    #[state(default)]
    pub ghosts: Vec<Ghost>,
    #[state(default)]
    pub formations: Formations,
}

impl State for Arc<PathCacheState> {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        (**self).visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        PathCacheState::read(reader).map(Self::new)
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        PathCacheState::layout(layouts)
    }
}

/// The layout of what a snapshot holds between its hash and its tables.
pub(crate) fn engine_layout(layouts: &mut Layouts) -> LayoutId {
    layouts.of_struct::<EngineState>(None, |it| DeclaredRecord {
        name: "EngineState".into(),
        renamed_from: &[],
        fields: vec![
            DeclaredField::plain("globals".into(), Globals::layout(it)),
            DeclaredField::plain("alive".into(), Vec::<(Entity, Alive)>::layout(it)),
            DeclaredField::plain("bodies".into(), Vec::<Body>::layout(it)),
            DeclaredField {
                default: DefaultOf::<SavedTraits>::MAKE,
                ..DeclaredField::plain("traits".into(), SavedTraits::layout(it))
            },
        ],
    })
}

impl SharedState {
    /// The path cache is large and seldom changes within a step, so `earlier` lends its copy if it can.
    pub fn of(core: &Core, allocator: &Allocator, earlier: Option<&Self>) -> Self {
        // Without `..`, so that a new field doesn't compile until it is saved or called a rule.
        let Core {
            game,
            setup: _,
            kinds: _,
            teams: _,
            fields: _,
            prepared: _,
            is_starting: _,
            script_meter: _,
            tick,
            alive,
            tables,
            space,
            traits,
            terrain,
            ghosts,
            fresh: _,
            goals,
            formations,
            paths,
            collider_set: _,
            contacts,
        } = core;
        let paths_hash = earlier.map(|_| paths.hash());
        let paths = match earlier.map(|earlier| &earlier.engine) {
            Some(earlier) if earlier.paths_hash == paths_hash => earlier.globals.paths.clone(),
            _ => Arc::new(paths.cache_state()),
        };
        let arenas = space.regions.iter().map(|region| region.arena.clone());
        let engine = EngineState {
            globals: Globals {
                tick: *tick,
                allocator: allocator.clone(),
                goals: goals.table().clone(),
                paths,
                contacts: contacts.pairs(),
                terrain: terrain.saved(),
                ghosts: ghosts.all().to_vec(),
                formations: formations.clone(),
            },
            alive: alive.share(),
            arenas: arenas.collect(),
            traits: traits.share(),
            paths_hash,
        };
        Self {
            game: game.clone(),
            engine: Arc::new(engine),
            tables: tables.iter().map(|table| table.share().into()).collect(),
        }
    }

    /// Takes anew the tables that may have been written.
    pub fn renew_tables(&mut self, core: &Core, is_written: impl Fn(TableId) -> bool) {
        for (number, known) in core.game.0.tables.iter().enumerate() {
            if known.role != Role::Event && is_written(known.id) {
                self.tables[number] = core.tables[number].share().into();
            }
        }
    }

    /// Every body, in the order of entities.
    pub(super) fn bodies(&self) -> Vec<&Body> {
        let mut bodies = Vec::from_iter(self.engine.arenas.iter().flat_map(|arena| arena.iter()));
        bodies.sort_by_cached_key(|body| body.entity.index);
        bodies
    }
}
