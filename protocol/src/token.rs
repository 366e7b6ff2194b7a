//! What names a match, and the secrets that admit to one.

use std::fmt;
use std::str::FromStr;

use hex::FromHex;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

/// Names a match on its server. It is no secret, and is written as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MatchId(#[serde(with = "crate::json::wide")] pub u64);

/// A text that is no [`MatchId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a match's id is 16 hex digits")]
#[non_exhaustive]
pub struct MatchIdError;

/// 128 unguessable bits. They compare in constant time, and `Debug` does not show them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Secret(#[serde(with = "crate::json::secret")] pub [u8; 16]);

/// Admits to one match in one role: to a seat, to any free seat, or as a spectator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// The match.
    pub match_id: MatchId,
    /// The proof of admission. Only the server can tell the role from it.
    pub secret: Secret,
}

impl fmt::Display for MatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for MatchId {
    type Err = MatchIdError;

    fn from_str(text: &str) -> Result<Self, MatchIdError> {
        let bytes = FromHex::from_hex(text).map_err(|_| MatchIdError)?;
        Ok(Self(u64::from_be_bytes(bytes)))
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl Eq for Secret {}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
