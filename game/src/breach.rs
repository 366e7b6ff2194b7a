//! Has units on an attack-move break through the enemy buildings that cut them off from their point.

use phalanx_sim::setup::Layers;
use phalanx_sim::{Body, Commands, Context, Entity, Fx, Store, Vec2};

use crate::agenda::is_round_of;
use crate::{Agenda, Rules, Task};

/// A unit asks whether a way leads to its point once in so many rounds of looks at its agenda.
const ROUNDS: u32 = 16;
/// The most searches for a barrier in a tick, for each player. The other units ask again.
const SEARCHES: usize = 2;
/// Units of a kind share a search if they are this near to each other, and so are their points.
const SHARED_WITHIN: Fx = Fx::int(32);

/// Whether it is a unit's turn to ask. That lasts for a round in which its agenda is looked at once.
pub(crate) fn is_turn(context: &Context<'_>, unit: Entity) -> bool {
    is_round_of(context, unit, ROUNDS)
}

/// Whether a unit has a weapon for buildings.
pub(crate) fn may_breach(context: &Context<'_>, unit: &Body) -> bool {
    let arms = Rules::of(context).arms(unit.kind());
    arms.is_some_and(|arms| arms.layers.meets(Layers::BUILDING))
}

struct Search<'a> {
    by: &'a Body,
    to: Vec2,
    barrier: Option<Entity>,
}

/// Gives each of some units that are cut off a building to destroy first. Without one, a march that
/// is over ends its task.
pub(crate) fn break_through(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    agendas: &mut Store<Agenda>,
    units: &[Entity],
) {
    let mut searches = Vec::new();
    for &unit in units {
        if let Some(body) = context.body(unit)
            && let Some(agenda) = agendas.get_mut(unit)
            && let Some(to) = agenda.current.place()
        {
            match search(context, &mut searches, body, to).map(|it| it.barrier) {
                Some(Some(building)) => {
                    let march = std::mem::replace(&mut agenda.current, Task::Breach(building));
                    agenda.later.insert(0, march);
                }
                Some(None) if body.has_arrived() => agenda.advance(commands, unit),
                _ => {}
            }
        }
    }
}

/// A search that does for a unit, unless its player has had all of this tick's.
fn search<'a, 'b>(
    context: &Context<'_>,
    searches: &'b mut Vec<Search<'a>>,
    unit: &'a Body,
    to: Vec2,
) -> Option<&'b Search<'a>> {
    let is_own = |it: &Search<'_>| it.by.player() == unit.player();
    let serves = |it: &Search<'_>| {
        is_own(it)
            && it.by.kind() == unit.kind()
            && it.by.position().is_within(SHARED_WITHIN, unit.position())
            && it.to.is_within(SHARED_WITHIN, to)
    };
    if !searches.iter().any(serves) && searches.iter().filter(|it| is_own(it)).count() < SEARCHES {
        let is_breakable = |building: &Body| Rules::of(context).can_attack(unit, building);
        let barrier = context.path(unit.entity()).barrier(to, is_breakable);
        searches.push(Search {
            by: unit,
            to,
            barrier,
        });
    }
    searches.iter().find(|it| serves(it))
}
