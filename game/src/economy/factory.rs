//! Factories: their queues, and how a new unit leaves one.

use std::collections::VecDeque;

use phalanx_sim::setup::Domain;
use phalanx_sim::{
    Angle, Body, Commands, Context, Entity, Fx, KindId, Phase, PlayerId, State, System, Tick, Unit,
    Vec2,
};

use super::pockets::Walker;
use crate::events::Built;
use crate::ground::solids_under;
use crate::{Accounts, Agenda, Rules, Stats, Task, Waypoint, limits};

/// The spots that are tried around a factory are a sixteenth of a turn apart.
const TURN: Angle = Angle::from_bits(1 << 28);

/// A unit that makes others.
#[derive(Clone, Debug, Default, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Factory {
    /// The kinds that are paid for. The first is being made.
    pub queue: VecDeque<KindId>,
    /// The tick at which the first of the queue is finished.
    pub done: Option<Tick>,
    /// The waypoints for new units.
    pub rally: Vec<Vec2>,
    /// Who paid for the queue.
    pub(crate) owner: PlayerId,
}

impl Factory {
    /// Takes a unit out of the queue, and pays its cost back.
    pub(crate) fn cancel(&mut self, context: &Context<'_>, index: usize) {
        if let Some(kind) = self.queue.remove(index) {
            let refund = Rules::of(context).kind(kind).map_or(0, |stats| stats.cost);
            context
                .resource_mut::<Accounts>()
                .unqueue(self.owner, refund);
        }
        self.done.take_if(|_| index == 0);
    }
}

/// A factory that falls, or changes hands, pays its queue back.
pub(crate) fn removed(context: &Context<'_>, _: &mut Commands<'_>, _: Entity, factory: &Factory) {
    let rules = Rules::of(context);
    let mut accounts = context.resource_mut::<Accounts>();
    for &kind in &factory.queue {
        let refund = rules.kind(kind).map_or(0, |stats| stats.cost);
        accounts.unqueue(factory.owner, refund);
    }
}

pub(crate) fn system() -> System {
    System::new("production", Phase::Script, produce)
        .writes::<Factory>()
        .writes::<Accounts>()
}

fn produce(context: &Context<'_>, commands: &mut Commands<'_>) {
    let rules = Rules::of(context);
    let now = context.tick();
    let mut factories = context.write::<Factory>();
    let is_due = |factory: &Factory| {
        !factory.queue.is_empty() && factory.done.is_none_or(|done| done <= now.after(1))
    };
    let due: Vec<Entity> = factories
        .iter()
        .filter(|(_, factory)| is_due(factory))
        .map(|(unit, _)| unit)
        .collect();
    for unit in due {
        if let Some(factory) = factories.get_mut(unit)
            && let Some(body) = context.body(unit)
            && let Some(&kind) = factory.queue.front()
            && let Some(stats) = rules.kind(kind)
            && *factory.done.get_or_insert(now.after(stats.build_time)) <= now.after(1)
            && body.is_active()
            && let Some(at) = exit(context, body, stats, &factory.rally)
        {
            let made = Unit::new(kind, body.player(), at);
            if release(commands, made, stats, &factory.rally) {
                factory.queue.pop_front();
                factory.done = None;
                context.resource_mut::<Accounts>().unqueue(factory.owner, 0);
            }
        }
    }
}

/// Returns false if the world is full. The unit then waits in the factory.
fn release(commands: &mut Commands<'_>, made: Unit, stats: &Stats, rally: &[Vec2]) -> bool {
    let unit = commands.spawn((made,));
    if unit == Entity::NONE {
        return false;
    }
    let slack = stats.radius * 3;
    let task = |&to| {
        Task::AttackMove(Waypoint {
            slack,
            ..Waypoint::new(to)
        })
    };
    let mut tasks = rally.iter().map(task);
    if let Some(current) = tasks.next() {
        let later = tasks.collect();
        commands.add(unit, (Agenda { current, later },));
    }
    commands.emit(Built {
        unit,
        player: made.player,
        kind: made.kind,
        at: made.at,
    });
    true
}

/// A free spot beside a factory that is in no pocket, on its side of any wall, and as nearly as can be
/// toward the rally's first point, or else the middle of the map. There is none without ground for the unit's class.
pub(crate) fn exit(
    context: &Context<'_>,
    factory: &Body,
    stats: &Stats,
    rally: &[Vec2],
) -> Option<Vec2> {
    let map = context.terrain();
    let centre = factory.position();
    let toward = rally.first().copied().unwrap_or(map.size() / 2);
    let way = if toward == centre {
        Vec2::int(1, 0)
    } else {
        toward - centre
    };
    let straight = way.with_length(factory.radius() + stats.radius + Fx::ratio(1, 8));
    let fans = std::iter::successors(Some([straight; 2]), |&[left, right]| {
        Some([left.rotated(-TURN), right.rotated(TURN)])
    });
    let spots = fans.take(9).flatten().map(|offset| centre + offset);
    let clearance = stats.radius.min(Fx::int(limits::BUILDING_RADIUS as i32));
    let walls = map.walls(stats.class);
    // A boat leaves a yard that stands on land, so there only what stops shots is between the two.
    let between = if walls.is_free(centre) {
        walls
    } else {
        map.shot_walls()
    };
    let has_ground = |&spot: &Vec2| walls.is_free(spot) && between.cast(centre, spot).is_none();
    let is_outside =
        |spot: Vec2| has_ground(&spot) && solids_under(context, spot, stats.radius).is_empty();
    let is_roomy = |&spot: &Vec2| {
        stats.domain == Domain::Air || is_outside(spot) && walls.fits(spot, clearance)
    };
    let walker = Walker::new(context, stats, factory.player(), centre, factory.radius());
    let roomy = walker.best_of(spots.clone().filter(is_roomy), rally.first().copied());
    let outside = || spots.clone().find(|&spot| is_outside(spot));
    let crowded = || [centre].into_iter().chain(spots.clone()).find(has_ground);
    roomy.or_else(outside).or_else(crowded)
}
