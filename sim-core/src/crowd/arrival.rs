//! A marching unit's review: where to head, how it is getting on, and whether it has arrived.

use super::direction::direction_of;
use super::way::{self, Way};
use super::{Reports, Scene};
use crate::body::{Form, Heading, Mode};
use crate::goals::{Muster, footprint};
use crate::{Body, Fx, Vec2};

/// The most ticks between reviews. Units take turns, so that reviews don't bunch up.
const INTERVAL: u32 = 16;
/// A unit near its goal's blob gives up after so many ticks without progress.
const PATIENCE: u8 = 150;
/// The same within a few tiles of the nearest that paths can bring it.
const LAST_STRETCH_PATIENCE: u8 = 30;

/// The radius of the blob that units with these footprints make, in `Fx` bits. Discs pack to nine tenths.
fn blob_radius(footprints: u64) -> u64 {
    footprints.isqrt() * 1075
}

/// Returns the last step to walk, if the unit has arrived.
#[inline(never)]
pub(super) fn review(
    scene: &Scene<'_>,
    body: &mut Body,
    by_arrived_mate: bool,
    reports: &mut Reports,
) -> Option<Vec2> {
    let ((target, muster), step) = (scene.goals.get(body.goal), scene.kinds.of(body).step);
    let way = way::find(scene, body, target, &mut reports.requests);
    let direct = matches!(way, Way::Straight { seen: true, .. });
    body.mode = if direct { Mode::Direct } else { Mode::Routed };
    let (toward, distance, stretch) = match way {
        Way::Straight { end, .. } => {
            let offset = end - body.position;
            let distance = offset.length();
            if distance <= step {
                return Some(offset);
            }
            let stretch = if direct { distance / 4 } else { Fx::ZERO };
            (offset, distance.wide() as u64, stretch)
        }
        Way::Flow {
            toward,
            distance,
            stretch,
        } => (toward, distance, stretch),
        Way::Lost => (
            target - body.position,
            body.position.distance(target).wide() as u64,
            step * 4,
        ),
        Way::Waiting => {
            if body.heading == Heading::default() {
                body.heading = heading_of(target - body.position);
            }
            (body.review, body.stalled) = (0, 0);
            return None;
        }
    };
    // A field knows distances only to a tile. Overrating them makes the change to a straight line count as progress.
    let vagueness = if matches!(way, Way::Flow { .. }) {
        2 * scene.map.tile_size().wide() as u64
    } else {
        0
    };
    note_progress(body, distance + vagueness, step);
    let gives_up = match way {
        // Shapes meet no mates by touch, and can be too wide for a path that fits the unit's disc.
        _ if body.form == Form::Shaped && body.stalled >= PATIENCE => true,
        Way::Lost => body.stalled == u8::MAX,
        Way::Straight { seen: false, .. } => body.stalled >= LAST_STRETCH_PATIENCE,
        _ => false,
    };
    if has_arrived(body, distance, muster, by_arrived_mate) || gives_up {
        return Some(Vec2::ZERO);
    }
    let turn = INTERVAL - scene.tick.0.wrapping_add(body.entity.index) % INTERVAL;
    body.review =
        (stretch.to_bits() as u32 / step.to_bits().max(1) as u32).clamp(1, turn) as u8 - 1;
    body.heading = heading_of(toward);
    None
}

fn heading_of(offset: Vec2) -> Heading {
    let ([x, y], _) = direction_of([offset.x.wide(), offset.y.wide()]);
    Heading {
        x: x as i16,
        y: y as i16,
    }
}

fn note_progress(body: &mut Body, distance: u64, step: Fx) {
    let now = u32::try_from(distance >> 12).unwrap_or(u32::MAX - 1);
    let enough = (step.to_bits() as u32 >> 10).max(1);
    // A unit that was carried well back, or found that its way is longer, starts afresh.
    if now.saturating_add(enough) <= body.nearest || now > body.nearest.saturating_add(64 + enough)
    {
        (body.nearest, body.stalled) = (now, 0);
    }
}

fn has_arrived(body: &Body, distance: u64, muster: Muster, by_arrived_mate: bool) -> bool {
    let radius = body.radius.wide() as u64;
    let in_company = muster.all > footprint(body);
    if distance <= radius && in_company
        || distance <= radius * 3 / 2 && body.stalled >= LAST_STRETCH_PATIENCE
    {
        return true;
    }
    if by_arrived_mate && distance <= blob_radius(muster.arrived) + 2 * radius {
        return true;
    }
    // Walls can stretch a blob into a line, and others may stand where it should be.
    let line = || 2 * radius * (muster.arrived / footprint(body) + 1);
    body.stalled >= PATIENCE
        && (by_arrived_mate && distance <= line()
            || distance <= blob_radius(muster.all) + 4 * radius)
}
