//! Reads a scenario's `map`: open ground, a file or a built-in map.

use std::path::{MAIN_SEPARATOR_STR, Path};

use phalanx_sim::Fx;
use phalanx_sim::setup::Map;

use crate::catalogue::Catalogue;
use crate::document::{Node, Record};
use crate::error::ConfigError;
use crate::limits::MAP_BYTES;
use crate::moving_ai::Grid;
use crate::source::Source;
use crate::{disk, spelling};

/// Where a scenario's map can come from.
pub(super) struct Maps<'a> {
    /// The folder of the scenario's file. A scenario that is no file may read none.
    pub folder: Option<&'a Path>,
    pub catalogue: &'a Catalogue,
}

impl Maps<'_> {
    pub fn read(&self, node: Node) -> Result<Map, ConfigError> {
        match node.variant("type of map", &["File", "Open", "Builtin"])? {
            ("File", body) => {
                let record = Record::new(body, &["path", "tile_size"])?;
                tiled(&record, &self.file(record.require("path")?)?)
            }
            ("Builtin", body) => {
                let record = Record::new(body, &["name", "tile_size"])?;
                tiled(&record, &self.built_in(record.require("name")?)?)
            }
            (_, body) => {
                let record = Record::new(body, &["width", "height", "tile_size"])?;
                open(&record, record.read("width")?, record.read("height")?)
            }
        }
    }

    fn file(&self, node: Node) -> Result<Source, ConfigError> {
        let written: String = node.read()?;
        let Some(folder) = self.folder else {
            let cause = "only a scenario in a file can use a map file; use `Open` or `Builtin`";
            return Err(node.error(cause));
        };
        // A scenario that was written on Windows works elsewhere too.
        let path = folder.join(written.replace('\\', MAIN_SEPARATOR_STR));
        let name = path.display().to_string();
        match disk::read(&path, MAP_BYTES) {
            Ok(bytes) => Source::decode(name, bytes),
            Err(error) => Err(node.error(format!("can't read the map `{name}`: {error}"))),
        }
    }

    fn built_in(&self, node: Node) -> Result<Source, ConfigError> {
        let name = node.name()?;
        let unknown = || spelling::unknown("built-in map", &name, self.catalogue.map_names());
        self.catalogue
            .map(&name)
            .ok_or_else(|| node.error(unknown()))
    }
}

fn tiled(record: &Record, source: &Source) -> Result<Map, ConfigError> {
    let grid = Grid::read_header(source)?;
    let mut map = open(record, grid.width(), grid.height())?;
    grid.block_tiles(&mut map)?;
    Ok(map)
}

fn open(record: &Record, width: u32, height: u32) -> Result<Map, ConfigError> {
    let tile_size = record.read_or("tile_size", Fx::ONE)?;
    Map::open(width, height, tile_size)
        .map_err(|error| record.get(error.field).unwrap_or(record.node).error(error))
}
