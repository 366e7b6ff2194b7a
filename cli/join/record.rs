//! Keeps each tick once and in order in a client's files, though its world may jump or go back.

use phalanx_sim::{StateHash, Tick, World};

use crate::failure::Failure;
use crate::trail::{Trail, TrailOptions};

pub(super) struct Record<'a> {
    options: &'a TrailOptions,
    trail: Trail,
    last: Option<(Tick, StateHash)>,
}

impl<'a> Record<'a> {
    pub(super) fn create(options: &'a TrailOptions) -> Result<Self, Failure> {
        Ok(Self {
            options,
            trail: options.create(&[])?,
            last: None,
        })
    }

    /// Notes a world that has been loaded or stepped.
    pub(super) fn add(&mut self, world: &World) -> Result<(), Failure> {
        match self.last {
            // New teams in the lobby make a new tick 0, and the match starts from that one.
            Some((Tick(0), hash)) if world.tick() == Tick(0) && world.hash() != hash => {
                *self = Self::create(self.options)?;
            }
            Some((tick, _)) if world.tick() <= tick => return Ok(()),
            _ => {}
        }
        self.last = Some((world.tick(), world.hash()));
        self.trail.add_live(world)
    }

    /// Notes the last world, unless the files are ahead of it.
    pub(super) fn finish(&mut self, world: Option<&World>) -> Result<(), Failure> {
        match world.zip(self.last) {
            Some((world, (tick, _))) if world.tick() >= tick => self.trail.finish(world),
            _ => Ok(()),
        }
    }
}
