//! What fits through a gap gets through, however that lies on the grid, and what doesn't never tries.

use phalanx_sim::*;

use crate::measure::march;
use crate::support::{Scene, cents};

const CENTRE: Vec2 = Vec2::int(32, 32);

/// Whether a unit that is sent to a point gets there. One that doesn't must know that beforehand.
#[track_caller]
fn gets_through(mut scene: Scene, radius: i32, from: Vec2, to: Vec2) -> bool {
    scene.setup.kinds[0].radius = cents(radius);
    scene.spawn(1, from, Some(to));
    let mut world = scene.world();
    let walker = world.bodies().next().unwrap().entity();
    let can_reach = world.view().path(walker).can_reach(to);
    march(&mut world, 12);
    let body = world.bodies().next().unwrap();
    let expected = [MarchEnd::OutOfReach, MarchEnd::Arrived][usize::from(can_reach)];
    assert_eq!(
        body.march_end(),
        Some(expected),
        "{body:?} {:?}",
        world.setup().obstacles.first()
    );
    assert_eq!(body.position() == to, can_reach);
    can_reach
}

#[test]
fn a_gap_between_buildings_lets_through_just_those_that_fit_at_any_angle_and_offset() {
    for seed in 0..150 {
        let mut random = Random::new(seed, Tick(0), Entity::NONE, "gap");
        let radius = [30, 50, 70, 90, 130][seed as usize % 5];
        let middle = CENTRE + random.in_disc(Fx::ONE);
        let across = Angle::from_bits(random.below(u32::MAX)).direction();
        let size = random.between(Fx::ONE, Fx::int(4));
        for (spare, fits) in [(20, true), (60, true), (-5, false), (-40, false)] {
            let mut scene = Scene::new(64, 64, |_, _| false);
            let first = size + cents(radius) + cents(spare) / 2;
            let row = (0..).map(|it| first + size * it * 3 / 2);
            for distance in row.take_while(|&it| it < Fx::int(50)) {
                let both = [middle + across * distance, middle - across * distance];
                for at in both
                    .into_iter()
                    .filter(|&it| it.clamp_to(Vec2::ZERO, CENTRE * 2) == it)
                {
                    scene.obstacle(at, size);
                }
            }
            // The row's ends are closed by walls.
            let is_rim = |x: u32, y: u32| x.abs_diff(32).max(y.abs_diff(32)) > 24;
            let rim = (0..64 * 64).map(|it| (it % 64, it / 64));
            for (x, y) in rim.filter(|&(x, y)| is_rim(x, y)) {
                scene.setup.map.block(x, y);
            }
            let onward = Vec2::new(across.y, -across.x) * 12;
            let from = middle - onward + across * 5;
            let found = gets_through(scene, radius, from, middle + onward);
            assert_eq!(found, fits, "seed {seed}, {spare} to spare");
        }
    }
}

#[test]
fn a_gap_between_a_building_and_a_wall_lets_through_just_those_that_fit() {
    for (spare, fits) in [(10, true), (40, true), (-3, false), (-20, false)] {
        for along in (0..100).step_by(20) {
            let mut scene = Scene::new(64, 64, |x, y| y < 30 || x == 32 && y > 34);
            let at = Vec2::new(cents(3200 + along), cents(3000 + 180 + spare + 250));
            scene.obstacle(at, cents(250));
            let found = gets_through(scene, 90, Vec2::int(15, 40), Vec2::int(50, 40));
            assert_eq!(found, fits, "{spare} to spare, at {along}");
        }
    }
}

#[test]
fn a_unit_passes_between_two_corners_that_its_square_does_not_fit() {
    for (radius, fits) in [(60, true), (68, true), (75, false)] {
        // The corners are the root of 2 apart.
        let scene = Scene::new(64, 64, |x, y| x < 32 && y == 33 || x > 32 && y == 31);
        let found = gets_through(scene, radius, Vec2::int(20, 20), Vec2::int(45, 45));
        assert_eq!(found, fits, "{radius}");
    }
}

#[test]
fn a_gap_along_a_thin_fence_leads_nobody_through_the_fence() {
    let mut scene = Scene::new(64, 64, |x, y| x == 9 && (20..40).contains(&y));
    for along in 0..320 {
        scene.obstacle(Vec2::new(cents(1085), cents(along * 20)), cents(12));
    }
    assert!(!gets_through(
        scene,
        30,
        Vec2::int(5, 10),
        Vec2::int(40, 30)
    ));
}

#[test]
fn the_way_through_a_gap_has_its_corners_in_the_gap() {
    let mut scene = Scene::new(48, 64, |x, y| {
        (23..25).contains(&x) && !(28..36).contains(&y)
    });
    scene.setup.kinds[0].radius = cents(90);
    scene.spawn(1, Vec2::int(12, 20), None);
    let centres = [2935, 3565].map(|y| Vec2::new(Fx::int(24), cents(y)));
    centres
        .into_iter()
        .for_each(|at| scene.obstacle(at, Fx::int(2)));
    let world = scene.world();
    let walker = world.bodies().next().unwrap().entity();
    let corners = world.view().path(walker).way_to(Vec2::int(36, 20)).unwrap();
    let is_clear = |corner: &Vec2| !centres.iter().any(|at| at.is_within(cents(285), *corner));
    assert!(
        corners.len() > 2 && corners.iter().all(is_clear),
        "{corners:?}"
    );
}
