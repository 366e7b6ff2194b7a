//! Saves a local match as a replay of its present tick alone, on another thread.

use std::io::{self, BufWriter};
use std::panic;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use phalanx_protocol::{End, EndReason};
use phalanx_replay::{AtomicFile, Header, Keyframe, Writer};
use phalanx_sim::{Tick, World};

use super::{LocalError, LocalMatch};

/// A save that is being written. Dropping this lets it go on, for as long as the process does.
#[derive(Debug)]
#[must_use = "only `wait` tells whether the game was saved"]
pub struct Saving(JoinHandle<Result<Tick, LocalError>>);

impl LocalMatch {
    /// Begins to save the present tick to `path`, while play goes on.
    ///
    /// The file is replaced in one step, so a crash leaves the old one or the new one. It is a
    /// replay without the earlier ticks. The player's orders that have not applied yet are in it.
    ///
    /// # Errors
    ///
    /// If the last save is still being written, the rules have panicked, or the system gives no thread.
    pub fn save(&mut self, path: &Path) -> Result<Saving, LocalError> {
        if self.saving.strong_count() > 0 {
            return Err(LocalError::StillSaving);
        }
        let world = self.world().ok_or(LocalError::Stepping)?;
        let tick = world.tick();
        let write = self.capture(world);
        let busy = Arc::new(());
        self.saving = Arc::downgrade(&busy);
        let failed = |path: &Path, cause| LocalError::Save {
            path: path.to_owned(),
            cause,
        };
        let target = path.to_owned();
        let builder = thread::Builder::new().name("phalanx-save".to_owned());
        let spawned = builder.spawn(move || {
            let _busy = busy;
            write(&target).map_err(|cause| failed(&target, cause))?;
            Ok(tick)
        });
        spawned.map(Saving).map_err(|cause| failed(path, cause))
    }

    /// Takes all that a save needs of the match, and returns the slow work of writing it.
    fn capture(&self, world: &World) -> impl FnOnce(&Path) -> io::Result<()> + use<> {
        let game = world.game().clone();
        let setup = world.setup().clone();
        let snapshot = world.snapshot();
        let end = End::at(world, EndReason::Cut);
        let waiting = self.waiting.clone();
        let seats = self.seats.clone();
        move |path| {
            let output = AtomicFile::beside(path)?;
            let mut header = Header::new(&game, &setup).map_err(io::Error::other)?;
            header.start = snapshot.tick();
            let mut writer = Writer::create(BufWriter::new(output.file()), &header)?;
            if header.start > Tick(0) {
                writer.keyframe(&Keyframe::of(&snapshot))?;
            }
            writer.schema(game.schema())?;
            writer.seats(&seats)?;
            if !waiting.is_empty() {
                writer.waiting(&waiting)?;
            }
            writer.end(&end)?;
            drop(writer);
            output.commit()
        }
    }
}

impl Saving {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    /// Waits until the file is on the disk, and gives its tick.
    ///
    /// # Errors
    ///
    /// If the file could not be written.
    pub fn wait(self) -> Result<Tick, LocalError> {
        let joined = self.0.join();
        joined.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}
