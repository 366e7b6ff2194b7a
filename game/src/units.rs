//! Gives each new or altered unit the components that its kind calls for, and keeps its owner's count.

use phalanx_sim::{Commands, Context, Entity, State, Unit};

use crate::economy::factory;
use crate::{
    Accounts, Agenda, Builder, Construction, Earner, Factory, Fighter, Health, Rules, Stance, Stats,
};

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

/// A unit that changes hands forgets its orders. One that changes kind keeps its share of health.
pub(crate) fn altered(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    unit: Entity,
    [was, is]: &[Unit; 2],
) {
    let rules = Rules::of(context);
    let Some((old, new)) = rules.kind(was.kind).zip(rules.kind(is.kind)) else {
        return;
    };
    let mut accounts = context.resource_mut::<Accounts>();
    accounts.count(was.player, old, -1);
    accounts.count(is.player, new, 1);
    drop(accounts);
    if context.body(unit).is_none() {
        return;
    }
    if was.player != is.player {
        change_hands(context, commands, unit);
    }
    if was.kind != is.kind {
        change_kind(context, commands, unit, old, new);
    }
}

fn change_hands(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    take::<Agenda>(context, commands, unit);
    take::<Stance>(context, commands, unit);
    if let Some(fighter) = context.write::<Fighter>().get_mut(unit) {
        fighter.disengage();
    }
    if let Some(old) = context.write::<Factory>().get_mut(unit).map(std::mem::take) {
        factory::removed(context, commands, unit, &old);
    }
}

fn change_kind(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    unit: Entity,
    old: &Stats,
    new: &Stats,
) {
    if let Some(Health(health)) = context.write::<Health>().get_mut(unit) {
        let scaled =
            (u64::from(*health) * u64::from(new.health)).div_ceil(old.health.max(1).into());
        *health = scaled.try_into().unwrap_or(u32::MAX);
    }
    if new.arms.is_none() {
        if context
            .read::<Fighter>()
            .get(unit)
            .is_some_and(Fighter::is_braced)
        {
            commands.stop(unit);
        }
        take::<Fighter>(context, commands, unit);
    }
    if new.produces.is_empty() {
        take::<Factory>(context, commands, unit);
    }
    if new.builds.is_empty() {
        take::<Builder>(context, commands, unit);
    }
    if new.income == 0 {
        take::<Earner>(context, commands, unit);
    } else if let Some(earner) = context.write::<Earner>().get_mut(unit) {
        *earner = Earner(new.income);
    }
    if !context.read::<Construction>().contains(unit) {
        commission(context, commands, unit, new);
    }
}

fn take<T: State>(context: &Context<'_>, commands: &mut Commands<'_>, unit: Entity) {
    if context.read::<T>().contains(unit) {
        commands.remove::<(T,)>(unit);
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
