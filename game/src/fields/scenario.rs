//! The teams, economy, zones and victory conditions of a scenario.

use std::collections::BTreeSet;

use phalanx_sim::setup::{Field, Setup};
use phalanx_sim::{Fx, PlayerId, State, Vec2, limits::ENTITIES};
use serde::Deserialize;

use super::{amount, up_to, within};
use crate::limits;

/// `teams`: lists of allies. A player in none is a team alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, State, Deserialize)]
#[serde(transparent)]
pub struct Teams(pub Vec<Vec<PlayerId>>);

impl Teams {
    /// The listed teams, and then a team for each player who is in none.
    pub(crate) fn complete(setup: &Setup) -> Vec<Vec<PlayerId>> {
        let Self(mut teams) = setup.fields.get().unwrap_or_default();
        let listed: BTreeSet<PlayerId> = teams.iter().flatten().copied().collect();
        let alone = (0..setup.players)
            .map(PlayerId)
            .filter(|player| !listed.contains(player));
        teams.extend(alone.map(|player| vec![player]));
        teams
    }
}

impl Field for Teams {
    const NAME: &'static str = "teams";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        if self.0.iter().any(Vec::is_empty) {
            return Err("a team in teams has no players".into());
        }
        let mut listed = BTreeSet::new();
        let last = setup.players.saturating_sub(1);
        for player in self.0.iter().flatten() {
            within("a player in teams", player.0, 0, last)?;
            if !listed.insert(player) {
                return Err(format!("player {player} is in teams twice"));
            }
        }
        Ok(())
    }
}

/// `economy`: what each player starts with, earns and may own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Economy {
    /// The funds that each player starts with.
    pub funds: u32,
    /// The funds that each player earns in a second, besides what buildings and zones earn.
    pub income: u32,
    /// The most units and buildings, with those in production. The scenario's spawns may pass it.
    pub unit_cap: u32,
}

impl Default for Economy {
    fn default() -> Self {
        Self {
            funds: 0,
            income: 0,
            unit_cap: 1000,
        }
    }
}

impl Field for Economy {
    const NAME: &'static str = "economy";

    fn check(&self, _setup: &Setup) -> Result<(), String> {
        amount("funds", self.funds)?;
        amount("income", self.income)?;
        within("unit_cap", self.unit_cap, 0, ENTITIES)
    }
}

/// `zones`: the capture zones.
#[derive(Clone, Debug, Default, PartialEq, Eq, State, Deserialize)]
#[serde(transparent)]
pub struct Zones(pub Vec<ZoneSite>);

/// A disc that a team takes by being the only one with ground units in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ZoneSite {
    /// The zone's centre.
    pub at: Vec2,
    /// The zone's radius.
    #[serde(default = "usual_radius")]
    pub radius: Fx,
    /// How long a team takes to capture the zone.
    #[serde(default = "usual_capture_time")]
    pub capture_time: Fx,
    /// The funds each second for each player of the team that holds it.
    #[serde(default)]
    pub income: u32,
    /// The score each second for each player of the team that holds it.
    #[serde(default)]
    pub score: u32,
}

fn usual_radius() -> Fx {
    Fx::int(6)
}

fn usual_capture_time() -> Fx {
    Fx::int(5)
}

impl ZoneSite {
    /// A zone of the usual size and capture time, which earns nothing.
    pub fn new(at: Vec2) -> Self {
        Self {
            at,
            radius: usual_radius(),
            capture_time: usual_capture_time(),
            income: 0,
            score: 0,
        }
    }

    fn check(&self, setup: &Setup) -> Result<(), String> {
        crate::ground::on_map("at", self.at, setup)?;
        let widest = Fx::int(limits::ZONE_RADIUS as i32);
        within("radius", self.radius, Fx::ratio(1, 2), widest)?;
        up_to("capture_time", self.capture_time, limits::SECONDS)?;
        amount("income", self.income)?;
        amount("score", self.score)
    }
}

impl Field for Zones {
    const NAME: &'static str = "zones";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        within("the number of zones", self.0.len(), 0, limits::ZONES)?;
        let spawned = setup.spawns.iter().map(|spawn| u64::from(spawn.count));
        let entities = spawned.sum::<u64>() + (setup.obstacles.len() + self.0.len()) as u64;
        if !self.0.is_empty() && entities > u64::from(setup.max_entities) {
            return Err(format!(
                "with its zones the scenario has {entities} entities, which is over max_entities"
            ));
        }
        let mut zones = self.0.iter().enumerate();
        zones.try_for_each(|(number, zone)| {
            zone.check(setup)
                .map_err(|fault| format!("zone {number}: {fault}"))
        })
    }
}

/// `victory`: the ways to win. With it, the last team that is not out wins too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Victory {
    /// What a player must keep, or else be eliminated.
    pub elimination: Option<Elimination>,
    /// A team wins by holding so many zones.
    pub zones: Option<u32>,
    /// How long the team must hold those zones without a break.
    pub hold_time: Fx,
    /// After so many whole seconds the team with the highest score wins.
    pub time_limit: Option<u32>,
}

/// What a player must keep to stay in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[non_exhaustive]
pub enum Elimination {
    /// Any unit or building.
    Units,
    /// Any building, finished or not.
    Buildings,
}

impl Field for Victory {
    const NAME: &'static str = "victory";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        if self.elimination.is_none() && self.zones.is_none() && self.time_limit.is_none() {
            return Err("victory needs at least one of elimination, zones and time_limit".into());
        }
        let Zones(zones) = setup.fields.get().unwrap_or_default();
        if let Some(needed) = self.zones
            && (needed == 0 || needed as usize > zones.len())
        {
            return Err(format!(
                "victory asks for {needed} zones, but the scenario has {}",
                zones.len()
            ));
        }
        if self.elimination.is_some() && Teams::complete(setup).len() < 2 {
            return Err("victory by elimination needs two teams or more".into());
        }
        up_to("hold_time", self.hold_time, limits::SECONDS)?;
        let time_limit = self.time_limit.unwrap_or(1);
        within("time_limit", time_limit, 1, limits::TIME_LIMIT)
    }
}
