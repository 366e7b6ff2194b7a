//! One unit's tick, given its neighbours' sums.

use super::arrival::review;
use super::direction::direction_of;
use super::pair::{Mates, SLACK, Touches};
use super::{Reports, Scene};
use crate::goals::footprint;
use crate::number::scale_down;
use crate::setup::Domain;
use crate::terrain::walk;
use crate::{Body, Fx, Rect, Vec2};

/// The most that pushes move a unit in a tick, for each unit of its radius; a large one counts as 2.
const PUSH: Fx = Fx::ratio(1, 2);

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
}

#[inline(always)]
fn push_limit(body: &Body) -> Fx {
    body.radius.clamp(Fx::ratio(1, 2), Fx::int(2)) * PUSH
}

/// How far from its centre a unit can meet a static body within a tick.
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
    let marching = body.is_marching();
    if !marching && !around.touches.pushed && around.statics.is_none() {
        return false;
    }
    let (traits, from) = (scene.kinds.of(body), body.position);
    let mut step = pushed(&around.touches, push_limit(body));
    if marching {
        body.stalled = body.stalled.saturating_add(1);
        let last_step = if body.review == 0 || around.touches.arrived_mate {
            review(scene, body, around.touches.arrived_mate, reports)
        } else {
            body.review -= 1;
            None
        };
        if last_step.is_some() {
            reports.arrivals.push((body.goal, footprint(body)));
            *body = body.arrived();
        } else {
            body.velocity = traits
                .boids
                .steer(body, traits.step, &around.mates, &around.touches);
        }
        step += last_step.unwrap_or(body.velocity);
    }
    let wanted = from + step;
    if let Some(statics) = around.statics {
        step = avoid(scene, body, step, statics);
        if step == Vec2::ZERO && !marching && !around.touches.pushed {
            return false;
        }
    }
    body.position = match traits.domain {
        Domain::Ground => walk(scene.map, from, step, body.radius),
        _ => scene.map.clamp(from + step),
    };
    if let Some(statics) = around.statics.filter(|_| body.position != from + step) {
        // The walls had the last word, and may have slid it into something.
        if enters(scene, body, from, body.position, statics) {
            body.position = from;
        }
    }
    if body.position != wanted && body.is_marching() {
        hinder(body, wanted);
    }
    true
}

#[inline(always)]
fn pushed(touches: &Touches, limit: Fx) -> Vec2 {
    let push = touches.push.map(|part| part.clamp(-1 << 30, 1 << 30));
    let [x, y] = if push[0].pow(2) + push[1].pow(2) <= limit.wide().pow(2) {
        push
    } else {
        direction_of(push)
            .0
            .map(|part| scale_down(part * limit.wide(), 14))
    };
    Vec2::from_bits(x as i32, y as i32)
}

/// Something hard was in the way: the unit loses its velocity into it, and looks at its way again.
fn hinder(body: &mut Body, wanted: Vec2) {
    let back = body.position - wanted;
    let ([x, y], _) = direction_of([back.x.wide(), back.y.wide()]);
    let into = scale_down(x * body.velocity.x.wide() + y * body.velocity.y.wide(), 14).min(0);
    body.velocity -= Vec2::from_bits(
        scale_down(x * into, 14) as i32,
        scale_down(y * into, 14) as i32,
    );
    (body.review, body.direct) = (body.review.min(2), false);
}

/// Bends a step around static bodies, and adds a way out of any that the unit is in.
#[inline(never)]
fn avoid(scene: &Scene<'_>, body: &Body, step: Vec2, statics: &dyn Statics) -> Vec2 {
    let (to, filter, mut out) = (body.position + step, scene.kinds.of(body).filter, [0, 0]);
    // At rest it puts up with a slight overlap, or rounding could keep it moving.
    let radius = if step == Vec2::ZERO {
        body.radius - SLACK
    } else {
        body.radius
    };
    statics.each(Rect::around(to, body.radius), &mut |other| {
        if filter.collides(scene.kinds.of(other).filter)
            && to.is_within(radius + other.radius, other.position)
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
    let out =
        Vec2::new(Fx::saturating(out[0] / 4), Fx::saturating(out[1] / 4)).at_most(Fx::int(2)) * 4;
    let limit = step.length().max(push_limit(body));
    let step = if out == Vec2::ZERO {
        step
    } else {
        (step + out).at_most(limit)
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
