//! What a picture takes from views: the map as it is now, facings, and what one team sees and remembers.
//!
//! A [`Figure`]'s encoding is fixed, so it has none of this. A view has, and every module gives views.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_protocol::{Detail, Look, Scene, View};
use phalanx_replay::{Figure, RulesError, Simulation, Spectator};
use phalanx_sim::setup::{Map, TileRun};
use phalanx_sim::view::{FACING, Remembered};
use phalanx_sim::{Entity, PlayerId};
use serde::de::DeserializeOwned;
use tiny_skia::{Point, Rect};

use crate::cli::Failure;

/// Left, top, right and bottom, in whole world units.
type Area = [i32; 4];

/// What is known at the pictured tick, to one player's team or to a spectator.
pub(super) struct Knowledge {
    pub(super) map: Map,
    /// The buildings that the team knows of and does not see.
    pub(super) remembered: Vec<Remembered>,
    /// In degrees.
    facings: BTreeMap<Entity, f32>,
    /// The units that the team sees. A spectator sees all, and needs no list.
    seen: Option<BTreeSet<Entity>>,
}

impl Knowledge {
    /// Without a `frame` it is of the whole map.
    pub(super) fn gather(
        simulation: &dyn Simulation,
        scene: &Scene,
        player: Option<PlayerId>,
        frame: Option<Rect>,
    ) -> Result<Self, Failure> {
        let map = scene.map().map_err(Failure::usage)?;
        let whole = [0, 0, map.size().x.floor() + 1, map.size().y.floor() + 1];
        let mut areas = vec![frame.map_or(whole, area_around)];
        let mut knowledge = Self {
            map,
            remembered: Vec::new(),
            facings: BTreeMap::new(),
            seen: player.map(|_| BTreeSet::new()),
        };
        while let Some(area) = areas.pop() {
            let mut spectator = Spectator::default();
            spectator.restart(player);
            let view = simulation.show(&mut spectator, Look::new(Some(area), None, false))?;
            knowledge.note(&view, &spectator)?;
            // A view of too many units lists none. A spectator loses only the facings of mere dots.
            if view.overview.is_some() && player.is_some() {
                areas.extend(halves(area).into_iter().flatten());
            }
        }
        Ok(knowledge)
    }

    /// Whether a body belongs in the picture. Obstacles are no secret.
    pub(super) fn shows(&self, figure: &Figure) -> bool {
        let is_seen = |seen: &BTreeSet<_>| seen.contains(&figure.entity);
        figure.domain.is_none() || self.seen.as_ref().is_none_or(is_seen)
    }

    /// The direction that a unit faces, of length 1, if it has a facing.
    pub(super) fn facing(&self, unit: Entity) -> Option<Point> {
        let (down, right) = self.facings.get(&unit)?.to_radians().sin_cos();
        Some(Point::from_xy(right, down))
    }

    fn note(&mut self, view: &View, spectator: &Spectator) -> Result<(), RulesError> {
        if let Some(seen) = &mut self.seen {
            seen.extend(view.units.iter().filter_map(|it| spectator.entity(it.id)));
        }
        for detail in &view.details {
            match detail.name.as_str() {
                FACING => {
                    let degrees: f32 = value_of(detail)?;
                    let units = detail.ids.iter().filter_map(|&id| spectator.entity(id));
                    self.facings.extend(units.map(|unit| (unit, degrees)));
                }
                Detail::TILES => self.lay(&value_of::<Vec<_>>(detail)?)?,
                Detail::REMEMBERED => self.remembered.extend(value_of::<Vec<_>>(detail)?),
                _ => {}
            }
        }
        Ok(())
    }

    fn lay(&mut self, runs: &[TileRun]) -> Result<(), RulesError> {
        for run in runs {
            if usize::from(run.terrain.0) >= self.map.terrains().len() {
                let cause = format!("a view has terrain {}, which the map lacks", run.terrain.0);
                return Err(RulesError::Module(cause));
            }
            for column in run.column..run.column.saturating_add(run.length.into()) {
                self.map.set(column, run.row, run.terrain);
            }
        }
        Ok(())
    }
}

/// Only a faulty module makes this fail.
fn value_of<T: DeserializeOwned>(detail: &Detail) -> Result<T, RulesError> {
    serde_json::from_str(detail.value.as_str())
        .map_err(|cause| RulesError::Module(format!("a view's {:?}: {cause}", detail.name)))
}

fn area_around(frame: Rect) -> Area {
    let [left, top] = [frame.left(), frame.top()].map(f32::floor);
    let [right, bottom] = [frame.right(), frame.bottom()].map(f32::ceil);
    [left, top, right, bottom].map(|side| side as i32)
}

/// An area cut across its longer side, unless it is a single square.
fn halves([left, top, right, bottom]: Area) -> Option<[Area; 2]> {
    let x = left.midpoint(right);
    let y = top.midpoint(bottom);
    if right - left > bottom - top {
        Some([[left, top, x, bottom], [x, top, right, bottom]])
    } else {
        (y > top).then_some([[left, top, right, y], [left, y, right, bottom]])
    }
}
