//! The bots as thin clients. They read the game's values from JSON, as a bot in any language would.

use phalanx_sim::setup::Domain;
use phalanx_sim::view::{Observation, ObservedKind, ObservedUnit, ThinBot};
use phalanx_sim::{Entity, Fx, Game, KindId, PlayerId, Random, Tick, Vec2};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::situation::{Kind, OwnUnit, Senses, Situation};
use super::wander;
use crate::limits;

/// The most places that the rush bot keeps in mind to look for enemies at.
const LEADS: usize = 256;

/// The tick of the next thought. A second leaves time for the last orders to show in a view.
#[derive(Default)]
struct Timer(Tick);

impl Timer {
    fn is_due(&mut self, seen: &Observation) -> bool {
        let is_due = seen.tick >= self.0;
        if is_due {
            self.0 = seen.tick.after(seen.tick_rate.into());
        }
        is_due
    }
}

/// A seat's own random numbers for this tick. A thin client is not told the seed.
fn random_for(seen: &Observation) -> Random {
    let seat = seen.player.map_or(0, |player| player.0.into());
    Random::new(seat, seen.tick, Entity::NONE, "bot")
}

fn is_building(seen: &Observation, unit: &ObservedUnit) -> bool {
    seen.kind(unit.kind)
        .is_some_and(|kind| kind.domain == Domain::Static)
}

#[derive(Default)]
pub(super) struct Wander(Timer);

impl ThinBot for Wander {
    fn think(&mut self, game: &Game, seen: &Observation, orders: &mut Vec<Vec<u8>>) {
        let mobile = || {
            seen.own()
                .filter(|unit| !is_building(seen, unit))
                .map(|unit| (unit.entity(), unit.position))
        };
        if self.0.is_due(seen) {
            orders.extend(wander::order(game, &seen.map, random_for(seen), mobile));
        }
    }
}

#[derive(Default)]
pub(super) struct Rush {
    timer: Timer,
    /// Where enemies may have begun or have buildings, and the team has not been since.
    leads: Option<Vec<Vec2>>,
}

impl ThinBot for Rush {
    fn think(&mut self, game: &Game, seen: &Observation, orders: &mut Vec<Vec<u8>>) {
        if self.timer.is_due(seen) {
            self.play(game, seen, orders);
        }
    }
}

impl Rush {
    /// Does nothing for a seat that is out, or if the game shows other values than the standard one.
    fn play(&mut self, game: &Game, seen: &Observation, orders: &mut Vec<Vec<u8>>) -> Option<()> {
        let rules = ShownRules::deserialize(&seen.rules).ok()?;
        let status = ShownStatus::deserialize(&seen.status).ok()?;
        let mut accounts = status.accounts.iter();
        let shown = accounts.find(|account| Some(account.player) == seen.player && !account.out)?;
        let zones = |held: bool| {
            let is_held = |zone: &ShownZone| zone.holder.is_some_and(|player| seen.is_ally(player));
            let sites = rules.zones.iter().zip(&status.zones);
            sites
                .filter(|(_, zone)| is_held(zone) == held)
                .map(|(site, _)| seen.map.clamp(Vec2::new(site.at.x, site.at.y)))
                .collect()
        };
        let kinds: Vec<_> = seen.kinds.iter().zip(&rules.kinds).map(kind).collect();
        let own: Vec<_> = seen
            .own()
            .filter_map(|unit| own_unit(seen, unit, &kinds))
            .collect();

        // A thin client is not told where its enemies began. Most maps put one opposite.
        let opposite = seen.map.clamp(seen.map.size() - own.first()?.position);
        let leads = self.leads.get_or_insert_with(|| vec![opposite]);
        for building in seen.enemies().filter(|unit| is_building(seen, unit)) {
            let at = seen.map.clamp(building.position);
            if leads.len() < LEADS && !leads.contains(&at) {
                leads.push(at);
            }
        }
        let counted = shown.units.saturating_add(shown.queued);
        let mut situation = Situation {
            game,
            map: &seen.map,
            kinds: &kinds,
            own: &own,
            funds: shown.funds,
            room: rules.unit_cap.saturating_sub(counted),
            held_zones: zones(true),
            open_zones: zones(false),
            senses: seen,
            random: random_for(seen),
            orders,
        };
        situation.spend();
        situation.command(leads);
        Some(())
    }
}

/// Lengths are held to the game's limits, since a server could show any.
fn kind<'a>((kind, shown): (&'a ObservedKind, &'a ShownKind)) -> Kind<'a> {
    let within = |length: Fx, limit: u32| length.clamp(Fx::ZERO, Fx::int(limit as i32));
    Kind {
        name: &kind.name,
        radius: within(kind.radius, limits::BUILDING_RADIUS),
        sight: within(kind.sight.unwrap_or_default(), limits::RANGE),
        cost: shown.cost,
        is_armed: shown.weapon.is_some(),
        is_earner: shown.income > 0,
        is_building: kind.domain == Domain::Static,
        has_speed: kind.domain != Domain::Static && kind.speed > Fx::ZERO,
        produces: &shown.produces,
        builds: &shown.builds,
    }
}

fn own_unit<'a>(
    seen: &Observation,
    unit: &ObservedUnit,
    kinds: &'a [Kind<'a>],
) -> Option<OwnUnit<'a>> {
    let agenda = unit.detail("agenda");
    let factory = unit.detail("factory");
    Some(OwnUnit {
        entity: unit.entity(),
        position: seen.map.clamp(unit.position),
        kind: kinds.get(usize::from(unit.kind.0))?,
        is_idle: agenda.is_none(),
        building: agenda
            .and_then(|agenda| KindId::deserialize(&agenda["current"]["Build"]["kind"]).ok()),
        queue: factory.and_then(|factory| Vec::deserialize(&factory["queue"]).ok()),
    })
}

impl Senses for Observation {
    fn enemy_near(&self, point: Vec2, range: Fx) -> Option<Vec2> {
        self.enemies()
            .map(|unit| self.map.clamp(unit.position))
            .filter(|at| at.is_within(range, point))
            .min_by_key(|&at| (at - point).length_squared())
    }

    fn has_ally_near(&self, point: Vec2, range: Fx) -> bool {
        units_near(self, point, range).any(|unit| self.is_ally(unit.player))
    }

    fn has_allied_building_near(&self, point: Vec2, range: Fx) -> bool {
        units_near(self, point, range)
            .any(|unit| self.is_ally(unit.player) && is_building(self, unit))
    }

    fn is_occupied(&self, centre: Vec2, radius: Fx) -> bool {
        let mut obstacles = self.obstacles.iter();
        obstacles.any(|&(at, size)| at.is_within(size + radius, centre))
            || units_near(self, centre, radius).any(|unit| is_building(self, unit))
    }
}

/// The units in view that reach into a disc.
fn units_near(seen: &Observation, centre: Vec2, radius: Fx) -> impl Iterator<Item = &ObservedUnit> {
    let units = seen.units.values();
    units.filter(move |unit| unit.position.is_within(unit.radius + radius, centre))
}

// What the rush bot reads of the values in `showing.rs`.

#[derive(Deserialize)]
struct ShownRules {
    kinds: Vec<ShownKind>,
    unit_cap: u32,
    zones: Vec<ShownSite>,
}

#[derive(Deserialize)]
struct ShownKind {
    cost: u32,
    income: u32,
    produces: Vec<KindId>,
    builds: Vec<KindId>,
    weapon: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct ShownSite {
    at: ShownPoint,
}

#[derive(Deserialize)]
struct ShownPoint {
    x: Fx,
    y: Fx,
}

#[derive(Deserialize)]
struct ShownStatus {
    accounts: Vec<ShownAccount>,
    zones: Vec<ShownZone>,
}

#[derive(Deserialize)]
struct ShownAccount {
    player: PlayerId,
    funds: u64,
    units: u32,
    queued: u32,
    out: bool,
}

#[derive(Deserialize)]
struct ShownZone {
    holder: Option<PlayerId>,
}
