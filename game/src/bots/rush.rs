//! The bot that plays to win. It knows no kind by name, so it plays a scenario's own kinds too.

use phalanx_sim::{Body, Bot, Context, Entity, Order, PlayerId, Random, World};

use super::tactics::Tactics;
use super::{dice, economy};
use crate::{Accounts, Rules, Side, Stats};

pub(super) struct Rush {
    player: PlayerId,
    tactics: Tactics,
}

/// What the bot has before it when it thinks.
pub(super) struct Desk<'a> {
    pub view: Context<'a>,
    pub rules: &'a Rules,
    pub player: PlayerId,
    pub side: &'a Side,
    pub own: &'a [(&'a Body, &'a Stats)],
    pub random: Random,
    orders: &'a mut Vec<Vec<u8>>,
}

impl Desk<'_> {
    pub fn give(&mut self, units: impl IntoIterator<Item = Entity>, order: &impl Order) {
        self.orders.push(self.view.game().order(units, order));
    }

    pub fn pick<T: Copy>(&mut self, among: &[T]) -> Option<T> {
        among
            .get(self.random.below(among.len() as u32) as usize)
            .copied()
    }
}

impl Rush {
    pub fn new(player: PlayerId) -> Self {
        Self {
            player,
            tactics: Tactics::default(),
        }
    }
}

impl Bot for Rush {
    fn think(&mut self, world: &World, orders: &mut Vec<Vec<u8>>) {
        let view = world.view();
        let player = self.player;
        let rules = Rules::of(&view);
        // Once a second, which leaves time for the last orders to come back over a network.
        let is_due = world
            .tick()
            .0
            .is_multiple_of(world.setup().tick_rate.into());
        let Some(side) = rules
            .side(player)
            .filter(|_| is_due && !view.resource::<Accounts>().of(player).out)
        else {
            return;
        };
        let own = world
            .bodies()
            .filter(|body| body.player() == player && body.is_active());
        let own: Vec<_> = own
            .filter_map(|body| Some((body, rules.kind(body.kind())?)))
            .collect();
        let mut desk = Desk {
            view,
            rules,
            player,
            side,
            own: &own,
            random: dice(world, player),
            orders,
        };
        economy::spend(&mut desk);
        self.tactics.command(&mut desk);
    }
}
