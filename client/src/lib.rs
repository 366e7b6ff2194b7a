//! Joins a lockstep match as a replica, a thin client or a watcher.
//!
//! [`Replica`], [`Thin`] and [`Watcher`] are the [`Logic`]: they take the server's messages and return
//! their own. [`Connection`] carries messages over QUIC or a WebSocket, and [`Client`] joins the two.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use phalanx_client::{Client, ClientError, ClientSettings, Event};
//! use phalanx_protocol::Invite;
//! use phalanx_sim::{Game, Runtime};
//! use tokio::runtime::Handle;
//!
//! fn play(
//!     tokio: &Handle,
//!     invite: &Invite,
//!     game: &Game,
//!     runtime: &Runtime,
//! ) -> Result<(), ClientError> {
//!     let mut client = Client::join(tokio, invite, game, runtime, &ClientSettings::default())?;
//!     while client.replica().end().is_none() {
//!         let Some(event) = client.poll(Duration::from_secs(1))? else {
//!             continue;
//!         };
//!         if let (Event::Tick(tick), Some(world)) = (&event, client.replica().world()) {
//!             println!("{tick} {}", world.hash());
//!         }
//!         for receipt in event.receipts() {
//!             println!("order {}: {:?}", receipt.sequence, receipt.outcome);
//!         }
//!     }
//!     client.leave();
//!     Ok(())
//! }
//! ```

mod address;
mod authorities;
mod client;
mod connection;
mod error;
mod event;
mod follower;
mod guest;
mod ledger;
mod logic;
mod pinning;
mod replica;
mod session;
mod thin;
mod watcher;

pub use address::{Address, AddressError, Link};
pub use authorities::{Authorities, AuthoritiesError};
pub use client::{Client, ClientSettings, Outage};
pub use connection::Connection;
pub use error::ClientError;
pub use event::Event;
pub use logic::Logic;
pub use replica::{Replica, ReplicaSettings};
pub use session::{Frame, Leaving, Pose, RemoteMatch, Session, SessionSettings, Source};
pub use thin::{Thin, ThinSettings};
pub use watcher::Watcher;
