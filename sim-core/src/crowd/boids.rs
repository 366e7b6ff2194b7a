//! Flocking: how separation, alignment, cohesion and the pressure of a crowd pull on a unit.
//!
//! It is measured in grains of 1/256 world unit, so that 16-bit lanes can hold positions. A pace is
//! a velocity in grains a tick.

use super::xy::Xy;
use crate::kernel::{Lane, Lanes, Wide};
use crate::kinds::KindParams;
use crate::setup::Kind;
use crate::{Body, Fx};

/// Flockmates are too close within this many of a unit's radii.
const CLOSE_RADII: i32 = 3;
/// How strongly a crowded unit steers away from the centre of its flockmates.
const PRESSURE: i64 = 10;
/// A pull of one has so many bits.
pub(super) const PULL_BITS: i32 = 12;
/// More than any part of a velocity, in grains.
pub(super) const PACE: i32 = crate::limits::STEP as i32 * 256 + 16;
/// The farthest that the kernels look, in grains. Any difference then fits 16 bits.
pub(super) const NARROW_REACH: i32 = 24 * 256;

/// 2¹⁶ over each count of flockmates, which saves most divisions.
static SHARES: [i32; 256] = {
    let mut table = [0; 256];
    let mut count = 1;
    while count < 256 {
        table[count] = (1 << 16) / count as i32;
        count += 1;
    }
    table
};

/// [`share_of`] each lane.
#[inline(always)]
pub(super) fn shares_of<W: Wide>(counts: W) -> W {
    let many = W::splat(u8::MAX.into()).less(counts);
    let counts = counts.listed();
    if many.count() == 0 {
        W::from_fn(|lane| SHARES[usize::from(counts[lane] as u8)])
    } else {
        W::from_fn(|lane| share_of(counts[lane]))
    }
}

#[inline(always)]
fn share_of(count: i32) -> i32 {
    SHARES
        .get(count as usize)
        .map_or_else(|| (1 << 16) / count, |&share| share)
}

#[inline(always)]
pub(super) fn grains(value: Fx) -> i32 {
    value.to_bits() >> 8
}

/// A kind's flocking, in the units that the step works in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Boids {
    /// The flocking radius, in grains.
    pub(super) reach: i32,
    /// The separation radius, in grains. It is no greater.
    close: i32,
    /// What [`Gains::new`] takes.
    pub(super) row: [i32; 8],
}

/// What each of the sums is multiplied by. No product leaves 32 bits.
#[derive(Clone, Copy)]
pub(super) struct Gains<L> {
    /// The flocking and separation radii in grains, as a pair. Zero if the kernels can't look so far.
    pub radii: L,
    /// The distance walked in a tick, in `Fx` bits.
    pub step: L,
    /// The gain for a grain of the sum, with 1 as 2¹⁸, and the most of the sum that counts.
    separation: (L, L),
    /// The gain for a world unit a tick of the mean velocity, with 1 as 2⁶.
    alignment: L,
    /// The gain for a world unit of the mean offset, with 1 as 2¹².
    cohesion: L,
    /// What each flockmate beyond `crowded` takes off the cohesion, with 1 as 2²⁰.
    pressure: L,
    crowded: L,
}

impl Boids {
    pub fn new(kind: &Kind, step: Fx) -> Self {
        let flock = &kind.flock;
        let reach = grains(kind.flock.radius);
        let close = grains(kind.radius * CLOSE_RADII).min(reach);
        // The flockmates within reach when they cover two fifths of the ground.
        let crowded =
            (i64::from(reach).pow(2) * 2 / 5 / i64::from(grains(kind.radius)).pow(2)).max(8);
        let separation = (flock.separation.wide() << 2) / i64::from(close.max(1));
        let row = [
            if reach <= NARROW_REACH {
                i64::from(reach | close << 16)
            } else {
                0
            },
            step.wide(),
            separation,
            (1 << 30) / separation.max(1),
            ((flock.alignment.wide() << 6) / step.wide().max(256)).min(1 << 14),
            flock.cohesion.wide() >> 4,
            (PRESSURE << 28) / i64::from(reach.max(16)) / crowded,
            crowded,
        ];
        Self {
            reach,
            close,
            row: row.map(|word| word as i32),
        }
    }
}

impl<L> Gains<L> {
    #[inline(always)]
    pub fn new(
        [
            radii,
            step,
            separation,
            most,
            alignment,
            cohesion,
            pressure,
            crowded,
        ]: [L; 8],
    ) -> Self {
        Self {
            radii,
            step,
            separation: (separation, most),
            alignment,
            cohesion,
            pressure,
            crowded,
        }
    }
}

/// Sums over a marching unit's marching flockmates within its flocking radius, in grains.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FlockSums<L> {
    pub count: L,
    pub offset: Xy<L>,
    pub pace: Xy<L>,
    /// The offsets of those that are too close.
    pub close: Xy<L>,
}

/// The velocity that neighbours see.
#[inline(always)]
pub(super) fn pace_of<L: Lanes>(velocity: Xy<L>) -> Xy<L> {
    velocity.rounded(8)
}

impl<L: Lanes> FlockSums<L> {
    #[inline(always)]
    pub fn with(self, more: Self) -> Self {
        Self {
            count: self.count + more.count,
            offset: self.offset + more.offset,
            pace: self.pace + more.pace,
            close: self.close + more.close,
        }
    }

    /// Their pull, where 1 is as strong as the unit's own way. `share` is [`share_of`] the count.
    ///
    /// A sum may have wrapped, since its product with the share still comes out right.
    #[inline(always)]
    pub fn pull(&self, gains: &Gains<L>, share: L) -> Xy<L> {
        let excess = (self.count - gains.crowded)
            .max(L::splat(0))
            .min(gains.crowded + gains.crowded);
        let inward = gains.cohesion - (excess * gains.pressure).floored(8);
        let cohesion = ((self.offset * share).rounded(16) * inward).rounded(8);
        let alignment = ((self.pace * share).rounded(10) * gains.alignment).rounded(8);
        let separation = (self.close.within(gains.separation.1) * gains.separation.0).rounded(6);
        (cohesion + alignment - separation).within(L::splat(16 << PULL_BITS))
    }
}

impl FlockSums<Lane> {
    /// Adds another unit of the same domain.
    #[inline]
    pub fn add(&mut self, own: &Body, params: &KindParams, other: &Body) {
        let offset = Xy::from(other.position).floored(8) - Xy::from(own.position).floored(8);
        let squared = i64::from(offset.x.0).pow(2) + i64::from(offset.y.0).pow(2);
        let flockmates = own.is_marching() && other.is_marching() && own.goal == other.goal;
        if flockmates && squared < i64::from(params.boids.reach).pow(2) {
            self.count.0 += 1;
            self.offset = self.offset + offset;
            self.pace = self.pace + pace_of(other.velocity.into());
            if squared < i64::from(params.boids.close).pow(2) {
                self.close = self.close + offset;
            }
        }
    }

    pub fn pull_on(&self, params: &KindParams) -> Xy<Lane> {
        let gains = Gains::new(params.boids.row.map(Lane));
        self.pull(&gains, Lane(share_of(self.count.0)))
    }
}
