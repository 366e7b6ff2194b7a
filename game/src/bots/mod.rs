//! The bots. Each gives only the orders that a person could, and acts only on what its team sees.
//!
//! A strategy is written once. [`replica`] tells it the situation from a whole world, and [`thin`]
//! from a thin client's views.

mod economy;
mod replica;
mod situation;
mod tactics;
mod thin;
mod wander;

use phalanx_sim::setup::Map;
use phalanx_sim::view::{Observation, ThinBot};
use phalanx_sim::{Bot, Fx, Game, GameBuilder, Random, Vec2, World};

/// How many spots a bot tries before it settles for one in a wall.
const SPOT_TRIES: usize = 16;

pub(crate) fn register(game: GameBuilder) -> GameBuilder {
    game.bot("idle", |_| Box::new(Idle))
        .bot("wander", |player| Box::new(replica::Wander(player)))
        .bot("rush", |player| Box::new(replica::Rush::new(player)))
        .thin_bot("idle", |_| Box::new(Idle))
        .thin_bot("wander", |_| Box::<thin::Wander>::default())
        .thin_bot("rush", |_| Box::<thin::Rush>::default())
}

/// The bot that gives no orders.
struct Idle;

impl Bot for Idle {
    fn think(&mut self, _: &World, _: &mut Vec<Vec<u8>>) {}
}

impl ThinBot for Idle {
    fn think(&mut self, _: &Game, _: &Observation, _: &mut Vec<Vec<u8>>) {}
}

/// A random point on the map, most likely on free ground.
fn anywhere(map: &Map, random: &mut Random) -> Vec2 {
    let size = map.size();
    let mut spot = || {
        let x = random.between(Fx::ZERO, size.x);
        Vec2::new(x, random.between(Fx::ZERO, size.y))
    };
    (0..SPOT_TRIES)
        .map(|_| spot())
        .find(|&to| map.is_free(to))
        .unwrap_or_else(spot)
}
