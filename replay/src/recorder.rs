//! Writes the replay of a match that is simulated on the caller's thread.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use phalanx_protocol::{End, Turn};
use phalanx_sim::World;

use crate::{FileError, Header, Keyframe, Spacing, Writer};

/// Records a match that is simulated on the caller's thread, from tick 0 and with its keyframes.
#[derive(Debug)]
pub struct Recorder {
    path: PathBuf,
    writer: Writer<BufWriter<File>>,
    spacing: Spacing,
}

impl Recorder {
    /// Creates the file, and writes the header of `world`, which is at tick 0.
    ///
    /// # Errors
    ///
    /// If the setup is too large; and here as in the other methods, if the file cannot be written.
    pub fn create(path: &Path, world: &World, spacing: Spacing) -> Result<Self, FileError> {
        let header = Header::new(world.game(), world.setup()).map_err(FileError::Unrecordable)?;
        let failed = FileError::writing(path);
        let file = File::create(path).map_err(failed)?;
        let mut writer = Writer::create(BufWriter::new(file), &header).map_err(failed)?;
        writer.schema(world.game().schema()).map_err(failed)?;
        Ok(Self {
            path: path.to_owned(),
            writer,
            spacing,
        })
    }

    /// Appends the turn that `world` is about to take.
    pub fn turn(&mut self, world: &World, turn: &Turn) -> Result<(), FileError> {
        let failed = FileError::writing(&self.path);
        if self.writer.wants_keyframe(self.spacing, world) {
            let keyframe = Keyframe::of(&world.snapshot());
            self.writer.keyframe(&keyframe).map_err(failed)?;
        }
        self.writer.turn(turn).map_err(failed)
    }

    /// Ends the replay at the present tick of `world`.
    pub fn end(mut self, world: &World, end: &End) -> Result<(), FileError> {
        let failed = FileError::writing(&self.path);
        if self.writer.wants_last_keyframe(self.spacing, world) {
            let keyframe = Keyframe::of(&world.snapshot());
            self.writer.keyframe(&keyframe).map_err(failed)?;
        }
        self.writer.end(end).map_err(failed)
    }
}
