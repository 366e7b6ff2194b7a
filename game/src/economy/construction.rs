//! Buildings: a builder walks to the site and pays, and the building then finishes by itself.

use phalanx_sim::{
    Angle, Body, Commands, Context, Entity, Fx, KindId, Phase, PlayerId, State, System, Tick, Unit,
    Vec2,
};

use super::pockets::Walker;
use crate::events::{Abandoned, Built};
use crate::units::commission;
use crate::{Accounts, Agenda, Earner, Factory, Fighter, Health, Rules, Stats, Task};

/// How near to a building's outline a builder's must come.
const REACH: Fx = Fx::int(2);
/// A building starts with one in so many of its health, and gains the rest when it is finished.
const FRAILTY: u32 = 4;
/// The spots that a builder tries around a site.
const SIDES: i32 = 16;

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
        let destination = context.destination(unit).filter(|&to| to != map.clamp(at));
        let beside = destination.filter(|to| to.is_within(reach, at));
        if beside.is_some() && builder.is_marching() {
            false
        } else if !is_there && context.destination(unit) != Some(map.clamp(at)) {
            self.commands.move_to(unit, at);
            false
        } else if !is_there && builder.is_marching() {
            false
        } else if !is_there
            || !map.walls(stats.class).fits(at, stats.radius)
            || self.is_taken(builder, at, stats.radius)
        {
            self.abandon(builder, kind, at)
        } else {
            if builder.is_marching() {
                self.commands.stop(unit);
            }
            if !self.can_afford(builder.player(), stats) {
                return false;
            }
            match safer_side(context, builder, at, stats.radius) {
                None => self.begin(Unit::new(kind, builder.player(), at), stats),
                // It has tried to get there.
                Some(_) if beside.is_some() => self.abandon(builder, kind, at),
                Some(spot) => {
                    self.commands.move_to(unit, spot);
                    false
                }
            }
        }
    }

    fn abandon(&mut self, builder: &Body, kind: KindId, at: Vec2) -> bool {
        self.commands.emit(Abandoned {
            unit: builder.entity(),
            player: builder.player(),
            kind,
            at,
        });
        true
    }

    /// Whether a building or an enemy on the ground is on a site.
    fn is_taken(&self, builder: &Body, at: Vec2, radius: Fx) -> bool {
        let rules = Rules::of(self.context);
        let overlaps = |other: &Unit| {
            let apart = other.radius.unwrap_or_default() + radius - Fx::STEP;
            other.at.is_within(apart, at)
        };
        let blocks = |other: &Body| {
            !rules.can_move(other) || rules.is_enemy(builder.player(), other) && !rules.flies(other)
        };
        let on_site = self.context.query().matching(blocks);
        self.begun.iter().any(overlaps) || !on_site.in_radius(at, radius - Fx::STEP).is_empty()
    }

    fn can_afford(&self, player: PlayerId, stats: &Stats) -> bool {
        // Those begun in this tick are counted only at the flush.
        let mut account = self.context.resource::<Accounts>().of(player);
        account.queued += self.begun.iter().filter(|it| it.player == player).count() as u32;
        account
            .can_afford(Rules::of(self.context), stats, 1)
            .is_ok()
    }

    /// Returns false if the world is full.
    fn begin(&mut self, building: Unit, stats: &Stats) -> bool {
        let context = self.context;
        let building = building.with_radius(stats.radius);
        let done = context.tick().after(stats.build_time);
        let health = Health(stats.health.div_ceil(FRAILTY));
        if self
            .commands
            .spawn((building, Construction { done }, health))
            == Entity::NONE
        {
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

/// Where a builder has to go first, if a new building would wall it in where it is.
fn safer_side(context: &Context<'_>, builder: &Body, site: Vec2, radius: Fx) -> Option<Vec2> {
    let stats = Rules::of(context).kind(builder.kind())?;
    let walker = Walker::new(context, stats, builder.player(), site, radius);
    let offset = builder.position() - site;
    let bearing = offset.angle();
    let beside = radius + builder.radius() + REACH / 2;
    // The building pushes a builder off its site.
    let own = site + bearing.direction() * offset.length().max(radius + builder.radius());
    let turns = (0..=SIDES / 2).flat_map(|it| [it, -it]);
    let angles = turns.map(|it| bearing + Angle::degrees(Fx::ratio(360 * it, SIDES)));
    let others = angles.map(|angle| site + angle.direction() * beside);
    let is_good = |&spot: &Vec2| {
        walker.fits(spot)
            && context.terrain().is_shot_clear(spot, site)
            && context.path(builder.entity()).can_reach(spot)
    };
    let spots = [own].into_iter().chain(others.filter(is_good));
    walker.best_of(spots, None).filter(|&spot| spot != own)
}
