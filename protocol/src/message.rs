//! The messages between a client and a server.
//!
//! The order of variants and fields is the wire format: add at the end, and never reorder. Bincode
//! has no room for what a reader does not know, so a new message is sent only to a client that asks
//! for it. A hello may end before its last two fields, and a scene before its last. Any other change needs a new [`PROTOCOL_VERSION`].

use std::sync::Arc;

use phalanx_sim::{StateHash, Tick};
use serde::{Deserialize, Serialize};

use crate::codec::{self, WireError};
use crate::limits::{CLIENT_FRAME_BYTES, DATAGRAM_BYTES, SERVER_FRAME_BYTES};
use crate::{
    Chat, ChatLine, Denial, Dismissal, End, Forfeit, Hello, Json, Look, Name, PROTOCOL_VERSION,
    Phase, Pulse, Receipt, Request, Roster, Say, Scene, SeatView, Select, SquadCommand, Squads,
    Standing, Token, Transfer, Turn, View, Welcome, frame,
};

/// The channel that a message takes. Order holds within a stream, and not between streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The stream that carries the match.
    Main,
    /// A stream of lower priority, so that a large transfer holds nothing else up.
    Bulk,
    /// A datagram, which may be lost, repeated or overtaken. A transport without them drops it.
    Datagram,
}

/// What a client says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ClientMessage {
    /// Asks to take part. It is the first message, and is sent once.
    Hello(Hello),
    /// An order for the next turn. It is answered by a [`Receipt`].
    Order {
        /// The order's number, which rises with each of the seat. A repeated number never applies
        /// twice.
        sequence: u32,
        /// The order, in the game's own encoding.
        #[serde(with = "crate::json::bytes")]
        bytes: Vec<u8>,
    },
    /// How far the client has come. It is sent about ten times a second, and at least once.
    Report(Report),
    /// Goes away on purpose. After the end of the match it acknowledges that end.
    Leave,
    /// Asks for something outside the simulation, such as a pause.
    Request(Request),
    /// The next piece of the packed state that a [desync](ServerMessage::Desync) asked for.
    Upload {
        /// The round that the desync ended.
        round: u32,
        /// Whether this is the last piece. An upload of no bytes says that there is none to send.
        last: bool,
        /// The piece, of at most [`CHUNK_BYTES`](crate::limits::CHUNK_BYTES).
        #[serde(with = "crate::json::bytes")]
        bytes: Vec<u8>,
    },
    /// A thin client's order, for one that lacks the game's encoding. It counts as an
    /// [`Order`](Self::Order).
    Command {
        /// The order's number among the seat's.
        sequence: u32,
        /// The order's name, such as `Move`.
        name: String,
        /// The ids of the client's own units.
        #[serde(default)]
        units: Vec<u32>,
        /// The order's fields, such as `{"to":[3,4]}`.
        #[serde(default)]
        fields: Json,
    },
    /// What a thin client wants to be shown from now on.
    Look(Look),
    /// How far a thin client or a watcher has come. It answers each view and each pulse.
    Seen {
        /// The number of the last view, or 0.
        #[serde(default)]
        view: u32,
        /// Every order below this number has had its receipt.
        #[serde(default)]
        answered: u32,
    },
    /// In a stepped match: the seat has given its orders for the step from this tick. It does
    /// nothing at any other tick.
    Step(Tick),
    /// Asks for [`SeatToken`](ServerMessage::SeatToken) and [`Forfeits`](ServerMessage::Forfeits)
    /// on this connection.
    Subscribe,
    /// Says that a person uses this thin client. It then gets [`Lines`](ServerMessage::Lines) in
    /// place of chat, its [`Standing`], and with a seat [`Squads`] and each [`Roster`].
    Interactive {
        /// What to call the person, unless the seat or the spectator has a name already.
        #[serde(default)]
        name: Name,
    },
    /// An interactive client's line of chat.
    Say(Say),
    /// An interactive client forms a squad.
    Select(Select),
    /// An interactive client's order for a squad.
    SquadCommand(SquadCommand),
    /// An interactive client whose whole team is out becomes a spectator. It is welcomed again as one.
    Spectate,
}

/// What a client has received and computed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The round that all but `answered` is about, or 0 before the first.
    pub round: u32,
    /// The bytes of the round's chunks that have arrived.
    pub loaded: u64,
    /// Every turn up to this tick has arrived.
    pub received: Tick,
    /// The tick of the first hash.
    pub first: Tick,
    /// The next hashes. A round's reports hold each tick from the round's own on, once and in order.
    pub hashes: Vec<StateHash>,
    /// Every order below this number has had its receipt.
    pub answered: u32,
}

/// What a server says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ServerMessage {
    /// The last message to a client that is refused or disconnected.
    Dismissed(Dismissal),
    /// Lets the client in.
    Welcome(Welcome),
    /// The next turn of the round.
    Turn(Arc<Turn>),
    /// What became of some of this client's orders.
    Receipts(Vec<Receipt>),
    /// The match is over. It follows the last turn of a round.
    End(End),
    /// Begins a round, and ends the one before.
    Transfer(Transfer),
    /// The next piece of a round's setup and state. It may overtake its transfer.
    Chunk {
        /// The round that the piece belongs to.
        round: u32,
        /// The piece, of at most [`CHUNK_BYTES`](crate::limits::CHUNK_BYTES).
        #[serde(with = "crate::json::bytes")]
        bytes: Vec<u8>,
    },
    /// Copies of the latest small turns, so that a lost packet holds none of them up.
    Recent(Vec<Arc<Turn>>),
    /// The seats that have changed. The first such message has all of them.
    Seats(Vec<SeatView>),
    /// The match has entered this phase.
    Phase(Phase),
    /// Somebody said something.
    Chat(Chat),
    /// A request of this client did nothing.
    Denied(Denial),
    /// The client's hash is not the server's. It should upload its state; a new round follows.
    Desync {
        /// The round in which the hashes differed.
        round: u32,
        /// The first tick that differs.
        tick: Tick,
        /// The server's hash of that tick.
        expected: StateHash,
        /// The most bytes to upload. With 0 nothing is expected, not even an empty upload.
        upload_limit: u32,
    },
    /// What a thin client may know of the setup. It comes once, after the welcome.
    Scene(Arc<Scene>),
    /// What a thin client sees now.
    View(Box<View>),
    /// The next hashes, for a watcher.
    Hashes {
        /// The tick of the first hash.
        first: Tick,
        /// One hash for each tick.
        hashes: Vec<StateHash>,
    },
    /// The state of the players' connections. Thin clients and watchers get it once a second.
    Pulse(Pulse),
    /// The token of the seat's own invite, for a [subscriber](ClientMessage::Subscribe) whose seat
    /// was entered by the open one. It comes once the match has started.
    SeatToken(Token),
    /// Who forfeited and why, by player, for a [subscriber](ClientMessage::Subscribe). It comes once
    /// the match is over, and before [`End`](Self::End) unless that was sent before the client asked.
    Forfeits(Vec<Forfeit>),
    /// Chat for an [interactive](ClientMessage::Interactive) client: first the recent lines that
    /// it may hear, and then each new one.
    Lines(Vec<ChatLine>),
    /// An interactive client's pause budget, timers and rights, whenever they change.
    Standing(Standing),
    /// The answer to an interactive client that has a seat. It comes once.
    Squads(Squads),
    /// What has changed in that seat's squads.
    Roster(Roster),
}

impl ClientMessage {
    /// The channel that this message takes.
    pub fn lane(&self) -> Lane {
        match self {
            Self::Upload { .. } => Lane::Bulk,
            _ => Lane::Main,
        }
    }

    /// The message as a frame, length included.
    ///
    /// # Errors
    /// If it is longer than [`CLIENT_FRAME_BYTES`].
    pub fn to_frame(&self) -> Result<Vec<u8>, WireError> {
        frame::encode(self, CLIENT_FRAME_BYTES)
    }

    /// Reads the payload of a frame.
    ///
    /// # Errors
    /// If it is not exactly one message of this version of the protocol.
    pub fn decode(payload: &[u8]) -> Result<Self, WireError> {
        const HELLO_TAG: u32 = 0;
        const NO_BUILD_OR_GROUND: &[u8] = &[0, 0];
        let decode = codec::decode::<Self, CLIENT_FRAME_BYTES>;
        match codec::decode_prefix::<(u32, u32), CLIENT_FRAME_BYTES>(payload) {
            Ok(((HELLO_TAG, PROTOCOL_VERSION), _)) => decode(payload).or_else(|error| {
                // The added bytes must not pass for the end of a build that was cut short.
                let short = decode(&[payload, NO_BUILD_OR_GROUND].concat()).ok();
                let has_no_build = |it: &Self| matches!(it, Self::Hello(Hello { build: None, .. }));
                short.filter(has_no_build).ok_or(error)
            }),
            // Another version's hello may have any form after its version.
            Ok(((HELLO_TAG, version), _)) => Err(WireError::Version(version)),
            _ => decode(payload),
        }
    }
}

impl ServerMessage {
    /// The channel that this message takes.
    pub fn lane(&self) -> Lane {
        match self {
            Self::Chunk { .. } => Lane::Bulk,
            Self::Recent(_) => Lane::Datagram,
            _ => Lane::Main,
        }
    }

    /// The message as a datagram, which is the payload of its frame.
    ///
    /// # Errors
    /// If it is longer than [`DATAGRAM_BYTES`].
    pub fn to_datagram(&self) -> Result<Vec<u8>, WireError> {
        codec::encode(self, DATAGRAM_BYTES)
    }

    /// The message as a frame, length included.
    ///
    /// # Errors
    /// If it is longer than [`SERVER_FRAME_BYTES`].
    pub fn to_frame(&self) -> Result<Vec<u8>, WireError> {
        frame::encode(self, SERVER_FRAME_BYTES)
    }

    /// Reads the payload of a frame, or a datagram.
    ///
    /// # Errors
    /// If it is not exactly one message.
    pub fn decode(payload: &[u8]) -> Result<Self, WireError> {
        const NO_GROUND: &[u8] = &[0];
        let decode = codec::decode::<Self, SERVER_FRAME_BYTES>;
        decode(payload).or_else(|error| {
            let short = decode(&[payload, NO_GROUND].concat()).ok();
            let has_no_ground = |it: &Self| matches!(it, Self::Scene(it) if it.ground.is_none());
            short.filter(has_no_ground).ok_or(error)
        })
    }
}
