//! Buildings: a builder walks to the site and pays, and the building then finishes by itself.

use phalanx_sim::{
    Body, Commands, Context, Entity, Fx, KindId, Phase, State, System, Tick, Unit, Vec2,
};

use crate::events::{Abandoned, Built};
use crate::ground::solids_under;
use crate::units::commission;
use crate::{Accounts, Agenda, Earner, Factory, Fighter, Health, Rules, Stats, Task};

/// How near to a building's outline a builder's must come.
const REACH: Fx = Fx::int(2);
/// A building starts with one in so many of its health, and gains the rest when it is finished.
const FRAILTY: u32 = 4;

/// A unit that can put up buildings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
pub struct Builder;

/// A building that stands in the way and can be shot, but does nothing yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Construction {
    /// The tick at which it is finished.
    pub done: Tick,
}

pub(crate) fn system() -> System {
    System::new("construction", Phase::Script, construct)
        .writes::<Agenda>()
        .writes::<Accounts>()
        .writes::<Health>()
        .reads::<Builder>()
        .reads::<Construction>()
        .reads::<Fighter>()
        .reads::<Factory>()
        .reads::<Earner>()
}

fn construct(context: &Context<'_>, commands: &mut Commands<'_>) {
    let mut works = Works {
        context,
        commands,
        begun: Vec::new(),
    };
    for (unit, _) in context.read::<Builder>().iter() {
        let task = context.read::<Agenda>().get(unit).map(|it| it.current);
        if let Some(Task::Build { kind, at }) = task
            && let Some(body) = context.body(unit).filter(|body| body.is_active())
            && works.attend(body, kind, at)
            && let Some(agenda) = context.write::<Agenda>().get_mut(unit)
        {
            works.commands.stop(unit);
            agenda.advance(works.commands, unit);
        }
    }
    for (unit, construction) in context.read::<Construction>().iter() {
        if construction.done <= context.tick().after(1)
            && let Some(body) = context.body(unit)
        {
            works.finish(body);
        }
    }
}

struct Works<'a, 'b> {
    context: &'a Context<'a>,
    commands: &'a mut Commands<'b>,
    /// This tick's new buildings, which no query finds yet.
    begun: Vec<Unit>,
}

impl Works<'_, '_> {
    /// Returns whether the builder is done with the site.
    fn attend(&mut self, builder: &Body, kind: KindId, at: Vec2) -> bool {
        let context = self.context;
        let rules = Rules::of(self.context);
        let unit = builder.entity();
        let Some(stats) = rules.kind(kind) else {
            return true;
        };
        let reach = stats.radius + builder.radius() + REACH;
        let map = context.terrain();
        let is_there = builder.position().is_within(reach, at)
            && (rules.flies(builder) || map.is_shot_clear(builder.position(), at));
        if !is_there && context.destination(unit) != Some(map.clamp(at)) {
            self.commands.move_to(unit, at);
            false
        } else if !is_there && builder.is_marching() {
            false
        } else if !is_there
            || !map.walls(stats.class).fits(at, stats.radius)
            || self.is_taken(at, stats.radius)
        {
            self.commands.emit(Abandoned {
                unit,
                player: builder.player(),
                kind,
                at,
            });
            true
        } else {
            if builder.is_marching() {
                self.commands.stop(unit);
            }
            let building = Unit::new(kind, builder.player(), at).with_radius(stats.radius);
            self.begin(building, stats)
        }
    }

    fn is_taken(&self, at: Vec2, radius: Fx) -> bool {
        let overlaps = |other: &Unit| {
            let apart = other.radius.unwrap_or_default() + radius - Fx::STEP;
            other.at.is_within(apart, at)
        };
        self.begun.iter().any(overlaps) || !solids_under(self.context, at, radius).is_empty()
    }

    /// Returns false if the player can't have the building yet.
    fn begin(&mut self, building: Unit, stats: &Stats) -> bool {
        let context = self.context;
        let rules = Rules::of(self.context);
        // Those begun in this tick are counted only at the flush.
        let mut account = context.resource::<Accounts>().of(building.player);
        let is_own = |other: &&Unit| other.player == building.player;
        account.queued += self.begun.iter().filter(is_own).count() as u32;
        let done = context.tick().after(stats.build_time);
        let health = Health(stats.health.div_ceil(FRAILTY));
        let parts = (building, Construction { done }, health);
        let can_afford = account.can_afford(rules, stats, 1).is_ok();
        if !can_afford || self.commands.spawn(parts) == Entity::NONE {
            return false;
        }
        if let Some(account) = context.resource_mut::<Accounts>().of_mut(building.player) {
            account.funds -= u64::from(stats.cost);
        }
        self.begun.push(building);
        true
    }

    fn finish(&mut self, body: &Body) {
        let unit = body.entity();
        let kind = body.kind();
        self.commands.remove::<(Construction,)>(unit);
        if let Some(stats) = Rules::of(self.context).kind(kind) {
            if let Some(Health(health)) = self.context.write::<Health>().get_mut(unit) {
                *health = health.saturating_add(stats.health - stats.health.div_ceil(FRAILTY));
            }
            commission(self.context, self.commands, unit, stats);
        }
        self.commands.emit(Built {
            unit,
            player: body.player(),
            kind,
            at: body.position(),
        });
    }
}
