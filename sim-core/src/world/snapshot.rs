//! Snapshots: the whole state, taken cheaply, encoded elsewhere, and checked when restored.

mod soundness;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::sync::Arc;

use super::{Core, Divergence, World};
use crate::collision::{Contacts, Pairs};
use crate::entity::{Alive, Allocator, Table};
use crate::goals::{GoalTable, Goals};
use crate::paths::PathCacheState;
use crate::setup::{Domain, Setup, SetupError};
use crate::space::Arena;
use crate::state::{DecodeError, Reader, Value, Visitor, Writer};
use crate::{Body, Entity, Game, RULES_VERSION, Runtime, State, StateHash, Store, Tick, limits};

/// What a snapshot must agree on with the world that it is restored into.
#[derive(Clone, Debug, PartialEq, Eq, State)]
struct Header {
    rules: u32,
    game: (String, u32),
    /// The name and version of each component, resource and event.
    tables: Vec<(String, u32)>,
    setup: u64,
}

/// The state that is kept once, and not by entity.
#[derive(Clone, Debug, State)]
struct Globals {
    tick: Tick,
    allocator: Allocator,
    goals: GoalTable,
    paths: PathCacheState,
    contacts: Pairs,
}

/// A world's state at one tick. It shares memory with the world until either changes, so taking one
/// is cheap, and it can be encoded on another thread.
pub struct Snapshot {
    game: Game,
    header: Header,
    hash: StateHash,
    globals: Globals,
    alive: Store<Alive>,
    arenas: Vec<Arc<Arena>>,
    tables: Vec<Box<dyn Table>>,
}

/// Bytes that no world can be restored from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RestoreError {
    /// The setup fails its check.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The bytes are no snapshot.
    #[error("a damaged snapshot: {0}")]
    Damaged(#[from] DecodeError),
    /// It is a snapshot of another game, version or setup.
    #[error("the snapshot is of {0}")]
    Foreign(String),
    /// Its state is not the one whose hash it was saved with.
    #[error("a damaged snapshot: it was saved with hash {saved}, but its state has {computed}")]
    Hash {
        /// The hash in its bytes.
        saved: StateHash,
        /// The hash of what was read.
        computed: StateHash,
    },
    /// It holds a state that no match could reach.
    #[error("the snapshot holds impossible {0}")]
    Impossible(&'static str),
}

impl Snapshot {
    /// The tick that it was taken at.
    pub fn tick(&self) -> Tick {
        self.globals.tick
    }

    /// The hash at that tick.
    pub fn hash(&self) -> StateHash {
        self.hash
    }

    /// The bytes for [`World::restore`]. They are the same however the world was computed.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.visit(&mut Writer(&mut bytes));
        bytes
    }

    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.record();
        visitor.field("header");
        self.header.visit(visitor);
        visitor.field("hash");
        self.hash.visit(visitor);
        visitor.field("globals");
        self.globals.visit(visitor);
        visitor.field("alive");
        self.alive.visit(visitor);

        let mut bodies: Vec<&Body> = self.arenas.iter().flat_map(|arena| arena.iter()).collect();
        bodies.sort_by_cached_key(|body| body.entity.index);
        visitor.field("bodies");
        visitor.list(bodies.len() as u32);
        bodies.into_iter().for_each(|body| body.visit(visitor));
        visitor.end();

        for (known, table) in self.game.0.tables.iter().zip(&self.tables) {
            visitor.field(known.name);
            table.visit(visitor);
        }
        visitor.end();
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Snapshot(tick {}, {})", self.tick(), self.hash)
    }
}

fn possible(holds: bool, what: &'static str) -> Result<(), RestoreError> {
    if holds {
        Ok(())
    } else {
        Err(RestoreError::Impossible(what))
    }
}

impl World {
    /// The state as it is now.
    pub fn snapshot(&self) -> Snapshot {
        // Without `..`, so that a new field doesn't compile until it is saved or called a rule.
        let Self {
            core,
            allocator,
            hash,
            fingerprint: _,
            runtime: _,
            schedule: _,
            orders: _,
            crowd: _,
            monitor: _,
            started: _,
        } = self;
        let Core {
            game,
            setup: _,
            kinds: _,
            fields: _,
            prepared: _,
            tick,
            alive,
            tables,
            space,
            goals,
            paths,
            collider_set: _,
            contacts,
        } = core;
        let allocator = allocator.clone();
        Snapshot {
            game: game.clone(),
            header: self.header(),
            hash: *hash,
            globals: Globals {
                tick: *tick,
                allocator,
                goals: goals.table().clone(),
                paths: paths.cache_state(),
                contacts: contacts.pairs(),
            },
            alive: alive.share(),
            arenas: space
                .regions
                .iter()
                .map(|region| region.arena.clone())
                .collect(),
            tables: tables.iter().map(|table| table.share()).collect(),
        }
    }

    /// The world that a snapshot's bytes hold, which goes on exactly as the original would.
    ///
    /// # Errors
    /// If the bytes are damaged, of another game or setup, or hold a state that no match could reach.
    pub fn restore(
        game: &Game,
        setup: Arc<Setup>,
        runtime: &Runtime,
        bytes: &[u8],
    ) -> Result<Self, RestoreError> {
        let mut world = Self::empty(game, setup, runtime)?;
        let saved = world.read(&mut Reader::new(bytes))?;
        let computed = world.hash;
        if saved != computed {
            return Err(RestoreError::Hash { saved, computed });
        }
        runtime.enter(usize::MAX, |workers| world.resume(workers))?;
        world.started = true;
        Ok(world)
    }

    /// How the state in a snapshot's bytes differs from this world's, which is on the left. That state
    /// is never stepped, so it may be one that no match could reach.
    ///
    /// # Errors
    /// If the bytes are damaged, of another game or setup, or hold a list far longer than this world could.
    pub fn diff_snapshot(
        &self,
        bytes: &[u8],
        most: usize,
    ) -> Result<Vec<Divergence>, RestoreError> {
        let mut other = Self::empty(self.game(), self.setup().clone(), &self.runtime)?;
        // A list takes many times its bytes as a tree of values, so a padded one is refused.
        let mut reader = Reader::new(bytes);
        reader.longest = (1 << 16) + 4 * u64::from(self.allocator.next);
        other.read(&mut reader)?;
        Ok(self.diff(&other, most))
    }

    /// The tick, the free ids, the goals, the path requests and the contacts.
    pub(super) fn globals(&self) -> Value {
        Value::of(&self.snapshot().globals)
    }

    fn header(&self) -> Header {
        let registry = &self.core.game.0;
        Header {
            rules: RULES_VERSION,
            game: (registry.name.into(), registry.version),
            tables: registry
                .tables
                .iter()
                .map(|table| (table.name.into(), table.version))
                .collect(),
            setup: self.fingerprint,
        }
    }

    fn check_header(&self, found: &Header) -> Result<(), RestoreError> {
        let own = self.header();
        Err(RestoreError::Foreign(if found.rules != own.rules {
            format!(
                "engine rules {}, and this build has {}",
                found.rules, own.rules
            )
        } else if found.game != own.game {
            format!(
                "the game {:?}, and this build has {:?}",
                found.game, own.game
            )
        } else if found.tables != own.tables {
            format!(
                "a game with the state {:?}, and this build's has {:?}",
                found.tables, own.tables
            )
        } else if found.setup != own.setup {
            "another setup".into()
        } else {
            return Ok(());
        }))
    }

    /// Fills an empty world, checking only what memory depends on. Returns the hash that was saved.
    fn read(&mut self, reader: &mut Reader<'_>) -> Result<StateHash, RestoreError> {
        self.check_header(&Header::read(reader)?)?;
        let hash = StateHash::read(reader)?;
        let core = &mut self.core;
        let Globals {
            tick,
            allocator,
            goals,
            paths,
            contacts,
        } = Globals::read(reader)?;
        // Memory goes by index, so each lower one must be alive, free or retired.
        let accounted = Cell::new(allocator.free_indices().len() + limits::RETIRED as usize);
        core.alive = Store::read(reader, &|entity| {
            entity.index < allocator.next.min(limits::INDICES)
                && entity.index as usize <= accounted.replace(accounted.get() + 1)
        })?;
        core.tick = tick;
        self.allocator = allocator;
        reader.list(|reader| {
            let body = Body::read(reader)?;
            let fits = core.alive.contains(body.entity)
                && core.space.get(body.entity).is_none()
                && core.setup.map.contains(body.position)
                && (Body::SMALLEST..=Body::LARGEST).contains(&body.radius);
            fits.then(|| core.space.insert(body, core.kinds.of(&body).domain))
                .ok_or_else(|| reader.error("a misplaced body"))
        })?;
        for (number, table) in core.tables.iter_mut().enumerate() {
            table.read(reader, &|entity| number > 0 && core.alive.contains(entity))?;
        }
        reader.finish()?;
        possible(
            core.colliders()
                .iter()
                .all(|(_, collider)| collider.check().is_ok()),
            "colliders",
        )?;
        let is_static = |body: &&Body| core.kinds.of(body).domain == Domain::Static;
        let mut unusual: Vec<Entity> = core
            .space
            .unordered()
            .filter(is_static)
            .map(Body::entity)
            .collect();
        unusual.extend(core.colliders().iter().map(|(entity, _)| entity));
        unusual.sort_unstable();
        unusual.dedup();
        unusual.into_iter().for_each(|entity| core.announce(entity));
        core.contacts = Contacts::restore(&contacts);
        core.goals = Goals::restore(goals, core.space.unordered());
        possible(core.paths.adopt(paths), "paths")?;
        self.rehash();
        Ok(hash)
    }
}
