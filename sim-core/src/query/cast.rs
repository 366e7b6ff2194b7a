//! Casts along a segment: at bodies, and at the map's walls.

use super::{Hit, Query};
use crate::collision::{Part, WHOLE_WAY};
use crate::setup::{Map, MovementClass, Walls};
use crate::{Body, Fx, Rect, Vec2};

/// A cast at bodies looks at so much of its segment at a time.
const PIECE: Fx = Fx::int(16);

/// Looks at a segment piece by piece, and stops at the first piece that settles what is hit first.
/// `search` gives the first hit among the things in an area: how far along, and what.
fn first_along<T: Ord + Copy>(
    from: Vec2,
    to: Vec2,
    piece: Fx,
    search: impl Fn(Rect) -> Option<(u64, T)>,
) -> Option<(Fx, T)> {
    let way = to - from;
    let pieces = (way.x.abs().max(way.y.abs()).to_bits() / piece.to_bits() + 1) as u64;
    let point = |piece: u64| {
        from + Vec2::narrow(way.wide().map(|side| side * piece as i64 / pieces as i64))
    };
    let mut best = None;
    for piece in 0..pieces {
        let area = Rect::between(point(piece), point(piece + 1)).grown(Fx::STEP * 2);
        best = best.into_iter().chain(search(area)).min();
        if best.is_some_and(|(fraction, _)| fraction + 2 < WHOLE_WAY * (piece + 1) / pieces) {
            break;
        }
    }
    let (fraction, what) = best?;
    let distance = (way.length_squared().isqrt() * fraction) >> 32;
    Some((Fx::saturating(distance as i64), what))
}

impl<F: Fn(&Body) -> bool + Copy> Query<'_, F> {
    /// The first body on the way from one point to another, however thin it is or long the way.
    /// The two must be less than 32,768 apart along each axis. For walls there is [`Map::cast`].
    pub fn cast(&self, from: Vec2, to: Vec2) -> Option<Hit> {
        let (distance, entity) = first_along(from, to, PIECE, |area| {
            let mut best = None;
            self.each(area, |object| {
                let fraction = object.outline.cast(from, to);
                let hit = fraction.map(|fraction| (fraction, object.body.entity));
                best = best.into_iter().chain(hit).min();
            });
            best
        })?;
        Some(Hit {
            body: *self.collision.space.get(entity)?,
            distance,
        })
    }
}

impl Map {
    /// [`Walls::cast`] for those who go by land.
    ///
    /// ```
    /// use phalanx_sim::{Fx, Vec2, setup::Map};
    ///
    /// let mut map = Map::open(64, 64, Fx::ONE)?;
    /// map.block(18, 10);
    /// map.block(19, 9);
    /// assert_eq!(map.cast(Vec2::int(10, 10), Vec2::int(42, 10)), Some(Fx::int(8)));
    /// assert_eq!(map.cast(Vec2::int(10, 12), Vec2::int(42, 12)), None);
    /// // Not even between two walls that only touch at a corner.
    /// assert!(map.cast(Vec2::int(17, 8), Vec2::int(21, 12)).is_some());
    /// assert_eq!(map.cast(Vec2::int(8, 2), Vec2::int(-8, 2)), Some(Fx::int(8)));
    /// # Ok::<(), phalanx_sim::setup::SetupError>(())
    /// ```
    pub fn cast(&self, from: Vec2, to: Vec2) -> Option<Fx> {
        self.walls(MovementClass::LAND).cast(from, to)
    }
}

impl Walls<'_> {
    /// How far it is to the first wall or edge on the way from one point to another; zero from inside one.
    pub fn cast(self, from: Vec2, to: Vec2) -> Option<Fx> {
        let side = self.map.tile_size();
        if !self.is_free(from) {
            return Some(Fx::ZERO);
        }
        let way = Rect::between(from, to).grown(Fx::STEP * 2);
        if from.is_within(side * 32, to) && self.is_clear(way) {
            return None;
        }
        let hit = first_along(from, to, side * 2, |area| {
            let mut best = None;
            self.each(area, |corner| {
                let wall = Part::rect(Rect::sized(corner, Vec2::splat(side)));
                best = best.into_iter().chain(wall.cast(from, to)).min();
            });
            best.map(|fraction| (fraction, ()))
        });
        hit.map(|(distance, ())| distance)
    }
}
