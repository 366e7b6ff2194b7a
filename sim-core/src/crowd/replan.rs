//! A marching unit's replan: where to head, how it is getting on, and whether it has arrived.

use super::arrival::{Arrival, MarchStatus};
use super::direction::direction_of;
use super::holdup::{Blockage, GIVING_WAY, is_giving_way, look_around};
use super::progress::{self, HELD_UP};
use super::way::{self, Way};
use super::{Reports, Scene};
use crate::body::{Heading, Mode};
use crate::{Body, Fx, Vec2};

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
    let (target, occupancy) = scene.goals.get(body.goal);
    let step = scene.kinds.of(body).step;
    let way = way::find(scene, body, target, &mut reports.requests);
    let direct = matches!(way, Way::Straight { seen: true, .. });
    body.mode = if direct { Mode::Direct } else { Mode::Routed };
    // A field knows distances only to a tile. Overrating them makes the change to a straight line count as progress.
    let mut vagueness = 0;
    let (ahead, distance, stretch) = match way {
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
            (ahead, distance.wide() as u64, stretch)
        }
        Way::Flow {
            toward,
            distance,
            stretch,
            ..
        } => {
            vagueness = 2 * scene.map.tile_size().wide() as u64;
            (direction(toward), distance, stretch)
        }
        Way::Lost => (
            direction(target - body.position),
            body.position.distance(target).wide() as u64,
            step * 4,
        ),
        Way::Waiting => {
            if body.heading == Heading::default() {
                body.heading = heading_of(direction(target - body.position));
            }
            body.review = 0;
            body.stalled = 0;
            return None;
        }
    };

    let found = if body.stalled > HELD_UP || is_giving_way(body) {
        look_around(scene, body, ahead)
    } else {
        Blockage::default()
    };
    if found.is_outranked {
        // It waits by choice. In a longer stall the other would soften, and pass through it.
        body.stalled = body.stalled.min(2 * HELD_UP);
    }
    let detour = found.detour;
    let status = MarchStatus {
        way,
        target,
        distance,
        occupancy,
        by_arrived_flockmate,
        found,
        stuck: progress::record(body, distance + vagueness, step, detour.is_some()),
    };
    if let Some(arrival) = status.arrival(scene, body) {
        return Some(arrival);
    }
    let is_held = detour.is_some() || found.gives_way;
    let stretch = if is_held {
        stretch.min(body.radius * 3 / 2)
    } else {
        stretch
    };
    let turn = INTERVAL - scene.tick.0.wrapping_add(body.entity.index) % INTERVAL;
    body.review =
        (stretch.to_bits() as u32 / step.to_bits().max(1) as u32).clamp(1, turn) as u8 - 1;
    let way = detour.unwrap_or(ahead);
    body.heading = heading_of(if found.gives_way {
        way.map(|part| part / GIVING_WAY)
    } else {
        way
    });
    None
}

fn direction(offset: Vec2) -> [i64; 2] {
    direction_of(offset.wide()).0
}

fn heading_of([x, y]: [i64; 2]) -> Heading {
    Heading {
        x: x as i16,
        y: y as i16,
    }
}
