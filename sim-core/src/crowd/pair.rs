//! What two units do to each other. Every path through the crowd step follows this one rule.
//!
//! Flocking is measured on positions cut to 1/256 unit, the grain, so that 16-bit lanes can hold
//! them. Contacts are measured exactly, since a push that jumps by the grain keeps a caged unit
//! rattling; the kernels only narrow down who may touch.

use super::direction::{ONE, direction_of, dot};
use crate::body::Mode;
use crate::kinds::{Kinds, Traits};
use crate::number::scale_down;
use crate::random::mix;
use crate::{Body, Fx, Tick, Vec2};

/// More than cutting to the grain can shorten a distance.
pub(super) const SLACK: Fx = Fx::ratio(1, 64);

/// The part of an overlap that becomes velocity in a tick, in 256ths, shared out between the two.
/// From about 200 up, the middle of a large blob rings and never rests.
const STIFFNESS: i64 = 176;
/// Two that meet head on grow softer to each other after so many ticks without progress, by so much
/// a tick and down to so little. Otherwise two crowds lock for good in a gap that leaves no room for lanes.
const JAM: i64 = 60;
const SOFTENING: i64 = 4;
const SOFTEST: i64 = 8;
/// An overlap is deep past this many 256ths of the summed radii.
const DEEP: i64 = 50;
/// At rest the heaviest takes this many 256ths of a push, or it would never make room for a light one.
const LEAST_SHARE: i64 = 24;
/// A marching unit counts as this many times its mass against an idle friend.
const RIGHT_OF_WAY: i64 = 4;
/// More than any part of a velocity, in grains.
pub(super) const PACE: i32 = crate::limits::STEP as i32 * 256 + 16;

#[inline(always)]
pub(super) fn grains(value: Fx) -> i32 {
    value.to_bits() >> 8
}

/// The velocity that neighbours see.
#[inline(always)]
pub(super) fn pace(velocity: Vec2) -> [i32; 2] {
    [
        (velocity.x.to_bits() + 128) >> 8,
        (velocity.y.to_bits() + 128) >> 8,
    ]
}

/// Sums over a marching unit's marching mates within its flocking radius, in grains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Mates {
    pub count: i64,
    pub offset: [i64; 2],
    pub pace: [i64; 2],
    /// The offsets of those that are too close.
    pub close: [i64; 2],
}

/// Sums over the units that one overlaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Touches {
    /// In `Fx` bits.
    pub push: [i64; 2],
    /// How squarely it meets units that march the other way, with 1 as 2¹⁴.
    pub oncoming: i32,
    /// Whether one of them is a mate that has arrived.
    pub arrived_mate: bool,
    /// For diagnostics: how many there are, and how many more overlap on layers that don't collide.
    pub count: u32,
    pub filtered: u32,
}

#[inline(always)]
fn offset(from: &Body, to: &Body) -> [i64; 2] {
    let (from, to) = (from.position, to.position);
    [
        i64::from(grains(to.x) - grains(from.x)),
        i64::from(grains(to.y) - grains(from.y)),
    ]
}

impl Mates {
    /// Adds another unit of the same domain.
    #[inline]
    pub fn add(&mut self, own: &Body, traits: &Traits, other: &Body) {
        let offset = offset(own, other);
        let squared = offset[0].pow(2) + offset[1].pow(2);
        let mates = own.is_marching() && other.is_marching() && own.goal == other.goal;
        if mates && squared < i64::from(traits.boids.reach).pow(2) {
            let close = squared < i64::from(traits.boids.close).pow(2);
            self.count += 1;
            for (axis, pace) in pace(other.velocity).into_iter().enumerate() {
                self.offset[axis] += offset[axis];
                self.pace[axis] += i64::from(pace);
                self.close[axis] += if close { offset[axis] } else { 0 };
            }
        }
    }
}

impl Touches {
    /// Adds another unit of the same domain.
    #[inline(always)]
    pub fn add(&mut self, own: &Body, other: &Body, kinds: &Kinds, tick: Tick) {
        let [dx, dy] = [
            own.position.x.wide() - other.position.x.wide(),
            own.position.y.wide() - other.position.y.wide(),
        ];
        let reach = own.radius.wide() + other.radius.wide();
        let (traits, others) = (kinds.of(own), kinds.of(other));
        if dx * dx + dy * dy >= reach * reach || !(own.is_plain() & other.is_plain()) {
            return;
        }
        if !traits.filter.collides(others.filter) {
            self.filtered += 1;
            return;
        }
        self.count += 1;
        self.arrived_mate |= other.mode == Mode::Arrived && other.goal == own.goal;

        // The same for both, so that they part in opposite directions.
        let pair = u64::from(own.entity.index ^ other.entity.index) << 32
            | u64::from(own.entity.index.wrapping_add(other.entity.index));
        let (normal, distance) = if dx == 0 && dy == 0 {
            (part(pair, own, other), 0)
        } else {
            direction_of([dx, dy])
        };
        let overlap = (reach - distance).max(0);
        let deep = overlap * 256 > reach * DEEP;

        let ahead = -dot(normal, own.heading.wide());
        let oncoming = dot(own.heading.wide(), other.heading.wide()) < 0;
        self.oncoming =
            self.oncoming
                .saturating_add(if oncoming { ahead.max(0) as i32 } else { 0 });

        // Nothing at rest may depend on the tick, or a region that looks still could move later.
        let toss = pair
            ^ if own.is_marching() {
                u64::from(tick.0 >> 3) << 20
            } else {
                0
            };
        let mut direction = if deep { nudged(normal, toss) } else { normal };
        if yields(own, other) {
            direction = aside(direction, other.heading.wide());
        }
        let jam = if oncoming {
            i64::from(own.stalled.max(other.stalled))
        } else {
            0
        };
        let stiffness = (STIFFNESS - (jam - JAM).max(0) * SOFTENING).max(SOFTEST);
        let depth = (overlap * share(own, traits, other, others) * stiffness) >> 16;
        self.push[0] += scale_down(direction[0] * depth, 14);
        self.push[1] += scale_down(direction[1] * depth, 14);
    }
}

/// Whether a unit at rest makes way for a marching friend. A blob doesn't for its own mates.
#[inline(always)]
fn yields(idle: &Body, other: &Body) -> bool {
    !idle.is_marching()
        && other.is_marching()
        && idle.player == other.player
        && idle.goal != other.goal
}

/// Turns a push out of a walker's path, so that it doesn't drive the other along before it.
fn aside(push: [i64; 2], heading: [i64; 2]) -> [i64; 2] {
    let right = [-heading[1], heading[0]];
    let side = if dot(push, right) < 0 { -1 } else { 1 };
    [push[0] / 2 + side * right[0], push[1] / 2 + side * right[1]]
}

/// The direction for two units on the very same point.
#[cold]
fn part(pair: u64, own: &Body, other: &Body) -> [i64; 2] {
    let (bits, sign) = (mix(pair), if own.entity < other.entity { 1 } else { -1 });
    direction_of([
        sign * i64::from(bits as i16 | 1),
        sign * i64::from((bits >> 16) as i16),
    ])
    .0
}

/// How much of a push this unit takes, in 256ths.
#[inline(always)]
fn share(own: &Body, traits: &Traits, other: &Body, others: &Traits) -> i64 {
    if own.mode == Mode::Holding || other.mode == Mode::Holding {
        return if own.mode == Mode::Holding { 0 } else { 256 };
    }
    if traits.hard != others.hard {
        return if traits.hard { 0 } else { 256 };
    }
    let weight = |traits: &Traits, favoured: bool| {
        traits.mass.wide() * if favoured { RIGHT_OF_WAY } else { 1 }
    };
    let (mass, others_mass) = (
        weight(traits, yields(other, own)),
        weight(others, yields(own, other)),
    );
    if mass == others_mass {
        return 128;
    }
    let least = if own.is_marching() || other.is_marching() {
        0
    } else {
        LEAST_SHARE
    };
    (others_mass * 256 / (mass + others_mass)).clamp(least, 256 - least)
}

/// A row of units along a wall pushes only along itself and wedges, so a contact near an axis also
/// pushes up to a quarter to one side.
#[inline(always)]
fn nudged([x, y]: [i64; 2], toss: u64) -> [i64; 2] {
    let toss = toss.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // It fades out smoothly, or a caged unit would rattle at its edge.
    let side = ((toss as i64 >> 63) | 1) * (ONE / 4 - 2 * x.abs().min(y.abs())).max(0);
    [x - scale_down(side * y, 14), y + scale_down(side * x, 14)]
}
