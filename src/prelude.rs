//! The names that nearly every game uses.

pub use phalanx_config::{Catalogue, Scenario};
pub use phalanx_sim::{
    Body, Commands, Context, Entity, Fx, Game, Order, Phase, PlayerId, State, System, Tick, Unit,
    Vec2, World,
};
