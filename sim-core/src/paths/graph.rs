//! The whole map as the units of one survey can walk it: sectors, joined by portals into islands.

mod district;
mod islands;
mod line;
mod refresh;

use std::ops::RangeInclusive;
use std::sync::Arc;

use district::District;
pub(super) use district::SECTORS as DISTRICT_SECTORS;
use islands::Islands;
pub(super) use refresh::Built;

use super::gaps::GapTile;
use super::sector::{Portal, SIDES, Sector, border};
use super::surveys::Survey;
use super::tiles::BARRED;
use crate::setup::Map;
use crate::walls::{WIDEST, ring, span};
use crate::{Rect, State, Vec2, limits};

/// What looking at every tile of a sector is charged.
const SCAN_STEPS: u32 = 32;
/// What a graph keeps for an open sector: its entries in its district's lists.
const OPEN_SECTOR_BYTES: usize = 20;
/// The bits of a [`SectorId`] that hold its column.
const COLUMN_BITS: u32 = 9;

const _: () = assert!(limits::MAP_SIDE / 32 <= 1 << COLUMN_BITS);

/// A column and a row. For a unit wider than a tile it names the square with this top left tile.
pub(crate) type Tile = (i32, i32);
/// A position in tiles, with 16 bits of fraction, shifted so that its whole part is the unit's [`Tile`].
pub(crate) type Spot = (i64, i64);

/// A sector's row above its column, so that sectors sort row by row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct SectorId(pub u32);

impl SectorId {
    #[inline(always)]
    fn at(column: i32, row: i32) -> Self {
        Self((row << COLUMN_BITS | column) as u32)
    }

    #[inline(always)]
    pub(crate) fn position(self) -> (i32, i32) {
        let column = self.0 & ((1 << COLUMN_BITS) - 1);
        (column as i32, (self.0 >> COLUMN_BITS) as i32)
    }

    /// The sector of a tile that is on the map.
    #[inline]
    pub(crate) fn of((x, y): Tile) -> Self {
        Self::at(x >> 5, y >> 5)
    }

    pub(super) fn is_on(self, map: &Map) -> bool {
        let (column, row) = self.position();
        (column as u32) < map.width().div_ceil(32) && (row as u32) < map.height().div_ceil(32)
    }

    /// The sector so many columns and rows away, unless no map could have one there.
    pub(super) fn beside(self, (right, down): (i32, i32)) -> Option<Self> {
        let (column, row) = self.position();
        let beyond = (column + right, row + down);
        let lines = 0..1 << COLUMN_BITS;
        (lines.contains(&beyond.0) && lines.contains(&beyond.1))
            .then(|| Self::at(beyond.0, beyond.1))
    }

    /// Its top left tile.
    pub(super) fn corner(self) -> Tile {
        let (column, row) = self.position();
        (column * 32, row * 32)
    }

    pub(super) fn middle(self) -> Tile {
        let (left, top) = self.corner();
        (left + 16, top + 16)
    }
}

/// A rectangle of sectors.
#[derive(Clone, Debug)]
pub(super) struct Block {
    columns: RangeInclusive<i32>,
    rows: RangeInclusive<i32>,
}

impl Block {
    /// The sectors whose tiles depend on an area, or on a cliff that it makes.
    pub fn reaching(map: &Map, area: Rect, survey: Survey) -> Self {
        let margin = survey.gap_margin() + 2;
        let (left, top) = map.tile_at(area.min);
        let (right, bottom) = map.tile_at(area.max);
        let lines = |low: i32, high: i32, tiles: u32| {
            (low - survey.size() - margin).max(0) >> 5..=(high + margin).min(tiles as i32 - 1) >> 5
        };
        Self {
            columns: lines(left, right, map.width()),
            rows: lines(top, bottom, map.height()),
        }
    }

    pub fn sectors(self) -> impl Iterator<Item = SectorId> {
        let Self { columns, rows } = self;
        rows.flat_map(move |row| columns.clone().map(move |column| SectorId::at(column, row)))
    }
}

/// A connected part of a sector. An island, all that is connected, goes by the name of its first subsector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct Subsector {
    pub sector: SectorId,
    pub number: u16,
}

/// A portal as a way out of its sector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub sector: SectorId,
    pub portal: usize,
}

/// The sectors and portals of the map, for one survey. Clones share what neither changes.
#[derive(Clone, Debug)]
pub(crate) struct PortalGraph {
    /// The side of the square that a unit needs, in tiles.
    pub size: i32,
    /// The map's size, in tiles.
    map_size: (u32, u32),
    /// The map's size, in sectors.
    columns: i32,
    rows: i32,
    districts: Vec<Arc<District>>,
    islands: Islands,
    /// The least weight that any terrain has.
    lightest: u32,
    /// How many sectors are not as on an open map, and how many of those have other weights.
    obstructed: u32,
    weighted: u32,
    /// How many have a tile that is quicker than plain ground.
    quick: u32,
    /// The memory of the sectors that were built for it, as far as it still has them.
    sector_bytes: u64,
}

#[inline(always)]
pub(crate) fn tile_of((x, y): Spot) -> Tile {
    ((x >> 16) as i32, (y >> 16) as i32)
}

#[inline(always)]
pub(super) fn within_sector((x, y): Tile) -> Tile {
    (x & 31, y & 31)
}

impl PortalGraph {
    /// The memory of a graph of this map whose sectors are all open.
    pub(super) fn least_bytes(map: &Map) -> usize {
        let sectors = map.width().div_ceil(32) * map.height().div_ceil(32);
        sectors as usize * OPEN_SECTOR_BYTES
    }

    /// Its share of the memory that it has in common with other graphs.
    pub(super) fn bytes(&self) -> u64 {
        let share = |it: &Arc<District>| it.bytes() / Arc::strong_count(it) as u64;
        self.districts.iter().map(share).sum::<u64>() + self.sector_bytes
    }

    /// Whether nothing is in the way anywhere, and all ground is crossed at a unit's own speed.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.obstructed == 0
    }

    /// Whether some ground is crossed faster or slower than at a unit's own speed.
    #[inline]
    pub fn is_weighted(&self) -> bool {
        self.weighted > 0
    }

    /// Whether some ground is crossed faster than at a unit's own speed.
    #[inline]
    pub(super) fn has_quick_ground(&self) -> bool {
        self.quick > 0
    }

    /// The sectors that have such ground.
    pub(super) fn quick_sectors(&self) -> impl Iterator<Item = SectorId> {
        let all = Block {
            columns: 0..=self.columns - 1,
            rows: 0..=self.rows - 1,
        };
        all.sectors().filter(|&id| self.sector(id).tiles.is_quick())
    }

    #[inline(always)]
    pub(super) fn sector(&self, id: SectorId) -> &Sector {
        let (district, index) = self.address(id);
        &self.districts[district].sectors[index]
    }

    pub(super) fn has_sector(&self, id: SectorId) -> bool {
        let (column, row) = id.position();
        column < self.columns && row < self.rows
    }

    /// The nodes by which a subsector can be left.
    pub(super) fn exits(&self, subsector: Subsector) -> impl Iterator<Item = Node> + Clone {
        let id = subsector.sector;
        let sector = self.sector(id);
        let is_exit =
            move |it: &Portal| sector.subsector_at(border(it.side, it.along)) == subsector.number;
        let portals = sector.portals.iter().enumerate();
        portals.filter_map(move |(portal, it)| is_exit(it).then_some(Node { sector: id, portal }))
    }

    #[inline(always)]
    pub(super) fn neighbour(&self, id: SectorId, side: usize) -> Option<SectorId> {
        let (x, y) = id.corner();
        self.sector_at((x + SIDES[side].0 * 32, y + SIDES[side].1 * 32))
    }

    #[inline(always)]
    fn sector_at(&self, (x, y): Tile) -> Option<SectorId> {
        let inside = (0..self.columns).contains(&(x >> 5)) && (0..self.rows).contains(&(y >> 5));
        inside.then(|| SectorId::at(x >> 5, y >> 5))
    }

    #[inline(always)]
    pub fn is_open(&self, tile: Tile) -> bool {
        self.sector_at(tile)
            .is_some_and(|id| self.sector(id).tiles.is_open(within_sector(tile)))
    }

    /// The cost of crossing a passable tile.
    #[inline]
    pub fn weight(&self, tile: Tile) -> u32 {
        let sector = self.sector(SectorId::of(tile));
        sector.tiles.weight(within_sector(tile))
    }

    /// Whether standing units bar a passable tile.
    #[inline]
    pub fn is_barred(&self, tile: Tile) -> bool {
        self.sector(SectorId::of(tile)).is_barred && self.weight(tile) >= BARRED
    }

    /// Whether a unit on a tile would touch one that stands.
    #[inline]
    pub fn is_taken(&self, tile: Tile) -> bool {
        self.sector_at(tile)
            .is_some_and(|id| self.sector(id).tiles.is_taken(within_sector(tile)))
    }

    /// Whether a tile and the eight around it are passable.
    #[inline]
    pub fn is_open_around(&self, (x, y): Tile) -> bool {
        let (column, row) = within_sector((x, y));
        if (1..31).contains(&column)
            && (1..31).contains(&row)
            && let Some(id) = self.sector_at((x, y))
        {
            let rows = &self.sector(id).tiles.open[row as usize - 1..];
            return (rows[0] & rows[1] & rows[2]) >> (column - 1) & 7 == 7;
        }
        let has = |row: i32, (word, bits): (u32, u32)| {
            let sector = self.sector_at((word as i32 * 32, row));
            sector.is_some_and(|id| self.sector(id).tiles.open[row as usize % 32] & bits == bits)
        };
        x > 0 && (y - 1..y + 2).all(|row| span(x - 1, x + 1).all(|part| has(row, part)))
    }

    /// The subsector and the island of a passable tile.
    #[inline]
    pub fn locate(&self, tile: Tile) -> Option<(Subsector, Subsector)> {
        let id = self.sector_at(tile)?;
        let sector = self.sector(id);
        let tile = within_sector(tile);
        let subsector = sector.tiles.is_open(tile).then(|| Subsector {
            sector: id,
            number: sector.subsector_at(tile),
        })?;
        Some((subsector, self.islands.of(self.part_of(subsector))))
    }

    /// Whether a tile is passable, and on this island.
    pub(super) fn is_on(&self, island: Subsector, tile: Tile) -> bool {
        self.locate(tile).is_some_and(|(_, found)| found == island)
    }

    /// The island of a subsector, or `None` if there is no such subsector.
    pub(super) fn island_of(&self, subsector: Subsector) -> Option<Subsector> {
        let Subsector { sector, number } = subsector;
        let exists = self.has_sector(sector) && number < self.sector(sector).subsectors;
        exists.then(|| self.islands.of(self.part_of(subsector)))
    }

    #[inline(always)]
    pub fn spot_at(&self, map: &Map, point: Vec2) -> Spot {
        let tiles = map.in_tiles(point);
        let shift = i64::from(self.size - 1) << 15;
        (tiles.x.wide() - shift, tiles.y.wide() - shift)
    }

    /// Where a unit stands when it is in the middle of its square.
    #[inline]
    pub fn centre_of(&self, map: &Map, tile: Tile) -> Vec2 {
        map.corner_of(tile) + Vec2::splat(map.tile_size() * self.size / 2)
    }

    /// Where a unit passes a tile: in its middle, or in that of the gap that it lies in.
    pub fn point_of(&self, map: &Map, tile: Tile) -> Vec2 {
        let sector = self.sector_at(tile).map(|id| self.sector(id));
        let point = sector.and_then(|it| it.tiles.gap_point(within_sector(tile)));
        let aside =
            |parts: u8| map.tile_size() * (i32::from(parts) - GapTile::PARTS / 2) / GapTile::PARTS;
        let offset = point.map(|(x, y)| Vec2::new(aside(x), aside(y)));
        self.centre_of(map, tile) + offset.unwrap_or_default()
    }

    /// Whether a tile is on the map, or no farther off it than a goal can be.
    pub(super) fn is_near(&self, (x, y): Tile) -> bool {
        (-WIDEST..=self.columns * 32).contains(&x) && (-WIDEST..=self.rows * 32).contains(&y)
    }

    /// The tile of an island that is nearest to another, which is [near](Self::is_near), and the
    /// steps that this took. There is none unless it is nearer than so many tiles.
    pub(super) fn nearest_on(
        &self,
        island: Subsector,
        to: Tile,
        tiles: i32,
    ) -> (Option<Tile>, u32) {
        if self.is_on(island, to) {
            return (Some(to), 0);
        }
        let squared = |(x, y): Tile| i64::from(x - to.0).pow(2) + i64::from(y - to.1).pow(2);
        let mut bound = i64::from(tiles).pow(2);
        let mut best = None;
        let mut steps = 0;
        for distance in 0..=self.columns.max(self.rows) {
            if i64::from((distance - 1).max(0) * 32).pow(2) >= bound {
                break;
            }
            steps += distance as u32;
            for sector in ring((to.0 >> 5, to.1 >> 5), distance)
                .filter_map(|(x, y)| self.sector_at((x * 32, y * 32)))
            {
                let (left, top) = sector.corner();
                let has_island =
                    |number| self.island_of(Subsector { sector, number }) == Some(island);
                if squared((to.0.clamp(left, left + 31), to.1.clamp(top, top + 31))) < bound
                    && (0..self.sector(sector).subsectors).any(has_island)
                {
                    steps += SCAN_STEPS;
                    let lines = |first: i32, middle: i32| {
                        first.max(middle - tiles)..(first + 32).min(middle + tiles)
                    };
                    let row = |y| lines(left, to.0).map(move |x| (x, y));
                    for tile in lines(top, to.1).flat_map(row) {
                        if squared(tile) < bound && self.is_on(island, tile) {
                            bound = squared(tile);
                            best = Some(tile);
                        }
                    }
                }
            }
        }
        (best, steps)
    }
}
