//! What people do outside the simulation: seats, the lobby, chat and pauses.

use phalanx_sim::{PlayerId, Tick};
use serde::{Deserialize, Serialize};

use crate::text::{self, Harmless};
use crate::{Line, Name};

/// What a client asks of the match. It is carried out, or answered by a [`Denial`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// In the lobby: whether the match may start.
    Ready(bool),
    /// In the lobby: join the team of this number.
    Team(u16),
    /// In the lobby: go by this name.
    Name(Name),
    /// Say something.
    Chat(Audience, Line),
    /// Stop the clock, at the cost of this player's budget.
    Pause,
    /// End this player's own pause.
    Resume,
    /// Give up. The client may stay and watch.
    Resign,
}

/// Who hears a line of chat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Audience {
    /// Players and spectators.
    All,
    /// The speaker's team.
    Team,
    /// The spectators. Whatever one of them says reaches nobody else.
    Spectators,
}

/// A line of chat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chat {
    /// The tick that the speaker was being shown.
    pub tick: Tick,
    /// The speaker's seat, unless it is a spectator.
    pub player: Option<PlayerId>,
    /// The speaker's name.
    pub name: Name,
    /// Who hears the line.
    pub audience: Audience,
    /// What was said.
    pub line: Line,
}

/// A line of chat that may be sent again until it has come back, and is heard once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Say {
    /// The line's id, drawn at random by the speaker.
    #[serde(with = "crate::json::wide")]
    pub id: u64,
    /// Who is to hear the line.
    pub audience: Audience,
    /// What is said.
    pub line: Line,
}

/// A line of chat that may come more than once. Its speaker and its id tell a repeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatLine {
    /// The id of the line's [`Say`], or else one that the server has chosen.
    #[serde(with = "crate::json::wide")]
    pub id: u64,
    /// The line.
    pub chat: Chat,
}

/// The clocks and rights that a person has to be told of. Times are in seconds, rounded up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// How long this client's seat may still pause.
    pub pause_left: u32,
    /// During a player's pause: when it ends at the latest.
    pub pause_ends_in: Option<u32>,
    /// For a delayed spectator: how much match time passes until its picture begins to move.
    pub starts_in: u32,
    /// Whether this client may [spectate](crate::ClientMessage::Spectate).
    pub may_spectate: bool,
}

/// Why a [`Request`] did nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    /// The client asks or chats too often.
    #[error("too many requests; wait a moment")]
    TooOften,
    /// The request is for players, and the client is a spectator or is out.
    #[error("only a player who is still in the match may do that")]
    NotAPlayer,
    /// The request does not fit the match's phase.
    #[error("that cannot be done in this phase of the match")]
    NotNow,
    /// The player has used up the time for pauses.
    #[error("this player has no pause time left")]
    NoPauseLeft,
    /// The pause is somebody else's.
    #[error("only whoever paused, or the operator, can resume")]
    NotYourPause,
    /// The team cannot be joined, for this cause.
    #[error("that team cannot be joined: {}", Harmless(.0))]
    Team(#[serde(deserialize_with = "text::bounded")] String),
}

impl Denial {
    /// The denial of a choice of team, with its cause cut to the limit.
    pub fn team(cause: impl Into<String>) -> Self {
        Self::Team(text::cut(cause.into()))
    }

    /// One word for programs, such as `too_often`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::TooOften => "too_often",
            Self::NotAPlayer => "not_a_player",
            Self::NotNow => "not_now",
            Self::NoPauseLeft => "no_pause_left",
            Self::NotYourPause => "not_your_pause",
            Self::Team(_) => "team",
        }
    }
}

/// The phase of a match, from the lobby to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Phase {
    /// The match starts when every seat is taken and ready.
    Lobby,
    /// The clock runs.
    Running,
    /// This player, or else the operator, has stopped the clock. Orders are kept.
    Paused(Option<PlayerId>),
    /// The server has restarted, and waits a little for the players. Orders are kept.
    Waiting,
    /// There are no more turns.
    Over,
}

impl Phase {
    /// One word for programs, such as `lobby`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lobby => "lobby",
            Self::Running => "running",
            Self::Paused(_) => "paused",
            Self::Waiting => "waiting",
            Self::Over => "over",
        }
    }
}

/// A seat as everybody may see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SeatView {
    /// The seat.
    pub player: PlayerId,
    /// The name of the seat's player or bot.
    pub name: Name,
    /// Seats with the same number are allies.
    pub team: u16,
    /// Who plays the seat.
    pub occupant: Occupant,
    /// Whether a client is there now.
    pub connected: bool,
    /// In the lobby: whether the match may start.
    pub ready: bool,
    /// Whether the seat is out of the match for good.
    pub forfeited: bool,
}

impl SeatView {
    /// A seat that is in the match and ready, and connected if a client plays it.
    pub fn new(player: PlayerId, name: Name, team: u16, occupant: Occupant) -> Self {
        Self {
            player,
            name,
            team,
            occupant,
            connected: occupant == Occupant::Client,
            ready: true,
            forfeited: false,
        }
    }
}

/// Who plays a seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Occupant {
    /// Nobody has taken the seat yet.
    Vacant,
    /// A client, which may be away.
    Client,
    /// A bot on the server.
    Bot,
}

impl Occupant {
    /// One word for programs, such as `vacant`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vacant => "vacant",
            Self::Client => "client",
            Self::Bot => "bot",
        }
    }
}
