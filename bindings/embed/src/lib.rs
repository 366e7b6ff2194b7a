//! A match for a game engine, by names and plain numbers. The C interface and the Godot addon are thin
//! layers over [`EmbeddedMatch`].
//!
//! ```
//! use std::time::{Duration, Instant};
//!
//! use phalanx_embed::{EmbeddedMatch, GameData, Options, Origin};
//!
//! let options = Options::from_json(r#"{"bot": "rush"}"#)?;
//! let origin = Origin::Scenario("duel".into());
//! let mut duel = EmbeddedMatch::open(&GameData::standard(), origin, options)?;
//! let now = Instant::now();
//! duel.poll(now)?;
//! duel.poll(now + Duration::from_millis(100))?;
//! assert_eq!(duel.tick(), Some(3));
//! assert!(duel.poses().any(|pose| pose.player == 0));
//! # Ok::<(), phalanx_embed::Error>(())
//! ```

mod embedded;
mod error;
mod events;
mod options;
mod picture;
mod playhead;
mod pose;
mod runner;
mod worker;

pub use embedded::{Area, EmbeddedMatch};
pub use error::{Error, ErrorKind};
pub use options::{GameData, Options, Origin};
pub use phalanx;
pub use pose::Pose;
pub use runner::Status;
pub use serde_json::Value as Json;
