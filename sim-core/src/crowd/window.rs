//! A region's units and those around it, sorted into rows and laid out in columns for the kernels.
//!
//! The window has its own grid, fitted to the reach and density at hand, so the index's layout
//! never shows in the scan.

use std::ops::Range;

use super::Scene;
use super::boids::{NARROW_REACH, grains, pace};
use super::columns::Column;
use super::kernel::{MOST_LANES, Wide};
use super::lookahead::Lookahead;
use super::pair::SLACK;
use super::words::Status;
use super::xy::Xy;
use crate::body::Form;
use crate::goals::GoalId;
use crate::space::{REGION_BITS, Region, Which};
use crate::{Body, Fx, Rect, Vec2};

/// A region's side, as a shift of grains.
const SIDE_BITS: u32 = REGION_BITS - 8;
/// The most units in a window. Their offsets then sum within 32 bits.
const NARROW_COUNT: usize = (i32::MAX / NARROW_REACH) as usize;
/// A size that no other makes up for.
pub(super) const UNTOUCHABLE: i32 = -1 << 22;
/// A source has which of the nine regions it is in above so many bits of its slot there.
const SLOT_BITS: u32 = 27;
/// The window's own region among the nine.
const OWN: usize = 4;

const _: () = assert!((1 << SIDE_BITS) + NARROW_REACH + 4 < 1 << 15);

/// The bodies of a region and its eight neighbours.
pub(super) struct Sources<'a>([&'a [Body]; 16]);

impl<'a> Sources<'a> {
    #[inline(always)]
    pub fn body(&self, source: i32) -> &'a Body {
        &self.0[(source >> SLOT_BITS) as usize % 16][source as usize & ((1 << SLOT_BITS) - 1)]
    }
}

/// The extremes among a region's own units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extremes {
    pub radius: Fx,
    pub step: Fx,
    /// The greatest flocking radius of those that march, in grains.
    pub reach: i32,
    pub moving: bool,
    pub shaped: bool,
}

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
        let (extra, extra_columns) = (
            ((margin * own) >> SIDE_BITS) + 1,
            (margin >> column_bits) + 1,
        );
        Self {
            own,
            extra,
            column_bits,
            extra_columns,
            columns: (1 << (SIDE_BITS - column_bits)) + 2 * extra_columns,
        }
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

/// A body's grains from a region's corner, as a pair.
#[inline(always)]
fn local(position: Vec2, origin: Vec2) -> i32 {
    ((grains(position.x) - grains(origin.x)) & 0xffff)
        | ((grains(position.y) - grains(origin.y)) << 16)
}

#[derive(Debug, Default)]
pub(super) struct Window {
    /// Where each unit is from: the region's own in the order of their slots, then the others.
    gathered: Column,
    /// For each of those its position, then its cell, and at last its place in the sorted columns.
    pub ranks: Column,
    starts: Vec<u32>,
    pub rows: Rows,
    pub len: usize,
    /// How far a contact can reach, in grains.
    pub contact: i32,
    /// How far around the region it takes units in.
    margin: Fx,

    /// The sorted columns, of which this one names each body.
    pub sources: Column,
    /// A pair of grains from the region's corner.
    pub position: Column,
    /// A pair of grains.
    pub pace: Column,
    /// Equal among marching mates.
    pub flock: Column,
    /// Twice the squared radius, rounded well up. Two sizes sum to over the squared sum of the radii.
    pub size: Column,
    pub velocity: Xy<Column>,
    pub heading: Column,
    pub radius: Column,
    pub status: Column,
}

impl Window {
    /// Takes in the region's own units.
    #[inline(always)]
    pub fn open(&mut self, scene: &Scene<'_>, number: usize) -> Extremes {
        let (region, mut most) = (&scene.space.regions[number], Extremes::default());
        let (bodies, origin) = (&region.arena.bodies[..], region.origin);
        self.gathered.fit(region.len());
        self.ranks.fit(region.len());
        let (mut len, mut last) = (0, None);
        for cell in &region.arena.cells {
            let slots = cell.slots();
            let places = self.gathered[len..].iter_mut().zip(&mut self.ranks[len..]);
            len += slots.len();
            for ((body, slot), (source, position)) in
                bodies[slots.clone()].iter().zip(slots).zip(places)
            {
                (*source, *position) = (
                    (OWN << SLOT_BITS | slot) as i32,
                    local(body.position, origin),
                );
                // Most are like the one before, and can't be the extreme.
                let like = (body.motion_row()[7], body.radius);
                if last.replace(like) != Some(like) || !most.moving {
                    most.add(scene, body);
                }
            }
        }
        self.len = len;
        most
    }

    /// Takes in the units within reach around the region, and sorts all. `None` if they are too many.
    #[inline(always)]
    pub fn fill<'a, W: Wide>(
        &mut self,
        scene: &Scene<'a>,
        number: usize,
        most: Extremes,
    ) -> Option<Sources<'a>> {
        let (space, own, reach) = (scene.space, self.len, most.reach.min(NARROW_REACH));
        let region = &space.regions[number];
        self.contact = grains(most.radius + space.reach(region.tier) + SLACK);
        let margin = reach.max(self.contact);
        self.margin = Fx::from_bits(margin << 8);
        let area = region.area().grown(self.margin);
        let mut sources = Sources([&[]; 16]);
        sources.0[OWN] = &region.arena.bodies;
        for other in space
            .regions_in(region.tier, area)
            .filter(|&other| other != number)
        {
            let offset = space.regions[other].origin - region.origin;
            let which = (OWN as i32 + offset.x.to_bits().signum() + 3 * offset.y.to_bits().signum())
                as usize;
            let bodies = &space.regions[other].arena.bodies[..];
            sources.0[which] = bodies;
            space.cells_of(
                other,
                Which::All,
                |_| area,
                #[inline(always)]
                |slots| self.admit(bodies, slots, which, area, region.origin),
            );
        }
        if self.len > NARROW_COUNT || self.len == 0 {
            return None;
        }
        self.rows = Rows::new(
            own,
            W::LANES,
            if reach > 0 { reach } else { self.contact },
            margin,
        );
        self.sort();
        self.lay_out::<W>(&sources, region.origin);
        Some(sources)
    }

    /// Lists what another region's window will read, if its margin is the same, and that this one hasn't.
    #[inline(always)]
    pub fn look_ahead(&self, scene: &Scene<'_>, number: usize, lookahead: &mut Lookahead) {
        let (space, region) = (scene.space, &scene.space.regions[number]);
        let area = region.area().grown(self.margin);
        for other in space.regions_in(region.tier, area) {
            let Region { origin, arena, .. } = &space.regions[other];
            if other == number {
                lookahead.add(&arena.bodies);
            } else if origin.x >= region.origin.x {
                space.cells_of(
                    other,
                    Which::All,
                    |_| area,
                    |slots| lookahead.add(&arena.bodies[slots]),
                );
            }
        }
    }

    /// Writes each and keeps some, because a branch would be unpredictable.
    #[inline(always)]
    fn admit(
        &mut self,
        bodies: &[Body],
        slots: Range<usize>,
        which: usize,
        area: Rect,
        origin: Vec2,
    ) {
        let mut len = self.len;
        self.gathered.fit(len + slots.len());
        self.ranks.fit(len + slots.len());
        let (gathered, positions) = (&mut *self.gathered, &mut *self.ranks);
        for (body, slot) in bodies[slots.clone()].iter().zip(slots) {
            (gathered[len], positions[len]) = (
                (which << SLOT_BITS | slot) as i32,
                local(body.position, origin),
            );
            len += usize::from(area.contains(body.position));
        }
        self.len = len;
    }

    #[inline(always)]
    fn sort(&mut self) {
        let (rows, ranks) = (self.rows, &mut self.ranks[..self.len]);
        self.starts.clear();
        self.starts
            .resize(((rows.own + 2 * rows.extra) * rows.columns) as usize + 2, 0);
        let starts = &mut *self.starts;
        for key in ranks.iter_mut() {
            *key = rows.cell(rows.row_at(*key >> 16), (*key as i16).into()) as i32;
        }
        for &cell in ranks.iter() {
            starts[cell as usize + 2] += 1;
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        self.sources.fit(self.len);
        let sorted = &mut *self.sources;
        for (rank, &source) in ranks.iter_mut().zip(self.gathered.iter()) {
            let next = &mut starts[*rank as usize + 1];
            (sorted[*next as usize], *rank) = (source, *next as i32);
            *next += 1;
        }
        sorted[self.len..self.len + MOST_LANES].fill(self.gathered[0]);
    }

    #[inline(always)]
    fn lay_out<W: Wide>(&mut self, sources: &Sources<'_>, origin: Vec2) {
        let columns = [
            &mut self.position,
            &mut self.pace,
            &mut self.flock,
            &mut self.size,
            &mut self.heading,
            &mut self.radius,
            &mut self.status,
        ];
        columns.into_iter().for_each(|column| column.fit(self.len));
        self.velocity.fit(self.len);
        let (n, origin) = (
            W::splat,
            Xy::new(W::splat(grains(origin.x)), W::splat(grains(origin.y))),
        );
        for first in (0..self.len).step_by(W::LANES) {
            let block = &self.sources[first..first + W::LANES];
            let [vx, vy, x, y, radius, goal, heading, status] = W::load_across(
                #[inline(always)]
                |lane| sources.body(block[lane]).motion_row(),
            );
            let (velocity, rounded) = (Xy::new(vx, vy), radius.floored(8) + n(2));
            self.position
                .set(first, (Xy::new(x, y).floored(8) - origin).packed());
            self.pace.set(first, pace(velocity).packed());
            self.flock.set(
                first,
                Status(status)
                    .is_marching()
                    .select(goal, n(GoalId::NONE.0 as i32)),
            );
            self.size.set(
                first,
                Status(status)
                    .is_plain()
                    .select(rounded.dot_pairs(rounded + rounded), n(UNTOUCHABLE)),
            );
            self.velocity.set(first, velocity);
            self.heading.set(first, heading);
            self.radius.set(first, radius);
            self.status.set(first, status);
        }
    }

    /// The rows, and the least and greatest x, within a distance of some neighbouring units of a row.
    #[inline(always)]
    pub fn around(&self, row: i32, units: Range<usize>, distance: i32) -> (Range<i32>, [i32; 2]) {
        let (rows, positions) = (&self.rows, &self.position[units]);
        let within = (1 << rows.column_bits) - 1;
        let (left, right) = (
            i32::from(positions[0] as i16) & !within,
            i32::from(positions[positions.len() - 1] as i16) | within,
        );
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

impl Extremes {
    #[inline(always)]
    fn add(&mut self, scene: &Scene<'_>, body: &Body) {
        let traits = scene.kinds.of(body);
        *self = Self {
            radius: self.radius.max(body.radius),
            step: self.step.max(traits.step),
            reach: self
                .reach
                .max(traits.boids.reach & -i32::from(body.is_marching())),
            moving: self.moving | body.is_marching() | (body.velocity != Vec2::ZERO),
            shaped: self.shaped | (body.form == Form::Shaped),
        };
    }
}
