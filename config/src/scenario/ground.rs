//! Reads a scenario's `map`: open ground, a file or a built-in map.

use std::path::{MAIN_SEPARATOR_STR, Path};

use phalanx_sim::Fx;
use phalanx_sim::setup::Map;

use crate::catalogue::Catalogue;
use crate::disk;
use crate::document::{Node, Record};
use crate::error::Result;
use crate::limits::MAP_BYTES;
use crate::moving_ai::Grid;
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
const FILE_FIELDS: [&str; 2] = ["path", "tile_size"];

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

pub(super) fn read(node: Node, files: MapFiles, catalogue: &Catalogue) -> Result<Map> {
    match node.variant("type of map", &TYPES)? {
        ("File", body) => {
            let record = Record::new(body, &FILE_FIELDS)?;
            tiled(&record, &files.read(record.require("path")?)?)
        }
        ("Builtin", body) => {
            let record = Record::new(body, &["name", "tile_size"])?;
            tiled(&record, &catalogue.map(record.require("name")?)?)
        }
        (_, body) => {
            let record = Record::new(body, &["width", "height", "tile_size"])?;
            open(&record, record.read("width")?, record.read("height")?)
        }
    }
}

fn tiled(record: &Record, source: &Source) -> Result<Map> {
    let grid = Grid::read_header(source)?;
    let mut map = open(record, grid.width, grid.height)?;
    grid.block_tiles(&mut map)?;
    Ok(map)
}

fn open(record: &Record, width: u32, height: u32) -> Result<Map> {
    let tile_size = record.read_or("tile_size", Fx::ONE)?;
    Map::open(width, height, tile_size)
        .map_err(|error| record.get(error.field).unwrap_or(record.node).error(error))
}
