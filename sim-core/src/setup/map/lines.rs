//! Straight lines over a map's tiles: of sight, and of fire.

use super::Map;
use crate::{Fx, Vec2};

impl Map {
    /// Whether the ground lets somebody at one point see another. The tiles between the two must
    /// neither block sight nor be higher than the first. So the edge of a forest or a plateau is
    /// seen from below, and nothing behind it.
    ///
    /// ```
    /// use phalanx_sim::setup::{Map, TerrainId};
    /// use phalanx_sim::{Fx, Vec2};
    ///
    /// let mut map = Map::open(16, 16, Fx::ONE)?;
    /// map.set(4, 8, TerrainId::ROCK);
    /// map.set(12, 8, TerrainId::WATER);
    /// let sees = |x| map.is_sight_clear(Vec2::int(8, 8), Vec2::int(x, 8));
    /// assert!(sees(15) && !sees(1));
    /// # Ok::<(), phalanx_sim::setup::SetupError>(())
    /// ```
    #[inline]
    pub fn is_sight_clear(&self, from: Vec2, to: Vec2) -> bool {
        !self.variety.has_screens
            || self.is_level_between(from, to, &self.palette.screens, self.height_at(from))
    }

    /// Whether the ground lets a flat shot pass from one point to another: no tile on the way blocks
    /// shots, or is higher than both ends.
    pub fn is_shot_clear(&self, from: Vec2, to: Vec2) -> bool {
        let level = || self.height_at(from).max(self.height_at(to));
        self.shot_walls().cast(from, to).is_none()
            && (!self.variety.has_heights
                || self.is_level_between(from, to, &self.palette.heights, level()))
    }

    /// Whether no tile between two points' own has an entry above `level`.
    fn is_level_between(&self, from: Vec2, to: Vec2, entries: &[i16; 256], level: i8) -> bool {
        let tiles = self.tiles_along(self.clamp(from), self.clamp(to));
        let between = (tiles.left as usize).saturating_sub(2);
        let mut tiles = tiles.skip(1).take(between);
        tiles.all(|(column, row)| entries[usize::from(self.byte(column, row))] <= i16::from(level))
    }

    /// The tiles that a line crosses, from its first to its last. Each shares a side with the one
    /// before. Both points must be on the map.
    #[inline]
    pub(crate) fn tiles_along(&self, from: Vec2, to: Vec2) -> TilesAlong {
        let first = self.tile_at(from);
        let last = self.tile_at(to);
        let inside = from - self.corner_of(first);
        let way = to - from;
        let axis = |first: i32, last: i32, inside: Fx, other: Fx| {
            let to_border = if last > first {
                self.tile_size - inside
            } else {
                inside
            };
            Axis {
                line: first,
                last,
                next: to_border.wide() * other.wide().abs(),
                stride: self.tile_size.wide() * other.wide().abs(),
            }
        };
        TilesAlong {
            across: axis(first.0, last.0, inside.x, way.y),
            down: axis(first.1, last.1, inside.y, way.x),
            left: first.0.abs_diff(last.0) + first.1.abs_diff(last.1) + 1,
        }
    }
}

/// A line's progress through the columns, or through the rows.
struct Axis {
    line: i32,
    last: i32,
    /// When it crosses the next border, and how long a tile takes, in a unit that both axes share.
    next: i64,
    stride: i64,
}

pub(crate) struct TilesAlong {
    across: Axis,
    down: Axis,
    left: u32,
}

impl Iterator for TilesAlong {
    type Item = (u32, u32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let Self { across, down, .. } = self;
        let tile = (across.line as u32, down.line as u32);
        let goes_across =
            down.line == down.last || across.line != across.last && across.next < down.next;
        let axis = if goes_across { across } else { down };
        axis.line += (axis.last - axis.line).signum();
        axis.next += axis.stride;
        Some(tile)
    }
}
