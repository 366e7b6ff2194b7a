//! Squares of 4 units over a region, marked where units need more than the kernels give.

use crate::space::REGION_BITS;
use crate::{Fx, Rect, Vec2};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Marks([u16; 16]);

#[inline(always)]
fn square(point: Vec2) -> (usize, usize) {
    let line = |part: Fx| (part.to_bits() >> (REGION_BITS - 4)) as usize % 16;
    (line(point.x), line(point.y))
}

impl Marks {
    pub const NONE: Self = Self([0; 16]);

    /// The area must meet the region.
    pub fn mark(&mut self, region: Rect, area: Rect) {
        let [(left, top), (right, bottom)] =
            [area.min, area.max].map(|corner| square(region.nearest_to(corner)));
        self.0[top..=bottom]
            .iter_mut()
            .for_each(|row| *row |= (u16::MAX << left) & (u16::MAX >> (15 - right)));
    }

    #[inline(always)]
    pub fn covers(&self, point: Vec2) -> bool {
        let (column, row) = square(point);
        (self.0[row] >> column) & 1 == 1
    }
}
