//! Writes the replay of a match that is simulated in this thread.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use phalanx_protocol::{End, Turn};
use phalanx_replay::{Header, Keyframe, Spacing, Writer};
use phalanx_sim::World;

use crate::cli::failure::Failure;

pub(crate) struct Recording<'a> {
    path: &'a Path,
    writer: Writer<BufWriter<File>>,
    spacing: Spacing,
}

impl<'a> Recording<'a> {
    /// `world` is at tick 0.
    pub(crate) fn create(path: &'a Path, world: &World, spacing: Spacing) -> Result<Self, Failure> {
        let header = Header::new(world.game(), world.setup()).map_err(Failure::Unrecordable)?;
        let writer =
            File::create(path).and_then(|file| Writer::create(BufWriter::new(file), &header));
        Ok(Self {
            path,
            writer: writer.map_err(Failure::write(path))?,
            spacing,
        })
    }

    /// Call it before `world` takes the turn.
    pub(crate) fn turn(&mut self, world: &World, turn: &Turn) -> Result<(), Failure> {
        if self.writer.wants_keyframe(self.spacing, world) {
            self.keyframe(world)?;
        }
        self.writer.turn(turn).map_err(Failure::write(self.path))
    }

    pub(crate) fn end(&mut self, world: &World, end: &End) -> Result<(), Failure> {
        if self.writer.wants_last_keyframe(self.spacing, world) {
            self.keyframe(world)?;
        }
        self.writer.end(end).map_err(Failure::write(self.path))
    }

    fn keyframe(&mut self, world: &World) -> Result<(), Failure> {
        let keyframe = Keyframe::of(&world.snapshot());
        self.writer
            .keyframe(&keyframe)
            .map_err(Failure::write(self.path))
    }
}
