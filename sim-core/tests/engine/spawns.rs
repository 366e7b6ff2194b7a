//! Where a setup's units stand at tick 0.

use phalanx_sim::setup::Place;
use phalanx_sim::{Fx, Runtime, Vec2, World};

use crate::measure::{closest, farthest, positions};
use crate::support::{Scene, cents};

#[test]
fn side_by_side_units_are_packed_without_overlap_and_start_at_rest() {
    for walls in [false, true] {
        let mut scene = Scene::new(100, 100, |x, y| walls && x == 55 && y > 45);
        let at = Vec2::int(50, 50);
        scene.obstacle(Vec2::int(if walls { 45 } else { 5 }, 50), Fx::int(2));
        scene.spawn(300, at, None);
        scene.spawn(300, at, None);
        let mut world = scene.world();
        let before = positions(&world);
        world.step(&[]);
        assert_eq!((before.len(), before.contains(&at)), (600, true));
        assert_eq!(positions(&world), before);
        assert!(closest(&world) >= Fx::ONE && farthest(&world, at) < Fx::int(18));
    }
}

#[test]
fn side_by_side_units_stay_on_their_side_of_a_wall() {
    let mut scene = Scene::new(100, 100, |x, y| x == 50 && y < 99);
    scene.spawn(200, Vec2::int(48, 20), None);
    assert!(
        positions(&scene.world())
            .iter()
            .all(|point| point.x <= cents(4950))
    );
}

#[test]
fn a_spawn_without_room_is_an_error_that_names_it() {
    let mut scene = Scene::new(40, 40, |x, y| x == 5 || y == 5);
    scene.spawn(1, Vec2::int(20, 20), None);
    scene.spawn(100, Vec2::int(2, 2), None);
    let error = World::new(&scene.game, scene.setup.into(), &Runtime::default()).unwrap_err();
    assert_eq!((error.place, &*error.field), (Place::Spawn(1), "count"));
}

#[test]
fn scattered_units_cover_the_free_ground_within_the_spread_evenly() {
    let mut scene = Scene::new(100, 100, |x, _| x < 50);
    let at = Vec2::int(50, 50);
    scene.spawn(4000, at, None).spread = Some(Fx::int(20));
    let points = positions(&scene.world());
    assert!(
        points
            .iter()
            .all(|&point| point.x >= at.x && point.is_within(Fx::int(20), at))
    );
    let inner = points
        .iter()
        .filter(|point| point.is_within(Fx::int(10), at))
        .count();
    assert!(
        (900..1100).contains(&inner),
        "{inner} of 4000 are on a quarter of the ground"
    );
    scene.setup.seed += 1;
    assert_ne!(positions(&scene.world()), points);
}

#[test]
fn scattering_finds_the_only_free_tile() {
    let mut scene = Scene::new(200, 200, |x, y| (x, y) != (150, 60));
    scene.spawn(20, Vec2::int(100, 100), None).spread = Some(Fx::int(90));
    assert!(farthest(&scene.world(), Vec2::new(cents(15_050), cents(6050))) < Fx::ONE);
}

#[test]
fn too_many_units_on_the_little_free_ground_of_a_spread_are_refused() {
    let mut scene = Scene::new(200, 200, |x, y| (x, y) != (150, 60));
    scene.spawn(10_001, Vec2::int(100, 100), None).spread = Some(Fx::int(90));
    let error = World::new(&scene.game, scene.setup.into(), &Runtime::default()).unwrap_err();
    assert_eq!((error.place, &*error.field), (Place::Spawn(0), "count"));
}
