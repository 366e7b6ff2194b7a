//! The deterministic simulation engine of Phalanx.
//!
//! A [`World`] is made from a [`Game`] and a [`Setup`](setup::Setup), and stepped with the players'
//! [`Input`]s. Its hash is the same on every machine, thread count and [`Kernel`]. This crate does
//! no I/O and reads no clock.
//!
//! To write a game, begin with [`GameBuilder`], [`System`], [`Order`], [`Context`] and [`Commands`].
#![deny(clippy::float_arithmetic, clippy::disallowed_types)]

// The derive names this crate by its public name.
extern crate self as phalanx_sim;

mod body;
mod collision;
mod commands;
mod context;
mod crowd;
mod diagnostics;
mod entity;
mod formations;
mod game;
mod goals;
mod ids;
mod kernel;
mod kinds;
pub mod limits;
mod lookup;
mod migration;
mod number;
mod paths;
mod players;
mod query;
mod random;
pub mod reflect;
mod runtime;
pub mod schema;
mod script_meter;
pub mod setup;
mod sight;
mod space;
#[doc(hidden)]
pub mod spelling;
pub mod state;
mod supervisor;
mod terrain;
pub mod trace;
mod traits;
mod tuning;
pub mod view;
mod walls;
mod world;

pub use body::{Body, MarchEnd, Unit};
pub use collision::{Collider, Contact, Shape, Touch};
pub use commands::{Bundle, CommandError, Commands};
pub use context::Context;
pub use diagnostics::{CrowdFigures, Diagnostics, IndexFigures};
pub use entity::{Store, Timed};
pub use formations::Station;
pub use game::{
    Action, Bot, Game, GameBuilder, GameError, Issued, Order, OrderError, Phase, SCRIPT_FAULT,
    Scripts, System, Verdict,
};
pub use ids::{Entity, KindId, PlayerId, StateHash, Tick};
pub use kernel::{Kernel, UnknownKernel};
pub use number::{Angle, Fx, ParseFxError, Rect, Vec2};
pub use paths::{PathError, PathQuery};
pub use phalanx_derive::State;
pub use players::Players;
pub use query::{Found, Hit, Query};
pub use random::Random;
pub use runtime::{Runtime, RuntimeError};
pub use script_meter::{FunctionTime, ScriptMeter};
pub use space::Tag;
pub use state::State;
pub use supervisor::Supervisor;
/// The logging library, so that a game can log without depending on it.
pub use tracing;
pub use traits::Visibility;
pub use tuning::{Tuning, TuningError};
pub use world::{Divergence, Input, RestoreError, Snapshot, World};

/// The version of the engine's rules. It rises with any change that alters a hash.
pub const RULES_VERSION: u32 = 2;

#[cfg(test)]
#[path = "../tests/engine/support.rs"]
mod support;
