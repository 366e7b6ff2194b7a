//! Reads a scenario's `map`: open ground, a file or a built-in map.

use std::path::{MAIN_SEPARATOR_STR, Path};

use phalanx_sim::Fx;
use phalanx_sim::setup::{Map, Place, SetupError, Terrain};

use super::{locate, terrain};
use crate::catalogue::Catalogue;
use crate::disk;
use crate::document::{Node, Record};
use crate::error::{ConfigError, Result};
use crate::limits::MAP_BYTES;
use crate::maps::moving_ai::Grid;
use crate::maps::{self, Legend};
use crate::source::Source;

/// What a `File` map leads to. Only a scenario that is a file itself may read another.
#[derive(Clone, Copy)]
pub(super) enum MapFiles<'a> {
    None,
    /// A path is relative to the folder of this file, the scenario's.
    Beside(&'a Path),
    /// The text that came with the scenario, if any did.
    Uploaded(Option<&'a str>),
}

const TYPES: [&str; 3] = ["File", "Open", "Builtin"];
const FILE_FIELDS: [&str; 3] = ["path", "tile_size", "legend"];

/// The `path` of `map`, if that is a `File`.
pub(super) fn file_path(map: Node<'_>) -> Result<Option<Node<'_>>> {
    match map.variant("type of map", &TYPES)? {
        ("File", body) => Record::new(body, &FILE_FIELDS)?.require("path").map(Some),
        _ => Ok(None),
    }
}

impl MapFiles<'_> {
    pub fn read(self, path: Node) -> Result<Source> {
        let written: String = path.read()?;
        let cause = match self {
            Self::Beside(scenario) => {
                let folder = scenario.parent().unwrap_or(scenario);
                // A scenario that was written on Windows works elsewhere too.
                let file = folder.join(written.replace('\\', MAIN_SEPARATOR_STR));
                let name = file.display().to_string();
                match disk::read(&file, MAP_BYTES) {
                    Ok(bytes) => return Ok(Source::decode(name, &bytes)),
                    Err(error) => &format!("can't read the map `{name}`: {error}"),
                }
            }
            Self::Uploaded(Some(text)) => return Ok(Source::new(written, text)),
            Self::Uploaded(None) => "the server reads no files; upload this map with the scenario",
            Self::None => "only a scenario in a file can use a map file; use `Open` or `Builtin`",
        };
        Err(path.error(cause))
    }
}

/// Reads `map`, and the scenario's `terrain` if it has one.
pub(super) fn read(
    node: Node,
    terrain: Option<Node>,
    files: MapFiles,
    catalogue: &Catalogue,
) -> Result<Map> {
    let (kind, body) = node.variant("type of map", &TYPES)?;
    let fields: &[&str] = match kind {
        "File" => &FILE_FIELDS,
        "Builtin" => &["name", "tile_size", "legend"],
        _ => &["width", "height", "tile_size"],
    };
    let tables = Vec::from_iter(terrain);
    let plan = Plan {
        record: Record::new(body, fields)?,
        terrains: terrain::read(&tables)?,
        tables,
    };
    let record = &plan.record;
    match kind {
        "File" => plan.lettered(&files.read(record.require("path")?)?),
        "Builtin" => plan.lettered(&catalogue.map(record.require("name")?)?),
        _ => plan.open(record.read("width")?, record.read("height")?),
    }
}

/// All that a scenario says about its map.
struct Plan<'a> {
    record: Record<'a>,
    terrains: Vec<Terrain>,
    /// The tables that the terrains come from, the earliest first.
    tables: Vec<Node<'a>>,
}

impl Plan<'_> {
    fn lettered(&self, source: &Source) -> Result<Map> {
        let legend = Legend::read(self.record.get("legend"), &self.terrains)?;
        let grid = Grid::read_header(source, &legend)?;
        let mut map = self.open(grid.width, grid.height)?;
        maps::fill(&mut map, &grid.tiles()?);
        Ok(map)
    }

    fn open(&self, width: u32, height: u32) -> Result<Map> {
        let tile_size = self.record.read_or("tile_size", Fx::ONE)?;
        Map::of_terrains(width, height, tile_size, self.terrains.clone())
            .map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &SetupError) -> ConfigError {
        let latest_first = self.tables.iter().rev().copied();
        let node = match error.place {
            Place::Map => self.record.get(error.field),
            Place::Terrain(index) => {
                locate::in_tables(latest_first, &self.terrains[index].name, error.field)
            }
            _ => self.tables.last().copied(),
        };
        node.unwrap_or(self.record.node).error(error)
    }
}
