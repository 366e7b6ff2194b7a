//! Hosts lockstep matches.
//!
//! [`Match`] is the logic. It takes messages and the time as arguments and returns what to record
//! and send, so it runs under a virtual clock as well as a real one. [`Host`] drives many
//! of them with QUIC, a data folder and the system's clock.

mod disk;
mod error;
mod host;
mod http;
mod identity;
pub mod limits;
mod lockstep;
mod quic;
mod webhook;

pub use error::ServerError;
pub use host::{
    ControlError, CreateError, Created, Health, Host, HostFigures, HostSettings, Invites,
    MatchInfo, MatchState, NewMatch, Observer,
};
pub use http::{Api, ApiSettings, Credential, CredentialError, Offer};
pub use lockstep::{
    Cause, ClientId, ClientStatus, Command, CommandError, DesyncReport, Done, Draw, Event, Job,
    Match, MatchError, MatchSettings, Output, ResumeError, Resumed, SeatStatus, Status, Store,
    Stored, Tokens,
};
pub use quic::{Link, NetworkFigures, NetworkSettings};
pub use webhook::{Webhook, WebhookSettings, WebhookUrl, WebhookUrlError};
