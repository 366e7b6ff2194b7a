//! Joins a lockstep match as a replica, a thin client or a watcher.
//!
//! [`Replica`], [`Thin`] and [`Watcher`] are the [`Logic`]: they take the server's messages and return
//! their own. A [`Source`] carries those messages, and a [`Session`] runs a replica over a source in a
//! frame loop. None of that does I/O.
//!
//! The default feature `net` adds QUIC and WebSocket, on tokio: `RemoteMatch` is the source for a
//! match on a server, and `Client` is a blocking loop for bots and tools.

mod driver;
mod error;
mod event;
mod logic;
#[cfg_attr(any(not(feature = "net"), target_family = "wasm"), allow(dead_code))]
mod reconnect;
mod replica;
mod session;
mod source;
mod state;
mod thin;
mod unacked;
mod view_acker;
mod watcher;

#[cfg(all(feature = "net", not(target_family = "wasm")))]
mod address;
#[cfg(all(feature = "net", not(target_family = "wasm")))]
mod client;
#[cfg(all(feature = "net", not(target_family = "wasm")))]
mod connection;
#[cfg(all(feature = "net", not(target_family = "wasm")))]
mod remote;

pub use error::ClientError;
pub use event::Event;
pub use logic::Logic;
pub use reconnect::Outage;
pub use replica::{Replica, ReplicaSettings};
pub use session::{Frame, Pose, Session, SessionSettings};
pub use source::{Leaving, Source, SourceEvent};
pub use thin::{Thin, ThinSettings};
pub use watcher::Watcher;

#[cfg(all(feature = "net", not(target_family = "wasm")))]
pub use {
    address::{Address, AddressError, Link},
    client::Client,
    connection::{Authorities, AuthoritiesError, Connection},
    remote::{ClientSettings, RemoteMatch},
};
