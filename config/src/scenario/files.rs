//! Where a `File` map comes from, with the tilesets and templates that it links to.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use super::Upload;
use crate::disk;
use crate::document::Node;
use crate::error::Result;
use crate::limits::{LINKED_BYTES, MAP_BYTES};
use crate::maps::MapFile;
use crate::source::Source;

/// Only a scenario that is a file itself may read another.
#[derive(Clone, Copy)]
pub(super) enum MapFiles<'a> {
    None,
    /// A path is relative to the folder of this file, the scenario's.
    Beside(&'a Path),
    /// An upload, and its linked files by their plain paths.
    Uploaded(&'a Upload, &'a BTreeMap<String, &'a str>),
}

impl<'a> MapFiles<'a> {
    pub fn read(self, path: Node) -> Result<MapFile<'a>> {
        let written: String = path.read()?;
        let cause = match self {
            Self::Beside(scenario) => {
                let file = beside(scenario, &written);
                let name = file.display().to_string();
                match disk::read(&file, MAP_BYTES) {
                    Ok(bytes) => return MapFile::decode(name, bytes.into()),
                    Err(error) => &format!("can't read the map `{name}`: {error}"),
                }
            }
            Self::Uploaded(upload, _) => match (&upload.map, &upload.map_bytes) {
                (Some(text), None) => return Ok(MapFile::Text(Source::new(written, text))),
                (None, Some(bytes)) => return MapFile::decode(written, bytes.into()),
                (Some(_), Some(_)) => "this map was uploaded both as text and as bytes",
                (None, None) => "the server reads no files; upload this map with the scenario",
            },
            Self::None => "only a scenario in a file can use a map file; use `Open` or `Builtin`",
        };
        Err(path.error(cause))
    }

    /// Reads what `map` links to by a plain path.
    pub fn linked(self, map: &MapFile, path: &str) -> Result<Source, String> {
        match self {
            Self::Beside(_) => {
                let file = beside(map.name().as_ref(), path);
                let bytes = disk::read(&file, LINKED_BYTES).map_err(|error| error.to_string())?;
                Ok(Source::decode(file.display().to_string(), &bytes))
            }
            Self::Uploaded(_, files) => {
                let missing = "the server reads no files; upload it with the map, under this path";
                Ok(Source::new(
                    path.to_owned(),
                    files.get(path).ok_or(missing)?,
                ))
            }
            Self::None => Err("a built-in map can't link to a file".to_owned()),
        }
    }
}

/// A path that was written on Windows works elsewhere too.
fn beside(file: &Path, path: &str) -> PathBuf {
    let folder = file.parent().unwrap_or(file);
    folder.join(path.replace('\\', MAIN_SEPARATOR_STR))
}
