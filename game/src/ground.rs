//! What the game asks of the ground: clear lines, and room for buildings.

use phalanx_sim::setup::{Layers, Setup};
use phalanx_sim::{Body, Context, Found, Fx, KindId, PlayerId, Vec2};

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

/// Whether neither the terrain nor one of the scenario's obstacles stops a flat shot.
#[inline]
pub(crate) fn is_shot_clear(context: &Context<'_>, from: Vec2, to: Vec2) -> bool {
    context.terrain().is_shot_clear(from, to) && !meets_obstacle(context, from, to)
}

/// Whether neither the terrain nor one of the scenario's obstacles is in a unit's straight way to a point.
#[inline]
pub(crate) fn is_way_clear(context: &Context<'_>, unit: &Body, to: Vec2) -> bool {
    let from = unit.position();
    Rules::of(context).flies(unit)
        || context.walls_for(unit.kind()).cast(from, to).is_none()
            && !meets_obstacle(context, from, to)
}

#[inline]
fn meets_obstacle(context: &Context<'_>, from: Vec2, to: Vec2) -> bool {
    let is_obstacle = |body: &Body| body.kind() == KindId::OBSTACLE;
    let obstacles = || context.query().on(Layers::BUILDING).matching(is_obstacle);
    !context.setup().obstacles.is_empty() && obstacles().cast(from, to).is_some()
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
