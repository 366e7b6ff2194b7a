//! Hosts a lockstep match.
//!
//! [`Match`] is the logic. It takes messages and the time as arguments and returns what to record
//! and send, so it runs under a virtual clock as well as a real one. [`Server`] drives it with
//! QUIC, a journal file and the system's clock.

mod error;
mod identity;
mod journal;
pub mod limits;
mod lockstep;
mod quic;
mod server;

pub use error::ServerError;
pub use lockstep::{ClientId, Event, Match, MatchSettings, Output, Standing};
pub use server::{Server, ServerSettings};
