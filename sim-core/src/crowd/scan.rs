//! The hot loop: a block of neighbouring units in the lanes, and each candidate broadcast to them.

use std::ops::Range;

use super::Scene;
use super::kernel::{MOST_LANES, Wide};
use super::pair::{Mates, PACE, Touches};
use super::window::{Seen, Sources, Window, unpack};

/// Suspects are worked off in batches of about this many, which keeps them in the cache.
const SUSPECTS: usize = 1024;

/// Candidates that may touch a unit: a bit for each from `first` on. All index the window.
#[derive(Clone, Copy, Debug, Default)]
struct Suspects {
    own: u32,
    first: u32,
    bits: u32,
}

/// The sums for a window, indexed like its sorted units.
#[derive(Debug, Default)]
pub(super) struct Scan {
    /// The count, then x and y of offset, pace and close. They include the unit itself.
    mates: [Vec<i32>; 7],
    pub touches: Vec<Touches>,
    /// Whether any unit may have been pushed.
    pub pushed: bool,
    suspects: Vec<Suspects>,
    suspected: usize,
}

/// What the units in the lanes look for.
struct Block<W> {
    units: Range<usize>,
    position: W,
    flock: W,
    reach_squared: W,
    close_squared: W,
    size: W,
    /// So many candidates' offsets and paces sum within 16 bits.
    batch: usize,
    /// The top left and bottom right of where candidates can be.
    area: [[i32; 2]; 2],
}

impl<W: Wide> Block<W> {
    #[inline(always)]
    fn new(window: &Window, units: Range<usize>) -> Self {
        // An empty lane is near nothing and touches nothing.
        let (mut lanes, mut size) = ([[0; MOST_LANES]; 4], [i32::MIN; MOST_LANES]);
        let (mut reach, mut min, mut max) = (0, [i32::MAX; 2], [i32::MIN; 2]);
        for (lane, seen) in window.sorted[units.clone()]
            .iter()
            .enumerate()
            .take(W::LANES)
        {
            (lanes[0][lane], lanes[1][lane], size[lane]) = (seen.position, seen.flock, seen.size);
            (lanes[2][lane], lanes[3][lane]) = (i32::from(seen.reach), i32::from(seen.close));
            let [x, y] = unpack(seen.position);
            (min, max) = (
                [min[0].min(x), min[1].min(y)],
                [max[0].max(x), max[1].max(y)],
            );
            reach = reach.max(i32::from(seen.reach));
        }
        let (far, flock, close) = (
            reach.max(window.contact),
            W::load(&lanes[2]),
            W::load(&lanes[3]),
        );
        Self {
            units,
            position: W::load(&lanes[0]),
            flock: W::load(&lanes[1]),
            reach_squared: flock.dot_pairs(flock),
            close_squared: close.dot_pairs(close),
            size: W::load(&size),
            batch: (i32::from(i16::MAX) / reach.max(PACE)) as usize,
            area: [[min[0] - far, min[1] - far], [max[0] + far, max[1] + far]],
        }
    }

    /// Adds one batch of candidates to the sums. Returns, in each lane, a bit for each that may touch it.
    #[inline(always)]
    fn meet(&self, candidates: &[Seen], sums: &mut [W; 7]) -> W {
        let zero = W::splat(0);
        let (mut count, mut offsets, mut paces, mut closes, mut touched) =
            (sums[0], zero, zero, zero, zero);
        for seen in candidates.iter().rev() {
            let offset = W::splat(seen.position).sub_pairs(self.position);
            let squared = offset.dot_pairs(offset);
            let mate = squared
                .less(self.reach_squared)
                .and(W::splat(seen.flock).equal(self.flock));
            let offset = offset.and(mate);
            count = count.sub(mate);
            offsets = offsets.add_pairs(offset);
            paces = paces.add_pairs(W::splat(seen.pace).and(mate));
            closes = closes.add_pairs(offset.and(squared.less(self.close_squared)));
            touched = touched
                .add(touched)
                .sub(squared.sub(W::splat(seen.size)).less(self.size));
        }
        let (x, y) = (W::splat(1), W::splat(1 << 16));
        *sums = [
            count,
            sums[1].add(offsets.dot_pairs(x)),
            sums[2].add(offsets.dot_pairs(y)),
            sums[3].add(paces.dot_pairs(x)),
            sums[4].add(paces.dot_pairs(y)),
            sums[5].add(closes.dot_pairs(x)),
            sums[6].add(closes.dot_pairs(y)),
        ];
        touched
    }
}

const _: () = assert!(i16::MAX as i32 / PACE <= 32);

impl Scan {
    /// Finds the sums for every unit of the window's own region.
    #[inline(always)]
    pub fn run<W: Wide>(&mut self, scene: &Scene<'_>, window: &Window, sources: &Sources<'_>) {
        let len = window.sorted.len();
        self.mates
            .iter_mut()
            .for_each(|column| column.resize(column.len().max(len + MOST_LANES), 0));
        self.touches.clear();
        self.touches.resize(len, Touches::default());
        self.suspects
            .resize(SUSPECTS + MOST_LANES, Suspects::default());
        self.pushed = false;
        for row in 0..window.rows.own {
            let own = window.own_run(row);
            for first in own.clone().step_by(W::LANES) {
                let block = Block::<W>::new(window, first..own.end.min(first + W::LANES));
                self.scan_block(scene, window, sources, &block);
            }
        }
        self.try_suspects(scene, window, sources);
    }

    #[inline(always)]
    fn scan_block<W: Wide>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        sources: &Sources<'_>,
        block: &Block<W>,
    ) {
        let [[left, top], [right, bottom]] = block.area;
        let mut sums = [W::splat(0); 7];
        for row in window.rows.row_at(top)..window.rows.row_at(bottom) + 1 {
            let Range {
                start: mut first,
                end,
            } = window.run(row, left, right);
            while first < end {
                let batch = first..end.min(first + block.batch);
                let touched = block.meet(&window.sorted[batch.clone()], &mut sums);
                self.suspect(touched, block.units.start, first);
                if self.suspected >= SUSPECTS {
                    self.try_suspects(scene, window, sources);
                }
                first = batch.end;
            }
        }
        for (sum, column) in sums.into_iter().zip(&mut self.mates) {
            sum.store(&mut column[block.units.start..]);
        }
    }

    /// Writes each lane and keeps some, because a branch would be unpredictable.
    #[inline(always)]
    fn suspect<W: Wide>(&mut self, touched: W, first_own: usize, first: usize) {
        let (mut lanes, mut len) = ([0; MOST_LANES], self.suspected);
        touched.store(&mut lanes);
        for (lane, &bits) in lanes[..W::LANES].iter().enumerate() {
            let own = (first_own + lane) as u32;
            let bits = bits as u32 & !1_u32.unbounded_shl(own.wrapping_sub(first as u32));
            self.suspects[len] = Suspects {
                own,
                first: first as u32,
                bits,
            };
            len += usize::from(bits != 0);
        }
        self.suspected = len;
    }

    /// Takes one candidate from each entry in each round, so that no loop's length depends on the entry.
    #[inline(always)]
    fn try_suspects(&mut self, scene: &Scene<'_>, window: &Window, sources: &Sources<'_>) {
        while self.suspected > 0 {
            let mut left = 0;
            for index in 0..self.suspected {
                let Suspects { own, first, bits } = self.suspects[index];
                let other = &window.sorted[(first + bits.trailing_zeros()) as usize];
                let touches = &mut self.touches[own as usize];
                touches.add(
                    sources.body(&window.sorted[own as usize]),
                    sources.body(other),
                    scene.kinds,
                    scene.tick,
                );
                self.pushed |= touches.push != [0, 0];
                self.suspects[left] = Suspects {
                    own,
                    first,
                    bits: bits & (bits - 1),
                };
                left += usize::from(bits & (bits - 1) != 0);
            }
            self.suspected = left;
        }
    }

    /// The sums of the unit at a place in the window, without itself.
    #[inline(always)]
    pub fn mates(&self, window: &Window, rank: usize) -> Mates {
        let seen = &window.sorted[rank];
        let [count, x, y, pace_x, pace_y, close_x, close_y] =
            self.mates.each_ref().map(|sums| i64::from(sums[rank]));
        let (itself, own) = (i64::from(seen.reach > 0), unpack(seen.pace).map(i64::from));
        Mates {
            count: count - itself,
            offset: [x, y],
            pace: [pace_x - itself * own[0], pace_y - itself * own[1]],
            close: [close_x, close_y],
        }
    }
}
