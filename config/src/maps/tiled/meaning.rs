//! The terrain that a tile of a Tiled map stands for, by the legend or by its class.

use std::collections::{BTreeMap, BTreeSet};

use phalanx_sim::setup::TerrainId;
use phalanx_sim::spelling::Quoted;

use super::model::{ID_BITS, Layer, Tile, Tileset};
use super::project::{Project, flatten, look_up};
use crate::error::{ConfigError, Result};
use crate::maps::Legend;

/// The most layers, classes or ids that a message lists.
pub(super) const LISTED: usize = 24;

pub(super) struct Meaning<'a> {
    legend: &'a Legend<'a>,
    tilesets: &'a [Tileset],
    /// The names of the layers of tiles and of the groups.
    layers: BTreeSet<&'a str>,
    classes: BTreeSet<&'a str>,
    by_name: BTreeMap<&'a str, TerrainId>,
    by_id: BTreeMap<u32, TerrainId>,
}

impl<'a> Meaning<'a> {
    /// Refuses a legend with a key that the map doesn't know.
    pub fn new(project: &'a Project, legend: &'a Legend) -> Result<Self> {
        let tilesets = &project.map.tilesets;
        let layers = flatten(&project.map.layers).into_iter();
        let layers = layers.filter(|layer| has_tiles(layer));
        let tiles = tilesets.iter().flat_map(|tileset| &tileset.tiles);
        let classes = tiles.filter_map(Tile::class);
        let mut meaning = Self {
            legend,
            tilesets,
            layers: layers.map(|layer| layer.name.as_str()).collect(),
            classes: classes.map(|class| &**class).collect(),
            by_name: BTreeMap::new(),
            by_id: BTreeMap::new(),
        };
        for entry in &legend.entries {
            let key = entry.key.as_str();
            if meaning.layers.contains(key) || meaning.classes.contains(key) {
                meaning.by_name.insert(key, entry.terrain);
            } else if let Ok(id @ 1..=ID_BITS) = key.parse() {
                meaning.by_id.insert(id, entry.terrain);
            } else {
                return Err(entry.node.error(format_args!(
                    "the legend's key {} is no class of a tile, no name of a tile layer and no \
                     global id; {}",
                    Quoted(key),
                    meaning.contents()
                )));
            }
        }
        Ok(meaning)
    }

    /// What the legend says about all tiles of a layer or a group.
    pub fn of_layer(&self, layer: &Layer) -> Option<TerrainId> {
        self.by_name.get(layer.name.as_str()).copied()
    }

    /// The narrower entry of the legend wins, and any entry over a class that names a terrain.
    pub fn of_tile(&self, gid: u32, of_layer: Option<TerrainId>) -> Option<TerrainId> {
        let tile = look_up(self.tilesets, gid).and_then(|(_, tile)| tile);
        let class = tile.and_then(Tile::class).map(|class| &**class);
        let by_class = || self.by_name.get(class?);
        let listed = self.by_id.get(&gid).or_else(by_class).copied();
        listed
            .or(of_layer)
            .or_else(|| self.legend.terrain_in_any_case(class?))
    }

    /// The error for a map of which no tile has a terrain. `ids` are some of those that it uses.
    pub fn silence(&self, project: &Project, ids: &BTreeSet<u32>) -> ConfigError {
        project.error(format_args!(
            "nothing in this map names a terrain, so it would be all open ground; {}, and the ids \
             in use are {}; give one of them a terrain in the scenario's `legend`, as in \
             `legend: {{\"Walls\": \"rock\"}}`, or give tiles a class that names one ({})",
            self.contents(),
            list(ids),
            list(self.legend.terrain_names().map(Quoted)),
        ))
    }

    fn contents(&self) -> String {
        format!(
            "the layers are {}, the classes are {}",
            list(self.layers.iter().copied().map(Quoted)),
            list(self.classes.iter().copied().map(Quoted))
        )
    }
}

/// Whether it is a layer of tiles, or a group that holds one.
fn has_tiles(layer: &Layer) -> bool {
    layer.data.is_some()
        || !layer.chunks.is_empty()
        || layer.width > 0
        || layer.layers.iter().any(has_tiles)
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items = items.into_iter().take(LISTED + 1);
    let mut items: Vec<String> = items.map(|item| item.to_string()).collect();
    if let Some(extra) = items.get_mut(LISTED) {
        *extra = "...".to_owned();
    }
    match items.is_empty() {
        true => "none".to_owned(),
        false => items.join(", "),
    }
}
