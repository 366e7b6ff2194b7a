//! Deferred spawns and despawns with their flush, of entities with the same two small components.

use std::cell::{Cell, RefCell};

use bevy_ecs::component::Component;
use bevy_ecs::world::CommandQueue;
use phalanx_sim::setup::{Kind, Map, Setup};
use phalanx_sim::{
    Commands, Context, Entity, Fx, KindId, Phase, PlayerId, Runtime, State, System, Unit, Vec2,
    World,
};

use crate::timing::{Best, median, ns_each};

#[derive(Clone, State, Component)]
struct Position(i32, i32);

#[derive(Clone, State, Component)]
struct Velocity(i32, i32);

fn bundles(count: u32) -> impl Iterator<Item = (Position, Velocity)> {
    (0..count as i32).map(|number| (Position(number, -number), Velocity(1, number)))
}

/// A world with a command buffer.
trait Spawner {
    fn spawn(&mut self, count: u32);
    /// Notes the entities for `despawn`, and returns how many there are. It is not timed.
    fn list(&mut self) -> usize;
    fn despawn(&mut self);
}

/// Nanoseconds for a spawn, and for a despawn.
pub type Cost = [Best; 2];

#[derive(Default)]
pub struct Costs {
    pub ours: Cost,
    pub ours_in_parallel: Cost,
    pub ours_in_batch: Cost,
    pub ours_with_body: Cost,
    pub hecs: Cost,
    pub bevy: Cost,
    pub bevy_in_batch: Cost,
}

pub fn compare(count: u32, ticks: usize, rounds: u16) -> Costs {
    let mut costs = Costs::default();
    for _ in 0..rounds {
        let run = |cost: &mut Cost, spawner: &mut dyn Spawner| cycle(spawner, count, ticks, cost);
        run(
            &mut costs.ours,
            &mut Ours::new(spawn_each, [Phase::Script; 2]),
        );
        run(
            &mut costs.ours_in_parallel,
            &mut Ours::new(spawn_each, [Phase::Late; 2]),
        );
        run(
            &mut costs.ours_in_batch,
            &mut Ours::new(spawn_batch, [Phase::Script; 2]),
        );
        // Bodies come after the crowd step and go before it, so none is timed.
        run(
            &mut costs.ours_with_body,
            &mut Ours::new(spawn_units, [Phase::Cleanup, Phase::Early]),
        );
        run(&mut costs.hecs, &mut Hecs::default());
        run(&mut costs.bevy, &mut Bevy::default());
        run(
            &mut costs.bevy_in_batch,
            &mut Bevy {
                in_batch: true,
                ..Bevy::default()
            },
        );
    }
    costs
}

/// Fills and empties the world in turn. The first time, in which it takes its memory, doesn't count.
fn cycle(spawner: &mut dyn Spawner, count: u32, ticks: usize, cost: &mut Cost) {
    let mut spawns = Vec::new();
    let mut despawns = Vec::new();
    for _ in 0..=ticks {
        spawns.push(ns_each(count as usize, || spawner.spawn(count)));
        assert_eq!(spawner.list(), count as usize);
        despawns.push(ns_each(count as usize, || spawner.despawn()));
        assert_eq!(spawner.list(), 0);
    }
    cost[0].offer(median(spawns.split_off(1)));
    cost[1].offer(median(despawns.split_off(1)));
}

// A system is a plain function, so these are how it gets its work.
thread_local! {
    static TO_SPAWN: Cell<u32> = const { Cell::new(0) };
    static TO_DESPAWN: RefCell<Vec<Entity>> = const { RefCell::new(Vec::new()) };
}

/// The standard game, with all its tables, systems and hooks. A whole step is timed, with the hash.
struct Ours(World);

impl Ours {
    /// With the phases that spawn and despawn.
    fn new(spawn: fn(&Context<'_>, &mut Commands<'_>), phases: [Phase; 2]) -> Self {
        let despawn = System::new("despawn", phases[1], |_, commands| {
            TO_DESPAWN
                .with_borrow_mut(|all| all.drain(..).for_each(|entity| commands.despawn(entity)));
        });
        let game = phalanx_game::builder("spawning", 1)
            .component::<Position>("position")
            .component::<Velocity>("velocity")
            .system(System::new("spawn", phases[0], spawn))
            .system(despawn)
            .build()
            .expect("the parts fit together");
        let mut setup = Setup::new(Map::open(8192, 8192, Fx::ONE).expect("the size is valid"));
        setup
            .kinds
            .push(Kind::new("runner", Fx::ratio(1, 2), Fx::int(4)));
        Self(World::new(&game, setup.into(), &Runtime::default()).expect("the setup is valid"))
    }
}

fn spawn_each(_: &Context<'_>, commands: &mut Commands<'_>) {
    bundles(TO_SPAWN.take()).for_each(|bundle| _ = commands.spawn(bundle));
}

fn spawn_batch(_: &Context<'_>, commands: &mut Commands<'_>) {
    commands.spawn_batch(bundles(TO_SPAWN.take()));
}

/// In rows, two units apart.
fn spawn_units(_: &Context<'_>, commands: &mut Commands<'_>) {
    let count = TO_SPAWN.take();
    let row = count.isqrt() as i32;
    for (position, velocity) in bundles(count) {
        let at = Vec2::int(position.0 % row * 2 + 1, position.0 / row * 2 + 1);
        commands.spawn((Unit::new(KindId(0), PlayerId(0), at), position, velocity));
    }
}

impl Spawner for Ours {
    fn spawn(&mut self, count: u32) {
        TO_SPAWN.set(count);
        self.0.step(&[]);
    }

    fn list(&mut self) -> usize {
        let positions = self.0.view().read::<Position>();
        TO_DESPAWN.with_borrow_mut(|all| all.extend(positions.iter().map(|(entity, _)| entity)));
        positions.len()
    }

    fn despawn(&mut self) {
        self.0.step(&[]);
    }
}

#[derive(Default)]
struct Hecs {
    world: hecs::World,
    commands: hecs::CommandBuffer,
    entities: Vec<hecs::Entity>,
}

impl Spawner for Hecs {
    fn spawn(&mut self, count: u32) {
        bundles(count).for_each(|bundle| self.commands.spawn(bundle));
        self.commands.run_on(&mut self.world);
    }

    fn list(&mut self) -> usize {
        self.entities
            .extend(self.world.iter().map(|entity| entity.entity()));
        self.entities.len()
    }

    fn despawn(&mut self) {
        self.entities
            .drain(..)
            .for_each(|entity| self.commands.despawn(entity));
        self.commands.run_on(&mut self.world);
    }
}

#[derive(Default)]
struct Bevy {
    world: bevy_ecs::world::World,
    queue: CommandQueue,
    entities: Vec<bevy_ecs::entity::Entity>,
    in_batch: bool,
}

impl Spawner for Bevy {
    fn spawn(&mut self, count: u32) {
        let mut commands = bevy_ecs::system::Commands::new(&mut self.queue, &self.world);
        if self.in_batch {
            commands.spawn_batch(bundles(count));
        } else {
            bundles(count).for_each(|bundle| _ = commands.spawn(bundle));
        }
        self.queue.apply(&mut self.world);
    }

    fn list(&mut self) -> usize {
        let mut query = self.world.query::<(bevy_ecs::entity::Entity, &Position)>();
        self.entities
            .extend(query.iter(&self.world).map(|(entity, _)| entity));
        self.entities.len()
    }

    fn despawn(&mut self) {
        let mut commands = bevy_ecs::system::Commands::new(&mut self.queue, &self.world);
        self.entities
            .drain(..)
            .for_each(|entity| commands.entity(entity).despawn());
        self.queue.apply(&mut self.world);
    }
}
