//! Gives each new unit the components that its kind calls for, and keeps its owner's count.

use phalanx_sim::{Commands, Context, Entity, State, Unit};

use crate::{Accounts, Builder, Construction, Earner, Factory, Fighter, Health, Rules, Stats};

pub(crate) fn added(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    let Some(body) = context.body(unit) else {
        return context.resource_mut::<Accounts>().uncounted.push(unit);
    };
    let Some(stats) = Rules::of(context).kind(body.kind()) else {
        return;
    };
    context
        .resource_mut::<Accounts>()
        .count(body.player(), stats, 1);
    give(context, commands, unit, Health(stats.health));
    if !context.read::<Construction>().contains(unit) {
        commission(context, commands, unit, stats);
    }
}

pub(crate) fn removed(context: &Context<'_>, _: &mut Commands<'_>, unit: Entity, was: &Unit) {
    let mut accounts = context.resource_mut::<Accounts>();
    if let Some(place) = accounts.uncounted.iter().position(|&other| other == unit) {
        accounts.uncounted.remove(place);
    } else if let Some(stats) = Rules::of(context).kind(was.kind) {
        accounts.count(was.player, stats, -1);
    }
}

/// Puts a finished unit to work.
pub(crate) fn commission(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    unit: Entity,
    stats: &Stats,
) {
    if stats.arms.is_some() {
        give(context, commands, unit, Fighter::default());
    }
    if !stats.produces.is_empty() {
        give(context, commands, unit, Factory::default());
    }
    if !stats.builds.is_empty() {
        give(context, commands, unit, Builder);
    }
    if stats.income > 0 {
        give(context, commands, unit, Earner(stats.income));
    }
}

/// Whoever spawned the unit may have given it one of its own.
fn give<T: State>(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity, component: T) {
    if !context.read::<T>().contains(unit) {
        commands.add(unit, (component,));
    }
}
