//! What the game asks of the ground: clear lines, and room for buildings.

use phalanx_sim::setup::{Layers, Map, Setup};
use phalanx_sim::{Body, Context, Found, Fx, KindId, PlayerId, Rect, Vec2};

use crate::{Rules, sees};

pub(crate) fn on_map(name: &str, point: Vec2, setup: &Setup) -> Result<(), String> {
    let size = setup.map.size();
    if point.clamp_to(Vec2::ZERO, size) == point {
        return Ok(());
    }
    Err(format!(
        "{name} {point} is off the map, which is {} by {} units",
        size.x, size.y
    ))
}

/// The distance between two discs; negative if they overlap.
#[inline]
pub(crate) fn gap(own: &Body, other: &Body) -> Fx {
    own.position().distance(other.position()) - own.radius() - other.radius()
}

/// Whether no wall and none of the scenario's obstacles is between two points.
#[inline]
pub(crate) fn is_line_clear(context: &Context<'_>, from: Vec2, to: Vec2) -> bool {
    let setup = context.setup();
    let is_obstacle = |body: &Body| body.kind() == KindId::OBSTACLE;
    let obstacles = || context.query().on(Layers::BUILDING).matching(is_obstacle);
    setup.map.cast(from, to).is_none()
        && (setup.obstacles.is_empty() || obstacles().cast(from, to).is_none())
}

/// Whether a disc lies on the map and meets no wall.
pub(crate) fn is_off_walls(map: &Map, centre: Vec2, radius: Fx) -> bool {
    let area = Rect::around(centre, radius - Fx::STEP);
    let side = map.tile_size();
    let lines =
        |low: Fx, high: Fx| low.to_bits() / side.to_bits()..=high.to_bits() / side.to_bits();
    let meets = |column: i32, row: i32| {
        let min = Vec2::new(side * column, side * row);
        Rect::between(min, min + Vec2::splat(side))
            .nearest_to(centre)
            .is_within(radius - Fx::STEP, centre)
    };
    map.contains(area.min)
        && map.contains(area.max)
        && lines(area.min.y, area.max.y).all(|row| {
            lines(area.min.x, area.max.x)
                .all(|column| !map.is_blocked(column as u32, row as u32) || !meets(column, row))
        })
}

/// The buildings and obstacles that a disc overlaps.
pub(crate) fn solids_under(context: &Context<'_>, centre: Vec2, radius: Fx) -> Found {
    let rules = Rules::of(context);
    let solids = context.query().matching(|body| !rules.can_move(body));
    solids.in_radius(centre, radius - Fx::STEP)
}

/// Whether a disc overlaps an obstacle, or a building that a player's team sees.
pub(crate) fn looks_taken(context: &Context<'_>, player: PlayerId, at: Vec2, radius: Fx) -> bool {
    let is_known = |body: &Body| body.kind() == KindId::OBSTACLE || sees(context, player, body);
    solids_under(context, at, radius).iter().any(is_known)
}
