//! One page's position in the replay. It seeks a tick at a time, so that a new seek can take over.

use phalanx_replay::{FileError, FileSource, Playback, RulesError, Simulation};
use phalanx_sim::Tick;

use super::OpenReplay;
use crate::cli::Failure;

pub(super) struct Cursor<'a> {
    replay: &'a OpenReplay,
    /// There is no playback before the first seek, or after a panic of the game.
    playback: Option<Playback<FileSource>>,
    /// After a failure, the simulation can be looked at and not stepped.
    is_stuck: bool,
    target: Option<Tick>,
}

impl<'a> Cursor<'a> {
    /// A cursor that seeks the first tick.
    pub(super) fn new(replay: &'a OpenReplay) -> Self {
        Self {
            replay,
            playback: None,
            is_stuck: false,
            target: Some(replay.outline.first),
        }
    }

    /// The match at the cursor, unless it is seeking.
    pub(super) fn simulation(&self) -> Option<&dyn Simulation> {
        let playback = self.playback.as_ref().filter(|_| !self.is_seeking());
        playback.map(Playback::simulation)
    }

    /// Tells the eras of the replay apart.
    pub(super) fn era_id(&self) -> Option<u64> {
        self.playback.as_ref().map(Playback::era_id)
    }

    /// Gives up a simulation that could not be looked at, and names the file in the failure.
    pub(super) fn abandon(&mut self, cause: RulesError) -> Failure {
        self.playback = None;
        self.is_stuck = true;
        self.replay.file.error(cause).into()
    }

    /// The tick that the cursor is at, or is seeking.
    pub(super) fn tick(&self) -> Tick {
        let present = self.simulation().map(Simulation::tick);
        self.target.or(present).unwrap_or(self.replay.outline.first)
    }

    pub(super) fn is_seeking(&self) -> bool {
        self.target.is_some()
    }

    /// Whether the cursor cannot go on: it is at the last tick, or at a failure.
    pub(super) fn is_at_end(&self) -> bool {
        !self.is_seeking() && (self.is_stuck || self.tick() >= self.replay.outline.last)
    }

    /// Begins to seek the replay's nearest tick, in place of any other.
    pub(super) fn seek(&mut self, tick: Tick) {
        self.target = Some(tick.clamp(self.replay.outline.first, self.replay.outline.last));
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
        let replay = self.replay;
        let keyframe = replay.outline.keyframe_before(target);
        let playback = self.playback.as_ref().filter(|_| !self.is_stuck);
        match playback.map(Playback::tick) {
            Some(tick) if tick == target => self.target = None,
            Some(tick) if (keyframe..target).contains(&tick) => self.step()?,
            _ => {
                // Two large worlds need not fit the memory.
                self.playback = None;
                self.is_stuck = false;
                let file = &replay.file;
                let playback = file.playback_near(&replay.game, &replay.runtime, keyframe)?;
                if playback.tick() != keyframe {
                    return Err(self.changed());
                }
                self.playback = Some(playback);
            }
        }
        Ok(())
    }

    fn step(&mut self) -> Result<(), Failure> {
        let playback = self.playback.as_mut();
        match playback.map(|it| self.replay.file.step(it)).transpose()? {
            Some(true) => Ok(()),
            _ => Err(self.changed()),
        }
    }

    fn changed(&self) -> Failure {
        let path = self.replay.file.path().display();
        Failure::Finding(format!("{path} has changed since it was opened"))
    }
}
