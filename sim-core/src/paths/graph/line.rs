//! Whether a unit can walk a straight line.

use super::{PortalGraph, SIDE, Spot, tile_of};
use crate::terrain::span;

impl PortalGraph {
    /// Whether every tile that the straight line touches is passable.
    pub fn sees(&self, from: Spot, to: Spot) -> bool {
        if !self.is_open(tile_of(from)) || !self.is_open(tile_of(to)) {
            return false;
        }
        let line = Line::new(from, to);
        let all_whole = |band: i32| {
            let (left, right) = line.columns(band * 32, 32);
            (left >> 5..=right >> 5)
                .all(|column| self.whole[(band * self.columns + column) as usize])
        };
        let row_is_open = |row: i32| {
            let (left, right) = line.columns(row, 1);
            let open = |word: u32| {
                self.open[((row >> 5) * self.columns) as usize + word as usize][row as usize % SIDE]
            };
            span(left, right).all(|(word, bits)| open(word) & bits == bits)
        };
        // From the near end, where a wall is likeliest to end the search.
        let mut row = tile_of(from).1;
        let last = tile_of(to).1;
        let onward = if last < row { -1 } else { 1 };
        loop {
            let band_end = if onward < 0 {
                (row & !31).max(last)
            } else {
                (row | 31).min(last)
            };
            let mut rows = (0..=(band_end - row).abs()).map(|count| row + count * onward);
            if !all_whole(row >> 5) && !rows.all(row_is_open) {
                return false;
            }
            if band_end == last {
                return true;
            }
            row = band_end + onward;
        }
    }
}

struct Line {
    top: Spot,
    bottom: Spot,
    /// Across for each step down, with 30 bits of fraction.
    slope: i64,
}

impl Line {
    fn new(a: Spot, b: Spot) -> Self {
        let (top, bottom) = if a.1 <= b.1 { (a, b) } else { (b, a) };
        Self {
            top,
            bottom,
            slope: ((bottom.0 - top.0) << 30) / (bottom.1 - top.1).max(1),
        }
    }

    /// The first and last column that it touches within so many rows.
    #[inline(always)]
    fn columns(&self, row: i32, rows: i32) -> (i32, i32) {
        let start = i64::from(row) << 16;
        let end = i64::from(row + rows) << 16;
        let across = |y: i64| self.top.0 + (((y - self.top.1) * self.slope) >> 30);
        let a = across(start.max(self.top.1));
        let b = if end > self.bottom.1 {
            self.bottom.0
        } else {
            across(end)
        };
        ((a.min(b) >> 16) as i32, (a.max(b) >> 16) as i32)
    }
}
