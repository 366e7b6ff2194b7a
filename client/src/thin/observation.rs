//! Builds an observation of a scene and its views, and refuses whatever no match could show.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use phalanx_protocol::limits::STEP_VIEW_UNITS;
use phalanx_protocol::{Detail, Json, Scene, SeatView, View};
use phalanx_sim::limits::{MAP_SIDE, RADIUS};
use phalanx_sim::setup::{Map, TileRun};
use phalanx_sim::view::{
    Observation, ObservedEvent, ObservedKind, ObservedUnit, Remembered, Sighting,
};
use phalanx_sim::{Fx, PlayerId, StateHash, Vec2};
use serde::de::DeserializeOwned;

use crate::ClientError;

/// More components than any game shows. It bounds what is kept for each unit.
const DETAIL_NAMES: usize = 256;

/// An observation, and what it takes to apply the next view to it.
pub(super) struct ObservationBuilder {
    pub(super) observation: Observation,
    pub(super) hash: Option<StateHash>,
    /// The map at tick 0, from which a complete view starts.
    first_map: Map,
    /// The length, in world units, that a view's coordinates count in.
    grain: Fx,
    /// The names of details, which all units share.
    names: BTreeSet<Arc<str>>,
}

fn require(holds: bool, otherwise: &str) -> Result<(), ClientError> {
    holds
        .then_some(())
        .ok_or_else(|| ClientError::violation(otherwise))
}

fn parse(json: &Json) -> Result<serde_json::Value, ClientError> {
    json.parse()
        .map_err(|_| ClientError::violation("a game's value is no JSON"))
}

fn news<T: DeserializeOwned>(detail: &Detail) -> Result<Vec<T>, ClientError> {
    serde_json::from_str(detail.value.as_str())
        .map_err(|_| ClientError::violation("its news of the map is malformed"))
}

fn is_radius(length: Fx) -> bool {
    (Fx::ZERO..=Fx::int(RADIUS as i32)).contains(&length)
}

impl ObservationBuilder {
    pub(super) fn new(scene: &Scene, player: Option<PlayerId>) -> Result<Self, ClientError> {
        let one = Fx::ONE.to_bits().cast_unsigned();
        let side = Fx::int(MAP_SIDE as i32);
        let is_length = |length: &Fx| (Fx::ZERO..=side).contains(length);
        let mut obstacles = scene
            .obstacles
            .iter()
            .flat_map(|&(at, radius)| [at.x, at.y, radius]);
        require(
            one.is_multiple_of(scene.scale)
                && scene.tick_rate > 0
                && scene.kinds.iter().all(|kind| is_radius(kind.radius))
                && obstacles.all(|length| is_length(&length)),
            "its scene is impossible",
        )?;
        let kinds = scene.kinds.iter().map(|kind| {
            ObservedKind::new(&kind.name, kind.radius, kind.speed, kind.domain, kind.sight)
        });
        let mut observation = Observation::new(scene.map()?, scene.tick_rate);
        observation.player = player;
        observation.obstacles = scene.obstacles.clone();
        observation.kinds = kinds.collect();
        observation.rules = parse(&scene.rules)?;
        Ok(Self {
            first_map: observation.map.clone(),
            observation,
            hash: None,
            grain: Fx::from_bits((one / scene.scale).cast_signed()),
            names: BTreeSet::new(),
        })
    }

    pub(super) fn apply(&mut self, view: View, seats: &[SeatView]) -> Result<(), ClientError> {
        self.move_units(&view)?;
        let forgotten = view
            .details
            .iter()
            .filter(|it| it.name == Detail::FORGOTTEN);
        require(forgotten.count() <= 1, "it repeats its news of the map")?;
        for detail in &view.details {
            match detail.name.as_str() {
                Detail::TILES => self.set_tiles(news(detail)?)?,
                Detail::FORGOTTEN => self.forget(news(detail)?),
                Detail::REMEMBERED => self.remember(news(detail)?)?,
                _ => self.set(detail)?,
            }
        }
        let seen = &mut self.observation;
        seen.events.clear();
        for event in view.events {
            let event = ObservedEvent::new(event.tick, event.name, parse(&event.value)?);
            seen.events.push(event);
        }
        if let Some(status) = &view.status {
            seen.status = parse(status)?;
        }
        seen.teams = seats.iter().map(|seat| seat.team).collect();
        seen.minimap = view.minimap.or(seen.minimap.take());
        seen.tick = view.tick;
        seen.overview = view.overview;
        self.hash = view.hash;
        Ok(())
    }

    fn move_units(&mut self, view: &View) -> Result<(), ClientError> {
        if view.complete {
            self.observation.units.clear();
            self.observation.remembered.clear();
            self.observation.map = self.first_map.clone();
        }
        for id in &view.gone {
            self.observation.units.remove(id);
        }
        view.units.iter().try_for_each(|unit| self.add(unit))?;
        let size = self.observation.map.size();
        for step in view.moves()? {
            let unit = self.observation.units.get_mut(&step.id);
            let unit = unit.ok_or_else(|| ClientError::violation("it moves an unknown unit"))?;
            unit.position = shifted(unit.position, [step.x, step.y], self.grain, size)?;
        }
        Ok(())
    }

    fn add(&mut self, unit: &Sighting) -> Result<(), ClientError> {
        let seen = &mut self.observation;
        require(
            unit.id > 0 && seen.kind(unit.kind).is_some() && is_radius(unit.radius),
            "it shows an impossible unit",
        )?;
        let at = shifted(Vec2::ZERO, [unit.x, unit.y], self.grain, seen.map.size())?;
        let unit = ObservedUnit::new(unit.id, unit.player, unit.kind, at, unit.radius);
        seen.units.insert(unit.id, unit);
        let is_within = seen.units.len() <= STEP_VIEW_UNITS as usize;
        require(is_within, "it shows too many units")
    }

    fn set_tiles(&mut self, runs: Vec<TileRun>) -> Result<(), ClientError> {
        let map = &mut self.observation.map;
        for run in runs {
            require(map.fits(run), "it changes an impossible tile")?;
            run.tiles()
                .for_each(|(column, row)| map.set(column, row, run.terrain));
        }
        Ok(())
    }

    fn forget(&mut self, buildings: Vec<Remembered>) {
        let gone = HashSet::<Remembered>::from_iter(buildings);
        self.observation.remembered.retain(|it| !gone.contains(it));
    }

    fn remember(&mut self, buildings: Vec<Remembered>) -> Result<(), ClientError> {
        let seen = &mut self.observation;
        for building in buildings {
            let is_possible = seen.kind(building.kind).is_some() && is_radius(building.radius);
            require(is_possible, "it remembers an impossible building")?;
            shifted(
                Vec2::ZERO,
                [building.x, building.y],
                self.grain,
                seen.map.size(),
            )?;
            seen.remembered.push(building);
        }
        let is_within = seen.remembered.len() <= STEP_VIEW_UNITS as usize;
        require(is_within, "it remembers too many buildings")
    }

    fn set(&mut self, detail: &Detail) -> Result<(), ClientError> {
        let known = self.names.get(detail.name.as_str()).cloned();
        let name = known.unwrap_or_else(|| detail.name.as_str().into());
        self.names.insert(name.clone());
        let is_within = self.names.len() <= DETAIL_NAMES;
        require(is_within, "it shows too many details")?;
        let value = Arc::new(parse(&detail.value)?);
        for id in &detail.ids {
            let unit = self.observation.units.get_mut(id);
            let unit = unit.ok_or_else(|| ClientError::violation("it details an unknown unit"))?;
            unit.set_detail(&name, &value);
        }
        Ok(())
    }
}

/// Moves a position by so many grains. A unit at the map's edge may be rounded to just beyond it.
fn shifted(from: Vec2, by: [i32; 2], grain: Fx, size: Vec2) -> Result<Vec2, ClientError> {
    let wide = |length: Fx| i64::from(length.to_bits());
    let part = |from: Fx, by: i32, side: Fx| {
        let bits = wide(from) + i64::from(by) * wide(grain);
        let is_on_map = (0..=wide(side) + wide(grain)).contains(&bits);
        require(is_on_map, "it shows a unit off the map").map(|()| Fx::from_bits(bits as i32))
    };
    let x = part(from.x, by[0], size.x)?;
    let y = part(from.y, by[1], size.y)?;
    Ok(Vec2::new(x, y))
}
