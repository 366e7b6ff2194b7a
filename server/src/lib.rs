//! Hosts lockstep matches.
//!
//! [`Match`] is the logic. It takes messages and the time as arguments and returns what to record
//! and send, so it runs under a virtual clock as well as a real one. [`Host`] drives many
//! of them with QUIC, WebSocket, a data folder and the system's clock.
//!
//! Two features are on by default, and both are built on the public methods of [`Host`]:
//! `webhook` delivers results, and `agones` makes the host a server of an Agones fleet.

#[cfg(feature = "agones")]
mod agones;
pub mod api;
mod crypto;
mod disk;
mod error;
mod exposure;
mod gateway;
mod host;
mod identity;
pub mod limits;
mod periodic;
mod post_game;
mod quic;
mod socket;
mod tcp;
mod tls;
mod web;
#[cfg(feature = "webhook")]
mod webhook;

use std::sync::{Mutex, MutexGuard, PoisonError};

use crypto::{random, sha256};

#[cfg(feature = "agones")]
pub use agones::{FleetSettings, Membership, Sidecar};
pub use api::{Api, ApiSettings, Credential, CredentialError, MatchDefaults};
pub use error::ServerError;
pub use exposure::is_private_host;
pub use gateway::{ConnectionStats, NetworkSettings, NetworkStats};
pub use host::{
    Cancellation, ControlError, CreateError, Created, Health, Host, HostSettings, HostStats,
    Invites, Load, MatchInfo, MatchState, NewMatch, Observer, ReloadError,
};
pub use phalanx_lockstep::{
    Cause, ClientId, ClientStatus, Command, CommandError, DesyncReport, Done, Event, Job, Match,
    MatchError, MatchSecrets, MatchSettings, Output, ResumeError, Resumed, SeatStatus, SharedView,
    Status, Store, Stored, Tokens, Upgraded,
};
pub use quic::{CongestionControl, CongestionControlError};
pub use web::{
    AcmeSettings, PageClosed, PageFiles, PageSocket, Proxy, ProxyError, WebServer, WebSettings,
    WebUrl, WebUrlError,
};
#[cfg(feature = "webhook")]
pub use webhook::{Webhook, WebhookSettings, WebhookUrl, WebhookUrlError};

/// Locks a mutex even if it is poisoned. One match's panic must not spread through a lock, and no
/// lock in this crate is left with its value half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
