//! What a host tells about itself and its matches.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use phalanx_protocol::{Invite, MatchId};

use crate::{ClientId, Link, MatchSettings, Status, WebUrl};

/// A match as it was at most a quarter of a second, or one tick, ago. It holds no secret.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MatchInfo {
    /// Its id.
    pub id: MatchId,
    /// Its [label](crate::NewMatch::label).
    pub label: String,
    /// Whether it is [featured](crate::NewMatch::featured).
    pub featured: bool,
    /// The settings with which it was created.
    pub settings: MatchSettings,
    /// When it was created.
    pub created: SystemTime,
    /// When it finished or failed.
    pub closed: Option<SystemTime>,
    /// Whether it runs, and why not.
    pub state: MatchState,
    /// Why the server ended it before its time: for its memory, or for a tick that did not finish.
    pub cut_short: Option<String>,
    /// Whether it has been in one tick, or has been read, for the [time](crate::HostSettings::stuck_time)
    /// after which it holds up nothing else.
    pub is_stuck: bool,
    /// Its latest status. There is none while it is unfinished and has not run in this process.
    pub status: Option<Status>,
    /// The connections of its clients.
    pub links: BTreeMap<ClientId, Link>,
    /// Why its files cannot be written just now.
    pub storage_error: Option<String>,
    /// The absolute path of its journal, which is its replay.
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
        is_secret(&self.settings, self.closed, self.status.as_ref())
    }
}

pub(super) fn is_secret(
    settings: &MatchSettings,
    closed: Option<SystemTime>,
    status: Option<&Status>,
) -> bool {
    settings.thin_only && closed.is_none() && status.is_none_or(|status| status.end.is_none())
}

/// Whether a match runs, and why not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatchState {
    /// It was unfinished when the server started, and has yet to be read.
    Resuming,
    /// It runs, from its lobby until its end has been acknowledged and stored.
    Live,
    /// It is over, and its replay is whole.
    Finished,
    /// It goes on when the server starts again.
    Suspended,
    /// It panicked with this message, and does not go on.
    Failed(String),
    /// It brought the server down repeatedly, and is not tried again.
    SetAside(String),
    /// This build cannot resume it, for this cause. Its files are left as they are.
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
            Self::SetAside(_) => "set_aside",
            Self::Unreadable(_) => "unreadable",
        }
    }

    /// What went wrong, if anything did.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Failed(cause) | Self::SetAside(cause) | Self::Unreadable(cause) => Some(cause),
            _ => None,
        }
    }
}

/// The answer to a request for a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Created {
    /// The match.
    pub id: MatchId,
    /// False if an earlier request with the same idempotency key made it.
    pub fresh: bool,
}

/// The ways into a live match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invites {
    /// By player. A seat has none if a bot plays it, if a kick has forfeited it, or if its player
    /// was [out](MatchSettings::out) before the start.
    pub seats: Vec<Option<Invite>>,
    /// For spectators.
    pub spectator: Invite,
    /// For any free seat, if the match has such an invite.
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
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// False if it has a fault that only a restart mends.
    pub alive: bool,
    /// Whether it has resumed its matches and takes new ones.
    pub ready: bool,
    /// Why it is not ready.
    pub reason: Option<String>,
}
