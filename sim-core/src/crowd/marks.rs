//! Squares of 4 world units over a region, marked where units need more than the kernels give.

use crate::setup::{Map, Walls};
use crate::space::REGION_BITS;
use crate::terrain::TerrainState;
use crate::{Fx, Rect, Vec2};

/// A bit for each of a region's 16 × 16 squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SquareMask([u16; 16]);

#[inline(always)]
fn square(point: Vec2) -> (usize, usize) {
    let line = |part: Fx| (part.to_bits() >> (REGION_BITS - 4)) as usize % 16;
    (line(point.x), line(point.y))
}

impl SquareMask {
    pub const NONE: Self = Self([0; 16]);
    pub const ALL: Self = Self([u16::MAX; 16]);

    /// Marks the squares that an area meets. The area must meet the region.
    pub fn mark(&mut self, region: Rect, area: Rect) {
        let [(left, top), (right, bottom)] =
            [area.min, area.max].map(|corner| square(region.nearest_to(corner)));
        self.0[top..=bottom]
            .iter_mut()
            .for_each(|row| *row |= (u16::MAX << left) & (u16::MAX >> (15 - right)));
    }

    /// The squares that either marks.
    pub fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|row| self.0[row] | other.0[row]))
    }

    #[inline(always)]
    pub fn covers(&self, point: Vec2) -> bool {
        let (column, row) = square(point);
        (self.0[row] >> column) & 1 == 1
    }
}

/// Whether an area lies on the map, and meets no wall on some layers.
pub(super) fn is_clear(map: &Map, layers: u32, area: Rect) -> bool {
    let mut left = layers & map.variety.walls | 1 << Walls::NONE;
    while left != 0 && map.wall_layer(left.trailing_zeros() as u8).is_clear(area) {
        left &= left - 1;
    }
    left == 0
}

/// A region's marks for walls and the map's edge, with what they were made for.
#[derive(Debug)]
struct Marked {
    region: Rect,
    layers: u32,
    reach: Fx,
    /// The terrain's version.
    version: u64,
    squares: SquareMask,
}

/// Keeps a region's marks from tick to tick.
#[derive(Debug, Default)]
pub(super) struct WallMarks(Option<Marked>);

impl WallMarks {
    /// At least the squares that have a wall of some layers within reach.
    pub fn marks(
        &mut self,
        terrain: &TerrainState,
        layers: u32,
        region: Rect,
        reach: Fx,
    ) -> SquareMask {
        self.0.take_if(|known| {
            (known.region, known.layers) != (region, layers)
                || known.reach < reach
                || terrain.has_changed_in(region.grown(reach + Fx::ONE), known.version)
        });
        let find = || {
            let side = Fx::from_bits(1 << (REGION_BITS - 4));
            let is_walled = |column: i32, row: usize| {
                let min = region.min + Vec2::new(side * column, side * row as i32);
                let near = Rect::sized(min, Vec2::splat(side)).grown(reach);
                !is_clear(terrain.map(), layers, near)
            };
            let rows = std::array::from_fn(|row| {
                (0..16).fold(0, |bits, column| {
                    bits | u16::from(is_walled(column, row)) << column
                })
            });
            Marked {
                region,
                layers,
                reach,
                version: terrain.version,
                squares: SquareMask(rows),
            }
        };
        self.0.get_or_insert_with(find).squares
    }
}
