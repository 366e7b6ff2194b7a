//! A portal graph together with the walls that it was made from, for questions in world units.

use super::Sources;
use super::graph::{PortalGraph, Spot, Subsector, Tile, tile_of};
use super::surveys::Survey;
use crate::setup::Walls;
use crate::walls::ring;
use crate::{Fx, Vec2};

/// What a unit knows of the ground.
#[derive(Clone, Copy)]
pub(crate) struct Guide<'a> {
    pub survey: Survey,
    pub graph: &'a PortalGraph,
    /// The walls as its team remembers them.
    pub walls: Walls<'a>,
}

/// A passable tile, with its subsector and its island.
#[derive(Clone, Copy)]
pub(crate) struct Footing {
    pub tile: Tile,
    pub subsector: Subsector,
    pub island: Subsector,
}

impl Guide<'_> {
    #[inline(always)]
    pub fn spot_at(&self, point: Vec2) -> Spot {
        self.graph.spot_at(self.walls.map, point)
    }

    #[inline(always)]
    pub fn centre_of(&self, tile: Tile) -> Vec2 {
        self.graph.centre_of(self.walls.map, tile)
    }

    /// Where a unit passes a tile.
    pub fn point_of(&self, tile: Tile) -> Vec2 {
        self.graph.point_of(self.walls.map, tile)
    }

    /// Whether the unit can walk straight from one point to another, with no standing units in the way.
    pub fn is_unbarred(&self, from: Vec2, to: Vec2) -> bool {
        self.graph.is_unbarred(self.spot_at(from), self.spot_at(to))
    }

    /// Whether the unit can walk straight from one point to another.
    pub fn sees(&self, from: Vec2, to: Vec2) -> bool {
        self.graph.sees(self.spot_at(from), self.spot_at(to))
    }

    /// The footing on a tile, if that is passable.
    #[inline]
    pub fn footing_on(&self, tile: Tile) -> Option<Footing> {
        let (subsector, island) = self.graph.locate(tile)?;
        Some(Footing {
            tile,
            subsector,
            island,
        })
    }

    /// The unit's own tile, or the nearest passable one on its side of the walls.
    #[inline]
    pub fn footing(&self, position: Vec2, own: Tile) -> Option<Footing> {
        self.footing_on(own).or_else(|| {
            (1..=self.graph.size.min(4) + 1).find_map(|distance| {
                let centre = |footing: &Footing| self.point_of(footing.tile);
                let found = ring(own, distance).filter_map(|tile| self.footing_on(tile));
                let reachable = found.filter(|it| self.walls.is_in_reach(position, centre(it)));
                reachable.min_by_key(|it| (centre(it) - position).length_squared())
            })
        })
    }

    /// The tile of an island that is nearest to a point on the map, if it is within a range.
    pub fn nearest_within(&self, island: Subsector, to: Vec2, range: Fx) -> Option<Tile> {
        let target = tile_of(self.spot_at(to));
        let tiles = self.walls.map.line_at(range) + 2;
        let (nearest, _) = self.graph.nearest_on(island, target, tiles);
        nearest.filter(|&tile| tile == target || self.centre_of(tile).is_within(range, to))
    }

    /// How far from a point a unit may stand and be on it. A wide unit can't stand on a point beside
    /// a wall, so it is there once it all but touches it.
    pub fn slack(&self, radius: Fx) -> Fx {
        (radius * 3 / 2).min(self.walls.map.tile_size() * self.graph.size)
    }

    /// The tile of an island from which a unit walks straight to a point on the map.
    pub fn landing(
        &self,
        sources: Sources<'_>,
        island: Subsector,
        to: Vec2,
        radius: Fx,
    ) -> Option<Tile> {
        // A building takes every tile that it touches, though most of such a tile may be free.
        let range = self.slack(radius) + self.walls.map.tile_size() * 3 / 2;
        let target = tile_of(self.spot_at(to));
        self.nearest_within(island, to, range).filter(|&tile| {
            let centre = self.point_of(tile);
            let is_open = || {
                centre.is_within(self.slack(radius), to)
                    || sources.is_unbuilt(self.survey, centre, to)
            };
            tile == target || self.walls.is_in_reach(centre, to) && is_open()
        })
    }
}
