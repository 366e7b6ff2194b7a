//! Units that stand in the way: on hold, idle, or hostile.

use phalanx_sim::*;

use crate::measure::{march, positions, seconds_until, settle};
use crate::rig::{Rig, unit};
use crate::support::{Scene, cents};

const WEST: Vec2 = Vec2::int(20, 30);
const EAST: Vec2 = Vec2::int(100, 30);
const ENEMY: PlayerId = PlayerId(1);

/// Adds one unit of the last kind exactly at a point, given in hundredths.
fn post(scene: &mut Scene, (x, y): (i32, i32), player: PlayerId) {
    let spawn = scene.spawn(1, Vec2::new(cents(x), cents(y)), None);
    spawn.spread = Some(Fx::ZERO);
    spawn.player = player;
}

/// A world in which all who were sent nowhere are on hold.
fn holding(mut scene: Scene) -> World {
    let hold = |context: &Context<'_>, commands: &mut Commands<'_>| {
        let idle = context.bodies().filter(|body| !body.is_marching());
        let idle = idle.filter(|_| context.tick() == Tick(0));
        idle.for_each(|body| commands.hold(body.entity()));
    };
    let game = Scene::game().system(System::new("hold", Phase::Script, hold));
    scene.game = game.build().unwrap();
    scene.world()
}

/// A wall with an opening 25 wide, so many units across its middle, and a group sent through.
fn picket(guards: i32, player: PlayerId, walkers: u32) -> Scene {
    let mut scene = Scene::new(120, 60, |x, y| x == 60 && y.abs_diff(30) > 12);
    for row in 30 - guards / 2..=30 + guards / 2 {
        post(&mut scene, (6050, row * 100 + 50), player);
    }
    scene.spawn(walkers, WEST, Some(EAST));
    scene
}

fn are_near(points: &[Vec2], range: i32, goal: Vec2) -> bool {
    points.iter().all(|it| it.is_within(Fx::int(range), goal))
}

#[test]
fn walkers_go_around_units_on_hold_and_idle_enemies_and_never_shove_them() {
    for walkers in [1, 100] {
        let enemies = picket(9, ENEMY, walkers).world();
        for mut world in [holding(picket(9, PlayerId(0), walkers)), enemies] {
            let posts = positions(&world);
            settle(&mut world, 25);
            let points = positions(&world);
            assert_eq!(points[..9], posts[..9]);
            assert!(are_near(&points[9..], 9, EAST));
        }
    }
}

#[test]
fn a_held_door_sends_walkers_to_another_also_in_another_sector() {
    for (other, seconds) in [(37, 11), (90, 28)] {
        let is_door = |y: u32| (29..31).contains(&y) || (other..other + 6).contains(&y);
        let mut scene = Scene::new(120, 100, |x, y| (59..61).contains(&x) && !is_door(y));
        post(&mut scene, (6000, 2950), PlayerId(0));
        post(&mut scene, (6000, 3050), PlayerId(0));
        scene.spawn(20, Vec2::int(45, 30), Some(EAST));
        let is_through = |body: &Body| body.is_holding() || body.position().x > Fx::int(62);
        assert!(seconds_until(&mut holding(scene), is_through) <= seconds);
    }
}

#[test]
fn units_on_hold_just_beyond_the_border_of_a_sector_are_walked_around_too() {
    let is_door = |y: u32| (9..11).contains(&y) || (20..26).contains(&y);
    let mut scene = Scene::new(64, 32, |x, y| x == 32 && !is_door(y));
    post(&mut scene, (3255, 950), PlayerId(0));
    post(&mut scene, (3255, 1050), PlayerId(0));
    scene.spawn(1, Vec2::int(20, 10), Some(Vec2::int(50, 10)));
    let mut world = holding(scene);
    settle(&mut world, 10);
    assert_eq!(positions(&world)[2], Vec2::int(50, 10));
}

#[test]
fn walkers_find_their_way_out_of_a_cup_of_units_on_hold() {
    let mut scene = Scene::new(120, 60, |_, _| false);
    scene.spawn(30, WEST, Some(EAST));
    for along in 0..=20 {
        post(&mut scene, (7000, 2000 + along * 100), ENEMY);
        post(&mut scene, (6900 - along * 100, 2000), ENEMY);
        post(&mut scene, (6900 - along * 100, 4000), ENEMY);
    }
    let mut world = holding(scene);
    settle(&mut world, 32);
    assert!(are_near(&positions(&world)[..30], 6, EAST));
}

#[test]
fn a_group_sent_onto_units_on_hold_stops_at_their_near_edge() {
    for walkers in [6, 80] {
        let mut scene = Scene::new(120, 60, |_, _| false);
        scene.spawn(walkers, WEST, Some(Vec2::int(50, 30)));
        scene.kind("tank").radius = cents(90);
        scene.spawn(12, Vec2::int(50, 30), None);
        let mut world = holding(scene);
        march(&mut world, 6);
        settle(&mut world, 9);
        for body in world.bodies().take(walkers as usize) {
            assert_eq!(body.march_end(), Some(MarchEnd::Arrived));
            assert!((35..51).contains(&body.position().x.floor()), "{body:?}");
        }
    }
}

#[test]
fn a_march_that_standing_units_bar_is_given_up_in_front_of_them() {
    for walkers in [1, 60] {
        let enemies = picket(25, ENEMY, walkers).world();
        for mut world in [holding(picket(25, ENEMY, walkers)), enemies] {
            let posts = positions(&world);
            settle(&mut world, 45);
            assert_eq!(positions(&world)[..25], posts[..25]);
            for body in world.bodies().skip(25) {
                assert_eq!(body.march_end(), Some(MarchEnd::GaveUp));
                assert!((48..60).contains(&body.position().x.floor()), "{body:?}");
            }
        }
    }
}

#[test]
fn a_heavy_unit_does_not_shove_a_light_enemy_at_any_angle() {
    for offset in (-120..=120).step_by(20) {
        let mut scene = Scene::new(120, 60, |_, _| false);
        post(&mut scene, (3000, 3000 + offset), ENEMY);
        let tank = scene.kind("tank");
        tank.radius = cents(90);
        tank.mass = Fx::int(50);
        scene.spawn(1, WEST, Some(Vec2::int(40, 30)));
        let mut world = scene.world();
        let before = positions(&world)[0];
        settle(&mut world, 6);
        assert_eq!(positions(&world), [before, Vec2::int(40, 30)]);
    }
}

#[test]
fn a_unit_that_waits_at_a_held_door_goes_on_when_it_is_opened() {
    let mut scene = Scene::new(120, 60, |x, y| (50..70).contains(&x) && y != 30);
    post(&mut scene, (6050, 3050), ENEMY);
    scene.spawn(3, Vec2::int(45, 30), Some(EAST));
    let mut rig = Rig::new(&scene);
    rig.run(300);
    rig.give(|commands| commands.despawn(unit(0)));
    settle(&mut rig.world, 22);
    let points = positions(&rig.world);
    assert!(are_near(&points, 4, EAST), "{points:?}");
}

#[test]
fn enemies_that_a_team_has_not_seen_leave_their_door_change_none_of_its_ways() {
    let trail = |do_leave: bool| {
        let is_door = |y: u32| y == 30 || y == 95;
        let mut scene = Scene::new(120, 100, |x, y| x == 60 && !is_door(y));
        scene.spawn(1, Vec2::int(50, 30), Some(EAST));
        post(&mut scene, (6050, 3050), ENEMY);
        let mut rig = Rig::new(&scene);
        rig.run(160);
        assert!(rig.at(0).y > Fx::int(45), "it has turned away");
        rig.give(move |commands| {
            if do_leave {
                commands.despawn(unit(1));
            }
        });
        rig.trail(0)
    };
    assert_eq!(trail(true), trail(false));
}

#[test]
fn no_unit_rattles_in_a_cage() {
    let sides = [(1, 0), (-1, 0), (0, 1), (0, -1)];
    for (guards, apart) in [(2, 99), (3, 99), (4, 99), (4, 90), (4, 70)] {
        let mut scene = Scene::new(120, 120, |_, _| false);
        let offsets = (0..147).map(|it| (it % 7 * 3 - 9, it / 7 - 10));
        let centre = |number: i32| (1000 + number % 14 * 700, 1000 + number / 14 * 700);
        for (number, (x, y)) in (0..).zip(offsets) {
            let (left, top) = centre(number);
            post(&mut scene, (left + x, top + y), PlayerId(0));
            for (x, y) in sides.into_iter().take(guards) {
                post(&mut scene, (left + x * apart, top + y * apart), ENEMY);
            }
        }
        let hold = |context: &Context<'_>, commands: &mut Commands<'_>| {
            let guards = context.bodies().filter(|body| body.player() == ENEMY);
            guards.for_each(|guard| commands.hold(guard.entity()));
        };
        let game = Scene::game().system(System::new("hold", Phase::Early, hold));
        scene.game = game.build().unwrap();
        settle(&mut scene.world(), 10);
    }
}

#[test]
fn idle_friends_step_aside_and_walk_back() {
    let mut scene = Scene::new(120, 60, |_, _| false);
    scene.setup.kinds[0].radius = cents(80);
    (0..7).for_each(|row| post(&mut scene, (6000, 2400 + row * 200), PlayerId(0)));
    let tank = scene.kind("tank");
    tank.radius = cents(90);
    tank.mass = Fx::int(4);
    scene.spawn(20, WEST, Some(EAST));
    let mut world = scene.world();
    let posts = positions(&world);
    let mut was_moved = false;
    while world.tick().0 < 20 * 30 {
        world.step(&[]);
        for (at, post) in positions(&world).into_iter().zip(&posts[..7]) {
            assert!((at.x - post.x).abs() < Fx::int(3), "it is carried along");
            was_moved |= !at.is_within(Fx::ONE, *post);
        }
    }
    let mut shifts = positions(&world).into_iter().zip(&posts[..7]);
    assert!(was_moved && shifts.all(|(at, post)| at.is_within(cents(30), *post)));
}

#[test]
fn walkers_pass_idle_friends_who_fill_a_corridor_and_leave_them_there() {
    for (half_width, idle, walkers) in [(5, 150, 1), (5, 150, 40), (1, 24, 3)] {
        let mut scene = Scene::new(120, 60, |_, y| y.abs_diff(30) > half_width);
        scene.spawn(walkers, WEST, Some(EAST));
        scene.spawn(idle, Vec2::int(55, 30), None);
        let mut world = scene.world();
        march(&mut world, 24);
        settle(&mut world, 34);
        let points = positions(&world);
        let (walkers, idle) = points.split_at(walkers as usize);
        assert!(are_near(walkers, 8, EAST) && are_near(idle, 14, Vec2::int(55, 30)));
    }
}

#[test]
fn a_unit_with_no_other_way_finds_the_gap_that_it_can_squeeze_through() {
    for gap in [12, 21, 44] {
        // It is one tile wide, and the gap 0.92.
        let mut scene = Scene::new(120, 60, |_, _| false);
        scene.spawn(1, WEST, Some(EAST));
        for row in 0..57 {
            let y = 50 + row * 105 + if row > gap { 87 } else { 0 };
            post(&mut scene, (6050, y.min(5950)), ENEMY);
        }
        let mut world = holding(scene);
        settle(&mut world, 35);
        assert_eq!(positions(&world)[0], EAST, "gap {gap}");
    }
}
