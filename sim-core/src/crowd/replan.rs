//! A marching unit's replan: where to head, how it is getting on, and whether it has arrived.

use super::arrival::{Arrival, MarchStatus};
use super::direction::direction_of;
use super::holdup::{Blockage, GIVING_WAY, is_giving_way, look_around};
use super::progress::{self, HELD_UP, LONG_STALL};
use super::way::{self, Course, Way, direction, is_clear, weight_under};
use super::{Reports, Scene};
use crate::body::{Heading, Mode};
use crate::paths::TILE;
use crate::{Body, Fx, MarchEnd};

/// The most ticks between replans. Units take turns, so that replans don't bunch up.
const INTERVAL: u32 = 16;
/// For how many tiles a unit keeps its heading in a jam on mixed terrain.
const JAM_STRETCH: i32 = 4;

/// Sets a unit's heading and the ticks until its next replan, or else ends its march.
#[inline(never)]
pub(super) fn replan(
    scene: &Scene<'_>,
    body: &mut Body,
    by_arrived_flockmate: bool,
    reports: &mut Reports,
) -> Option<Arrival> {
    let (target, footprints, found_room) = scene.goals.get(body.goal);
    let step = scene.core.step_of(body);
    let weight = weight_under(scene, body);
    let way = way::find(scene, body, target, &mut reports.requests);
    let direct = matches!(way, Way::Straight { seen: true, .. });
    body.mode = if direct { Mode::Direct } else { Mode::Routed };
    // A field knows distances only to a tile. Overrating them makes the change to a straight line count as progress.
    let mut vagueness = 0;
    let mut course = match way {
        Way::Straight { end, .. } => {
            let offset = end - body.position;
            let (ahead, distance) = direction_of(offset.wide());
            let distance = Fx::saturating(distance);
            if distance <= step {
                let is_there = end == target || way::leads_to(scene, body, target);
                return Some(Arrival {
                    last_step: offset,
                    found_room: false,
                    end: if is_there {
                        MarchEnd::Arrived
                    } else {
                        MarchEnd::OutOfReach
                    },
                });
            }
            let stretch = if direct { distance / 4 } else { Fx::ZERO };
            Course::new(ahead, distance.wide() as u64, weight, stretch, end)
        }
        Way::Flow(course) => {
            vagueness =
                2 * scene.map.tile_size().wide() as u64 * u64::from(weight) / u64::from(TILE);
            course
        }
        Way::Lost => {
            let distance = body.position.distance(target).wide() as u64;
            Course::new(
                direction(target - body.position),
                distance,
                weight,
                step * 4,
                target,
            )
        }
        Way::Waiting => {
            if body.heading == Heading::default() {
                body.heading = Heading::of(direction(target - body.position));
            }
            body.review = 0;
            body.stalled = 0;
            return None;
        }
    };

    if by_arrived_flockmate
        && scene.is_weighted_for(body)
        && is_clear(scene, body, body.position, course.end)
    {
        // Over mixed ground a cost says little of how near the blob's middle is.
        course.distance = body.position.distance(course.end).wide() as u64;
    }

    let found = if body.stalled > HELD_UP || is_giving_way(body) {
        look_around(scene, body, course.ahead)
    } else {
        Blockage::default()
    };
    if body.stalled > HELD_UP && matches!(way, Way::Flow(_)) && scene.is_weighted_for(body) {
        // Crowds jam on roads, where replans are much of their cost and change little. Any other
        // unit may be swinging to and fro across a narrow lane, which it must not step over.
        let tile_size = scene.map.tile_size();
        let is_in_jam = found.in_queue && body.stalled < LONG_STALL / 2;
        course.stretch = if is_in_jam && course.stretch > tile_size {
            tile_size * JAM_STRETCH
        } else {
            course.stretch.min(tile_size / 2)
        };
    }
    if found.is_outranked {
        // It waits by choice. In a longer stall the other would soften, and pass through it.
        body.stalled = body.stalled.min(2 * HELD_UP);
    }
    let on_detour = found.detour.is_some();
    let status = MarchStatus {
        way,
        target,
        course,
        footprints,
        found_room,
        by_arrived_flockmate,
        found,
        stuck: progress::record(
            body,
            course.effort + vagueness,
            scene.core.own_step(body),
            on_detour,
        ),
    };
    let arrival = status.arrival(scene, body);
    if arrival.is_none() {
        march_on(scene, body, course, step, found);
    }
    arrival
}

/// Sets a unit's heading, and the ticks until its next replan.
#[inline(always)]
fn march_on(scene: &Scene<'_>, body: &mut Body, course: Course, step: Fx, found: Blockage) {
    let mut stretch = course.stretch;
    if found.detour.is_some() || found.gives_way {
        stretch = stretch.min(body.radius * 3 / 2);
    }
    let ticks = stretch.to_bits() as u32 / step.to_bits().max(1) as u32;
    let turn = INTERVAL - scene.tick.0.wrapping_add(body.entity.index) % INTERVAL;
    body.review = ticks.clamp(1, turn) as u8 - 1;
    let mut ahead = found.detour.unwrap_or(course.ahead);
    if found.gives_way {
        ahead = ahead.map(|part| part / GIVING_WAY);
    }
    body.heading = Heading::of(ahead);
}
