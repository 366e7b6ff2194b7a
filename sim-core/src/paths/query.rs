//! Answers a game's questions about paths at once, apart from the scheduler and its caches.

use super::barrier;
use super::eikonal::TILE;
use super::field::{FIELD_STEPS, FlowField, Seed};
use super::graph::{Subsector, Tile, tile_of};
use super::guide::{Footing, Guide};
use super::route::{Home, Route};
use crate::setup::Domain;
use crate::world::Core;
use crate::{Body, Entity, Fx, Vec2};

/// Why a [`PathQuery`] has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// The entity is no unit, or is static, out of play or without speed.
    #[error("the unit can't move")]
    Immobile,
    /// No way leads there, as far as the unit's team knows.
    #[error("the point is out of reach")]
    OutOfReach,
    /// There is a way, but finding it takes more steps than the budget.
    #[error("the way is too long for the budget")]
    OverBudget,
}

/// Questions about the ways of one unit. Get one from [`Context::path`](crate::Context::path).
///
/// The answers are those that its march would go by: they heed its movement class, width and layers,
/// and what its team knows. They pay no heed to units that can move. Asking changes nothing, and
/// works from parallel systems.
///
/// ```
/// use phalanx_sim::{Context, Entity, Fx, Vec2};
///
/// /// The one of some units that would be at a point first.
/// fn quickest(context: &Context<'_>, units: &[Entity], point: Vec2) -> Option<Entity> {
///     let timed = |&unit| Some((context.path(unit).time_to(point).ok()?, unit));
///     units.iter().filter_map(timed).min().map(|(_, unit)| unit)
/// }
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct PathQuery<'a> {
    core: &'a Core,
    unit: Entity,
    budget: u32,
    range: Fx,
}

/// How a unit gets to a point.
enum Plan<'a> {
    /// In a straight line, over tiles of this weight.
    Straight {
        to: Vec2,
        weight: u32,
    },
    Routed(Box<Search<'a>>),
}

/// A route of the query's own, with the flow field of the subsector that was last asked for.
struct Search<'a> {
    guide: Guide<'a>,
    start: Footing,
    home: Home,
    /// The point, or the middle of the tile that is nearest to it.
    end: Vec2,
    route: Route,
    field: FlowField,
    budget: u32,
}

impl<'a> PathQuery<'a> {
    /// The budget of a query that names none. It reaches about 700 tiles over open ground.
    pub const USUAL_BUDGET: u32 = 32_768;

    pub(crate) fn new(core: &'a Core, unit: Entity) -> Self {
        Self {
            core,
            unit,
            budget: Self::USUAL_BUDGET,
            range: Fx::ZERO,
        }
    }

    /// The most work that one answer may take. It is counted in steps of about 50 ns and not in
    /// time, so every machine gives the same answer.
    pub fn budget(self, steps: u32) -> Self {
        Self {
            budget: steps,
            ..self
        }
    }

    /// Counts the unit as there once it is within this range of the point. Use it for a point that
    /// nobody can stand on, such as the middle of a building or of a tree. The way leads to the side
    /// that faces the unit, or if none does, as near to the point as it can.
    pub fn within(self, range: Fx) -> Self {
        let range = range.clamp(Fx::ZERO, Body::LARGEST);
        Self { range, ..self }
    }

    /// Whether any way leads to a point. It needs no search, so it has no budget.
    pub fn can_reach(&self, to: Vec2) -> bool {
        self.body().and_then(|body| self.plan(body, to)).is_ok()
    }

    /// The seconds that the quickest way takes, without the time to turn and to gain speed.
    ///
    /// # Errors
    /// If the unit can't move, there is no way, or the budget is spent.
    pub fn time_to(&self, to: Vec2) -> Result<Fx, PathError> {
        let body = self.body()?;
        let cost = match self.plan(body, to)? {
            Plan::Straight { to, weight } => body.position.distance(to).wide() * i64::from(weight),
            Plan::Routed(mut search) => {
                let Footing {
                    tile, subsector, ..
                } = search.start;
                let slope = search.field_of(subsector)?.slope(tile);
                let cost = slope.ok_or(PathError::OutOfReach)?.cost;
                i64::from(cost) * self.core.terrain.map().tile_size().wide()
            }
        };
        let length = i128::from(cost / i64::from(TILE));
        let speed = i128::from(self.core.speed_of(body).wide());
        Ok(Fx::saturating(
            ((length << 16) / speed).min(i64::MAX.into()) as i64,
        ))
    }

    /// The corners of the quickest way, and last its end. The unit can walk straight from each to
    /// the next.
    ///
    /// # Errors
    /// If the unit can't move, there is no way, or the budget is spent.
    pub fn way_to(&self, to: Vec2) -> Result<Vec<Vec2>, PathError> {
        match self.plan(self.body()?, to)? {
            Plan::Straight { to, .. } => Ok(vec![to]),
            Plan::Routed(mut search) => search.corners(),
        }
    }

    /// The first building to destroy if buildings cut the unit off from a point, on the way that leads
    /// through the fewest. Only those count that its team knows of, and that pass a test.
    ///
    /// There is none if the point is in reach, or if destroying buildings would not help. It looks at
    /// the 256 that are nearest to the unit or the point, which can take as long as 8,000 steps.
    pub fn barrier(&self, to: Vec2, is_breakable: impl Fn(&Body) -> bool) -> Option<Entity> {
        let body = self.body().ok()?;
        let guide = self.core.guide(body)?;
        let to = self.core.terrain.map().clamp(to);
        barrier::first(self.core.path_sources(), guide, body, to, is_breakable)
    }

    fn body(&self) -> Result<&'a Body, PathError> {
        let core = self.core;
        let can_move = |body: &&Body| {
            body.is_active()
                && core.kinds.of(body).domain != Domain::Static
                && core.speed_of(body) > Fx::ZERO
        };
        let body = core.space.get(self.unit).filter(can_move);
        body.ok_or(PathError::Immobile)
    }

    fn plan(&self, body: &Body, to: Vec2) -> Result<Plan<'a>, PathError> {
        let map = self.core.terrain.map();
        let centre = map.clamp(to);
        if !centre.is_within(self.range + Fx::STEP * 2, to) {
            return Err(PathError::OutOfReach);
        }
        let to = map.clamp(to + (body.position - to).at_most(self.range));
        let guide = self.core.guide(body);
        let Some(guide) = guide.filter(|_| to != body.position) else {
            return Ok(Plan::Straight { to, weight: TILE });
        };
        let here = guide.spot_at(body.position);
        if let Some(weight) = guide.graph.quickest_line(here, guide.spot_at(to)) {
            return Ok(Plan::Straight { to, weight });
        }
        let start = guide.footing(body.position, tile_of(here));
        let start = start.ok_or(PathError::OutOfReach)?;
        let on_point = guide.landing(self.core.path_sources(), start.island, to, body.radius);
        let anywhere = || {
            let range = self.range + guide.slack(body.radius);
            let landing = guide.nearest_within(start.island, centre, range);
            landing.filter(|_| self.range > Fx::ZERO)
        };
        let landing = on_point.or_else(anywhere).ok_or(PathError::OutOfReach)?;
        let is_at_point = landing == tile_of(guide.spot_at(to));
        Ok(Plan::Routed(Box::new(Search {
            guide,
            start,
            home: Home::at(guide.graph, landing),
            end: if is_at_point {
                to
            } else {
                guide.point_of(landing)
            },
            route: Route::default(),
            field: FlowField::default(),
            budget: self.budget,
        })))
    }
}

impl Search<'_> {
    fn spend(&mut self, steps: u32) -> Result<(), PathError> {
        self.budget = self
            .budget
            .checked_sub(steps)
            .ok_or(PathError::OverBudget)?;
        Ok(())
    }

    fn field_of(&mut self, subsector: Subsector) -> Result<&FlowField, PathError> {
        let graph = self.guide.graph;
        if !self.route.has_begun() {
            let steps = self.route.begin(graph, self.home);
            self.spend(steps)?;
        }
        if !self.route.reach(graph, subsector, &mut self.budget) {
            return Err(PathError::OverBudget);
        }
        self.spend(FIELD_STEPS)?;
        let seed = Seed::new(graph, &self.route, subsector, self.home);
        self.field.set_seed(seed);
        self.field.fill();
        Ok(&self.field)
    }

    /// Walks down the fields, and keeps the tiles at which the way bends or its weight changes.
    fn corners(&mut self) -> Result<Vec<Vec2>, PathError> {
        let guide = self.guide;
        let spot = |tile| guide.spot_at(guide.point_of(tile));
        let mut corners = Vec::new();
        let mut tile = self.start.tile;
        let mut anchor = tile;
        let mut filled = None;
        let mut owed = (0, 0);
        while tile != self.home.tile {
            let (subsector, _) = guide.graph.locate(tile).ok_or(PathError::OutOfReach)?;
            if filled.replace(subsector) != Some(subsector) {
                self.field_of(subsector)?;
            }
            let slope = self.field.slope(tile).ok_or(PathError::OutOfReach)?;
            let next = step_down(tile, slope.fall, &mut owed);
            // Trying the line from the last corner takes longer as that line grows.
            self.spend(1 + (anchor.0.abs_diff(next.0) + anchor.1.abs_diff(next.1)) / 64)?;
            if anchor != tile && guide.graph.even_line(spot(anchor), spot(next)).is_none() {
                anchor = tile;
                corners.push(guide.point_of(tile));
            }
            tile = next;
        }
        if !guide.graph.sees(spot(anchor), guide.spot_at(self.end)) {
            corners.push(guide.point_of(tile));
        }
        corners.push(self.end);
        corners.dedup();
        Ok(corners)
    }
}

/// The next tile along one axis, which always costs less. `owed` carries the rest of the slope from
/// step to step, so that together they follow it.
fn step_down((x, y): Tile, (right, down): (i32, i32), owed: &mut (i32, i32)) -> Tile {
    let whole = right.abs() + down.abs();
    owed.0 = if right == 0 { 0 } else { owed.0 + right.abs() };
    owed.1 = if down == 0 { 0 } else { owed.1 + down.abs() };
    if down == 0 || right != 0 && owed.0 >= owed.1 {
        owed.0 -= whole;
        (x + right.signum(), y)
    } else {
        owed.1 -= whole;
        (x, y + down.signum())
    }
}
