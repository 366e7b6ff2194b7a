//! The simple bots.

use phalanx_sim::{Body, Bot, Entity, Fx, PlayerId, Random, Vec2, World};

use crate::Move;

/// Gives no orders.
pub(crate) struct Idle;

impl Bot for Idle {
    fn think(&mut self, _world: &World, _orders: &mut Vec<Vec<u8>>) {}
}

/// Each second, sends the units around one of its own to some free spot.
pub(crate) struct Wander {
    player: PlayerId,
}

/// How far from the chosen unit the others are taken along.
const SQUAD_RADIUS: Fx = Fx::int(12);
/// The most units in one order.
const SQUAD: usize = 2000;
/// How many spots it tries before it settles for a wall.
const TRIES: usize = 16;

impl Wander {
    pub fn new(player: PlayerId) -> Self {
        Self { player }
    }
}

impl Bot for Wander {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        let setup = world.setup();
        if !world.tick().0.is_multiple_of(setup.tick_rate.into()) {
            return;
        }
        let mut random = Random::new(
            setup.seed ^ u64::from(self.player.0),
            world.tick(),
            Entity::NONE,
            "wander",
        );
        let own = || world.bodies().filter(|body| body.player() == self.player);
        let Some(leader) = own().nth(random.below(own().count() as u32) as usize) else {
            return;
        };
        let squad = own().filter(|body| body.position().is_within(SQUAD_RADIUS, leader.position()));

        let size = setup.map.size();
        let mut spot = || {
            Vec2::new(
                random.between(Fx::ZERO, size.x),
                random.between(Fx::ZERO, size.y),
            )
        };
        let to = (0..TRIES)
            .map(|_| spot())
            .find(|&to| setup.map.is_free(to))
            .unwrap_or_else(spot);
        orders.push(
            world
                .game()
                .order(squad.take(SQUAD).map(Body::entity), &Move { to }),
        );
    }
}
