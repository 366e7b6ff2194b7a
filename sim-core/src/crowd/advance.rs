//! One unit's tick, given its neighbours' sums.

use super::arrival::review;
use super::direction::{at_most, direction_of, dot};
use super::pair::{Mates, Touches};
use super::{Reports, Scene};
use crate::goals::footprint;
use crate::number::scale_down;
use crate::setup::Domain;
use crate::terrain::walk;
use crate::{Body, Fx, Rect, Vec2};

/// The sixteenths of its velocity that a marching unit keeps in a tick; the rest comes from its wish.
/// Keeping most of it smooths turns, and passes a push through a crowd as a wave and not by seeping.
const MARCHING_INERTIA: i64 = 13;
/// The same for a unit at rest, which wishes to stand still.
const RESTING_INERTIA: i64 = 15;
/// A unit at rest that is slower than this stops dead. It is the only friction: with any more, a
/// compressed blob creeps for minutes, where without it overshoots and stops.
const STANDSTILL: Fx = Fx::ratio(1, 512);

/// Finds the static bodies whose squares meet an area.
pub(super) trait Statics {
    fn each(&self, area: Rect, each: &mut dyn FnMut(&Body));
}

/// What is around a unit.
pub(super) struct Around<'a> {
    pub mates: Mates,
    pub touches: Touches,
    /// `None` if none is within [`farthest_reach`].
    pub statics: Option<&'a dyn Statics>,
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

/// How far from its centre a unit can meet a wall or a static body within a tick.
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
    let limit = speed_limit(body, traits.step);
    if !body.is_marching() {
        return coast(scene, body, around, limit);
    }
    body.stalled = body.stalled.saturating_add(1);
    if body.review > 0 && !touches.arrived_mate {
        body.review -= 1;
    } else if let Some(last_step) = review(scene, body, touches.arrived_mate, reports) {
        reports.arrivals.push((body.goal, footprint(body)));
        *body = body.arrived();
        go(scene, body, last_step, limit, around);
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
    if old.velocity == Vec2::ZERO && touches.push == [0, 0] && around.statics.is_none() {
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

/// Takes a step, as far as static bodies, walls and the map's edges allow.
#[inline(always)]
fn go(scene: &Scene<'_>, body: &mut Body, step: Vec2, limit: Fx, around: &Around<'_>) {
    if around.open {
        let (at, [x, y]) = (body.position.wide(), step.wide());
        body.position = Vec2::narrow([at[0] + x, at[1] + y]);
    } else {
        go_carefully(scene, body, step, limit, around.statics);
    }
}

#[inline(always)]
fn go_carefully(
    scene: &Scene<'_>,
    body: &mut Body,
    step: Vec2,
    limit: Fx,
    statics: Option<&dyn Statics>,
) {
    let (from, wanted) = (body.position, body.position + step);
    let step = statics.map_or(step, |statics| avoid(scene, body, step, limit, statics));
    body.position = match scene.kinds.of(body).domain {
        Domain::Ground => walk(scene.map, from, step, body.radius),
        _ => scene.map.clamp(from + step),
    };
    if body.position != wanted {
        // The walls had the last word, and may have slid it into something.
        if statics.is_some_and(|statics| enters(scene, body, from, body.position, statics)) {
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
    (body.review, body.direct) = (body.review.min(2), false);
}

/// Bends a step around static bodies, and adds a way out of any that the unit is in.
#[inline(never)]
fn avoid(scene: &Scene<'_>, body: &Body, step: Vec2, limit: Fx, statics: &dyn Statics) -> Vec2 {
    let (to, filter, mut out) = (body.position + step, scene.kinds.of(body).filter, [0, 0]);
    statics.each(Rect::around(to, body.radius), &mut |other| {
        if filter.collides(scene.kinds.of(other).filter)
            && to.is_within(body.radius + other.radius, other.position)
        {
            let away = if to == other.position {
                Vec2::from_bits(1, 0)
            } else {
                to - other.position
            };
            let push = away.with_length(body.radius + other.radius - away.length());
            out = [out[0] + push.x.wide(), out[1] + push.y.wide()];
        }
    });
    let bent = at_most(
        [out[0] + step.x.wide(), out[1] + step.y.wide()],
        limit.wide(),
    );
    let step = if out == [0, 0] {
        step
    } else {
        Vec2::narrow(bent)
    };
    if enters(scene, body, body.position, body.position + step, statics) {
        Vec2::ZERO
    } else {
        step
    }
}

/// Whether a move takes a centre into or through a static body that it was outside of.
fn enters(scene: &Scene<'_>, body: &Body, from: Vec2, to: Vec2, statics: &dyn Statics) -> bool {
    let (filter, mut enters) = (scene.kinds.of(body).filter, false);
    statics.each(Rect::between(from, to), &mut |other| {
        enters |= filter.collides(scene.kinds.of(other).filter)
            && !from.is_within(other.radius, other.position)
            && other
                .position
                .nearest_on_segment(from, to)
                .is_within(other.radius, other.position);
    });
    enters
}
