//! One unit's tick, given its neighbours' sums.

use super::direction::{at_most, direction_of, dot};
use super::pair::{Mates, Touches};
use super::review::review;
use super::solids::{Solids, avoid, enters};
use super::{Reports, Scene};
use crate::body::Mode;
use crate::goals::footprint;
use crate::number::scale_down;
use crate::setup::Domain;
use crate::terrain::walk;
use crate::{Body, Fx, Vec2};

/// The sixteenths of its velocity that a marching unit keeps in a tick; the rest comes from its wish.
/// Keeping most of it smooths turns, and passes a push through a crowd as a wave and not by seeping.
const MARCHING_INERTIA: i64 = 13;
/// The same for a unit at rest, which wishes to stand still.
const RESTING_INERTIA: i64 = 15;
/// A unit at rest that is slower than this stops dead. It is the only friction: with any more, a
/// compressed blob creeps for minutes, where without it overshoots and stops.
const STANDSTILL: Fx = Fx::ratio(1, 512);

/// What is around a unit.
pub(super) struct Around<'a> {
    pub mates: Mates,
    pub touches: Touches,
    /// `None` if none is within [`farthest_reach`].
    pub solids: Option<&'a dyn Solids>,
    /// True only if no wall or edge is within that reach either.
    pub open: bool,
}

/// The fastest that a unit moves, walking or pushed, in a tick. It is at most a unit or its own step.
#[inline(always)]
pub(crate) fn speed_limit(body: &Body, step: Fx) -> Fx {
    Fx::from_bits(
        (body.radius.to_bits() >> 1)
            .clamp(1 << 14, 1 << 16)
            .max(step.to_bits()),
    )
}

/// How far from its centre a unit can meet a wall or a solid within a tick.
pub(super) fn farthest_reach(radius: Fx, step: Fx) -> Fx {
    radius + step * 2 + Fx::int(2)
}

/// Moves a unit. Returns false if it is at rest, and would be on any later tick with these neighbours.
#[inline(always)]
pub(super) fn advance(
    scene: &Scene<'_>,
    body: &mut Body,
    around: &Around<'_>,
    reports: &mut Reports,
) -> bool {
    let (traits, touches) = (scene.kinds.of(body), &around.touches);
    let (figures, neighbours) = (
        &mut reports.figures,
        (around.mates.count as u64).max(touches.count.into()),
    );
    figures.neighbours += neighbours;
    figures.contacts += u64::from(touches.count);
    figures.filtered += u64::from(touches.filtered);
    if neighbours > figures.most_neighbours {
        (figures.most_neighbours, figures.most_neighbours_at) = (neighbours, body.position);
    }
    let limit = speed_limit(body, traits.step);
    if !body.is_marching() {
        return body.is_active() && coast(scene, body, around, limit);
    }
    body.stalled = body.stalled.saturating_add(1);
    if body.review > 0 && !touches.arrived_mate {
        body.review -= 1;
    } else if let Some(arrival) = review(scene, body, touches.arrived_mate, reports) {
        reports
            .arrivals
            .push((body.goal, footprint(body), arrival.found_room));
        *body = body.arrived();
        go(scene, body, arrival.last_step, limit, around);
        return true;
    }
    let wish = traits
        .boids
        .steer(body, traits.step, &around.mates, touches);
    body.velocity = accelerated(body.velocity, MARCHING_INERTIA, wish, touches, limit);
    go(scene, body, body.velocity, limit, around);
    true
}

#[inline(always)]
fn coast(scene: &Scene<'_>, body: &mut Body, around: &Around<'_>, limit: Fx) -> bool {
    let (old, touches) = (*body, &around.touches);
    if old.velocity == Vec2::ZERO && touches.push == [0, 0] && around.solids.is_none() {
        return false;
    }
    body.velocity = accelerated(old.velocity, RESTING_INERTIA, [0, 0], touches, limit);
    go(scene, body, body.velocity, limit, around);
    if body.position.is_within(STANDSTILL, old.position) {
        *body = Body {
            velocity: Vec2::ZERO,
            ..old
        };
    }
    body.position != old.position || body.velocity != old.velocity
}

/// Takes a step, as far as solids, walls and the map's edges allow.
#[inline(always)]
fn go(scene: &Scene<'_>, body: &mut Body, step: Vec2, limit: Fx, around: &Around<'_>) {
    if around.open {
        let (at, [x, y]) = (body.position.wide(), step.wide());
        body.position = Vec2::narrow([at[0] + x, at[1] + y]);
    } else {
        go_carefully(scene, body, step, limit, around.solids);
    }
}

#[inline(always)]
fn go_carefully(
    scene: &Scene<'_>,
    body: &mut Body,
    step: Vec2,
    limit: Fx,
    solids: Option<&dyn Solids>,
) {
    let (from, wanted) = (body.position, body.position + step);
    let step = solids.map_or(step, |solids| avoid(scene, body, step, limit, solids));
    body.position = match scene.kinds.of(body).domain {
        Domain::Ground => walk(scene.map, from, step, body.radius),
        _ => scene.map.clamp(from + step),
    };
    if body.position != wanted {
        // The walls had the last word, and may have slid it into something.
        if solids.is_some_and(|solids| enters(scene, body, from, body.position, solids)) {
            body.position = from;
        }
        hinder(body, wanted);
    }
}

#[inline(always)]
fn accelerated(velocity: Vec2, inertia: i64, wish: [i64; 2], touches: &Touches, limit: Fx) -> Vec2 {
    let [x, y] = velocity.wide();
    let x = scale_down(x * inertia + wish[0] * (16 - inertia), 4) + touches.push[0];
    let y = scale_down(y * inertia + wish[1] * (16 - inertia), 4) + touches.push[1];
    Vec2::narrow(at_most([x, y], limit.wide()))
}

/// Something hard was in the way: the unit loses its velocity into it, and looks at its way again.
fn hinder(body: &mut Body, wanted: Vec2) {
    let (normal, _) = direction_of((body.position - wanted).wide());
    let into = dot(normal, body.velocity.wide()).min(0);
    body.velocity -= Vec2::narrow(normal.map(|part| scale_down(part * into, 14)));
    if body.is_marching() {
        (body.review, body.mode) = (body.review.min(2), Mode::Routed);
    }
}
