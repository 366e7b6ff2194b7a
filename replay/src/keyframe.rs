//! A state inside a replay, and where it lies.

use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{PackedState, codec};
use phalanx_sim::schema::bare_snapshot;
use phalanx_sim::{Snapshot, StateHash, Tick};

use crate::{Era, ReplayError, RulesError, Simulation, Upgrade};

/// A keyframe's record starts with its tick, its hash and two offsets. Their widths are fixed, so
/// they can be read without the state.
pub(super) const INFO_BYTES: usize = 4 + 3 * 8;

/// The state at one tick, from which a replay can be played on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Keyframe {
    /// The state's tick.
    pub tick: Tick,
    /// The state's hash.
    pub hash: StateHash,
    /// The packed state. Its layout is in the schema of its [era](crate::Era), which is stored once.
    pub state: PackedState,
}

impl Keyframe {
    /// Packs `snapshot`, which takes time in proportion to the state.
    pub fn of(snapshot: &Snapshot) -> Self {
        Self {
            tick: snapshot.tick(),
            hash: snapshot.hash(),
            state: PackedState::pack_to_store(bare_snapshot(&snapshot.encode())),
        }
    }

    /// Packs the present state of `simulation`.
    pub(crate) fn of_simulation(simulation: &dyn Simulation) -> Result<Self, RulesError> {
        Ok(Self {
            tick: simulation.tick(),
            hash: simulation.hash(),
            state: PackedState::pack_to_store(&simulation.state()?),
        })
    }
}

/// Where a keyframe lies in its file. An upgrade is a keyframe too.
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
    /// Where the upgrade starts that began its era, or 0 in the header's. The record does not say.
    pub era: u64,
}

impl KeyframeInfo {
    pub(super) fn is_upgrade(self) -> bool {
        self.era == self.offset
    }

    /// Each tick has one keyframe at most, but for upgrades.
    pub(super) fn may_follow(self, last: Self) -> bool {
        self.tick > last.tick || self.tick == last.tick && self.is_upgrade()
    }

    pub(super) fn damaged(self, cause: impl ToString) -> ReplayError {
        let offset = self.offset;
        let cause = cause.to_string();
        ReplayError::Damaged { offset, cause }
    }

    /// The keyframe, given the whole payload of its record.
    pub(super) fn with_payload(self, mut payload: Vec<u8>) -> Keyframe {
        payload.drain(..INFO_BYTES);
        Keyframe {
            tick: self.tick,
            hash: self.hash,
            state: PackedState(payload),
        }
    }

    /// The upgrade, given the whole payload of its record.
    pub(super) fn upgrade_with_payload(self, mut payload: Vec<u8>) -> Result<Upgrade, ReplayError> {
        let too_short = || self.damaged("it is too short for an upgrade");
        let rest = &payload[INFO_BYTES..];
        let (length, rest) = rest.split_first_chunk::<4>().ok_or_else(too_short)?;
        let fields = rest.get(..u32::from_le_bytes(*length) as usize);
        let fields = fields.ok_or_else(too_short)?;
        let (era, previous_hash) = codec::decode::<(Era, StateHash), SERVER_FRAME_BYTES>(fields)
            .map_err(|error| self.damaged(error))?;
        let end = INFO_BYTES + length.len() + fields.len();
        payload.drain(INFO_BYTES..end);
        Ok(Upgrade {
            era,
            previous_hash,
            keyframe: self.with_payload(payload),
        })
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        let wide = [self.hash.0, self.turn_end, self.previous].map(u64::to_le_bytes);
        [&self.tick.0.to_le_bytes()[..], wide.as_flattened()].concat()
    }

    /// Parses the start of the payload of the record at `offset`. The whole payload is `length` long.
    pub(super) fn read(payload: &[u8], offset: u64, length: usize, era: u64) -> Option<Self> {
        let (tick, wide) = payload.get(..INFO_BYTES)?.split_first_chunk()?;
        let field = |index: usize| u64::from_le_bytes(wide.as_chunks().0[index]);
        Some(Self {
            tick: Tick(u32::from_le_bytes(*tick)),
            hash: StateHash(field(0)),
            offset,
            bytes: length.checked_sub(INFO_BYTES)? as u64,
            turn_end: field(1),
            previous: field(2),
            era,
        })
    }
}
