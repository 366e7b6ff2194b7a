//! The ground: a grid of tiles, each of one terrain.

mod lines;
mod pages;
mod palette;
mod stored;

use std::fmt;
use std::sync::Arc;

pub(crate) use pages::PAGE;
pub use pages::TileRun;
use pages::{PageTiles, Pages};
pub(crate) use palette::CLIMB;
use palette::{Palette, Variety};

use super::{MovementClass, Place, SetupError, Terrain, TerrainId, terrain};
use crate::{Fx, Vec2, limits};

/// Tile (column, row) covers `[column, column + 1) × [row, row + 1)` times the tile size.
///
/// A setup has the map that its match starts with, and [`Context::terrain`](crate::Context::terrain)
/// the map as it is now. Clones are cheap, since they share the tiles that neither has changed.
///
/// ```
/// use phalanx_sim::setup::{Map, TerrainId};
/// use phalanx_sim::{Fx, Vec2};
///
/// let mut map = Map::open(64, 32, Fx::int(2))?;
/// map.set(3, 0, TerrainId::WATER);
/// assert_eq!(map.size(), Vec2::int(128, 64));
/// assert!(map.is_free(Vec2::int(5, 1)) && !map.is_free(Vec2::int(6, 1)));
///
/// let boats = map.walls(map.class_named("boat").unwrap());
/// assert!(boats.is_free(Vec2::int(6, 1)) && !boats.is_free(Vec2::int(5, 1)));
/// # Ok::<(), phalanx_sim::setup::SetupError>(())
/// ```
#[derive(Clone)]
pub struct Map {
    width: u32,
    height: u32,
    tile_size: Fx,
    pub(crate) palette: Arc<Palette>,
    pages: Pages,
    pub(crate) variety: Variety,
}

impl Map {
    /// A map of so many tiles of ground, which knows the [built-in](Terrain::built_in) terrains.
    ///
    /// # Errors
    /// If a side or the tile size is out of range.
    pub fn open(width: u32, height: u32, tile_size: Fx) -> Result<Self, SetupError> {
        Self::of_terrains(width, height, tile_size, Terrain::built_in())
    }

    /// A map of so many tiles of ground, which knows these terrains. The first three must have the
    /// names of the [built-in](Terrain::built_in) ones.
    ///
    /// # Errors
    /// If a side, the tile size or a terrain is out of range.
    pub fn of_terrains(
        width: u32,
        height: u32,
        tile_size: Fx,
        terrains: Vec<Terrain>,
    ) -> Result<Self, SetupError> {
        check_size(width, height, tile_size)?;
        terrain::check(&terrains)?;
        let mut map = Self {
            width,
            height,
            tile_size,
            palette: Arc::new(Palette::new(terrains)),
            pages: Pages::new(),
            variety: Variety::default(),
        };
        map.clear();
        Ok(map)
    }

    /// Makes every tile ground.
    pub(crate) fn clear(&mut self) {
        self.fill_pages(|_, _| PageTiles::default());
    }

    /// Gives every tile a terrain, by its column and row. It is far faster than [`set`](Self::set).
    ///
    /// # Panics
    /// If the map has no such terrain.
    pub fn fill(&mut self, mut terrain_of: impl FnMut(u32, u32) -> TerrainId) {
        let Self { width, height, .. } = *self;
        let terrains = self.terrains().len();
        self.fill_pages(|left, top| {
            let mut tiles = PageTiles::default();
            for (line, row) in tiles.iter_mut().zip(top..height) {
                for (tile, column) in line.iter_mut().zip(left..width) {
                    *tile = terrain_of(column, row).0;
                    assert!(
                        usize::from(*tile) < terrains,
                        "the map has no terrain {tile}"
                    );
                }
            }
            tiles
        });
    }

    /// Gives a tile a terrain. A tile off the map is passed over.
    ///
    /// # Panics
    /// If the map has no such terrain.
    pub fn set(&mut self, column: u32, row: u32, terrain: TerrainId) {
        assert!(self.has_terrain(terrain), "the map has no {terrain:?}");
        if column < self.width && row < self.height {
            self.set_byte(column, row, terrain.0);
        }
    }

    /// Makes a tile rock. A tile off the map is a wall already.
    pub fn block(&mut self, column: u32, row: u32) {
        self.set(column, row, TerrainId::ROCK);
    }

    /// The terrains, which a [`TerrainId`] indexes.
    pub fn terrains(&self) -> &[Terrain] {
        &self.palette.terrains
    }

    /// The terrain of this name.
    pub fn terrain_named(&self, name: &str) -> Option<TerrainId> {
        let index = self.terrains().iter().position(|it| it.name == name)?;
        Some(TerrainId(index as u8))
    }

    pub(crate) fn has_terrain(&self, terrain: TerrainId) -> bool {
        usize::from(terrain.0) < self.terrains().len()
    }

    /// The movement classes: [`LAND`](super::LAND), and all others that a terrain lists.
    pub fn classes(&self) -> impl Iterator<Item = &str> + Clone {
        self.palette.classes.iter().map(String::as_str)
    }

    /// The movement class of this name.
    pub fn class_named(&self, name: &str) -> Option<MovementClass> {
        let index = self.classes().position(|class| class == name)?;
        Some(MovementClass(index as u8))
    }

    /// The terrain of a tile, unless it is off the map.
    #[inline]
    pub fn tile(&self, column: u32, row: u32) -> Option<TerrainId> {
        (column < self.width && row < self.height).then(|| TerrainId(self.byte(column, row)))
    }

    /// The terrain at a point, or at the nearest point on the map.
    #[inline]
    pub fn terrain_at(&self, point: Vec2) -> TerrainId {
        TerrainId(self.byte_at(self.clamp(point)))
    }

    /// The height at a point, or at the nearest point on the map.
    pub fn height_at(&self, point: Vec2) -> i8 {
        self.terrains()[usize::from(self.terrain_at(point).0)].height
    }

    /// What the speed of a class is multiplied by at a point on the map.
    #[inline(always)]
    pub(crate) fn speed_factor(&self, class: MovementClass, point: Vec2) -> Fx {
        self.palette.factors(class)[usize::from(self.byte_at(point))]
    }

    /// The terrain at a point on the map.
    #[inline(always)]
    pub(crate) fn byte_at(&self, point: Vec2) -> u8 {
        let (column, row) = self.tile_at(point);
        self.byte(column as u32, row as u32)
    }

    /// False only if every tile leaves the speed of a class as it is.
    #[inline(always)]
    pub(crate) fn has_factors(&self, class: MovementClass) -> bool {
        (self.variety.factors >> class.0) & 1 == 1
    }

    /// The most that any terrain multiplies the speed of a class by. It is at least 1.
    pub fn best_factor(&self, class: MovementClass) -> Fx {
        let factors = self.palette.factors(class).iter().copied();
        factors.fold(Fx::ONE, Fx::max)
    }

    /// Whether a tile is off the map, or a [wall](Self::walls) to those who go by land.
    #[inline]
    pub fn is_blocked(&self, column: u32, row: u32) -> bool {
        self.walls(MovementClass::LAND).is_blocked(column, row)
    }

    /// Whether a point is on the map, and in no [wall](Self::walls) to those who go by land.
    #[inline]
    pub fn is_free(&self, point: Vec2) -> bool {
        self.walls(MovementClass::LAND).is_free(point)
    }

    /// Whether a point is on the map.
    pub fn contains(&self, point: Vec2) -> bool {
        self.clamp(point) == point
    }

    /// The nearest point on the map.
    #[inline]
    pub fn clamp(&self, point: Vec2) -> Vec2 {
        point.clamp_to(Vec2::ZERO, self.size() - Vec2::splat(Fx::STEP))
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The side of a tile, in world units.
    pub fn tile_size(&self) -> Fx {
        self.tile_size
    }

    /// The bottom right corner, in world units.
    #[inline]
    pub fn size(&self) -> Vec2 {
        self.corner_of((self.width as i32, self.height as i32))
    }

    /// The column or row that holds a coordinate; negative before the map.
    #[inline(always)]
    pub(crate) fn line_at(&self, coordinate: Fx) -> i32 {
        if self.tile_size == Fx::ONE {
            coordinate.floor()
        } else {
            coordinate.to_bits().div_euclid(self.tile_size.to_bits())
        }
    }

    /// A point in tiles.
    #[inline(always)]
    pub(crate) fn in_tiles(&self, point: Vec2) -> Vec2 {
        if self.tile_size == Fx::ONE {
            point
        } else {
            point / self.tile_size
        }
    }

    /// The column and the row that hold a point. They are negative before the map.
    #[inline(always)]
    pub fn tile_at(&self, point: Vec2) -> (i32, i32) {
        (self.line_at(point.x), self.line_at(point.y))
    }

    /// The top left corner of a tile.
    #[inline(always)]
    pub(crate) fn corner_of(&self, (column, row): (i32, i32)) -> Vec2 {
        Vec2::new(self.tile_size * column, self.tile_size * row)
    }

    /// The middle of a tile.
    #[inline]
    pub fn centre_of(&self, tile: (i32, i32)) -> Vec2 {
        self.corner_of(tile) + Vec2::splat(self.tile_size / 2)
    }

    /// True only if its [wall bits](Self::wall_bits) say all: each wall is rock, and any other tile is ground.
    pub fn is_ground_and_rock(&self) -> bool {
        let land = |terrain: TerrainId| self.palette.closed(terrain.0) & 1;
        !(TerrainId::WATER.0..=u8::MAX).any(|terrain| self.variety.has(terrain))
            && [TerrainId::GROUND, TerrainId::ROCK].map(land) == [0, 1]
    }

    /// A bit for each tile, set for a wall to those who go by land, or nothing if there is none.
    /// Rows are padded to 32 tiles, and a byte's lowest bit comes first.
    pub fn wall_bits(&self) -> Vec<u8> {
        let walls = self.walls(MovementClass::LAND);
        let rows = 0..if walls.may_exist() { self.height } else { 0 };
        let words =
            rows.flat_map(|row| (0..self.stride()).map(move |it| walls.word(it as u32, row)));
        let mut bytes = Vec::from_iter(words.flat_map(u32::to_le_bytes));
        if bytes.iter().all(|&byte| byte == 0) {
            bytes.clear();
        }
        bytes
    }

    /// An open map with rock for such [bits](Self::wall_bits), if they are as many as it needs.
    pub fn with_wall_bits(self, bits: &[u8]) -> Option<Self> {
        let (words, rest) = bits.as_chunks();
        let rock = words.iter().copied().map(u32::from_le_bytes).collect();
        self.with_bitmaps(&[rock]).filter(|_| rest.is_empty())
    }
}

fn check_size(width: u32, height: u32, tile_size: Fx) -> Result<(), SetupError> {
    let most = limits::MAP_SIDE;
    let smallest = Fx::ratio(1, limits::TILES_PER_UNIT as i32);
    let largest = Fx::int(limits::TILE_SIZE as i32);
    Place::Map.within("tile_size", tile_size, smallest, largest)?;
    for (field, tiles) in [("width", width), ("height", height)] {
        Place::Map.within(field, tiles, 1, most)?;
        if i64::from(tiles) * tile_size.wide() > i64::from(most) << 16 {
            let message = format!(
                "a {field} of {tiles} tiles with tile_size {tile_size} is over {most} units"
            );
            return Err(Place::Map.error("tile_size", message));
        }
    }
    Ok(())
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        (self.width, self.height, self.tile_size) == (other.width, other.height, other.tile_size)
            && self.terrains() == other.terrains()
            && self.pages_unlike(other).next().is_none()
    }
}

impl Eq for Map {}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map")
            .field("width", &self.width)
            .field("height", &self.height)
            .field("tile_size", &self.tile_size)
            .field("terrains", &self.terrains())
            .finish_non_exhaustive()
    }
}
