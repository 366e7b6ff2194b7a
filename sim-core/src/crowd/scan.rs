//! The hot loop: a block of neighbouring units in the lanes, and each candidate broadcast to them.

use std::ops::Range;

use super::Scene;
use super::boids::{Gains, Mates, PACE, shares_of};
use super::columns::Column;
use super::contacts::Contacts;
use super::kernel::Wide;
use super::lookahead::Lookahead;
use super::steering::marching;
use super::window::{UNTOUCHABLE, Window};
use super::words::{Status, is_one_kind, kind_in};
use super::xy::Xy;
use crate::body::Mode;
use crate::{Body, CrowdFigures};

/// The most candidates in a batch: a bit for each, and their paces sum within 16 bits.
const BATCH: i32 = 31;

const _: () = assert!(BATCH * PACE <= i16::MAX as i32);

/// What the kernels find for a window, indexed like its sorted units.
#[derive(Debug, Default)]
pub(super) struct Scan {
    pub contacts: Contacts,
    pub lookahead: Lookahead,
    /// The most candidates in a batch, so that their offsets too sum within 16 bits.
    longest: usize,
    mates: Column,
    pub pull: Xy<Column>,
    step: Column,
    /// Of each marching unit, if it keeps its heading.
    pub velocity: Xy<Column>,
}

/// What the units in the lanes look for.
struct Block<W> {
    position: W,
    flock: W,
    reach_squared: W,
    close_squared: W,
    size: W,
    ones: W,
}

/// What each candidate shows to a block. The columns have one length.
#[derive(Clone, Copy)]
struct Candidates<'a> {
    positions: &'a [i32],
    paces: &'a [i32],
    flocks: &'a [i32],
    sizes: &'a [i32],
}

impl<'a> Candidates<'a> {
    #[inline(always)]
    fn of(window: &'a Window) -> Self {
        let all = Self {
            positions: &window.position,
            paces: &window.pace,
            flocks: &window.flock,
            sizes: &window.size,
        };
        all.cut(0..window.len)
    }

    #[inline(always)]
    fn cut(self, range: Range<usize>) -> Self {
        Self {
            positions: &self.positions[range.clone()],
            paces: &self.paces[range.clone()],
            flocks: &self.flocks[range.clone()],
            sizes: &self.sizes[range],
        }
    }
}

/// The sums of one batch. The paces are joined, and the other vectors are pairs.
struct Batch<W> {
    count: W,
    offsets: W,
    paces: W,
    closes: W,
    /// A bit for each candidate that may touch.
    touched: W,
}

impl<W: Wide> Block<W> {
    #[inline(always)]
    fn meet(&self, candidates: Candidates<'_>) -> Batch<W> {
        let zero = W::splat(0);
        let mut sums = Batch {
            count: zero,
            offsets: zero,
            paces: zero,
            closes: zero,
            touched: zero,
        };
        let Candidates {
            positions,
            paces,
            flocks,
            sizes,
        } = candidates;
        for index in (0..positions.len()).rev() {
            let pace = W::splat(paces[index]);
            let offset = W::splat(positions[index]).sub_pairs(self.position);
            let squared = offset.dot_pairs(offset);
            let mate = squared.less(self.reach_squared) & W::splat(flocks[index]).equal(self.flock);
            let may_touch = (squared - W::splat(sizes[index])).less(self.size);
            let offset = offset & mate;
            sums = Batch {
                count: sums.count + (self.ones & mate),
                offsets: sums.offsets.add_pairs(offset),
                paces: sums.paces + (mate & pace),
                closes: sums
                    .closes
                    .add_pairs(offset & squared.less(self.close_squared)),
                touched: sums.touched + sums.touched + (self.ones & may_touch),
            };
        }
        sums
    }
}

/// Those of a block's units.
#[inline(always)]
fn gains_at<W: Wide>(scene: &Scene<'_>, window: &Window, first: usize) -> Gains<W> {
    let statuses = &window.status[first..first + W::LANES];
    let of_lane = |lane: usize| scene.kinds.get(kind_in(statuses[lane])).boids.row;
    Gains::new(if is_one_kind(W::load(statuses)) {
        let ([a, b, c, d, e, f, g, h], n) = (of_lane(0), W::splat);
        [n(a), n(b), n(c), n(d), n(e), n(f), n(g), n(h)]
    } else {
        W::load_across(of_lane)
    })
}

impl Scan {
    /// Finds the sums for every unit of the window's own region.
    #[inline(always)]
    pub fn run<W: Wide>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        bodies: &[&Body],
        figures: &mut CrowdFigures,
    ) {
        self.longest = BATCH.min(i32::from(i16::MAX) / window.reach.max(1)) as usize;
        let batches = window.len / self.longest + window.rows.count();
        self.contacts.begin(window.len, batches * W::LANES);
        self.mates.zero(window.len);
        self.pull.fit(window.len);
        self.step.fit(window.len);
        let mut tried = 0;
        for row in 0..window.rows.own {
            let mut units = window.own_run(row);
            while !units.is_empty() {
                tried += W::apart(
                    #[inline(always)]
                    || self.scan_row::<W>(scene, window, row, &mut units),
                );
                if self.contacts.is_full() {
                    self.contacts.measure::<W>(scene, bodies);
                }
            }
        }
        figures.candidates += tried;
        self.contacts.measure::<W>(scene, bodies);
        figures.filtered += self.contacts.filtered;
    }

    /// Takes blocks from the front of a row's units, until the suspects are enough to measure.
    #[inline(always)]
    fn scan_row<W: Wide>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        row: i32,
        units: &mut Range<usize>,
    ) -> u64 {
        let mut tried = 0;
        while units.start < units.end && !self.contacts.is_full() {
            let block = units.start..units.end.min(units.start + W::LANES);
            units.start = block.end;
            tried += self.scan_block::<W>(scene, window, row, block);
        }
        tried
    }

    /// Returns how many pairs it tried.
    #[inline(always)]
    fn scan_block<W: Wide>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        row: i32,
        units: Range<usize>,
    ) -> u64 {
        let (n, own) = (W::splat, units.start);
        let (gains, status) = (
            gains_at::<W>(scene, window, own),
            Status(window.status.get::<W>(own)),
        );
        // An empty lane is near nothing and touches nothing, and one on hold takes no push.
        let used = W::numbers().less(n(units.len() as i32));
        let Xy { x: reach, y: close } = Xy::unpacked(gains.radii & used & status.is_marching());
        let block = Block {
            position: window.position.get(own),
            flock: window.flock.get(own),
            reach_squared: reach.dot_pairs(reach),
            close_squared: close.dot_pairs(close),
            size: (used & status.is(Mode::Holding).not())
                .select(window.size.get(own), n(UNTOUCHABLE)),
            ones: W::ones(),
        };
        let farthest = if reach.equal(n(window.reach)).count() > 0 {
            window.reach
        } else {
            reach.spilled().into_iter().fold(0, Ord::max)
        };
        let (rows, [left, right]) =
            window.around(row, units.clone(), Ord::max(farthest, window.contact));

        // Each unit meets itself as a mate, if it flocks.
        let (itself, nothing) = (n(0).less(reach), Xy::new(n(0), n(0)));
        let pace = nothing - Xy::parted(window.pace.get::<W>(own) & itself);
        let (mut mates, mut tried) = (
            Mates {
                count: itself,
                offset: nothing,
                pace,
                close: nothing,
            },
            0,
        );
        let (ranks, candidates) = (W::numbers() + n(own as i32), Candidates::of(window));
        for near in rows {
            let Range {
                start: mut first,
                end,
            } = window.run(near, left, right);
            tried += end - first;
            while first < end {
                self.lookahead.turn::<W>();
                let last = end.min(first + self.longest);
                let batch = block.meet(candidates.cut(first..last));
                mates = Mates {
                    count: mates.count + batch.count,
                    offset: mates.offset + Xy::unpacked(batch.offsets),
                    pace: mates.pace + Xy::parted(batch.paces),
                    close: mates.close + Xy::unpacked(batch.closes),
                };
                let mut others = batch.touched;
                if near == row {
                    let place = ranks - n(first as i32);
                    others =
                        others & (place.floored(5).is_zero() & (n(1) << (place & n(31)))).not();
                }
                self.contacts.suspect(ranks, first, others);
                first = last;
            }
        }
        self.pull
            .set(own, mates.pull(&gains, shares_of(mates.count)));
        self.mates.set(own, mates.count);
        self.step.set(own, gains.step);
        (tried * units.len()) as u64
    }

    /// Steers every unit of the region as if it marched, and counts their neighbours.
    #[inline(always)]
    pub fn steer<W: Wide>(
        &mut self,
        window: &Window,
        bodies: &[&Body],
        figures: &mut CrowdFigures,
    ) {
        self.velocity.fit(window.len);
        let zero = W::splat(0);
        let (mut neighbours, mut contacts, mut most, mut busiest) = (zero, zero, zero, zero);
        for first in window.own_span().step_by(W::LANES) {
            let (touches, heading) = (
                self.contacts.get::<W>(first),
                Xy::unpacked(window.heading.get(first)),
            );
            let sizes = [self.step.get(first), window.radius.get(first)];
            self.velocity.set(
                first,
                marching(
                    window.velocity.get(first),
                    heading,
                    sizes,
                    self.pull.get(first),
                    &touches,
                ),
            );

            let touched = touches.tally.floored(16);
            let count = touched.max(self.mates.get(first));
            busiest = most.less(count).select(W::splat(first as i32), busiest);
            (neighbours, contacts, most) =
                (neighbours + count, contacts + touched, most.max(count));
        }
        let [neighbours, contacts, most, busiest] = [
            neighbours.spilled(),
            contacts.spilled(),
            most.spilled(),
            busiest.spilled(),
        ];
        for lane in 0..W::LANES {
            let at = || bodies[busiest[lane] as usize + lane].position;
            figures.count(
                u64::from(neighbours[lane] as u32),
                u64::from(contacts[lane] as u32),
                most[lane] as u64,
                at,
            );
        }
    }
}
