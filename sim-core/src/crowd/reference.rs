//! The crowd step by brute force, and the proof that every fast path equals it bit for bit.

use proptest::prelude::*;

use super::Reports;
use super::advance::{Surroundings, advance};
use super::boids::FlockSums;
use super::pair::ManyTouches;
use super::solids::Solids;
use crate::Kernel;
use crate::body::Form;
use crate::collision::{Collidable, Outline};
use crate::runtime::Workers;
use crate::setup::{Domain, Filter, Kind, Layers};
use crate::support::{LETTERS, Scene, cents, runtime, transform};
use crate::traits::Drive;
use crate::{
    Body, Collider, Commands, Context, Entity, Fx, Phase, PlayerId, Rect, Runtime, Shape, State,
    System, Vec2, World,
};

impl Solids for Vec<Collidable<'_>> {
    fn each(&self, _area: Rect, each: &mut dyn FnMut(Collidable<'_>)) {
        self.iter().copied().for_each(each);
    }
}

/// A body after a crowd step, with its drive.
#[derive(Clone, Copy, Debug, PartialEq, State)]
struct Stepped(Body, Option<Drive>);

impl Stepped {
    /// Whether a body keeps a drive that says nothing is decided after the step, so that is left out.
    fn new(mut body: Body, drive: Option<Drive>) -> Self {
        body.set_driven(false);
        Self(body, drive.filter(|it| *it != Drive::default()))
    }

    fn of(context: &Context<'_>, body: &Body) -> Self {
        Self::new(*body, context.core.traits.drives.get(body.entity).copied())
    }
}

/// Each `chosen` unit against every other: no index, no grid, no sleep.
fn step(world: &World, chosen: fn(&&Body) -> bool) -> Vec<Stepped> {
    let scene = &super::Scene::of(&world.core, Workers::ALONE);
    let all: Vec<Body> = scene.space.ordered().copied().collect();
    let of_domain = |domain| {
        all.iter()
            .filter(move |body| scene.kinds.of(body).domain == domain)
    };
    let is_solid = |body: &&Body| match body.form() {
        Form::Disc => scene.kinds.of(body).domain == Domain::Static,
        form => form == Form::Shaped,
    };
    let solids = all
        .iter()
        .filter(|body| body.is_active())
        .filter(is_solid)
        .map(|body| {
            let collider = scene.colliders.get(body.entity);
            let filter = collider
                .and_then(|collider| collider.layers)
                .unwrap_or(scene.kinds.of(body).filter);
            Collidable {
                body,
                outline: Outline::of(body, collider.map_or(&[], |collider| &collider.shapes)),
                filter,
            }
        });
    let solids: Vec<Collidable<'_>> = solids.collect();
    let step_one = |own: &Body| {
        let params = scene.kinds.of(own);
        let mut next = *own;
        let mut flockmates = FlockSums::default();
        let mut touches = ManyTouches::default();
        for other in of_domain(params.domain).filter(|other| other.entity != own.entity) {
            flockmates.add(own, params, other);
            touches.add(own, other, scene);
        }
        let around = Surroundings {
            pull: flockmates.pull_on(params),
            touches: touches.sums(),
            steered: None,
            solids: Some(&solids),
            open: false,
        };
        let mut reports = Reports::default();
        if params.domain != Domain::Static {
            advance(scene, &mut next, &around, &mut reports);
        }
        let changed = reports.drives.pop().map(|(_, drive)| drive);
        Stepped::new(
            next,
            changed.or(world.core.traits.drives.get(own.entity).copied()),
        )
    };
    all.iter().filter(chosen).map(step_one).collect()
}

type Meddler = fn(&Context<'_>, &mut Commands<'_>);

fn check(
    scene: &Scene,
    runtime: &Runtime,
    ticks: u32,
    meddler: Option<Meddler>,
) -> Result<(), TestCaseError> {
    let show = |context: &Context<'_>, commands: &mut Commands<'_>| {
        context
            .bodies()
            .for_each(|body| commands.emit(Stepped::of(context, body)))
    };
    let game = Scene::game()
        .event::<Stepped>("stepped")
        .system(System::new("show", Phase::Late, show));
    let game = if let Some(meddle) = meddler {
        game.system(System::new("meddle", Phase::Cleanup, meddle))
    } else {
        game
    };
    let game = game.build().unwrap();
    let mut world = Scene {
        game: game.clone(),
        ..scene.clone()
    }
    .world_on(runtime);
    // The first step gives the orders.
    world.step(&[]);
    for tick in 1..ticks {
        let expected = step(&world, |_| true);
        world.step(&[]);
        let found = world.view().events::<Stepped>();
        prop_assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(&expected) {
            prop_assert_eq!(found, expected, "at tick {}", tick);
        }
    }
    // Restoring hashes every body afresh, and refuses a sum other than the one that the step kept.
    let setup = scene.setup.clone().into();
    let bytes = world.snapshot().encode();
    prop_assert_eq!(World::restore(&game, setup, runtime, &bytes).err(), None);
    Ok(())
}

/// Alters a unit or the ground, and now and then a unit's outline, position or presence.
fn meddle(context: &Context<'_>, commands: &mut Commands<'_>) {
    transform(context, commands);
    let mut random = context.random(Entity::NONE, "meddle");
    let Some(entity) = context
        .bodies()
        .map(Body::entity)
        .nth(random.below(200) as usize)
    else {
        return;
    };
    let offset = random.in_disc(Fx::int(9));
    let size = Vec2::int(1 + random.below(20) as i32, 2);
    match random.below(8) {
        0 => commands.add(entity, (Collider::of([Shape::Rect { offset, size }]),)),
        1 => commands.add(entity, (Collider::default().sensor(),)),
        2 => commands.remove::<(Collider,)>(entity),
        3 => commands.place(entity, Vec2::int(64, 64) + offset),
        4 => commands.despawn(entity),
        7 => commands.hold(entity),
        choice => commands.set_active(entity, choice == 5),
    }
}

fn any_kind() -> impl Strategy<Value = Kind> {
    let radius = prop_oneof![6 => 6..100, 2 => 100..401, 1 => 401..4000];
    let flock = prop_oneof![3 => Just(500), 1 => Just(0), 2 => 0..2401, 1 => 2401..6000];
    let domain =
        prop_oneof![6 => Just(Domain::Ground), 2 => Just(Domain::Air), 1 => Just(Domain::Static)];
    let speed = prop_oneof![3 => 0..1000, 1 => 1000..12_000];
    (radius, speed, flock, domain, 1..400, 0..12).prop_map(
        |(radius, speed, flock, domain, mass, oddity)| {
            let mut kind = Kind::new("", cents(radius), cents(speed));
            kind.flock.radius = cents(flock);
            kind.domain = domain;
            kind.mass = cents(mass);
            kind.hard = oddity == 0;
            kind.layers = (oddity == 1).then_some(Filter {
                category: Layers(16),
                mask: Layers::ALL,
            });
            kind.turn_rate = (oddity == 2).then_some(Fx::int(mass));
            kind.acceleration = (oddity == 3).then_some(Fx::int(mass));
            kind.gate = domain == Domain::Static && oddity > 8;
            if oddity == 4 {
                kind.moves = "hover".into();
            }
            kind
        },
    )
}

/// Often on a corner where regions meet, or at the map's edge.
fn any_point() -> impl Strategy<Value = Vec2> {
    let part = || prop_oneof![2 => 0..14_000, 2 => 6300..6500, 1 => Just(0), 1 => Just(13_999)];
    (part(), part()).prop_map(|(x, y)| Vec2::new(cents(x), cents(y)))
}

fn any_scene() -> impl Strategy<Value = Scene> {
    let spread = prop_oneof![1 => Just(0), 4 => 1..15, 2 => 15..90];
    let group = (
        any_kind(),
        1..90_u32,
        any_point(),
        spread,
        prop::option::weighted(0.8, 0..2_usize),
        0..2_u16,
    );
    let groups = prop::collection::vec(group, 1..6);
    (groups, [any_point(), any_point()], 0..3, any::<u64>()).prop_map(
        |(groups, goals, ground, seed)| {
            let patch = |x: u32, y: u32| (x / 5 * 7 + y / 6 * 3) as usize % 17;
            let mut scene = Scene::drawn(140, 140, |x, y| match ground {
                0 => '.',
                1 => ['.', '@'][usize::from(x % 23 == 9 && y % 17 > 3)],
                _ => LETTERS.chars().nth(patch(x, y)).unwrap_or('.'),
            });
            scene.setup.seed = seed;
            for (number, (mut kind, count, at, spread, goal, player)) in
                groups.into_iter().enumerate()
            {
                let is_static = kind.domain == Domain::Static;
                kind.name = format!("kind{number}");
                let count = if is_static || kind.radius > Fx::int(4) {
                    count % 4 + 1
                } else {
                    count
                };
                let radius = kind.radius;
                scene.setup.kinds.push(kind);
                let spawn = scene.spawn(
                    count,
                    at,
                    goal.filter(|_| !is_static).map(|goal| goals[goal]),
                );
                spawn.player = PlayerId(player);
                spawn.spread = Some(Fx::int(spread) + radius.min(Fx::int(spread)));
            }
            scene
        },
    )
}

fn any_runtime() -> impl Strategy<Value = Runtime> {
    let kernel = prop::sample::select(Kernel::available().collect::<Vec<_>>());
    let flag = || prop::sample::select(&["true", "false"][..]);
    let update = prop::sample::select(&["auto", "rebuild", "incremental"][..]);
    let ratio = prop::sample::select(&["2", "16", "100"][..]);
    (1..4_usize, kernel, flag(), flag(), update, ratio).prop_map(
        |(threads, kernel, staggered, sleep, update, ratio)| {
            let settings = [
                ("index.staggered", staggered),
                ("sleep", sleep),
                ("index.update", update),
                ("index.cell_ratio", ratio),
            ];
            runtime(threads, kernel, &settings)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(200))]

    #[test]
    fn the_step_equals_brute_force(scene in any_scene(), runtime in any_runtime(), meddling: bool) {
        prop_assume!(World::new(&scene.game, scene.setup.clone().into(), &Runtime::default()).is_ok());
        check(&scene, &runtime, 40, meddling.then_some(meddle))?;
    }
}

#[test]
fn every_kernel_equals_brute_force_in_a_stack_at_full_speed() {
    let mut scene = Scene::new(140, 140, |_, _| false);
    scene.setup.kinds[0].speed = Fx::int(120);
    scene.setup.kinds[0].flock.radius = Fx::int(24);
    scene
        .spawn(500, Vec2::int(64, 64), Some(Vec2::int(139, 139)))
        .spread = Some(Fx::ZERO);
    scene
        .spawn(100, Vec2::int(41, 64), Some(Vec2::int(139, 139)))
        .spread = Some(Fx::ZERO);
    for kernel in Kernel::available() {
        check(&scene, &runtime(1, kernel, &[]), 12, None).unwrap();
    }
}

#[test]
fn every_kernel_equals_brute_force_when_paces_and_not_offsets_limit_a_batch() {
    for goal in [Vec2::int(139, 70), Vec2::int(0, 70), Vec2::int(70, 0)] {
        let mut scene = Scene::new(140, 140, |_, _| false);
        let kind = &mut scene.setup.kinds[0];
        kind.radius = cents(6);
        kind.speed = Fx::int(120);
        kind.flock.radius = Fx::int(2);
        scene.spawn(100, Vec2::int(70, 70), Some(goal)).spread = Some(Fx::ONE);
        for kernel in Kernel::available() {
            check(&scene, &runtime(1, kernel, &[]), 16, None).unwrap();
        }
    }
}

#[test]
fn every_kernel_equals_brute_force_among_units_of_one_size_that_hold_or_touch_nothing() {
    fn hold_some(context: &Context<'_>, commands: &mut Commands<'_>) {
        let some = context.bodies().step_by(3);
        some.for_each(|body| commands.hold(body.entity()));
    }
    fn sense_only(context: &Context<'_>, commands: &mut Commands<'_>) {
        let solid = context.bodies().filter(|body| !body.is_sensor());
        solid.for_each(|body| commands.add(body.entity(), (Collider::default().sensor(),)));
    }
    for change in [hold_some, sense_only] {
        let mut scene = Scene::new(140, 140, |_, _| false);
        let goal = Some(Vec2::int(139, 70));
        scene.spawn(150, Vec2::int(64, 64), goal).spread = Some(Fx::int(5));
        for kernel in Kernel::available() {
            check(&scene, &runtime(1, kernel, &[]), 12, Some(change)).unwrap();
        }
    }
}

#[test]
fn a_unit_whose_pushes_sum_past_32_bits_equals_brute_force() {
    fn is_lone(body: &&Body) -> bool {
        body.player() == PlayerId(1)
    }
    // Each of a stack on hold gives the greatest push. In a region of its own, it costs no square of contacts.
    let hold = |context: &Context<'_>, commands: &mut Commands<'_>| {
        let stack = context.bodies().filter(|body| !is_lone(body));
        stack.for_each(|body| commands.hold(body.entity()));
    };
    let bring = |context: &Context<'_>, commands: &mut Commands<'_>| {
        let far = context
            .bodies()
            .filter(is_lone)
            .filter(|it| it.position().x > Fx::int(100));
        far.for_each(|body| commands.place(body.entity(), Vec2::int(64, 32)));
    };
    let mut scene = Scene::new(140, 140, |_, _| false);
    scene.game = Scene::game()
        .system(System::new("hold", Phase::Early, hold))
        .system(System::new("bring", Phase::Cleanup, bring))
        .build()
        .unwrap();
    scene.setup.kinds[0].radius = Fx::int(4);
    scene.spawn(9000, Vec2::int(63, 32), None).spread = Some(Fx::ZERO);
    scene.spawn(1, Vec2::int(120, 32), None).player = PlayerId(1);
    let mut world = scene.world();
    world.step(&[]);
    let expected = step(&world, is_lone);
    world.step(&[]);
    let lone = world.bodies().filter(is_lone);
    let found = Vec::from_iter(lone.map(|body| Stepped::of(&world.view(), body)));
    assert_eq!(found, expected);
    assert!(found[0].0.position().x > Fx::int(64));
}

#[test]
fn sleeping_regions_equal_brute_force_while_a_group_walks_through_them() {
    let mut scene = Scene::new(200, 140, |_, _| false);
    scene.obstacle(Vec2::int(100, 70), Fx::int(5));
    scene.spawn(150, Vec2::int(128, 64), None);
    scene.spawn(30, Vec2::int(60, 64), Some(Vec2::int(150, 64)));
    check(&scene, &Runtime::default(), 700, None).unwrap();
}
