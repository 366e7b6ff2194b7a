//! The hot loop: a block of neighbouring units in the lanes, and each candidate broadcast to them.

use std::ops::Range;

use super::boids::{FlockSums, PACE};
use super::grid::ScanGrid;
use super::lookahead::STRIDE;
use super::xy::Xy;
use crate::kernel::{Lanes, Wide};

/// A tally holds a count in so many bits, then the x of a pace, and in the rest its y.
const COUNT_BITS: i32 = 5;
const PACE_BITS: i32 = 13;
/// The most candidates in a batch. Each has a bit, and they can be counted.
const BATCH: i32 = (1 << COUNT_BITS) - 1;
const PACE_SUM: i32 = (1 << (PACE_BITS - 1)) - 1;

const _: () = assert!(PACE <= PACE_SUM && COUNT_BITS + 2 * PACE_BITS <= 32);

static BITS: [i32; BATCH as usize] = {
    let mut table = [0; BATCH as usize];
    let mut bit = 0;
    while bit < table.len() {
        table[bit] = 1 << bit;
        bit += 1;
    }
    table
};

/// The most candidates whose offsets and paces, of up to so many grains, are sure to sum within their bits.
pub(super) fn longest(offset: i32, pace: i32) -> usize {
    let offsets = i32::from(i16::MAX) / offset.max(1);
    BATCH.min(offsets).min(PACE_SUM / pace.max(1)) as usize
}

/// One flockmate and its pace as a number, so that a single addition sums both.
#[inline(always)]
pub(super) fn tally<L: Lanes>(pace: Xy<L>) -> L {
    let n = L::splat;
    n(1) + (pace.x << n(COUNT_BITS)) + (pace.y << n(COUNT_BITS + PACE_BITS))
}

/// What each candidate shows to a block. The columns have one length.
#[derive(Clone, Copy)]
pub(super) struct Candidates<'a> {
    positions: &'a [i32],
    tallies: &'a [i32],
    flocks: &'a [i32],
    sizes: &'a [i32],
}

impl<'a> Candidates<'a> {
    #[inline(always)]
    pub fn of(grid: &'a ScanGrid) -> Self {
        let all = Self {
            positions: &grid.position,
            tallies: &grid.tally,
            flocks: &grid.flock,
            sizes: &grid.size,
        };
        all.cut(0..grid.len)
    }

    #[inline(always)]
    pub fn cut(self, range: Range<usize>) -> Self {
        Self {
            positions: &self.positions[range.clone()],
            tallies: &self.tallies[range.clone()],
            flocks: &self.flocks[range.clone()],
            sizes: &self.sizes[range],
        }
    }
}

/// What the units in the lanes look for.
pub(super) struct Block<W> {
    pub position: W,
    pub flock: W,
    pub reach_squared: W,
    pub close_squared: W,
    pub size: W,
}

/// The sums of one batch.
pub(super) struct Batch<W> {
    tally: W,
    /// The summed offsets of all flockmates, and below of those that are too close. Each lane is a
    /// pair of 16 bits.
    offsets: W,
    closes: W,
    /// A bit for each candidate that may touch.
    pub touched: W,
}

impl<W: Wide> Block<W> {
    /// Sums over the candidates. With `ALIKE` their sizes are not read: the block's own include the
    /// one that all have.
    /// Meanwhile it fetches the memory `ahead`.
    #[inline(always)]
    pub fn meet<const ALIKE: bool>(
        &self,
        candidates: Candidates<'_>,
        mut ahead: usize,
    ) -> Batch<W> {
        let Candidates {
            positions,
            tallies,
            flocks,
            sizes,
        } = candidates;
        let mut sums = Batch::of(W::splat(0));
        let bits = &BITS[..positions.len()];
        for index in (0..positions.len()).rev() {
            W::prefetch(ahead);
            ahead = ahead.wrapping_add(STRIDE);
            let tally = W::splat(tallies[index]);
            let bit = W::splat(bits[index]);
            let offset = W::splat(positions[index]).sub_pairs(self.position);
            let squared = offset.dot_pairs(offset);
            let flockmate =
                squared.less(self.reach_squared) & W::splat(flocks[index]).equal(self.flock);
            let gap = if ALIKE {
                squared
            } else {
                squared - W::splat(sizes[index])
            };
            let offset = offset & flockmate;
            sums = Batch {
                tally: sums.tally + (flockmate & tally),
                offsets: sums.offsets.add_pairs(offset),
                closes: sums
                    .closes
                    .add_pairs(offset & squared.less(self.close_squared)),
                touched: sums.touched + (gap.less(self.size) & bit),
            };
        }
        sums
    }
}

impl<W: Wide> Batch<W> {
    /// A batch with this tally and no other sum, as for flockmates on the very spot.
    #[inline(always)]
    pub fn of(tally: W) -> Self {
        let zero = W::splat(0);
        Self {
            tally,
            offsets: zero,
            closes: zero,
            touched: zero,
        }
    }

    #[inline(always)]
    pub fn flockmates(&self) -> FlockSums<W> {
        let tally = self.tally;
        let below_y = COUNT_BITS + PACE_BITS;
        let x = (tally << W::splat(32 - below_y)).floored(32 - PACE_BITS);
        FlockSums {
            count: tally.field(0, COUNT_BITS),
            offset: Xy::unpacked(self.offsets),
            // Rounding gives back what a negative x has borrowed.
            pace: Xy::new(x, tally.rounded(below_y)),
            close: Xy::unpacked(self.closes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Job, Kernel};

    struct RoundTrip;

    impl Job for RoundTrip {
        #[inline(always)]
        fn run<W: Wide>(self) {
            for fastest in [0, 1, 132, 133, 819, PACE] {
                let count = longest(1, fastest) as i32;
                for (x, y) in (0..9).map(|it| ((it % 3 - 1) * fastest, (it / 3 - 1) * fastest)) {
                    let one = tally(Xy::new(W::splat(x), W::splat(y)));
                    let FlockSums {
                        count: found, pace, ..
                    } = Batch::of(one * W::splat(count)).flockmates();
                    assert_eq!(
                        [found.spilled()[0], pace.x.spilled()[0], pace.y.spilled()[0]],
                        [count, x * count, y * count]
                    );
                }
            }
        }
    }

    #[test]
    fn the_tally_of_the_longest_batch_gives_back_its_count_and_paces() {
        Kernel::available().for_each(|kernel| kernel.run(RoundTrip));
    }
}
