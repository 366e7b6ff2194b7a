//! A saved state beside a journal, so that resuming need not simulate the match from its start.

use phalanx_protocol::limits::STATE_BYTES;
use phalanx_protocol::{PackedState, Receipt, WireError, codec};
use phalanx_sim::Tick;
use serde::{Deserialize, Serialize};

/// The file's first bytes, which end in the version of its layout.
const MAGIC: &[u8; 8] = b"PHALCKP1";

/// A running match's state, which a server stores. It only saves time: the journal gives the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The state's tick.
    pub tick: Tick,
    /// The packed state.
    pub state: PackedState,
    /// By player, the receipts from turns that its client may not have got yet.
    pub receipts: Vec<Vec<Receipt>>,
}

impl Checkpoint {
    /// The bytes of the checkpoint's file.
    ///
    /// # Errors
    ///
    /// If they would be more than [`STATE_BYTES`].
    pub fn to_bytes(&self) -> Result<Vec<u8>, WireError> {
        let payload = codec::encode(self, STATE_BYTES)?;
        let checksum = crc32fast::hash(&payload).to_le_bytes();
        Ok([MAGIC.as_slice(), &checksum, &payload].concat())
    }

    /// Reads a checkpoint's file.
    ///
    /// # Errors
    ///
    /// If the file is damaged or of another version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, WireError> {
        let (_, payload) = bytes
            .strip_prefix(MAGIC)
            .and_then(<[u8]>::split_first_chunk)
            .filter(|(checksum, payload)| **checksum == crc32fast::hash(payload).to_le_bytes())
            .ok_or_else(|| WireError::Malformed("it is no intact checkpoint".to_owned()))?;
        codec::decode::<_, STATE_BYTES>(payload)
    }
}
