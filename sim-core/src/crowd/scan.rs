//! The hot loop: a block of neighbouring units in the lanes, and each candidate broadcast to them.

use std::ops::Range;

use super::Scene;
use super::boids::{Gains, Mates, PACE, share_of};
use super::columns::Column;
use super::contacts::Contacts;
use super::kernel::Wide;
use super::lookahead::Lookahead;
use super::steering::marching;
use super::window::{Sources, UNTOUCHABLE, Window};
use super::words::{Status, kind_in};
use super::xy::Xy;
use crate::CrowdFigures;
use crate::body::Mode;

/// The most candidates in a batch: a bit for each, and their paces sum within 16 bits.
const BATCH: i32 = 31;

const _: () = assert!(BATCH * PACE <= i16::MAX as i32);

/// What the kernels find for a window, indexed like its sorted units.
#[derive(Debug, Default)]
pub(super) struct Scan {
    pub contacts: Contacts,
    pub lookahead: Lookahead,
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
}

/// The sums of one batch, with each vector as a pair.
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
    fn meet(&self, window: &Window, candidates: Range<usize>) -> Batch<W> {
        let zero = W::splat(0);
        let mut sums = Batch {
            count: zero,
            offsets: zero,
            paces: zero,
            closes: zero,
            touched: zero,
        };
        let (positions, paces) = (
            &window.position[candidates.clone()],
            &window.pace[candidates.clone()],
        );
        let (flocks, sizes) = (&window.flock[candidates.clone()], &window.size[candidates]);
        for index in (0..positions.len()).rev() {
            let offset = W::splat(positions[index]).sub_pairs(self.position);
            let squared = offset.dot_pairs(offset);
            let mate = squared.less(self.reach_squared) & W::splat(flocks[index]).equal(self.flock);
            let offset = offset & mate;
            sums = Batch {
                count: sums.count - mate,
                offsets: sums.offsets.add_pairs(offset),
                paces: sums.paces.add_pairs(W::splat(paces[index]) & mate),
                closes: sums
                    .closes
                    .add_pairs(offset & squared.less(self.close_squared)),
                touched: sums.touched + sums.touched
                    - (squared - W::splat(sizes[index])).less(self.size),
            };
        }
        sums
    }
}

impl Scan {
    /// Finds the sums for every unit of the window's own region.
    #[inline(always)]
    pub fn run<W: Wide>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        sources: &Sources<'_>,
        figures: &mut CrowdFigures,
    ) {
        self.contacts.begin(window.len);
        self.mates.zero(window.len);
        self.pull.fit(window.len);
        self.step.fit(window.len);
        self.lookahead
            .plan(window.own_span().len() * 5 / 2 / W::LANES);
        for row in 0..window.rows.own {
            let own = window.own_run(row);
            for first in own.clone().step_by(W::LANES) {
                figures.candidates += self.scan_block::<W>(
                    scene,
                    window,
                    sources,
                    row,
                    first..own.end.min(first + W::LANES),
                );
            }
        }
        self.contacts.measure::<W>(scene, window, sources);
        figures.filtered += self.contacts.filtered;
    }

    /// Returns how many pairs it tried.
    #[inline(always)]
    fn scan_block<W: Wide>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        sources: &Sources<'_>,
        row: i32,
        units: Range<usize>,
    ) -> u64 {
        let (n, own) = (W::splat, units.start);
        let statuses = &window.status[own..own + W::LANES];
        let gains = Gains::new(W::load_across(
            #[inline(always)]
            |lane| scene.kinds.get(kind_in(statuses[lane])).boids.row,
        ));
        // An empty lane is near nothing and touches nothing, and one on hold takes no push.
        let (used, status) = (
            W::numbers().less(n(units.len() as i32)),
            Status(W::load(statuses)),
        );
        let Xy { x: reach, y: close } = Xy::unpacked(gains.radii & used & status.is_marching());
        let block = Block {
            position: window.position.get(own),
            flock: window.flock.get(own),
            reach_squared: reach.dot_pairs(reach),
            close_squared: close.dot_pairs(close),
            size: (used & status.is(Mode::Holding).not())
                .select(window.size.get(own), n(UNTOUCHABLE)),
        };
        let farthest = reach.spilled()[..W::LANES]
            .iter()
            .fold(0, |most, &reach| Ord::max(most, reach));
        let (rows, [left, right]) =
            window.around(row, units.clone(), Ord::max(farthest, window.contact));
        let longest = if farthest * BATCH <= i32::from(i16::MAX) {
            BATCH
        } else {
            i32::from(i16::MAX) / farthest
        } as usize;

        // Each unit meets itself as a mate, if it flocks.
        let (itself, nothing) = (n(0).less(reach), Xy::new(n(0), n(0)));
        let pace = nothing - Xy::unpacked(window.pace.get::<W>(own) & itself);
        let (mut mates, mut tried) = (
            Mates {
                count: itself,
                offset: nothing,
                pace,
                close: nothing,
            },
            0,
        );
        let ranks = W::numbers() + n(own as i32);
        for row in rows {
            let Range {
                start: mut first,
                end,
            } = window.run(row, left, right);
            tried += end - first;
            self.lookahead.turn::<W>();
            while first < end {
                let last = end.min(first + longest);
                let batch = block.meet(window, first..last);
                mates = Mates {
                    count: mates.count + batch.count,
                    offset: mates.offset + Xy::unpacked(batch.offsets),
                    pace: mates.pace + Xy::unpacked(batch.paces),
                    close: mates.close + Xy::unpacked(batch.closes),
                };
                let place = ranks - n(first as i32);
                let others =
                    batch.touched & (place.floored(5).is_zero() & (n(1) << (place & n(31)))).not();
                self.contacts.suspect(ranks, n(first as i32), others);
                if self.contacts.is_full() {
                    self.contacts.measure::<W>(scene, window, sources);
                }
                first = last;
            }
        }
        let counts = mates.count.spilled();
        self.pull.set(
            own,
            mates.pull(&gains, W::from_fn(|lane| share_of(counts[lane]))),
        );
        self.mates.set(own, mates.count);
        self.step.set(own, gains.step);
        (tried * units.len()) as u64
    }

    /// Steers every unit of the region as if it marched, and counts their neighbours.
    #[inline(always)]
    pub fn steer<W: Wide>(
        &mut self,
        window: &Window,
        sources: &Sources<'_>,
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
            let at = || {
                sources
                    .body(window.sources[busiest[lane] as usize + lane])
                    .position
            };
            figures.count(
                u64::from(neighbours[lane] as u32),
                u64::from(contacts[lane] as u32),
                most[lane] as u64,
                at,
            );
        }
    }
}
