//! Randomness as a pure function, so that no generator has to be kept in step.

use crate::state::hash_of;
use crate::{Entity, Fx, Tick, Vec2};

/// A stream of random numbers that follows from the seed, a tick, an entity and a purpose.
///
/// ```
/// use phalanx_sim::{Entity, Random, Tick};
///
/// let roll = |purpose| Random::new(7, Tick(30), Entity::NONE, purpose).below(1_000_000);
/// assert_eq!(roll("aim"), roll("aim"));
/// assert_ne!(roll("aim"), roll("loot"));
/// ```
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The stream for a match's seed, a tick, an entity and a purpose.
    pub fn new(seed: u64, tick: Tick, entity: Entity, purpose: &str) -> Self {
        let purpose = purpose
            .bytes()
            .fold(0, |sum, byte| mix(sum + u64::from(byte)) >> 1);
        Self(hash_of(purpose, &(seed, tick, entity)))
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    /// A number from 0 up to but not including `bound`; 0 if that is 0.
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u32
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: Fx, high: Fx) -> Fx {
        let span = (high.wide() - low.wide()).max(0) as u128 + 1;
        Fx::saturating(low.wide() + ((u128::from(self.bits()) * span) >> 64) as i64)
    }

    /// A point of the disc around the origin, each as likely as any other.
    ///
    /// ```
    /// # use phalanx_sim::{Entity, Fx, Random, Tick};
    /// let mut random = Random::new(7, Tick(0), Entity::NONE, "scatter");
    /// assert!((0..100).all(|_| random.in_disc(Fx::int(3)).length() <= Fx::int(3)));
    /// ```
    pub fn in_disc(&mut self, radius: Fx) -> Vec2 {
        let radius = radius.abs();
        loop {
            let point = Vec2::new(self.between(-radius, radius), self.between(-radius, radius));
            if point.is_within(radius, Vec2::ZERO) {
                return point;
            }
        }
    }
}

/// The SplitMix64 finaliser: every input bit reaches every output bit.
#[inline(always)]
pub(crate) const fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
