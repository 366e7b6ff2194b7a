//! Every query equals brute force, in the same order under every layout of the index.

use phalanx_sim::setup::{Domain, Field, Kind, Layers, Scope};
use phalanx_sim::*;
use proptest::prelude::*;
use serde::Deserialize;

use crate::support::{Scene, cents, runtime};

const SIDE: i32 = 300;
/// Some of them look alike to the index.
const OWNERS: [PlayerId; 5] = [
    PlayerId(0),
    PlayerId(1),
    PlayerId(32),
    PlayerId(255),
    PlayerId::NEUTRAL,
];

#[derive(Clone, Debug, State, Deserialize)]
struct Thing {
    kind: KindId,
    at: Vec2,
    radius: Fx,
    collider: Option<Collider>,
    active: bool,
}

#[derive(Clone, Debug, State, Deserialize)]
struct Things(Vec<Thing>);

impl Field for Things {
    const NAME: &'static str = "things";
}

fn spawn_things(context: &Context<'_>, commands: &mut Commands<'_>) {
    for (number, thing) in context.field::<Things>().unwrap().0.iter().enumerate() {
        let entity =
            commands.spawn((
                Unit::new(thing.kind, OWNERS[number % OWNERS.len()], thing.at)
                    .with_radius(thing.radius),
            ));
        thing
            .collider
            .iter()
            .for_each(|collider| commands.add(entity, (collider.clone(),)));
        commands.set_active(entity, thing.active);
    }
}

/// After some steps, in which overlapping things push each other across cells and regions.
fn world_of(things: Vec<Thing>, settings: &[(&str, &str)], steps: u32) -> World {
    let mut scene = Scene::new(SIDE as u32, SIDE as u32, |_, _| false);
    let system = System::new("things", Phase::Script, |_, _| {}).set_up(spawn_things);
    scene.game = Scene::game()
        .field::<Things>(Scope::Scenario)
        .system(system)
        .build()
        .unwrap();
    scene.setup.fields.set(&Things(things));
    scene.setup.players = 256;
    for domain in [Domain::Air, Domain::Static] {
        scene
            .setup
            .kinds
            .push(Kind::new(&format!("{domain:?}"), Fx::ONE, Fx::ONE));
        scene.setup.kinds.last_mut().unwrap().domain = domain;
    }
    let mut world = scene.world_on(&runtime(1, Kernel::Auto, settings));
    (0..steps).for_each(|_| world.step(&[]));
    world
}

/// A body's outline, worked out apart from the engine: rectangles, each grown by a radius.
pub fn outline(view: &Context<'_>, body: &Body) -> Vec<(Rect, Fx)> {
    let part = |shape: &Shape| match *shape {
        Shape::Circle { offset, radius } => {
            (Rect::around(body.position() + offset, Fx::ZERO), radius)
        }
        Shape::Rect { offset, size } => {
            let min = body.position() + offset - size / 2;
            (Rect::between(min, min + size), Fx::ZERO)
        }
        other => unreachable!("no test makes a {other:?}"),
    };
    let disc = [Shape::Circle {
        offset: Vec2::ZERO,
        radius: body.radius(),
    }];
    let colliders = view.read::<Collider>();
    let shapes = colliders
        .get(body.entity())
        .map(|collider| &collider.shapes[..])
        .filter(|shapes| !shapes.is_empty());
    shapes.unwrap_or(&disc).iter().map(part).collect()
}

fn distance(parts: &[(Rect, Fx)], point: Vec2) -> Fx {
    let to = |&(core, radius): &(Rect, Fx)| {
        (core.nearest_to(point).distance(point) - radius).max(Fx::ZERO)
    };
    parts.iter().map(to).min().unwrap()
}

#[derive(Clone, Copy, Debug)]
struct Ask {
    point: Vec2,
    other: Vec2,
    range: Fx,
    layers: Layers,
    sensors: bool,
    count: usize,
    except: u64,
    /// A bit for each of the owners.
    owners: u8,
}

fn check(world: &World, ask: &Ask) -> Result<(), TestCaseError> {
    let view = world.view();
    let Ask {
        point,
        other,
        range,
        ..
    } = *ask;
    let except = Entity::from_id(ask.except).unwrap();
    let owners: Vec<PlayerId> = (0..5)
        .filter(|bit| ask.owners >> bit & 1 == 1)
        .map(|bit| OWNERS[bit])
        .collect();
    let players: Players = owners.iter().copied().collect();
    let query = view
        .query()
        .of(&players)
        .on(ask.layers)
        .except(except)
        .matching(|body| body.entity().id() % 7 != 3);
    let query = if ask.sensors {
        query.with_sensors()
    } else {
        query
    };
    for body in view.bodies() {
        let tag = view
            .tag(body.entity())
            .map(|tag| (tag.kind, tag.player, tag.active));
        prop_assert_eq!(tag, Some((body.kind(), body.player(), body.is_active())));
    }
    let admitted = |body: &&Body| {
        let sensor = view
            .read::<Collider>()
            .get(body.entity())
            .is_some_and(|collider| collider.sensor);
        let layer = world.setup().kinds[usize::from(body.kind().0)]
            .filter()
            .category;
        let id = body.entity().id();
        body.is_active()
            && layer.meets(ask.layers)
            && owners.contains(&body.player())
            && id != ask.except
            && id % 7 != 3
            && (ask.sensors || !sensor)
    };
    let all: Vec<_> = view
        .bodies()
        .filter(admitted)
        .map(|body| (*body, outline(&view, body)))
        .collect();
    let with = |test: &dyn Fn(Rect, Fx) -> bool| -> Vec<Body> {
        all.iter()
            .filter(|(_, parts)| parts.iter().any(|part| test(part.0, part.1)))
            .map(|found| found.0)
            .collect()
    };

    let in_radius = with(&|core, radius| core.nearest_to(point).is_within(range + radius, point));
    prop_assert_eq!(&*query.in_radius(point, range), in_radius);

    let area = Rect::between(point, other);
    let in_rect = with(&|core, radius| {
        let near = area.nearest_to(core.nearest_to(area.min));
        near.is_within(radius, core.nearest_to(near))
    });
    prop_assert_eq!(&*query.in_rect(area), in_rect);

    let cell = |point: Vec2| (point.x.floor() >> 3, point.y.floor() >> 3);
    let in_cell: Vec<Body> = all
        .iter()
        .map(|found| found.0)
        .filter(|body| cell(body.position()) == cell(point))
        .collect();
    prop_assert_eq!(&*query.cell(point), in_cell);

    let mut near: Vec<_> = all
        .iter()
        .map(|(body, parts)| (distance(parts, point), *body))
        .filter(|hit| hit.0 <= range)
        .collect();
    near.sort_by_key(|hit| hit.0);
    prop_assert_eq!(
        query
            .nearest(point, range)
            .map(|hit| (hit.distance, hit.body)),
        near.first().copied()
    );
    let nearest: Vec<Body> = near.iter().take(ask.count).map(|hit| hit.1).collect();
    prop_assert_eq!(&*query.nearest_k(point, range, ask.count), nearest);

    // Alone, nothing can hide a body or end the search early.
    let alone = |body: &Body| {
        query
            .matching(|other| other.entity() == body.entity())
            .cast(point, other)
    };
    let hits: Vec<Option<Hit>> = all.iter().map(|(body, _)| alone(body)).collect();
    let first = hits.iter().flatten().map(|hit| hit.distance).min();
    let cast = query.cast(point, other);
    prop_assert_eq!(cast.map(|hit| hit.distance), first);
    prop_assert!(cast.is_none() || hits.contains(&cast));
    all.iter()
        .zip(hits)
        .try_for_each(|((_, parts), hit)| check_cast(parts, point, other, hit))
}

/// A hit is on the outline, and no point of the way before it is inside.
fn check_cast(
    parts: &[(Rect, Fx)],
    from: Vec2,
    to: Vec2,
    hit: Option<Hit>,
) -> Result<(), TestCaseError> {
    let slack = cents(1);
    let at = |distance| from + (to - from).with_length(distance);
    prop_assert!(hit.is_none_or(|hit| distance(parts, at(hit.distance)) < slack));
    let free = hit.map_or(from.distance(to), |hit| hit.distance) - slack;
    for &(core, radius) in parts.iter().filter(|_| free > Fx::ZERO) {
        let centre = core.min / 2 + core.max / 2;
        let end = at(free);
        let corners = [
            centre,
            core.min,
            core.max,
            Vec2::new(core.min.x, core.max.y),
            Vec2::new(core.max.x, core.min.y),
        ];
        for point in corners
            .map(|corner| corner.nearest_on_segment(from, end))
            .into_iter()
            .chain([from, end])
        {
            let inside =
                core.grown(-slack).contains(point) || point.is_within(radius - slack, centre);
            prop_assert!(!inside, "the cast went through {point}");
        }
    }
    Ok(())
}

/// On the map or off it; often on an edge, or on a corner of cells and regions.
fn any_point() -> impl Strategy<Value = Vec2> {
    let edges = prop::sample::select(&[0, 6400, 12_800, 30_000][..]);
    let part = prop_oneof![4 => 0..30_000, 1 => -20_000..50_000, 2 => edges, 3 => 6000..7000];
    (part.clone(), part).prop_map(|(x, y)| Vec2::new(cents(x), cents(y)))
}

fn any_thing() -> impl Strategy<Value = Thing> {
    let pair = |range: std::ops::Range<i32>| {
        (range.clone(), range).prop_map(|(x, y)| Vec2::new(cents(x), cents(y)))
    };
    let shape = prop_oneof![
        (pair(-2000..2000), 10..900).prop_map(|(offset, radius)| Shape::Circle {
            offset,
            radius: cents(radius)
        }),
        (pair(-2000..2000), pair(5..3000)).prop_map(|(offset, size)| Shape::Rect { offset, size }),
    ];
    let collider =
        (prop::collection::vec(shape, 0..3), any::<bool>()).prop_map(|(shapes, sensor)| {
            if sensor {
                Collider::of(shapes).sensor()
            } else {
                Collider::of(shapes)
            }
        });
    let radius = prop_oneof![12 => 10..100, 3 => 100..500, 1 => 500..15_001];
    (
        0..3_u16,
        any_point(),
        radius,
        prop::option::weighted(0.2, collider),
        prop::bool::weighted(0.9),
    )
        .prop_map(|(kind, at, radius, collider, active)| Thing {
            kind: KindId(kind),
            at,
            radius: cents(radius),
            collider,
            active,
        })
}

fn any_ask() -> impl Strategy<Value = Ask> {
    let range = prop_oneof![1 => Just(0), 6 => 0..2000, 2 => 0..100_000, 1 => Just(3_000_000)];
    (
        any_point(),
        any_point(),
        range,
        0..16_u32,
        any::<bool>(),
        0..12_usize,
        0..40_u64,
        prop_oneof![Just(31), 0..32_u8],
    )
        .prop_map(
            |(point, other, range, layers, sensors, count, except, owners)| Ask {
                point,
                other,
                range: cents(range),
                layers: Layers(layers),
                sensors,
                count,
                except,
                owners,
            },
        )
}

fn any_layout() -> impl Strategy<Value = Vec<(&'static str, &'static str)>> {
    let settings = [
        ("index.staggered", "true"),
        ("index.update", "rebuild"),
        ("index.update", "incremental"),
        ("index.headroom", "0"),
        ("index.cell_ratio", "3"),
        ("index.classes", "0.1,0.3,1,2,10,20"),
    ];
    prop::sample::subsequence(settings.to_vec(), 0..5)
}

proptest! {
    #[test]
    fn queries_equal_brute_force(
        things in prop::collection::vec(any_thing(), 0..80),
        layout in any_layout(),
        steps in 0..6_u32,
        asks in prop::collection::vec(any_ask(), 8),
    ) {
        let world = world_of(things, &layout, steps);
        asks.iter().try_for_each(|ask| check(&world, ask))?;
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn queries_equal_brute_force_with_a_thousand_in_one_cell(layout in any_layout(), ask in any_ask()) {
        let at = |number: i32| Vec2::new(cents(6400 + number % 7), cents(6400 + number % 11));
        let thing = |number| Thing { kind: KindId(0), at: at(number), radius: cents(10), collider: None, active: true };
        let world = world_of((0..1000).map(thing).collect(), &layout, 0);
        prop_assert_eq!(world.view().query().cell(at(0)).len(), 1000);
        check(&world, &Ask { point: at(3), layers: Layers::ALL, ..ask })?;
    }
}

#[test]
fn the_farthest_points_and_ranges_do_not_overflow() {
    let at = Vec2::int(10, 10);
    let world = world_of(
        vec![Thing {
            kind: KindId(0),
            at,
            radius: Fx::ONE,
            collider: None,
            active: true,
        }],
        &[],
        0,
    );
    let query = world.view().query();
    let far = Vec2::splat(Fx::MAX);
    assert_eq!(query.in_radius(at, Fx::MAX).len(), 1);
    assert_eq!(query.in_rect(Rect::between(-far, far)).len(), 1);
    assert!(query.nearest(-far, Fx::int(100)).is_none() && query.cell(far).is_empty());
    assert!(query.in_radius(at, -Fx::STEP).is_empty() && query.nearest(at, -Fx::STEP).is_none());
    assert!(
        query
            .cast(Vec2::int(-16_000, -16_000), Vec2::int(16_000, 16_000))
            .is_some()
    );
    assert!(query.cast(far, Vec2::new(-Fx::MAX, Fx::MAX)).is_none());
}
