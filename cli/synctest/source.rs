//! Where the twins' match comes from: a scenario with its bots, or a replay with its turns.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use phalanx_config::Scenario;
use phalanx_protocol::{Rules, Turn, WrongVerdict};
use phalanx_replay::{Reader, Record, ReplayError};
use phalanx_sim::setup::{Setup, SetupError};
use phalanx_sim::{StateHash, Tick, Verdict, World};

use super::Arguments;
use super::finding::{Finding, Stop};
use super::plan::Plan;
use crate::cli::Context;
use crate::cli::failure::Failure;
use crate::cli::panics::catch;
use crate::cli::replay::file::{self, ReplayFile};
use crate::cli::run::bots::Bots;

/// Of match time, for a scenario without `--ticks`. Armies have met by then in most.
const DEFAULT_SECONDS: u32 = 60;

pub(super) struct Source {
    setup: Arc<Setup>,
    turns: Turns,
}

enum Turns {
    Played(Box<Played>),
    Recorded(Box<Recorded>),
}

struct Played {
    scenario: Scenario,
    names: Vec<String>,
    /// Seated once there is a world.
    bots: Option<Bots>,
}

struct Recorded {
    file: ReplayFile,
    reader: Reader<file::Source>,
    /// The turns still serve after it, as when a fault has been mended since they were recorded.
    mismatch: Option<ReplayError>,
}

impl Source {
    pub(super) fn open(context: &Context, arguments: &Arguments) -> Result<Self, Failure> {
        if !is_replay(context, &arguments.subject) {
            let scenario = arguments.seed.scenario(context, &arguments.subject)?;
            return Ok(Self {
                setup: Arc::new(scenario.setup.clone()),
                turns: Turns::Played(Box::new(Played {
                    scenario,
                    names: arguments.bot.clone(),
                    bots: None,
                })),
            });
        }
        if arguments.seed.is_given() || !arguments.bot.is_empty() {
            let why = "--seed and --bot are for a scenario; a replay has its own seed and orders";
            return Err(Failure::Usage(why.to_owned()));
        }
        let file = ReplayFile::open(&arguments.subject)?;
        let reader = file.reader()?;
        let header = reader.header();
        let ours = Rules::of(&context.game);
        if header.rules != ours {
            let recorded = header.rules.clone();
            return Err(file.unusable()(ReplayError::Rules { recorded, ours }));
        }
        Ok(Self {
            setup: Arc::new(header.unpack_setup().map_err(file.unusable())?),
            turns: Turns::Recorded(Box::new(Recorded {
                file,
                reader,
                mismatch: None,
            })),
        })
    }

    pub(super) fn setup(&self) -> Arc<Setup> {
        self.setup.clone()
    }

    /// The first tick that it has.
    pub(super) fn start(&self) -> Tick {
        match &self.turns {
            Turns::Played(_) => Tick(0),
            Turns::Recorded(recorded) => recorded.reader.header().start,
        }
    }

    /// A replay's last tick, or the last before its damage.
    pub(super) fn end(&self) -> Option<Tick> {
        let Turns::Recorded(recorded) = &self.turns else {
            return None;
        };
        let mut reader = recorded.file.reader().ok()?;
        while let Ok(Some(_)) = reader.next_record() {}
        Some(reader.tick())
    }

    /// A replay needs no limit.
    pub(super) fn default_steps(&self) -> Option<u32> {
        let steps = DEFAULT_SECONDS * u32::from(self.setup.tick_rate);
        matches!(self.turns, Turns::Played(_)).then_some(steps)
    }

    /// The latest world up to `tick` that takes no steps to make. The turns go on from there.
    pub(super) fn world_before(
        &mut self,
        context: &Context,
        plan: &Plan,
        tick: Tick,
    ) -> Result<World, Stop> {
        let Turns::Recorded(recorded) = &mut self.turns else {
            let made = catch(|| World::new(&context.game, self.setup(), &plan.runtime));
            let made = made.map_err(|message| Finding::panic(Tick(0), plan, None, message))?;
            return Ok(made.map_err(|error| self.explain(error))?);
        };
        let Recorded { file, reader, .. } = &mut **recorded;
        let playback = file.playback_near(&context.game, &plan.runtime, tick)?;
        let mark = reader.find_keyframe(tick).map_err(file.wrong())?;
        reader.go_to(mark).map_err(file.wrong())?;
        Ok(playback.into_world())
    }

    /// The turn after `world`, unless the match is over.
    pub(super) fn turn(&mut self, world: &World) -> Result<Option<Turn>, Failure> {
        match &mut self.turns {
            Turns::Played(played) => played.turn(world),
            Turns::Recorded(recorded) => recorded.turn(world),
        }
    }

    pub(super) fn explain(&self, error: SetupError) -> Failure {
        match &self.turns {
            Turns::Played(played) => played.scenario.explain(error).into(),
            Turns::Recorded(recorded) => recorded.file.unusable()(ReplayError::Setup(error)),
        }
    }

    pub(super) fn lacks(&self, tick: Tick, last: Tick) -> Failure {
        match &self.turns {
            Turns::Played(_) => Failure::Usage(format!(
                "--from is {tick}, but the match is decided at tick {last}"
            )),
            Turns::Recorded(recorded) => recorded.file.lacks(tick, last),
        }
    }

    /// The first tick whose recorded hash was not the world's.
    pub(super) fn into_mismatch(self) -> Option<Failure> {
        let Turns::Recorded(recorded) = self.turns else {
            return None;
        };
        let Recorded { file, mismatch, .. } = *recorded;
        mismatch.map(file.wrong())
    }
}

/// A file that is named like a replay counts as one, so that its damage is not called bad RON.
fn is_replay(context: &Context, path: &Path) -> bool {
    let mut built_in = context.catalogue.scenario_names();
    let begins_like_one = |file| {
        let error = Reader::open(file).err();
        !matches!(error, Some(ReplayError::NotAReplay | ReplayError::Io(_)))
    };
    !built_in.any(|name| path.as_os_str() == name)
        && (path.extension().is_some_and(|it| it == "replay")
            || path.is_file() && File::open(path).is_ok_and(begins_like_one))
}

impl Played {
    /// The bots think once, about the reference, so they need not be deterministic.
    fn turn(&mut self, world: &World) -> Result<Option<Turn>, Failure> {
        let bots = match &mut self.bots {
            Some(bots) => bots,
            None => self.bots.insert(Bots::seat(&self.names, world)?),
        };
        Ok(world.verdict().is_none().then(|| bots.turn(world)))
    }
}

impl Recorded {
    fn turn(&mut self, world: &World) -> Result<Option<Turn>, Failure> {
        loop {
            let record = self.reader.next_record().map_err(self.file.wrong())?;
            match record {
                Some(Record::Turn(turn)) => {
                    self.compare(turn.previous_hash, None, world);
                    return Ok(Some(turn));
                }
                Some(Record::End(end)) => self.compare(end.hash, end.verdict(), world),
                Some(_) => {}
                None => return Ok(None),
            }
        }
    }

    fn compare(&mut self, recorded: StateHash, verdict: Option<&Verdict>, world: &World) {
        let tick = world.tick();
        let computed = world.hash();
        if recorded != computed {
            self.mismatch.get_or_insert(ReplayError::Mismatch {
                tick,
                recorded,
                computed,
            });
        } else if let Err(wrong) = WrongVerdict::check(world, verdict) {
            self.mismatch.get_or_insert(wrong.into());
        }
    }
}
