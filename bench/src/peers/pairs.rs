//! The work that every index is given, and the summary by which their results are compared.

pub type Point = [f32; 2];

pub trait Index {
    /// For units that start at these points, and neighbours no farther than `reach`.
    fn new(points: &[Point], reach: f32) -> Self;

    /// Brings the index up to date, then calls `visit` with each unit and each of its neighbours.
    fn pass(&mut self, points: &[Point], visit: impl FnMut(u32, u32));
}

#[inline]
pub fn is_within(reach: f32, [x, y]: Point, [other_x, other_y]: Point) -> bool {
    let (across, down) = (x - other_x, y - other_y);
    across * across + down * down <= reach * reach
}

/// A set of ordered pairs, in whatever order they were found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pairs {
    pub count: u64,
    checksum: u64,
}

impl Pairs {
    #[inline]
    pub fn add(&mut self, unit: u32, other: u32) {
        let mixed = (u64::from(unit) << 32 | u64::from(other)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.count += 1;
        self.checksum = self.checksum.wrapping_add(mixed ^ (mixed >> 29));
    }
}
