//! Decides when a march is over.

use super::Scene;
use super::direction::{ONE, dot};
use super::holdup::{Blockage, is_giving_way};
use super::progress::{LONG_STALL, Stuck};
use super::way::{Course, Way, is_narrow, is_roomy, leads_to, weight_under};
use crate::body::Form;
use crate::goals::{Footprints, footprint};
use crate::paths::TILE;
use crate::{Body, MarchEnd, Tick, Vec2};

/// Ticks without progress after which a unit stops that is all but there, or as near as paths can bring it.
const LAST_STRETCH_PATIENCE: u8 = 30;
/// Ticks without progress after which a unit stops that presses against a blob which has no room to
/// grow.
const EDGE_PATIENCE: u8 = 60;
/// The ground around a goal is full when no unit has found room there for so many ticks.
const FULL_AFTER: u32 = 120;
/// The stuck count at which a unit gives up: about 16 s alone, 35 s in a crowd that meets units
/// which won't be pushed, and 5 minutes in any other, where it may just be waiting its turn.
const STUCK_LIMIT_ALONE: u8 = 3;
const STUCK_LIMIT_BARRED: u8 = 8;
const STUCK_LIMIT_IN_QUEUE: u8 = 80;

/// The end of a march.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub last_step: Vec2,
    /// Whether it found a place on open ground, which shows that the blob can still grow.
    pub found_room: bool,
    pub end: MarchEnd,
}

/// What a replan has found out about a march.
pub(super) struct MarchStatus {
    pub way: Way,
    pub target: Vec2,
    pub course: Course,
    pub footprints: Footprints,
    /// The tick at which a unit last arrived with room around it; zero if none has.
    pub found_room: Tick,
    pub by_arrived_flockmate: bool,
    pub found: Blockage,
    pub stuck: Option<Stuck>,
}

/// The radius of the blob that units with these footprints make, in `Fx` bits. Discs pack to nine tenths.
fn blob_radius(footprints: u64) -> u64 {
    footprints.isqrt() * 1075
}

/// Whether a unit makes less than half of its speed along its heading.
fn is_slowed(scene: &Scene<'_>, body: &Body) -> bool {
    2 * dot(body.velocity.wide(), body.heading.wide()) <= scene.core.step_of(body).wide()
}

/// Whether a unit has stalled for long on its last stretch. Slow ground gives it longer.
fn is_out_of_patience(scene: &Scene<'_>, body: &Body) -> bool {
    let patience = || u32::from(LAST_STRETCH_PATIENCE) * weight_under(scene, body) / TILE;
    body.stalled >= LAST_STRETCH_PATIENCE
        && u32::from(body.stalled) >= patience().min(LONG_STALL.into())
}

impl MarchStatus {
    #[inline(always)]
    pub fn arrival(&self, scene: &Scene<'_>, body: &mut Body) -> Option<Arrival> {
        let distance = self.course.distance;
        let radius = body.radius.wide() as u64;
        // A blob that grew back through a door would plug it, with room to spare beyond.
        let is_placed = self.by_arrived_flockmate
            && distance <= blob_radius(self.footprints.arrived) + 2 * radius
            && is_roomy(scene, body, self.course.end)
            || distance <= radius && self.footprints.all > footprint(body)
            || distance <= radius * 3 / 2 && is_out_of_patience(scene, body);
        let is_with_others = is_placed || self.finds_no_room(scene, body);
        let is_over = is_with_others || self.gives_up(scene, body);
        let is_open = |axis| !is_narrow(scene, body, axis);
        is_over.then(|| Arrival {
            last_step: Vec2::ZERO,
            found_room: is_placed && is_open([ONE, 0]) && is_open([0, ONE]),
            end: self.end(scene, body, is_with_others),
        })
    }

    fn end(&self, scene: &Scene<'_>, body: &Body, is_with_others: bool) -> MarchEnd {
        let is_on_goal = body.position.is_within(body.radius * 3 / 2, self.target);
        let is_in_sight = matches!(self.way, Way::Straight { seen: true, .. });
        if !(is_on_goal || is_in_sight || leads_to(scene, body, self.target)) {
            MarchEnd::OutOfReach
        } else if is_on_goal || is_with_others {
            MarchEnd::Arrived
        } else {
            MarchEnd::GaveUp
        }
    }

    /// Whether the unit should stop short of the blob, which walls can stretch into a line and
    /// other units can displace.
    fn finds_no_room(&self, scene: &Scene<'_>, body: &Body) -> bool {
        let radius = body.radius.wide() as u64;
        let arrived = self.footprints.arrived / footprint(body);
        let is_full = scene.tick >= self.found_room.after(FULL_AFTER);
        let is_stopped = if self.found_room == Tick(0) {
            // It is a dead end, and those behind would crush one that went on pressing.
            is_slowed(scene, body)
        } else {
            is_full && body.stalled >= EDGE_PATIENCE
        };
        self.by_arrived_flockmate
            && is_stopped
            && self.course.distance <= 2 * radius * (arrived + 1)
            || is_full
                && body.stalled >= LONG_STALL
                && self.course.distance <= blob_radius(self.footprints.all) + 4 * radius
    }

    fn gives_up(&self, scene: &Scene<'_>, body: &mut Body) -> bool {
        match self.way {
            // Shapes meet no flockmates by touch, and can be too wide for a path that fits the unit's disc.
            _ if body.form() == Form::Shaped && body.stalled >= LONG_STALL => true,
            Way::Lost => self.stuck.is_some(),
            Way::Straight { seen: false, .. } => is_out_of_patience(scene, body),
            _ => self
                .stuck
                .is_some_and(|stuck| self.is_stuck_too_often(scene, body, stuck)),
        }
    }

    /// Whether the unit has been stuck too often to go on.
    fn is_stuck_too_often(&self, scene: &Scene<'_>, body: &mut Body, stuck: Stuck) -> bool {
        let is_stuck_alone = stuck == Stuck::Stall
            && !self.found.in_queue
            && (self.found.by_immovable || is_slowed(scene, body) && !is_giving_way(body));
        // It must be found stuck alone twice, since once may be just as the queue before it has
        // gone.
        let allowed = if is_stuck_alone && body.progress.warn() {
            STUCK_LIMIT_ALONE
        } else if self.found.by_immovable {
            STUCK_LIMIT_BARRED
        } else {
            STUCK_LIMIT_IN_QUEUE
        };
        body.progress.stuck_count() >= allowed
    }
}
