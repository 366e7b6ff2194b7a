//! The names that nearly every game uses. With them, a game needs no dependency but `phalanx`.
//!
//! ```
//! use phalanx::prelude::*;
//!
//! /// A scenario gives it as `bounty: 50`.
//! #[derive(Clone, State, Deserialize)]
//! #[serde(transparent)]
//! struct Bounty(u32);
//!
//! impl Field for Bounty {
//!     const NAME: &'static str = "bounty";
//! }
//!
//! fn log_bounty(context: &Context<'_>, _: &mut Commands<'_>) {
//!     let bounty = context.field::<Bounty>().map_or(0, |bounty| bounty.0);
//!     tracing::info!("the bounty is {bounty}");
//! }
//!
//! Game::builder("hunt", 1)
//!     .field::<Bounty>(Scope::Scenario)
//!     .system(System::new("log", Phase::Late, log_bounty))
//!     .build()
//!     .unwrap();
//! ```
//!
//! The rest of the engine is in [`sim`](crate::sim).

pub use phalanx_config::{Catalogue, Scenario};
pub use phalanx_sim::reflect::Deserialize;
pub use phalanx_sim::schema::{Part, Steps};
pub use phalanx_sim::setup::{Field, Layers, Scope, Setup, TerrainId};
pub use phalanx_sim::view::ShownTo;
pub use phalanx_sim::{
    Angle, Body, Bot, Collider, Commands, Contact, Context, Entity, Fx, Game, GameBuilder, Input,
    Issued, KindId, MarchEnd, Order, OrderError, Phase, PlayerId, Rect, Runtime, Shape, State,
    System, Tick, Touch, Unit, Vec2, Verdict, Visibility, World, tracing,
};
