//! The bots. Each gives only the orders that a person could, and acts only on what its team sees.

mod economy;
mod rush;
mod tactics;
mod thin;
mod wander;

use phalanx_sim::setup::Map;
use phalanx_sim::{Bot, Entity, Fx, GameBuilder, PlayerId, Random, Vec2, World};

/// How many spots a bot tries before it settles for a wall.
const TRIES: usize = 16;

pub(crate) fn register(game: GameBuilder) -> GameBuilder {
    thin::register(game)
        .bot("idle", |_| Box::new(Idle))
        .bot("wander", |player| Box::new(wander::Wander(player)))
        .bot("rush", |player| Box::new(rush::Rush::new(player)))
}

/// Gives no orders.
struct Idle;

impl Bot for Idle {
    fn think(&mut self, _world: &World, _orders: &mut Vec<Vec<u8>>) {}
}

/// A seat's own random numbers for this tick.
fn dice(world: &World, player: PlayerId) -> Random {
    let seat = Entity::from_id(player.0.into()).unwrap_or(Entity::NONE);
    world.view().random(seat, "bot")
}

/// Anywhere on the map, and most likely on free ground.
fn anywhere(map: &Map, random: &mut Random) -> Vec2 {
    let size = map.size();
    let mut spot = || {
        Vec2::new(
            random.between(Fx::ZERO, size.x),
            random.between(Fx::ZERO, size.y),
        )
    };
    (0..TRIES)
        .map(|_| spot())
        .find(|&to| map.is_free(to))
        .unwrap_or_else(spot)
}
