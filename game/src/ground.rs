//! What the game asks of the ground: clear lines, and room for buildings.

use phalanx_sim::setup::{Layers, Map, Setup};
use phalanx_sim::{Body, Context, Found, Fx, KindId, Rect, Vec2};

pub(crate) fn on_map(name: &str, point: Vec2, setup: &Setup) -> Result<(), String> {
    let size = setup.map.size();
    let off = || {
        format!(
            "{name} {point} is off the map, which is {} by {} units",
            size.x, size.y
        )
    };
    (point.clamp_to(Vec2::ZERO, size) == point)
        .then_some(())
        .ok_or_else(off)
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
    let obstacles = || {
        context
            .query()
            .on(Layers::BUILDING)
            .matching(|body| body.kind() == KindId::OBSTACLE)
    };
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
    let rules = crate::Rules::of(context);
    let solids = context.query().matching(|body| !rules.can_move(body));
    solids.in_radius(centre, radius - Fx::STEP)
}
