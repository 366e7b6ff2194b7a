//! How the thin rush bot spends: it keeps its factories busy, and builds more as its income grows.

use phalanx_sim::view::{ObservedKind, ObservedUnit};
use phalanx_sim::{Fx, KindId, Vec2};

use super::can_move;
use super::rush::Desk;
use super::shown::Kind;
use crate::bots::economy::{EARNERS, FIGHTERS_PER_EARNER, LANE, TRIES, YARD};
use crate::ground::is_off_walls;
use crate::orders::{Build, Produce};

/// No building is larger, so a server that shows one is not believed.
const BUILDING_RADIUS: Fx = Fx::int(crate::limits::BUILDING_RADIUS as i32);

pub(super) fn spend(desk: &mut Desk<'_>) {
    let own = desk.own;
    let rules = desk.rules;
    let builder = own.iter().find(|(_, kind)| !kind.builds.is_empty());
    if let Some(&(builder, kind)) = builder {
        expand(desk, builder, kind);
    }
    let is_builder = |kind: &KindId| rules.kind(*kind).is_some_and(|it| !it.builds.is_empty());
    let mut wants_builder =
        builder.is_none() && !desk.factories().any(|it| it.2.queue.iter().any(is_builder));
    for (unit, kind, _) in desk.factories().filter(|it| it.2.queue.len() < 2) {
        let is_wanted = std::mem::take(&mut wants_builder);
        let builder = kind.produces.iter().find(|it| is_wanted && is_builder(it));
        if let Some(kind) = builder.copied().or_else(|| fighter_of(desk, kind))
            && let Some(paid) = pay(desk, kind)
        {
            desk.give(&[unit], &Produce::new(&paid.name, 1));
        }
    }
}

/// Any of a factory's fighters that it can pay for.
fn fighter_of(desk: &mut Desk<'_>, factory: &Kind) -> Option<KindId> {
    let fits = |it: &Kind| it.weapon.is_some() && u64::from(it.cost) <= desk.account.funds;
    let kinds = factory.produces.iter().copied();
    let kinds: Vec<KindId> = kinds
        .filter(|&it| desk.rules.kind(it).is_some_and(fits))
        .collect();
    kinds
        .get(desk.random.below(kinds.len() as u32) as usize)
        .copied()
}

/// Takes a kind's cost from the account, if there are the funds and the room for it.
fn pay<'a>(desk: &mut Desk<'a>, kind: KindId) -> Option<&'a ObservedKind> {
    let account = &mut desk.account;
    let cost = desk.rules.kind(kind)?.cost;
    if account.units.saturating_add(account.queued) >= desk.rules.unit_cap {
        return None;
    }
    account.funds = account.funds.checked_sub(cost.into())?;
    account.queued += 1;
    desk.seen.kind(kind)
}

/// Orders the building that it lacks most, or else keeps the funds back for it.
fn expand(desk: &mut Desk<'_>, builder: &ObservedUnit, kind: &Kind) {
    let own = desk.own;
    let rules = desk.rules;
    let owned = |test: fn(&Kind) -> bool| own.iter().filter(move |(_, kind)| test(kind));
    let buildable = |test: fn(&Kind) -> bool| {
        kind.builds
            .iter()
            .find_map(|&id| Some((id, rules.kind(id).filter(|it| test(it))?)))
    };
    let is_factory: fn(&Kind) -> bool = |kind| !kind.produces.is_empty();
    let is_earner: fn(&Kind) -> bool = |kind| kind.income > 0;
    let home = owned(is_factory).next().map(|it| it.0.position);
    let earners = (1 + desk.fighters().count() / FIGHTERS_PER_EARNER).min(EARNERS);
    let earner = buildable(is_earner).filter(|_| owned(is_earner).count() < earners);
    let factory = buildable(is_factory)
        .filter(|(_, it)| home.is_none() || desk.account.funds >= u64::from(it.cost) * 5 / 4);
    let Some((id, wanted)) = earner.or(factory) else {
        return;
    };
    let radius = desk.seen.kind(id).map(|kind| kind.radius);
    let near = home.unwrap_or(builder.position);
    let Some(at) = radius.and_then(|radius| site_near(desk, near, radius)) else {
        return;
    };
    let is_free = builder.detail("agenda").is_none();
    match is_free.then(|| pay(desk, id)).flatten() {
        Some(paid) => {
            let kind = paid.name.clone();
            let queue = false;
            desk.give(&[builder], &Build { kind, at, queue });
        }
        None => desk.account.funds = desk.account.funds.saturating_sub(wanted.cost.into()),
    }
}

/// A site in plain view of a point, and as near to it as a few tries find.
fn site_near(desk: &mut Desk<'_>, near: Vec2, radius: Fx) -> Option<Vec2> {
    let seen = desk.seen;
    let room = radius.min(BUILDING_RADIUS) + LANE;
    let buildings = seen.units.values().filter(|unit| !can_move(seen, unit));
    let buildings = buildings.map(|unit| (unit.position, unit.radius));
    let solids: Vec<(Vec2, Fx)> = buildings.chain(seen.obstacles.iter().copied()).collect();
    let mut sites =
        (1..=TRIES).map(|round| near + desk.random.in_disc(YARD * round as i32 / TRIES as i32));
    sites.find(|&at| {
        is_off_walls(&seen.map, at, room)
            && seen.map.cast(seen.map.clamp(near), at).is_none()
            && !solids
                .iter()
                .any(|&(centre, radius)| centre.is_within(radius + room, at))
    })
}
