//! The resolved setup, map included, compressed for a welcome or a replay's header.

use std::fmt;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use phalanx_sim::setup::Setup;
use phalanx_sim::state;
use serde::{Deserialize, Serialize};

use crate::codec::WireError;
use crate::limits::SETUP_BYTES;

/// zlib's default: higher levels cost far more time on large maps and save little.
const LEVEL: u8 = 6;

/// A [`Setup`] in its state encoding, compressed with DEFLATE.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedSetup(#[serde(with = "serde_bytes")] Vec<u8>);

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
