//! Finds each unit's flockmates and contacts in a grid, block by block, and steers it.

use std::ops::Range;

use super::Scene;
use super::batch::{self, Batch, Block, Candidates};
use super::boids::{FlockSums, Gains, shares_of};
use super::columns::Column;
use super::contacts::Contacts;
use super::grid::{ScanGrid, UNTOUCHABLE};
use super::lookahead::Lookahead;
use super::steering::marching;
use super::words::{Status, is_one_kind, kind_in};
use super::xy::Xy;
use crate::body::Mode;
use crate::kernel::Wide;
use crate::{Body, CrowdFigures, Vec2};

/// What the kernels find for a grid, indexed like its sorted units.
#[derive(Debug, Default)]
pub(super) struct Scan {
    pub contacts: Contacts,
    pub lookahead: Lookahead,
    /// The most candidates in a batch.
    longest: usize,
    flockmates: Column,
    pub pull: Xy<Column>,
    step: Column,
    /// The new velocity of each marching unit, if it keeps its heading.
    pub velocity: Xy<Column>,
}

/// The flocking gains and step of each unit in the block that begins at `first`.
#[inline(always)]
fn gains_at<W: Wide>(scene: &Scene<'_>, grid: &ScanGrid, first: usize) -> Gains<W> {
    let statuses = &grid.status[first..first + W::LANES];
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
    /// Finds the sums for every unit of the grid's own region.
    #[inline(always)]
    pub fn run<W: Wide>(
        &mut self,
        scene: &Scene<'_>,
        grid: &ScanGrid,
        bodies: &[&Body],
        stats: &mut CrowdFigures,
    ) {
        self.longest = batch::longest(grid.reach, grid.fastest);
        let batches = grid.len / self.longest + grid.rows.count();
        self.contacts.begin(grid.len, batches * W::LANES);
        self.flockmates.zero(grid.len);
        self.pull.fit(grid.len);
        self.step.fit(grid.len);
        let mut tried = 0;
        for row in 0..grid.rows.own {
            let mut units = grid.own_run(row);
            while !units.is_empty() {
                tried += if grid.one_size.is_some() {
                    self.scan_row::<W, true>(scene, grid, row, &mut units)
                } else {
                    self.scan_row::<W, false>(scene, grid, row, &mut units)
                };
                if self.contacts.is_full() {
                    scene.workers.check_halt();
                    self.contacts.measure::<W>(scene, bodies);
                }
            }
        }
        stats.candidates += tried;
        self.contacts.measure::<W>(scene, bodies);
        stats.filtered += self.contacts.filtered;
    }

    /// Takes blocks from the front of a row's units, until the suspects are enough to measure.
    #[inline(always)]
    fn scan_row<W: Wide, const ALIKE: bool>(
        &mut self,
        scene: &Scene<'_>,
        grid: &ScanGrid,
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
                    tried += self.scan_block::<W, ALIKE>(scene, grid, row, block);
                }
                tried
            },
        )
    }

    /// Finds the sums for one block of units. Returns how many pairs it tried.
    #[inline(always)]
    fn scan_block<W: Wide, const ALIKE: bool>(
        &mut self,
        scene: &Scene<'_>,
        grid: &ScanGrid,
        row: i32,
        units: Range<usize>,
    ) -> u64 {
        let n = W::splat;
        let own = units.start;
        let status = Status(grid.status.get::<W>(own));
        // An empty lane is near nothing and touches nothing, and one on hold takes no push.
        let used = W::numbers().less(n(units.len() as i32));
        let yields = used & status.is(Mode::Holding).not();
        if yields.count() == 0 {
            return 0;
        }
        let gains = gains_at::<W>(scene, grid, own);
        let Xy { x: reach, y: close } = Xy::unpacked(gains.radii & used & status.is_marching());
        let block = Block {
            position: grid.position.get(own),
            flock: grid.flock.get(own),
            reach_squared: reach.dot_pairs(reach),
            close_squared: close.dot_pairs(close),
            size: yields.select(grid.size.get(own), n(UNTOUCHABLE)) + n(grid.one_size.unwrap_or(0)),
        };
        let farthest = if reach.equal(n(grid.reach)).count() > 0 {
            grid.reach
        } else {
            reach.greatest()
        };
        let (rows, [left, right]) =
            grid.around(row, units.clone(), Ord::max(farthest, grid.contact));

        // Each unit meets itself as a flockmate, if it flocks.
        let itself = n(0).less(reach);
        let nothing = Xy::new(n(0), n(0));
        let pace = Batch::of(grid.tally.get::<W>(own) & itself)
            .flockmates()
            .pace;
        let mut flockmates = FlockSums {
            count: itself,
            offset: nothing,
            pace: nothing - pace,
            close: nothing,
        };
        let mut tried = 0;
        let ranks = W::numbers() + n(own as i32);
        let candidates = Candidates::of(grid);
        for near in rows {
            let run = grid.run(near, left, right);
            let mut first = run.start;
            tried += run.end - first;
            while first < run.end {
                let last = run.end.min(first + self.longest);
                let ahead = self.lookahead.take(last - first);
                let batch = block.meet::<ALIKE>(candidates.cut(first..last), ahead);
                flockmates = flockmates.with(batch.flockmates());
                let mut others = batch.touched;
                if near == row {
                    let bit = ranks - n(first as i32);
                    others = others & (bit.floored(5).is_zero() & (n(1) << (bit & n(31)))).not();
                }
                self.contacts.suspect(ranks, first, others);
                first = last;
            }
        }
        self.pull
            .set(own, flockmates.pull(&gains, shares_of(flockmates.count)));
        self.flockmates.set(own, flockmates.count);
        self.step.set(own, gains.step);
        (tried * units.len()) as u64
    }

    /// Gives the region's units, which are at these points, the steps that the ground allows their
    /// kinds. A unit with a drive is steered apart, with its own.
    #[inline(never)]
    pub fn heed_terrain(&mut self, scene: &Scene<'_>, grid: &ScanGrid, positions: &[Vec2]) {
        let steps = &mut self.step[..grid.len];
        let statuses = &grid.status[..grid.len];
        for (&position, &rank) in positions.iter().zip(grid.ranks.iter()) {
            let rank = rank as u32 as usize;
            let terrain = scene.map.byte_at(position);
            steps[rank] = scene
                .kinds
                .step_on(kind_in(statuses[rank]), terrain)
                .to_bits();
        }
    }

    /// Steers every unit of the region as if it marched, and counts their neighbours.
    #[inline(always)]
    pub fn steer<W: Wide>(&mut self, grid: &ScanGrid, bodies: &[&Body], stats: &mut CrowdFigures) {
        self.velocity.fit(grid.len);
        let zero = W::splat(0);
        let mut neighbours = zero;
        let mut contacts = zero;
        let mut most = zero;
        let mut busiest = zero;
        for first in grid.own_span().step_by(W::LANES) {
            let touches = self.contacts.get::<W>(first);
            let heading = Xy::unpacked(grid.heading.get(first));
            let sizes = [self.step.get(first), grid.radius.get(first)];
            let velocity = grid.velocity.get(first);
            let steered = marching(velocity, heading, sizes, self.pull.get(first), &touches);
            self.velocity.set(first, steered);

            let touched = touches.tally.floored(16);
            let count = touched.max(self.flockmates.get(first));
            busiest = most.less(count).select(W::splat(first as i32), busiest);
            neighbours = neighbours + count;
            contacts = contacts + touched;
            most = most.max(count);
        }
        let neighbours = neighbours.spilled();
        let contacts = contacts.spilled();
        let most = most.spilled();
        let busiest = busiest.spilled();
        for lane in 0..W::LANES {
            let at = || bodies[busiest[lane] as usize + lane].position;
            stats.note_most(most[lane] as u64, at);
            stats.neighbours += u64::from(neighbours[lane] as u32);
            stats.contacts += u64::from(contacts[lane] as u32);
        }
    }
}
