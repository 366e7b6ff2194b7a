//! Steering: a unit's own way, bent by separation, alignment, cohesion and the pressure of a crowd.

use super::direction::{ONE, dot};
use super::pair::{Mates, Touches, grains};
use crate::number::scale_near;
use crate::setup::Kind;
use crate::{Body, Fx};

/// Mates are too close within this many of a unit's radii.
const CLOSE_RADII: i32 = 3;
/// How strongly a crowded unit steers away from the centre of its mates.
const PRESSURE: i64 = 10;
/// The most of its speed that a unit turns sideways.
const SWERVE: i64 = ONE * 3 / 4;

/// 2¹⁶ over each count of mates, which saves most divisions.
static SHARES: [u32; 256] = {
    let (mut table, mut count) = ([0; 256], 1);
    while count < 256 {
        table[count] = (1 << 16) / count as u32;
        count += 1;
    }
    table
};

/// A kind's flocking, in the units that the step works in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Boids {
    /// The flocking radius, in grains.
    pub(super) reach: i32,
    /// The separation radius, in grains. It is no greater.
    pub(super) close: i32,
    /// Gains for a grain of each sum. 2²⁴ pulls as strongly as the unit's own way.
    separation: i64,
    alignment: i64,
    cohesion: i64,
    /// For each mate beyond `crowded`.
    pressure: i64,
    crowded: i64,
}

impl Boids {
    pub fn new(kind: &Kind, step: Fx) -> Self {
        let (flock, reach) = (&kind.flock, grains(kind.flock.radius));
        let close = grains(kind.radius * CLOSE_RADII).min(reach);
        // The mates within reach when they cover two fifths of the ground.
        let crowded =
            (i64::from(reach).pow(2) * 2 / 5 / i64::from(grains(kind.radius)).pow(2)).max(8);
        Self {
            reach,
            close,
            separation: (flock.separation.wide() << 8) / i64::from(close.max(1)),
            alignment: (flock.alignment.wide() << 16) / step.wide().max(256),
            cohesion: flock.cohesion.wide(),
            pressure: (PRESSURE << 24) / i64::from(reach.max(1)) / crowded,
            crowded,
        }
    }

    /// The velocity that a unit wishes for, in `Fx` bits, no longer than `step`.
    #[inline(always)]
    pub(super) fn steer(
        &self,
        body: &Body,
        step: Fx,
        mates: &Mates,
        touches: &Touches,
    ) -> [i64; 2] {
        let share = SHARES
            .get(mates.count as usize)
            .map_or_else(|| (1 << 16) / mates.count, |&share| share.into());
        let pull = self.cohesion
            - (mates.count - self.crowded).max(0).min(2 * self.crowded) * self.pressure;
        let (alignment, pull) = (self.alignment * share, pull * share);
        let flock = [
            scale_near(
                ((mates.pace[0] * alignment + mates.offset[0] * pull) >> 16)
                    - mates.close[0] * self.separation,
                10,
            ),
            scale_near(
                ((mates.pace[1] * alignment + mates.offset[1] * pull) >> 16)
                    - mates.close[1] * self.separation,
                10,
            ),
        ];
        // Everyone keeps to the right, so that groups which meet head on sort into lanes.
        let [x, y] = body.heading.wide();
        let right =
            (dot(flock, [-y, x]) + i64::from(touches.oncoming).min(ONE)).clamp(-SWERVE, SWERVE);
        // Giving up the square of the sideways part keeps the whole within 1, without a root.
        let room = ONE - ((right * right) >> 14);
        let ahead = (ONE + dot(flock, [x, y])).min(room).max(-room);
        [
            scale_near((x * ahead - y * right) * step.wide(), 28),
            scale_near((y * ahead + x * right) * step.wide(), 28),
        ]
    }
}
