//! Where the twins' match comes from: a setup with its bots, or a replay with its turns.

use std::sync::Arc;

use phalanx_protocol::{Turn, WrongVerdict};
use phalanx_replay::{FileError, FileSource, Reader, Record, ReplayError, ReplayFile, catch};
use phalanx_sim::setup::{Setup, SetupError};
use phalanx_sim::{Game, StateHash, Tick, Verdict, World};

use super::{Stop, Subject, SynctestError, Twin};
use crate::bots::Bots;

/// The match time that a new match is tested for by default. In most, armies have met by then.
const DEFAULT_SECONDS: u32 = 60;

pub(super) struct Source {
    pub(super) setup: Arc<Setup>,
    turns: Turns,
}

enum Turns {
    /// The bots think once, about the reference, so they need not be deterministic.
    Bots(Bots),
    Replay(Box<Replay>),
}

struct Replay {
    file: ReplayFile,
    reader: Reader<FileSource>,
    /// The first hash or verdict that was not the reference's. The turns still serve after it, as
    /// when a fault has been mended since they were recorded.
    mismatch: Option<FileError>,
}

impl Source {
    pub(super) fn open(
        game: &Game,
        subject: Subject,
        bots: &[String],
    ) -> Result<Self, SynctestError> {
        let file = match subject {
            Subject::Replay(path) => ReplayFile::open(&path)?,
            Subject::Setup(setup) => {
                let turns = Turns::Bots(Bots::new(game, setup.players, bots)?);
                let setup = setup.into();
                return Ok(Self { setup, turns });
            }
        };
        let header = file.header();
        let setup = header
            .check_rules(game)
            .and_then(|()| header.unpack_setup());
        Ok(Self {
            setup: Arc::new(setup.map_err(|cause| file.error(cause))?),
            turns: Turns::Replay(Box::new(Replay {
                reader: file.reader()?,
                file,
                mismatch: None,
            })),
        })
    }

    fn file(&self) -> Option<&ReplayFile> {
        match &self.turns {
            Turns::Bots(_) => None,
            Turns::Replay(replay) => Some(&replay.file),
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
        let Turns::Replay(replay) = &mut self.turns else {
            let made = catch(|| World::new(game, self.setup.clone(), &twin.runtime));
            return Ok(made.map_err(|message| Stop::panic(Tick(0), twin, None, message))??);
        };
        let playback = replay.file.playback_near(game, &twin.runtime, tick)?;
        let sought = replay.reader.seek_near(tick);
        sought.map_err(|cause| replay.file.error(cause))?;
        Ok(playback.into_world())
    }

    /// The turn after the `reference`, unless the match is over.
    pub(super) fn next_turn(&mut self, reference: &World) -> Result<Option<Turn>, FileError> {
        match &mut self.turns {
            Turns::Bots(_) if reference.verdict().is_some() => Ok(None),
            Turns::Bots(bots) => Ok(Some(bots.next_turn(reference))),
            Turns::Replay(replay) => replay.next_turn(reference),
        }
    }

    /// The error for a setup of which no world can be made.
    pub(super) fn invalid_setup(&self, error: SetupError) -> SynctestError {
        match self.file() {
            None => error.into(),
            Some(file) => file.error(ReplayError::Setup(error)).into(),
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

    pub(super) fn into_mismatch(self) -> Option<FileError> {
        match self.turns {
            Turns::Bots(_) => None,
            Turns::Replay(replay) => replay.mismatch,
        }
    }
}

impl Replay {
    fn next_turn(&mut self, world: &World) -> Result<Option<Turn>, FileError> {
        while let Some(record) = self
            .reader
            .next_record()
            .map_err(|it| self.file.error(it))?
        {
            match record {
                Record::Turn(turn) => {
                    self.check(world, turn.previous_hash, None);
                    return Ok(Some(turn));
                }
                Record::End(end) => self.check(world, end.hash, end.verdict()),
                _ => {}
            }
        }
        Ok(None)
    }

    fn check(&mut self, world: &World, hash: StateHash, verdict: Option<&Verdict>) {
        let checked = ReplayError::check_hash(world, hash)
            .and_then(|()| Ok(WrongVerdict::check(world, verdict)?));
        if let Err(cause) = checked {
            self.mismatch.get_or_insert_with(|| self.file.error(cause));
        }
    }
}
