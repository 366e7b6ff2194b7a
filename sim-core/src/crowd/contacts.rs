//! Measures the pairs that the scan suspects of touching, a pair in each lane.

use super::Scene;
use super::columns::Column;
use super::felt::Felt;
use super::pair::{Pair, PairParams, Touches};
use super::words::{PairUnit, is_one_kind, kind_in};
use super::xy::Xy;
use crate::kernel::{Lane, MOST_LANES, Wide};
use crate::{Body, PlayerId};

/// Suspected pairs are measured when there are about this many, which keeps them in the cache.
const SUSPECTS: usize = 512;

/// The pairs that may touch, and each unit's sums over those that do.
#[derive(Debug, Default)]
pub(super) struct Contacts {
    /// A stack in three parts: units, a first candidate for each, and a bit for every candidate
    /// from there on that may touch it. The first two index the grid.
    stack: Column,
    /// The length of each part of the stack.
    part: usize,
    suspected: usize,
    /// Each unit's sums, indexed like the grid.
    pub sums: Touches<Column>,
    /// Whether any unit may have been pushed or jostled.
    pub pushed: bool,
    /// Whether some sum has left 32 bits, which takes thousands of units touching one.
    pub overflowed: bool,
    /// The pairs that overlap on layers which don't collide.
    pub filtered: u64,
}

impl Contacts {
    /// Prepares for a grid of `len` units, in which one block may add so many `suspects`.
    #[inline(always)]
    pub fn begin(&mut self, len: usize, suspects: usize) {
        self.part = SUSPECTS + suspects + MOST_LANES;
        self.stack.fit(3 * self.part);
        self.sums.push.x.zero(len);
        self.sums.push.y.zero(len);
        self.sums.oncoming.zero(len);
        self.sums.tally.zero(len);
        self.pushed = false;
        self.overflowed = false;
        self.filtered = 0;
    }

    /// Notes the lanes that have a bit for some candidate from `first` on.
    #[inline(always)]
    pub fn suspect<W: Wide>(&mut self, own: W, first: usize, bits: W) {
        let any = bits.is_zero().not();
        self.push(
            [own.kept(any), W::splat(first as i32), bits.kept(any)],
            any.count(),
        );
    }

    /// Stacks the first so many lanes.
    #[inline(always)]
    fn push<W: Wide>(&mut self, [own, first, bits]: [W; 3], count: usize) {
        // As 32 bits, they need no check for overflow.
        let top = self.suspected as u32 as usize;
        let part = self.part as u32 as usize;
        debug_assert!(top + W::LANES <= part, "a part would run into the next");
        let stack = &mut self.stack[top..top + 2 * part + W::LANES];
        own.store(stack);
        first.store(&mut stack[part..part + W::LANES]);
        bits.store(&mut stack[2 * part..]);
        self.suspected += count;
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.suspected >= SUSPECTS
    }

    /// Empties the stack into the sums.
    #[inline(always)]
    pub fn measure<W: Wide>(&mut self, scene: &Scene<'_>, bodies: &[&Body]) {
        W::apart(
            #[inline(always)]
            || self.drain_suspects::<W>(scene, bodies),
        );
    }

    /// Takes one candidate from each entry in each round, so that no loop's length depends on the entry.
    #[inline(always)]
    fn drain_suspects<W: Wide>(&mut self, scene: &Scene<'_>, bodies: &[&Body]) {
        while self.suspected > 0 {
            let waiting = std::mem::take(&mut self.suspected);
            for start in (0..waiting).step_by(W::LANES) {
                let used = W::numbers().less(W::splat((waiting - start) as i32));
                let own = self.stack.get::<W>(start) & used;
                let first = self.stack.get::<W>(start + self.part);
                let bits = self.stack.get::<W>(start + 2 * self.part) & used;
                let rest = bits & (bits - W::splat(1));
                let other =
                    (first + ((bits ^ rest) - W::splat(1)).max(W::splat(0)).bit_length()) & used;
                let more = rest.is_zero().not();
                self.push(
                    [own.kept(more), first.kept(more), rest.kept(more)],
                    more.count(),
                );
                self.touch::<W>(scene, bodies, [own, other, used]);
            }
        }
    }

    #[inline(always)]
    fn touch<W: Wide>(&mut self, scene: &Scene<'_>, bodies: &[&Body], [own, other, used]: [W; 3]) {
        let ranks = own.listed();
        let others = other.listed();
        let own = pair_unit::<W>(bodies, &ranks);
        let other = pair_unit::<W>(bodies, &others);
        let pair = Pair::new(own, other, pair_params(scene, &own, &other));
        let (normal, distance) = pair.geometry();
        let distance = used.select(distance, W::splat(i32::MAX));
        let (touches, filtered) = pair.touch(normal, distance, scene.tick);
        let push = touches.push;
        self.pushed |= (push.x | push.y | Felt::flags(touches.tally))
            .is_zero()
            .count()
            < W::LANES;
        self.filtered += filtered.count() as u64;

        let terms = [
            push.x.listed(),
            push.y.listed(),
            touches.oncoming.listed(),
            touches.tally.listed(),
        ];
        self.overflowed |= self.add_up(&ranks[..W::LANES], &terms).is_none();
    }

    /// Adds each lane's terms to its unit's sums. `None` if a sum overflows, after which none is of
    /// use.
    #[inline(always)]
    fn add_up(&mut self, ranks: &[i32], terms: &[[i32; MOST_LANES]; 4]) -> Option<()> {
        let len = self.sums.tally.len();
        let sums = &mut self.sums;
        let mut columns = [
            &mut sums.push.x[..len],
            &mut sums.push.y[..len],
            &mut sums.oncoming[..len],
        ];
        let tallies = &mut sums.tally[..len];
        for (lane, &rank) in ranks.iter().enumerate() {
            for (column, terms) in columns.iter_mut().zip(terms) {
                let sum = &mut column[rank as u32 as usize];
                *sum = sum.checked_add(terms[lane])?;
            }
            let tally = &mut tallies[rank as u32 as usize];
            *tally = Felt(*tally).with(Felt(terms[3][lane]))?.0;
        }
        Some(())
    }

    #[inline(always)]
    pub fn get<W: Wide>(&self, first: usize) -> Touches<W> {
        Touches {
            push: self.sums.push.get(first),
            oncoming: self.sums.oncoming.get(first),
            tally: self.sums.tally.get(first),
        }
    }

    #[inline(always)]
    pub fn of(&self, rank: usize) -> Touches<Lane> {
        Touches {
            push: Xy::new(Lane(self.sums.push.x[rank]), Lane(self.sums.push.y[rank])),
            oncoming: Lane(self.sums.oncoming[rank]),
            tally: Lane(self.sums.tally[rank]),
        }
    }
}

/// The units at these indices of the grid.
#[inline(always)]
fn pair_unit<W: Wide>(bodies: &[&Body], ranks: &[i32; MOST_LANES]) -> PairUnit<W> {
    let mut found = [&Body::VACANT; MOST_LANES];
    for lane in 0..W::LANES {
        found[lane] = bodies[ranks[lane] as u32 as usize];
    }
    PairUnit::new(
        W::from_fn(|lane| found[lane].entity.index as i32),
        W::load_across(
            #[inline(always)]
            |lane| found[lane].contact_row(),
        ),
    )
}

/// The pair parameters of two units, from their kinds and their owners.
#[inline(always)]
fn pair_params<W: Wide>(scene: &Scene<'_>, own: &PairUnit<W>, other: &PairUnit<W>) -> W {
    let statuses = own.status.0.spilled();
    let others = other.status.0.spilled();
    let of_lane = |lane: usize| {
        let own = kind_in(statuses[lane]);
        scene.kinds.pair_params(own, kind_in(others[lane])).0
    };
    let of_kinds = if is_one_kind(own.status.0) && is_one_kind(other.status.0) {
        W::splat(of_lane(0))
    } else {
        W::from_fn(of_lane)
    };
    if own.player.equal(other.player).count() == W::LANES {
        return of_kinds;
    }
    let players = [own.player.spilled(), other.player.spilled()];
    let of_owners = |lane: usize| players.each_ref().map(|it| PlayerId(it[lane] as u16));
    of_kinds | W::from_fn(|lane| PairParams::of_owners(scene, of_owners(lane)))
}
