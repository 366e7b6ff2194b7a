//! Where the twins' match comes from: a setup with its bots, or a replay with its turns.

use std::sync::Arc;

use phalanx_protocol::{Rules, Turn};
use phalanx_replay::{
    FileError, FileSource, Reader, Record, ReplayError, ReplayFile, RulesError, catch,
};
use phalanx_sim::setup::{Setup, SetupError};
use phalanx_sim::{Game, Tick, Verdict, World};

use super::{Stop, Subject, SynctestError, Twin};
use crate::bots::Bots;

/// The match time that a new match is tested for by default. In most, armies have met by then.
const DEFAULT_SECONDS: u32 = 60;

pub(super) struct Source {
    pub(super) setup: Arc<Setup>,
    turns: Turns,
    /// A replay's first hash or verdict that was not the reference's. The turns still serve after
    /// it, as when a fault has been mended since they were recorded.
    pub(super) mismatch: Option<FileError>,
}

enum Turns {
    /// The bots think once, about the reference, so they need not be deterministic.
    Bots(Bots),
    Replay(Box<ReplayFile>, Box<Reader<FileSource>>),
}

impl Source {
    pub(super) fn open(
        game: &Game,
        subject: Subject,
        bots: &[String],
    ) -> Result<Self, SynctestError> {
        let (setup, turns) = match subject {
            Subject::Setup(setup) => {
                let bots = Bots::new(game, setup.players, bots)?;
                (*setup, Turns::Bots(bots))
            }
            Subject::Replay(path) => {
                let file = ReplayFile::open(&path)?;
                let failed = |cause: ReplayError| file.error(cause);
                let recorded = file.header().rules.clone();
                let ours = Rules::of(game);
                if recorded != ours {
                    return Err(failed(ReplayError::NotOurs { recorded, ours }).into());
                }
                let setup = file.header().unpack_setup().map_err(failed)?;
                let reader = file.reader()?;
                (setup, Turns::Replay(Box::new(file), Box::new(reader)))
            }
        };
        Ok(Self {
            setup: Arc::new(setup),
            turns,
            mismatch: None,
        })
    }

    fn file(&self) -> Option<&ReplayFile> {
        match &self.turns {
            Turns::Bots(_) => None,
            Turns::Replay(file, _) => Some(file),
        }
    }

    /// The match's first tick.
    pub(super) fn start(&self) -> Tick {
        self.file().map_or(Tick(0), |file| file.header().start)
    }

    /// A replay's last tick, or the last before its damage.
    pub(super) fn end(&self) -> Option<Tick> {
        let mut reader = self.file()?.reader().ok()?;
        while let Ok(Some(_)) = reader.next_record() {}
        Some(reader.tick())
    }

    /// How many steps a new match is tested for by default. A replay needs no limit.
    pub(super) fn default_steps(&self) -> Option<u32> {
        let steps = DEFAULT_SECONDS * u32::from(self.setup.tick_rate);
        self.file().is_none().then_some(steps)
    }

    /// The latest world up to `tick` that takes no steps to make. The turns go on from there.
    pub(super) fn world_near(
        &mut self,
        game: &Game,
        twin: &Twin,
        tick: Tick,
    ) -> Result<World, Stop> {
        let Turns::Replay(file, reader) = &mut self.turns else {
            let made = catch(|| World::new(game, self.setup.clone(), &twin.runtime));
            return Ok(made.map_err(|message| Stop::panic(Tick(0), twin, None, message))??);
        };
        let playback = file.playback_near(game, &twin.runtime, tick)?;
        reader.seek_near(tick).map_err(|cause| file.error(cause))?;
        let reached = playback.into_world();
        Ok(reached.map_err(|cause| file.error(cause))?.world)
    }

    /// The turn after the `reference`, unless the match is over.
    pub(super) fn next_turn(&mut self, reference: &World) -> Result<Option<Turn>, FileError> {
        let (file, reader) = match &mut self.turns {
            Turns::Bots(_) if reference.verdict().is_some() => return Ok(None),
            Turns::Bots(bots) => return Ok(Some(bots.next_turn(reference))),
            Turns::Replay(file, reader) => (file, reader),
        };
        let mut check = |hash, verdict: Option<&Verdict>| {
            if let Err(cause) = ReplayError::check_tick(reference, hash, verdict) {
                self.mismatch.get_or_insert_with(|| file.error(cause));
            }
        };
        while let Some(record) = reader.next_record().map_err(|cause| file.error(cause))? {
            match record {
                Record::Turn(turn) => {
                    check(turn.previous_hash, None);
                    return Ok(Some(turn));
                }
                Record::End(end) => check(end.hash, end.verdict()),
                // The later turns are of other rules than this build's.
                Record::Upgrade(_) => break,
                _ => {}
            }
        }
        Ok(None)
    }

    /// The error for a setup of which no world can be made.
    pub(super) fn invalid_setup(&self, error: SetupError) -> SynctestError {
        match self.file() {
            None => error.into(),
            Some(file) => file.error(RulesError::from(error)).into(),
        }
    }

    /// The error for a test that was to start `from` a tick after the match's `last`.
    pub(super) fn no_tick(&self, from: Tick, last: Tick) -> SynctestError {
        match self.file() {
            None => SynctestError::Decided {
                from,
                decided: last,
            },
            Some(file) => file.no_tick(from, last).into(),
        }
    }
}
