//! Steering: a unit's own way, bent by separation, alignment, cohesion and the pressure of a crowd.

use super::direction::{ONE, direction_of};
use super::pair::{Mates, Touches, grains};
use crate::number::scale_down;
use crate::setup::Kind;
use crate::{Body, Fx, Vec2};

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

    /// The velocity for this tick, no longer than `step`.
    #[inline(always)]
    pub(super) fn steer(&self, body: &Body, step: Fx, mates: &Mates, touches: &Touches) -> Vec2 {
        let (step, heading) = (step.wide(), [body.heading.x, body.heading.y]);
        let share = i64::from((1 << 24) / mates.count.max(1) as u32);
        let pull = self.cohesion
            - (mates.count - self.crowded).clamp(0, self.crowded * 3 / 2) * self.pressure;
        let drive = (step * (ONE - touches.blocked.min(ONE))) >> 14;
        let wish = [0, 1].map(|axis| {
            let mean = |sum: [i64; 2]| scale_down(sum[axis] * share, 24);
            let close =
                mates.close[axis].clamp(-4 * i64::from(self.close), 4 * i64::from(self.close));
            let flock = mean(mates.pace) * self.alignment + mean(mates.offset) * pull
                - close * self.separation;
            scale_down(i64::from(heading[axis]) * drive * 4 + flock, 16).clamp(-1 << 30, 1 << 30)
        });
        let (direction, length) = direction_of(wish);
        let [x, y] = direction.map(|part| scale_down(part * length.min(step), 14) as i32);
        // Half of the old velocity stays, which smooths turns.
        Vec2::from_bits(
            (x + body.velocity.x.to_bits()) / 2,
            (y + body.velocity.y.to_bits()) / 2,
        )
    }
}
