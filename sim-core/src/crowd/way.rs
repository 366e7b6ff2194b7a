//! Which way a marching unit goes: straight where the line is clear, else down its subsector's flow
//! field.

use super::Scene;
use super::direction::{direction_of, dot};
use crate::body::Mode;
use crate::paths::{FieldKey, PortalGraph, RouteKey, Subsector, Tile, tile_of};
use crate::setup::{Domain, Map};
use crate::terrain::{ring, slide};
use crate::{Body, Fx, Vec2};

/// A door has walls within so many of a unit's radii on both sides.
const DOOR_RADII: i32 = 6;
/// A passage in which crowds that meet must take turns has walls within so many radii on both
/// sides.
const PASSAGE_RADII: i32 = 10;
/// The most tiles between where paths end and a target that a unit still walks up to.
const APPROACH: i32 = 16;

/// How a unit gets on toward its goal from where it stands.
#[derive(Clone, Copy)]
pub(super) enum Way {
    /// In a straight line to the place where it will stop. `seen` if that is the goal, in plain sight.
    Straight { end: Vec2, seen: bool },
    /// Along a field.
    Flow(Course),
    /// Its field is not ready.
    Waiting,
    /// There is no ground near it that paths know: it is inside an obstacle, or too wide for where it is.
    Lost,
}

/// Where a unit heads, and how far it has to go.
#[derive(Clone, Copy)]
pub(super) struct Course {
    pub ahead: [i64; 2],
    /// The distance left by path, in `Fx` bits.
    pub distance: u64,
    /// How far the direction holds.
    pub stretch: Fx,
    /// The nearest to the goal that it leads.
    pub end: Vec2,
}

impl Course {
    #[inline]
    pub fn new(toward: Vec2, distance: u64, stretch: Fx, end: Vec2) -> Self {
        let (ahead, _) = direction_of(toward.wide());
        Self {
            ahead,
            distance,
            stretch,
            end,
        }
    }
}

/// The graph that a unit would follow if it had this radius, with its number. One that flies has none.
fn graph_for<'a>(scene: &Scene<'a>, body: &Body, radius: Fx) -> Option<(u8, &'a PortalGraph)> {
    let graph = scene.paths.graph_for(scene.map, radius);
    graph.filter(|_| scene.kinds.of(body).domain == Domain::Ground)
}

pub(super) fn find(
    scene: &Scene<'_>,
    body: &Body,
    target: Vec2,
    requests: &mut Vec<FieldKey>,
) -> Way {
    let map = scene.map;
    let straight = Way::Straight {
        end: target,
        seen: true,
    };
    let Some((number, graph)) = graph_for(scene, body, body.radius) else {
        return straight;
    };
    let here = graph.spot_at(map, body.position);
    let there = graph.spot_at(map, target);
    let direct = body.mode == Mode::Direct;
    if direct && graph.sees(here, there) {
        return straight;
    }
    let Some((tile, (subsector, island))) = footing(graph, map, body.position, tile_of(here))
    else {
        return Way::Lost;
    };
    let key = FieldKey {
        route: RouteKey {
            player: body.player,
            survey: number,
            island,
            target: tile_of(there),
        },
        room: subsector,
    };
    let (field, ask) = scene.paths.scheduler.field(&key, scene.tick);
    if ask && requests.last() != Some(&key) {
        requests.push(key);
    }
    let Some((home, slope)) = field.and_then(|field| Some((field.home(), field.slope(tile)?)))
    else {
        return Way::Waiting;
    };
    let mut end = target;
    if home != key.route.target {
        end = graph.centre_of(map, home);
        if let Some(way) = approach(graph, map, body, target, end) {
            return way;
        }
    }
    if tile == home {
        return Way::Straight { end, seen: false };
    }

    // From where it stands in the tile, or a unit that is slow to cross one would seem to be stuck.
    let downhill = direction_of([slope.fall.0.into(), slope.fall.1.into()]).0;
    let to_centre = graph.centre_of(map, tile) - body.position;
    let distance = ((u128::from(slope.distance) * map.tile_size().wide() as u128) >> 16) as u64;
    let distance = distance.saturating_add_signed(dot(to_centre.wide(), downhill));
    if tile != tile_of(here) || !graph.is_open_around(tile) {
        // Beside a wall it goes from centre to centre, which never aims its disc at a corner.
        let toward = graph.centre_of(map, next_tile(graph, tile, slope.fall)) - body.position;
        return Way::Flow(Course::new(toward, distance, map.tile_size() / 2, end));
    }
    // Only a path that is hardly longer than the straight line can be one.
    let shortened = Fx::saturating((distance - distance / 12) as i64) - map.tile_size() * 2;
    if !direct && !body.position.is_within(shortened, target) && graph.sees(here, there) {
        return straight;
    }
    let toward = Vec2::int(slope.fall.0, slope.fall.1);
    Way::Flow(Course::new(toward, distance, map.tile_size() * 3 / 2, end))
}

/// The way to a target that paths end short of, from whichever side the unit is on: one that is under
/// a static body, or too close to a wall for the unit's square.
fn approach(graph: &PortalGraph, map: &Map, body: &Body, target: Vec2, home: Vec2) -> Option<Way> {
    // An obstacle takes every tile that it touches, though most of such a tile may be free.
    let range = home.distance(target) + map.tile_size() * 3 / 2;
    let offset = body.position - target;
    if range > map.tile_size() * APPROACH || !map.is_free(target) {
        return None;
    }
    if body.position.is_within(range + map.tile_size() / 2, target) {
        return is_in_reach(map, body.position, target).then_some(Way::Straight {
            end: target,
            seen: false,
        });
    }
    let end = target + offset.with_length(range);
    let distance = body.position.distance(end);
    let is_clear = graph.sees(graph.spot_at(map, body.position), graph.spot_at(map, end));
    (is_clear && is_in_reach(map, end, target)).then(|| {
        let left = (distance + map.tile_size()).wide() as u64;
        let stretch = (distance / 4).max(map.tile_size() / 2);
        Way::Flow(Course::new(-offset, left, stretch, end))
    })
}

/// Whether a line meets no wall or static body. All are clear for a unit that flies.
fn is_clear(scene: &Scene<'_>, body: &Body, from: Vec2, to: Vec2) -> bool {
    let map = scene.map;
    let graph = graph_for(scene, body, Fx::STEP);
    graph.is_none_or(|(_, graph)| graph.sees(graph.spot_at(map, from), graph.spot_at(map, to)))
}

/// Whether the straight line from a unit to a point is clear, and leads through no door or passage.
pub(super) fn is_roomy(scene: &Scene<'_>, body: &Body, end: Vec2) -> bool {
    let from = body.position;
    let sees = |from, to| is_clear(scene, body, from, to);
    let is_free = |aside: Vec2| sees(from, from + aside) && sees(from + aside, end + aside);
    let right = Vec2::new(from.y - end.y, end.x - from.x).with_length(body.radius * DOOR_RADII);
    sees(from, end) && (is_free(right) || is_free(-right))
}

/// Whether the walls on both sides of a unit leave two crowds no room for a lane each.
pub(super) fn is_narrow(scene: &Scene<'_>, body: &Body, [x, y]: [i64; 2]) -> bool {
    let right = Vec2::narrow([-y, x]).with_length(body.radius * PASSAGE_RADII);
    let is_free = |aside| is_clear(scene, body, body.position, body.position + aside);
    !is_free(right) && !is_free(-right)
}

/// Whether no wall is between two points that are a few tiles apart.
fn is_in_reach(map: &Map, from: Vec2, to: Vec2) -> bool {
    slide(map, from, to - from) == to
}

/// The unit's own tile with its subsector and island, or the nearest passable one on its side of
/// the walls.
fn footing(
    graph: &PortalGraph,
    map: &Map,
    position: Vec2,
    own: Tile,
) -> Option<(Tile, (Subsector, Subsector))> {
    let located = |tile| Some((tile, graph.locate(tile)?));
    located(own).or_else(|| {
        (1..=graph.size.min(4) + 1).find_map(|distance| {
            let offset = |tile| graph.centre_of(map, tile) - position;
            let found = ring(own, distance).filter_map(located);
            let reachable =
                found.filter(|&(tile, _)| is_in_reach(map, position, position + offset(tile)));
            reachable.min_by_key(|&(tile, _)| offset(tile).length_squared())
        })
    })
}

/// The neighbour down the slope: a diagonal one if the slope is about diagonal and that is passable.
fn next_tile(graph: &PortalGraph, (x, y): Tile, (right, down): (i32, i32)) -> Tile {
    let diagonal = (x + right.signum(), y + down.signum());
    if 2 * right.abs().min(down.abs()) > right.abs().max(down.abs()) && graph.is_open(diagonal) {
        diagonal
    } else if right.abs() >= down.abs() {
        (diagonal.0, y)
    } else {
        (x, diagonal.1)
    }
}
