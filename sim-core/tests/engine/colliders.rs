//! Shapes push, sensors don't, and contacts enter, stay and leave.

use phalanx_sim::setup::{Domain, Filter, Kind, Layers};
use phalanx_sim::*;

use crate::measure::{positions, settle};
use crate::support::{Scene, cents, runtime};

type Run = fn(&Context<'_>, &mut Commands<'_>);

const RUNNER: KindId = KindId(0);
const HOUSE: KindId = KindId(1);
const PLANE: KindId = KindId(2);

/// What the callback was told, in order.
#[derive(Clone, Debug, Default, State)]
struct Told(Vec<(Tick, Contact)>);

fn id(number: u64) -> Entity {
    Entity::from_id(number).unwrap()
}

fn unit(kind: KindId, x: i32, y: i32) -> Unit {
    Unit::new(kind, PlayerId(0), Vec2::int(x, y))
}

fn rect(offset: (i32, i32), size: (i32, i32)) -> Shape {
    Shape::Rect {
        offset: Vec2::int(offset.0, offset.1),
        size: Vec2::int(size.0, size.1),
    }
}

/// With a wall along x = 90.
fn scene(set_up: Run, script: Run) -> Scene {
    let mut scene = Scene::new(100, 100, |x, _| x == 90);
    for (name, domain) in [("house", Domain::Static), ("plane", Domain::Air)] {
        scene
            .setup
            .kinds
            .push(Kind::new(name, cents(50), Fx::int(6)));
        scene.setup.kinds.last_mut().unwrap().domain = domain;
    }
    let game = Scene::game()
        .resource::<Told>("told")
        .system(System::new("script", Phase::Script, script).set_up(set_up));
    let tell = |context: &Context<'_>, _: &mut Commands<'_>, contact| {
        context
            .resource_mut::<Told>()
            .0
            .push((context.tick(), contact))
    };
    scene.game = game.on_contact(tell).build().unwrap();
    scene
}

/// Each reporter, other and touch, with runs of stays as one.
fn story(world: &mut World, ticks: u32) -> Vec<(u64, Option<u64>, Touch)> {
    (0..ticks).for_each(|_| world.step(&[]));
    let told = world.view().resource::<Told>().0.clone();
    let mut story: Vec<_> = told
        .iter()
        .map(|(_, c)| (c.entity.id(), c.other.map(Entity::id), c.touch))
        .collect();
    story.sort_by_key(|&(entity, other, _)| (entity, other));
    story.dedup_by(|a, b| a == b && a.2 == Touch::Stay);
    story
}

fn visit(entity: u64, other: Option<u64>) -> [(u64, Option<u64>, Touch); 3] {
    [Touch::Enter, Touch::Stay, Touch::Leave].map(|touch| (entity, other, touch))
}

#[test]
fn a_sensor_reports_who_passes_through_each_of_its_shapes_and_pushes_nobody() {
    let set_up: Run = |_, commands| {
        let ring = Shape::Circle {
            offset: Vec2::int(10, 0),
            radius: Fx::int(2),
        };
        commands.spawn((
            unit(HOUSE, 30, 50),
            Collider::of([rect((-10, 0), (4, 4)), ring]).sensor(),
        ));
        for kind in [RUNNER, PLANE] {
            let walker = commands.spawn((unit(kind, 10, 50),));
            commands.move_to(walker, Vec2::int(50, 50));
        }
    };
    let mut world = scene(set_up, |_, _| {}).world();
    assert_eq!(
        story(&mut world, 215),
        [visit(0, Some(1)), visit(0, Some(1))].concat()
    );
    assert_eq!(positions(&world)[1..], [Vec2::int(50, 50); 2]);
}

#[test]
fn two_colliders_that_both_report_are_each_told_once_and_a_despawn_gives_its_leave() {
    let set_up: Run = |_, commands| {
        commands
            .spawn_batch([30, 31].map(|x| (unit(RUNNER, x, 50), Collider::default().reporting())))
    };
    let script: Run = |context, commands| {
        if context.tick().0 == 2 {
            commands.despawn(id(1));
        }
    };
    let mut world = scene(set_up, script).world();
    assert_eq!(
        story(&mut world, 5),
        [visit(0, Some(1)), visit(1, Some(0))].concat()
    );
    let order: Vec<_> = world
        .view()
        .resource::<Told>()
        .0
        .iter()
        .map(|(tick, c)| (tick.0, c.entity.id()))
        .collect();
    assert_eq!(order, [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1)]);
}

#[test]
fn removing_a_collider_or_deactivating_gives_a_leave_and_coming_back_an_enter() {
    let set_up: Run = |_, commands| {
        commands.spawn((
            unit(HOUSE, 30, 50),
            Collider::of([rect((0, 0), (9, 9))]).sensor(),
        ));
        commands.spawn((unit(RUNNER, 33, 50),));
    };
    let script: Run = |context, commands| match context.tick().0 {
        2 => commands.set_active(id(1), false),
        3 => assert!(
            context
                .query()
                .in_radius(Vec2::int(33, 50), Fx::ONE)
                .is_empty()
        ),
        4 => commands.set_active(id(1), true),
        6 => commands.remove::<(Collider,)>(id(0)),
        _ => {}
    };
    assert_eq!(
        story(&mut scene(set_up, script).world(), 9),
        [visit(0, Some(1)), visit(0, Some(1))].concat()
    );
}

#[test]
fn an_inactive_unit_stands_still_and_is_walked_through() {
    let set_up: Run = |_, commands| {
        let [ghost, walker] = [30, 20].map(|x| commands.spawn((unit(RUNNER, x, 50),)));
        commands.move_to(ghost, Vec2::int(30, 90));
        commands.set_active(ghost, false);
        commands.move_to(ghost, Vec2::int(30, 90));
        commands.move_to(walker, Vec2::int(40, 50));
    };
    let mut world = scene(set_up, |_, _| {}).world();
    assert_eq!(world.command_errors(), [CommandError::Immobile(id(0))]);
    settle(&mut world, 4);
    assert_eq!(positions(&world), [Vec2::int(30, 50), Vec2::int(40, 50)]);
}

#[test]
fn the_map_is_reported_unless_opted_out_or_flown_over() {
    let set_up: Run = |_, commands| {
        let wants = Collider::default().reporting();
        for (y, kind, collider) in [
            (10, RUNNER, wants.clone()),
            (20, RUNNER, wants.clone().without_map()),
            (30, PLANE, wants),
        ] {
            let walker = commands.spawn((unit(kind, 87, y), collider));
            commands.move_to(walker, Vec2::new(cents(8990), Fx::int(y)));
        }
    };
    let script: Run = |context, commands| {
        if context.tick().0 == 90 {
            commands.place(id(0), Vec2::int(5, 5));
        }
    };
    assert_eq!(
        story(&mut scene(set_up, script).world(), 95),
        visit(0, None)
    );
}

#[test]
fn layers_decide_who_meets_whom() {
    let [ground, air, shot, house] = [
        Filter::GROUND,
        Filter::AIR,
        Filter::PROJECTILE,
        Filter::BUILDING,
    ];
    let row = |own: Filter| [ground, air, shot, house].map(|other| u8::from(own.collides(other)));
    assert_eq!(
        [ground, air, shot, house].map(row),
        [[1, 0, 1, 1], [0, 1, 1, 0], [1, 1, 0, 1], [1, 0, 1, 0]]
    );

    let set_up: Run = |_, commands| {
        let radar = Filter {
            category: Layers::PROJECTILE,
            mask: Layers::AIR,
        };
        commands.spawn((
            unit(HOUSE, 30, 50).with_radius(Fx::int(9)),
            Collider::default().sensor().with_layers(radar),
        ));
        commands.spawn_batch([RUNNER, PLANE].map(|kind| (unit(kind, 32, 50),)));
    };
    assert_eq!(
        story(&mut scene(set_up, |_, _| {}).world(), 1),
        [(0, Some(2), Touch::Enter)]
    );
}

#[test]
fn a_crowd_walks_around_a_building_of_rectangles_and_straight_once_it_is_gone() {
    let set_up: Run = |_, commands| {
        // A cup that opens toward the crowd.
        commands.spawn((
            unit(HOUSE, 50, 50),
            Collider::of([
                rect((0, 0), (2, 30)),
                rect((-5, -14), (10, 2)),
                rect((-5, 14), (10, 2)),
            ]),
        ));
        for number in 0..40 {
            let walker = commands.spawn((unit(RUNNER, 20 + number % 5, 46 + number / 5),));
            commands.move_to(walker, Vec2::int(75, 50));
        }
    };
    let script: Run = |context, commands| {
        if context.tick().0 == 900 {
            commands.despawn(id(0));
            (1..=40).for_each(|number| commands.move_to(id(number), Vec2::int(20, 50)));
        }
    };
    let mut world = scene(set_up, script).world();
    for _ in 0..900 {
        world.step(&[]);
        let house = world.view().query().on(Layers::BUILDING);
        assert!(
            positions(&world)[1..]
                .iter()
                .all(|&point| house.in_radius(point, cents(25)).is_empty())
        );
    }
    assert!(
        positions(&world)[1..]
            .iter()
            .all(|point| point.is_within(Fx::int(7), Vec2::int(75, 50)))
    );
    for _ in 0..400 {
        world.step(&[]);
        assert!(
            positions(&world)
                .iter()
                .all(|point| (42..58).contains(&point.y.floor()))
        );
    }
    assert!(positions(&world).iter().all(|point| point.x < Fx::int(28)));
}

#[test]
fn a_moving_shape_sweeps_sleeping_discs_aside_and_stops_at_a_building() {
    let set_up: Run = |_, commands| {
        let plough = commands.spawn((unit(RUNNER, 40, 60), Collider::of([rect((3, 0), (1, 20))])));
        commands.move_to(plough, Vec2::int(80, 60));
        // Across a border of regions from the plough's centre.
        commands.spawn((unit(RUNNER, 50, 68),));
        commands.spawn((unit(HOUSE, 61, 52), Collider::of([rect((0, 0), (2, 2))])));
    };
    let mut world = scene(set_up, |_, _| {}).world();
    (0..150).for_each(|_| world.step(&[]));
    let [plough, swept, _] = positions(&world)[..] else {
        panic!()
    };
    assert!((plough.x - cents(5650)).abs() < cents(5), "{plough}");
    assert!(swept.x >= cents(6045), "{swept}");
}

#[test]
fn a_collider_beyond_the_limits_is_refused() {
    let set_up: Run = |_, commands| {
        for shapes in [
            vec![rect((0, 0), (1, 1)); 33],
            vec![rect((0, 0), (0, 1))],
            vec![rect((5000, 0), (1, 1))],
        ] {
            commands.spawn((unit(RUNNER, 5, 5), Collider::of(shapes)));
        }
    };
    let world = scene(set_up, |_, _| {}).world();
    assert!(matches!(
        world.command_errors(),
        [
            CommandError::BadCollider(..),
            CommandError::BadCollider(..),
            CommandError::BadCollider(..)
        ]
    ));
    assert_eq!(world.diagnostics().command_errors, 3);
    assert_eq!(
        world.dump().chain(world.dump_rest()).count(),
        1,
        "only the resources are left"
    );
}

/// 700 things of all sorts that march through each other.
fn knot(context: &Context<'_>, commands: &mut Commands<'_>) {
    let mut random = context.random(Entity::NONE, "knot");
    for number in 0..700 {
        let mut size = || random.between(cents(20), Fx::int(3));
        let shapes = [
            Shape::Rect {
                offset: Vec2::new(size(), -size()),
                size: Vec2::new(size(), size()),
            },
            Shape::Circle {
                offset: Vec2::ZERO,
                radius: size() / 3,
            },
        ];
        let collider = Collider::of(&shapes[..number % 3]);
        let collider = [
            collider.clone().sensor(),
            collider.clone().reporting(),
            collider.clone().sensor(),
            collider,
        ][number / 3 % 4]
            .clone();
        let kind = [RUNNER, RUNNER, RUNNER, PLANE, HOUSE][number % 5];
        let entity = commands.spawn((
            Unit::new(
                kind,
                PlayerId(0),
                Vec2::int(64, 64) + random.in_disc(Fx::int(25)),
            ),
            collider,
        ));
        if kind != HOUSE && number % 2 == 0 {
            commands.move_to(entity, Vec2::int(64, 64) + random.in_disc(Fx::int(25)));
        }
    }
}

#[test]
fn contacts_in_a_knot_are_the_same_on_any_runtime_and_across_a_snapshot() {
    let mut scene = scene(knot, |_, _| {});
    scene.game = Scene::game()
        .system(System::new("knot", Phase::Script, |_, _| {}).set_up(knot))
        .build()
        .unwrap();
    let other = runtime(
        3,
        Kernel::Portable,
        &[("sleep", "false"), ("index.staggered", "true")],
    );
    let mut world = scene.world();
    let mut twin = scene.world_on(&other);
    let mut leaves = 0;
    for tick in 0..60 {
        if tick % 7 == 0 {
            twin = World::restore(
                &scene.game,
                world.setup().clone(),
                &other,
                &twin.snapshot().encode(),
            )
            .unwrap();
        }
        world.step(&[]);
        twin.step(&[]);
        assert_eq!(
            (world.hash(), world.view().contacts()),
            (twin.hash(), twin.view().contacts()),
            "tick {tick}"
        );
        leaves += world
            .view()
            .contacts()
            .iter()
            .filter(|contact| contact.touch == Touch::Leave)
            .count();
    }
    assert!(leaves > 500, "{leaves}");
}

#[test]
fn the_contacts_of_a_knot_are_those_that_trying_every_pair_finds() {
    let mut world = scene(knot, |_, _| {}).world();
    (0..3).for_each(|_| world.step(&[]));
    let view = world.view();
    let colliders = view.read::<Collider>();
    let filter = |body: &Body| world.setup().kinds[usize::from(body.kind().0)].filter();
    let all: Vec<_> = view
        .bodies()
        .map(|body| (body, crate::queries::outline(&view, body)))
        .collect();
    let touch = |&(a, own): &(Rect, Fx), &(b, others): &(Rect, Fx)| {
        let near = a.nearest_to(b.nearest_to(a.min));
        near.is_within(own + others + Fx::ratio(1, 64), b.nearest_to(near))
    };
    let mut expected = Vec::new();
    for (own, parts) in all
        .iter()
        .filter(|(body, _)| colliders.get(body.entity()).unwrap().reports)
    {
        for (other, others) in all
            .iter()
            .filter(|(other, _)| other != own && filter(own).collides(filter(other)))
        {
            if parts.iter().any(|a| others.iter().any(|b| touch(a, b))) {
                expected.push((own.entity(), other.entity()));
            }
        }
    }
    let current = view
        .contacts()
        .iter()
        .filter(|contact| contact.touch != Touch::Leave);
    assert_eq!(
        current
            .filter_map(|contact| Some((contact.entity, contact.other?)))
            .collect::<Vec<_>>(),
        expected
    );
    assert!(expected.len() > 1000);
}

#[test]
fn a_group_of_hard_units_stops_marching() {
    let set_up: Run = |_, commands| {
        for number in 0..60 {
            let hard = Collider::default().with_layers(Filter::GROUND);
            let walker =
                commands.spawn((unit(RUNNER, 10 + number % 6 * 2, 40 + number / 6 * 2), hard));
            commands.move_to(walker, Vec2::int(50, 50));
        }
    };
    let mut world = scene(set_up, |_, _| {}).world();
    (0..1500).for_each(|_| world.step(&[]));
    assert!(world.bodies().all(
        |body| !body.is_marching() && body.position().is_within(Fx::int(10), Vec2::int(50, 50))
    ));
}
