//! Path work is bounded, shared fairly, and follows the terrain.

use phalanx_sim::*;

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

#[test]
fn a_unit_keeps_its_path_while_something_is_built_and_razed_on_every_tick() {
    let churn = |context: &Context<'_>, commands: &mut Commands<'_>| {
        let rocks = context
            .bodies()
            .filter(|body| body.kind() == KindId::OBSTACLE);
        rocks.for_each(|rock| commands.despawn(rock.entity()));
        let at = Vec2::int(150 + context.tick().0 as i32 % 9, 150);
        commands.spawn((Unit::new(KindId::OBSTACLE, PlayerId::NEUTRAL, at),));
    };
    let (mut scene, to) = (
        Scene::new(200, 200, |x, y| x == 30 && y < 50),
        Vec2::int(40, 10),
    );
    scene.game = Scene::game()
        .system(System::new("churn", Phase::Late, churn))
        .build()
        .unwrap();
    scene.spawn(1, Vec2::int(20, 10), Some(to));
    let (mut world, mut twin) = (scene.world(), scene.world());
    for tick in 0..460 {
        if tick % 100 == 7 {
            twin = World::restore(
                &scene.game,
                world.setup().clone(),
                &Runtime::default(),
                &twin.snapshot().encode(),
            )
            .unwrap();
        }
        world.step(&[]);
        twin.step(&[]);
    }
    assert_eq!((positions(&world), world.hash()), (vec![to], twin.hash()));
}
