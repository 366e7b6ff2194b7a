//! The bot that only walks about.

use phalanx_sim::{Body, Bot, Fx, PlayerId, World};

use super::{anywhere, dice};
use crate::Rules;
use crate::orders::Move;

/// How far from the chosen unit the others are taken along.
pub(super) const SQUAD_RADIUS: Fx = Fx::int(12);
/// The most units in one order.
pub(super) const SQUAD: usize = 2000;

/// Each second, sends the units around one of its own to some free spot.
pub(super) struct Wander(pub PlayerId);

impl Bot for Wander {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        let setup = world.setup();
        let rules = Rules::of(&world.view());
        if !world.tick().0.is_multiple_of(setup.tick_rate.into()) {
            return;
        }
        let mut random = dice(world, self.0);
        let own = || {
            world
                .bodies()
                .filter(|body| body.player() == self.0 && rules.can_move(body))
        };
        let Some(leader) = own().nth(random.below(own().count() as u32) as usize) else {
            return;
        };
        let squad = own().filter(|body| body.position().is_within(SQUAD_RADIUS, leader.position()));
        let order = Move::to(anywhere(&setup.map, &mut random));
        orders.push(
            world
                .game()
                .order(squad.take(SQUAD).map(Body::entity), &order),
        );
    }
}
