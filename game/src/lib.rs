//! The standard game of Phalanx, built on the engine's public API alone.
#![deny(clippy::float_arithmetic, clippy::disallowed_types)]

mod bots;
mod health;
mod orders;

pub use health::{Health, MaxHealth};
pub use orders::{Hold, Move, Stop};
use phalanx_sim::setup::Scope;
use phalanx_sim::{Game, Unit};

/// The standard game.
pub fn standard() -> Game {
    Game::builder("phalanx", 1)
        .component::<Health>("health")
        .field::<MaxHealth>(Scope::Kind)
        .on_added::<Unit>(health::give_health)
        .order::<Move>()
        .order::<Stop>()
        .order::<Hold>()
        .bot("idle", |_| Box::new(bots::Idle))
        .bot("wander", |player| Box::new(bots::Wander::new(player)))
        .build()
        .expect("the standard game's parts fit together")
}
