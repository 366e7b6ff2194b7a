//! The terrain, as a thin client is told it at the start.

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use phalanx_sim::Fx;
use phalanx_sim::setup::{Kind, Map, Terrain, TerrainId};
use serde::{Deserialize, Serialize};

use crate::WireError;
use crate::scene::LEVEL;

/// All of the ground at tick 0. A [`Scene`](crate::Scene)'s `walls` are only those of land units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ground {
    /// The terrains, which a tile indexes.
    pub terrains: Vec<Terrain>,
    /// A byte for each tile, row by row, under raw DEFLATE. It is empty if the scene's walls say
    /// it all: those are rock, and the other tiles are ground.
    #[serde(with = "crate::json::bytes")]
    pub tiles: Vec<u8>,
    /// The movement class of each kind.
    pub moves: Vec<String>,
}

impl Ground {
    pub(crate) fn of(map: &Map, kinds: &[Kind]) -> Self {
        let mut tiles = Vec::new();
        if !map.is_ground_and_rock() {
            for row in 0..map.height() {
                let line = (0..map.width()).filter_map(|column| map.tile(column, row));
                tiles.extend(line.map(|terrain| terrain.0));
            }
            tiles = compress_to_vec(&tiles, LEVEL);
        }
        Self {
            terrains: map.terrains().to_vec(),
            tiles,
            moves: kinds.iter().map(|kind| kind.moves.clone()).collect(),
        }
    }

    /// The map of this size. Without tiles, it is open.
    pub(crate) fn map(&self, width: u32, height: u32, tile_size: Fx) -> Result<Map, WireError> {
        let map = Map::of_terrains(width, height, tile_size, self.terrains.clone());
        let mut map = map.map_err(|error| WireError::Malformed(error.to_string()))?;
        if self.tiles.is_empty() {
            return Ok(map);
        }
        let count = width as usize * height as usize;
        let fits = |tiles: &Vec<u8>| {
            tiles.len() == count
                && tiles
                    .iter()
                    .all(|&it| usize::from(it) < self.terrains.len())
        };
        let tiles = decompress_to_vec_with_limit(&self.tiles, count)
            .ok()
            .filter(fits);
        let tiles = tiles.ok_or(WireError::Malformed("the tiles don't fit the map".into()))?;
        map.fill(|column, row| TerrainId(tiles[row as usize * width as usize + column as usize]));
        Ok(map)
    }
}
