//! Whether a unit can walk a straight line, and whether it should.

use std::ops::RangeInclusive;

use super::{Block, PortalGraph, SectorId, Spot, tile_of};
use crate::paths::eikonal::{SIDE, TILE};
use crate::paths::sector::Sector;
use crate::paths::tiles::{BARRED, SEALED};
use crate::walls::span;

/// A line that costs no more than this is walked whatever lies beside it. A detour could save little.
const SHORT: u32 = 8 * TILE;
/// Beside a line of up to so many tiles, the sectors are searched for quicker ground. Beside a
/// longer one there is taken to be some.
const SEARCHED: u32 = 64;

impl PortalGraph {
    /// Whether every tile that the straight line touches is passable.
    pub fn sees(&self, from: Spot, to: Spot) -> bool {
        self.is_line_open(from, to, 0..=SEALED)
    }

    /// Whether it [sees](Self::sees) a point, and no standing units bar the line.
    pub fn is_unbarred(&self, from: Spot, to: Spot) -> bool {
        self.is_line_open(from, to, 0..=BARRED - 1)
    }

    /// The weight of the tiles that the straight line touches, if all are passable and have the same.
    #[inline]
    pub(in crate::paths) fn even_line(&self, from: Spot, to: Spot) -> Option<u32> {
        if !self.is_weighted() {
            return self.sees(from, to).then_some(TILE);
        }
        let start = tile_of(from);
        let weight = self.is_open(start).then(|| self.weight(start))?;
        self.is_line_open(from, to, weight..=weight)
            .then_some(weight)
    }

    /// The weight of an [even line](Self::even_line), if no quicker ground near it can make a
    /// detour pay.
    #[inline]
    pub fn quickest_line(&self, from: Spot, to: Spot) -> Option<u32> {
        if self.is_weighted() && self.may_tempt(from, to) {
            return None;
        }
        self.even_line(from, to)
    }

    /// Whether ground that is quicker than the line's first tile may be near enough to the line.
    fn may_tempt(&self, from: Spot, to: Spot) -> bool {
        let (x, y) = tile_of(from);
        let (u, v) = tile_of(to);
        if !self.is_open((x, y)) {
            return false;
        }
        let weight = self.weight((x, y));
        let length = x.abs_diff(u).max(y.abs_diff(v));
        if weight <= self.lightest || length * weight <= SHORT {
            return false;
        }
        // However quick the other ground is, going there and back must be shorter than the line.
        let margin = length as i32 * 3 / 4;
        let lines = |a: i32, b: i32, sectors: i32| {
            (a.min(b) - margin).max(0) >> 5..=((a.max(b) + margin) >> 5).min(sectors - 1)
        };
        let near = Block {
            columns: lines(x, u, self.columns),
            rows: lines(y, v, self.rows),
        };
        let is_quicker = |id| u32::from(self.sector(id).tiles.least) < weight;
        length > SEARCHED || near.sectors().any(is_quicker)
    }

    /// Whether every tile that the line touches is passable, and has one of these weights.
    #[inline(always)]
    fn is_line_open(&self, from: Spot, to: Spot, weights: RangeInclusive<u32>) -> bool {
        if !self.is_open(tile_of(from)) || !self.is_open(tile_of(to)) {
            return false;
        }
        let line = Line::new(from, to);
        let is_even = |sector: &Sector| {
            let most = if sector.is_barred {
                SEALED
            } else {
                sector.most
            };
            weights.contains(&u32::from(sector.tiles.least)) && weights.contains(&most)
        };
        let all_whole = |band: i32| {
            let (left, right) = line.columns(band * 32, 32);
            (left >> 5..=right >> 5).all(|column| {
                let sector = self.sector(SectorId::at(column, band));
                sector.is_whole && is_even(sector)
            })
        };
        let row_is_open = |row: i32| {
            let (left, right) = line.columns(row, 1);
            span(left, right).all(|(word, bits)| {
                let sector = self.sector(SectorId::at(word as i32, row >> 5));
                let mut touched = bits.trailing_zeros()..32 - bits.leading_zeros();
                let has_weight =
                    |x: u32| weights.contains(&sector.tiles.weight((x as i32, row & 31)));
                sector.tiles.open[row as usize % SIDE] & bits == bits
                    && (is_even(sector) || touched.all(has_weight))
            })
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
