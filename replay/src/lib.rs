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

mod atomic_file;
mod checkpoint;
mod cut;
mod diff;
mod differences;
mod error;
mod file;
mod keyframe;
mod panics;
mod playback;
mod reader;
mod record;
mod recorder;
mod stretch;
mod verify;
mod writer;

use phalanx_protocol::{PackedSetup, Rules, WireError};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, RULES_VERSION, Tick};
use serde::{Deserialize, Serialize};

pub use atomic_file::AtomicFile;
pub use checkpoint::Checkpoint;
pub use cut::{Cut, CutRange, cut};
pub use diff::{Diff, OrderDifference, StateDifference, diff};
pub use differences::{Differences, FieldDifference, StateSummary};
pub use error::{FileError, ReplayError};
pub use file::{FileSource, ReplayFile};
pub use keyframe::Keyframe;
pub use panics::catch;
pub use playback::Playback;
pub use reader::{Reader, Record};
pub use recorder::Recorder;
pub use stretch::{Stretch, Stretches};
pub use verify::{ObserverError, VerifyError, VerifyObserver, VerifyReport, verify, verify_all};
pub use writer::{FilePosition, Spacing, Writer};

/// The version of the file's layout.
pub const FORMAT_VERSION: u32 = 1;

/// The first record of a replay. With it the file needs no other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The rules by which the match was played.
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

    /// Checks that this build of `game` can simulate the replay.
    pub fn check_rules(&self, game: &Game) -> Result<(), ReplayError> {
        let recorded = self.rules.clone();
        let ours = Rules::of(game);
        if recorded != ours {
            return Err(ReplayError::Rules { recorded, ours });
        }
        Ok(())
    }

    /// The setup, whose values are checked only when a world is made of it.
    pub fn unpack_setup(&self) -> Result<Setup, ReplayError> {
        self.setup.unpack().map_err(ReplayError::Unpack)
    }

    /// Whether this build can unpack the setup. Another version of the engine may encode it otherwise.
    pub fn has_readable_setup(&self) -> bool {
        self.rules.rules_version == RULES_VERSION
    }
}
