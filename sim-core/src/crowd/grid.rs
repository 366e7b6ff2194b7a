//! A region's units and those around it, sorted into rows and laid out in columns for the kernels.
//!
//! This grid is fitted to the reach and density at hand, so the spatial index's layout never shows
//! in the scan.

use std::ops::Range;

use super::Scene;
use super::batch::tally;
use super::boids::{NARROW_REACH, grains, pace_of};
use super::columns::Column;
use super::pair::SLACK;
use super::unit_list::{Extremes, UnitList};
use super::words::Status;
use super::xy::Xy;
use crate::goals::GoalId;
use crate::kernel::{MOST_LANES, Wide};
use crate::space::REGION_BITS;
use crate::{Body, Fx, Vec2};

/// A region's side, as a shift of grains.
const SIDE_BITS: u32 = REGION_BITS - 8;
/// The most units in a grid. Their offsets then sum within 32 bits.
const NARROW_COUNT: usize = (i32::MAX / NARROW_REACH) as usize;
/// A size that no other makes up for.
pub(super) const UNTOUCHABLE: i32 = -1 << 22;

const _: () = assert!((1 << SIDE_BITS) + NARROW_REACH + 4 < 1 << 15);

/// Rows and columns over a region, with some more of each on either side.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rows {
    pub own: i32,
    extra: i32,
    /// A column's width, as a shift of grains.
    column_bits: u32,
    extra_columns: i32,
    columns: i32,
}

impl Rows {
    /// Rows as high as the usual reach scan the least, unless they would leave lanes empty.
    fn new(count: usize, lanes: usize, usual: i32, margin: i32) -> Self {
        let own = ((1 << SIDE_BITS) / usual.max(512))
            .min((count / lanes) as i32)
            .max(1);
        let column_bits = SIDE_BITS - (count as u32 / own as u32).max(1).ilog2().min(7);
        let extra = ((margin * own) >> SIDE_BITS) + 1;
        let extra_columns = (margin >> column_bits) + 1;
        Self {
            own,
            extra,
            column_bits,
            extra_columns,
            columns: (1 << (SIDE_BITS - column_bits)) + 2 * extra_columns,
        }
    }

    pub fn count(&self) -> usize {
        (self.own + 2 * self.extra) as usize
    }

    #[inline(always)]
    fn row_at(&self, y: i32) -> i32 {
        (y * self.own) >> SIDE_BITS
    }

    #[inline(always)]
    fn cell(&self, row: i32, x: i32) -> usize {
        ((row + self.extra) * self.columns + (x >> self.column_bits) + self.extra_columns) as usize
    }
}

/// The units that one region's scan reads, with a column of words for each property.
#[derive(Debug, Default)]
pub(super) struct ScanGrid {
    /// For each unit that was gathered, its index in the sorted columns.
    pub ranks: Column,
    starts: Vec<u32>,
    pub rows: Rows,
    pub len: usize,
    /// The farthest that its own units flock in the kernels, in grains.
    pub reach: i32,
    /// How far a contact can reach, in grains.
    pub contact: i32,
    /// The greatest part of any pace, in grains.
    pub fastest: i32,
    /// The size, if all have the same.
    pub one_size: Option<i32>,
    /// How far around the region it takes units in.
    pub margin: Fx,

    /// A pair of grains from the region's corner.
    pub position: Column,
    /// The [`tally`] of its pace.
    pub tally: Column,
    /// The goal's id if the unit marches, which is equal among flockmates.
    pub flock: Column,
    /// Twice the squared radius, rounded well up. Two sizes sum to over the squared sum of the radii.
    pub size: Column,
    pub velocity: Xy<Column>,
    pub heading: Column,
    pub radius: Column,
    pub status: Column,
}

impl ScanGrid {
    /// Gathers the units within reach around an opened region, and sorts all. False if they are too many.
    #[inline(always)]
    pub fn fill<'a, W: Wide>(
        &mut self,
        scene: &Scene<'a>,
        number: usize,
        most: Extremes,
        units: &mut UnitList<'a>,
    ) -> bool {
        let space = scene.space;
        let own = units.len;
        let reach = most.reach.min(NARROW_REACH);
        let region = &space.regions[number];
        self.contact = grains(most.radius + space.reach(region.tier) + SLACK);
        let margin = reach.max(self.contact);
        self.margin = Fx::from_bits(margin << 8);
        W::apart(
            #[inline(always)]
            || units.surround(scene, number, self.margin),
        );
        self.len = units.len;
        if self.len > NARROW_COUNT || self.len == 0 {
            return false;
        }
        let usual = if reach > 0 { reach } else { self.contact };
        self.rows = Rows::new(own, W::LANES, usual, margin);
        self.reach = reach;
        W::apart(
            #[inline(always)]
            || self.sort(units, region.origin),
        );
        W::apart(
            #[inline(always)]
            || self.lay_out::<W>(&units.sorted, region.origin),
        );
        true
    }

    #[inline(always)]
    fn sort(&mut self, units: &mut UnitList<'_>, origin: Vec2) {
        self.ranks.fit(self.len);
        let rows = self.rows;
        let ranks = &mut self.ranks[..self.len];
        self.starts.clear();
        self.starts
            .resize(rows.count() * rows.columns as usize + 2, 0);
        let starts = &mut *self.starts;
        for (key, position) in ranks.iter_mut().zip(&units.positions) {
            let x = grains(position.x) - grains(origin.x);
            let y = grains(position.y) - grains(origin.y);
            *key = rows.cell(rows.row_at(y), x) as i32;
        }
        let counts = &mut starts[2..];
        for &cell in ranks.iter() {
            counts[cell as u32 as usize] += 1;
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        // The last block's empty lanes get the first body.
        units.sorted.resize(self.len + MOST_LANES, units.bodies[0]);
        let sorted = &mut *units.sorted;
        let ends = &mut starts[1..];
        for (rank, &body) in ranks.iter_mut().zip(&units.bodies) {
            let end = &mut ends[*rank as u32 as usize];
            let index = *end;
            sorted[index as usize] = body;
            *rank = index as i32;
            *end = index + 1;
        }
    }

    #[inline(always)]
    fn lay_out<W: Wide>(&mut self, sorted: &[&Body], origin: Vec2) {
        let len = self.len;
        let position = self.position.fitted(len);
        let tallies = self.tally.fitted(len);
        let flock = self.flock.fitted(len);
        let sizes = self.size.fitted(len);
        let across = self.velocity.x.fitted(len);
        let down = self.velocity.y.fitted(len);
        let headings = self.heading.fitted(len);
        let radii = self.radius.fitted(len);
        let statuses = self.status.fitted(len);
        let n = W::splat;
        let sorted = &sorted[..len + MOST_LANES];
        let origin = Xy::new(n(grains(origin.x)), n(grains(origin.y)));
        let mut fastest = n(0);
        for first in (0..len).step_by(W::LANES) {
            let lanes = || first..first + W::LANES;
            let block = &sorted[lanes()];
            let [vx, vy, x, y, radius, goal, heading, status] = W::load_across(
                #[inline(always)]
                |lane| block[lane].motion_row(),
            );
            let rounded = radius.floored(8) + n(2);
            (Xy::new(x, y).floored(8) - origin)
                .packed()
                .store(&mut position[lanes()]);
            let pace = pace_of(Xy::new(vx, vy));
            tally(pace).store(&mut tallies[lanes()]);
            fastest = fastest.max(pace.x.abs()).max(pace.y.abs());
            Status(status)
                .is_marching()
                .select(goal, n(GoalId::NONE.0 as i32))
                .store(&mut flock[lanes()]);
            Status(status)
                .is_plain()
                .select(rounded.dot_pairs(rounded + rounded), n(UNTOUCHABLE))
                .store(&mut sizes[lanes()]);
            vx.store(&mut across[lanes()]);
            vy.store(&mut down[lanes()]);
            heading.store(&mut headings[lanes()]);
            radius.store(&mut radii[lanes()]);
            status.store(&mut statuses[lanes()]);
        }
        let unlike = sizes[..len]
            .iter()
            .fold(0, |bits, size| bits | (size ^ sizes[0]));
        self.fastest = fastest.greatest();
        self.one_size = (unlike == 0).then_some(sizes[0]);
    }

    /// The rows, and the least and greatest x, within a distance of some neighbouring units of a row.
    #[inline(always)]
    pub fn around(&self, row: i32, units: Range<usize>, distance: i32) -> (Range<i32>, [i32; 2]) {
        let rows = &self.rows;
        let positions = &self.position[units];
        let within = (1 << rows.column_bits) - 1;
        let left = i32::from(positions[0] as i16) & !within;
        let right = i32::from(positions[positions.len() - 1] as i16) | within;
        let near =
            if distance * rows.own <= 1 << SIDE_BITS && distance * rows.own * 2 > 1 << SIDE_BITS {
                // Some unit is all but sure to reach into both of the rows beside.
                row - 1..row + 2
            } else {
                let (top, bottom) = positions
                    .iter()
                    .fold((i32::MAX, i32::MIN), |(top, bottom), &at| {
                        (top.min(at), bottom.max(at))
                    });
                rows.row_at((top >> 16) - distance)..rows.row_at((bottom >> 16) + distance) + 1
            };
        (near, [left - distance, right + distance])
    }

    /// The units of a row whose columns lie from one x to another.
    #[inline(always)]
    pub fn run(&self, row: i32, left: i32, right: i32) -> Range<usize> {
        self.starts[self.rows.cell(row, left)] as usize
            ..self.starts[self.rows.cell(row, right) + 1] as usize
    }

    /// The region's own units in a row.
    #[inline(always)]
    pub fn own_run(&self, row: i32) -> Range<usize> {
        self.run(row, 0, (1 << SIDE_BITS) - 1)
    }

    /// From the first of the region's own units to the last.
    #[inline(always)]
    pub fn own_span(&self) -> Range<usize> {
        self.own_run(0).start..self.own_run(self.rows.own - 1).end
    }
}
