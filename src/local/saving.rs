//! Saves a local match as a replay of its present tick alone, on another thread.

use std::fs::File;
use std::io::{self, BufWriter};
use std::panic;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use phalanx_protocol::{End, EndReason, Entry, SeatView};
use phalanx_replay::{AtomicFile, Header, Keyframe, Writer};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, Snapshot, Tick};

use super::{LocalError, LocalMatch};

/// A save that is being written. Dropping this lets it go on, for as long as the process does.
#[derive(Debug)]
#[must_use = "only `wait` tells whether the game was saved"]
pub struct Saving {
    tick: Tick,
    path: PathBuf,
    thread: JoinHandle<io::Result<()>>,
}

/// All that the saving thread needs of the match.
struct Save {
    game: Game,
    setup: Arc<Setup>,
    snapshot: Snapshot,
    seats: Vec<SeatView>,
    waiting: Vec<Entry>,
    end: End,
}

impl LocalMatch {
    /// Begins to save the present tick to `path`, while play goes on.
    ///
    /// The file is replaced in one step, so a crash leaves the old one or the new one. It is a
    /// replay without the earlier ticks. The player's orders that have not applied yet are in it.
    ///
    /// # Errors
    ///
    /// If the last save is still being written, or the system gives no thread.
    pub fn save(&mut self, path: &Path) -> Result<Saving, LocalError> {
        if self.saving.strong_count() > 0 {
            return Err(LocalError::StillSaving);
        }
        let waiting = self.hosted.waiting_orders(self.player);
        let world = self.hosted.world();
        let status = self.hosted.status(self.clock);
        let mut seats = Vec::from_iter(status.seats.into_iter().map(|status| status.seat));
        for seat in &mut seats {
            // After loading, no turn would tell the simulation.
            seat.forfeited &= self.resigning != Some(seat.player);
        }
        let save = Save {
            game: world.game().clone(),
            setup: world.setup().clone(),
            snapshot: world.snapshot(),
            seats,
            waiting,
            end: End::at(world, EndReason::Cut),
        };
        let busy = Arc::new(());
        let target = path.to_owned();
        self.saving = Arc::downgrade(&busy);
        let builder = thread::Builder::new().name("phalanx-save".to_owned());
        let spawned = builder.spawn(move || {
            let _busy = busy;
            save.replace(&target)
        });
        let path = path.to_owned();
        match spawned {
            Ok(thread) => Ok(Saving {
                tick: world.tick(),
                path,
                thread,
            }),
            Err(cause) => Err(LocalError::Save { path, cause }),
        }
    }
}

impl Saving {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits until the file is on the disk, and gives its tick.
    ///
    /// # Errors
    ///
    /// If the file could not be written.
    pub fn wait(self) -> Result<Tick, LocalError> {
        let Self { tick, path, thread } = self;
        match thread.join() {
            Ok(Ok(())) => Ok(tick),
            Ok(Err(cause)) => Err(LocalError::Save { path, cause }),
            Err(panic) => panic::resume_unwind(panic),
        }
    }
}

impl Save {
    fn replace(self, path: &Path) -> io::Result<()> {
        let output = AtomicFile::beside(path)?;
        self.write(output.file())?;
        output.commit()
    }

    fn write(self, file: &File) -> io::Result<()> {
        let mut header = Header::new(&self.game, &self.setup).map_err(io::Error::other)?;
        header.start = self.snapshot.tick();
        let mut writer = Writer::create(BufWriter::new(file), &header)?;
        if header.start > Tick(0) {
            writer.keyframe(&Keyframe::of(&self.snapshot))?;
        }
        writer.seats(&self.seats)?;
        if !self.waiting.is_empty() {
            writer.waiting(&self.waiting)?;
        }
        writer.end(&self.end)
    }
}
