//! How the rush bot spends: it keeps its factories busy, and builds more as its income grows.

use std::mem;

use phalanx_sim::setup::MovementClass;
use phalanx_sim::{Fx, Vec2};

use super::situation::{Kind, OwnUnit, Situation};
use crate::orders::{Build, Produce};

/// The bot puts up one earning building for so many fighters.
const FIGHTERS_PER_EARNER: usize = 6;
/// The most earning buildings that it puts up.
const EARNERS: usize = 6;
/// The gap that it leaves around a building, so that an army can pass.
const CLEARANCE: Fx = Fx::int(2);
/// How far from the chosen point a building may stand.
const SITE_RANGE: Fx = Fx::int(14);
const SITE_TRIES: i32 = 24;

impl<'a> Situation<'a> {
    pub(super) fn spend(&mut self) {
        let own = self.own;
        let builder = own.iter().find(|unit| unit.kind.is_builder());
        if let Some(builder) = builder {
            let planned = match builder.building {
                Some(kind) => self.kind(kind),
                None => self.expand(builder),
            };
            let set_aside = planned.map_or(0, |kind| kind.cost.into());
            self.funds = self.funds.saturating_sub(set_aside);
        }

        let mut queued = own.iter().filter_map(|unit| unit.queue.as_ref()).flatten();
        let mut wants_builder =
            builder.is_none() && !queued.any(|&kind| self.kind(kind).is_some_and(Kind::is_builder));
        for unit in own {
            if unit.queue.as_ref().is_some_and(|queue| queue.len() < 2) {
                self.produce(unit, mem::take(&mut wants_builder));
            }
        }
    }

    fn can_afford(&self, kind: &Kind<'_>) -> bool {
        self.room > 0 && self.funds >= u64::from(kind.cost)
    }

    fn produce(&mut self, factory: &OwnUnit<'_>, wants_builder: bool) {
        let kinds = factory.kind.produces.iter().filter_map(|&id| self.kind(id));
        let builder = kinds
            .clone()
            .find(|kind| wants_builder && kind.is_builder());
        let fighters: Vec<_> = kinds
            .filter(|kind| kind.is_armed && self.can_afford(kind))
            .collect();
        let choice = builder.or_else(|| {
            let index = self.random.below(fighters.len() as u32);
            fighters.get(index as usize).copied()
        });
        if let Some(kind) = choice.filter(|kind| self.can_afford(kind)) {
            self.funds -= u64::from(kind.cost);
            self.room -= 1;
            self.give([factory.entity], &Produce::new(kind.name, 1));
        }
    }

    /// Orders the building that the seat lacks most. Returns the kind to set funds aside for.
    fn expand(&mut self, builder: &OwnUnit<'_>) -> Option<&'a Kind<'a>> {
        let owned = |test: fn(&Kind<'a>) -> bool| self.own.iter().filter(move |own| test(own.kind));
        let buildable = |test: fn(&Kind<'a>) -> bool| {
            let mut kinds = builder.kind.builds.iter().filter_map(|&id| self.kind(id));
            kinds.find(|kind| test(kind))
        };
        let home = owned(Kind::is_factory).next().map(|unit| unit.position);
        let fighters = owned(|kind| kind.is_armed && kind.has_speed).count();
        let earners_wanted = (1 + fighters / FIGHTERS_PER_EARNER).min(EARNERS);

        let earner = buildable(|kind| kind.is_earner)
            .filter(|_| owned(|kind| kind.is_earner).count() < earners_wanted);
        let factory = buildable(Kind::is_factory)
            .filter(|kind| home.is_none() || self.funds >= u64::from(kind.cost) * 5 / 4);
        let (kind, near) = match earner.or(factory) {
            Some(kind) => (kind, home.unwrap_or(builder.position)),
            None => buildable(|kind| kind.is_armed).zip(self.unguarded_zone(builder.position))?,
        };
        let at = self.site_near(near, kind.radius + CLEARANCE)?;
        if self.can_afford(kind) {
            let order = Build {
                kind: kind.name.to_owned(),
                at,
                queue: false,
            };
            self.give([builder.entity], &order);
        }
        (self.room > 0).then_some(kind)
    }

    /// The nearest zone that the team holds and has no building at.
    fn unguarded_zone(&self, from: Vec2) -> Option<Vec2> {
        self.held_zones
            .iter()
            .copied()
            .filter(|&at| !self.senses.has_allied_building_near(at, SITE_RANGE))
            .min_by_key(|&at| (at - from).length_squared())
    }

    /// A free disc in plain view of a point, and as near to it as a few tries find.
    fn site_near(&mut self, near: Vec2, radius: Fx) -> Option<Vec2> {
        (1..=SITE_TRIES)
            .map(|round| near + self.random.in_disc(SITE_RANGE * round / SITE_TRIES))
            .find(|&at| {
                self.map.walls(MovementClass::LAND).fits(at, radius)
                    && self.map.cast(near, at).is_none()
                    && !self.senses.is_occupied(at, radius)
            })
    }
}
