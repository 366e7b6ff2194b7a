//! What standing units mean for a marching unit, beyond the tolls on their tiles.

use super::Scene;
use super::direction::{ONE, at_most, direction_of, dot};
use super::solids::escapes;
use crate::paths::{Footing, Guide, tile_of};
use crate::setup::Domain;
use crate::space::{Which, tiers_of};
use crate::walls::ring;
use crate::{Body, Fx, Rect, Vec2};

/// Occupied ground ends where so many tiles in a row are free.
const FREE_RUN: i32 = 3;
/// A unit on a barred tile looks for a free one up to so many tiles away.
const FARTHEST_FOOTING: i32 = 3;

/// The footing of a unit that may be pressed onto a barred tile. From there its field would lead on
/// through, so it takes a tile on its own side of those who stand.
#[inline]
pub(super) fn on_own_side(
    scene: &Scene<'_>,
    guide: Guide<'_>,
    body: &Body,
    footing: Footing,
) -> Footing {
    if !guide.graph.is_barred(footing.tile) {
        return footing;
    }
    let outward = out_of_pinch(scene, guide, body);
    let along = |it: &Footing| {
        let (direction, _) = direction_of((guide.point_of(it.tile) - body.position).wide());
        dot(direction, outward)
    };
    let is_free = |it: &Footing| {
        it.island == footing.island
            && !guide.graph.is_barred(it.tile)
            && along(it) > -ONE / 3
            && guide
                .walls
                .is_in_reach(body.position, guide.point_of(it.tile))
    };
    let nearest = (1..=FARTHEST_FOOTING).find_map(|distance| {
        let beside = ring(footing.tile, distance).filter_map(|tile| guide.footing_on(tile));
        beside.filter(is_free).max_by_key(along)
    });
    nearest.unwrap_or(footing)
}

/// The direction from the units at rest, the wall and the buildings that a unit is close to. The
/// closest count most, so between two of them it leads out on the side that the unit is on.
#[cold]
fn out_of_pinch(scene: &Scene<'_>, guide: Guide<'_>, body: &Body) -> [i64; 2] {
    let reach = body.radius * 2;
    let grown = Body {
        radius: reach,
        ..*body
    };
    let (mut sum, _) = escapes(scene, &grown, body.position, &scene.collision);
    let mut add = |away: Vec2, touch: Fx| {
        let ([x, y], distance) = direction_of(away.wide());
        let closeness = (touch.wide() - distance).max(0);
        sum[0] += (x * closeness) >> 14;
        sum[1] += (y * closeness) >> 14;
    };
    if let Some(away) = guide.walls.away(body.position, reach) {
        add(away, reach);
    }
    let tiers = tiers_of(Domain::Ground);
    let plain = Which::Plain(u32::MAX);
    scene
        .space
        .bodies_in(tiers, plain, grown.bounds(), |other| {
            if !other.is_marching() {
                add(body.position - other.position, reach + other.radius);
            }
        });
    direction_of(at_most(sum, 1 << 28)).0
}

/// Whether a unit's step has taken it farther into a standing one that it overlaps deeply. Discs are
/// soft, so a crowd would otherwise press its front through a row of them.
#[cold]
pub(super) fn is_pressed_deeper(scene: &Scene<'_>, body: &Body, from: Vec2) -> bool {
    let params = scene.kinds.of(body);
    let teams = &scene.core.teams;
    let mut is_deeper = false;
    let area = Rect::around(body.position, body.radius);
    let tiers = tiers_of(params.domain);
    scene
        .space
        .bodies_in(tiers, Which::Plain(u32::MAX), area, |other| {
            let others = scene.kinds.of(other);
            let is_hostile = teams.are_hostile(teams.of(body.player), teams.of(other.player));
            let stands = other.is_holding()
                || !other.is_marching() && others.stands_firm_against(params, is_hostile);
            let reach = body.radius + other.radius;
            let squared = |point: Vec2| (point - other.position).length_squared();
            is_deeper |= stands
                && other.entity != body.entity
                && params.filter.collides(others.filter)
                && other.position.is_within(reach - reach / 5, body.position)
                && squared(body.position) < squared(from);
        });
    is_deeper
}

/// How far a unit has to go to the edge of the ground that standing units take up around a target. There
/// is none unless it can walk straight there, and no wall lies between the edge and the target.
#[cold]
pub(super) fn to_occupied_edge(guide: Guide<'_>, body: &Body, target: Vec2) -> Option<Fx> {
    let is_taken = |point| guide.graph.is_taken(tile_of(guide.spot_at(point)));
    let tile_size = guide.walls.map.tile_size();
    let offset = body.position - target;
    let distance = offset.length();
    let stride = offset.with_length(tile_size);
    let mut last_taken = 0;
    let mut tiles = 1;
    while tiles <= last_taken + FREE_RUN && tile_size * tiles < distance {
        if is_taken(target + stride * tiles) {
            last_taken = tiles;
        }
        tiles += 1;
    }
    let left = (distance - tile_size * (last_taken + 1)).max(Fx::ZERO);
    let is_open = left < tile_size * 2
        || guide.is_unbarred(body.position, target + stride * (last_taken + 2));
    (is_open && guide.sees(body.position, target)).then_some(left)
}
