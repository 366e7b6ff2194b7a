//! The resolved setup and the state, compressed for the wire or a file.

use std::fmt;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Snapshot, state};
use serde::{Deserialize, Serialize};

use crate::codec::WireError;
use crate::limits::{LOOSE_STATE_BYTES, SETUP_BYTES, STATE_BYTES, STATE_RATIO};

/// zlib's default: higher levels cost far more time on large maps and save little.
const LEVEL: u8 = 6;
const BEST_LEVEL: u8 = 10;
/// Somebody waits while a state is packed, so it gets the fastest level.
const STATE_LEVEL: u8 = 1;
/// Up to this size, a state for a file is packed at [`LEVEL`]: a sixth smaller, in a few ticks' time.
const SMALL_STATE_BYTES: usize = 1 << 20;
/// A stored block of DEFLATE that holds nothing and is not the last.
const EMPTY_BLOCK: [u8; 5] = [0, 0, 0, 0xff, 0xff];

/// A [`Setup`] in its state encoding, compressed with DEFLATE.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedSetup(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl PackedSetup {
    /// Packs `setup`.
    ///
    /// # Errors
    /// If its encoding is longer than [`SETUP_BYTES`].
    pub fn pack(setup: &Setup) -> Result<Self, WireError> {
        let bytes = state::encode(setup);
        WireError::check_length(bytes.len(), SETUP_BYTES)?;
        Ok(Self(compress_to_vec(&bytes, LEVEL)))
    }

    /// Tells one setup from another, so that a client which has it need not load it again.
    pub fn id(&self) -> u64 {
        (self.0.len() as u64) << 32 | u64::from(crc32fast::hash(&self.0))
    }

    /// Unpacks the setup. Its values are checked only when a world is made of it.
    ///
    /// # Errors
    /// If the bytes are no packed setup, or unpack to more than [`SETUP_BYTES`].
    pub fn unpack(&self) -> Result<Setup, WireError> {
        Setup::decode(&self.inflate()?).map_err(malformed_setup)
    }

    /// The setup's encoding, which may be that of other rules.
    ///
    /// # Errors
    /// If the bytes are no DEFLATE, or unpack to more than [`SETUP_BYTES`].
    pub fn inflate(&self) -> Result<Vec<u8>, WireError> {
        decompress_to_vec_with_limit(&self.0, SETUP_BYTES).map_err(malformed_setup)
    }
}

fn malformed_setup(cause: impl fmt::Display) -> WireError {
    WireError::Malformed(format!("the setup cannot be unpacked: {cause}"))
}

impl fmt::Debug for PackedSetup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PackedSetup({} bytes)", self.0.len())
    }
}

/// The bytes of a [`Snapshot`], compressed with DEFLATE.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedState(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl PackedState {
    /// Encodes and packs `snapshot`, which takes time in proportion to the state.
    pub fn pack(snapshot: &Snapshot) -> Self {
        Self::of(&snapshot.encode(), STATE_LEVEL)
    }

    /// Packs a snapshot's bytes for a file, where size counts for more than time.
    pub fn pack_to_store(bytes: &[u8]) -> Self {
        let is_small = bytes.len() <= SMALL_STATE_BYTES;
        Self::of(bytes, if is_small { LEVEL } else { STATE_LEVEL })
    }

    /// Packs bytes that are stored once and for good, however long that takes.
    pub fn pack_tightly(bytes: &[u8]) -> Self {
        Self::of(bytes, BEST_LEVEL)
    }

    fn of(bytes: &[u8], level: u8) -> Self {
        let mut packed = compress_to_vec(bytes, level);
        let held_to_ratio = bytes.len().saturating_sub(LOOSE_STATE_BYTES);
        let least = held_to_ratio.div_ceil(STATE_RATIO);
        let padding = least.saturating_sub(packed.len());
        let blocks = padding.div_ceil(EMPTY_BLOCK.len());
        packed.splice(..0, EMPTY_BLOCK.repeat(blocks));
        Self(packed)
    }

    /// The bytes for [`World::restore`](phalanx_sim::World::restore). Unless a lower `limit` is known,
    /// give the setup's [`state_bytes`](crate::limits::state_bytes).
    ///
    /// # Errors
    /// If they are no packed state, or unpack to more than `limit`, [`STATE_BYTES`] or what
    /// [`STATE_RATIO`] allows.
    pub fn unpack(&self, limit: usize) -> Result<Vec<u8>, WireError> {
        let by_ratio = self.0.len().saturating_mul(STATE_RATIO);
        let allowed = by_ratio.saturating_add(LOOSE_STATE_BYTES);
        let limit = limit.min(allowed).min(STATE_BYTES);
        decompress_to_vec_with_limit(&self.0, limit).map_err(|error| {
            WireError::Malformed(match error.status {
                TINFLStatus::HasMoreOutput => {
                    format!("the state unpacks to more than its limit of {limit} bytes")
                }
                _ => format!("the state cannot be unpacked: {error}"),
            })
        })
    }
}

impl fmt::Debug for PackedState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PackedState({} bytes)", self.0.len())
    }
}

#[cfg(test)]
mod tests {
    use phalanx_sim::Fx;
    use phalanx_sim::setup::Map;

    use super::*;

    #[test]
    fn a_large_walled_map_packs_small_and_unpacks_equal() {
        let mut map = Map::open(2048, 2048, Fx::ONE).unwrap();
        (0..2000).for_each(|row| map.block(1000, row));
        let setup = Setup::new(map);
        let packed = PackedSetup::pack(&setup).unwrap();
        assert!(packed.0.len() < 8_000, "{packed:?}");
        assert!(packed.unpack().unwrap() == setup);
    }

    #[test]
    fn unpacking_stops_at_the_limit() {
        let bomb = PackedSetup(compress_to_vec(&vec![0; SETUP_BYTES + 1], 1));
        let error = bomb.unpack().err().unwrap().to_string();
        assert!(error.contains("exceeded"), "{error}");
    }

    #[test]
    fn a_small_packed_state_cannot_unpack_to_a_large_one() {
        let bomb = PackedState(compress_to_vec(&vec![0; 4 << 20], LEVEL));
        let error = bomb.unpack(usize::MAX).unwrap_err().to_string();
        assert!(error.contains("more than its limit"), "{error}");
    }

    #[test]
    fn a_state_that_packs_too_well_is_padded_and_unpacks_equal() {
        for bytes in (0..3).map(|more| vec![0; (4 << 20) + more * 70]) {
            let packed = PackedState::of(&bytes, STATE_LEVEL);
            assert!(packed.0.len() < bytes.len() / STATE_RATIO, "{packed:?}");
            assert!(packed.unpack(usize::MAX).unwrap() == bytes);
        }
    }
}
