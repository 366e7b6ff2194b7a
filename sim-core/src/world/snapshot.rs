//! Snapshots: the whole state, taken cheaply, encoded elsewhere, and checked when restored.

mod migrated;
mod soundness;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::sync::Arc;

pub(crate) use migrated::Patch;

use super::shared::Globals;
use super::{Divergence, SharedState, World};
use crate::collision::Contacts;
use crate::goals::Goals;
use crate::schema::{Envelope, Migration, bare_snapshot};
use crate::setup::{Domain, Setup, SetupError};
use crate::sight::Ghosts;
use crate::state::{DecodeError, Reader, Visitor, Writer};
use crate::traits::Traits;
use crate::{Body, Game, RULES_VERSION, Runtime, State, StateHash, Store, Tick, limits};

/// What a snapshot must agree on with the world that it is restored into. Every later build
/// reads it before it knows a layout, so it never changes.
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub(crate) struct Header {
    pub rules: u32,
    pub game: (String, u32),
    /// The name and version of each component, resource and event.
    pub tables: Vec<(String, u32)>,
    pub setup: u64,
}

impl Header {
    fn new(game: &Game, setup: u64) -> Self {
        let tables = game.0.tables.iter();
        let tables = tables.map(|table| (table.name.to_string(), table.info.version));
        Self {
            rules: RULES_VERSION,
            game: (game.name().into(), game.version()),
            tables: tables.collect(),
            setup,
        }
    }

    /// Refuses a header that was found in a snapshot, unless it is the same as this one.
    fn check(&self, found: Self) -> Result<(), RestoreError> {
        let foreign = if found.rules != self.rules {
            let rules = found.rules;
            format!("engine rules {rules}, and this build has {}", self.rules)
        } else if found.game != self.game {
            let game = found.game;
            format!("the game {game:?}, and this build has {:?}", self.game)
        } else if found.tables != self.tables {
            format!(
                "a game with the state {:?}, and this build's has {:?}",
                found.tables, self.tables
            )
        } else if found.setup != self.setup {
            "another setup".into()
        } else {
            return Ok(());
        };
        Err(RestoreError::Foreign(foreign))
    }
}

/// A world's state at one tick. It shares memory with the world until either changes, so taking one
/// is cheap, and it can be encoded on another thread.
pub struct Snapshot {
    header: Header,
    hash: StateHash,
    state: SharedState,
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
    /// It is a snapshot of another game or setup, or of a newer version.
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
    /// It is of an older version, and holds something that can't be [migrated](Migration).
    #[error("{0}")]
    Unmigratable(String),
}

impl Snapshot {
    /// The tick that it was taken at.
    pub fn tick(&self) -> Tick {
        self.state.engine.globals.tick
    }

    /// The hash at that tick.
    pub fn hash(&self) -> StateHash {
        self.hash
    }

    /// The bytes for [`World::restore`], with the game's schema. They are the same however the world was computed.
    pub fn encode(&self) -> Vec<u8> {
        let schema = self.state.game.schema();
        Envelope::seal(schema, |bytes| self.visit(&mut Writer(bytes)))
    }

    fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.record();
        visitor.field("header");
        self.header.visit(visitor);
        visitor.field("hash");
        self.hash.visit(visitor);
        visitor.field("globals");
        self.state.engine.globals.visit(visitor);
        visitor.field("alive");
        self.state.engine.alive.visit(visitor);

        let bodies = self.state.bodies();
        visitor.field("bodies");
        visitor.list(bodies.len() as u32);
        bodies.into_iter().for_each(|body| body.visit(visitor));
        visitor.end();
        visitor.field("traits");
        self.state.engine.traits.saved().visit(visitor);

        for (known, table) in self.state.game.0.tables.iter().zip(&self.state.tables) {
            visitor.field(&known.name);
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
    holds.then_some(()).ok_or(RestoreError::Impossible(what))
}

/// The bare snapshot, if the game's types read it as it is.
fn if_current<'a>(game: &Game, bytes: &'a [u8]) -> Result<Option<&'a [u8]>, DecodeError> {
    if let Some(envelope) = Envelope::open(bytes)? {
        return Ok((envelope.schema == game.schema().encode()).then_some(envelope.bare));
    }
    let header = Header::read(&mut Reader::new(bytes))?;
    Ok((header == Header::new(game, header.setup)).then_some(bytes))
}

impl World {
    /// The state as it is now.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            header: Header::new(self.game(), self.fingerprint),
            hash: self.hash,
            state: self.share(),
        }
    }

    pub(super) fn share(&self) -> SharedState {
        SharedState::of(&self.core, &self.allocator, None)
    }

    /// The world that a snapshot's bytes hold, which goes on exactly as the original would.
    ///
    /// A snapshot of an older version is loaded by names, and what that drops is logged. `setup` must
    /// then be today's form of its setup. A [`Migration`] makes that too, and lists what was dropped.
    ///
    /// # Errors
    /// If the bytes are damaged, of another game or setup, can't be migrated, or hold a state that no
    /// match could reach.
    pub fn restore(
        game: &Game,
        setup: Arc<Setup>,
        runtime: &Runtime,
        bytes: &[u8],
    ) -> Result<Self, RestoreError> {
        let game = &game.for_setup(&setup)?;
        let Some(bare) = if_current(game, bytes)? else {
            return Ok(Migration::restore(game, setup, runtime, bytes)?);
        };
        let mut world = Self::empty(game, setup, runtime)?;
        let saved = world.read(&mut Reader::new(bare))?;
        let computed = world.hash;
        if saved != computed {
            return Err(RestoreError::Hash { saved, computed });
        }
        world.start_restored()
    }

    /// Checks a state that was read, and makes it ready to step.
    pub(crate) fn start_restored(mut self) -> Result<Self, RestoreError> {
        let runtime = self.runtime.clone();
        runtime.enter(usize::MAX, |workers| self.resume(workers))?;
        self.started = true;
        Ok(self)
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
        let mut reader = Reader::new(bare_snapshot(bytes));
        reader.longest = (1 << 16) + 4 * u64::from(self.allocator.next);
        other.read(&mut reader)?;
        Ok(self.diff(&other, most))
    }

    /// Fills an empty world, checking only what memory depends on. Returns the hash that was saved.
    fn read(&mut self, reader: &mut Reader<'_>) -> Result<StateHash, RestoreError> {
        Header::new(self.game(), self.fingerprint).check(Header::read(reader)?)?;
        let hash = StateHash::read(reader)?;
        self.read_state(reader, None).map(|()| hash)
    }

    /// Reads the engine's state and the tables.
    pub(crate) fn read_state(
        &mut self,
        reader: &mut Reader<'_>,
        patch: Option<Patch<'_>>,
    ) -> Result<(), RestoreError> {
        let core = &mut self.core;
        let Globals {
            tick,
            allocator,
            goals,
            paths,
            contacts,
            terrain,
            ghosts,
            formations,
        } = Globals::read(reader)?;
        possible(core.terrain.adopt(&terrain, &core.teams), "terrain")?;
        core.ghosts = Ghosts::restore(ghosts);
        core.formations = formations;
        // Memory goes by index, so each lower one must be alive, free or retired.
        let accounted = Cell::new(allocator.free_indices().len() + limits::RETIRED as usize);
        core.alive = Store::read(reader, &|entity| {
            entity.index < allocator.next.min(limits::INDICES)
                && entity.index as usize <= accounted.replace(accounted.get() + 1)
        })?;
        core.tick = tick;
        self.allocator = allocator;
        reader.list(|reader| {
            let mut body = Body::read(reader)?;
            if let Some(patch) = patch {
                patch.apply(&mut body, core);
            }
            let fits = core.alive.contains(body.entity)
                && core.space.get(body.entity).is_none()
                && core.setup.map.contains(body.position)
                && (Body::SMALLEST..=Body::LARGEST).contains(&body.radius);
            fits.then(|| core.space.insert(body, core.kinds.of(&body).domain))
                .ok_or_else(|| reader.error("a misplaced body"))
        })?;
        let traits = Traits::restore(State::read(reader)?, |it| core.space.get(it).is_some());
        core.traits = traits.ok_or_else(|| reader.error("a trait of no unit"))?;
        for (unit, _) in core.traits.drives.iter() {
            let mut body = *core.space.get(unit).expect("a trait has a unit");
            body.set_driven(true);
            core.space.replace(body);
        }
        for (number, table) in core.tables.iter_mut().enumerate() {
            reader.value_type = core.game.0.tables[number].info.source.value_type().cloned();
            table.read(reader, &|entity| number > 0 && core.alive.contains(entity))?;
        }
        reader.finish()?;
        let are_sound = core.colliders().iter().all(|(_, it)| it.check().is_ok());
        possible(are_sound, "colliders")?;
        let is_static = |body: &&Body| core.kinds.of(body).domain == Domain::Static;
        let statics = core.space.unordered().filter(is_static);
        let mut unusual = Vec::from_iter(statics.map(Body::entity));
        unusual.extend(core.colliders().iter().map(|(entity, _)| entity));
        unusual.sort_unstable();
        unusual.dedup();
        unusual.into_iter().for_each(|entity| core.announce(entity));
        core.contacts = Contacts::restore(&contacts);
        core.goals = Goals::restore(goals, core.space.unordered());
        if patch.is_some_and(|it| !it.has_knowledge) {
            core.forget_buildings();
        }
        match patch {
            Some(Patch {
                keeps_paths: false, ..
            }) => core.fit_drives(),
            _ => possible(core.paths.adopt(Arc::unwrap_or_clone(paths)), "paths")?,
        }
        self.rehash();
        Ok(())
    }
}
