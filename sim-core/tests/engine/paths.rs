//! Path work is bounded, shared fairly, and follows the terrain.

use phalanx_sim::{Fx, PlayerId, Vec2};

use crate::measure::{farthest, positions, settle};
use crate::support::{Scene, cents};

#[test]
fn one_player_with_thousands_of_goals_does_not_delay_another() {
    let arrival = |goals: i32| {
        let mut scene = Scene::new(1024, 1024, |x, y| x == 500 && y % 512 > 8);
        let to = Vec2::int(505, 15);
        scene.spawn(1, Vec2::int(495, 15), Some(to)).player = PlayerId(1);
        for (x, y) in (0..goals).map(|number| (number % 50 * 2, 100 + number / 50 * 2)) {
            scene.spawn(1, Vec2::int(10 + x, y), Some(Vec2::int(900 + x, y)));
        }
        let mut world = scene.world();
        (1..300)
            .find(|_| (world.step(&[]), positions(&world)[0] == to).1)
            .unwrap()
    };
    assert!(arrival(2500) <= arrival(0) + 3);
}

#[test]
fn a_small_obstacle_on_a_large_tile_does_not_keep_a_unit_from_its_target() {
    for tile in [4, 64] {
        let mut scene = Scene::new(8, 8, |_, _| false);
        scene.setup.map = phalanx_sim::setup::Map::open(8, 8, Fx::int(tile)).unwrap();
        let corner = Vec2::int(4, 4) * tile;
        scene.obstacle(corner + Vec2::int(1, 1), cents(50));
        scene.spawn(1, Vec2::int(2, 3) * tile, Some(corner + Vec2::int(3, 3)));
        let mut world = scene.world();
        settle(&mut world, 5 + tile as u32);
        assert!(farthest(&world, corner + Vec2::int(3, 3)) < cents(50));
    }
}
