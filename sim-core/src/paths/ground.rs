//! The tiles that paths avoid: walls, and whatever static bodies cover.

use std::ops::RangeInclusive;

use super::eikonal::{Bits, SIDE};
use crate::Rect;
use crate::collision::{CollisionScene, Part};
use crate::setup::{Domain, Filter, Map};
use crate::terrain::span;

/// A block of sectors: columns, then rows.
pub(super) type Block = (RangeInclusive<i32>, RangeInclusive<i32>);

/// A bit for each free tile.
#[derive(Debug, Default)]
pub(super) struct Ground {
    /// The map's size, in sectors.
    pub columns: i32,
    pub rows: i32,
    free: Vec<u32>,
}

impl Ground {
    pub fn new(map: &Map) -> Self {
        let (columns, rows) = (map.width().div_ceil(32), map.height().div_ceil(32));
        Self {
            columns: columns as i32,
            rows: rows as i32,
            free: vec![0; (columns * rows) as usize * SIDE],
        }
    }

    /// The sectors that an area meets, and so many more on each side.
    pub fn block(&self, map: &Map, area: Rect, margin: i32) -> Block {
        let (left, top) = map.tile_at(area.min);
        let (right, bottom) = map.tile_at(area.max);
        let lines = |low: i32, high: i32, count: i32| {
            ((low >> 5) - margin).max(0)..=((high >> 5) + margin).min(count - 1)
        };
        (
            lines(left, right, self.columns),
            lines(top, bottom, self.rows),
        )
    }

    /// Reads the sectors in an area afresh.
    pub fn refresh(&mut self, area: Rect, map: &Map, collision: CollisionScene<'_>) {
        let (columns, rows) = self.block(map, area, 0);
        let (left, top) = (columns.start() * 32, rows.start() * 32);
        let right = (columns.end() * 32 + 31).min(map.width() as i32 - 1);
        let bottom = (rows.end() * 32 + 31).min(map.height() as i32 - 1);
        for row in top..=bottom {
            for (word, bits) in span(left, right) {
                self.free[(row * self.columns) as usize + word as usize] =
                    bits & !map.word(word, row as u32);
            }
        }
        let area = Rect {
            min: map.corner_of((left, top)),
            max: map.corner_of((right + 1, bottom + 1)),
        };
        collision.solids(area, |object| {
            if collision.kinds.of(object.body).domain == Domain::Static
                && object.filter.collides(Filter::GROUND)
            {
                for part in object.outline.parts() {
                    let first = map.line_at(part.bounds().min.y);
                    let last = map.line_at(part.bounds().max.y);
                    (first.max(top)..=last.min(bottom)).for_each(|row| self.cover(map, part, row));
                }
            }
        });
    }

    /// Takes the tiles of one row that a part reaches into.
    fn cover(&mut self, map: &Map, part: Part, row: i32) {
        let top = map.corner_of((0, row)).y;
        let Some((left, right)) = part.span(top, top + map.tile_size()) else {
            return;
        };
        let left = map.line_at(left).max(0);
        let right = map.line_at(right).min(self.columns * 32 - 1);
        for (word, bits) in span(left, right).filter(|_| left <= right) {
            self.free[(row * self.columns) as usize + word as usize] &= !bits;
        }
    }

    /// The tiles of a sector that are the top left one of a free square of `size` tiles.
    pub fn open(&self, (column, row): (i32, i32), size: i32) -> Bits {
        let word = |column: i32, line: i32| {
            let inside = column < self.columns && line < self.rows * 32;
            if inside {
                u64::from(self.free[(line * self.columns + column) as usize])
            } else {
                0
            }
        };
        std::array::from_fn(|y| {
            let lines = (0..size).map(|down| row * 32 + y as i32 + down);
            let free = lines.fold(u64::MAX, |free, line| {
                free & (word(column, line) | (word(column + 1, line) << 32))
            });
            (0..size).fold(u32::MAX, |open, across| open & (free >> across) as u32)
        })
    }
}
