//! What being hit does to a unit and to its friends. An armed unit is only alerted here, and decides
//! in its next turn.

use std::collections::BTreeMap;
use std::sync::Mutex;

use phalanx_sim::{Angle, Body, Commands, Context, Entity, Fx, Query, Store, Tick, Vec2};

use super::fighter::Alarm;
use crate::events::Hit;
use crate::{Agenda, Fighter, Rules, Stance};

/// How far from a unit's outline its call for help is heard.
const EARSHOT: Fx = Fx::int(10);
/// The ticks before an armed unit calls again, or heeds another call.
const CALL_INTERVAL: u32 = 60;
/// A unit flees until it is so far out of its attacker's range.
const SAFETY: Fx = Fx::int(6);
/// The directions in which it tries to flee, in eighths of a turn from straight away.
const WAYS_OUT: [i32; 5] = [0, 1, -1, 2, -2];

/// Has the units that enemies have hit answer or flee, and call their friends.
pub(super) fn raise(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    fighters: &mut Store<Fighter>,
) {
    let rules = Rules::of(context);
    let is_hostile = |hit: &&Hit| {
        let sides = rules.side(hit.player).zip(context.tag(hit.target));
        sides.is_some_and(|(side, victim)| side.enemies.contains(victim.player))
    };
    let mut calls = Vec::new();
    let mut last = Entity::NONE;
    for hit in context.events::<Hit>().iter().filter(is_hostile) {
        let is_new = std::mem::replace(&mut last, hit.target) != hit.target;
        let calls_for_help = match fighters.get(hit.target) {
            Some(&fighter) => alert(fighters, fighter, hit, context.tick()),
            None => is_new,
        };
        if calls_for_help
            && let Some(victim) = context.body(hit.target)
            && let Some(attacker) = context.body(hit.by)
        {
            calls.push((victim, attacker));
            if !fighters.contains(hit.target) {
                flee_if_idle(context, commands, victim, attacker);
            }
        }
    }
    // One call does for all of a player's units in a cell.
    let cell_of = |(victim, _): &(&Body, &Body)| {
        let line = |part: Fx| part.to_bits() / Query::CELL.to_bits();
        let at = victim.position();
        (line(at.y), line(at.x), victim.player())
    };
    calls.sort_by_key(cell_of);
    calls.dedup_by_key(|call| cell_of(call));
    call_friends(context, commands, fighters, &calls);
}

/// Tells a fighter of a hit, unless it is fighting back already. Returns whether it calls for help.
fn alert(fighters: &mut Store<Fighter>, old: Fighter, hit: &Hit, now: Tick) -> bool {
    let mut new = old;
    if old.target == Some(hit.by) {
        new.is_answering = true;
        new.alarm = None;
    } else if !old.is_answering && !old.alarm.is_some_and(|alarm| alarm.is_own) {
        new.alarm = Some(Alarm {
            attacker: hit.by,
            is_own: true,
        });
        if !old.has_target() {
            new.wake = now;
        }
    }
    let calls = old.next_call <= now;
    if calls {
        new.next_call = now.after(CALL_INTERVAL);
    }
    if new != old
        && let Some(fighter) = fighters.get_mut(hit.target)
    {
        *fighter = new;
    }
    calls
}

fn is_at_rest(body: &Body) -> bool {
    !body.is_marching() && !body.is_holding()
}

/// Alerts the idle friends of some victims, each to an attacker. One that hears several heeds the first.
fn call_friends(
    context: &Context<'_>,
    commands: &mut Commands<'_>,
    fighters: &mut Store<Fighter>,
    calls: &[(&Body, &Body)],
) {
    let rules = Rules::of(context);
    let now = context.tick();
    let is_free = |it: &Fighter| !it.has_target() && it.alarm.is_none() && it.next_call <= now;
    let first_heard = Mutex::new(BTreeMap::<Entity, usize>::new());
    let numbered = Vec::from_iter(calls.iter().enumerate());
    commands.for_each_of(&numbered, |_, &(number, &(victim, attacker))| {
        let Some(side) = rules.side(victim.player()) else {
            return;
        };
        let can_help = |friend: &Body| {
            is_at_rest(friend)
                && rules.can_attack(friend, attacker)
                && fighters.get(friend.entity()).is_some_and(is_free)
        };
        let friends = context.query().of(&side.allies).matching(can_help);
        for friend in &friends.in_radius(victim.position(), victim.radius() + EARSHOT) {
            let mut heard = first_heard.lock().expect("nothing panics while it is held");
            let first = heard.entry(friend.entity()).or_insert(number);
            *first = number.min(*first);
        }
    });
    let first_heard = first_heard.into_inner();
    for (friend, number) in first_heard.expect("nothing panics while it is held") {
        let (_, attacker) = calls[number];
        if let Some(fighter) = fighters.get_mut(friend) {
            fighter.alarm = Some(Alarm {
                attacker: attacker.entity(),
                is_own: false,
            });
            fighter.next_call = now.after(CALL_INTERVAL);
            fighter.wake = now;
        }
    }
}

fn flee_if_idle(context: &Context<'_>, commands: &mut Commands<'_>, unit: &Body, attacker: &Body) {
    let stance = context.read::<Stance>().get(unit.entity()).copied();
    if is_at_rest(unit)
        && Rules::of(context).can_move(unit)
        && stance.unwrap_or_default() == Stance::Free
        && !context.read::<Agenda>().contains(unit.entity())
        && let Some(to) = refuge(context, unit, attacker)
    {
        commands.move_to(unit.entity(), to);
    }
}

/// The point that is farthest from an attacker of those that a unit can run straight to, up to a safe
/// distance. There is none if it is cornered.
pub(super) fn refuge(context: &Context<'_>, unit: &Body, attacker: &Body) -> Option<Vec2> {
    let from = unit.position();
    let danger = attacker.position();
    let arms = Rules::of(context).arms(attacker.kind());
    let reach = arms.map_or(Fx::ZERO, |it| it.weapon.range) + unit.radius() + attacker.radius();
    let run = (reach - from.distance(danger)).max(Fx::ZERO) + SAFETY;
    let away = (from - danger).angle();
    let walls = context.walls_for(unit.kind());
    let ends = WAYS_OUT.map(|eighths| {
        let direction = (away + Angle::degrees(Fx::int(45 * eighths))).direction();
        let end = context.terrain().clamp(from + direction * run);
        let free = walls.cast(from, end).map(|free| free - unit.radius());
        from + (end - from).at_most(free.unwrap_or(run).max(Fx::ZERO))
    });
    let farthest = ends
        .into_iter()
        .max_by_key(|&end| (end - danger).length_squared());
    farthest.filter(|end| !end.is_within(unit.radius() * 2, from))
}
