//! Why a server disconnects a client.

use phalanx_sim::Tick;
use serde::{Deserialize, Serialize};

use crate::text::{self, Harmless};
use crate::{BuildDifference, PROTOCOL_VERSION, Rules, WireError};

/// Why a server refuses a client, or disconnects it later.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Dismissal {
    /// The server speaks this version of the protocol, and the client another.
    #[error("the server speaks protocol version {0}; use a build of the same release")]
    Protocol(u32),
    /// The server plays by these rules, and the client by others.
    #[error("the server plays {0}; use a build of the same game and release")]
    Rules(Rules),
    /// The token is not the match's, or has been revoked.
    #[error("the invite is not valid for this match; ask for a new one")]
    WrongToken,
    /// Every seat is taken, or every place for a spectator.
    #[error("the match has no free seat")]
    NoSeat,
    /// The client broke the protocol, in this way.
    #[error("the client broke the protocol: {}", Harmless(.0))]
    Violation(#[serde(deserialize_with = "text::bounded")] String),
    /// The client does not read or simulate fast enough, even with snapshots.
    #[error("the client fell too far behind")]
    TooSlow,
    /// The client went out of sync again and again, last at this tick.
    #[error(
        "the client keeps diverging from the server, last at tick {0}; check its build and its game files"
    )]
    Diverges(Tick),
    /// The server has no such match, or no longer.
    #[error("the match is over or is not on this server")]
    NoMatch,
    /// Another client has logged in to the seat.
    #[error("another client has taken the seat")]
    Replaced,
    /// The operator has removed the client and revoked its invite.
    #[error("the operator removed this client from the match")]
    Kicked,
    /// The client has made no progress for too long.
    #[error("the client made no progress for too long")]
    Stalled,
    /// The client is beyond the limit that is named here, or the server cannot take it just now.
    #[error("the server is busy: {}", Harmless(.0))]
    Busy(#[serde(deserialize_with = "text::bounded")] String),
    /// The match will go on when the server starts again.
    #[error("the match is suspended until the server is back")]
    Suspended,
    /// The match has failed on the server, and will not go on.
    #[error("the match failed on the server")]
    Failed,
    /// The match is for thin clients, and its token gives this one no other mode.
    #[error(
        "the match is thin-only: its players join in thin mode, and only spectators in another"
    )]
    ThinOnly,
    /// The client has the server's rules by their numbers, and yet another build of the game. Only
    /// a client whose hello names its build is told so.
    #[error(
        "the server's game has the same version as this one but other {0}; use the server's \
         build, and raise the game's version whenever they change"
    )]
    Build(BuildDifference),
}

impl Dismissal {
    /// A [violation](Self::Violation), cut to its limit.
    pub fn violation(what: impl Into<String>) -> Self {
        Self::Violation(text::cut(what.into()))
    }

    /// Whether the client should connect again.
    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::Stalled | Self::Busy(_) | Self::Suspended)
    }

    /// One word for programs, such as `wrong_token`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Protocol(_) => "protocol",
            Self::Rules(_) => "rules",
            Self::WrongToken => "wrong_token",
            Self::NoSeat => "no_seat",
            Self::Violation(_) => "violation",
            Self::TooSlow => "too_slow",
            Self::Diverges(_) => "diverges",
            Self::NoMatch => "no_match",
            Self::Replaced => "replaced",
            Self::Kicked => "kicked",
            Self::Stalled => "stalled",
            Self::Busy(_) => "busy",
            Self::Suspended => "suspended",
            Self::Failed => "failed",
            Self::ThinOnly => "thin_only",
            Self::Build(_) => "build",
        }
    }
}

/// The answer to a frame that cannot be read.
impl From<WireError> for Dismissal {
    fn from(error: WireError) -> Self {
        match error {
            WireError::Version(_) => Self::Protocol(PROTOCOL_VERSION),
            other => Self::violation(other.to_string()),
        }
    }
}
