//! Replays: their format, which is also a running match's journal, and the tools that work on them.
//!
//! A replay is one append-only file of checksummed records: a [`Header`], a
//! [`Turn`](phalanx_protocol::Turn) for every tick, now and then a [`Keyframe`], and an
//! [`End`](phalanx_protocol::End). A file that is cut short loses only the record that was cut; any
//! other change to it is an error.
//!
//! - [`verify()`], [`diff()`] and [`cut()`] do what the commands of the same names do.
//! - [`Recorder`] writes a match to a file, and [`ReplayFile`] plays one.
//! - [`Writer`], [`Reader`] and [`Playback`] are the layer below, for any sink or source of bytes.
//! - A replay of older rules plays in their [`Module`]. [`Ruleset`] and [`Simulation`] hide the difference.

mod atomic_file;
mod checkpoint;
mod cut;
mod diff;
mod differences;
mod era;
mod error;
mod file;
mod keyframe;
pub mod module;
mod panics;
mod playback;
mod reader;
mod record;
mod recorder;
mod ruleset;
mod schema_bytes;
mod simulation;
mod stretch;
mod verify;
mod writer;

use phalanx_protocol::{PackedSetup, Rules, WireError};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, Tick};
use serde::{Deserialize, Serialize};

pub use atomic_file::{AtomicFile, rename};
pub use checkpoint::Checkpoint;
pub use cut::{Cut, CutRange, cut};
pub use diff::{Diff, OrderDifference, StateDifference, diff};
pub use differences::{Differences, FieldDifference, StateSummary};
pub use era::{Era, Migrated, Upgrade};
pub use error::{FileError, ReplayError};
pub use file::{FileSource, ReplayFile};
pub use keyframe::Keyframe;
pub use module::Module;
pub use panics::catch;
pub use playback::Playback;
pub use reader::{Reader, Record};
pub use recorder::Recorder;
pub use ruleset::{RulesError, Ruleset, SetupSummary};
pub use simulation::{Figure, Items, Simulation, Spectator};
pub use stretch::{Stretch, Stretches};
pub use verify::{ObserverError, VerifyError, VerifyObserver, VerifyReport, verify, verify_all};
pub use writer::{FilePosition, Spacing, Writer};

/// The version of the file's layout.
pub const FORMAT_VERSION: u32 = 1;

/// The first record of a replay. With it the file needs no other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The rules by which the match was played, up to its first [`Upgrade`].
    pub rules: Rules,
    /// The first tick. Unless it is 0, its keyframe is the next record.
    pub start: Tick,
    /// The setup, from which tick 0 is made.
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

    /// The setup, if it is of this build's rules. Its values are checked only when a world is made of it.
    pub fn unpack_setup(&self) -> Result<Setup, ReplayError> {
        Ok(self.setup.unpack().map_err(RulesError::unpack)?)
    }
}
