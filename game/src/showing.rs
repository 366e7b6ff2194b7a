//! What thin clients are shown of the standard game.

use phalanx_sim::view::{ShownTo, Sight};
use phalanx_sim::{Context, Entity, Fx, GameBuilder, KindId, PlayerId, State, Tick, Vec2};

use crate::events::{Abandoned, Built, Burst, Captured, Died, Eliminated, Fired, Resigned};
use crate::fields::ZoneSite;
use crate::{
    Accounts, Agenda, Construction, Contest, Factory, Health, Rules, Stance, Stats, TeamId, Zone,
};

/// `Fighter` is not shown, since its next wake-up depends on the nearest enemy, seen or not. Neither is
/// `Hit`, which names the owner of a gun that may be hidden.
pub(crate) fn register(game: GameBuilder) -> GameBuilder {
    game.sight(|context, kind| {
        let stats = Rules::of(context).kind(kind);
        stats.map_or(Fx::ZERO, |stats| stats.sight)
    })
    .show::<Health>(ShownTo::All)
    .show::<Construction>(ShownTo::All)
    .show::<Agenda>(ShownTo::Team)
    .show::<Stance>(ShownTo::Team)
    .show::<Factory>(ShownTo::Team)
    .show_event(is_shot_seen)
    .show_event(|it: &Burst, sight| sight.is_in_view(it.at) && sight.sees(it.at))
    .show_event(|it: &Died, sight| is_fate_seen(it.unit, it.player, it.at, sight))
    .show_event(|it: &Built, sight| is_fate_seen(it.unit, it.player, it.at, sight))
    .show_event(|it: &Abandoned, sight| sight.is_ally(it.player))
    .show_event(|_: &Captured, _| true)
    .show_event(|_: &Resigned, _| true)
    .show_event(|_: &Eliminated, _| true)
    .show_rules(ShownRules::of)
    .show_status(Status::of)
}

/// Both ends must be seen, since a shot tells where each is.
fn is_shot_seen(shot: &Fired, sight: &Sight<'_>) -> bool {
    let sees =
        |unit: Entity, at: Vec2| !sight.is_hidden(unit) && sight.sees(at) || sight.sees_unit(unit);
    (sight.is_in_view(shot.from) || sight.is_in_view(shot.to))
        && sees(shot.unit, shot.from)
        && sees(shot.target, shot.to)
}

fn is_fate_seen(unit: Entity, owner: PlayerId, at: Vec2, sight: &Sight<'_>) -> bool {
    sight.is_in_view(at) && (sight.is_ally(owner) || !sight.is_hidden(unit) && sight.sees(at))
}

#[derive(Clone, State)]
struct ShownRules {
    kinds: Vec<ShownKind>,
    unit_cap: u32,
    zones: Vec<ZoneSite>,
    victory: Option<crate::fields::Victory>,
}

#[derive(Clone, State)]
struct ShownKind {
    health: u32,
    cost: u32,
    /// The build time, in ticks.
    build_time: u32,
    income: u32,
    produces: Vec<KindId>,
    builds: Vec<KindId>,
    weapon: Option<crate::fields::Weapon>,
}

impl ShownRules {
    fn of(context: &Context<'_>) -> Self {
        let rules = Rules::of(context);
        let shown = |stats: &Stats| ShownKind {
            health: stats.health,
            cost: stats.cost,
            build_time: stats.build_time,
            income: stats.income,
            produces: stats.produces.clone(),
            builds: stats.builds.clone(),
            weapon: stats.weapon().cloned(),
        };
        let kinds = (0..).map_while(|kind| rules.kind(KindId(kind)));
        Self {
            kinds: kinds.map(shown).collect(),
            unit_cap: rules.economy.unit_cap,
            zones: rules.zones.clone(),
            victory: rules.victory,
        }
    }
}

#[derive(Clone, State)]
struct Status {
    /// The accounts of the viewer's team, or for a spectator all.
    accounts: Vec<ShownAccount>,
    /// The zones, in the scenario's order.
    zones: Vec<ShownZone>,
    holding: Vec<ShownHold>,
}

/// A team that holds enough zones.
#[derive(Clone, State)]
struct ShownHold {
    /// The team's first player.
    player: PlayerId,
    /// The tick at which the team wins, if it keeps the zones.
    wins: Tick,
}

#[derive(Clone, State)]
struct ShownAccount {
    player: PlayerId,
    funds: u64,
    score: u64,
    units: u32,
    queued: u32,
    out: bool,
}

#[derive(Clone, State)]
struct ShownZone {
    /// The first player of the team that holds the zone.
    holder: Option<PlayerId>,
    /// Only the own team's capture is shown, since another's tells where its units are.
    taking: Option<(PlayerId, Tick)>,
}

impl Status {
    fn of(context: &Context<'_>, viewer: Option<PlayerId>) -> Self {
        let rules = Rules::of(context);
        let accounts = context.resource::<Accounts>();
        let side = viewer.and_then(|viewer| rules.side(viewer));
        let is_ally = |player: &PlayerId| side.is_none_or(|side| side.allies.contains(*player));
        let account = |player| {
            let it = accounts.of(player);
            ShownAccount {
                player,
                funds: it.funds,
                score: it.score,
                units: it.units,
                queued: it.queued,
                out: it.out,
            }
        };
        let first = |team: TeamId| rules.players_of(team).first().copied();
        let zone = |zone: &Zone| ShownZone {
            holder: zone.owner.and_then(first),
            taking: zone
                .taking
                .and_then(|(team, tick)| Some((first(team).filter(is_ally)?, tick))),
        };
        let mut zones: Vec<Zone> = context.read::<Zone>().iter().map(|it| *it.1).collect();
        zones.sort_by_key(|zone| zone.number);
        let players = (0..context.setup().players).map(PlayerId);
        let contest = context.resource::<Contest>();
        let holder = |&(team, wins): &(TeamId, Tick)| {
            let player = first(team)?;
            Some(ShownHold { player, wins })
        };
        Self {
            holding: contest.holding.iter().filter_map(holder).collect(),
            accounts: players.filter(is_ally).map(account).collect(),
            zones: zones.iter().map(zone).collect(),
        }
    }
}
