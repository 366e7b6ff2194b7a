//! What a Phalanx server and its clients say to each other.
//!
//! Nothing here but the feature `endpoint` touches a socket or a file, and nothing knows a game's
//! orders: to the protocol an order is bounded bytes with a sequence number per seat.
//!
//! ```
//! use phalanx_protocol::{ClientMessage, FrameReader, limits};
//!
//! let frame = ClientMessage::Leave.to_frame()?;
//! let mut frames = FrameReader::default();
//! frames.push(&frame);
//! let payload = frames.next_frame(limits::CLIENT_FRAME_BYTES)?.expect("the frame is whole");
//! assert_eq!(ClientMessage::decode(payload)?, ClientMessage::Leave);
//! # Ok::<(), phalanx_protocol::WireError>(())
//! ```

#[cfg(all(feature = "budget", not(target_family = "wasm")))]
pub mod budget;
pub mod codec;
mod dismissal;
mod encoding;
mod end;
#[cfg(all(feature = "endpoint", not(target_family = "wasm")))]
pub mod endpoint;
mod frame;
mod ground;
mod handshake;
mod invite;
mod json;
pub mod limits;
mod lobby;
mod message;
mod packed;
mod presentation;
mod receipt;
mod scene;
mod squad;
mod text;
mod token;
mod turn;
mod view;

pub use codec::WireError;
pub use dismissal::Dismissal;
pub use encoding::Encoding;
pub use end::{End, EndReason, Forfeit, ForfeitCause, WrongVerdict};
pub use frame::FrameReader;
pub use ground::Ground;
pub use handshake::{
    Build, BuildDifference, Held, Hello, Mode, Resume, Rules, Start, Transfer, Welcome,
};
pub use invite::{Fingerprint, Invite, InviteError};
pub use json::Json;
pub use lobby::{
    Audience, Chat, ChatLine, Denial, Occupant, Phase, Request, Say, SeatView, Standing,
};
pub use message::{ClientMessage, Lane, Report, ServerMessage};
pub use packed::{PackedSetup, PackedState};
pub use presentation::ScenePresentation;
pub use receipt::{Receipt, Refusal};
pub use scene::{Scene, SceneKind, SceneOrder};
pub use squad::{Roster, Select, SquadCommand, SquadCount, Squads};
pub use text::{Line, Name, Text};
pub use token::{MatchId, MatchIdError, Secret, Token};
pub use turn::{Entry, Turn};
pub use view::{Detail, Happening, Look, PlayerPulse, Pulse, View};

/// The version of the messages. Both ends must have the same.
pub const PROTOCOL_VERSION: u32 = 1;

/// The name of the protocol in the TLS handshake. It ends in [`PROTOCOL_VERSION`].
pub const ALPN: &[u8] = b"phalanx/1";

/// The name in a server's certificate. Clients trust the pinned key, not this name.
pub const SERVER_NAME: &str = "phalanx";
