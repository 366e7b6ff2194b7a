//! Why a client cannot join or go on.

use phalanx_protocol::{Dismissal, Fingerprint, PROTOCOL_VERSION, WireError, WrongVerdict};
use phalanx_sim::setup::SetupError;
use phalanx_sim::{Game, RestoreError, Tick};

/// The end of a client's part in a match, other than the end of the match.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The game has no bot of this name.
    #[error("there is no bot {name:?}; the bots are {known}")]
    UnknownBot {
        /// The name that was asked for.
        name: String,
        /// The game's bots, with commas between them.
        known: String,
    },
    /// The game's bot of this name needs a replica.
    #[error("the bot {name:?} has no thin form; the thin bots are {known}")]
    NoThinBot {
        /// The name that was asked for.
        name: String,
        /// The game's thin bots, with commas between them.
        known: String,
    },
    /// No connection came about.
    #[error("cannot reach a server at {address}: {cause}")]
    Unreachable {
        /// The host and port of the invite or the link.
        address: String,
        /// What went wrong.
        cause: String,
    },
    /// The server that answered lacks the key that the invite names. It was told nothing.
    #[error("the server's key is not the one in the invite: its fingerprint is {0}")]
    WrongKey(Fingerprint),
    /// The server that answered does not speak this version of the protocol.
    #[error("the server does not speak Phalanx protocol version {PROTOCOL_VERSION}")]
    WrongProtocol,
    /// The server turned the client away or sent it away.
    #[error(transparent)]
    Dismissed(Dismissal),
    /// The server ends with another result than the replica's world gives, or plays on past it.
    #[error("the server has the wrong result: {0}")]
    Verdict(#[from] Box<WrongVerdict>),
    /// The connection ended before the match did.
    #[error("lost the server: {}", .0.escape_debug())]
    Lost(String),
    /// A message cannot be encoded or decoded.
    #[error(transparent)]
    Wire(#[from] WireError),
    /// The server sent something that does not belong here.
    #[error("the server broke the protocol: {0}")]
    Violation(String),
    /// No world can be made of the server's setup.
    #[error("the server's setup is invalid: {0}")]
    Setup(SetupError),
    /// No world can be made of the server's snapshot.
    #[error("the server's snapshot is invalid: {}", .0.to_string().escape_debug())]
    Snapshot(RestoreError),
}

impl ClientError {
    pub(crate) fn violation(what: impl Into<String>) -> Self {
        Self::Violation(what.into())
    }

    pub(crate) fn out_of_place() -> Self {
        Self::violation("a message is out of place")
    }

    /// The error for a bot that `game` does not have, which lists those that it has.
    pub fn unknown_bot(game: &Game, name: &str) -> Self {
        Self::UnknownBot {
            name: name.to_owned(),
            known: list(game.bot_names()),
        }
    }

    pub(crate) fn no_thin_bot(game: Option<&Game>, name: &str) -> Self {
        let known = list(game.into_iter().flat_map(Game::thin_bot_names));
        let mut for_replicas = game.into_iter().flat_map(Game::bot_names);
        let name = name.to_owned();
        match for_replicas.any(|bot| bot == name) {
            true => Self::NoThinBot { name, known },
            false => Self::UnknownBot { name, known },
        }
    }

    /// The first tick at which the replica and the server differ, if that is the error.
    pub fn first_bad_tick(&self) -> Option<Tick> {
        match self {
            Self::Dismissed(Dismissal::Diverges(tick)) => Some(*tick),
            Self::Verdict(wrong) => Some(wrong.tick),
            _ => None,
        }
    }
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    match names.collect::<Vec<_>>() {
        none if none.is_empty() => "none".to_owned(),
        names => names.join(", "),
    }
}
