//! The shape of the index: tiers of regions, and the grids that cut a region into cells.

use std::ops::Range;

use crate::kinds::Kinds;
use crate::setup::Domain;
use crate::{Body, Fx, Rect, Tuning, Vec2};

/// Each domain has a tier for each of these scales: the largest radius, and the side of a region
/// as a shift of `Fx` bits. The last scale's one region is the whole world: a plain list for the
/// rare huge things.
const SCALES: [(Fx, u32); 3] = [
    (SMALL, REGION_BITS),
    (Fx::int(32), REGION_BITS + 3),
    (Body::LARGEST, 30),
];

/// The largest radius of the small scale, which the vector kernels handle.
const SMALL: Fx = Fx::int(4);
/// A small-scale region is 64 world units wide.
pub(crate) const REGION_BITS: u32 = 22;
/// A region has at most 2⁵ cells a side.
const CELLS_BITS: u32 = 5;

pub(crate) const TIERS: usize = 3 * SCALES.len();

/// The tiers of a domain, smallest scale first.
pub(crate) fn tiers_of(domain: Domain) -> Range<usize> {
    let first = domain as usize * SCALES.len();
    first..first + SCALES.len()
}

pub(crate) fn domain_of(tier: usize) -> Domain {
    [Domain::Ground, Domain::Air, Domain::Static][tier / SCALES.len()]
}

pub(super) fn tier_of(domain: Domain, radius: Fx) -> usize {
    tiers_of(domain).start + SCALES.iter().filter(|scale| radius > scale.0).count()
}

/// Square cells over one region, for one size class.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    /// The largest radius in the class.
    pub radius: Fx,
    /// A cell's side, as a shift of `Fx` bits.
    pub bits: u32,
    /// Half a cell for the second grid of a staggered pair.
    offset: i32,
    side: i32,
    /// Where its cells begin among the region's.
    pub first: usize,
}

impl Grid {
    pub fn cells(&self) -> Range<usize> {
        self.first..self.first + (self.side * self.side) as usize
    }

    /// The cell of a point. `local` is measured from the region's corner, and lies inside the
    /// region.
    #[inline(always)]
    pub fn cell_at(&self, local: Vec2) -> usize {
        let line = |part: Fx| (part.to_bits() + self.offset) >> self.bits;
        self.first + (line(local.y) * self.side + line(local.x)) as usize
    }

    #[inline(always)]
    pub fn cell(&self, column: i32, row: i32) -> usize {
        self.first + (row * self.side + column) as usize
    }

    /// How far a coordinate, from the region's corner, is outside a column or row. In `Fx` bits.
    #[inline(always)]
    pub fn gap_to(&self, line: i32, local: Fx) -> i64 {
        let ahead = (i64::from(line) << self.bits) - i64::from(self.offset) - local.wide();
        ahead.max(-ahead - (1 << self.bits)).max(0)
    }

    /// How far a point is from the centre of its cell, along the worse axis.
    fn off_centre(&self, local: Vec2) -> i32 {
        let off = |part: Fx| {
            (((part.to_bits() + self.offset) & ((1 << self.bits) - 1)) - (1 << (self.bits - 1)))
                .abs()
        };
        off(local.x).max(off(local.y))
    }

    /// The columns and rows that an area meets.
    #[inline(always)]
    pub fn lines_in(&self, origin: Vec2, area: Rect) -> (Range<i32>, Range<i32>) {
        let lines = |origin: Fx, low: Fx, high: Fx| {
            let shift = i64::from(self.offset) - origin.wide();
            let low = low.wide() + shift;
            let high = high.wide() + shift;
            clip(low, high, self.bits, self.side)
        };
        (
            lines(origin.x, area.min.x, area.max.x),
            lines(origin.y, area.min.y, area.max.y),
        )
    }
}

/// The lines of a grid from 0 to `count` that a span meets. It clips, where clamping would visit
/// the edge for a span that lies outside.
#[inline(always)]
pub(super) fn clip(low: i64, high: i64, bits: u32, count: i32) -> Range<i32> {
    (low >> bits).max(0) as i32..((high >> bits) + 1).min(count.into()) as i32
}

/// How every region of one tier is cut up.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// A region's side, as a shift of `Fx` bits.
    pub bits: u32,
    /// The grids, by rising radius. In a staggered layout each class has two in a row. The last
    /// holds the bodies that are no plain discs.
    pub grids: Vec<Grid>,
    pub staggered: bool,
    pub cells: usize,
}

impl Layout {
    /// Makes a size class for each cell size that the tuning's radii, or else the kinds', call for. Cell sizes are powers
    /// of two, which merges near-equal radii. The last class takes whatever else fits the tier.
    pub fn new(tier: usize, kinds: &Kinds, tuning: &Tuning) -> Self {
        let (largest, bits) = SCALES[tier % SCALES.len()];
        let huge = largest == Body::LARGEST;
        let cell_bits = |radius: Fx| {
            let wanted = (radius.wide() as u64 * u64::from(tuning.cell_ratio))
                .next_power_of_two()
                .ilog2();
            if huge {
                bits
            } else {
                wanted.clamp(bits - CELLS_BITS, bits - 2)
            }
        };
        let domain = domain_of(tier);
        let mut radii = tuning.classes.clone();
        if radii.is_empty() {
            let of_domain = kinds.iter().filter(|kind| kind.domain == domain);
            radii.extend(of_domain.map(|kind| kind.radius));
        }
        radii.retain(|&radius| tier_of(domain, radius) == tier);
        radii.push(largest);
        radii.sort_unstable_by(|a, b| b.cmp(a));
        radii.dedup_by_key(|radius| cell_bits(*radius));

        let staggered = tuning.staggered && !huge;
        let mut layout = Self {
            bits,
            grids: Vec::new(),
            staggered,
            cells: 0,
        };
        for &radius in radii.iter().rev() {
            for second in 0..=i32::from(staggered) {
                layout.add_grid(radius, cell_bits(radius), second);
            }
        }
        // Queries find the bodies that are no plain discs elsewhere or not at all, so those lie apart.
        layout.add_grid(largest, cell_bits(largest), 0);
        layout
    }

    /// `second` is 1 for the second grid of a staggered pair, and else 0.
    fn add_grid(&mut self, radius: Fx, bits: u32, second: i32) {
        let grid = Grid {
            radius,
            bits,
            offset: second << (bits - 1),
            side: (1 << (self.bits - bits)) + second,
            first: self.cells,
        };
        self.cells = grid.cells().end;
        self.grids.push(grid);
    }

    /// A bit for each grid that holds plain discs.
    #[inline(always)]
    pub fn plain_grids(&self) -> u32 {
        (1 << (self.grids.len() - 1)) - 1
    }

    /// The grid and cell for a body: its class's, and of a staggered pair the one whose cell centre is nearer.
    #[inline(always)]
    pub fn file(&self, local: Vec2, body: &Body) -> (usize, usize) {
        let radius = body.radius;
        let last = self.grids.len() - 1;
        if !body.is_plain() {
            return (last, self.grids[last].cell_at(local));
        }
        let class = self.grids.iter().position(|grid| radius <= grid.radius);
        let mut grid = class.unwrap_or(0);
        if self.staggered
            && self.grids[grid + 1].off_centre(local) < self.grids[grid].off_centre(local)
        {
            grid += 1;
        }
        (grid, self.grids[grid].cell_at(local))
    }

    /// A body that moves without changing its coordinates above this bit stays in its cell.
    pub fn finest_bit(&self, occupied: u32) -> u32 {
        let finest = self.grids.get(occupied.trailing_zeros() as usize);
        finest.map_or(self.bits, |grid| grid.bits - u32::from(self.staggered))
    }
}
