//! The two forms of a message. A connection keeps the one that its hello is in.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::codec::{self, WireError};
use crate::limits::{CLIENT_FRAME_BYTES, SERVER_FRAME_BYTES};
use crate::{ClientMessage, PROTOCOL_VERSION, ServerMessage};

/// How messages become payloads, which a stream puts in frames and a WebSocket sends as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// The compact binary form.
    #[default]
    Bincode,
    /// JSON, for clients in any language.
    Json,
}

/// All that every version's hello has in common.
#[derive(Deserialize)]
enum AnyHello {
    Hello { protocol: u32 },
}

impl Encoding {
    /// The encoding of a connection whose first payload this is.
    pub fn of_hello(payload: &[u8]) -> Self {
        match payload.trim_ascii_start().first() {
            Some(b'{' | b'"') => Self::Json,
            _ => Self::Bincode,
        }
    }

    /// The payload of a client's message.
    ///
    /// # Errors
    /// If it is longer than [`CLIENT_FRAME_BYTES`].
    pub fn encode_client(self, message: &ClientMessage) -> Result<Vec<u8>, WireError> {
        self.encode(message, CLIENT_FRAME_BYTES)
    }

    /// The payload of a server's message.
    ///
    /// # Errors
    /// If it is longer than [`SERVER_FRAME_BYTES`].
    pub fn encode_server(self, message: &ServerMessage) -> Result<Vec<u8>, WireError> {
        self.encode(message, SERVER_FRAME_BYTES)
    }

    /// How the payload of a [`View`](crate::View) begins, up to and with its number. The rest is the
    /// same for all clients that get that view, so a server encodes it once.
    pub fn view_head(self, number: u32) -> Vec<u8> {
        const VIEW_VARIANT: u32 = 14;
        match self {
            Self::Bincode => codec::encode(&(VIEW_VARIANT, number), SERVER_FRAME_BYTES)
                .expect("two numbers fit a frame"),
            Self::Json => format!(r#"{{"View":{{"number":{number}"#).into_bytes(),
        }
    }

    /// Reads a client's payload.
    ///
    /// # Errors
    /// If it is not exactly one message of this version of the protocol.
    pub fn decode_client(self, payload: &[u8]) -> Result<ClientMessage, WireError> {
        if self == Self::Bincode {
            return ClientMessage::decode(payload);
        }
        match from_json(payload, CLIENT_FRAME_BYTES) {
            Ok(AnyHello::Hello { protocol }) if protocol != PROTOCOL_VERSION => {
                Err(WireError::Version(protocol))
            }
            _ => from_json(payload, CLIENT_FRAME_BYTES),
        }
    }

    /// Reads a server's payload.
    ///
    /// # Errors
    /// If it is not exactly one message.
    pub fn decode_server(self, payload: &[u8]) -> Result<ServerMessage, WireError> {
        match self {
            Self::Bincode => ServerMessage::decode(payload),
            Self::Json => from_json(payload, SERVER_FRAME_BYTES),
        }
    }

    fn encode(self, message: &impl Serialize, limit: usize) -> Result<Vec<u8>, WireError> {
        if self == Self::Bincode {
            return codec::encode(message, limit);
        }
        let payload = serde_json::to_vec(message).map_err(malformed)?;
        WireError::check_length(payload.len(), limit).map(|()| payload)
    }
}

fn from_json<T: DeserializeOwned>(payload: &[u8], limit: usize) -> Result<T, WireError> {
    WireError::check_length(payload.len(), limit)?;
    serde_json::from_slice(payload).map_err(malformed)
}

/// The parser quotes what it found, which in a hello may be a secret in the wrong place.
fn malformed(error: serde_json::Error) -> WireError {
    const SECRET_DIGITS: usize = 32;
    let text = crate::text::cut(error.to_string());
    let pieces = text.split_inclusive(|it: char| !it.is_ascii_hexdigit());
    let kept = pieces.map(|it| if it.len() < SECRET_DIGITS { it } else { "…" });
    WireError::Malformed(kept.collect::<String>().replace(char::is_control, "?"))
}
