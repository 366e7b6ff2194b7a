//! The one source of chance in a simulation.

use std::time::Duration;

use phalanx_sim::{Entity, Random, Tick};

use super::STEP;

pub struct Rng(Random);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(Random::new(seed, Tick(0), Entity::NONE, "simulator"))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.below(bound as u32) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    /// Called once a step, this is true about once in so many seconds.
    pub fn every(&mut self, seconds: usize) -> bool {
        self.below(seconds * 1000 / STEP.as_millis() as usize) == 0
    }

    /// A time up to `most`. Short times are likelier than long ones.
    pub fn time(&mut self, most: Duration) -> Duration {
        let bound = self.below(most.as_millis() as usize + 1);
        Duration::from_millis(self.below(bound + 1) as u64)
    }
}
