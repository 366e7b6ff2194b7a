//! What two units that touch do to each other. Every path through the crowd step follows this one rule.
//!
//! Contacts are measured far finer than flocking, since a push that jumps by the grain keeps a caged
//! unit rattling. The scan only narrows down who may touch.

use super::Scene;
use super::direction::direction_of;
use super::felt::{Contact, Felt};
use super::words::PairUnit;
use super::xy::{UNIT, Xy};
use crate::body::Mode;
use crate::kernel::{Lane, Lanes};
use crate::kinds::KindParams;
use crate::{Body, Fx, PlayerId, Tick, Vec2};

/// More than cutting to the grain can shorten a distance.
pub(super) const SLACK: Fx = Fx::ratio(1, 64);

/// The part of an overlap that becomes velocity in a tick, in 256ths, shared out between the two.
/// From about 200 up, the middle of a large blob rings and never rests.
const STIFFNESS: i32 = 176;
/// Enemies or flockmates that meet head on slip past each other after so many ticks without progress.
pub(super) const JAM: i32 = 24;
/// From then on a push that parts two units halves each 2³ ticks, since a wall may turn it against them.
const FADING: i32 = 3;
/// An overlap is deep past this many 256ths of the summed radii.
const DEEP: i32 = 50;
/// At rest the heaviest takes this many 256ths of a push, or it would never make room for a light one.
const LEAST_SHARE: i32 = 24;
/// A marching unit counts as this many times its mass against an idle friend.
const RIGHT_OF_WAY: i64 = 4;
/// Two whose radii sum to more are measured in 64 bits. No such pair comes to the kernels.
const WIDEST: Fx = Fx::int(8);

/// What follows from two units' kinds and owners: in nine bits each, the 256ths of a push that the
/// first takes as an equal, with the right of way, and making way; then whether they collide, which
/// of them is the only hard one, and whether they are enemies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PairParams(pub(super) i32);

const COLLIDES: i32 = 27;
const OWN_IS_HARDER: i32 = 28;
const OTHER_IS_HARDER: i32 = 29;
const HOSTILE: i32 = 30;

impl PairParams {
    /// The part that follows from the kinds.
    pub fn new(own: &KindParams, other: &KindParams) -> Self {
        let share = |weight: i64, others: i64| {
            let mass = own.mass.wide() * weight;
            let others_mass = other.mass.wide() * others;
            if own.hard == other.hard {
                (others_mass * 256 / (mass + others_mass)) as i32
            } else {
                256 * i32::from(other.hard)
            }
        };
        let flags = i32::from(own.filter.collides(other.filter)) << COLLIDES
            | i32::from(own.hard && !other.hard) << OWN_IS_HARDER
            | i32::from(other.hard && !own.hard) << OTHER_IS_HARDER;
        Self(share(1, 1) | share(RIGHT_OF_WAY, 1) << 9 | share(1, RIGHT_OF_WAY) << 18 | flags)
    }

    /// The bits that follow from the owners.
    #[inline(always)]
    pub(super) fn of_owners(scene: &Scene<'_>, owners: [PlayerId; 2]) -> i32 {
        let teams = &scene.core.teams;
        i32::from(teams.are_hostile(teams.of(owners[0]), teams.of(owners[1]))) << HOSTILE
    }
}

/// Sums over the units that one overlaps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Touches<L> {
    /// The sum of the pushes, in `Fx` bits.
    pub push: Xy<L>,
    /// How squarely it meets units that march the other way, with 1 as 2¹⁴.
    pub oncoming: L,
    /// What else the unit feels of them, as a [`Felt`].
    pub tally: L,
}

/// [`Touches`] in 64 bits, for any number of units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ManyTouches {
    push: [i64; 2],
    oncoming: i64,
    flags: i32,
    pub count: u64,
}

impl ManyTouches {
    /// The sums in 32 bits. Each is cut off only far beyond what steering heeds.
    pub fn sums(&self) -> Touches<Lane> {
        let cut = |sum: i64| Lane(sum.clamp(-1 << 30, 1 << 30) as i32);
        Touches {
            push: Xy::new(cut(self.push[0]), cut(self.push[1])),
            oncoming: cut(self.oncoming),
            tally: Lane(Felt::new(self.count, self.flags).0),
        }
    }

    /// Adds another unit of the same domain. Returns whether the two overlap on layers that don't collide.
    #[inline]
    pub fn add(&mut self, own: &Body, other: &Body, scene: &Scene<'_>) -> bool {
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
        let of_owners = PairParams::of_owners(scene, [own.player, other.player]);
        let params = Lane(scene.kinds.pair_params(own.kind, other.kind).0 | of_owners);
        let pair = Pair::new(pair_unit(own), pair_unit(other), params);
        let (normal, distance) = if reach > WIDEST && own.position != other.position {
            let (normal, distance) = direction_of(offset.wide());
            (Vec2::narrow(normal).into(), Lane(distance as i32))
        } else {
            pair.geometry()
        };
        let (touch, filtered) = pair.touch(normal, distance, scene.tick);
        self.push[0] += i64::from(touch.push.x.0);
        self.push[1] += i64::from(touch.push.y.0);
        self.oncoming += i64::from(touch.oncoming.0);
        self.flags |= Felt::flags(touch.tally).0;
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

/// Turns a push across a heading, so that it parts two units and holds neither back nor drives it
/// along. One that is dead ahead or behind goes to the left where `tie` is -1, and else to the right.
#[inline(always)]
fn across<L: Lanes>(normal: Xy<L>, heading: Xy<L>, tie: L) -> Xy<L> {
    let right = heading.turned();
    let along = (heading * normal.dot(heading).rounded(14)).rounded(14);
    let is_left = (normal.dot(right) + tie).is_negative();
    normal - along + right.truncated(1).negated_if(is_left)
}

/// A unit at rest stands firm on hold, against a softer unit, and against a foe that presses on it.
/// Of two foes at rest, the one that was pushed there or gave up there is the intruder.
#[inline(always)]
fn stands_firm<L: Lanes>(unit: &PairUnit<L>, other: &PairUnit<L>, is_harder: L, is_foe: L) -> L {
    let is_pressed = other.status.is_marching() | (other.intrudes() & unit.intrudes().not());
    let resists = unit.status.is_marching().not() & (is_harder | (is_foe & is_pressed));
    unit.status.is(Mode::Holding) | (resists & other.status.is(Mode::Holding).not())
}

/// Whether a unit at rest is part of the blob that another is to join. One that stopped short is
/// not, to a smaller one that may get on.
#[inline(always)]
fn is_in_blob_of<L: Lanes>(unit: &PairUnit<L>, other: &PairUnit<L>) -> L {
    unit.goal.equal(other.goal) & (unit.has_given_up & other.radius.less(unit.radius)).not()
}

/// Whether a unit at rest is to make way for another. A blob doesn't for its own flockmates.
#[inline(always)]
fn is_in_way<L: Lanes>(unit: &PairUnit<L>, other: &PairUnit<L>) -> L {
    unit.status.is_marching().not() & other.status.is_marching() & is_in_blob_of(unit, other).not()
}

/// How the first of a pair stands to the other. Each is a test.
struct Roles<L> {
    /// No push moves it, or the other.
    is_firm: L,
    other_is_firm: L,
    /// It is at rest and makes way for the other, or the other for it.
    yields: L,
    other_yields: L,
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
        let is_deep = (reach.floored(8) * n(DEEP)).less(overlap);
        let direction = nudged(normal, toss).only_if(is_deep, normal);
        let roles = self.roles();
        let oncoming = own.heading.dot(other.heading).rounded(14).is_negative();
        let is_flockmate = own.goal.equal(other.goal);
        let jam = (own.stalled.max(other.stalled) - n(JAM)).max(n(0));
        let is_let_by = is_flockmate.not() & (is_deep | self.is(HOSTILE).not());
        let passes = oncoming & (n(0).less(jam) | is_let_by);
        let slips = passes | roles.yields | roles.other_yields;
        let direction = if slips.count() == 0 {
            direction
        } else {
            let heading = other.heading.only_if(roles.yields, own.heading);
            across(normal, heading, roles.yields).only_if(slips, direction)
        };
        // One that walks back to its post rolls round those at rest.
        let rolls = own.is_returning & other.status.is_marching().not();
        let direction = (normal.truncated(1) + normal.turned()).only_if(rolls, direction);

        let depth = ((overlap.min(n(1 << 22)) * self.share(&roles)).floored(8) * n(STIFFNESS))
            .floored(8)
            .min(n(1 << 18));
        let depth = depth >> (slips & jam.floored(FADING));
        // A hard push gives up two bits, so that its product fits.
        let coarse = n(1 << 16).less(depth) & n(2);
        let touch = Touches {
            push: (direction * ((depth & touches) >> coarse)).truncated(14) * (n(1) << coarse),
            oncoming: touches & oncoming & (n(0) - normal.dot(own.heading).rounded(14)).max(n(0)),
            tally: touches & self.felt(&roles, is_deep),
        };
        (touch, overlaps & collides.not())
    }

    #[inline(always)]
    fn is(&self, flag: i32) -> L {
        self.pair_params.field(flag, 1).equal(L::splat(1))
    }

    #[inline(always)]
    fn roles(&self) -> Roles<L> {
        let Self { own, other, .. } = self;
        if (own.status.is_marching() & other.status.is_marching())
            .not()
            .count()
            == 0
        {
            let no = L::splat(0);
            return Roles {
                is_firm: no,
                other_is_firm: no,
                yields: no,
                other_yields: no,
            };
        }
        let is_harder = self.is(OWN_IS_HARDER);
        let is_softer = self.is(OTHER_IS_HARDER);
        let is_hostile = self.is(HOSTILE);
        let is_firm = stands_firm(own, other, is_harder, is_hostile & is_softer.not());
        let other_is_firm = stands_firm(other, own, is_softer, is_hostile & is_harder.not());
        Roles {
            is_firm,
            other_is_firm,
            yields: is_firm.not() & is_in_way(own, other),
            other_yields: other_is_firm.not() & is_in_way(other, own),
        }
    }

    /// How much of a push the first takes, in 256ths.
    #[inline(always)]
    fn share(&self, roles: &Roles<L>) -> L {
        let n = L::splat;
        let Self { own, other, .. } = self;
        let shift = (roles.other_yields & n(9)) | (roles.yields & n(18));
        let both_rest = (own.status.is_marching() | other.status.is_marching()).not();
        let least = both_rest & n(LEAST_SHARE);
        let share = (self.pair_params >> shift).field(0, 9);
        let share = share.max(least).min(n(256) - least);
        // One that walks back to its post shoves nobody who is at rest.
        let spares = both_rest & own.is_returning & other.is_returning.not();
        let is_spared = both_rest & other.is_returning & own.is_returning.not();
        (roles.is_firm | is_spared).not() & (roles.other_is_firm | spares).select(n(256), share)
    }

    /// What the first feels of the other, if they touch.
    #[inline(always)]
    fn felt(&self, roles: &Roles<L>, is_deep: L) -> L {
        let Self { own, other, .. } = self;
        let marches = own.status.is_marching();
        let is_flockmate = is_in_blob_of(other, own);
        let is_moved = (marches | roles.is_firm | roles.other_is_firm).not();
        let is_passed_on = other.is_displaced & other.jostled.is_zero().not();
        Felt::contact(Contact {
            is_arrived_flockmate: marches & other.status.is(Mode::Arrived) & is_flockmate,
            has_given_up: other.has_given_up,
            is_standing: roles.other_is_firm & roles.is_firm.not(),
            displaces: is_moved & (roles.yields | is_passed_on),
            crushes: is_deep,
            jostles: is_moved,
            marches: other.status.is_marching(),
            jostled: other.jostled,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Workers;
    use crate::{Entity, KindId, support};

    #[test]
    fn a_hundred_thousand_contacts_on_one_side_still_push_away_from_it() {
        let world = support::Scene::new(8, 8, |_, _| false).world();
        let scene = &Scene::of(&world.core, Workers::ALONE);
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
        (1..=100_000)
            .for_each(|index| _ = touches.add(&body(0, 500, 400), &body(index, 600, 1), scene));
        let sums = touches.sums();
        assert!(sums.push.x == Lane(-1 << 30) && Felt::of(&sums).lets_cruise());
    }
}
