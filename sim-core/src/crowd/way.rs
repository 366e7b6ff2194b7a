//! Which way a marching unit goes: straight where the line is clear, else down its room's field.

use super::Scene;
use crate::body::Mode;
use crate::paths::{FieldKey, Room, RouteKey, Survey, Tile, tile_of};
use crate::setup::{Domain, Map};
use crate::terrain::{ring, slide};
use crate::{Body, Fx, Vec2};

#[derive(Clone, Copy)]
pub(super) enum Way {
    /// In a straight line to the place where it will stop. `seen` if that is the goal, in plain sight.
    Straight { end: Vec2, seen: bool },
    /// Along a field.
    Flow {
        toward: Vec2,
        /// The distance left, in `Fx` bits.
        distance: u64,
        /// How far the direction holds.
        stretch: Fx,
    },
    /// Its field is not ready.
    Waiting,
    /// There is no ground near it that paths know: it is inside an obstacle, or too wide for where it is.
    Lost,
}

pub(super) fn find(
    scene: &Scene<'_>,
    body: &Body,
    target: Vec2,
    requests: &mut Vec<FieldKey>,
) -> Way {
    let (map, straight) = (
        scene.map,
        Way::Straight {
            end: target,
            seen: true,
        },
    );
    let survey = scene.paths.survey_for(map, body.radius);
    let Some((number, survey)) = survey.filter(|_| scene.kinds.of(body).domain == Domain::Ground)
    else {
        return straight;
    };
    let (here, there) = (
        survey.spot_at(map, body.position),
        survey.spot_at(map, target),
    );
    let direct = body.mode == Mode::Direct;
    if direct && survey.sees(here, there) {
        return straight;
    }
    let Some((tile, (room, island))) = footing(survey, map, body.position, tile_of(here)) else {
        return Way::Lost;
    };
    let key = FieldKey {
        route: RouteKey {
            player: body.player,
            survey: number,
            island,
            target: tile_of(there),
        },
        room,
    };
    let (field, ask) = scene.paths.field(&key, scene.tick);
    if ask && requests.last() != Some(&key) {
        requests.push(key);
    }
    let Some((home, slope)) = field.and_then(|field| Some((field.home(), field.slope(tile)?))) else {
        return Way::Waiting;
    };
    if home != key.route.target {
        // An obstacle takes every tile that it touches, though most of such a tile may be free.
        let close = Fx::int(survey.size + 2);
        let by_home = slope.distance <= close.wide() as u64 || tile_of(here) == key.route.target;
        if by_home
            && body.position.is_within(map.tile_size() * close, target)
            && is_in_reach(map, body.position, target)
        {
            return Way::Straight {
                end: target,
                seen: false,
            };
        }
    }
    if tile == home {
        let end = if tile == key.route.target {
            target
        } else {
            survey.centre_of(map, tile)
        };
        return Way::Straight { end, seen: false };
    }

    let distance = ((u128::from(slope.distance) * map.tile_size().wide() as u128) >> 16) as u64;
    if tile != tile_of(here) || ring(tile, 1).any(|beside| !survey.is_open(beside)) {
        // Beside a wall it goes from centre to centre, which never aims its disc at a corner.
        let toward = survey.centre_of(map, next_tile(survey, tile, slope.fall)) - body.position;
        return Way::Flow {
            toward,
            distance,
            stretch: map.tile_size() / 2,
        };
    }
    // Only a path that is hardly longer than the straight line can be one.
    let shortened = Fx::saturating((distance - distance / 12) as i64) - map.tile_size() * 2;
    if !direct && !body.position.is_within(shortened, target) && survey.sees(here, there) {
        return straight;
    }
    Way::Flow {
        toward: Vec2::int(slope.fall.0, slope.fall.1),
        distance,
        stretch: map.tile_size() * 3 / 2,
    }
}

/// Whether no wall is between two points that are a few tiles apart.
fn is_in_reach(map: &Map, from: Vec2, to: Vec2) -> bool {
    slide(map, from, to - from) == to
}

/// The unit's own tile with its room and island, or the nearest passable one on its side of the walls.
fn footing(survey: &Survey, map: &Map, position: Vec2, own: Tile) -> Option<(Tile, (Room, Room))> {
    let located = |tile| Some((tile, survey.locate(tile)?));
    located(own).or_else(|| {
        (1..=survey.size.min(4) + 1).find_map(|distance| {
            let offset = |tile| survey.centre_of(map, tile) - position;
            let found = ring(own, distance).filter_map(located);
            let reachable =
                found.filter(|&(tile, _)| is_in_reach(map, position, position + offset(tile)));
            reachable.min_by_key(|&(tile, _)| offset(tile).length_squared())
        })
    })
}

/// The neighbour down the slope: a diagonal one if the slope is about diagonal and that is passable.
fn next_tile(survey: &Survey, (x, y): Tile, (right, down): (i32, i32)) -> Tile {
    let diagonal = (x + right.signum(), y + down.signum());
    if 2 * right.abs().min(down.abs()) > right.abs().max(down.abs()) && survey.is_open(diagonal) {
        diagonal
    } else if right.abs() >= down.abs() {
        (diagonal.0, y)
    } else {
        (x, diagonal.1)
    }
}
