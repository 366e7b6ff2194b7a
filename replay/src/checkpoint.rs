//! A saved state beside a journal, so that resuming need not simulate the match from its start.

use phalanx_sim::Tick;
use serde::{Deserialize, Serialize};

use phalanx_protocol::limits::STATE_BYTES;
use phalanx_protocol::{PackedState, Receipt, WireError, codec};

/// It ends in the version of the layout.
const MAGIC: &[u8; 8] = b"PHALCKP1";

/// It only saves time: without it, the journal gives the same.
///
/// No part of the API: it is public for the server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Checkpoint {
    /// The state's tick.
    pub tick: Tick,
    /// The state.
    pub state: PackedState,
    /// By player, the receipts from turns that its client may not have got yet.
    pub receipts: Vec<Vec<Receipt>>,
}

impl Checkpoint {
    /// The bytes of its file.
    ///
    /// # Errors
    ///
    /// If they would be more than [`STATE_BYTES`].
    pub fn to_bytes(&self) -> Result<Vec<u8>, WireError> {
        let payload = codec::encode(self, STATE_BYTES)?;
        let checksum = crc32fast::hash(&payload).to_le_bytes();
        Ok([MAGIC.as_slice(), &checksum, &payload].concat())
    }

    /// Reads its file.
    ///
    /// # Errors
    ///
    /// If the file is damaged or of another version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, WireError> {
        match bytes
            .strip_prefix(MAGIC)
            .and_then(<[u8]>::split_first_chunk)
        {
            Some((checksum, payload)) if *checksum == crc32fast::hash(payload).to_le_bytes() => {
                codec::decode::<_, STATE_BYTES>(payload)
            }
            _ => Err(WireError::Malformed(
                "it is no intact checkpoint".to_owned(),
            )),
        }
    }
}
