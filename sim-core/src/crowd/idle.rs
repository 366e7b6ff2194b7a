//! A unit that isn't marching: it coasts when pushed, and walks back to its post when those for
//! whom it stepped aside have passed.
//!
//! Such a body has other uses for three of its fields. `heading` is the offset to its post in grains,
//! `review` the ticks for which it still counts as jostled, and `stalled` those for which it has been
//! hindered on its way back.

use super::Scene;
use super::advance::{Surroundings, go};
use super::boids::grains;
use super::felt::Felt;
use super::steering::{HARDEST_PUSH, coasting, returning, speed_limit, wedged};
use super::xy::Xy;
use crate::body::Heading;
use crate::kernel::Lane;
use crate::{Body, Fx, Vec2};

/// A unit at rest that is slower than this stops dead. It is the only friction: with any more, a
/// compressed blob creeps for minutes, where without it overshoots and stops.
const STANDSTILL: Fx = Fx::ratio(1, 512);
/// A unit stays where it is once it has been hindered for so many ticks on its way back.
const PATIENCE: u8 = 60;

#[inline(always)]
pub(super) fn idle(scene: &Scene<'_>, body: &mut Body, around: &Surroundings<'_>) {
    let felt = Felt::of(&around.touches);
    let has_post = body.heading != Heading::default();
    body.review = body.review.saturating_sub(1).max(felt.jostled_for());
    if has_post || felt.is_displaced() {
        keep_post(scene, body, around);
    } else {
        coast(scene, body, around);
    }
}

/// Moves a unit that is off its post, or is just being moved off it.
#[inline(never)]
fn keep_post(scene: &Scene<'_>, body: &mut Body, around: &Surroundings<'_>) {
    let from = body.position;
    let is_over = if body.review > 0 {
        body.stalled = 0;
        // It steps aside no farther than it must.
        body.velocity -= body.velocity / 4;
        coast(scene, body, around);
        false
    } else {
        !walk_back(scene, body, around)
    };
    let left = |offset: i16, from: Fx, to: Fx| {
        i16::try_from(i32::from(offset) + grains(from) - grains(to)).ok()
    };
    let x = left(body.heading.x, from.x, body.position.x);
    let y = left(body.heading.y, from.y, body.position.y);
    let offset = x.zip(y).filter(|_| !is_over);
    body.heading = offset.map_or_else(Heading::default, |(x, y)| Heading { x, y });
    if body.heading == Heading::default() {
        body.stalled = 0;
    }
}

/// Takes a step toward the post. Returns false if that was the last.
fn walk_back(scene: &Scene<'_>, body: &mut Body, around: &Surroundings<'_>) -> bool {
    let offset = Vec2::narrow(body.heading.wide().map(|part| part << 8));
    let step = scene.core.step_of(body);
    let from = body.position;
    if offset.is_within(step, Vec2::ZERO) {
        body.velocity = Vec2::ZERO;
        go(scene, body, offset, around);
        return false;
    }
    // It slows down toward the end, or its inertia would carry it past.
    let wish = (offset / 4).at_most(step);
    // It takes the whole push of those at rest, which would fling it about if it could go any faster.
    body.velocity = returning(body.velocity, wish, around.touches.push, step);
    go(scene, body, body.velocity, around);
    let gained = offset.length() - (offset - (body.position - from)).length();
    body.stalled = body.stalled.saturating_add(u8::from(gained * 4 <= step));
    if body.stalled >= PATIENCE {
        body.velocity = Vec2::ZERO;
    }
    body.stalled < PATIENCE
}

/// Whether a unit moves very slowly against the push on it. Deep in a crush, it would swing for good.
#[inline(always)]
fn is_shivering(velocity: Vec2, push: Vec2) -> bool {
    let [x, y] = velocity.wide();
    let [u, v] = push.wide();
    x * u + y * v < 0 && velocity.is_within(STANDSTILL * 8, Vec2::ZERO)
}

/// Moves a unit by its remaining velocity and the pushes on it.
#[inline(always)]
pub(super) fn coast(scene: &Scene<'_>, body: &mut Body, around: &Surroundings<'_>) {
    let old = *body;
    let push = around.touches.push;
    if old.velocity == Vec2::ZERO && push == Xy::<Lane>::default() && around.solids.is_none() {
        return;
    }
    let limit = speed_limit(body.radius, scene.core.step_of(body));
    let felt = Felt::of(&around.touches);
    body.velocity = if felt.by_standing() {
        wedged(push, felt.count(), limit)
    } else if felt.is_crushed()
        && is_shivering(old.velocity, push.within(Lane(HARDEST_PUSH)).into())
    {
        coasting(old.velocity / 2, push, limit)
    } else {
        coasting(old.velocity, push, limit)
    };
    go(scene, body, body.velocity, around);
    let step = body.position - old.position;
    // To stop one that a firm push is just turning back would add energy, and keep it ringing.
    let rebounds = || {
        let [x, y] = step.wide();
        let [u, v] = old.velocity.wide();
        x * u + y * v < 0 && !step.is_within(STANDSTILL, old.velocity)
    };
    let is_still = step.is_within(STANDSTILL, Vec2::ZERO) && !rebounds();
    // It takes more to set off than to go on, or it would stick and slip for good.
    let is_stuck = old.velocity == Vec2::ZERO && step.is_within(STANDSTILL * 2, Vec2::ZERO);
    if is_still || is_stuck {
        *body = old;
        body.velocity = Vec2::ZERO;
    }
}
