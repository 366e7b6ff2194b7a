//! A unit's new velocity: its own way, bent by its flockmates' pull, with its inertia and the pushes on it.

use super::boids::PULL_BITS;
use super::pair::Touches;
use super::xy::{UNIT, Xy};
use crate::kernel::{Lane, Lanes};
use crate::{Fx, Vec2};

/// The sixteenths of its velocity that a marching unit keeps in a tick; the rest comes from its wish.
/// Keeping most of it smooths turns, and passes a push through a crowd as a wave and not by seeping.
const MARCHING_INERTIA: i32 = 13;
/// The sixteenths of its velocity that a unit at rest keeps in a tick.
const RESTING_INERTIA: i32 = 15;
/// The most of its speed that a unit turns sideways.
const SWERVE: i32 = UNIT * 3 / 4;
/// The most of a push that counts, in `Fx` bits.
pub(super) const HARDEST_PUSH: i32 = 1 << 27;

#[inline(always)]
fn limit_of<L: Lanes>(radius: L, step: L) -> L {
    radius
        .floored(1)
        .max(L::splat(1 << 14))
        .min(L::splat(1 << 16))
        .max(step)
}

/// The fastest that a unit moves, walking or pushed, in a tick. It is at most one world unit, or
/// its own step.
#[inline(always)]
pub(super) fn speed_limit(radius: Fx, step: Fx) -> Fx {
    Fx::from_bits(limit_of(Lane(radius.to_bits()), Lane(step.to_bits())).0)
}

/// A direction with a length of up to 2¹⁸.
#[inline(always)]
fn stretched<L: Lanes>(direction: Xy<L>, length: L) -> Xy<L> {
    (direction * length.floored(2)).truncated(12)
}

#[inline(always)]
fn at_most<L: Lanes>(velocity: Xy<L>, limit: L) -> Xy<L> {
    let may_exceed = limit.less(velocity.x.abs() + velocity.y.abs());
    if may_exceed.count() == 0 {
        return velocity;
    }
    let (direction, speed) = velocity.direction();
    stretched(direction, limit).only_if(may_exceed & limit.less(speed), velocity)
}

/// A marching unit's new velocity.
#[inline(always)]
pub(super) fn marching<L: Lanes>(
    velocity: Xy<L>,
    heading: Xy<L>,
    [step, radius]: [L; 2],
    pull: Xy<L>,
    touches: &Touches<L>,
) -> Xy<L> {
    let n = L::splat;
    // Everyone keeps to the right, so that groups which meet head on sort into lanes.
    let right = (pull.dot(heading.turned()).rounded(PULL_BITS) + touches.oncoming.min(n(UNIT)))
        .within(n(SWERVE));
    // Giving up the square of the sideways part keeps the whole within 1, without a root.
    let room = n(UNIT) - (right * right).floored(14);
    let ahead = (n(UNIT) + pull.dot(heading).rounded(PULL_BITS)).within(room);
    let way = (heading * ahead + heading.turned() * right).rounded(14);
    let wish = stretched(way, step);
    let kept = (velocity * n(MARCHING_INERTIA) + wish * n(16 - MARCHING_INERTIA)).truncated(4);
    let pushed = kept + touches.push.within(n(HARDEST_PUSH));
    at_most(pushed, limit_of(radius, step))
}

/// The new velocity of a unit that isn't marching.
#[inline(always)]
pub(super) fn coasting(velocity: Vec2, push: Xy<Lane>, limit: Fx) -> Vec2 {
    let kept = (Xy::from(velocity) * Lane(RESTING_INERTIA)).truncated(4);
    let pushed = kept + push.within(Lane(HARDEST_PUSH));
    at_most(pushed, Lane(limit.to_bits())).into()
}

/// The same for one that is pressed against standing units by so many contacts. It has no inertia
/// and takes their mean, so that it can't rattle in a cage.
#[inline(always)]
pub(super) fn wedged(push: Xy<Lane>, contacts: u32, limit: Fx) -> Vec2 {
    let push = Vec2::from(push.within(Lane(HARDEST_PUSH))) / contacts.max(1) as i32;
    at_most(push.into(), Lane(limit.to_bits())).into()
}

/// The new velocity of a unit at rest that wishes to walk back to its post.
pub(super) fn returning(velocity: Vec2, wish: Vec2, push: Xy<Lane>, limit: Fx) -> Vec2 {
    let pushed = Xy::from((velocity * 3 + wish) / 4) + push.within(Lane(HARDEST_PUSH));
    at_most(pushed, Lane(limit.to_bits())).into()
}
