//! Hard walls. No move takes a centre into a wall, off the map, or between two walls that touch at a corner.

use crate::setup::{CLIMB, Map, MovementClass, PAGE};
use crate::{Fx, Rect, Vec2};

/// The widest disc, in tiles, that walls and paths make room for. A wider one is treated as this wide.
pub(crate) const WIDEST: i32 = 32;

/// How often a disc is pushed out of the nearest wall. A corner takes two.
const PUSHES: usize = 3;

/// The tiles of a map that stop one movement class, or that stop shots. All that is off the map does too.
#[derive(Clone, Copy, Debug)]
pub struct Walls<'a> {
    pub(crate) map: &'a Map,
    layer: u8,
}

impl Map {
    /// The tiles that a movement class can't enter: the terrains that don't list it, and cliffs.
    #[inline(always)]
    pub fn walls(&self, class: MovementClass) -> Walls<'_> {
        self.wall_layer(class.0)
    }

    /// The tiles whose terrain blocks shots.
    pub fn shot_walls(&self) -> Walls<'_> {
        self.wall_layer(self.palette.shot_layer() as u8)
    }

    /// The walls of a class, of shots, or of [`Walls::NONE`].
    #[inline(always)]
    pub(crate) fn wall_layer(&self, layer: u8) -> Walls<'_> {
        Walls { map: self, layer }
    }
}

impl Walls<'_> {
    /// The layer of those who fly, which has no wall on any map.
    pub(crate) const NONE: u8 = 31;

    /// Whether a tile is a wall or off the map.
    #[inline]
    pub fn is_blocked(self, column: u32, row: u32) -> bool {
        column >= self.map.width()
            || row >= self.map.height()
            || self.may_exist() && (self.word(column / 32, row) >> (column % 32)) & 1 == 1
    }

    /// Whether a point is on the map and in no wall.
    #[inline]
    pub fn is_free(self, point: Vec2) -> bool {
        let (column, row) = self.map.tile_at(point);
        !self.is_blocked(column as u32, row as u32)
    }

    /// Whether a disc lies on the map and meets no wall. One that only touches a wall fits.
    pub fn fits(self, centre: Vec2, radius: Fx) -> bool {
        let radius = radius - Fx::STEP;
        let area = Rect::around(centre, radius);
        let mut fits = self.map.contains(area.min) && self.map.contains(area.max);
        if fits && !self.is_clear(area) {
            self.each(area, |min| {
                let wall = Rect::sized(min, Vec2::splat(self.map.tile_size()));
                fits &= !wall.nearest_to(centre).is_within(radius, centre);
            });
        }
        fits
    }

    /// False only if no tile on the map is a wall.
    #[inline(always)]
    pub(crate) fn may_exist(self) -> bool {
        (self.map.variety.walls >> self.layer) & 1 == 1
    }

    /// The walls among 32 tiles of a row that is on the map, if there [may be](Self::may_exist) any.
    #[inline(always)]
    pub(crate) fn word(self, index: u32, row: u32) -> u32 {
        self.map.page(index * 32, row).walls[usize::from(self.layer)][row as usize % PAGE]
    }

    /// Where a disc ends up that tries to move. It slides along what it hits.
    #[inline(always)]
    pub(crate) fn walk(self, from: Vec2, step: Vec2, radius: Fx) -> Vec2 {
        if self.is_step_clear(from, step, radius) {
            from + step
        } else {
            self.walk_beside(from, step, radius)
        }
    }

    /// Whether no wall or edge is anywhere near a disc's move.
    #[inline(always)]
    pub(crate) fn is_step_clear(self, from: Vec2, step: Vec2, radius: Fx) -> bool {
        let reach = radius + step.x.abs().max(step.y.abs());
        self.is_clear(Rect::around(from, reach))
    }

    #[inline(never)]
    fn walk_beside(self, from: Vec2, step: Vec2, radius: Fx) -> Vec2 {
        let radius = radius.min(self.map.tile_size() * (WIDEST / 2));
        let mut at = self.slide(from, step);
        // A disc that starts inside a wall comes out no faster than it walks.
        let mut allowance = step.x.abs() + step.y.abs();
        for _ in 0..PUSHES {
            let Some(away) = self.away(at, radius) else {
                return at;
            };
            let depth = (radius - away.length()).min(allowance);
            at = self.slide(at, away.with_length(depth));
            allowance -= depth;
        }
        // What doesn't fit a gap isn't squeezed into it.
        let room = |point| self.away(point, radius).map_or(radius, Vec2::length);
        if room(at) < (radius - radius / 8).min(room(from)) {
            from
        } else {
            at
        }
    }

    /// Moves a point one axis at a time, by at most half a tile, and never onto a wall or off one.
    pub(crate) fn slide(self, from: Vec2, step: Vec2) -> Vec2 {
        if !self.is_free(from) {
            return from;
        }
        let half_tile = self.map.tile_size().to_bits() / 2;
        let parts = step.x.abs().max(step.y.abs()).to_bits() / half_tile + 1;
        let mut at = from;
        let mut rest = step;
        for left in (1..=parts).rev() {
            let part = if left == 1 { rest } else { rest / left };
            rest -= part;
            for axis in [Vec2::new(part.x, Fx::ZERO), Vec2::new(Fx::ZERO, part.y)] {
                if self.is_free(at + axis) {
                    at += axis;
                }
            }
        }
        at
    }

    /// Whether no wall is between two points that are a few tiles apart.
    pub(crate) fn is_in_reach(self, from: Vec2, to: Vec2) -> bool {
        self.slide(from, to - from) == to
    }

    /// The offset to a free point from the nearest wall or edge, if that is nearer than `radius`.
    pub(crate) fn away(self, point: Vec2, radius: Fx) -> Option<Vec2> {
        let side = self.map.tile_size();
        let area = Rect::around(point, radius.min(side * (WIDEST / 2)));
        let mut nearest = (radius.wide().pow(2) as u64, None);
        self.each(area, |min| {
            let away = point - point.clamp_to(min, min + Vec2::splat(side - Fx::STEP));
            if away.length_squared() < nearest.0 {
                nearest = (away.length_squared(), Some(away));
            }
        });
        nearest.1
    }

    /// Visits the top left corner of each blocked tile that an area meets, row by row.
    #[inline(always)]
    pub(crate) fn each(self, area: Rect, mut each: impl FnMut(Vec2)) {
        let (left, top) = self.map.tile_at(area.min);
        let (right, bottom) = self.map.tile_at(area.max);
        for row in top..=bottom {
            for column in (left..=right).filter(|&it| self.is_blocked(it as u32, row as u32)) {
                each(self.map.corner_of((column, row)));
            }
        }
    }

    /// Whether an area lies on the map and meets no wall.
    #[inline(always)]
    pub(crate) fn is_clear(self, area: Rect) -> bool {
        let map = self.map;
        let (left, top) = map.tile_at(area.min);
        let (right, bottom) = map.tile_at(area.max);
        if left < 0 || top < 0 || right >= map.width() as i32 || bottom >= map.height() as i32 {
            return false;
        }
        let rows = top as u32..bottom as u32 + 1;
        let is_clear = |(word, bits)| rows.clone().all(|row| self.word(word, row) & bits == 0);
        !self.may_exist() || span(left, right).all(is_clear)
    }

    /// The point itself if it is free, else the centre of a free tile on the nearest ring that has one,
    /// among so many.
    pub(crate) fn nearest_free(self, point: Vec2, most_rings: u32) -> Option<Vec2> {
        let map = self.map;
        let point = map.clamp(point);
        if self.is_free(point) {
            return Some(point);
        }
        let may_have_room = (map.variety.floors >> self.layer) & 1 == 1;
        let rings = if may_have_room {
            map.width().max(map.height()).min(most_rings)
        } else {
            0
        };
        (1..rings as i32).find_map(|distance| {
            let free = ring(map.tile_at(point), distance)
                .filter(|&(x, y)| !self.is_blocked(x as u32, y as u32));
            let centres = free.map(|tile| map.centre_of(tile));
            centres.min_by_key(|&centre| (centre - point).length_squared())
        })
    }

    /// A point on the map if it is free, else the centre of the nearest free tile beside its own.
    /// No wall can lie between the two, and no cliff for a unit that stood at this height.
    pub(crate) fn beside(self, point: Vec2, height: i8) -> Option<Vec2> {
        if self.is_free(point) {
            return Some(point);
        }
        let (column, row) = self.map.tile_at(point);
        let tiles = self.map.beside(column as u32, row as u32);
        let free = tiles.filter(|&(column, row)| !self.is_blocked(column, row));
        let centres = free.map(|(column, row)| self.map.centre_of((column as i32, row as i32)));
        let climb = |centre| i16::from(self.map.height_at(centre)) - i16::from(height);
        centres
            .filter(|&centre| climb(centre).abs() <= CLIMB)
            .min_by_key(|&centre| (centre - point).length_squared())
    }

    /// `to` if it is free. Else the centre of the last tile before the first wall on the straight way
    /// there. A unit that is stranded leaves its own wall behind. Both points must be on the map.
    pub(crate) fn short_of(self, from: Vec2, to: Vec2) -> Option<Vec2> {
        if self.is_free(to) {
            return Some(to);
        }
        let is_free = |&(column, row): &(u32, u32)| !self.is_blocked(column, row);
        let tiles = self.map.tiles_along(from, to).skip_while(|it| !is_free(it));
        let (column, row) = tiles.take_while(is_free).last()?;
        Some(self.map.centre_of((column as i32, row as i32)))
    }
}

/// The 32-bit words of a bitmap's row that hold the columns from `left` to `right`, each with a
/// mask of those columns.
#[inline(always)]
pub(crate) fn span(left: i32, right: i32) -> impl Iterator<Item = (u32, u32)> {
    (left >> 5..(right >> 5) + 1).map(move |word| {
        let (low, high) = ((left - word * 32).max(0), (right - word * 32).min(31));
        (word as u32, (u32::MAX << low) & (u32::MAX >> (31 - high)))
    })
}

/// The cells of the square ring at a distance around a cell.
pub(crate) fn ring((x, y): (i32, i32), distance: i32) -> impl Iterator<Item = (i32, i32)> {
    (-distance..=distance).flat_map(move |dy| {
        let stride = if dy.abs() == distance {
            1
        } else {
            2 * distance as usize
        };
        (-distance..=distance)
            .step_by(stride)
            .map(move |dx| (x + dx, y + dy))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A diagonal of walls that touch only at their corners.
    fn staircase(tile_size: Fx) -> Map {
        let mut map = Map::open(40, 40, tile_size).unwrap();
        (0..40).for_each(|i| map.block(i, i));
        map
    }

    proptest! {
        #[test]
        fn no_move_crosses_a_wall_or_leaves_the_map(
            tile in 8192..200_000,
            radius in 3277..65_536,
            steps in prop::collection::vec((-300_000..200_000, -200_000..300_000), 1..200),
        ) {
            let map = staircase(Fx::from_bits(tile));
            let mut at = map.corner_of((25, 15));
            for (x, y) in steps {
                at = map.walls(MovementClass::LAND).walk(at, Vec2::from_bits(x, y), Fx::from_bits(radius));
                let (column, row) = map.tile_at(at);
                prop_assert!(map.is_free(at) && column > row, "{at}");
            }
        }
    }

    #[test]
    fn a_disc_slides_along_the_edge_at_its_radius() {
        let map = Map::open(10, 10, Fx::ONE).unwrap();
        let radius = Fx::ratio(1, 2);
        let step = Vec2::new(Fx::ratio(1, 4), Fx::ratio(1, 4));
        let end = (0..20).fold(Vec2::int(1, 8), |at, _| {
            map.walls(MovementClass::LAND).walk(at, step, radius)
        });
        assert_eq!(end, Vec2::new(Fx::int(6), Fx::ratio(19, 2)));
    }
}
