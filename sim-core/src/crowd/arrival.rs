//! Decides when a march is over.

use super::Scene;
use super::direction::ONE;
use super::felt::Felt;
use super::progress::LONG_STALL;
use super::way::{Course, Way, is_narrow, is_roomy, leads_to, weight_under};
use crate::goals::{Footprints, footprint};
use crate::paths::TILE;
use crate::{Angle, Body, Fx, MarchEnd, Tick, Vec2};

/// Ticks without progress after which a unit stops on its last stretch.
const LAST_STRETCH_PATIENCE: u8 = 30;
/// Ticks without progress after which a unit stops that presses against a blob which has no room to
/// grow.
const EDGE_PATIENCE: u8 = 60;
/// The same where the blob has never had room.
const DEAD_END_PATIENCE: u8 = 4;
/// The ground around a goal is full when no unit has found room there for so many ticks.
const FULL_AFTER: u32 = 120;
/// The ground around a goal is measured along so many rays, by a unit at its edge once in so many ticks.
const RAYS: i32 = 16;
const MEASURING_INTERVAL: u32 = 8;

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
    pub felt: Felt,
    pub is_slowed: bool,
}

/// The radius of the blob that units with these footprints make, in `Fx` bits. Discs pack to nine tenths.
fn blob_radius(footprints: u64) -> u64 {
    footprints.isqrt() * 1075
}

/// The radius of a disc as large as the ground that is in sight of a point within a range, in `Fx` bits.
#[cold]
fn open_radius(scene: &Scene<'_>, body: &Body, centre: Vec2, range: Fx) -> u64 {
    let walls = scene.core.walls_of(body);
    let squares = (0..RAYS).map(|ray| {
        let direction = Angle::degrees(Fx::ratio(360 * ray, RAYS)).direction();
        let length = walls.cast(centre, centre + direction * range);
        (length.unwrap_or(range).wide() as u64).pow(2) / RAYS as u64
    });
    squares.sum::<u64>().isqrt()
}

impl MarchStatus {
    #[inline(always)]
    pub fn arrival(&self, scene: &Scene<'_>, body: &Body) -> Option<Arrival> {
        let is_placed = self.is_placed(scene, body);
        let is_crowded_out = !is_placed && self.finds_no_room(scene, body);
        let is_with_others = is_placed || is_crowded_out && !self.felt.by_stopped_flockmate();
        let is_over = is_placed
            || is_crowded_out
            || body.progress.is_spent()
            || self.is_stalled_on_last_stretch(scene, body);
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

    /// Whether the unit is at its goal, in the blob there, or at the edge of those who occupy it.
    #[inline(always)]
    fn is_placed(&self, scene: &Scene<'_>, body: &Body) -> bool {
        let distance = self.course.distance;
        let radius = body.radius.wide() as u64;
        let is_in_blob = || self.felt.by_arrived_flockmate() && self.is_within_blob(scene, body);
        if matches!(self.way, Way::Occupied { .. }) {
            let is_at_edge = distance <= 2 * scene.map.tile_size().wide() as u64 + radius;
            return self.felt.by_standing() && is_at_edge || is_in_blob();
        }
        // A blob that grew back through a door would plug it, with room to spare beyond.
        is_in_blob() && is_roomy(scene, body, self.course.end)
            || distance <= radius && self.footprints.all > footprint(body)
    }

    /// Whether those who have arrived fill the ground that is nearer to the goal than the unit. That
    /// is a disc, but for what walls cut off.
    fn is_within_blob(&self, scene: &Scene<'_>, body: &Body) -> bool {
        let distance = self.course.distance;
        let filled = blob_radius(self.footprints.arrived) + 2 * body.radius.wide() as u64;
        let turn = scene.tick.0.wrapping_add(body.entity.index);
        let is_worth_measuring =
            self.is_slowed && distance <= 3 * filled && turn.is_multiple_of(MEASURING_INTERVAL);
        distance <= filled
            || is_worth_measuring
                && open_radius(
                    scene,
                    body,
                    self.course.end,
                    Fx::saturating(distance as i64),
                ) <= filled
    }

    /// Whether the unit should stop short of the blob, which walls can stretch into a line.
    fn finds_no_room(&self, scene: &Scene<'_>, body: &Body) -> bool {
        let radius = body.radius.wide() as u64;
        let arrived = self.footprints.arrived / footprint(body);
        let is_stopped = if self.found_room == Tick(0) {
            // It is a dead end, and those behind would crush one that went on pressing.
            self.is_slowed && body.stalled >= DEAD_END_PATIENCE
        } else {
            scene.tick >= self.found_room.after(FULL_AFTER) && body.stalled >= EDGE_PATIENCE
        };
        self.felt.by_arrived_flockmate()
            && is_stopped
            && self.course.distance <= 2 * radius * (arrived + 1)
    }

    /// Whether the unit is all but there, or as near as paths can bring it, and has long come no
    /// nearer. Slow ground gives it longer.
    fn is_stalled_on_last_stretch(&self, scene: &Scene<'_>, body: &Body) -> bool {
        let patience = || u32::from(LAST_STRETCH_PATIENCE) * weight_under(scene, body) / TILE;
        let is_on_last_stretch = || match self.way {
            Way::Straight { seen: false, .. } => true,
            Way::Occupied { .. } => false,
            _ => self.course.distance <= body.radius.wide() as u64 * 3 / 2,
        };
        body.stalled >= LAST_STRETCH_PATIENCE
            && is_on_last_stretch()
            && u32::from(body.stalled) >= patience().min(LONG_STALL.into())
    }
}
