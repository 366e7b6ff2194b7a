//! The ground: a grid of tiles, each free or a wall.

use super::{Place, SetupError};
use crate::{Fx, State, Vec2, limits};

/// Tile (column, row) covers `[column, column + 1) × [row, row + 1)` times the tile size.
///
/// ```
/// use phalanx_sim::{Fx, Vec2, setup::Map};
///
/// let mut map = Map::open(64, 32, Fx::int(2))?;
/// map.block(3, 0);
/// assert_eq!(map.size(), Vec2::int(128, 64));
/// assert!(map.is_free(Vec2::int(5, 1)) && !map.is_free(Vec2::int(6, 1)));
/// # Ok::<(), phalanx_sim::setup::SetupError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, State)]
pub struct Map {
    width: u32,
    height: u32,
    tile_size: Fx,
    /// A bit a tile, rows padded to whole words. Empty while there is no wall.
    walls: Vec<u32>,
}

impl Map {
    /// A map of so many tiles, without walls.
    ///
    /// # Errors
    /// If a side or the tile size is out of range.
    pub fn open(width: u32, height: u32, tile_size: Fx) -> Result<Self, SetupError> {
        let map = Self {
            width,
            height,
            tile_size,
            walls: Vec::new(),
        };
        map.check().map(|()| map)
    }

    pub(super) fn check(&self) -> Result<(), SetupError> {
        let most = limits::MAP_SIDE;
        let smallest = Fx::ratio(1, limits::TILES_PER_UNIT as i32);
        let largest = Fx::int(limits::TILE_SIZE as i32);
        Place::Map.within("tile_size", self.tile_size, smallest, largest)?;
        for (field, tiles) in [("width", self.width), ("height", self.height)] {
            Place::Map.within(field, tiles, 1, most)?;
            if i64::from(tiles) * self.tile_size.wide() > i64::from(most) << 16 {
                let size = self.tile_size;
                let message = format!(
                    "a {field} of {tiles} tiles with tile_size {size} is over {most} units"
                );
                return Err(Place::Map.error("tile_size", message));
            }
        }
        if self.has_walls() && self.walls.len() != self.stride() * self.height as usize {
            return Err(Place::Map.error("map", "the walls don't match the map's size".into()));
        }
        Ok(())
    }

    /// Makes a tile a wall. A tile off the map is one already.
    pub fn block(&mut self, column: u32, row: u32) {
        if column < self.width && row < self.height {
            let stride = self.stride();
            self.walls.resize(stride * self.height as usize, 0);
            self.walls[row as usize * stride + column as usize / 32] |= 1 << (column % 32);
        }
    }

    /// Whether a tile is a wall or off the map.
    #[inline]
    pub fn is_blocked(&self, column: u32, row: u32) -> bool {
        column >= self.width
            || row >= self.height
            || (self.word(column / 32, row) >> (column % 32)) & 1 == 1
    }

    /// Whether a point is on the map and in no wall.
    #[inline]
    pub fn is_free(&self, point: Vec2) -> bool {
        let (column, row) = self.tile_at(point);
        !self.is_blocked(column as u32, row as u32)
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

    /// A bit for each tile, set for a wall, or nothing if none was ever set. Rows are padded to 32
    /// tiles, and a byte's lowest bit comes first.
    pub fn wall_bits(&self) -> Vec<u8> {
        let words = self.walls.iter();
        words.flat_map(|word| word.to_le_bytes()).collect()
    }

    /// This map with such [bits](Self::wall_bits) for its walls, if they are as many as it needs.
    pub fn with_wall_bits(self, bits: &[u8]) -> Option<Self> {
        let (words, rest) = bits.as_chunks();
        let walls = words.iter().copied().map(u32::from_le_bytes).collect();
        Some(Self { walls, ..self }).filter(|map| rest.is_empty() && map.check().is_ok())
    }

    pub(crate) fn has_walls(&self) -> bool {
        !self.walls.is_empty()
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

    #[inline(always)]
    pub(crate) fn tile_at(&self, point: Vec2) -> (i32, i32) {
        (self.line_at(point.x), self.line_at(point.y))
    }

    /// The top left corner of a tile.
    #[inline(always)]
    pub(crate) fn corner_of(&self, (column, row): (i32, i32)) -> Vec2 {
        Vec2::new(self.tile_size * column, self.tile_size * row)
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.width.div_ceil(32) as usize
    }

    /// The walls among 32 tiles of a row that is on the map.
    #[inline(always)]
    pub(crate) fn word(&self, index: u32, row: u32) -> u32 {
        let index = row as usize * self.stride() + index as usize;
        self.walls.get(index).copied().unwrap_or(0)
    }
}
