//! The resolved setup and the state, compressed for the wire or a file.

use std::fmt;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Snapshot, state};
use serde::{Deserialize, Serialize};

use crate::codec::WireError;
use crate::limits::{SETUP_BYTES, STATE_BYTES};

/// zlib's default: higher levels cost far more time on large maps and save little.
const LEVEL: u8 = 6;
/// Somebody waits while a state is packed, so it gets the fastest level.
const STATE_LEVEL: u8 = 1;

/// A [`Setup`] in its state encoding, compressed with DEFLATE.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedSetup(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl PackedSetup {
    /// Packs `setup`.
    ///
    /// # Errors
    ///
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

    /// The setup again. Its values are checked only when a world is made of it.
    ///
    /// # Errors
    ///
    /// If the bytes are no packed setup, or unpack to more than [`SETUP_BYTES`].
    pub fn unpack(&self) -> Result<Setup, WireError> {
        let malformed = |cause: &dyn fmt::Display| {
            WireError::Malformed(format!("the setup cannot be unpacked: {cause}"))
        };
        let bytes = decompress_to_vec_with_limit(&self.0, SETUP_BYTES)
            .map_err(|error| malformed(&error))?;
        state::decode(&bytes).map_err(|error| malformed(&error))
    }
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
        Self(compress_to_vec(&snapshot.encode(), STATE_LEVEL))
    }

    /// The bytes for [`World::restore`](phalanx_sim::World::restore).
    ///
    /// # Errors
    ///
    /// If they are no packed state, or unpack to more than `limit` or [`STATE_BYTES`].
    pub fn unpack(&self, limit: usize) -> Result<Vec<u8>, WireError> {
        decompress_to_vec_with_limit(&self.0, limit.min(STATE_BYTES))
            .map_err(|error| WireError::Malformed(format!("the state cannot be unpacked: {error}")))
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
}
