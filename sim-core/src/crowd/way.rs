//! Which way a marching unit goes: straight where no other way is quicker, else down its subsector's
//! flow field.

use super::Scene;
use super::direction::{direction_of, dot};
use super::standing::{on_own_side, to_occupied_edge};
use crate::body::Mode;
use crate::paths::{
    FieldKey, Guide, PortalGraph, Requests, RouteKey, SectorId, TILE, Tile, tile_of, weight_for,
};
use crate::{Body, Fx, Vec2};

/// A door has walls within so many of a unit's radii on both sides.
const DOOR_RADII: i32 = 6;
/// A passage, in which a blob has no room to grow, has walls within so many radii on both sides.
const PASSAGE_RADII: i32 = 10;
/// The most tiles between where paths end and a target that a unit still walks up to.
const APPROACH: i32 = 16;
/// On mixed terrain a longer line is rarely even, so a unit on a flow field doesn't try it.
const LONGEST_MIXED_LINE: i32 = 64;
/// The most tiles of a short step.
const SHORT_STEP: i32 = 12;

/// How a unit gets on toward its goal from where it stands.
#[derive(Clone, Copy)]
pub(super) enum Way {
    /// In a straight line to the place where it will stop. `seen` if that is the goal, in plain sight.
    Straight { end: Vec2, seen: bool },
    /// In a straight line toward a goal that standing units occupy, whose edge is so far away.
    Occupied { distance: Fx },
    /// Along a field.
    Flow(Course),
    /// Its field is not ready.
    Waiting,
    /// There is no ground near it that paths know: it is stranded, inside an obstacle, or too wide
    /// for where it is.
    Lost,
}

impl Way {
    pub fn mode(&self) -> Mode {
        match self {
            Self::Straight { seen: true, .. } => Mode::Direct,
            _ => Mode::Routed,
        }
    }

    /// The point at which a straight way ends.
    pub fn end(&self, target: Vec2) -> Option<Vec2> {
        match *self {
            Self::Straight { end, .. } => Some(end),
            Self::Occupied { .. } => Some(target),
            _ => None,
        }
    }

    /// The course that it gives, unless the unit has to wait for one.
    #[inline(always)]
    pub fn course(&self, scene: &Scene<'_>, body: &Body, target: Vec2) -> Option<Course> {
        let straight = |end: Vec2, stretch: &dyn Fn(Fx) -> Fx| {
            let (ahead, distance) = direction_of((end - body.position).wide());
            let stretch = stretch(Fx::saturating(distance));
            let weight = weight_under(scene, body);
            Course::new(ahead, distance as u64, weight, stretch, end)
        };
        Some(match *self {
            Self::Straight { end, seen: true } => {
                // No flockmate bends the way of a lone unit.
                let is_lone = scene.goals.marching_to(body.goal) == 1;
                straight(end, &|distance| distance / if is_lone { 2 } else { 4 })
            }
            Self::Straight { end, seen: false } => straight(end, &|_| Fx::ZERO),
            Self::Occupied { distance } => Course {
                distance: distance.wide() as u64,
                ..straight(target, &|whole| (distance + whole) / 8)
            },
            Self::Flow(course) => course,
            Self::Lost => straight(target, &|_| scene.core.step_of(body) * 4),
            Self::Waiting => return None,
        })
    }
}

/// Where a unit heads, and how far it has to go.
#[derive(Clone, Copy)]
pub(super) struct Course {
    pub ahead: [i64; 2],
    /// About the distance left by path, in `Fx` bits.
    pub distance: u64,
    /// The distance that would take as long at the unit's own speed. It falls all along the way.
    pub effort: u64,
    /// How far the direction holds.
    pub stretch: Fx,
    /// The nearest to the goal that it leads.
    pub end: Vec2,
}

impl Course {
    /// A course over ground that is all like the unit's own, which has this weight.
    #[inline]
    pub fn new(ahead: [i64; 2], distance: u64, weight: u32, stretch: Fx, end: Vec2) -> Self {
        Self {
            ahead,
            distance,
            effort: distance * u64::from(weight) / u64::from(TILE),
            stretch,
            end,
        }
    }
}

#[inline]
pub(super) fn direction(offset: Vec2) -> [i64; 2] {
    direction_of(offset.wide()).0
}

/// The weight of the ground that a unit stands on.
#[inline]
pub(super) fn weight_under(scene: &Scene<'_>, body: &Body) -> u32 {
    let factor = scene.core.speed_factor(body);
    if factor == Fx::ONE {
        TILE
    } else {
        weight_for(factor).into()
    }
}

pub(super) fn find(scene: &Scene<'_>, body: &Body, target: Vec2, requests: &mut Requests) -> Way {
    let straight = Way::Straight {
        end: target,
        seen: true,
    };
    if is_short_step(scene, body, target) {
        return straight;
    }
    let Some(guide) = scene.core.tolled_guide(body) else {
        return straight;
    };
    let graph = guide.graph;
    let tile_size = scene.map.tile_size();
    let here = guide.spot_at(body.position);
    let there = guide.spot_at(target);
    let direct = body.mode == Mode::Direct;
    if direct && graph.quickest_line(here, there).is_some() {
        return straight;
    }
    if graph.is_taken(tile_of(there))
        && let Some(distance) = to_occupied_edge(guide, body, target)
    {
        return Way::Occupied { distance };
    }
    let Some(footing) = guide.footing(body.position, tile_of(here)) else {
        return Way::Lost;
    };
    let footing = on_own_side(scene, guide, body, footing);
    let tile = footing.tile;
    let key = FieldKey {
        route: RouteKey {
            player: body.player,
            survey: guide.survey,
            island: footing.island,
            target: tile_of(there),
        },
        room: footing.subsector,
    };
    let (field, ask) = scene.core.paths.scheduler.field(&key, scene.tick);
    // Until it gets a field that would only lead round units, it walks on.
    let is_detour = field.is_none()
        && scene
            .core
            .paths
            .is_straight_but_for_tolls(guide.survey, here, there);
    if ask {
        requests.ask(key, is_detour);
    }
    if is_detour {
        return straight;
    }
    let Some((home, slope)) = field.and_then(|field| Some((field.home(), field.slope(tile)?)))
    else {
        return Way::Waiting;
    };
    let mut end = target;
    if home != key.route.target {
        end = guide.point_of(home);
        if let Some(way) = approach(guide, body, target, end, slope.weight) {
            return way;
        }
    }
    if tile == home {
        return Way::Straight { end, seen: false };
    }

    // From where it stands in the tile, or a unit that is slow to cross one would seem to be stuck.
    let downhill = direction_of([slope.fall.0.into(), slope.fall.1.into()]).0;
    let to_centre = dot((guide.centre_of(tile) - body.position).wide(), downhill);
    let cost = u64::from(slope.cost) * tile_size.wide() as u64;
    let cost = cost.saturating_add_signed(to_centre * i64::from(slope.weight));
    let effort = cost / u64::from(TILE);
    let mut course = Course {
        ahead: downhill,
        distance: effort,
        effort,
        stretch: tile_size * 3 / 2,
        end,
    };
    if graph.is_weighted() {
        let beeline = direction_of((end - body.position).wide()).1 as u64;
        course.distance = beeline.max(cost / u64::from(slope.weight));
        // No straight line takes over from quick ground to a goal on slow, and the unit would overshoot.
        if body.position.is_within(tile_size * 3, end) {
            course.stretch = tile_size / 2;
        }
    }
    if tile != tile_of(here) || !graph.is_open_around(tile) {
        // Beside a wall it goes from centre to centre, which never aims its disc at a corner.
        let mut next = next_tile(graph, tile, slope.fall);
        // The middle of a taken tile is out of reach, so it heads for the tile after that.
        if graph.is_taken(next) && SectorId::of(next) == footing.subsector.sector {
            let onward = field.and_then(|field| field.slope(next));
            next = onward.map_or(next, |onward| next_tile(graph, next, onward.fall));
        }
        course.ahead = direction(guide.point_of(next) - body.position);
        course.stretch = tile_size / 2;
        return Way::Flow(course);
    }
    // Only a path that is hardly longer than the straight line can be one.
    let distance = course.distance;
    let shortened = Fx::saturating((distance - distance / 12) as i64) - tile_size * 2;
    let is_too_long =
        shortened > tile_size * LONGEST_MIXED_LINE && scene.core.paths.is_mixed(guide.survey);
    if !direct
        && !is_too_long
        && !body.position.is_within(shortened, target)
        && graph.quickest_line(here, there).is_some()
    {
        return straight;
    }
    Way::Flow(course)
}

/// Whether a lone unit can walk straight to a near target, and has not been stopped on that way. It
/// neither heeds nor causes tolls then, or a battle would need a flow field for every step into a firing line.
#[inline]
pub(super) fn is_short_step(scene: &Scene<'_>, body: &Body, target: Vec2) -> bool {
    body.mode == Mode::Direct
        && body
            .position
            .is_within(scene.map.tile_size() * SHORT_STEP, target)
        && !body.progress.has_been_stopped()
        && scene.goals.marching_to(body.goal) == 1
        && scene.core.guide(body).is_none_or(|guide| {
            let [here, there] = [body.position, target].map(|it| guide.spot_at(it));
            guide.graph.quickest_line(here, there).is_some()
        })
}

/// The way to a target that paths end short of, from whichever side the unit is on: one that is under
/// a static body, or too close to a wall for the unit's square.
fn approach(guide: Guide<'_>, body: &Body, target: Vec2, home: Vec2, weight: u32) -> Option<Way> {
    let walls = guide.walls;
    let tile_size = walls.map.tile_size();
    // An obstacle takes every tile that it touches, though most of such a tile may be free.
    let range = home.distance(target) + tile_size * 3 / 2;
    let offset = body.position - target;
    // Ground that a unit could stand on is cut off, and no gap on the way there fits it.
    let is_cut_off = guide.graph.is_open(tile_of(guide.spot_at(target)));
    if range > tile_size * APPROACH || !walls.is_free(target) || is_cut_off {
        return None;
    }
    if body.position.is_within(range + tile_size / 2, target) {
        return walls
            .is_in_reach(body.position, target)
            .then_some(Way::Straight {
                end: target,
                seen: false,
            });
    }
    let end = target + offset.with_length(range);
    let distance = body.position.distance(end);
    let line = guide
        .graph
        .quickest_line(guide.spot_at(body.position), guide.spot_at(end));
    (line.is_some() && walls.is_in_reach(end, target)).then(|| {
        let left = (distance + tile_size).wide() as u64;
        let stretch = (distance / 4).max(tile_size / 2);
        Way::Flow(Course::new(direction(-offset), left, weight, stretch, end))
    })
}

/// Whether a line meets no wall or static body. All are clear for a unit that flies.
pub(super) fn is_clear(scene: &Scene<'_>, body: &Body, from: Vec2, to: Vec2) -> bool {
    let guide = scene.core.thin_guide(body);
    guide.is_none_or(|guide| guide.sees(from, to))
}

/// Whether any way leads from where a unit stands to a point.
pub(super) fn leads_to(scene: &Scene<'_>, body: &Body, target: Vec2) -> bool {
    scene.core.guide(body).is_none_or(|guide| {
        let footing = guide.footing(body.position, tile_of(guide.spot_at(body.position)));
        footing.is_some_and(|it| {
            let sources = scene.core.path_sources();
            let landing = guide.landing(sources, it.island, target, body.radius);
            landing.is_some()
        })
    })
}

/// Whether the straight line from a unit to a point is clear, and leads through no door or passage.
pub(super) fn is_roomy(scene: &Scene<'_>, body: &Body, end: Vec2) -> bool {
    let from = body.position;
    let sees = |from, to| is_clear(scene, body, from, to);
    let is_free = |aside: Vec2| sees(from, from + aside) && sees(from + aside, end + aside);
    let right = Vec2::new(from.y - end.y, end.x - from.x).with_length(body.radius * DOOR_RADII);
    sees(from, end) && (is_free(right) || is_free(-right))
}

/// Whether the walls on both sides of a unit make a passage.
pub(super) fn is_narrow(scene: &Scene<'_>, body: &Body, [x, y]: [i64; 2]) -> bool {
    let right = Vec2::narrow([-y, x]).with_length(body.radius * PASSAGE_RADII);
    let is_free = |aside| is_clear(scene, body, body.position, body.position + aside);
    !is_free(right) && !is_free(-right)
}

/// The neighbour down the slope: a diagonal one if the slope is about diagonal and that is passable.
fn next_tile(graph: &PortalGraph, (x, y): Tile, (right, down): (i32, i32)) -> Tile {
    let is_free = |tile| graph.is_open(tile) && !graph.is_barred(tile);
    let diagonal = (x + right.signum(), y + down.signum());
    if 2 * right.abs().min(down.abs()) > right.abs().max(down.abs()) && is_free(diagonal) {
        diagonal
    } else if right.abs() >= down.abs() {
        (diagonal.0, y)
    } else {
        (x, diagonal.1)
    }
}
