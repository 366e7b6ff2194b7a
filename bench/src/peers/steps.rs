//! Whole steps of a physics engine and of an avoidance library, from our positions toward our goals.

use std::borrow::Cow;

use dodgy_2d::{Agent, AvoidanceOptions, Vec2};
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector};

use crate::grid::Grid;
use crate::march::{Frames, RADIUS, SPEED, TICK_SECONDS};
use crate::pairs::{Index, Point};
use crate::timing::median_ns;

/// The steps in which caches fill and the first overlaps are resolved.
const WARM_UP: usize = 5;
/// How far an agent looks: as far as our units do.
const SIGHT: f32 = 5.0;

fn steady_ns(frames: &Frames, mut step: impl FnMut()) -> f64 {
    (0..WARM_UP).for_each(|_| step());
    median_ns(frames.start.len(), frames.ticks.len(), |_| step())
}

/// Frictionless balls that don't turn, whose velocities are set each tick.
pub fn rapier_ns(frames: &Frames) -> f64 {
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::ZERO;
    world.integration_parameters.dt = TICK_SECONDS;
    let insert = |&point: &Point| {
        let body = RigidBodyBuilder::dynamic()
            .translation(point.into())
            .lock_rotations();
        world
            .insert(body, ColliderBuilder::ball(RADIUS).friction(0.0))
            .0
    };
    let handles: Vec<_> = frames.start.iter().map(insert).collect();
    steady_ns(frames, || {
        for (&handle, &goal) in handles.iter().zip(&frames.goals) {
            let body = &mut world.bodies[handle];
            let heading = (Vector::from(goal) - body.translation()).normalize_or_zero();
            body.set_linvel(heading * SPEED, true);
        }
        world.step();
    })
}

/// By the interface that it recommends, which leaves finding neighbours to the caller: here to the plain grid.
pub fn dodgy_ns(frames: &Frames) -> f64 {
    let options = AvoidanceOptions {
        obstacle_margin: 0.0,
        time_horizon: SIGHT / SPEED / 2.0,
        obstacle_time_horizon: 1.0,
    };
    let agent = |&point: &Point| Agent {
        position: point.into(),
        velocity: Vec2::ZERO,
        radius: RADIUS,
        avoidance_responsibility: 1.0,
    };
    let mut agents: Vec<Agent> = frames.start.iter().map(agent).collect();
    let mut grid = Grid::new(&frames.start, SIGHT);
    let mut points = frames.start.clone();
    let mut lists = vec![Vec::new(); agents.len()];
    let mut velocities = Vec::new();
    steady_ns(frames, || {
        grid.pass(&points, |unit, other| lists[unit as usize].push(other));
        let mut near = Vec::new();
        for ((agent, list), &goal) in agents.iter().zip(&mut lists).zip(&frames.goals) {
            near.clear();
            near.extend(
                list.drain(..)
                    .map(|other| Cow::Borrowed(&agents[other as usize])),
            );
            let wish = (Vec2::from(goal) - agent.position).normalize_or_zero() * SPEED;
            velocities.push(agent.compute_avoiding_velocity(
                &near,
                &[],
                wish,
                SPEED,
                TICK_SECONDS,
                &options,
            ));
        }
        for ((agent, point), velocity) in
            agents.iter_mut().zip(&mut points).zip(velocities.drain(..))
        {
            agent.velocity = velocity;
            agent.position += velocity * TICK_SECONDS;
            *point = agent.position.into();
        }
    })
}
