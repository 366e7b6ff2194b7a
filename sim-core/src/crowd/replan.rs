//! A marching unit's replan: where to head, how it is getting on, and whether it has arrived.

use super::arrival::{Arrival, MarchStatus};
use super::direction::direction_of;
use super::holdup::{Blockage, GIVING_WAY, is_giving_way, look_around};
use super::progress::{self, HELD_UP};
use super::way::{self, Course, Way};
use super::{Reports, Scene};
use crate::body::{Heading, Mode};
use crate::{Body, Fx};

/// The most ticks between replans. Units take turns, so that replans don't bunch up.
const INTERVAL: u32 = 16;

/// Sets a unit's heading and the ticks until its next replan, or else ends its march.
#[inline(never)]
pub(super) fn replan(
    scene: &Scene<'_>,
    body: &mut Body,
    by_arrived_flockmate: bool,
    reports: &mut Reports,
) -> Option<Arrival> {
    let (target, footprints, found_room) = scene.goals.get(body.goal);
    let step = scene.kinds.of(body).step;
    let way = way::find(scene, body, target, &mut reports.requests);
    let direct = matches!(way, Way::Straight { seen: true, .. });
    body.mode = if direct { Mode::Direct } else { Mode::Routed };
    // A field knows distances only to a tile. Overrating them makes the change to a straight line count as progress.
    let mut vagueness = 0;
    let course = match way {
        Way::Straight { end, .. } => {
            let offset = end - body.position;
            let (ahead, distance) = direction_of(offset.wide());
            let distance = Fx::saturating(distance);
            if distance <= step {
                return Some(Arrival {
                    last_step: offset,
                    found_room: false,
                });
            }
            let stretch = if direct { distance / 4 } else { Fx::ZERO };
            Course {
                ahead,
                distance: distance.wide() as u64,
                stretch,
                end,
            }
        }
        Way::Flow(course) => {
            vagueness = 2 * scene.map.tile_size().wide() as u64;
            course
        }
        Way::Lost => {
            let distance = body.position.distance(target).wide() as u64;
            Course::new(target - body.position, distance, step * 4, target)
        }
        Way::Waiting => {
            if body.heading == Heading::default() {
                body.heading = heading_of(direction_of((target - body.position).wide()).0);
            }
            body.review = 0;
            body.stalled = 0;
            return None;
        }
    };

    let found = if body.stalled > HELD_UP || is_giving_way(body) {
        look_around(scene, body, course.ahead)
    } else {
        Blockage::default()
    };
    if found.is_outranked {
        // It waits by choice. In a longer stall the other would soften, and pass through it.
        body.stalled = body.stalled.min(2 * HELD_UP);
    }
    let on_detour = found.detour.is_some();
    let status = MarchStatus {
        way,
        course,
        footprints,
        found_room,
        by_arrived_flockmate,
        found,
        stuck: progress::record(body, course.distance + vagueness, step, on_detour),
    };
    let arrival = status.arrival(scene, body);
    if arrival.is_none() {
        march_on(scene, body, course, found);
    }
    arrival
}

/// Sets a unit's heading, and the ticks until its next replan.
#[inline(always)]
fn march_on(scene: &Scene<'_>, body: &mut Body, course: Course, found: Blockage) {
    let mut stretch = course.stretch;
    if found.detour.is_some() || found.gives_way {
        stretch = stretch.min(body.radius * 3 / 2);
    }
    let ticks = stretch.to_bits() as u32 / scene.kinds.of(body).step.to_bits().max(1) as u32;
    let turn = INTERVAL - scene.tick.0.wrapping_add(body.entity.index) % INTERVAL;
    body.review = ticks.clamp(1, turn) as u8 - 1;
    let mut ahead = found.detour.unwrap_or(course.ahead);
    if found.gives_way {
        ahead = ahead.map(|part| part / GIVING_WAY);
    }
    body.heading = heading_of(ahead);
}

fn heading_of([x, y]: [i64; 2]) -> Heading {
    Heading {
        x: x as i16,
        y: y as i16,
    }
}
