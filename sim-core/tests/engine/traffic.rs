//! Marching units in each other's way: in queues, and coming the other way.

use phalanx_sim::*;

use crate::measure::{march, positions, seconds_until};
use crate::rig::{Rig, unit};
use crate::support::{Scene, cents, terrain};

/// Tanks that face a door 2 wide, so many tiles from a gap 12 wide.
fn door_and_gap(tanks: u32, apart: u32) -> Scene {
    let is_open = |y: u32| (19..21).contains(&y) || (21 + apart..33 + apart).contains(&y);
    let mut scene = Scene::new(80, 160, |x, y| (39..41).contains(&x) && !is_open(y));
    scene.setup.kinds[0].radius = cents(90);
    scene.setup.kinds[0].speed = Fx::int(5);
    scene.spawn(tanks, Vec2::int(16, 20), Some(Vec2::int(64, 20)));
    scene
}

/// How many pass by the gap, and the seconds until all are through.
fn by_gap(scene: &Scene) -> (usize, u32) {
    let mut world = scene.world();
    let mut took_gap = vec![false; world.unit_count()];
    while positions(&world).iter().any(|it| it.x < Fx::int(42)) {
        assert!(world.tick().0 < 3000, "they never get through");
        world.step(&[]);
        for (took_gap, at) in took_gap.iter_mut().zip(positions(&world)) {
            *took_gap |= at.x.floor() == 40 && at.y > Fx::int(22);
        }
    }
    let count = took_gap.into_iter().filter(|&it| it).count();
    (count, world.tick().0.div_ceil(30))
}

#[test]
fn an_army_spreads_from_a_door_to_a_gap_beside_it() {
    let (count, seconds) = by_gap(&door_and_gap(40, 5));
    assert!(
        (20..38).contains(&count) && seconds <= 14,
        "{count} in {seconds} s"
    );
}

#[test]
fn a_small_group_stays_together_at_a_door() {
    assert_eq!(by_gap(&door_and_gap(10, 5)).0, 0);
}

#[test]
fn nobody_goes_far_round_to_spare_a_short_wait() {
    assert_eq!(by_gap(&door_and_gap(30, 110)).0, 0);
}

#[test]
fn nobody_goes_to_and_fro_between_two_doors() {
    let mut scene = Scene::new(120, 80, |x, y| x == 60 && y / 2 != 14 && y / 2 != 26);
    scene.spawn(400, Vec2::int(30, 32), Some(Vec2::int(100, 36)));
    let mut world = scene.world();
    let mut sides = vec![(None, 0); 400];
    while positions(&world).iter().any(|it| it.x < Fx::int(61)) {
        assert!(world.tick().0 < 36 * 30, "one door alone takes 45 s");
        world.step(&[]);
        for ((last, changes), at) in sides.iter_mut().zip(positions(&world)) {
            let is_at_a_door =
                (50..60).contains(&at.x.floor()) && !(35..47).contains(&at.y.floor());
            let side = at.y > Fx::int(41);
            if is_at_a_door && last.replace(side) == Some(!side) {
                *changes += 1;
            }
        }
    }
    assert!(sides.iter().all(|&(_, changes)| changes <= 1));
}

#[test]
fn a_match_goes_on_from_a_snapshot_of_a_queue_as_it_would_have() {
    let scene = door_and_gap(40, 5);
    let [mut restored, mut original] = [(); 2].map(|()| Rig::new(&scene));
    for _ in 0..60 {
        restored.restore();
        restored.run(7);
        original.run(7);
        assert_eq!(restored.world.hash(), original.world.hash());
    }
}

/// One of the eight ways to lay a square of side 100 on itself.
fn oriented((x, y): (i32, i32), orientation: u32) -> (i32, i32) {
    let flipped = |part, bit: u32| {
        if orientation & bit == 0 {
            part
        } else {
            99 - part
        }
    };
    if orientation & 4 == 0 {
        (flipped(x, 1), flipped(y, 2))
    } else {
        (flipped(y, 1), flipped(x, 2))
    }
}

#[test]
fn two_way_traffic_clears_on_any_bridge_in_all_eight_orientations() {
    for seed in 0..12 {
        let mut random = Random::new(seed, Tick(0), Entity::NONE, "bridge");
        let (radius, least_width) = [(35, 1), (50, 1), (90, 2), (130, 3)][seed as usize % 4];
        let width = least_width + random.below(3) as i32;
        let counts = [(); 2].map(|()| 1 + random.below(2000 / radius as u32));
        let player = PlayerId(random.below(2) as u16);
        for orientation in 0..8 {
            let mut scene = Scene::new(100, 100, |_, _| false);
            let tiles = (0..100).flat_map(|y| (44..56).map(move |x| (x, y)));
            for tile in tiles.filter(|(_, y)| !(48..48 + width).contains(y)) {
                let (x, y) = oriented(tile, orientation);
                scene.setup.map.block(x as u32, y as u32);
            }
            scene.setup.kinds[0].radius = cents(radius);
            let [west, east] = [(20, 49), (80, 49)].map(|it| oriented(it, orientation));
            let [west, east] = [west, east].map(|(x, y)| Vec2::int(x, y));
            scene.spawn(counts[0], west, Some(east));
            scene.spawn(counts[1], east, Some(west)).player = player;
            // Each has the bridge to itself for as long as it takes to walk five times its width.
            let seconds = 12 + (counts[0] + counts[1]) * radius as u32 / 60;
            let mut world = scene.world();
            let has_crossed = |body: &Body| {
                let is_first = body.entity().id() < u64::from(counts[0]);
                let goal = if is_first { east } else { west };
                body.position().is_within(Fx::int(20), goal)
            };
            let taken = seconds_until(&mut world, has_crossed);
            assert!(
                taken <= seconds,
                "seed {seed}, {orientation}: {taken} s, of {seconds}"
            );
        }
    }
}

#[test]
fn crowds_that_meet_on_a_narrow_bridge_squeeze_past_and_do_not_merge() {
    for (width, radius, count, seconds) in [(6, 90, 100, 60), (2, 50, 200, 70), (1, 50, 33, 45)] {
        let mut scene = Scene::new(120, 60, |x, y| {
            (50..70).contains(&x) && !(27..27 + width).contains(&y)
        });
        scene.setup.kinds[0].radius = cents(radius);
        scene.spawn(count, Vec2::int(20, 30), Some(Vec2::int(100, 30)));
        scene.spawn(count, Vec2::int(100, 30), Some(Vec2::int(20, 30)));
        let mut world = scene.world();
        assert!(
            march(&mut world, seconds) < count as usize / width as usize,
            "{width}"
        );
        let crossed = |(number, point): (u32, Vec2)| (number < count) == (point.x > Fx::int(60));
        assert!((0..).zip(positions(&world)).all(crossed), "{width}");
    }
}

#[test]
fn units_with_goals_of_their_own_wait_their_turn_at_a_door() {
    let mut scene = Scene::new(120, 60, |x, y| x == 60 && y != 30);
    for (x, y) in (0..150).map(|number| (number / 15 * 2, 15 + number % 15 * 2)) {
        scene.spawn(1, Vec2::int(30 + x, y), Some(Vec2::int(90 + x, y)));
    }
    let mut world = scene.world();
    march(&mut world, 90);
    assert!(positions(&world).iter().all(|point| point.x > Fx::int(75)));
}

/// So many units that are sent along a road of so many tiles, which begins at the given row.
fn by_road(count: u32, first: u32, width: u32) -> Scene {
    let letter = |_, y| match (first..first + width).contains(&y) {
        true => '=',
        false => '.',
    };
    let mut scene = Scene::drawn(300, 128, letter);
    if count > 0 {
        scene.spawn(count, Vec2::int(35, 50), Some(Vec2::int(270, 50)));
    }
    scene
}

fn seconds_by_road(count: u32, first: u32, width: u32) -> u32 {
    let mut world = by_road(count, first, width).world();
    seconds_until(&mut world, |body| body.position().x > Fx::int(180))
}

#[test]
fn a_road_speeds_a_group_up_and_holds_no_army_back() {
    assert!(seconds_by_road(60, 49, 3) < seconds_by_road(60, 0, 0) * 9 / 10);
    assert!(seconds_by_road(2500, 49, 3) <= seconds_by_road(2500, 0, 0));
}

#[test]
fn an_army_makes_a_detour_for_quick_ground_that_is_wide_enough() {
    let mut world = by_road(2100, 64, 64).world();
    (0..450).for_each(|_| world.step(&[]));
    let on_it = world.bodies().filter(|it| it.position().y > Fx::int(64));
    assert!(on_it.count() > 1800);
}

#[test]
fn those_who_rest_at_a_goal_send_no_latecomer_off_road() {
    let mut scene = by_road(0, 58, 3);
    scene.spawn(2100, Vec2::int(270, 50), Some(Vec2::int(270, 50)));
    scene.spawn(1, Vec2::int(10, 50), None);
    let mut rig = Rig::new(&scene);
    rig.run(200);
    rig.give(|commands| commands.move_to(unit(2100), Vec2::int(270, 50)));
    rig.run(150);
    assert!(rig.at(2100).y > Fx::int(57), "{}", rig.at(2100));
}

/// Gives two worlds the same commands in turn, and restores one of them again and again.
fn assert_alike_from_snapshots(scene: &Scene, changes: &[fn(&mut Commands<'_>)]) {
    let [mut restored, mut original] = [(); 2].map(|()| Rig::new(scene));
    for &change in changes {
        restored.give(change);
        original.give(change);
        for _ in 0..4 {
            restored.restore();
            restored.run(9);
            original.run(9);
            assert_eq!(restored.world.hash(), original.world.hash());
        }
    }
}

#[test]
fn an_army_that_grows_too_large_for_a_road_goes_on_alike_from_a_snapshot() {
    let mut scene = by_road(2047, 49, 3);
    scene.setup.map.block(80, 40);
    let recruit = |commands: &mut Commands<'_>| {
        let unit = commands.spawn((Unit::new(KindId(0), PlayerId(0), Vec2::int(5, 5)),));
        commands.move_to(unit, Vec2::int(270, 50));
    };
    assert_alike_from_snapshots(&scene, &[recruit, |commands| commands.despawn(unit(0))]);
}

#[test]
fn a_road_that_is_laid_and_taken_up_again_leaves_no_trace_on_a_march() {
    let mut scene = by_road(300, 0, 0);
    (30..70).for_each(|y| scene.setup.map.block(80, y));
    assert_alike_from_snapshots(
        &scene,
        &[
            |commands| commands.set_terrain(Vec2::int(35, 50), terrain('=')),
            |commands| commands.set_terrain(Vec2::int(35, 50), terrain('.')),
        ],
    );
}

/// Two units that are to hold a door, and twenty bound through it. Another door is open.
fn two_doors() -> Scene {
    let is_door = |y: u32| (29..31).contains(&y) || (44..50).contains(&y);
    let mut scene = Scene::new(120, 60, |x, y| (59..61).contains(&x) && !is_door(y));
    for y in [2950, 3050] {
        let spawn = scene.spawn(1, Vec2::new(Fx::int(60), cents(y)), None);
        spawn.spread = Some(Fx::ZERO);
    }
    scene.spawn(20, Vec2::int(50, 30), Some(BEYOND_DOORS));
    scene
}

const BEYOND_DOORS: Vec2 = Vec2::int(100, 30);

fn hold_door(commands: &mut Commands<'_>) {
    commands.hold(unit(0));
    commands.hold(unit(1));
}

fn press_on(commands: &mut Commands<'_>) {
    commands.press_on(unit(2), BEYOND_DOORS);
}

#[test]
fn units_that_press_on_close_up_behind_those_who_stand_and_go_round_once_that_is_over() {
    let mut rig = Rig::new(&two_doors());
    rig.give(hold_door);
    for _ in 0..3 {
        rig.give(press_on);
        rig.run(Commands::PRESSING_TICKS - 10);
    }
    let is_at_door = |at: &Vec2| at.x < Fx::int(60) && at.is_within(Fx::int(6), Vec2::int(59, 30));
    assert!(positions(&rig.world)[2..].iter().all(is_at_door));
    let is_through = |body: &Body| body.is_holding() || body.position().x > Fx::int(62);
    assert!(seconds_until(&mut rig.world, is_through) <= 14 + 10);
}

/// Twenty that follow flow fields through the near door, since a wall hides their goal.
fn two_doors_and_a_screen() -> Scene {
    let mut scene = two_doors();
    (20..40).for_each(|y| scene.setup.map.block(80, y));
    scene
}

/// Clears the near door, and puts a wall before it that leaves a way round either end.
fn build_before_door(commands: &mut Commands<'_>) {
    let area = Rect::between(Vec2::int(57, 25), Vec2::int(58, 35));
    commands.despawn(unit(0));
    commands.despawn(unit(1));
    commands.fill_terrain(area, setup::TerrainId::ROCK);
}

#[test]
fn a_march_that_presses_on_still_goes_round_a_new_wall() {
    let mut rig = Rig::new(&two_doors_and_a_screen());
    rig.give(hold_door);
    rig.give(press_on);
    rig.run(14);
    rig.give(build_before_door);
    for _ in 0..4 {
        rig.give(press_on);
        rig.run(90);
    }
    assert!(positions(&rig.world).iter().all(|at| at.x > Fx::int(62)));
}

#[test]
fn a_march_that_presses_on_goes_on_alike_from_a_snapshot() {
    let mut changes: [fn(&mut Commands<'_>); 14] = [press_on; _];
    changes[0] = hold_door;
    changes[3] = build_before_door;
    assert_alike_from_snapshots(&two_doors_and_a_screen(), &changes);
}
