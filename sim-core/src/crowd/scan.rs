//! Finds each unit's mates and contacts in a window, block by block, and steers it.

use std::ops::Range;

use super::Scene;
use super::batch::{self, Batch, Block, Candidates};
use super::boids::{Gains, Mates, shares_of};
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

/// What the kernels find for a window, indexed like its sorted units.
#[derive(Debug, Default)]
pub(super) struct Scan {
    pub contacts: Contacts,
    pub lookahead: Lookahead,
    /// The most candidates in a batch.
    longest: usize,
    mates: Column,
    pub pull: Xy<Column>,
    step: Column,
    /// Of each marching unit, if it keeps its heading.
    pub velocity: Xy<Column>,
}

/// The flocking gains and step of each unit in the block that begins at `first`.
#[inline(always)]
fn gains_at<W: Wide>(scene: &Scene<'_>, window: &Window, first: usize) -> Gains<W> {
    let statuses = &window.status[first..first + W::LANES];
    let of_lane = |lane: usize| scene.kinds.get(kind_in(statuses[lane])).boids.row;
    Gains::new(if is_one_kind(W::load(statuses)) {
        let [a, b, c, d, e, f, g, h] = of_lane(0);
        let n = W::splat;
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
        self.longest = batch::longest(window.reach, window.fastest);
        let batches = window.len / self.longest + window.rows.count();
        self.contacts.begin(window.len, batches * W::LANES);
        self.mates.zero(window.len);
        self.pull.fit(window.len);
        self.step.fit(window.len);
        let mut tried = 0;
        for row in 0..window.rows.own {
            let mut units = window.own_run(row);
            while !units.is_empty() {
                tried += if window.one_size.is_some() {
                    self.scan_row::<W, true>(scene, window, row, &mut units)
                } else {
                    self.scan_row::<W, false>(scene, window, row, &mut units)
                };
                if self.contacts.is_full() {
                    scene.workers.check_halt();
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
    fn scan_row<W: Wide, const ALIKE: bool>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        row: i32,
        units: &mut Range<usize>,
    ) -> u64 {
        W::apart(
            #[inline(always)]
            || {
                let mut tried = 0;
                while units.start < units.end && !self.contacts.is_full() {
                    let block = units.start..units.end.min(units.start + W::LANES);
                    units.start = block.end;
                    tried += self.scan_block::<W, ALIKE>(scene, window, row, block);
                }
                tried
            },
        )
    }

    /// Returns how many pairs it tried.
    #[inline(always)]
    fn scan_block<W: Wide, const ALIKE: bool>(
        &mut self,
        scene: &Scene<'_>,
        window: &Window,
        row: i32,
        units: Range<usize>,
    ) -> u64 {
        let n = W::splat;
        let own = units.start;
        let gains = gains_at::<W>(scene, window, own);
        let status = Status(window.status.get::<W>(own));
        // An empty lane is near nothing and touches nothing, and one on hold takes no push.
        let used = W::numbers().less(n(units.len() as i32));
        let Xy { x: reach, y: close } = Xy::unpacked(gains.radii & used & status.is_marching());
        let block = Block {
            position: window.position.get(own),
            flock: window.flock.get(own),
            reach_squared: reach.dot_pairs(reach),
            close_squared: close.dot_pairs(close),
            size: (used & status.is(Mode::Holding).not())
                .select(window.size.get(own), n(UNTOUCHABLE))
                + n(window.one_size.unwrap_or(0)),
        };
        let farthest = if reach.equal(n(window.reach)).count() > 0 {
            window.reach
        } else {
            reach.greatest()
        };
        let (rows, [left, right]) =
            window.around(row, units.clone(), Ord::max(farthest, window.contact));

        // Each unit meets itself as a mate, if it flocks.
        let itself = n(0).less(reach);
        let nothing = Xy::new(n(0), n(0));
        let pace = Batch::of(window.tally.get::<W>(own) & itself).mates().pace;
        let mut mates = Mates {
            count: itself,
            offset: nothing,
            pace: nothing - pace,
            close: nothing,
        };
        let mut tried = 0;
        let ranks = W::numbers() + n(own as i32);
        let candidates = Candidates::of(window);
        for near in rows {
            let Range {
                start: mut first,
                end,
            } = window.run(near, left, right);
            tried += end - first;
            while first < end {
                let last = end.min(first + self.longest);
                let ahead = self.lookahead.take(last - first);
                let batch = block.meet::<ALIKE>(candidates.cut(first..last), ahead);
                mates = mates.with(batch.mates());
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
        let mut neighbours = zero;
        let mut contacts = zero;
        let mut most = zero;
        let mut busiest = zero;
        for first in window.own_span().step_by(W::LANES) {
            let touches = self.contacts.get::<W>(first);
            let heading = Xy::unpacked(window.heading.get(first));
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
            neighbours = neighbours + count;
            contacts = contacts + touched;
            most = most.max(count);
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
