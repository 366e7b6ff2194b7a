//! A region's units and those around it, packed into 16 bits and sorted into rows for the kernels.
//!
//! The window has its own grid, fitted to the reach and density at hand, so the index's layout
//! never shows in the scan.

use std::ops::Range;

use super::Scene;
use super::kernel::MOST_LANES;
use super::pair::{SLACK, grains, pace};
use crate::body::Form;
use crate::goals::GoalId;
use crate::space::{REGION_BITS, Which};
use crate::{Body, Fx, Rect, Vec2};

/// A region's side, as a shift of grains.
const SIDE_BITS: u32 = REGION_BITS - 8;
/// The farthest that the kernels look, in grains. Any difference then fits 16 bits.
pub(super) const NARROW_REACH: i32 = 24 * 256;
/// The most units in a window. Their offsets then sum within 32 bits.
pub(super) const NARROW_COUNT: usize = (i32::MAX / NARROW_REACH) as usize;

const _: () = assert!((1 << SIDE_BITS) + NARROW_REACH + 4 < 1 << 15);

/// A size that no other makes up for.
const UNTOUCHABLE: i32 = -1 << 22;

/// A unit as the kernels see it.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Seen {
    /// A pair of grains from the region's corner.
    pub position: i32,
    /// A pair of grains.
    pub pace: i32,
    /// Equal among marching mates.
    pub flock: i32,
    /// Twice the squared radius, rounded well up. Two sizes sum to over the squared sum of the radii.
    pub size: i32,
    /// Which of the nine regions in the top four bits, and the slot there below.
    pub source: u32,
    /// How far it flocks, in grains; zero for a unit that is only looked at.
    pub reach: i32,
    /// How near a mate is too close, in grains.
    pub close: i32,
    /// Its cell in the window.
    cell: u32,
}

#[inline(always)]
fn pack([x, y]: [i32; 2]) -> i32 {
    (x & 0xffff) | (y << 16)
}

#[inline(always)]
fn unpack(pair: i32) -> [i32; 2] {
    [i32::from(pair as i16), pair >> 16]
}

impl Seen {
    #[inline(always)]
    fn of(body: &Body, origin: Vec2, source: u32) -> Self {
        let (at, radius) = (body.position, grains(body.radius) + 2);
        Self {
            position: pack([
                grains(at.x) - grains(origin.x),
                grains(at.y) - grains(origin.y),
            ]),
            pace: pack(pace(body.velocity)),
            flock: if body.is_marching() {
                body.goal
            } else {
                GoalId::NONE
            }
            .0 as i32,
            size: if body.is_plain() {
                2 * radius * radius
            } else {
                UNTOUCHABLE
            },
            source,
            reach: 0,
            close: 0,
            cell: 0,
        }
    }
}

/// The bodies of a region and its eight neighbours.
pub(super) struct Sources<'a>([&'a [Body]; 16]);

impl Sources<'_> {
    #[inline(always)]
    pub fn body(&self, seen: &Seen) -> &Body {
        &self.0[seen.source as usize >> 28][seen.source as usize & ((1 << 28) - 1)]
    }
}

/// The extremes among a region's own units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extremes {
    pub radius: Fx,
    pub step: Fx,
    /// The greatest flocking radius that the kernels handle, in grains.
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
    pub fn row_at(&self, y: i32) -> i32 {
        (y * self.own) >> SIDE_BITS
    }

    /// The least and greatest x in the columns of two units.
    #[inline(always)]
    pub fn columns_between(&self, first: &Seen, last: &Seen) -> (i32, i32) {
        let within = (1 << self.column_bits) - 1;
        (
            unpack(first.position)[0] & !within,
            unpack(last.position)[0] | within,
        )
    }

    #[inline(always)]
    fn cell(&self, row: i32, x: i32) -> usize {
        ((row + self.extra) * self.columns + (x >> self.column_bits) + self.extra_columns) as usize
    }
}

/// The first so many items of a list that grows to have them.
#[inline(always)]
pub(super) fn grown<T: Clone + Default>(list: &mut Vec<T>, len: usize) -> &mut [T] {
    if list.len() < len {
        list.resize(len, T::default());
    }
    &mut list[..len]
}

#[derive(Debug, Default)]
pub(super) struct Window {
    /// The region's own units in the order of their slots, then the others.
    gathered: Vec<Seen>,
    /// For each gathered unit, its place in `sorted`.
    pub ranks: Vec<u32>,
    /// With room for a last block's empty lanes.
    pub sorted: Vec<Seen>,
    /// How many units there are. The lists only ever grow.
    pub len: usize,
    starts: Vec<u32>,
    pub rows: Rows,
    /// How far a contact can reach, in grains.
    pub contact: i32,
}

impl Window {
    /// Takes in the region's own units.
    #[inline(always)]
    pub fn open(&mut self, scene: &Scene<'_>, number: usize) -> Extremes {
        let (region, mut most) = (&scene.space.regions[number], Extremes::default());
        let mut places = grown(&mut self.gathered, region.len()).iter_mut();
        for cell in &region.arena.cells {
            let slots = cell.slots();
            for ((body, slot), seen) in region.arena.bodies[slots.clone()]
                .iter()
                .zip(slots)
                .zip(&mut places)
            {
                let traits = scene.kinds.of(body);
                let flocks = -i32::from(body.is_marching() & (traits.boids.reach <= NARROW_REACH));
                let (reach, close) = (traits.boids.reach & flocks, traits.boids.close & flocks);
                *seen = Seen {
                    reach,
                    close,
                    ..Seen::of(body, region.origin, (4 << 28) | slot as u32)
                };
                most = Extremes {
                    radius: most.radius.max(body.radius),
                    step: most.step.max(traits.step),
                    reach: most.reach.max(reach),
                    moving: most.moving | body.is_marching() | (body.velocity != Vec2::ZERO),
                    shaped: most.shaped | (body.form == Form::Shaped),
                };
            }
        }
        self.len = region.len();
        most
    }

    /// Takes in the units within reach around the region, and sorts all. `None` if they are too many.
    #[inline(always)]
    pub fn fill<'a>(
        &mut self,
        scene: &Scene<'a>,
        number: usize,
        most: Extremes,
        lanes: usize,
    ) -> Option<Sources<'a>> {
        let (space, own) = (scene.space, self.len);
        let region = &space.regions[number];
        self.contact = grains(most.radius + space.reach(region.tier) + SLACK);
        let margin = most.reach.max(self.contact);
        let area = region.area().grown(Fx::from_bits(margin << 8));
        let mut sources = Sources([&[]; 16]);
        sources.0[4] = &region.arena.bodies;
        for other in space
            .regions_in(region.tier, area)
            .filter(|&other| other != number)
        {
            let offset = space.regions[other].origin - region.origin;
            let which =
                (4 + offset.x.to_bits().signum() + 3 * offset.y.to_bits().signum()) as usize;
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
        if self.len > NARROW_COUNT {
            return None;
        }
        self.rows = Rows::new(
            own,
            lanes,
            if most.reach > 0 {
                most.reach
            } else {
                self.contact
            },
            margin,
        );
        self.sort();
        Some(sources)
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
        let (mut len, gathered) = (self.len, grown(&mut self.gathered, self.len + slots.len()));
        for (body, slot) in bodies[slots.clone()].iter().zip(slots) {
            gathered[len] = Seen::of(body, origin, ((which << 28) | slot) as u32);
            len += usize::from(area.contains(body.position));
        }
        self.len = len;
    }

    #[inline(always)]
    fn sort(&mut self) {
        let (rows, gathered) = (self.rows, &mut self.gathered[..self.len]);
        let starts = grown(
            &mut self.starts,
            ((rows.own + 2 * rows.extra) * rows.columns) as usize + 2,
        );
        starts.fill(0);
        for seen in gathered.iter_mut() {
            let [x, y] = unpack(seen.position);
            seen.cell = rows.cell(rows.row_at(y), x) as u32;
            starts[seen.cell as usize + 2] += 1;
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += *start;
            *start = total;
        }
        let sorted = grown(&mut self.sorted, self.len + MOST_LANES);
        for (seen, rank) in gathered.iter().zip(grown(&mut self.ranks, self.len)) {
            let next = &mut starts[seen.cell as usize + 1];
            (sorted[*next as usize], *rank) = (*seen, *next);
            *next += 1;
        }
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
}
