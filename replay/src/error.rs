//! What can be wrong with a replay, and with work on a replay's file.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use phalanx_protocol::{Rules, WireError, WrongVerdict};
use phalanx_sim::{StateHash, Tick, Verdict};

use crate::{FORMAT_VERSION, ObserverError, RulesError, Simulation};

/// Why a replay cannot be read or does not verify.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file does not begin as a replay does.
    #[error("this is not a Phalanx replay")]
    NotAReplay,
    /// The file has this other version of the format.
    #[error("the replay has format version {0}, and this build reads version {FORMAT_VERSION}")]
    Format(u32),
    /// A record is not as it was written, or not where it belongs.
    #[error("the record at byte {offset} is damaged: {cause}")]
    Damaged {
        /// Where in the file the record starts.
        offset: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// The match was played by rules that are at hand neither in this build nor in its modules.
    #[error("the replay is of {recorded}, and this build plays {ours}; {}", remedy(.recorded, .ours))]
    Rules {
        /// The rules of the replay's era.
        recorded: Rules,
        /// The rules of this build.
        ours: Rules,
    },
    /// The work needs this build's own rules, so no module can do it.
    #[error(
        "the replay is of {recorded}, and this build plays {ours}; this takes a replay of its own rules"
    )]
    NotOurs {
        /// The rules in the header.
        recorded: Rules,
        /// The rules of this build.
        ours: Rules,
    },
    /// The game's state has another layout than in the replay, although its version is the same.
    #[error(
        "the replay is of {0}, and so is this build, but the game's state has changed since: \
         mark each rename with `renamed_from`, or raise the game's version and give it the rules \
         module of the old one"
    )]
    Unversioned(Rules),
    /// The rules cannot read the setup, cannot migrate what was stored, or fail in their module.
    #[error(transparent)]
    Unplayable(#[from] RulesError),
    /// No world can be made of a keyframe.
    #[error("the keyframe of tick {tick} is of no use: {cause}")]
    Keyframe {
        /// The keyframe's tick.
        tick: Tick,
        /// What is wrong with its state.
        cause: String,
    },
    /// The replay does not have the tick that was asked for.
    #[error("there is no tick {tick}: the replay {} at tick {nearest}", if .tick < .nearest { "starts" } else { "ends" })]
    NoTick {
        /// The tick that was asked for.
        tick: Tick,
        /// The replay's first or last tick.
        nearest: Tick,
    },
    /// Simulating again gives another state than was recorded.
    #[error("tick {tick} was recorded with hash {recorded}, but simulates to {computed}")]
    Mismatch {
        /// The first tick that differs.
        tick: Tick,
        /// That tick's hash in the file.
        recorded: StateHash,
        /// That tick's hash in this simulation.
        computed: StateHash,
    },
    /// Migrating the state at an upgrade gives another state than was recorded.
    #[error(
        "the upgrade at tick {tick} was recorded with hash {recorded}, but migrates to {computed}"
    )]
    Upgrade {
        /// The upgrade's tick.
        tick: Tick,
        /// The hash of its state in the file.
        recorded: StateHash,
        /// The hash of the state that this migration gives.
        computed: StateHash,
    },
    /// The replay ends with another result than the simulation gives, or plays on past it.
    #[error("the replay has the wrong result: {0}")]
    Verdict(#[from] Box<WrongVerdict>),
}

/// How to come by the rules of a replay.
fn remedy(recorded: &Rules, ours: &Rules) -> &'static str {
    let is_later =
        recorded.game_version > ours.game_version || recorded.rules_version > ours.rules_version;
    match recorded.game == ours.game {
        true if is_later => {
            "use a later build, or name a rules module of those rules with --module"
        }
        true => {
            "it lacks the rules module of that version: make one from that version's source with \
             `phalanx module export`, and name it with --module or embed it with `Game::with_module`"
        }
        false => "use that game's own program, or name its rules module with --module",
    }
}

impl ReplayError {
    /// Checks that `simulation` has the hash and the verdict that were recorded for its tick.
    pub fn check_tick(
        simulation: &dyn Simulation,
        hash: StateHash,
        verdict: Option<&Verdict>,
    ) -> Result<(), Self> {
        Self::check_hash(simulation, hash)?;
        let computed = simulation.verdict();
        Ok(WrongVerdict::compare(simulation.tick(), verdict, computed)?)
    }

    /// Checks the hash alone.
    pub fn check_hash(simulation: &dyn Simulation, recorded: StateHash) -> Result<(), Self> {
        let tick = simulation.tick();
        let computed = simulation.hash();
        if computed != recorded {
            return Err(Self::Mismatch {
                tick,
                recorded,
                computed,
            });
        }
        Ok(())
    }

    /// Whether the simulation gave another hash than was recorded.
    pub fn is_mismatch(&self) -> bool {
        matches!(self, Self::Mismatch { .. })
    }

    /// The first tick at which the replay and the simulation differ, if that is the error.
    pub fn first_bad_tick(&self) -> Option<Tick> {
        match self {
            Self::Mismatch { tick, .. } | Self::Upgrade { tick, .. } => Some(*tick),
            Self::Verdict(wrong) => Some(wrong.tick),
            _ => None,
        }
    }
}

/// Why work on a replay's file failed. `Debug` prints the message too, so a failing test shows it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// Nothing could be checked: the file has no sound header, is of other rules, or lacks the tick.
    #[error("{}: {cause}", path.display())]
    Unusable {
        /// The replay.
        path: PathBuf,
        /// Why it is of no use.
        cause: ReplayError,
    },
    /// The replay is damaged after its header, or the simulation does not reproduce it.
    #[error("{}: {cause}", path.display())]
    Wrong {
        /// The replay.
        path: PathBuf,
        /// What is wrong with it.
        cause: ReplayError,
    },
    /// The game panics while the replay is played.
    #[error("{}: the simulation panics on its way to tick {tick}: {message}", path.display())]
    Panic {
        /// The replay.
        path: PathBuf,
        /// The tick that was not reached.
        tick: Tick,
        /// The panic's message.
        message: String,
    },
    /// A replay cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file to be written.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The setup is too large for a replay's header.
    #[error("the scenario cannot be recorded: {0}")]
    Unrecordable(WireError),
    /// Of two replays to compare, one ends before the other starts.
    #[error("the two replays have no tick in common")]
    NoCommonTick,
    /// A [`VerifyObserver`](crate::VerifyObserver) has stopped the work, for this reason.
    #[error(transparent)]
    Interrupted(ObserverError),
}

impl FileError {
    /// Whether the replay was checked and found wrong, as against a check that could not be made.
    pub fn is_wrong_replay(&self) -> bool {
        matches!(self, Self::Wrong { .. } | Self::Panic { .. })
    }

    /// The first tick that this machine does not reproduce, if that is the error.
    pub fn first_bad_tick(&self) -> Option<Tick> {
        match self {
            Self::Wrong { cause, .. } => cause.first_bad_tick(),
            Self::Panic { tick, .. } => Some(*tick),
            _ => None,
        }
    }

    /// Whether the simulation gave another hash than was recorded.
    pub fn is_mismatch(&self) -> bool {
        matches!(self, Self::Wrong { cause, .. } if cause.is_mismatch())
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| Self::Write {
            path: path.to_owned(),
            cause,
        }
    }
}

impl fmt::Debug for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
