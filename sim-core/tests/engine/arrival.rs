//! Where marches end when walls and buildings are near the goal.

use phalanx_sim::{Body, Fx, KindId, Vec2, World};

use crate::measure::{closest, farthest, march, positions, settle};
use crate::support::{Scene, cents};

/// Sends a group from the west, and lets it come to rest.
#[track_caller]
fn send(mut scene: Scene, count: u32, to: Vec2, seconds: u32) -> World {
    scene.spawn(count, Vec2::int(25, 40), Some(to));
    let mut world = scene.world();
    settle(&mut world, seconds);
    world
}

fn units(world: &World) -> impl Iterator<Item = &Body> {
    world.bodies().filter(|body| body.kind() == KindId(0))
}

#[test]
fn a_group_sent_just_beyond_a_thin_wall_all_goes_around_it() {
    let scene = Scene::new(120, 80, |x, y| x == 70 && (20..60).contains(&y));
    let world = send(scene, 300, Vec2::int(72, 40), 35);
    assert!(positions(&world).iter().all(|point| point.x > Fx::int(71)));
}

#[test]
fn a_group_sent_just_beyond_a_door_does_not_plug_it() {
    for (count, width) in [(300, 2), (80, 1)] {
        let scene = Scene::new(120, 80, |x, y| x == 70 && !(39..39 + width).contains(&y));
        let world = send(scene, count, Vec2::int(74, 40), 60);
        let behind = units(&world).filter(|body| body.position().x < Fx::int(70));
        assert!(behind.count() <= 3, "{width}");
    }
}

#[test]
fn a_group_fills_a_dead_end_without_a_crush() {
    let mut scene = Scene::new(140, 80, |x, y| {
        (70..131).contains(&x) && (y == 38 || y == 42) || x == 130 && (38..42).contains(&y)
    });
    scene.spawn(150, Vec2::int(25, 40), Some(Vec2::int(128, 40)));
    let mut world = scene.world();
    assert!(march(&mut world, 30) < 10);
    settle(&mut world, 70);
    let is_inside = |point: &Vec2| point.x > Fx::int(70) && (39..42).contains(&point.y.floor());
    assert!(positions(&world).iter().all(is_inside) && closest(&world) > cents(75));
}

#[test]
fn a_group_fills_a_small_room_and_the_rest_wait_at_its_door() {
    let from_middle = |x: u32, y: u32| x.abs_diff(80).max(y.abs_diff(40));
    let scene = Scene::new(120, 80, |x, y| {
        from_middle(x, y) == 6 && !(x == 86 && (39..41).contains(&y))
    });
    let world = send(scene, 200, Vec2::int(80, 40), 90);
    let (inside, outside): (Vec<Vec2>, _) = positions(&world)
        .into_iter()
        .partition(|point| from_middle(point.x.floor() as u32, point.y.floor() as u32) < 6);
    assert!(inside.len() > 110 && closest(&world) > cents(75));
    assert!(
        outside
            .iter()
            .all(|point| point.is_within(Fx::int(11), Vec2::int(87, 40)))
    );
}

#[test]
fn a_crowd_fills_a_room_that_barely_holds_it_as_fast_as_the_corridor_lets_it_in() {
    for x in [110, 122] {
        let is_corridor = |x: u32, y: u32| x < 95 && (35..45).contains(&y);
        let is_room = |x: u32, y: u32| (95..125).contains(&x) && (25..55).contains(&y);
        let scene = Scene::new(140, 80, |x, y| {
            x >= 60 && !is_corridor(x, y) && !is_room(x, y)
        });
        let world = send(scene, 1000, Vec2::int(x, 40), 45);
        let inside = units(&world).filter(|body| body.position().x > Fx::int(95));
        assert!(inside.count() > 900 && closest(&world) > cents(75), "{x}");
    }
}

#[test]
fn an_order_into_a_wall_ends_at_its_nearest_face() {
    let scene = Scene::new(100, 80, |x, y| {
        (50..70).contains(&x) && (20..60).contains(&y)
    });
    let world = send(scene, 1, Vec2::new(cents(6650), cents(4050)), 20);
    assert!(farthest(&world, Vec2::new(cents(7050), cents(4050))) < cents(50));
}

#[test]
fn a_unit_sent_onto_a_building_stops_against_its_near_side() {
    let centre = Vec2::new(cents(6030), cents(4020));
    for (radius, size) in [(40, 1), (50, 3), (90, 2), (150, 3)] {
        let mut scene = Scene::new(100, 80, |_, _| false);
        scene.setup.kinds[0].radius = cents(radius);
        scene.obstacle(centre, Fx::int(size));
        let world = send(scene, 1, centre, 9);
        let unit = units(&world).next().unwrap();
        let side = centre - Vec2::new(Fx::int(size) + cents(radius), Fx::ZERO);
        assert!(
            unit.has_arrived() && unit.position().is_within(cents(50), side),
            "{radius}"
        );
    }
}

#[test]
fn a_group_sent_onto_a_building_gathers_around_it() {
    let mut scene = Scene::new(100, 80, |_, _| false);
    let centre = Vec2::int(70, 40);
    scene.obstacle(centre, Fx::int(3));
    let world = send(scene, 200, centre, 20);
    assert!(farthest(&world, centre) < Fx::int(15) && closest(&world) > cents(75));
}

#[test]
fn units_that_are_walled_in_by_buildings_stop_on_the_side_of_their_goal() {
    let mut scene = Scene::new(100, 80, |_, _| false);
    for along in (-9..9).step_by(3) {
        for (x, y) in [(along, -9), (9, along), (-along, 9), (-9, -along)] {
            scene.obstacle(Vec2::int(25 + x, 40 + y), Fx::int(2));
        }
    }
    let world = send(scene, 20, Vec2::int(90, 40), 15);
    assert!(units(&world).all(|unit| (26..34).contains(&unit.position().x.floor())));
}
