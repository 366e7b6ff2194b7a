//! The points at which units stand side by side.

use crate::{Fx, Rect, Vec2};

/// Rows of touching discs, every other one shifted by half, with a point at the centre.
pub(super) struct Lattice {
    centre: Vec2,
    across: i64,
    down: i64,
}

impl Lattice {
    pub fn new(centre: Vec2, radius: Fx) -> Self {
        // A little over touching, so that no rounding makes it an overlap. 887/1024 is over √3/2.
        let across = 2 * (radius + Fx::ratio(1, 256)).wide();
        Self {
            centre,
            across,
            down: across * 887 / 1024 + 1,
        }
    }

    /// A distance within which there are at least so many points.
    pub fn reach_of(&self, count: usize) -> Fx {
        Fx::saturating(((count as i64 * 7 / 25).isqrt() + 2) * self.across)
    }

    pub fn points_in(&self, area: Rect) -> impl Iterator<Item = Vec2> {
        let steps = |from: i64, low: Fx, high: Fx, step: i64| {
            -(from - low.wide()).div_euclid(step)..=(high.wide() - from).div_euclid(step)
        };
        steps(self.centre.y.wide(), area.min.y, area.max.y, self.down).flat_map(move |row| {
            let x = self.centre.x.wide() + (row & 1) * self.across / 2;
            let y = self.centre.y.wide() + row * self.down;
            let columns = steps(x, area.min.x, area.max.x, self.across);
            columns.map(move |column| Vec2::from_bits((x + column * self.across) as i32, y as i32))
        })
    }

    /// The nearest points, row by row.
    pub fn nearest(&self, count: usize, reach: Fx) -> Vec<Vec2> {
        let points = || self.points_in(Rect::around(self.centre, reach));
        let squared = |point: &Vec2| (*point - self.centre).length_squared();
        let mut distances: Vec<u64> = points().map(|point| squared(&point)).collect();
        let (nearer, &mut last, _) = distances.select_nth_unstable(count - 1);
        let mut ties = 1 + nearer.iter().filter(|&&distance| distance == last).count();
        drop(distances);
        let take = |point: &Vec2| {
            let tie = squared(point) == last && ties > 0;
            ties -= usize::from(tie);
            tie || squared(point) < last
        };
        points().filter(take).collect()
    }
}
