//! The thin bot that plays to win. It knows no kind by name, and has to find its enemies.

use phalanx_sim::view::{Observation, ObservedUnit, ThinBot};
use phalanx_sim::{Game, Order, Random};
use serde::Deserialize;

use super::shown::{Account, Factory, Kind, Rules, Status};
use super::tactics::Tactics;
use super::{Alarm, can_move, dice, economy};

#[derive(Default)]
pub(super) struct Rush {
    alarm: Alarm,
    tactics: Tactics,
}

/// What the bot has before it when it thinks.
pub(super) struct Desk<'a> {
    pub seen: &'a Observation,
    pub rules: &'a Rules,
    pub status: &'a Status,
    /// Less what it has spent in this thought.
    pub account: Account,
    pub own: &'a [(&'a ObservedUnit, &'a Kind)],
    pub random: Random,
    game: &'a Game,
    orders: &'a mut Vec<Vec<u8>>,
}

impl<'a> Desk<'a> {
    pub fn give(&mut self, units: &[&ObservedUnit], order: &impl Order) {
        let units = units.iter().map(|unit| unit.entity());
        self.orders.push(self.game.order(units, order));
    }

    pub fn fighters(&self) -> impl Iterator<Item = &'a ObservedUnit> + use<'a> {
        let seen = self.seen;
        let armed = self.own.iter().filter(|it| it.1.weapon.is_some());
        armed
            .map(|it| it.0)
            .filter(move |unit| can_move(seen, unit))
    }

    /// Those that are finished, each with its queue.
    pub fn factories(
        &self,
    ) -> impl Iterator<Item = (&'a ObservedUnit, &'a Kind, Factory)> + use<'a> {
        self.own.iter().filter_map(|&(unit, kind)| {
            let factory = Factory::deserialize(unit.detail("factory")?).ok()?;
            Some((unit, kind, factory))
        })
    }
}

impl ThinBot for Rush {
    fn think(&mut self, game: &Game, seen: &Observation, orders: &mut Vec<Vec<u8>>) {
        if !self.alarm.rings(seen) {
            return;
        }
        let (Ok(rules), Ok(status)) = (
            Rules::deserialize(&seen.rules),
            Status::deserialize(&seen.status),
        ) else {
            return;
        };
        let mut accounts = status.accounts.iter();
        let Some(&account) = accounts.find(|it| Some(it.player) == seen.player && !it.out) else {
            return;
        };
        let own = seen
            .own()
            .filter_map(|unit| Some((unit, rules.kind(unit.kind)?)));
        let mut desk = Desk {
            seen,
            rules: &rules,
            status: &status,
            account,
            own: &own.collect::<Vec<_>>(),
            random: dice(seen),
            game,
            orders,
        };
        economy::spend(&mut desk);
        self.tactics.command(&mut desk);
    }
}
