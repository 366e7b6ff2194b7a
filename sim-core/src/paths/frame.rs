//! Where the tiles of one sector lie in the world, for the units of one survey.

use super::eikonal::SIDE;
use super::graph::{SectorId, Spot, Tile};
use super::surveys::Survey;
use crate::setup::Map;
use crate::{Fx, Rect, Vec2};

/// Its tiles count from the sector's corner. Each is the square of places for a unit's centre.
pub(super) struct Frame<'a> {
    pub map: &'a Map,
    pub survey: Survey,
    /// The width of the survey's units.
    pub width: Fx,
    origin: Vec2,
}

impl<'a> Frame<'a> {
    pub fn new(map: &'a Map, survey: Survey, sector: SectorId) -> Self {
        let shift = map.tile_size() * (survey.size() - 1) / 2;
        Self {
            map,
            survey,
            width: survey.width_on(map),
            origin: map.corner_of(sector.corner()) + Vec2::splat(shift),
        }
    }

    pub fn area(&self) -> Rect {
        Rect::between(self.origin, self.corner_of((SIDE as i32, SIDE as i32)))
    }

    pub fn corner_of(&self, tile: Tile) -> Vec2 {
        self.origin + self.map.corner_of(tile)
    }

    pub fn centre_of(&self, tile: Tile) -> Vec2 {
        self.origin + self.map.centre_of(tile)
    }

    pub fn tile_at(&self, point: Vec2) -> Tile {
        self.map.tile_at(point - self.origin)
    }

    pub fn spot_at(&self, point: Vec2) -> Spot {
        let [x, y] = (point - self.origin).wide();
        let side = self.map.tile_size().wide();
        ((x << 16).div_euclid(side), (y << 16).div_euclid(side))
    }

    /// The sector's tiles whose middles are within a range of a point.
    pub fn tiles_within(&self, point: Vec2, range: Fx) -> impl Iterator<Item = Tile> {
        let (left, top) = self.tile_at(point - Vec2::splat(range));
        let (right, bottom) = self.tile_at(point + Vec2::splat(range));
        let lines = |first: i32, last: i32| first.max(0)..(last + 1).min(SIDE as i32);
        let tiles = lines(top, bottom).flat_map(move |y| lines(left, right).map(move |x| (x, y)));
        tiles.filter(move |&tile| range > Fx::ZERO && self.centre_of(tile).is_within(range, point))
    }
}
