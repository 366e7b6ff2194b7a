//! Path work is bounded, shared fairly, and follows the terrain.

use phalanx_sim::setup::Kind;
use phalanx_sim::*;

use crate::measure::{farthest, march, positions, settle};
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
    let mut scene = Scene::new(200, 200, |x, y| x == 30 && y < 50);
    let to = Vec2::int(40, 10);
    scene.game = Scene::game()
        .system(System::new("churn", Phase::Late, churn))
        .build()
        .unwrap();
    scene.spawn(1, Vec2::int(20, 10), Some(to));
    let mut world = scene.world();
    let mut twin = scene.world();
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

fn building(at: Vec2, radius: i32) -> (Unit,) {
    (Unit::new(KindId::OBSTACLE, PlayerId::NEUTRAL, at).with_radius(Fx::int(radius)),)
}

fn with_script(mut scene: Scene, script: fn(&Context<'_>, &mut Commands<'_>)) -> Scene {
    let system = System::new("script", Phase::Late, script);
    scene.game = Scene::game().system(system).build().unwrap();
    scene
}

/// A wall with a near door and a far one, and a unit that is sent from one side to the other.
fn two_doors() -> Scene {
    let is_door = |y| (9..12).contains(&y) || (70..73).contains(&y);
    let mut scene = Scene::new(100, 80, |x, y| x == 70 && !is_door(y));
    scene.spawn(1, Vec2::int(10, 20), Some(Vec2::int(80, 20)));
    scene
}

/// The row on which the first unit crosses the wall of [`two_doors`].
fn door_taken(scene: &Scene) -> i32 {
    let mut world = scene.world();
    let track = (0..900).map(|_| (world.step(&[]), positions(&world)[0]).1);
    let track: Vec<Vec2> = track.collect();
    assert_eq!(track[899], Vec2::int(80, 20));
    let through = track.iter().find(|point| point.x > Fx::int(70));
    through.unwrap().y.floor()
}

#[test]
fn a_unit_turns_to_another_door_when_a_building_shuts_its_own() {
    let scene = with_script(two_doors(), |context, commands| {
        if context.tick() == Tick(60) {
            commands.spawn(building(Vec2::int(70, 10), 3));
        }
    });
    assert!(door_taken(&two_doors()) < 12 && door_taken(&scene) >= 70);
}

#[test]
fn a_unit_turns_to_a_nearer_door_when_the_building_in_it_falls() {
    let mut shut = two_doors();
    shut.obstacle(Vec2::int(70, 10), Fx::int(3));
    let opened = with_script(shut.clone(), |context, commands| {
        let rocks = context.bodies().filter(|body| !body.is_marching());
        let rocks = rocks.filter(|_| context.tick() == Tick(60));
        rocks.for_each(|rock| commands.despawn(rock.entity()));
    });
    assert!(door_taken(&shut) >= 70 && door_taken(&opened) < 12);
}

#[test]
fn each_size_takes_the_nearest_gap_between_buildings_that_it_fits() {
    for (radius, gap) in [(40, 0), (50, 0), (90, 1), (150, 2)] {
        let mut scene = Scene::new(80, 80, |_, _| false);
        scene.setup.kinds[0].radius = cents(radius);
        // A row of buildings with gaps of 1.2, 2.2 and 3.2 around rows 10, 27 and 45.
        let gaps = [(990, 1110), (2690, 2910), (4490, 4810)];
        let starts = [0].into_iter().chain(gaps.map(|gap| gap.1));
        for (top, bottom) in starts.zip(gaps.map(|gap| gap.0).into_iter().chain([8000])) {
            for y in (top + 200..bottom - 200).step_by(100).chain([bottom - 200]) {
                scene.obstacle(Vec2::new(Fx::int(40), cents(y)), Fx::int(2));
            }
        }
        scene.spawn(1, Vec2::int(20, 5), Some(Vec2::int(60, 5)));
        let mut world = scene.world();
        let mut lowest = Fx::ZERO;
        let unit = |world: &World| {
            *world
                .bodies()
                .find(|body| body.kind() == KindId(0))
                .unwrap()
        };
        for _ in 0..20 * 30 {
            world.step(&[]);
            lowest = lowest.max(unit(&world).position().y);
        }
        let (top, bottom) = gaps[gap];
        assert!(
            (cents(top)..cents(bottom)).contains(&lowest),
            "{radius}: {lowest}"
        );
        assert_eq!(unit(&world).position(), Vec2::int(60, 5));
    }
}

#[test]
fn a_chaser_that_is_aimed_anew_on_every_other_tick_gets_around_a_wall_in_good_time() {
    let mut scene = Scene::new(100, 100, |x, y| x == 30 && y < 50);
    scene.spawn(1, Vec2::int(28, 10), None);
    let scene = with_script(scene, |context, commands| {
        let now = context.tick().0 as i32;
        let unit = context.bodies().next().unwrap();
        if now % 2 == 0 {
            commands.move_to(unit.entity(), Vec2::int(35 + now / 2 % 50, now / 100));
        }
    });
    let mut world = scene.world();
    // The wall's end is 40 away.
    (0..230).for_each(|_| world.step(&[]));
    assert!(positions(&world)[0].x > Fx::int(31));
}

/// Rooms of 32 × 32 with a door in each wall, but for every seventh, which is sealed.
fn thousand_goals() -> (Scene, Vec<Vec2>) {
    let is_sealed = |x: u32, y: u32| (x / 32 + y / 32 * 3).is_multiple_of(7);
    let mut scene = Scene::new(1024, 1024, |x, y| {
        let (across, down) = ((x + 16) % 32, (y + 16) % 32);
        let is_door = (4..8).contains(&across.max(down));
        let by_sealed = is_sealed(x + 16, y + 16) || is_sealed(x + 15, y + 15);
        across.min(down) == 0 && (by_sealed || !is_door)
    });
    scene
        .setup
        .kinds
        .push(Kind::new("tank", cents(90), Fx::int(6)));
    let mut random = Random::new(1, Tick(0), Entity::NONE, "");
    let mut goals = Vec::new();
    for number in 0..1000 {
        let at = Vec2::int(number % 32 * 32 + 5, number / 32 * 32 + 5);
        goals.push(Vec2::int(
            random.below(1024) as i32,
            random.below(1024) as i32,
        ));
        scene.spawn(1, at, goals.last().copied()).kind = KindId(number as u16 % 2);
    }
    (scene, goals)
}

#[test]
fn a_thousand_units_with_a_thousand_goals_set_out_at_once_and_keep_going_while_buildings_go_up() {
    let (scene, goals) = thousand_goals();
    let scene = with_script(scene, |context, commands| {
        let now = context.tick().0 as i32;
        if now % 30 == 29 {
            commands.spawn(building(Vec2::int(now * 7 % 1024, now * 13 % 1024), 2));
        }
    });
    let mut world = scene.world();
    let starts = positions(&world);
    world.step(&[]);
    let mut before = positions(&world);
    assert!(before.iter().zip(&starts).all(|(now, then)| now != then));
    for second in 0..15 {
        (0..30).for_each(|_| world.step(&[]));
        let units = world
            .bodies()
            .zip(&before)
            .filter(|(body, _)| body.is_marching());
        let slow = units.filter(|(body, from)| body.position().is_within(Fx::int(2), **from));
        let slow = slow.count();
        assert!(second == 0 || slow <= 40, "{slow} in second {second}");
        before = positions(&world);
    }
    // Without a path, none would get out of its room.
    let gain =
        |unit: usize| starts[unit].distance(goals[unit]) - before[unit].distance(goals[unit]);
    let marching = (0..1000)
        .zip(world.bodies())
        .filter(|(_, body)| body.is_marching());
    let gains: Vec<Fx> = marching.map(|(unit, _)| gain(unit)).collect();
    let good = gains.iter().filter(|&&gain| gain > Fx::int(32)).count();
    assert!(
        gains.len() > 750 && good > gains.len() * 9 / 10,
        "{good} of {}",
        gains.len()
    );
}

#[test]
fn a_search_that_takes_many_ticks_ends() {
    // Slits give each sector 32 portals: five ticks' work in all.
    let mut scene = Scene::new(2048, 2048, |x, y| {
        x % 32 == 31 && y % 2 == 0 || x == 8 && y < 2040
    });
    scene.spawn(1, Vec2::int(6, 2020), Some(Vec2::int(2040, 4)));
    let mut world = scene.world();
    (0..150).for_each(|_| world.step(&[]));
    assert!(positions(&world)[0].x > Fx::int(9));
}

#[test]
fn a_unit_under_a_new_building_beside_a_wall_gets_out_and_goes_on() {
    for radius in [40, 90, 150] {
        let mut scene = Scene::new(60, 60, |x, y| x == 23 && y > 10);
        scene.setup.kinds[0].radius = cents(radius);
        scene.spawn(1, Vec2::int(25, 40), Some(Vec2::int(50, 40)));
        let scene = with_script(scene, |context, commands| {
            if context.tick() == Tick(0) {
                commands.spawn(building(Vec2::new(cents(2600), cents(4010)), 3));
            }
        });
        let mut world = scene.world();
        march(&mut world, 12);
        assert_eq!(positions(&world)[0], Vec2::int(50, 40), "{radius}");
    }
}

#[test]
fn a_unit_that_takes_long_to_cross_a_tile_does_not_give_up() {
    let mut scene = Scene::new(8, 8, |_, _| false);
    let to = Vec2::int(400, 30);
    scene.setup.map = phalanx_sim::setup::Map::open(8, 8, Fx::int(64)).unwrap();
    (0..7).for_each(|row| scene.setup.map.block(3, row));
    scene.spawn(1, Vec2::int(30, 30), Some(to));
    let mut world = scene.world();
    march(&mut world, 200);
    assert_eq!(positions(&world), [to]);
}
