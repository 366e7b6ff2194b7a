//! The strategy that only walks about.

use phalanx_sim::setup::Map;
use phalanx_sim::{Entity, Fx, Game, Random, Vec2};

use super::anywhere;
use crate::orders::Move;

/// How far from the chosen unit the others are taken along.
const SQUAD_RADIUS: Fx = Fx::int(12);
/// The most units in one order.
const SQUAD: usize = 2000;

/// An order that sends one of the `mobile` units, and those around it, to a random free spot.
pub(super) fn order<I: Iterator<Item = (Entity, Vec2)>>(
    game: &Game,
    map: &Map,
    mut random: Random,
    mobile: impl Fn() -> I,
) -> Option<Vec<u8>> {
    let (_, leader) = mobile().nth(random.below(mobile().count() as u32) as usize)?;
    let squad = mobile()
        .filter(|(_, position)| position.is_within(SQUAD_RADIUS, leader))
        .map(|(entity, _)| entity)
        .take(SQUAD);
    Some(game.order(squad, &Move::to(anywhere(map, &mut random))))
}
