//! Steering: a unit's own way, bent by separation, alignment, cohesion and the pressure of a crowd.

use super::direction::{ONE, at_most};
use super::pair::{Mates, Touches, grains};
use crate::number::scale_down;
use crate::setup::Kind;
use crate::{Body, Fx};

/// Mates are too close within this many of a unit's radii.
const CLOSE_RADII: i32 = 3;
/// How strongly a crowded unit steers away from the centre of its mates.
const PRESSURE: i64 = 10;

/// A kind's flocking, in the units that the step works in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Boids {
    /// The flocking radius, in grains.
    pub(super) reach: i32,
    /// The separation radius, in grains. It is no greater.
    pub(super) close: i32,
    /// Gains: `Fx` bits of velocity for 2¹⁶ grains of each sum.
    separation: i64,
    alignment: i64,
    cohesion: i64,
    /// With more mates than this, a unit steers away from them.
    crowded: i64,
    pressure: i64,
}

impl Boids {
    pub fn new(kind: &Kind, step: Fx) -> Self {
        let (flock, step) = (&kind.flock, step.wide());
        let reach = grains(flock.radius);
        let close = grains(kind.radius * CLOSE_RADII).min(reach);
        // The mates within reach when they cover two fifths of the ground.
        let crowded =
            (i64::from(reach).pow(2) * 2 / 5 / i64::from(grains(kind.radius)).pow(2)).max(8);
        Self {
            reach,
            close,
            separation: flock.separation.wide() * step / i64::from(close.max(1)),
            alignment: flock.alignment.wide() << 8,
            cohesion: (flock.cohesion.wide() * step) >> 8,
            crowded,
            pressure: (step << 16) * PRESSURE / i64::from(reach.max(1)) / crowded,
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
        let (step, [x, y]) = (step.wide(), body.heading.wide());
        // Everyone keeps to the right, so that groups which meet head on sort into lanes.
        let swerve = i64::from(touches.oncoming).min(ONE);
        let way = [x * ONE - y * swerve, y * ONE + x * swerve];

        let share = i64::from((1 << 24) / mates.count.max(1) as u32);
        let pull = self.cohesion
            - (mates.count - self.crowded).clamp(0, self.crowded * 3 / 2) * self.pressure;
        let most = 4 * i64::from(self.close);
        let wish = [0, 1].map(|axis| {
            let mean = |sum: [i64; 2]| scale_down(sum[axis] * share, 24);
            let close = mates.close[axis].clamp(-most, most);
            let flock = mean(mates.pace) * self.alignment + mean(mates.offset) * pull
                - close * self.separation;
            scale_down(scale_down(way[axis] * step, 12) + flock, 16)
        });
        at_most(wish, step)
    }
}
