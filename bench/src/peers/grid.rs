//! The grid that one would write in an afternoon: cells as wide as the reach, counting-sorted each tick.

use crate::pairs::{Index, Point, is_within};

/// With smaller cells, most of the work would be on empty ones.
const SMALLEST_CELL: f32 = 2.0;

pub struct Grid {
    reach: f32,
    /// Where each cell starts in `sorted`, row by row.
    starts: Vec<u32>,
    cells: Vec<u32>,
    sorted: Vec<(Point, u32)>,
    hits: Vec<u32>,
}

impl Index for Grid {
    fn new(points: &[Point], reach: f32) -> Self {
        Self {
            reach,
            starts: Vec::new(),
            cells: Vec::new(),
            sorted: vec![Default::default(); points.len()],
            hits: vec![0; points.len() + 1],
        }
    }

    fn pass(&mut self, points: &[Point], mut visit: impl FnMut(u32, u32)) {
        let columns = self.sort(points);
        let reach = self.reach;
        let hits = &mut self.hits[..];
        for &(point, unit) in &self.sorted {
            let cell = self.cells[unit as usize] as usize;
            let mut count = 0;
            for middle in [cell - columns, cell, cell + columns] {
                let row = self.starts[middle - 1] as usize..self.starts[middle + 2] as usize;
                // A branch here would be mispredicted so often that it doubled the time.
                for &(near, other) in &self.sorted[row] {
                    hits[count] = other;
                    count += usize::from(is_within(reach, point, near) & (other != unit));
                }
            }
            hits[..count].iter().for_each(|&other| visit(unit, other));
        }
    }
}

impl Grid {
    /// Returns the number of columns. A border of empty cells saves the checks at the edges.
    fn sort(&mut self, points: &[Point]) -> usize {
        let (mut min, mut max) = ([f32::MAX; 2], [f32::MIN; 2]);
        for point in points {
            for axis in 0..2 {
                min[axis] = if point[axis] < min[axis] {
                    point[axis]
                } else {
                    min[axis]
                };
                max[axis] = if point[axis] > max[axis] {
                    point[axis]
                } else {
                    max[axis]
                };
            }
        }
        let side = self.reach.max(SMALLEST_CELL);
        let line = |point: Point, axis: usize| ((point[axis] - min[axis]) / side) as u32 + 1;
        let (columns, rows) = (line(max, 0) + 2, line(max, 1) + 2);

        self.cells.clear();
        self.cells.extend(
            points
                .iter()
                .map(|&point| line(point, 1) * columns + line(point, 0)),
        );
        self.starts.clear();
        self.starts.resize((columns * rows) as usize + 1, 0);
        for &cell in &self.cells {
            self.starts[cell as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        for ((unit, &point), &cell) in (0..).zip(points).zip(&self.cells) {
            let start = &mut self.starts[cell as usize];
            *start -= 1;
            self.sorted[*start as usize] = (point, unit);
        }
        columns as usize
    }
}
