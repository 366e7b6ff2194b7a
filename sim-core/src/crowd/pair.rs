//! What two units that touch do to each other. Every path through the crowd step follows this one rule.
//!
//! Contacts are measured far finer than flocking, since a push that jumps by the grain keeps a caged
//! unit rattling. The scan only narrows down who may touch.

use super::direction::direction_of;
use super::kernel::{Lane, Lanes};
use super::words::PairUnit;
use super::xy::{UNIT, Xy};
use crate::body::Mode;
use crate::kinds::{KindParams, Kinds};
use crate::{Body, Fx, Tick, Vec2};

/// More than cutting to the grain can shorten a distance.
pub(super) const SLACK: Fx = Fx::ratio(1, 64);

/// The part of an overlap that becomes velocity in a tick, in 256ths, shared out between the two.
/// From about 200 up, the middle of a large blob rings and never rests.
const STIFFNESS: i32 = 176;
/// Two that meet head on grow softer to each other after so many ticks without progress, by so much
/// a tick and down to so little. Otherwise two crowds lock for good in a gap that leaves no room for lanes.
const JAM: i32 = 60;
const SOFTENING: i32 = 4;
const SOFTEST: i32 = 8;
/// An overlap is deep past this many 256ths of the summed radii.
const DEEP: i32 = 50;
/// At rest the heaviest takes this many 256ths of a push, or it would never make room for a light one.
const LEAST_SHARE: i32 = 24;
/// A marching unit counts as this many times its mass against an idle friend.
const RIGHT_OF_WAY: i64 = 4;
/// Two whose radii sum to more are measured in 64 bits. No such pair comes to the kernels.
const WIDEST: Fx = Fx::int(8);

/// What follows from the kinds of two units: in nine bits each, the 256ths of a push that the first
/// takes as an equal, with the right of way, and making way; then whether they collide, and whether one is hard.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PairParams(pub(super) i32);

const COLLIDES: i32 = 27;
const UNEQUAL: i32 = 28;

impl PairParams {
    pub fn new(own: &KindParams, other: &KindParams) -> Self {
        let unequal = own.hard != other.hard;
        let share = |weight: i64, others: i64| {
            let mass = own.mass.wide() * weight;
            let others_mass = other.mass.wide() * others;
            if unequal {
                256 * i32::from(other.hard)
            } else {
                (others_mass * 256 / (mass + others_mass)) as i32
            }
        };
        let flags = i32::from(own.filter.collides(other.filter)) << COLLIDES
            | i32::from(unequal) << UNEQUAL;
        Self(share(1, 1) | share(RIGHT_OF_WAY, 1) << 9 | share(1, RIGHT_OF_WAY) << 18 | flags)
    }
}

/// Sums over the units that one overlaps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Touches<L> {
    /// The sum of the pushes, in `Fx` bits.
    pub push: Xy<L>,
    /// How squarely it meets units that march the other way, with 1 as 2¹⁴.
    pub oncoming: L,
    /// How many of them are flockmates that have arrived, in 16 bits, and above that how many there are.
    pub tally: L,
}

#[inline(always)]
pub(super) fn has_arrived_flockmate(tally: i32) -> bool {
    tally & 0xffff != 0
}

/// [`Touches`] in 64 bits, for any number of units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ManyTouches {
    push: [i64; 2],
    oncoming: i64,
    arrived_flockmate: bool,
    pub count: u64,
}

impl ManyTouches {
    /// The sums in 32 bits. Each is cut off only far beyond what steering heeds.
    pub fn sums(&self) -> Touches<Lane> {
        let cut = |sum: i64| Lane(sum.clamp(-1 << 30, 1 << 30) as i32);
        Touches {
            push: Xy::new(cut(self.push[0]), cut(self.push[1])),
            oncoming: cut(self.oncoming),
            tally: Lane(self.arrived_flockmate.into()),
        }
    }

    /// Adds another unit of the same domain. Returns whether the two overlap on layers that don't collide.
    #[inline]
    pub fn add(&mut self, own: &Body, other: &Body, kinds: &Kinds, tick: Tick) -> bool {
        let offset = own.position - other.position;
        let reach = own.radius + other.radius;
        if !(own.position.is_within(reach + SLACK, other.position)
            && own.is_plain()
            && other.is_plain())
        {
            return false;
        }
        let pair_unit = |body: &Body| {
            PairUnit::new(Lane(body.entity.index as i32), body.contact_row().map(Lane))
        };
        let params = Lane(kinds.pair_params(own.kind, other.kind).0);
        let pair = Pair::new(pair_unit(own), pair_unit(other), params);
        let (normal, distance) = if reach > WIDEST && own.position != other.position {
            let (normal, distance) = direction_of(offset.wide());
            (Vec2::narrow(normal).into(), Lane(distance as i32))
        } else {
            pair.geometry()
        };
        let (touch, filtered) = pair.touch(normal, distance, tick);
        self.push[0] += i64::from(touch.push.x.0);
        self.push[1] += i64::from(touch.push.y.0);
        self.oncoming += i64::from(touch.oncoming.0);
        self.arrived_flockmate |= has_arrived_flockmate(touch.tally.0);
        self.count += u64::from(touch.tally.0 != 0);
        filtered.0 != 0
    }
}

/// Two plain discs of one domain, as the first of them sees it.
pub(super) struct Pair<L> {
    own: PairUnit<L>,
    other: PairUnit<L>,
    pair_params: L,
    /// Random bits that are the same for both, so that they part in opposite directions.
    tie_break: L,
}

#[inline(always)]
fn scrambled<L: Lanes>(bits: L) -> L {
    let bits = bits * L::splat(0x9e37_79b9_u32 as i32);
    (bits ^ bits.field(15, 17)) * L::splat(0x85eb_ca6b_u32 as i32)
}

/// Whether a unit at rest makes way for a marching friend. A blob doesn't for its own flockmates.
#[inline(always)]
fn yields<L: Lanes>(idle: &PairUnit<L>, other: &PairUnit<L>) -> L {
    idle.status.is_marching().not()
        & other.status.is_marching()
        & idle.player.equal(other.player)
        & idle.goal.equal(other.goal).not()
}

/// Turns a push out of a walker's path, so that it doesn't drive the other along before it.
#[inline(always)]
fn aside<L: Lanes>(push: Xy<L>, heading: Xy<L>) -> Xy<L> {
    let right = heading.turned();
    push.truncated(1) + right.negated_if(push.dot(right).is_negative())
}

/// A row of units along a wall pushes only along itself and wedges, so a contact near an axis also
/// pushes up to a quarter to one side.
#[inline(always)]
fn nudged<L: Lanes>(normal: Xy<L>, toss: L) -> Xy<L> {
    // It fades out smoothly, or a caged unit would rattle at its edge.
    let off_axis = normal.x.abs().min(normal.y.abs());
    let side = (L::splat(UNIT / 4) - off_axis - off_axis)
        .max(L::splat(0))
        .negated_if(toss.is_negative());
    normal + (normal.turned() * side).truncated(14)
}

impl<L: Lanes> Pair<L> {
    #[inline(always)]
    pub fn new(own: PairUnit<L>, other: PairUnit<L>, pair_params: L) -> Self {
        let tie_break = scrambled(
            (own.index.min(other.index) * L::splat(0x2c1b_3c6d)) ^ own.index.max(other.index),
        );
        Self {
            own,
            other,
            pair_params,
            tie_break,
        }
    }

    /// The direction from the other, and the distance. Two on the very same point draw their direction.
    #[inline(always)]
    pub fn geometry(&self) -> (Xy<L>, L) {
        let offset = self.own.position - self.other.position;
        let coincide = (offset.x | offset.y).is_zero();
        let drawn = Xy::unpacked(self.tie_break | L::splat(1))
            .negated_if(self.own.index.less(self.other.index));
        let (normal, distance) = drawn.only_if(coincide, offset).direction();
        (normal, coincide.not() & distance)
    }

    /// What the other adds to the first one's sums, and whether they overlap on layers that don't collide.
    #[inline(always)]
    pub fn touch(&self, normal: Xy<L>, distance: L, tick: Tick) -> (Touches<L>, L) {
        let n = L::splat;
        let Self { own, other, .. } = self;
        let reach = own.radius + other.radius;
        let offset = own.position - other.position;
        // No disc touches what lies outside its square, which sleep relies on.
        let distance = distance.max(offset.x.abs()).max(offset.y.abs());
        let overlaps = distance.less(reach);
        let collides = self.pair_params.field(COLLIDES, 1).equal(n(1));
        let touches = overlaps & collides;
        let overlap = reach - distance;

        // Nothing at rest may depend on the tick, or a region that looks still could move later.
        let toss = scrambled(self.tie_break ^ (own.status.is_marching() & n((tick.0 >> 3) as i32)));
        let direction =
            nudged(normal, toss).only_if((reach.floored(8) * n(DEEP)).less(overlap), normal);
        let direction = aside(direction, other.heading).only_if(yields(own, other), direction);

        let oncoming = own.heading.dot(other.heading).rounded(14).is_negative();
        let jam = oncoming & (own.stalled.max(other.stalled) - n(JAM)).max(n(0));
        let stiffness = (n(STIFFNESS) - jam * n(SOFTENING)).max(n(SOFTEST));
        let depth = ((overlap.min(n(1 << 22)) * self.share()).floored(8) * stiffness)
            .floored(8)
            .min(n(1 << 18));
        // A hard push gives up two bits, so that its product fits.
        let coarse = n(1 << 16).less(depth) & n(2);

        let is_arrived_flockmate = other.status.is(Mode::Arrived) & other.goal.equal(own.goal);
        let touch = Touches {
            push: (direction * ((depth & touches) >> coarse)).truncated(14) * (n(1) << coarse),
            oncoming: touches & oncoming & (n(0) - normal.dot(own.heading).rounded(14)).max(n(0)),
            tally: touches & (n(1 << 16) | (is_arrived_flockmate & n(1))),
        };
        (touch, overlaps & collides.not())
    }

    /// How much of a push the first takes, in 256ths.
    #[inline(always)]
    fn share(&self) -> L {
        let n = L::splat;
        let Self { own, other, .. } = self;
        let shift = (yields(other, own) & n(9)) | (yields(own, other) & n(18));
        let both_rest = (own.status.is_marching() | other.status.is_marching()).not();
        let least = both_rest & self.pair_params.field(UNEQUAL, 1).is_zero() & n(LEAST_SHARE);
        let share = (self.pair_params >> shift).field(0, 9);
        let share = share.max(least).min(n(256) - least);
        own.status.is(Mode::Holding).not() & other.status.is(Mode::Holding).select(n(256), share)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::Scene;
    use crate::{Entity, KindId, PlayerId};

    #[test]
    fn a_hundred_thousand_contacts_on_one_side_still_push_away_from_it() {
        let kinds = Kinds::new(&Scene::new(8, 8, |_, _| false).setup);
        let body = |index, x, radius| {
            Body::new(
                Entity::first(index),
                KindId(0),
                PlayerId(0),
                Vec2::int(x, 500),
                Fx::int(radius),
            )
        };
        let mut touches = ManyTouches::default();
        (1..=100_000).for_each(|index| {
            _ = touches.add(&body(0, 500, 400), &body(index, 600, 1), &kinds, Tick(0))
        });
        let sums = touches.sums();
        assert!(sums.push.x == Lane(-1 << 30) && !has_arrived_flockmate(sums.tally.0));
    }
}
