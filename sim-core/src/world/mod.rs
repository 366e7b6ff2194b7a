//! The world: a match's whole state, and what steps it.

mod orders;
mod placement;
mod populate;
mod schedule;
mod snapshot;
mod tick;

use std::any::Any;
use std::sync::Arc;

pub use orders::Input;
pub use snapshot::{RestoreError, Snapshot};
pub use tick::Probe;

use crate::context::Access;
use crate::crowd::Crowd;
use crate::entity::{Alive, Allocator, Table};
use crate::goals::Goals;
use crate::kinds::Kinds;
use crate::paths::Paths;
use crate::setup::{Domain, Setup, SetupError};
use crate::space::Space;
use crate::state::{Value, hash_of};
use crate::{
    Body, CommandError, Context, Entity, Fx, Game, KindId, OrderError, Runtime, StateHash, Store,
    Tick,
};

/// What systems see: the rules, and all of the state but the allocator.
pub(crate) struct Core {
    pub game: Game,
    pub setup: Arc<Setup>,
    pub kinds: Kinds,
    /// The values of the game's fields, in the order of their types.
    pub fields: Vec<Box<dyn Any + Send + Sync>>,

    pub tick: Tick,
    pub alive: Store<Alive>,
    pub tables: Vec<Box<dyn Table>>,
    pub space: Space,
    pub goals: Goals,
    pub paths: Paths,
}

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
/// let at = Vec2::int(20, 20);
/// setup.spawns.push(Spawn { player: PlayerId(0), kind: KindId(0), count: 50, at, spread: None });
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
    orders: orders::Orders,
    crowd: Crowd,
}

impl World {
    /// The world at tick 0.
    ///
    /// # Errors
    /// If the setup fails its check, or the map has no room for a spawn.
    pub fn new(game: &Game, setup: Arc<Setup>, runtime: &Runtime) -> Result<Self, SetupError> {
        let mut world = Self::empty(game, setup, runtime)?;
        runtime.enter(usize::MAX, |workers| world.populate(workers))?;
        world.rehash();
        Ok(world)
    }

    fn empty(game: &Game, setup: Arc<Setup>, runtime: &Runtime) -> Result<Self, SetupError> {
        setup.check(game)?;
        let (rules, kinds) = (&game.0, Kinds::new(&setup));
        let watched = |id| rules.hooks.iter().any(|hook| hook.id == id);
        Ok(Self {
            allocator: Allocator::default(),
            hash: StateHash(0),
            fingerprint: hash_of(0, &*setup),
            runtime: runtime.clone(),
            schedule: schedule::Schedule::new(rules),
            orders: orders::Orders::new(&setup),
            crowd: Crowd::new(runtime),
            core: Core {
                game: game.clone(),
                fields: rules
                    .fields
                    .iter()
                    .map(|field| (field.resolve)(field.scope, &setup))
                    .collect(),
                tick: Tick(0),
                alive: Store::default(),
                tables: rules
                    .tables
                    .iter()
                    .map(|table| (table.new)(watched(table.id)))
                    .collect(),
                space: Space::new(setup.map.size(), &kinds, runtime),
                goals: Goals::default(),
                paths: Paths::default(),
                kinds,
                setup,
            },
        })
    }

    /// Bodies and components keep their sums up to date, so only what changed among them is hashed.
    fn rehash(&mut self) {
        // Without `..`, so that a new field doesn't compile until it is hashed or called a rule.
        let Self {
            core,
            allocator,
            hash,
            fingerprint,
            runtime: _,
            schedule: _,
            orders: _,
            crowd: _,
        } = self;
        let Core {
            game: _,
            setup: _,
            kinds: _,
            fields: _,
            tick,
            alive,
            tables,
            space,
            goals,
            paths,
        } = core;
        let parts = [
            allocator.hash(),
            alive.settle(),
            space.hash(),
            goals.hash(),
            paths.hash(),
        ];
        let parts = parts
            .into_iter()
            .chain(tables.iter_mut().map(|table| table.settle()));
        *hash = StateHash(parts.fold(hash_of(*fingerprint, tick), |hash, part| {
            hash_of(hash, &part)
        }));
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
        Context {
            core: &self.core,
            access: Access::ReadOnly,
        }
    }

    /// How many entities have a body, not counting obstacles.
    pub fn unit_count(&self) -> usize {
        self.core.space.units()
    }

    /// The bodies of all units, in the order of their entities. Obstacles are left out.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.core
            .space
            .ordered()
            .filter(|body| body.kind != KindId::OBSTACLE)
    }

    /// For each input of the last step, whether it applied.
    pub fn outcomes(&self) -> &[Result<(), OrderError>] {
        &self.orders.outcomes
    }

    /// The commands of the last step that could not apply.
    pub fn command_errors(&self) -> &[CommandError] {
        &self.schedule.flush.errors
    }

    /// A record for each unit: `tick`, `id`, `player`, `kind`, `x`, `y`, `radius`, and each of its components.
    pub fn dump(&self) -> impl Iterator<Item = Value> {
        let Core {
            game,
            setup,
            tick,
            tables,
            ..
        } = &self.core;
        self.bodies().map(move |body| {
            let mut fields = vec![
                ("tick", Value::of(tick)),
                ("id", Value::of(&body.entity)),
                ("player", Value::of(&body.player)),
                (
                    "kind",
                    Value::of(&setup.kinds[usize::from(body.kind.0)].name),
                ),
                ("x", Value::Fixed(body.position.x)),
                ("y", Value::Fixed(body.position.y)),
                ("radius", Value::Fixed(body.radius)),
            ];
            let tables = game.0.tables.iter().zip(tables);
            fields.extend(
                tables
                    .filter_map(|(known, table)| Some((known.name, table.value_of(body.entity)?))),
            );
            Value::Record(fields)
        })
    }

    /// A drill for desync detection: moves the first unit that can move by the smallest step.
    pub fn corrupt(&mut self) -> Option<Entity> {
        let Core {
            space,
            kinds,
            setup,
            ..
        } = &mut self.core;
        // Flipping the lowest bit keeps it in its cell.
        let moved = space
            .ordered()
            .filter(|body| kinds.of(body).domain != Domain::Static)
            .map(|body| {
                let mut body = *body;
                body.position.x = Fx::from_bits(body.position.x.to_bits() ^ 1);
                body
            });
        let body = { moved }.find(|body| setup.map.contains(body.position))?;
        space.replace(body);
        self.rehash();
        Some(body.entity)
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "World({:?} at tick {}, {})",
            self.game(),
            self.tick(),
            self.hash
        )
    }
}
