//! A state inside a replay, and when to take the next.

use phalanx_protocol::PackedState;
use phalanx_sim::{Snapshot, StateHash, Tick, World};

/// A keyframe's record starts with its tick, its hash and two offsets. Their widths are fixed, so
/// they can be read without the state.
pub(super) const INFO_BYTES: usize = 4 + 3 * 8;

/// Between two keyframes lie this many times their bytes in other records, so they make a quarter
/// of a file at most, unless [`MOST_SECONDS_APART`] comes first.
const OTHER_BYTES_PER_BYTE: u64 = 3;
/// This keeps a small world's keyframes from costing time.
const LEAST_SECONDS_APART: u32 = 10;
/// This bounds how much a seek has to simulate.
const MOST_SECONDS_APART: u32 = 300;
/// About what a marching unit takes in a keyframe. It stands in until one has been written.
const BYTES_PER_UNIT: u64 = 32;
/// A larger world gets no keyframe for its last tick alone, since somebody waits for the end.
const MOST_UNITS_AT_THE_END: usize = 250_000;

/// The state at one tick, from which a replay can be played on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keyframe {
    /// The state's tick.
    pub tick: Tick,
    /// The state's hash.
    pub hash: StateHash,
    /// The packed state.
    pub state: PackedState,
}

impl Keyframe {
    /// Packs `snapshot`, which takes time in proportion to the state.
    pub fn of(snapshot: &Snapshot) -> Self {
        Self {
            tick: snapshot.tick(),
            hash: snapshot.hash(),
            state: PackedState::pack_to_store(snapshot),
        }
    }
}

/// Where a keyframe lies in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KeyframeInfo {
    pub tick: Tick,
    pub hash: StateHash,
    /// Where its record starts.
    pub offset: u64,
    /// The length of its packed state.
    pub bytes: u64,
    /// Where the turn of its tick ends. A server packs while the match goes on, so later turns
    /// may lie between there and the keyframe.
    pub turn_end: u64,
    /// Where the keyframe before it starts, or 0.
    pub previous: u64,
}

impl KeyframeInfo {
    pub(super) fn to_bytes(self) -> Vec<u8> {
        let wide = [self.hash.0, self.turn_end, self.previous].map(u64::to_le_bytes);
        [&self.tick.0.to_le_bytes()[..], wide.as_flattened()].concat()
    }

    /// Parses the start of the payload of the record at `offset`. The whole payload is `length` long.
    pub(super) fn read(payload: &[u8], offset: u64, length: usize) -> Option<Self> {
        let (tick, wide) = payload.get(..INFO_BYTES)?.split_first_chunk()?;
        let field = |index: usize| u64::from_le_bytes(wide.as_chunks().0[index]);
        Some(Self {
            tick: Tick(u32::from_le_bytes(*tick)),
            hash: StateHash(field(0)),
            offset,
            bytes: length.checked_sub(INFO_BYTES)? as u64,
            turn_end: field(1),
            previous: field(2),
        })
    }
}

/// How far apart a replay's keyframes are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Spacing {
    /// They are 10 s to 5 minutes of match time apart, by their size. One more is at the end.
    #[default]
    Auto,
    /// They are so many ticks apart. One more is at the end.
    Every(std::num::NonZero<u32>),
    /// There are none.
    Never,
}

impl Spacing {
    /// The spacing that a flag or a setting asks for: `None` is `Auto`, and 0 is `Never`.
    pub fn of_ticks(ticks: Option<u32>) -> Self {
        ticks.map_or(Self::Auto, |ticks| {
            ticks.try_into().map_or(Self::Never, Self::Every)
        })
    }

    /// Whether a keyframe is due, so many `ticks` and `bytes` after the `last` one or the header.
    pub(super) fn is_due(
        self,
        world: &World,
        ticks: u32,
        bytes: u64,
        last: Option<KeyframeInfo>,
    ) -> bool {
        match self {
            Self::Never => false,
            Self::Every(every) => ticks >= every.get(),
            Self::Auto => {
                let rate = u32::from(world.setup().tick_rate);
                let guess = BYTES_PER_UNIT * world.unit_count() as u64;
                let size = last.map_or(guess, |last| last.bytes);
                ticks >= MOST_SECONDS_APART * rate
                    || ticks >= LEAST_SECONDS_APART * rate && bytes >= OTHER_BYTES_PER_BYTE * size
            }
        }
    }

    /// Whether the last tick gets a keyframe.
    pub(super) fn is_due_at_the_end(self, world: &World) -> bool {
        match self {
            Self::Never => false,
            Self::Every(_) => true,
            Self::Auto => world.unit_count() <= MOST_UNITS_AT_THE_END,
        }
    }
}
