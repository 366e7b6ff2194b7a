//! Hosts lockstep matches.
//!
//! [`Match`] is the logic. It takes messages and the time as arguments and returns what to record
//! and send, so it runs under a virtual clock as well as a real one. [`Host`] drives many
//! of them with QUIC, WebSocket, a data folder and the system's clock.

pub mod api;
mod certificate;
mod descriptors;
mod disk;
mod door;
mod error;
mod exposure;
mod fleet;
mod host;
mod identity;
pub mod limits;
mod post_game;
mod quic;
mod socket;
mod tcp;
mod tls;
mod web;
mod webhook;

pub use api::{Api, ApiSettings, Credential, CredentialError, MatchDefaults};
pub use door::{Link, NetworkSettings, NetworkStats};
pub use error::ServerError;
#[doc(hidden)]
pub use exposure::is_private_host;
pub use fleet::{FleetSettings, Membership, Sidecar};
pub use host::{
    Cancellation, ControlError, CreateError, Created, Health, Host, HostSettings, HostStats,
    Invites, MatchInfo, MatchState, NewMatch, Observer,
};
pub use phalanx_lockstep::{
    Cause, ClientId, ClientStatus, Command, CommandError, DesyncReport, Done, Event, Job, Match,
    MatchError, MatchSecrets, MatchSettings, Output, ResumeError, Resumed, SeatStatus, SharedView,
    Status, Store, Stored, Tokens,
};
pub use quic::{CongestionControl, CongestionControlError};
pub use web::{
    AcmeSettings, PageFiles, Proxy, ProxyError, Site, Tab, TabClosed, WebSettings, WebUrl,
    WebUrlError,
};
pub use webhook::{Webhook, WebhookSettings, WebhookUrl, WebhookUrlError};
