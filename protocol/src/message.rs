//! The messages between a client and a server.
//!
//! The order of variants and fields is the wire format: add at the end, and never reorder.

use phalanx_sim::{Game, PlayerId, StateHash, Tick};
use serde::{Deserialize, Serialize};

use crate::codec::{self, WireError};
use crate::limits::{CLIENT_FRAME_BYTES, SERVER_FRAME_BYTES};
use crate::{End, PROTOCOL_VERSION, PackedSetup, Receipt, Rules, Token, Turn, frame};

/// What a client says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ClientMessage {
    /// Asks for a seat. It is the first message, and is sent once.
    Hello(Hello),
    /// An order for the next turn. It is answered by one [`Receipt`].
    Order {
        /// Counts this seat's orders from 0, refused ones too. A repeated number is ignored.
        sequence: u32,
        /// The order, in the game's own encoding.
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
    /// What the replica computed. It reports every tick from 0 on, in order.
    Hash {
        /// The tick that it has reached.
        tick: Tick,
        /// Its hash of that tick.
        hash: StateHash,
    },
    /// Gives up the seat. After the end of the match it acknowledges that end.
    Leave,
}

/// A client's half of the handshake.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    /// The client's [`PROTOCOL_VERSION`]. It is first in every version, so all can read it.
    pub protocol: u32,
    /// The rules by which the client simulates.
    pub rules: Rules,
    /// The secret from the invite.
    pub token: Token,
    /// How the client takes part.
    pub mode: Mode,
}

impl Hello {
    /// The hello of a replica of `game`.
    pub fn replica(game: &Game, token: Token) -> Self {
        Self {
            protocol: PROTOCOL_VERSION,
            rules: Rules::of(game),
            token,
            mode: Mode::Replica,
        }
    }
}

/// How a client takes part in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mode {
    /// It takes a seat, simulates every turn and reports its hashes.
    Replica,
}

/// What a server says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ServerMessage {
    /// The last message to a client that is turned away or sent away.
    Dismissed(Dismissal),
    /// Grants a seat.
    Welcome(Welcome),
    /// The next turn.
    Turn(Turn),
    /// What became of some of this client's orders. Those of a turn come right after that turn.
    Receipts(Vec<Receipt>),
    /// The match is over.
    End(End),
}

/// A server's half of the handshake.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Welcome {
    /// The client's seat.
    pub player: PlayerId,
    /// The tick at which the match ends at the latest.
    pub tick_limit: Option<Tick>,
    /// All that tick 0 is made from.
    pub setup: PackedSetup,
}

/// Why a server turns a client away or sends it away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Dismissal {
    /// The server speaks this version of the protocol, and the client another.
    #[error("the server speaks protocol version {0}; use a build of the same release")]
    Protocol(u32),
    /// The server plays by these rules, and the client by others.
    #[error("the server plays {0}; use a build of the same game and release")]
    Rules(Rules),
    /// The token is not the match's.
    #[error("the invite is not for this match; ask for a new one")]
    WrongToken,
    /// The match has started or is over.
    #[error("the match has no free seat")]
    NoSeat,
    /// The client broke the protocol, in this way.
    #[error("the client broke the protocol: {}", .0.escape_debug())]
    Violation(String),
    /// The client does not read or simulate fast enough.
    #[error("the client fell too far behind")]
    TooSlow,
    /// The client's hash is not the server's.
    #[error("the client is out of sync at tick {tick}, where the server has hash {expected}")]
    Desync {
        /// The first tick that differs.
        tick: Tick,
        /// The server's hash of it.
        expected: StateHash,
    },
}

/// The answer to a frame that cannot be read.
impl From<WireError> for Dismissal {
    fn from(error: WireError) -> Self {
        match error {
            WireError::Version(_) => Self::Protocol(PROTOCOL_VERSION),
            other => Self::Violation(other.to_string()),
        }
    }
}

impl ClientMessage {
    /// The message as a frame, length included.
    ///
    /// # Errors
    ///
    /// If it is longer than [`CLIENT_FRAME_BYTES`].
    pub fn to_frame(&self) -> Result<Vec<u8>, WireError> {
        frame::encode(self, CLIENT_FRAME_BYTES)
    }

    /// Reads the payload of a frame.
    ///
    /// # Errors
    ///
    /// If it is not exactly one message of this version of the protocol.
    pub fn decode(payload: &[u8]) -> Result<Self, WireError> {
        const HELLO_TAG: u32 = 0;
        // Another version's hello may have any form after its version.
        if let Ok(((HELLO_TAG, version), _)) =
            codec::decode_prefix::<(u32, u32), CLIENT_FRAME_BYTES>(payload)
            && version != PROTOCOL_VERSION
        {
            return Err(WireError::Version(version));
        }
        codec::decode::<_, CLIENT_FRAME_BYTES>(payload)
    }
}

impl ServerMessage {
    /// The message as a frame, length included.
    ///
    /// # Errors
    ///
    /// If it is longer than [`SERVER_FRAME_BYTES`].
    pub fn to_frame(&self) -> Result<Vec<u8>, WireError> {
        frame::encode(self, SERVER_FRAME_BYTES)
    }

    /// Reads the payload of a frame.
    ///
    /// # Errors
    ///
    /// If it is not exactly one message.
    pub fn decode(payload: &[u8]) -> Result<Self, WireError> {
        codec::decode::<_, SERVER_FRAME_BYTES>(payload)
    }
}
