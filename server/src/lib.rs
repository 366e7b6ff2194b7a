//! Hosts lockstep matches.
//!
//! [`Match`] is the logic. It takes messages and the time as arguments and returns what to record
//! and send, so it runs under a virtual clock as well as a real one. [`Host`] drives many
//! of them with QUIC, WebSocket, a data folder and the system's clock.

mod certificate;
mod chat_log;
mod descriptors;
mod disk;
mod door;
mod error;
mod exposure;
mod fleet;
mod host;
mod http;
mod identity;
#[doc(hidden)]
pub mod limits;
mod lockstep;
mod panics;
mod post_game;
mod quic;
mod socket;
mod tcp;
mod throttle;
mod tls;
mod web;
mod webhook;

pub use door::{Link, NetworkFigures, NetworkSettings};
pub use error::ServerError;
#[doc(hidden)]
pub use exposure::is_private_host;
pub use fleet::{FleetSettings, Membership, Sidecar};
pub use host::{
    Cancellation, ControlError, CreateError, Created, Health, Host, HostFigures, HostSettings,
    Invites, MatchInfo, MatchState, NewMatch, Observer,
};
pub use http::{Api, ApiSettings, Credential, CredentialError, Offer};
pub use lockstep::{
    Cause, ClientId, ClientStatus, Command, CommandError, DesyncReport, Done, Draw, Event, Job,
    Match, MatchError, MatchSettings, Output, ResumeError, Resumed, SeatStatus, SharedView, Status,
    Store, Stored, Tokens,
};
#[doc(hidden)]
pub use panics::catch;
pub use quic::{CongestionControl, CongestionControlError};
pub use web::{
    AcmeSettings, PageFiles, Proxy, ProxyError, Site, Tab, TabClosed, WebSettings, WebUrl,
    WebUrlError,
};
pub use webhook::{Webhook, WebhookSettings, WebhookUrl, WebhookUrlError};
