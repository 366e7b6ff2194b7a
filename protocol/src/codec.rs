//! The only use of bincode: values to bytes and back, within a limit and with nothing left over.

use bincode::config::standard;
use bincode::error::DecodeError;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Why bytes could not be made into a message, or a message into bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WireError {
    /// A length is beyond its [limit](crate::limits).
    #[error("{bytes} bytes are more than the limit of {limit}")]
    TooLong {
        /// The length that was found or announced.
        bytes: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// The peer speaks this other version of the protocol.
    #[error("protocol version {0} is not version {ours}", ours = crate::PROTOCOL_VERSION)]
    Version(u32),
    /// The bytes do not have the form of a message.
    #[error("malformed data: {0}")]
    Malformed(String),
}

impl WireError {
    /// Fails if `bytes` is more than `limit`.
    pub fn check_length(bytes: usize, limit: usize) -> Result<(), Self> {
        if bytes > limit {
            return Err(Self::TooLong { bytes, limit });
        }
        Ok(())
    }
}

/// The bytes of `value`, unless they would be more than `limit`.
pub fn encode(value: &impl Serialize, limit: usize) -> Result<Vec<u8>, WireError> {
    let bytes = bincode::serde::encode_to_vec(value, standard())
        .map_err(|error| WireError::Malformed(error.to_string()))?;
    WireError::check_length(bytes.len(), limit)?;
    Ok(bytes)
}

/// Decodes all of `bytes`. No forged length makes it reserve much more than `LIMIT` bytes.
///
/// # Errors
/// If they are too many, are no `T`, or go on after one.
pub fn decode<T: DeserializeOwned, const LIMIT: usize>(bytes: &[u8]) -> Result<T, WireError> {
    let (value, read) = decode_prefix::<T, LIMIT>(bytes)?;
    match bytes.len() - read {
        0 => Ok(value),
        left => Err(WireError::Malformed(format!("{left} bytes are left over"))),
    }
}

/// Decodes the start of `bytes`, and says how many of them that took.
pub(crate) fn decode_prefix<T: DeserializeOwned, const LIMIT: usize>(
    bytes: &[u8],
) -> Result<(T, usize), WireError> {
    WireError::check_length(bytes.len(), LIMIT)?;
    bincode::serde::decode_from_slice(bytes, standard().with_limit::<LIMIT>()).map_err(|error| {
        WireError::Malformed(match error {
            DecodeError::UnexpectedEnd { .. } => "it ends early".to_owned(),
            DecodeError::LimitExceeded => "a length in it is beyond the limit".to_owned(),
            DecodeError::OtherString(cause) => cause,
            other => other.to_string(),
        })
    })
}
