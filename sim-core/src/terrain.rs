//! Hard walls. No move takes a centre into a wall, off the map, or between two walls that touch at a corner.

use crate::setup::Map;
use crate::{Fx, Rect, Vec2};

/// The widest disc, in tiles, that walls and paths make room for. A wider one is treated as this wide.
pub(crate) const WIDEST: i32 = 32;

/// How often a disc is pushed out of the nearest wall. A corner takes two.
const PUSHES: usize = 3;

/// Where a disc ends up that tries to move. It slides along what it hits.
#[inline(always)]
pub(crate) fn walk(map: &Map, from: Vec2, step: Vec2, radius: Fx) -> Vec2 {
    if is_step_clear(map, from, step, radius) {
        from + step
    } else {
        walk_by_walls(map, from, step, radius)
    }
}

/// Whether no wall or edge is anywhere near a disc's move.
#[inline(always)]
pub(crate) fn is_step_clear(map: &Map, from: Vec2, step: Vec2, radius: Fx) -> bool {
    let reach = radius + step.x.abs().max(step.y.abs());
    is_clear(map, Rect::around(from, reach))
}

#[inline(never)]
fn walk_by_walls(map: &Map, from: Vec2, step: Vec2, radius: Fx) -> Vec2 {
    let radius = radius.min(map.tile_size() * (WIDEST / 2));
    let mut at = slide(map, from, step);
    // A disc that starts inside a wall comes out no faster than it walks.
    let mut allowance = step.x.abs() + step.y.abs();
    for _ in 0..PUSHES {
        let Some(away) = away_from_wall(map, at, radius) else {
            return at;
        };
        let depth = (radius - away.length()).min(allowance);
        at = slide(map, at, away.with_length(depth));
        allowance -= depth;
    }
    // What doesn't fit a gap isn't squeezed into it.
    let room = |point| away_from_wall(map, point, radius).map_or(radius, Vec2::length);
    if room(at) < (radius - radius / 8).min(room(from)) {
        from
    } else {
        at
    }
}

/// Moves a point one axis at a time, by at most half a tile, and never onto a wall.
pub(crate) fn slide(map: &Map, from: Vec2, step: Vec2) -> Vec2 {
    let parts = step.x.abs().max(step.y.abs()).to_bits() / (map.tile_size().to_bits() / 2) + 1;
    let mut at = from;
    let mut rest = step;
    for left in (1..=parts).rev() {
        let part = if left == 1 { rest } else { rest / left };
        rest -= part;
        for axis in [Vec2::new(part.x, Fx::ZERO), Vec2::new(Fx::ZERO, part.y)] {
            if map.is_free(at + axis) {
                at += axis;
            }
        }
    }
    at
}

/// The offset to a free point from the nearest wall or edge, if that is nearer than `radius`.
pub(crate) fn away_from_wall(map: &Map, point: Vec2, radius: Fx) -> Option<Vec2> {
    let area = Rect::around(point, radius.min(map.tile_size() * (WIDEST / 2)));
    let mut nearest = (radius.wide().pow(2) as u64, None);
    each_wall(map, area, |min| {
        let max = min + Vec2::splat(map.tile_size() - Fx::STEP);
        let away = point - point.clamp_to(min, max);
        if away.length_squared() < nearest.0 {
            nearest = (away.length_squared(), Some(away));
        }
    });
    nearest.1
}

/// Visits the top left corner of each blocked tile that an area meets, row by row.
#[inline(always)]
pub(crate) fn each_wall(map: &Map, area: Rect, mut each: impl FnMut(Vec2)) {
    let (left, top) = map.tile_at(area.min);
    let (right, bottom) = map.tile_at(area.max);
    for row in top..=bottom {
        for column in (left..=right).filter(|&column| map.is_blocked(column as u32, row as u32)) {
            each(map.corner_of((column, row)));
        }
    }
}

/// Whether an area lies on the map and meets no wall.
#[inline(always)]
pub(crate) fn is_clear(map: &Map, area: Rect) -> bool {
    let (left, top) = map.tile_at(area.min);
    let (right, bottom) = map.tile_at(area.max);
    if left < 0 || top < 0 || right >= map.width() as i32 || bottom >= map.height() as i32 {
        return false;
    }
    !map.has_walls()
        || (top..=bottom)
            .all(|row| span(left, right).all(|(word, bits)| map.word(word, row as u32) & bits == 0))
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

/// The point itself if it is free, else the centre of a free tile on the nearest ring that has one.
pub(crate) fn nearest_free(map: &Map, point: Vec2) -> Option<Vec2> {
    let point = map.clamp(point);
    if map.is_free(point) {
        return Some(point);
    }
    (1..map.width().max(map.height()) as i32).find_map(|distance| {
        let free = ring(map.tile_at(point), distance)
            .filter(|&(x, y)| !map.is_blocked(x as u32, y as u32));
        let centres = free.map(|tile| map.corner_of(tile) + Vec2::splat(map.tile_size() / 2));
        centres.min_by_key(|&centre| (centre - point).length_squared())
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
                at = walk(&map, at, Vec2::from_bits(x, y), Fx::from_bits(radius));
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
        let end = (0..20).fold(Vec2::int(1, 8), |at, _| walk(&map, at, step, radius));
        assert_eq!(end, Vec2::new(Fx::int(6), Fx::ratio(19, 2)));
    }
}
