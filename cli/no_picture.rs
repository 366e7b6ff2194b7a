//! Stands in for `--picture` in a build without the feature `pictures`: the flag is refused.

use std::path::Path;

use phalanx_replay::Simulation;
use phalanx_sim::PlayerId;

use crate::cli::Failure;

pub(crate) enum Picture {}

impl Picture {
    pub(crate) fn create(
        _: &Path,
        _: u32,
        _: Option<[f32; 4]>,
        _: Option<PlayerId>,
    ) -> Result<Self, Failure> {
        let cause = "--picture: this build lacks the feature `pictures`";
        Err(Failure::usage(cause))
    }

    pub(crate) fn add(&mut self, _: &dyn Simulation) -> Result<(), Failure> {
        match *self {}
    }

    pub(crate) fn finish(self, _: &dyn Simulation) -> Result<(), Failure> {
        match self {}
    }
}
