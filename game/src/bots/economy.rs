//! How the rush bot spends: it keeps its factories busy, and builds more as its income grows.

use phalanx_sim::{Body, Fx, KindId, Vec2};

use super::rush::Desk;
use crate::ground::{is_off_walls, solids_under};
use crate::orders::{Build, Produce};
use crate::{Account, Accounts, Agenda, Factory, Stats, Task, Zone, sees};

/// It puts up one earning building for so many fighters.
pub(super) const FIGHTERS_PER_EARNER: usize = 6;
/// The most earning buildings that it puts up.
pub(super) const EARNERS: usize = 6;
/// The room that it leaves around a building, so that an army can pass.
pub(super) const LANE: Fx = Fx::int(2);
/// How far from the chosen spot a building may stand.
pub(super) const YARD: Fx = Fx::int(14);
pub(super) const TRIES: usize = 24;

pub(super) fn spend(desk: &mut Desk<'_>) {
    let mut account = desk.view.resource::<Accounts>().of(desk.player);
    let own = desk.own;
    let agendas = desk.view.read::<Agenda>();
    let factories = desk.view.read::<Factory>();
    let builders: Vec<_> = own
        .iter()
        .filter(|(_, stats)| !stats.builds.is_empty())
        .collect();
    for &&(builder, stats) in builders.iter().take(1) {
        let promised = match agendas.get(builder.entity()).map(|agenda| agenda.current) {
            Some(Task::Build { kind, .. }) => desk.rules.kind(kind),
            _ => expand(desk, builder, stats, &account),
        };
        account.funds = account
            .funds
            .saturating_sub(promised.map_or(0, |stats| stats.cost.into()));
    }

    let is_builder = |kind: &KindId| {
        desk.rules
            .kind(*kind)
            .is_some_and(|stats| !stats.builds.is_empty())
    };
    let mut queues = own
        .iter()
        .filter_map(|(body, _)| factories.get(body.entity()));
    let mut wants_builder =
        builders.is_empty() && !queues.any(|factory| factory.queue.iter().any(is_builder));
    for &(body, stats) in own {
        if factories
            .get(body.entity())
            .is_some_and(|factory| factory.queue.len() < 2)
        {
            produce(
                desk,
                body,
                stats,
                &mut account,
                std::mem::take(&mut wants_builder),
            );
        }
    }
}

fn produce(
    desk: &mut Desk<'_>,
    factory: &Body,
    stats: &Stats,
    account: &mut Account,
    wants_builder: bool,
) {
    let kinds = stats
        .produces
        .iter()
        .filter_map(|&kind| Some((kind, desk.rules.kind(kind)?)));
    let builder = kinds
        .clone()
        .find(|(_, stats)| wants_builder && !stats.builds.is_empty());
    let fighters: Vec<_> = kinds
        .filter(|(_, stats)| {
            stats.arms.is_some() && account.can_afford(desk.rules, stats, 1).is_ok()
        })
        .collect();
    let choice = builder.or_else(|| desk.pick(&fighters));
    if let Some((kind, stats)) =
        choice.filter(|(_, stats)| account.can_afford(desk.rules, stats, 1).is_ok())
    {
        (account.funds, account.queued) =
            (account.funds - u64::from(stats.cost), account.queued + 1);
        desk.give([factory.entity()], &Produce::new(&name_of(desk, kind), 1));
    }
}

/// Orders the building that it lacks most. Returns what to keep funds back for.
fn expand<'a>(
    desk: &mut Desk<'a>,
    builder: &Body,
    stats: &Stats,
    account: &Account,
) -> Option<&'a Stats> {
    let rules = desk.rules;
    let own = desk.own;
    let owned = |test: fn(&Stats) -> bool| own.iter().filter(|(_, stats)| test(stats)).count();
    let buildable = |test: fn(&Stats) -> bool| {
        stats
            .builds
            .iter()
            .find_map(|&kind| Some((kind, rules.kind(kind).filter(|stats| test(stats))?)))
    };
    let is_factory: fn(&Stats) -> bool = |stats| !stats.produces.is_empty();
    let fighters = owned(|stats| stats.arms.is_some() && stats.step > Fx::ZERO);
    let home = own
        .iter()
        .find(|(_, stats)| is_factory(stats))
        .map_or(builder, |own| own.0)
        .position();

    let factory = buildable(is_factory).filter(|(_, stats)| {
        owned(is_factory) == 0 || account.funds >= u64::from(stats.cost) * 5 / 4
    });
    let earner = buildable(|stats| stats.income > 0).filter(|_| {
        owned(|stats| stats.income > 0) < (1 + fighters / FIGHTERS_PER_EARNER).min(EARNERS)
    });
    let turret = buildable(|stats| stats.arms.is_some()).zip(unguarded_zone(desk, builder));
    let ((kind, stats), near) = earner
        .or(factory)
        .map(|building| (building, home))
        .or(turret)?;
    let at = site_near(desk, near, stats.radius)?;
    if account.can_afford(rules, stats, 1).is_ok() {
        desk.give(
            [builder.entity()],
            &Build {
                kind: name_of(desk, kind),
                at,
                queue: false,
            },
        );
    }
    (account.units.saturating_add(account.queued) < rules.economy.unit_cap).then_some(stats)
}

/// The nearest zone that its team holds and has no building at.
fn unguarded_zone(desk: &Desk<'_>, builder: &Body) -> Option<Vec2> {
    let zones = desk.view.read::<Zone>();
    let buildings = desk
        .view
        .query()
        .of(&desk.side.allies)
        .matching(|body| !desk.rules.can_move(body));
    let held = zones
        .iter()
        .filter(|(_, zone)| zone.owner == Some(desk.side.team));
    let places = held
        .filter_map(|(zone, _)| desk.view.body(zone))
        .map(Body::position);
    places
        .filter(|&at| buildings.nearest(at, YARD).is_none())
        .min_by_key(|&at| (at - builder.position()).length_squared())
}

/// A site in plain view of a point, and as near to it as a few tries find.
fn site_near(desk: &mut Desk<'_>, near: Vec2, radius: Fx) -> Option<Vec2> {
    let view = desk.view;
    let map = &desk.view.setup().map;
    let room = radius + LANE;
    let is_known = |body: &Body| body.kind() == KindId::OBSTACLE || sees(&view, desk.player, body);
    let sites =
        (1..=TRIES).map(|round| near + desk.random.in_disc(YARD * round as i32 / TRIES as i32));
    { sites }.find(|&at| {
        is_off_walls(map, at, room)
            && map.cast(near, at).is_none()
            && !solids_under(&view, at, room).iter().any(is_known)
    })
}

fn name_of(desk: &Desk<'_>, kind: KindId) -> String {
    desk.view.setup().kinds[usize::from(kind.0)].name.clone()
}
