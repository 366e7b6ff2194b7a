//! What a host tells about itself and its matches.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use phalanx_protocol::{Invite, MatchId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ClientId, ConnectionStats, MatchSettings, Status, WebUrl};

/// A match as it was at most a quarter of a second, or one tick, ago. It holds no secret.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchInfo {
    /// The match's id.
    pub id: MatchId,
    /// The match's [label](crate::NewMatch::label).
    pub label: String,
    /// Whether the match is [featured](crate::NewMatch::featured).
    pub featured: bool,
    /// The settings with which the match was created.
    pub settings: MatchSettings,
    /// When the match was created.
    pub created: SystemTime,
    /// When the match finished or failed.
    pub closed: Option<SystemTime>,
    /// Whether the match runs, and why not.
    pub state: MatchState,
    /// Why the server ended the match early: for its memory, or for a tick that did not finish.
    pub cut_short: Option<String>,
    /// Whether the match has been in one tick, or has been read, for the
    /// [time](crate::HostSettings::stuck_time) after which it holds up nothing else.
    pub is_stuck: bool,
    /// The latest status. There is none while the match is unfinished and has not run in this process.
    pub status: Option<Status>,
    /// The connections of the match's clients.
    pub connections: BTreeMap<ClientId, ConnectionStats>,
    /// Why the match's files cannot be written just now.
    pub storage_error: Option<String>,
    /// The absolute path of the match's journal, which is its replay.
    pub replay: PathBuf,
}

impl MatchInfo {
    /// What went wrong, if anything did.
    pub fn fault(&self) -> Option<&str> {
        self.state.cause().or(self.cut_short.as_deref())
    }

    /// Whether it is thin-only and may go on. Its seed and hashes are then for nobody who might
    /// pass them to a player, and so neither are its replay and its desync reports.
    pub fn is_secret(&self) -> bool {
        let has_ended = self.status.as_ref().is_some_and(|now| now.end.is_some());
        self.settings.thin_only && self.closed.is_none() && !has_ended
    }
}

/// Whether a match runs, and why not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatchState {
    /// The match was unfinished when the server started, and has yet to be read.
    #[default]
    Resuming,
    /// The match runs, from its lobby until its end has been acknowledged and stored.
    Live,
    /// The match is over, and its replay is whole.
    Finished,
    /// The match goes on when the server starts again.
    Suspended,
    /// The match panicked with this message, and does not go on.
    Failed(String),
    /// The match brought the server down repeatedly, and is not tried again.
    Quarantined(String),
    /// This build cannot resume the match, for this cause. Its files are left as they are.
    Unreadable(String),
}

impl MatchState {
    /// The [name](Self::name) of every state.
    pub const NAMES: &[&str] = &[
        "resuming",
        "live",
        "finished",
        "suspended",
        "failed",
        "set_aside",
        "unreadable",
    ];

    /// One word for programs, such as `set_aside`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Resuming => "resuming",
            Self::Live => "live",
            Self::Finished => "finished",
            Self::Suspended => "suspended",
            Self::Failed(_) => "failed",
            Self::Quarantined(_) => "set_aside",
            Self::Unreadable(_) => "unreadable",
        }
    }

    /// What went wrong, if anything did.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Failed(cause) | Self::Quarantined(cause) | Self::Unreadable(cause) => Some(cause),
            _ => None,
        }
    }
}

/// The answer to a request for a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Created {
    /// The match's id.
    pub id: MatchId,
    /// False if an earlier request with the same idempotency key made it.
    pub fresh: bool,
}

/// The ways into a live match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invites {
    /// The seats' invites, by player. A seat has none if a bot plays it, if a kick has forfeited it,
    /// or if its player was [out](MatchSettings::out) before the start.
    pub seats: Vec<Option<Invite>>,
    /// The invite for spectators.
    pub spectator: Invite,
    /// The invite for any free seat, if the match has one.
    pub open: Option<Invite>,
    /// Where the browser client is, if the server has a public HTTP side that may be sent secrets.
    pub page: Option<WebUrl>,
}

impl Invites {
    /// The link that opens the browser client with one of these invites' token.
    pub fn link(&self, invite: &Invite) -> Option<String> {
        self.page.as_ref().map(|page| page.link(invite.token))
    }
}

/// Whether a server works.
// The API answers with this, so its doc comments are in the OpenAPI document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Health {
    /// False if it has a fault that only a restart mends.
    pub alive: bool,
    /// Whether it has resumed its matches and takes new ones.
    pub ready: bool,
    /// Why it is not ready.
    pub reason: Option<String>,
}

/// How much of a host is taken, at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// The matches that are live or have yet to be resumed.
    pub matches: usize,
    /// The matches that have been created since the start.
    pub created: u64,
    /// Whether the host takes no new matches, for good.
    pub is_draining: bool,
    /// Whether the disk works, without which the host takes no new matches.
    pub can_store: bool,
}
