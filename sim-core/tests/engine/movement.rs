//! Units get there, keep out of walls and each other, and come to rest.

use phalanx_sim::setup::{Domain, Kind};
use phalanx_sim::{Entity, Fx, Random, Tick, Vec2};

use crate::measure::{closest, farthest, march, neighbours, positions, settle};
use crate::support::{Scene, cents};

fn open(side: u32) -> Scene {
    Scene::new(side, side, |_, _| false)
}

#[test]
fn a_lone_unit_crosses_open_ground_in_a_straight_line_at_its_speed_and_stops_on_the_target() {
    let from = Vec2::int(10, 20);
    let to = Vec2::int(190, 155);
    let mut scene = Scene::new(200, 200, |x, y| x == 150 && y < 60);
    scene.spawn(1, from, Some(to));
    let mut world = scene.world();
    for _ in 0..225 * 5 + 10 {
        let before = positions(&world)[0];
        world.step(&[]);
        let at = positions(&world)[0];
        assert!(
            at.distance(before) <= cents(21)
                && at.distance(at.nearest_on_segment(from, to)) < cents(10)
        );
    }
    assert_eq!(positions(&world), [to]);
}

#[test]
fn a_lone_unit_finds_its_way_through_a_maze_of_narrow_doors() {
    // Nine walls, with doors one tile wide at alternate ends. The shortest way is about 880 long.
    let mut scene = Scene::new(100, 100, |x, y| {
        x % 10 == 9 && x < 90 && y != if x % 20 == 9 { 97 } else { 2 }
    });
    let to = Vec2::int(95, 90);
    scene.spawn(1, Vec2::int(3, 3), Some(to));
    let mut world = scene.world();
    settle(&mut world, 880 * 11 / 60);
    assert_eq!(positions(&world), [to]);
}

#[test]
fn units_reach_every_target_among_random_walls() {
    let wall = |x: u32, y: u32| {
        x.is_multiple_of(4)
            && y % 4 != 3
            && Random::new(1, Tick(x * 200 + y / 4), Entity::NONE, "").below(3) > 0
    };
    let mut random = Random::new(2, Tick(0), Entity::NONE, "");
    for _ in 0..20 {
        let mut scene = Scene::new(120, 120, wall);
        let [from, to] = [(); 2].map(|()| {
            Vec2::int(
                random.below(30) as i32 * 4 + 2,
                1 + random.below(118) as i32,
            )
        });
        scene.spawn(1, from, Some(to));
        let mut world = scene.world();
        settle(&mut world, 3 + from.distance(to).floor() as u32 / 4);
        assert!(farthest(&world, to) < cents(50), "{from} to {to}");
    }
}

#[test]
fn a_wide_unit_takes_the_wide_door() {
    let mut scene = Scene::new(60, 60, |x, y| x == 30 && y != 10 && !(50..54).contains(&y));
    scene.setup.kinds[0].radius = cents(140);
    scene.spawn(1, Vec2::int(20, 10), Some(Vec2::int(40, 10)));
    let mut world = scene.world();
    let mut lowest = Fx::ZERO;
    for _ in 0..20 * 30 {
        world.step(&[]);
        lowest = lowest.max(positions(&world)[0].y);
    }
    assert!(lowest > Fx::int(50));
    assert_eq!(positions(&world), [Vec2::int(40, 10)]);
}

#[test]
fn an_order_into_a_sealed_room_ends_at_the_nearest_spot_outside() {
    let mut scene = Scene::new(100, 100, |x, y| x.abs_diff(60).max(y.abs_diff(60)) == 10);
    scene.spawn(1, Vec2::int(10, 10), Some(Vec2::int(67, 60)));
    let mut world = scene.world();
    settle(&mut world, 25);
    assert!(farthest(&world, Vec2::new(cents(7150), cents(6050))) < cents(50));
}

#[test]
fn aircraft_fly_over_walls_and_past_ground_units() {
    let mut scene = Scene::new(60, 20, |x, _| x == 30);
    scene.spawn(1, Vec2::int(20, 10), None);
    scene
        .setup
        .kinds
        .push(Kind::new("plane", cents(50), Fx::int(6)));
    scene.setup.kinds[1].domain = Domain::Air;
    scene.spawn(1, Vec2::int(10, 10), Some(Vec2::int(50, 10)));
    let mut world = scene.world();
    (0..220).for_each(|_| world.step(&[]));
    assert_eq!(positions(&world), [Vec2::int(20, 10), Vec2::int(50, 10)]);
}

#[test]
fn a_stack_spreads_out_and_rests() {
    let mut scene = open(100);
    let at = Vec2::int(50, 50);
    scene.spawn(1000, at, None).spread = Some(Fx::ZERO);
    let mut world = scene.world();
    assert_eq!(farthest(&world, at), Fx::ZERO);
    settle(&mut world, 20);
    assert!(closest(&world) > cents(90) && farthest(&world, at) < Fx::int(25));
}

#[test]
fn a_group_rests_as_a_tight_blob_around_its_goal() {
    let mut scene = open(160);
    let goal = Vec2::int(120, 80);
    scene.spawn(800, Vec2::int(40, 80), Some(goal)).spread = Some(Fx::int(30));
    let mut world = scene.world();
    for _ in 0..10 {
        (0..60).for_each(|_| world.step(&[]));
        assert!(
            neighbours(&world, Fx::int(5))
                .iter()
                .all(|&count| count < 200)
        );
    }
    settle(&mut world, 45);
    let centre = positions(&world)
        .into_iter()
        .fold(Vec2::ZERO, |sum, point| sum + point / 800);
    // Packed tightly, they would reach 15.
    assert!(
        closest(&world) > cents(90)
            && farthest(&world, goal) < Fx::int(21)
            && centre.distance(goal) < Fx::int(5)
    );
}

#[test]
fn a_crowd_flows_through_a_gap_and_none_is_pressed_through_the_wall() {
    let mut scene = Scene::new(96, 64, |x, y| x == 48 && !(31..33).contains(&y));
    scene.spawn(200, Vec2::int(30, 32), Some(Vec2::int(75, 32)));
    let mut world = scene.world();
    for _ in 0..35 * 30 {
        let before = positions(&world);
        world.step(&[]);
        let crossed = |(a, b): &(Vec2, Vec2)| (a.x < cents(4850)) != (b.x < cents(4850));
        assert!(
            before
                .into_iter()
                .zip(positions(&world))
                .filter(crossed)
                .all(|(_, b)| (31..33).contains(&b.y.floor()))
        );
    }
    settle(&mut world, 35);
    assert!(positions(&world).iter().all(|point| point.x > Fx::int(60)));
}

#[test]
fn two_groups_pass_each_other_in_a_corridor() {
    let mut scene = Scene::new(140, 60, |x, y| {
        (45..95).contains(&x) && !(24..36).contains(&y)
    });
    let west = Vec2::int(22, 30);
    let east = Vec2::int(118, 30);
    scene.spawn(200, west, Some(east));
    scene.spawn(200, east, Some(west));
    let mut world = scene.world();
    assert!(march(&mut world, 50) < 100);
    settle(&mut world, 55);
    let goals = [east; 200].into_iter().chain([west; 200]);
    assert!(
        positions(&world)
            .into_iter()
            .zip(goals)
            .all(|(point, goal)| point.distance(goal) < Fx::int(14))
    );
}

#[test]
fn a_unit_inside_an_obstacle_gets_out_and_a_group_goes_around_it() {
    let mut scene = open(160);
    let centre = Vec2::int(80, 80);
    let radius = Fx::int(20);
    scene.obstacle(centre, radius);
    scene.spawn(1, Vec2::int(83, 80), None);
    scene.spawn(50, Vec2::int(80, 30), Some(Vec2::int(80, 130)));
    let mut world = scene.world();
    for _ in 0..30 * 30 {
        world.step(&[]);
        assert!(
            positions(&world)[1..]
                .iter()
                .all(|point| point.distance(centre) > radius)
        );
    }
    settle(&mut world, 30);
    let points = positions(&world);
    assert!(points[0].distance(centre) > radius + cents(45));
    assert!(
        points[1..]
            .iter()
            .all(|point| point.distance(Vec2::int(80, 130)) < Fx::int(8))
    );
}

/// How far apart two flockmates end up that start so far apart, side by side, with one flocking weight.
fn gap_between_flockmates(start: i32, weights: [i32; 3]) -> Fx {
    let mut scene = Scene::new(4000, 40, |_, _| false);
    let flock = &mut scene.setup.kinds[0].flock;
    [flock.separation, flock.alignment, flock.cohesion] = weights.map(cents);
    for y in [2000 - start / 2, 2000 + start / 2] {
        scene.spawn(
            1,
            Vec2::new(Fx::int(5), cents(y)),
            Some(Vec2::int(3990, 20)),
        );
    }
    let mut world = scene.world();
    (0..60).for_each(|_| world.step(&[]));
    closest(&world)
}

#[test]
fn separation_parts_flockmates_and_cohesion_gathers_them() {
    assert!(gap_between_flockmates(110, [0, 0, 0]) < cents(111));
    assert!(gap_between_flockmates(110, [30, 0, 0]) > cents(145));
    assert!(gap_between_flockmates(400, [0, 0, 0]) > cents(395));
    assert!(gap_between_flockmates(400, [0, 0, 2]) < cents(300));
}

#[test]
fn alignment_bends_a_unit_toward_its_flockmates_way() {
    let gap = |alignment| {
        let mut scene = open(40);
        let flock = &mut scene.setup.kinds[0].flock;
        [flock.separation, flock.alignment, flock.cohesion] = [0, alignment, 0].map(cents);
        for y in [18, 22] {
            scene.spawn(1, Vec2::int(10, y), Some(Vec2::int(20, 20)));
        }
        let mut world = scene.world();
        (0..15).for_each(|_| world.step(&[]));
        closest(&world)
    };
    assert!(gap(100) > gap(0) + cents(20));
}

#[test]
fn the_lighter_of_two_gives_way_and_a_hard_one_never_does() {
    let moved = |change: fn(&mut Kind)| {
        let mut scene = open(40);
        scene.spawn(1, Vec2::int(20, 20), None);
        scene
            .setup
            .kinds
            .push(Kind::new("other", cents(50), Fx::int(6)));
        change(&mut scene.setup.kinds[1]);
        let start = Vec2::new(cents(2080), cents(2030));
        scene.spawn(1, start, None);
        let mut world = scene.world();
        settle(&mut world, 5);
        assert!(closest(&world) > cents(99));
        (
            positions(&world)[0].distance(Vec2::int(20, 20)),
            positions(&world)[1].distance(start),
        )
    };
    let even = moved(|_| {});
    let heavy = moved(|kind| kind.mass = Fx::int(9));
    let hard = moved(|kind| kind.hard = true);
    assert_eq!(even.0, even.1);
    assert!(heavy.0 > heavy.1 * 8 && heavy.1 > Fx::ZERO);
    assert_eq!(hard.1, Fx::ZERO);
}

#[test]
fn light_units_among_very_heavy_ones_come_to_rest() {
    let mut scene = open(128);
    let goal = Some(Vec2::int(60, 60));
    scene.spawn(100, Vec2::int(40, 20), goal);
    scene
        .setup
        .kinds
        .push(Kind::new("giant", Fx::int(2), Fx::int(6)));
    scene.setup.kinds[1].mass = Fx::int(1000);
    scene.spawn(100, Vec2::int(20, 20), goal);
    let mut world = scene.world();
    settle(&mut world, 40);
    assert!(closest(&world) > cents(75));
}

#[test]
fn a_group_of_mixed_sizes_and_speeds_rests_as_one_blob() {
    let mut scene = open(140);
    let goal = Vec2::int(100, 70);
    for (count, radius, speed) in [(150, 40, 7), (40, 90, 5), (10, 150, 4)] {
        let mut kind = Kind::new(&format!("r{radius}"), cents(radius), Fx::int(speed));
        kind.mass = cents(radius * radius / 16);
        scene.setup.kinds.push(kind);
        scene.spawn(count, Vec2::int(30, 70), Some(goal)).spread = Some(Fx::int(15));
    }
    let mut world = scene.world();
    settle(&mut world, 35);
    // Packed tightly, they would reach 9.4.
    assert!(farthest(&world, goal) < Fx::int(15) && closest(&world) > cents(70));
}

#[test]
fn an_army_crosses_a_map_of_ridges_without_a_tail() {
    // Three ridges, with passes at alternate ends. The shortest way is about 400 long.
    let pass = |x: u32| if x / 60 == 2 { 10..18 } else { 102..110 };
    let mut scene = Scene::new(240, 120, |x, y| {
        x >= 60 && x % 60 < 6 && !pass(x).contains(&y)
    });
    let goal = Vec2::int(215, 30);
    scene.spawn(500, Vec2::int(25, 25), Some(goal));
    let mut world = scene.world();
    assert!(march(&mut world, 100) < 50);
    settle(&mut world, 105);
    assert!(farthest(&world, goal) < Fx::int(19) && closest(&world) > cents(75));
}
