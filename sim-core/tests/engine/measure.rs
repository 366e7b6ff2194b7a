//! What a player would see of a world.

use phalanx_sim::{Body, Fx, Vec2, World};

pub fn positions(world: &World) -> Vec<Vec2> {
    world.bodies().map(Body::position).collect()
}

/// The least distance between two centres.
pub fn closest(world: &World) -> Fx {
    let mut points = positions(world);
    points.sort();
    let after = |(index, &a): (usize, &Vec2)| {
        let near = points[index + 1..]
            .iter()
            .take_while(move |b| b.x - a.x < Fx::int(10));
        near.map(|&b| a.distance(b)).min()
    };
    points
        .iter()
        .enumerate()
        .filter_map(after)
        .min()
        .unwrap_or(Fx::MAX)
}

pub fn farthest(world: &World, from: Vec2) -> Fx {
    positions(world)
        .into_iter()
        .map(|point| point.distance(from))
        .max()
        .unwrap()
}

/// Steps until nothing marches or moves, and checks that it stays so. No unit may ever be in a wall.
#[track_caller]
pub fn settle(world: &mut World, seconds: u32) {
    let mut still = 0;
    while still < 30 {
        let before = positions(world);
        world.step(&[]);
        assert!(
            world
                .bodies()
                .all(|body| world.setup().map.is_free(body.position())),
            "a unit is in a wall"
        );
        if positions(world) == before && !world.bodies().any(Body::is_marching) {
            still += 1;
        } else {
            // A unit stands still for one tick where it turns back.
            assert!(
                std::mem::take(&mut still) <= 1,
                "it moved again after resting"
            );
            assert!(
                world.tick().0 <= seconds * 30,
                "not at rest after {seconds} s"
            );
        }
    }
}

/// For each unit, how many others are nearer than `reach`.
pub fn neighbours(world: &World, reach: Fx) -> Vec<usize> {
    let view = world.view();
    let near = |body: &Body| {
        let found = view.query().in_radius(body.position(), reach);
        let others = found
            .iter()
            .filter(|other| other.position().distance(body.position()) < reach);
        others.count() - 1
    };
    world.bodies().map(near).collect()
}

/// Steps until no unit marches. Returns the most that stood almost on top of another at once.
#[track_caller]
pub fn march(world: &mut World, seconds: u32) -> usize {
    let mut most = 0;
    loop {
        (0..10).for_each(|_| world.step(&[]));
        let merged = neighbours(world, Fx::ratio(1, 4));
        most = most.max(merged.iter().filter(|&&count| count > 0).count());
        if !world.bodies().any(Body::is_marching) {
            return most;
        }
        assert!(
            world.tick().0 <= seconds * 30,
            "still marching after {seconds} s"
        );
    }
}

/// Steps until something holds for every unit. Returns the seconds that this took, rounded up.
#[track_caller]
pub fn seconds_until(world: &mut World, holds: impl Fn(&Body) -> bool) -> u32 {
    while !world.bodies().all(&holds) {
        assert!(
            world.tick().0 < 300 * 30,
            "it does not hold within 5 minutes"
        );
        world.step(&[]);
    }
    world.tick().0.div_ceil(30)
}
