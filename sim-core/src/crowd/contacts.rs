//! Measures the pairs that the scan suspects of touching, a pair in each lane.

use super::Scene;
use super::columns::Column;
use super::kernel::{Lane, MOST_LANES, Wide};
use super::pair::{Pair, Touches};
use super::window::{Sources, Window};
use super::words::Party;
use super::xy::Xy;

/// Suspects are worked off when there are about this many, which keeps them in the cache.
const SUSPECTS: usize = 512;

#[derive(Debug, Default)]
pub(super) struct Contacts {
    /// A stack of units, each with a bit for every candidate from `first` on that may touch it. All index the window.
    own: Column,
    first: Column,
    bits: Column,
    suspected: usize,
    /// Indexed like the window.
    pub sums: Touches<Column>,
    /// Whether any unit may have been pushed.
    pub pushed: bool,
    /// Whether some sum has left 32 bits, which takes thousands of units touching one.
    pub overflowed: bool,
    /// The pairs that overlap on layers which don't collide.
    pub filtered: u64,
}

impl Contacts {
    #[inline(always)]
    pub fn begin(&mut self, len: usize) {
        for column in [&mut self.own, &mut self.first, &mut self.bits] {
            column.fit(SUSPECTS + MOST_LANES);
        }
        let Touches {
            push,
            oncoming,
            tally,
        } = &mut self.sums;
        for column in [&mut push.x, &mut push.y, oncoming, tally] {
            column.zero(len);
        }
        (self.pushed, self.overflowed, self.filtered) = (false, false, 0);
    }

    /// Notes the lanes that have a bit.
    #[inline(always)]
    pub fn suspect<W: Wide>(&mut self, own: W, first: W, bits: W) {
        let any = bits.is_zero().not();
        self.own.set(self.suspected, own.kept(any));
        self.first.set(self.suspected, first.kept(any));
        self.bits.set(self.suspected, bits.kept(any));
        self.suspected += any.count();
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.suspected >= SUSPECTS
    }

    /// Takes one candidate from each entry in each round, so that no loop's length depends on the entry.
    #[inline(always)]
    pub fn measure<W: Wide>(&mut self, scene: &Scene<'_>, window: &Window, sources: &Sources<'_>) {
        while self.suspected > 0 {
            let waiting = std::mem::take(&mut self.suspected);
            for start in (0..waiting).step_by(W::LANES) {
                let used = W::numbers().less(W::splat((waiting - start) as i32));
                let (own, first, bits) = (
                    self.own.get::<W>(start) & used,
                    self.first.get::<W>(start),
                    self.bits.get::<W>(start) & used,
                );
                let rest = bits & (bits - W::splat(1));
                let other =
                    (first + ((bits ^ rest) - W::splat(1)).max(W::splat(0)).bit_length()) & used;
                self.suspect(own, first, rest);
                self.touch::<W>(scene, window, sources, [own, other, used]);
            }
        }
    }

    #[inline(always)]
    fn touch<W: Wide>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        sources: &Sources<'_>,
        [own, other, used]: [W; 3],
    ) {
        let (ranks, others) = (own.spilled(), other.spilled());
        let mut pairs = [[sources.body(window.sources[0]); 2]; MOST_LANES];
        for lane in 0..W::LANES {
            pairs[lane] = [
                sources.body(window.sources[ranks[lane] as usize]),
                sources.body(window.sources[others[lane] as usize]),
            ];
        }
        let own = Party::new(
            W::from_fn(|lane| pairs[lane][0].entity.index as i32),
            W::load_across(
                #[inline(always)]
                |lane| pairs[lane][0].contact_row(),
            ),
        );
        let other = Party::new(
            W::from_fn(|lane| pairs[lane][1].entity.index as i32),
            W::load_across(
                #[inline(always)]
                |lane| pairs[lane][1].contact_row(),
            ),
        );
        let pair = Pair::new(
            own,
            other,
            W::from_fn(|lane| {
                scene
                    .kinds
                    .terms(pairs[lane][0].kind, pairs[lane][1].kind)
                    .0
            }),
        );
        let (normal, distance) = pair.geometry();
        let (
            Touches {
                push,
                oncoming,
                tally,
            },
            filtered,
        ) = pair.touch(
            normal,
            used.select(distance, W::splat(i32::MAX)),
            scene.tick,
        );
        self.pushed |= (push.x | push.y).is_zero().count() < W::LANES;
        self.filtered += filtered.count() as u64;

        let (sums, mut any_overflowed) = (&mut self.sums, false);
        for (column, terms) in [
            (&mut sums.push.x, push.x),
            (&mut sums.push.y, push.y),
            (&mut sums.oncoming, oncoming),
            (&mut sums.tally, tally),
        ] {
            let (column, terms) = (&mut **column, terms.spilled());
            for lane in 0..W::LANES {
                let sum = &mut column[ranks[lane] as usize];
                let overflowed;
                (*sum, overflowed) = sum.overflowing_add(terms[lane]);
                any_overflowed |= overflowed;
            }
        }
        self.overflowed |= any_overflowed;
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
        let Touches {
            push,
            oncoming,
            tally,
        } = &self.sums;
        Touches {
            push: Xy::new(Lane(push.x[rank]), Lane(push.y[rank])),
            oncoming: Lane(oncoming[rank]),
            tally: Lane(tally[rank]),
        }
    }
}
