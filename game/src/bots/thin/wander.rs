//! The thin bot that only walks about.

use phalanx_sim::Game;
use phalanx_sim::view::{Observation, ObservedUnit, ThinBot};

use super::{Alarm, can_move, dice};
use crate::bots::anywhere;
use crate::bots::wander::{SQUAD, SQUAD_RADIUS};
use crate::orders::Move;

/// Each second, sends the units around one of its own to some free spot.
#[derive(Default)]
pub(super) struct Wander(Alarm);

impl ThinBot for Wander {
    fn think(&mut self, game: &Game, seen: &Observation, orders: &mut Vec<Vec<u8>>) {
        if !self.0.rings(seen) {
            return;
        }
        let mut random = dice(seen);
        let own = || seen.own().filter(|it| can_move(seen, it));
        let Some(leader) = own().nth(random.below(own().count() as u32) as usize) else {
            return;
        };
        let squad = own().filter(|unit| unit.position.is_within(SQUAD_RADIUS, leader.position));
        let order = Move::to(anywhere(&seen.map, &mut random));
        orders.push(game.order(squad.take(SQUAD).map(ObservedUnit::entity), &order));
    }
}
