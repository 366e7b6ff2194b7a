//! Reads a scenario's `map`: open ground, a file or a built-in map.

use phalanx_sim::Fx;
use phalanx_sim::setup::{Map, Place, SetupError, Terrain};

use super::files::MapFiles;
use super::{locate, terrain};
use crate::catalogue::Catalogue;
use crate::document::{Node, Record};
use crate::error::{ConfigError, Result};
use crate::maps::{self, Ground, Legend, MapFile, Reading};

const TYPES: [&str; 3] = ["File", "Open", "Builtin"];
const FILE_FIELDS: [&str; 3] = ["path", "tile_size", "legend"];

/// The `path` of `map`, if that is a `File`.
pub(super) fn file_path(map: Node<'_>) -> Result<Option<Node<'_>>> {
    match map.variant("type of map", &TYPES)? {
        ("File", body) => Record::new(body, &FILE_FIELDS)?.require("path").map(Some),
        _ => Ok(None),
    }
}

/// Reads `map`, and the scenario's `terrain` if it has one.
pub(super) fn read(
    node: Node,
    terrain: Option<Node>,
    files: MapFiles,
    catalogue: &Catalogue,
) -> Result<Ground> {
    match node.variant("type of map", &TYPES)? {
        ("File", body) => {
            let record = Record::new(body, &FILE_FIELDS)?;
            let file = files.read(record.require("path")?)?;
            Plan::new(record, terrain, None)?.read(&file, files)
        }
        ("Builtin", body) => {
            let record = Record::new(body, &["name", "tile_size", "legend"])?;
            let (tiles, legend) = catalogue.map(record.require("name")?)?;
            let own = legend.as_ref().map(Node::root).transpose()?;
            let own = own.map(|root| Record::new(root, &["legend", "terrain"]));
            let plan = Plan::new(record, terrain, own.transpose()?)?;
            plan.read(&MapFile::Text(tiles), MapFiles::None)
        }
        (_, body) => {
            let record = Record::new(body, &["width", "height", "tile_size"])?;
            let width = record.read("width")?;
            let height = record.read("height")?;
            let map = Plan::new(record, terrain, None)?.open(width, height)?;
            Ok(map.into())
        }
    }
}

/// All that is said about a map outside its file.
struct Plan<'a> {
    record: Record<'a>,
    terrains: Vec<Terrain>,
    /// The tables that the terrains come from, the earliest first.
    tables: Vec<Node<'a>>,
    /// The tables of the legend, the earliest first.
    legends: Vec<Node<'a>>,
}

impl<'a> Plan<'a> {
    /// `built_in` is what a built-in map brings, which the scenario's values are laid over.
    fn new(
        record: Record<'a>,
        terrain: Option<Node<'a>>,
        built_in: Option<Record<'a>>,
    ) -> Result<Self> {
        let brought = |name| built_in.as_ref().and_then(|it| it.get(name)).into_iter();
        let tables = Vec::from_iter(brought("terrain").chain(terrain));
        Ok(Self {
            terrains: terrain::read(&tables)?,
            tables,
            legends: brought("legend").chain(record.get("legend")).collect(),
            record,
        })
    }

    fn read(&self, file: &MapFile, files: MapFiles) -> Result<Ground> {
        let reading = Reading {
            legend: Legend::read(self.legends.iter().copied(), &self.terrains)?,
            open: &|width, height| self.open(width, height),
            linked: &|path| files.linked(file, path),
            is_halted: &|| self.record.node.is_halted(),
        };
        maps::read(file, &reading)
    }

    fn open(&self, width: u32, height: u32) -> Result<Map> {
        let tile_size = self.record.read_or("tile_size", Fx::ONE)?;
        Map::of_terrains(width, height, tile_size, self.terrains.clone())
            .map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &SetupError) -> ConfigError {
        let latest_first = self.tables.iter().rev().copied();
        let node = match error.place {
            Place::Map => self.record.get(&error.field),
            Place::Terrain(index) => {
                locate::in_tables(latest_first, &self.terrains[index].name, &error.field)
            }
            _ => self.tables.last().copied(),
        };
        node.unwrap_or(self.record.node).error(error)
    }
}
