//! Joins a lockstep match as a replica.
//!
//! [`Replica`] is the logic: it takes the server's messages and returns its own. [`Connection`]
//! carries messages over QUIC to a server whose key it has checked, and [`Client`] joins the two.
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

mod client;
mod connection;
mod error;
mod ledger;
mod pinning;
mod replica;
pub mod web;

pub use client::{Client, ClientSettings, Outage};
pub use connection::Connection;
pub use error::ClientError;
pub use replica::{Event, Replica, ReplicaSettings};
