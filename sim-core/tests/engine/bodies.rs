//! What commands do to bodies, and that sleep and the index miss none of it.

use phalanx_sim::setup::{Domain, Kind};
use phalanx_sim::*;
use proptest::prelude::*;
use serde::Deserialize;

use crate::support::{Scene, cents, runtime};

const GROUND: KindId = KindId(0);
const AIR: KindId = KindId(1);
const STATIC: KindId = KindId(2);

/// One command. A unit is named by its place among the living.
#[derive(Clone, Debug, State, Deserialize)]
enum Do {
    Spawn(KindId, Vec2, Fx),
    SpawnFor(PlayerId),
    March(u32, Vec2),
    Place(u32, Vec2),
    Stop(u32),
    Hold(u32),
    Activate(u32, bool),
    Shape(u32, Collider),
    Unshape(u32),
    Despawn(u32),
}

impl Order for Do {
    const NAME: &'static str = "Do";

    fn apply(
        &self,
        _: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let living: Vec<Entity> = context.bodies().map(Body::entity).collect();
        let unit = |place: u32| match living.len() {
            0 => Entity::NONE,
            count => living[place as usize % count],
        };
        match self.clone() {
            Self::Spawn(kind, at, radius) => {
                commands.spawn((Unit::new(kind, PlayerId(0), at).with_radius(radius),));
            }
            Self::SpawnFor(player) => _ = commands.spawn((Unit::new(GROUND, player, Vec2::ZERO),)),
            Self::March(place, to) => commands.move_to(unit(place), to),
            Self::Place(place, at) => commands.place(unit(place), at),
            Self::Stop(place) => commands.stop(unit(place)),
            Self::Hold(place) => commands.hold(unit(place)),
            Self::Activate(place, active) => commands.set_active(unit(place), active),
            Self::Shape(place, collider) => commands.add(unit(place), (collider,)),
            Self::Unshape(place) => commands.remove::<(Collider,)>(unit(place)),
            Self::Despawn(place) => commands.despawn(unit(place)),
        }
        Ok(())
    }
}

/// With one wall, at (10, 10).
fn world_with(settings: &[(&str, &str)]) -> World {
    let mut scene = Scene::new(128, 128, |x, y| (x, y) == (10, 10));
    scene.game = Scene::game().order::<Do>().build().unwrap();
    for domain in [Domain::Air, Domain::Static] {
        let mut kind = Kind::new(&format!("{domain:?}"), Fx::ONE, Fx::int(30));
        kind.domain = domain;
        scene.setup.kinds.push(kind);
    }
    scene.world_on(&runtime(1, Kernel::Auto, settings))
}

/// A step with these commands.
fn step(world: &mut World, deeds: &[Do]) {
    let orders: Vec<_> = deeds
        .iter()
        .map(|deed| world.game().order([], deed))
        .collect();
    let player = PlayerId(0);
    let inputs = orders.iter().map(|bytes| Input::Order { player, bytes });
    world.step(&inputs.collect::<Vec<_>>());
    assert!(world.outcomes().iter().all(Result::is_ok));
}

fn spawn(kind: KindId, x: i32, y: i32) -> Do {
    Do::Spawn(kind, Vec2::int(x, y), cents(50))
}

fn body(world: &World, place: usize) -> Body {
    *world.view().bodies().nth(place).unwrap()
}

/// Beside a twin that is restored before each step, and so has neither sleep nor caches.
fn play_beside_a_restored_twin(script: &[(Do, u32)]) {
    let mut world = world_with(&[]);
    for (deed, ticks) in script {
        for tick in 0..=*ticks {
            let setup = world.setup().clone();
            let state = world.snapshot().encode();
            let mut twin =
                World::restore(world.game(), setup, &Runtime::default(), &state).unwrap();
            let deeds = Vec::from_iter((tick == 0).then(|| deed.clone()));
            step(&mut world, &deeds);
            step(&mut twin, &deeds);
            assert_eq!(world.hash(), twin.hash(), "{tick} ticks after {deed:?}");
        }
    }
}

fn bar(offset: Vec2, size: Vec2) -> Collider {
    Collider::of(vec![Shape::Rect { offset, size }])
}

#[test]
fn only_activating_wakes_an_inactive_unit_and_it_does_not_halt_an_active_one() {
    let mut world = world_with(&[]);
    step(&mut world, &[spawn(GROUND, 20, 20), spawn(GROUND, 20, 40)]);
    let march = Do::March(1, Vec2::int(90, 40));
    step(&mut world, &[Do::Activate(0, false), march]);
    for deed in [Do::Stop(0), Do::Hold(0), Do::Activate(1, true)] {
        step(&mut world, &[deed]);
        assert!(!body(&world, 0).is_active() && body(&world, 1).is_marching());
    }
    step(&mut world, &[Do::Activate(0, true)]);
    assert!(body(&world, 0).is_active());
}

#[test]
fn a_wall_moves_a_ground_units_spawn_and_not_a_fliers() {
    let mut world = world_with(&[]);
    let wall = Vec2::splat(cents(1050));
    let spawns = [GROUND, AIR].map(|kind| Do::Spawn(kind, wall, cents(50)));
    step(&mut world, &spawns);
    assert!(!body(&world, 0).position().is_within(cents(49), wall));
    assert_eq!(body(&world, 1).position(), wall);
}

#[test]
fn the_first_kind_and_player_beyond_the_setup_are_refused_and_not_counted() {
    let mut world = world_with(&[]);
    let stranger = Do::SpawnFor(PlayerId(world.setup().players));
    let sound = spawn(STATIC, 20, 20);
    let unknown = spawn(KindId(3), 30, 30);
    step(&mut world, &[sound, unknown, stranger, spawn(AIR, 5, 5)]);
    assert!(matches!(
        world.command_errors(),
        [CommandError::BadUnit(_), CommandError::BadUnit(_)]
    ));
    assert_eq!(world.unit_count(), 2);
}

#[test]
fn a_giant_pushes_the_small_units_of_its_own_domain() {
    for kind in [GROUND, AIR] {
        let mut world = world_with(&[]);
        let giant = Do::Spawn(kind, Vec2::int(60, 60), Fx::int(20));
        step(&mut world, &[giant, spawn(kind, 70, 60)]);
        step(&mut world, &[]);
        assert!(body(&world, 1).position().x > Fx::int(70));
    }
}

#[test]
fn the_first_unit_of_a_size_is_found_when_it_borrows_a_slot_from_the_next_size() {
    for (radius, larger) in [(20, 50), (50, 150), (150, 300)] {
        let mut world = world_with(&[("index.classes", "0.1,0.3,1,2,10,20")]);
        let lender = |x| Do::Spawn(GROUND, Vec2::int(x, 3), cents(larger));
        step(&mut world, &[3, 3, 3, 3, 3, 3].map(lender));
        let corner = Vec2::splat(cents(6390));
        step(&mut world, &[Do::Spawn(GROUND, corner, cents(radius))]);
        assert_eq!(world.view().query().in_radius(corner, Fx::ONE).len(), 1);
    }
}

#[test]
fn a_unit_that_loses_its_shape_is_found_as_a_disc_again() {
    let mut world = world_with(&[]);
    let at = Vec2::int(20, 20);
    let shape = Do::Shape(0, bar(Vec2::int(9, 0), Vec2::int(2, 2)));
    step(&mut world, &[spawn(GROUND, 20, 20)]);
    step(&mut world, &[shape]);
    step(&mut world, &[Do::Place(0, at)]);
    assert!(world.view().query().in_radius(at, Fx::ONE).is_empty());
    step(&mut world, &[Do::Unshape(0)]);
    assert_eq!(world.view().query().in_radius(at, Fx::ONE).len(), 1);
}

#[test]
fn a_query_shows_a_shaped_body_as_its_last_command_left_it() {
    let mut world = world_with(&[]);
    let at = Vec2::int(20, 20);
    let shape = Do::Shape(0, bar(Vec2::ZERO, Vec2::int(2, 2)));
    for deed in [spawn(STATIC, 20, 20), shape, Do::Hold(0)] {
        step(&mut world, &[deed]);
    }
    assert!(world.view().query().in_radius(at, Fx::ONE)[0].is_holding());
}

#[test]
fn a_shape_that_reaches_into_a_sleeping_region_wakes_it() {
    for kind in [GROUND, STATIC] {
        play_beside_a_restored_twin(&[
            (spawn(kind, 40, 30), 0),
            (spawn(GROUND, 70, 30), 3),
            (Do::Shape(0, bar(Vec2::int(29, 0), Vec2::int(4, 4))), 5),
        ]);
    }
}

#[test]
fn a_marching_shape_wakes_those_that_it_reaches_long_before_its_centre_does() {
    play_beside_a_restored_twin(&[
        (spawn(GROUND, 30, 30), 0),
        (spawn(GROUND, 66, 30), 0),
        (Do::Shape(0, bar(Vec2::int(28, 0), Vec2::int(4, 4))), 3),
        (Do::March(0, Vec2::int(45, 30)), 60),
        (Do::Stop(0), 5),
    ]);
}

/// Around the corner at which four regions meet.
fn any_deed() -> impl Strategy<Value = Do> {
    let pair = |range: std::ops::Range<i32>| {
        (range.clone(), range).prop_map(|(x, y)| Vec2::new(cents(x), cents(y)))
    };
    let point = || prop_oneof![pair(6200..6600), pair(4500..8300)];
    let unit = || 0..12_u32;
    let radius = prop_oneof![4 => 30..100, 1 => 100..900];
    prop_oneof![
        5 => (0..3_u16, point(), radius)
            .prop_map(|(kind, at, radius)| Do::Spawn(KindId(kind), at, cents(radius))),
        3 => (unit(), point()).prop_map(|(unit, to)| Do::March(unit, to)),
        1 => (unit(), point()).prop_map(|(unit, at)| Do::Place(unit, at)),
        1 => unit().prop_map(Do::Stop),
        1 => unit().prop_map(Do::Hold),
        1 => (unit(), any::<bool>()).prop_map(|(unit, active)| Do::Activate(unit, active)),
        2 => (unit(), pair(-1500..1500), pair(50..1500))
            .prop_map(|(unit, offset, size)| Do::Shape(unit, bar(offset, size))),
        1 => unit().prop_map(Do::Unshape),
        1 => unit().prop_map(Do::Despawn),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn no_command_is_missed_by_sleep_or_a_cache(
        script in prop::collection::vec((any_deed(), 0..12_u32), 30),
    ) {
        play_beside_a_restored_twin(&script);
    }
}
