//! The world: a match's whole state, and what steps it.

mod core;
mod diff;
mod dump;
mod orders;
mod placement;
mod populate;
mod schedule;
mod shared;
mod snapshot;
mod tick;
mod traced;

use std::sync::Arc;

pub(crate) use self::core::Core;
pub use diff::Divergence;
pub(crate) use diff::divergences;
pub use orders::Input;
pub(crate) use shared::{SharedState, engine_layout};
pub(crate) use snapshot::{Header, Patch};
pub use snapshot::{RestoreError, Snapshot};

use crate::context::Access;
use crate::crowd::Crowd;
use crate::diagnostics::Monitor;
use crate::entity::Allocator;
use crate::game::Role;
use crate::paths::Paths;
use crate::setup::{Domain, Setup, SetupError};
use crate::sight::Lookouts;
use crate::state::hash_of;
use crate::trace::Trace;
use crate::{
    Body, CommandError, Context, Entity, Fx, Game, KindId, OrderError, Runtime, StateHash, Tick,
};

/// What an armed unit of the standard game takes while it marches.
pub(crate) const ENTITY_BYTES: usize = 400;

/// A match at one tick. Its state is a function of the setup and the inputs, and of nothing else.
///
/// ```
/// use std::sync::Arc;
///
/// use phalanx_sim::setup::{Kind, Map, Setup, Spawn};
/// use phalanx_sim::{Fx, Game, KindId, PlayerId, Runtime, Tick, Vec2, World};
///
/// let mut setup = Setup::new(Map::open(64, 64, Fx::ONE)?);
/// setup.kinds.push(Kind::new("scout", Fx::ratio(1, 2), Fx::int(6)));
/// setup.spawns.push(Spawn::new(PlayerId(0), KindId(0), 50, Vec2::int(20, 20)));
///
/// let game = Game::builder("still-life", 1).build()?;
/// let mut world = World::new(&game, Arc::new(setup), &Runtime::default())?;
/// world.step(&[]);
/// assert_eq!((world.tick(), world.unit_count()), (Tick(1), 50));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    pub(crate) core: Core,
    allocator: Allocator,
    hash: StateHash,
    /// The setup's hash, which is part of every tick's.
    fingerprint: u64,
    runtime: Runtime,
    schedule: schedule::Schedule,
    orders: orders::OrderRunner,
    crowd: Crowd,
    lookouts: Lookouts,
    monitor: Monitor,
    trace: Option<Box<Trace>>,
    /// False until it is whole, so that a failed start has no tear-down.
    started: bool,
}

impl World {
    /// The world at tick 0.
    ///
    /// # Errors
    /// If the setup fails its check, or the map has no room for a spawn.
    pub fn new(game: &Game, setup: Arc<Setup>, runtime: &Runtime) -> Result<Self, SetupError> {
        Self::empty(game, setup, runtime)?.start()
    }

    fn start(mut self) -> Result<Self, SetupError> {
        let runtime = self.runtime.clone();
        runtime.enter(usize::MAX, |workers| self.populate(workers))?;
        self.rehash();
        self.close_trace();
        self.started = true;
        Ok(self)
    }

    pub(crate) fn empty(
        game: &Game,
        setup: Arc<Setup>,
        runtime: &Runtime,
    ) -> Result<Self, SetupError> {
        let game = &game.for_setup(&setup)?;
        setup.check(game)?;
        Ok(Self {
            allocator: Allocator::default(),
            hash: StateHash(0),
            fingerprint: hash_of(0, &*setup),
            runtime: runtime.clone(),
            schedule: schedule::Schedule::new(&game.0),
            orders: orders::OrderRunner::new(&setup),
            crowd: Crowd::new(runtime),
            lookouts: Lookouts::default(),
            monitor: Monitor::default(),
            trace: None,
            started: false,
            core: Core::new(game, setup, runtime),
        })
    }

    /// Bodies and components keep their sums up to date, so only what changed among them is hashed.
    fn rehash(&mut self) {
        // Without `..`, so that a new field doesn't compile until it is hashed and saved, or called a rule.
        let Self {
            core,
            allocator,
            hash,
            fingerprint,
            runtime: _,
            schedule: _,
            orders: _,
            crowd: _,
            lookouts: _,
            monitor: _,
            trace: _,
            started: _,
        } = self;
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
        let parts = [
            allocator.hash(),
            alive.rehash(),
            space.hash(),
            traits.rehash(),
            terrain.hash(),
            ghosts.hash(),
            goals.hash(),
            formations.hash(),
            paths.hash(),
            contacts.hash(),
        ];
        // Events are no state, so registering one changes no hash.
        let tables = game.0.tables.iter().zip(tables);
        let tables = tables.filter(|(known, _)| known.role != Role::Event);
        let tables = tables.map(|(_, table)| table.rehash());
        let parts = parts.into_iter().chain(tables);
        let seed = hash_of(*fingerprint, tick);
        *hash = StateHash(parts.fold(seed, |hash, part| hash_of(hash, &part)));
    }

    /// How many steps it has taken.
    pub fn tick(&self) -> Tick {
        self.core.tick
    }

    /// The hash of the setup and the whole state.
    pub fn hash(&self) -> StateHash {
        self.hash
    }

    /// What it started from.
    pub fn setup(&self) -> &Arc<Setup> {
        &self.core.setup
    }

    /// The game being played.
    pub fn game(&self) -> &Game {
        &self.core.game
    }

    /// Components, resources and the last step's events, to read.
    pub fn view(&self) -> Context<'_> {
        self.core.context(Access::ReadOnly)
    }

    /// How many entities have a body, not counting obstacles.
    pub fn unit_count(&self) -> usize {
        self.core.space.units()
    }

    /// The bodies of all units, in the order of their entities. Obstacles are left out.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        let bodies = self.core.space.ordered();
        bodies.filter(|body| body.kind != KindId::OBSTACLE)
    }

    /// For each input of the last step, whether it applied.
    pub fn outcomes(&self) -> &[Result<(), OrderError>] {
        &self.orders.outcomes
    }

    /// The commands of the last step that could not apply.
    pub fn command_errors(&self) -> &[CommandError] {
        &self.schedule.flush.errors
    }

    /// About how many bytes a world takes with so many entities, on the map of a setup that has
    /// passed its check. It builds nothing.
    pub fn estimate_memory(setup: Option<&Setup>, entities: u64) -> u64 {
        entities * ENTITY_BYTES as u64 + setup.map_or(0, Paths::estimate_bytes)
    }

    /// The bytes that the engine keeps for this world: bodies, components, events, commands,
    /// contacts, changed terrain and paths. Whatever a game's values point to is not counted.
    pub fn memory(&self) -> u64 {
        let core = &self.core;
        let tables: u64 = core.tables.iter().map(|table| table.bytes()).sum();
        let bodies = core.space.bytes() + self.crowd.body_bytes() + core.alive.bytes();
        let ground = core.terrain.bytes(&core.setup.map) + core.paths.bytes();
        bodies
            + core.traits.bytes()
            + tables
            + self.schedule.bytes()
            + core.contacts.bytes()
            + ground
    }

    /// Makes this world differ from its replicas, to test desync detection: it moves the first unit
    /// that can move by the smallest step, and returns it.
    pub fn corrupt(&mut self) -> Option<Entity> {
        let core = &mut self.core;
        let can_move = |body: &&Body| core.kinds.of(body).domain != Domain::Static;
        let movable = core.space.ordered().filter(can_move);
        let body = movable.copied().find_map(|mut body| {
            // Flipping the lowest bit keeps it in its cell.
            body.position.x = Fx::from_bits(body.position.x.to_bits() ^ 1);
            core.setup.map.contains(body.position).then_some(body)
        })?;
        core.space.replace(body);
        self.core.collider_set.follow(&self.core.space);
        self.rehash();
        Some(body.entity)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if self.started && !std::thread::panicking() {
            let systems = self.core.game.0.systems.iter().rev();
            for tear_down in systems.filter_map(|system| system.tear_down.as_ref()) {
                tear_down(&self.view());
            }
        }
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let game = self.game();
        write!(f, "World({game:?} at tick {}, {})", self.tick(), self.hash)
    }
}
