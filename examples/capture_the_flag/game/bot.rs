//! A bot that raids the first enemy flag, and runs home with it.

use phalanx::prelude::*;

use super::flags::{self, Flag};
use super::orders::Run;
use super::score::Score;

/// By how many a raid outnumbers the guards at the flag.
const EDGE: usize = 4;

pub struct Raider(pub PlayerId);

impl Bot for Raider {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        let view = world.view();
        let game = world.game();
        let player = self.0;
        let now = view.tick().0;
        let second = u32::from(view.setup().tick_rate);
        if !now.is_multiple_of(second) || view.resource::<Score>().winner.is_some() {
            return;
        }
        let all = view.read::<Flag>();
        let target = all
            .iter()
            .filter_map(|(entity, &flag)| Some((view.body(entity)?, flag)))
            .find(|(body, _)| body.player() != player);
        let (Some((body, flag)), Some(home)) = (target, flags::home(&view, player)) else {
            return;
        };
        if let Flag::Carried { by } = flag {
            orders.push(game.order([by], &Run { to: home }));
            return;
        }
        let runners = view.query().on(Layers::GROUND);
        let to = body.position();
        let guards = runners.matching(|other| other.player() != player).cell(to);
        let own = runners.matching(|other| other.player() == player);
        let raid = own.nearest_k(to, Fx::MAX, guards.len() + EDGE);
        orders.push(game.order(raid.iter().map(Body::entity), &Run { to }));
    }
}
