//! The hot loop: a block of neighbouring units in the lanes, and each candidate broadcast to them.

use std::ops::Range;

use super::Scene;
use super::kernel::{MOST_LANES, Wide};
use super::pair::{Mates, PACE, Touches};
use super::window::{Seen, Sources, Window, grown};

/// Suspects are worked off in batches of about this many, which keeps them in the cache.
const SUSPECTS: usize = 1024;

/// Up to this flocking radius, in grains, all batches are of one length.
const USUAL_REACH: i32 = 5 * 256;

const LANE_NUMBERS: [i32; MOST_LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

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
    /// The count, then x and y of offset, pace and close. The eighth is padding.
    mates: Vec<[i32; 8]>,
    pub touches: Vec<Touches>,
    /// Whether any unit may have been pushed.
    pub pushed: bool,
    /// The pairs whose distance was tried.
    pub candidates: u64,
    suspects: Vec<Suspects>,
    suspected: usize,
}

/// What the units in the lanes look for.
struct Block<W> {
    units: Range<usize>,
    position: W,
    flock: W,
    pace: W,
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
        let seen = &window.sorted[units.start..];
        let [position, pace, flock, size, _, reach, close, _] =
            W::load_across(bytemuck::cast_slice(&seen[..W::LANES]));
        // An empty lane is near nothing and touches nothing.
        let used = W::load(&LANE_NUMBERS).less(W::splat(units.len() as i32));
        let (reach, size) = (
            reach.and(used),
            size.add(W::splat(1 << 30)).and(used).sub(W::splat(1 << 30)),
        );
        let (mut farthest, mut top, mut bottom) = (0, i32::MAX, i32::MIN);
        for seen in &seen[..units.len()] {
            (farthest, top, bottom) = (
                farthest.max(seen.reach),
                top.min(seen.position),
                bottom.max(seen.position),
            );
        }
        let far = farthest.max(window.contact);
        let (left, right) = window
            .rows
            .columns_between(&seen[0], &seen[units.len() - 1]);
        Self {
            units,
            position,
            flock,
            pace,
            reach_squared: reach.dot_pairs(reach),
            close_squared: close.dot_pairs(close),
            size,
            batch: if farthest <= USUAL_REACH {
                i16::MAX as i32 / USUAL_REACH
            } else {
                i16::MAX as i32 / farthest
            } as usize,
            area: [
                [left - far, (top >> 16) - far],
                [right + far, (bottom >> 16) + far],
            ],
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

const _: () = assert!(PACE <= USUAL_REACH && i16::MAX as i32 / USUAL_REACH <= 32);

impl Scan {
    /// Finds the sums for every unit of the window's own region.
    #[inline(always)]
    pub fn run<W: Wide>(&mut self, scene: &Scene<'_>, window: &Window, sources: &Sources<'_>) {
        let len = window.len;
        grown(&mut self.mates, len + MOST_LANES);
        self.touches.clear();
        self.touches.resize(len, Touches::default());
        self.suspects
            .resize(SUSPECTS + MOST_LANES, Suspects::default());
        (self.pushed, self.candidates) = (false, 0);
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
            self.candidates += ((end - first) * block.units.len()) as u64;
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
        // Each unit has met itself as a mate, if it flocks.
        let (itself, x, y) = (
            W::splat(0).less(block.reach_squared),
            W::splat(1),
            W::splat(1 << 16),
        );
        let pace = block.pace.and(itself);
        let [count, offset_x, offset_y, pace_x, pace_y, close_x, close_y] = sums;
        let (pace_x, pace_y) = (pace_x.sub(pace.dot_pairs(x)), pace_y.sub(pace.dot_pairs(y)));
        let sums = [
            count.add(itself),
            offset_x,
            offset_y,
            pace_x,
            pace_y,
            close_x,
            close_y,
            W::splat(0),
        ];
        W::store_across(sums, &mut self.mates[block.units.start..]);
    }

    /// Writes each lane and keeps some, because a branch would be unpredictable.
    #[inline(always)]
    fn suspect<W: Wide>(&mut self, touched: W, first_own: usize, first: usize) {
        let own = W::load(&LANE_NUMBERS).add(W::splat(first_own as i32 - first as i32));
        let (mut lanes, mut len) = ([0; MOST_LANES], self.suspected);
        touched.sub(touched.and(own.bit())).store(&mut lanes);
        for (lane, &bits) in lanes[..W::LANES].iter().enumerate() {
            self.suspects[len] = Suspects {
                own: (first_own + lane) as u32,
                first: first as u32,
                bits: bits as u32,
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

    /// The sums of the unit at a place in the window.
    #[inline(always)]
    pub fn mates(&self, rank: usize) -> Mates {
        let [count, x, y, pace_x, pace_y, close_x, close_y, _] = self.mates[rank];
        Mates {
            count: count.into(),
            offset: [x.into(), y.into()],
            pace: [pace_x.into(), pace_y.into()],
            close: [close_x.into(), close_y.into()],
        }
    }
}
