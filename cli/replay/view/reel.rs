//! One tab's place in the replay. It seeks a tick at a time, so that a new seek can take over.

use phalanx_replay::{FileError, FileSource, Playback};
use phalanx_sim::{Tick, World};

use super::Show;
use crate::cli::failure::Failure;

pub(super) struct Reel<'a> {
    show: &'a Show,
    /// There is none before the first seek, or after a panic of the game.
    playback: Option<Playback<FileSource>>,
    /// After a failure, the world can be looked at and not stepped.
    is_stuck: bool,
    target: Option<Tick>,
}

impl<'a> Reel<'a> {
    /// It is seeking the first tick.
    pub(super) fn new(show: &'a Show) -> Self {
        Self {
            show,
            playback: None,
            is_stuck: false,
            target: Some(show.outline.first),
        }
    }

    /// There is none to show while it seeks.
    pub(super) fn world(&self) -> Option<&World> {
        let playback = self.playback.as_ref().filter(|_| !self.is_seeking());
        playback.map(Playback::world)
    }

    /// Where it is, or is going.
    pub(super) fn tick(&self) -> Tick {
        let present = self.world().map(World::tick);
        self.target.or(present).unwrap_or(self.show.outline.first)
    }

    pub(super) fn is_seeking(&self) -> bool {
        self.target.is_some()
    }

    /// Whether it stands where it cannot go on.
    pub(super) fn has_run_out(&self) -> bool {
        !self.is_seeking() && (self.is_stuck || self.tick() >= self.show.outline.last)
    }

    /// Begins to seek the replay's nearest tick, in place of any other.
    pub(super) fn aim(&mut self, tick: Tick) {
        self.target = Some(tick.clamp(self.show.outline.first, self.show.outline.last));
    }

    /// Loads a keyframe or takes a tick, on the way to the target or else onward. A failure ends the seek.
    pub(super) fn advance(&mut self) -> Result<(), Failure> {
        let outcome = match self.target {
            Some(target) => self.approach(target),
            None => self.step(),
        };
        if let Err(failure) = &outcome {
            self.is_stuck = true;
            self.target = None;
            self.playback
                .take_if(|_| matches!(failure, Failure::Replay(FileError::Panic { .. })));
        }
        outcome
    }

    fn approach(&mut self, target: Tick) -> Result<(), Failure> {
        let show = self.show;
        let foothold = self.show.outline.foothold(target);
        let playback = self.playback.as_ref().filter(|_| !self.is_stuck);
        match playback.map(|playback| playback.world().tick()) {
            Some(tick) if tick == target => self.target = None,
            Some(tick) if (foothold..target).contains(&tick) => self.step()?,
            _ => {
                // Two large worlds need not fit the memory.
                self.playback = None;
                self.is_stuck = false;
                let playback = show
                    .file
                    .playback_near(&show.game, &show.runtime, foothold)?;
                if playback.world().tick() != foothold {
                    return Err(self.changed());
                }
                self.playback = Some(playback);
            }
        }
        Ok(())
    }

    fn step(&mut self) -> Result<(), Failure> {
        let playback = self.playback.as_mut();
        match playback.map(|it| self.show.file.step(it)).transpose()? {
            Some(true) => Ok(()),
            _ => Err(self.changed()),
        }
    }

    fn changed(&self) -> Failure {
        let path = self.show.file.path().display();
        Failure::Finding(format!("{path} has changed since it was opened"))
    }
}
