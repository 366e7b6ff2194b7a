//! The replay format, which is also a running match's journal.
//!
//! A replay is one append-only file of checksummed records: a [`Header`], a
//! [`Turn`](phalanx_protocol::Turn) for every tick, now and then a [`Keyframe`], and an [`End`](phalanx_protocol::End).
//! A file that is cut short loses only the record that was cut; any other change to it is an error.

mod checkpoint;
mod keyframe;
mod playback;
mod reader;
mod record;
mod seek;
mod stretch;
mod writer;

use std::io;

use phalanx_sim::setup::{Setup, SetupError};
use phalanx_sim::{Game, RestoreError, StateHash, Tick, World};
use serde::{Deserialize, Serialize};

pub use checkpoint::Checkpoint;
pub use keyframe::{Keyframe, Mark, Spacing};
pub use playback::Playback;
pub use reader::{Reader, Record};
pub use stretch::{Stretch, Stretches};
pub use writer::{Place, Writer};

use phalanx_protocol::{PackedSetup, Rules, WireError, WrongVerdict};

/// The version of the file's layout.
pub const FORMAT_VERSION: u32 = 1;

/// The first record of a replay. With it the file needs no other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The rules by which the match was played.
    pub rules: Rules,
    /// The first tick. Unless it is 0, its keyframe is the next record.
    pub start: Tick,
    /// All that tick 0 is made from.
    pub setup: PackedSetup,
}

impl Header {
    /// The header for a match of `game` that starts from `setup`.
    ///
    /// # Errors
    ///
    /// If the setup is too large to pack.
    pub fn new(game: &Game, setup: &Setup) -> Result<Self, WireError> {
        Ok(Self {
            rules: Rules::of(game),
            start: Tick(0),
            setup: PackedSetup::pack(setup)?,
        })
    }

    /// Checks that this build of `game` can simulate the replay.
    ///
    /// # Errors
    ///
    /// If the match was played by other rules.
    pub fn check_rules(&self, game: &Game) -> Result<(), ReplayError> {
        let recorded = self.rules.clone();
        let ours = Rules::of(game);
        if recorded != ours {
            return Err(ReplayError::Rules { recorded, ours });
        }
        Ok(())
    }

    /// The setup, whose values are checked only when a world is made of it.
    ///
    /// # Errors
    ///
    /// If it cannot be unpacked.
    pub fn unpack_setup(&self) -> Result<Setup, ReplayError> {
        self.setup.unpack().map_err(ReplayError::Unpack)
    }
}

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
    /// The match was played by other rules than this build has.
    #[error("the replay is of {recorded}, and this build plays {ours}")]
    Rules {
        /// The rules in the header.
        recorded: Rules,
        /// The rules of this build.
        ours: Rules,
    },
    /// The header's setup cannot be unpacked.
    #[error(transparent)]
    Unpack(WireError),
    /// No world can be made of the header's setup.
    #[error("the replay's setup is invalid: {0}")]
    Setup(SetupError),
    /// No world can be made of a keyframe.
    #[error("the keyframe of tick {tick} is of no use: {cause}")]
    Keyframe {
        /// Its tick.
        tick: Tick,
        /// What is wrong with its state.
        cause: RestoreError,
    },
    /// The replay does not have the tick that was asked for.
    #[error("there is no tick {tick}: the replay {} at tick {nearest}", if .tick < .nearest { "starts" } else { "ends" })]
    NoTick {
        /// The tick that was asked for.
        tick: Tick,
        /// The replay's first or last.
        nearest: Tick,
    },
    /// Simulating again gives another state than was recorded.
    #[error("tick {tick} was recorded with hash {recorded}, but simulates to {computed}")]
    Mismatch {
        /// The first tick that differs.
        tick: Tick,
        /// Its hash in the file.
        recorded: StateHash,
        /// Its hash here.
        computed: StateHash,
    },
    /// The replay ends with another result than the simulation gives, or plays on past it.
    #[error("the replay has the wrong result: {0}")]
    Verdict(#[from] Box<WrongVerdict>),
}

impl ReplayError {
    /// A [mismatch](Self::Mismatch), unless `world` has the `recorded` hash.
    ///
    /// No part of the API: it is public for the server.
    #[doc(hidden)]
    pub fn check_hash(world: &World, recorded: StateHash) -> Result<(), Self> {
        let tick = world.tick();
        let computed = world.hash();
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
            Self::Mismatch { tick, .. } => Some(*tick),
            Self::Verdict(wrong) => Some(wrong.tick),
            _ => None,
        }
    }
}
