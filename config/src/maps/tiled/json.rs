//! Reads Tiled's JSON files.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::project::{FileType, too_many_parts};
use crate::error::{ConfigError, Position, Result};
use crate::limits::TILED_PARTS;
use crate::source::Source;

/// The fields at the top that tell one type of file from another.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Telltales<'a> {
    #[serde(rename = "type", borrow)]
    kind: Option<&'a RawValue>,
    orientation: Option<&'a RawValue>,
    tilewidth: Option<&'a RawValue>,
    #[serde(rename = "__header__")]
    ldtk_header: Option<&'a RawValue>,
    #[serde(rename = "jsonVersion")]
    ldtk_version: Option<&'a RawValue>,
    #[serde(rename = "layerInstances")]
    ldtk_layers: Option<&'a RawValue>,
    #[serde(rename = "ogmoVersion")]
    ogmo_version: Option<&'a RawValue>,
}

impl Telltales<'_> {
    fn file_type(&self) -> FileType {
        let ldtk = self.ldtk_header.or(self.ldtk_version).or(self.ldtk_layers);
        match self.kind.map(|kind| kind.get().trim_matches('"')) {
            Some("map") => FileType::Map,
            Some("tileset") => FileType::Tileset,
            Some("template") => FileType::Template,
            Some("world") => FileType::Other("a Tiled world, which lists maps"),
            _ if ldtk.is_some() => FileType::Other("an LDtk file, which LDtk can export for Tiled"),
            _ if self.ogmo_version.is_some() => FileType::Other("an Ogmo level"),
            _ if self.orientation.is_some() => FileType::Map,
            _ if self.tilewidth.is_some() => FileType::Tileset,
            _ => FileType::Other("JSON, but not from Tiled"),
        }
    }
}

pub(super) fn read<'a, T: Deserialize<'a>>(source: &'a Source, expected: FileType) -> Result<T> {
    let text = source.text();
    let refuse = |error| refuse(source, &error);
    let telltales: Telltales = serde_json::from_str(text).map_err(refuse)?;
    telltales.file_type().expect(expected, source)?;
    // Two bytes of JSON can take hundreds once read.
    if text.bytes().filter(|byte| b"{[".contains(byte)).count() > TILED_PARTS {
        return Err(too_many_parts(source));
    }
    serde_json::from_str(text).map_err(refuse)
}

fn refuse(source: &Source, error: &serde_json::Error) -> ConfigError {
    let position = Position {
        line: error.line().max(1),
        column: error.column().max(1),
    };
    let said = error.to_string();
    let said = said
        .rsplit_once(" at line ")
        .map_or(&*said, |split| split.0);
    let said = &said[..said.floor_char_boundary(160)];
    let cause = match error.is_data() {
        true => format!("this is not as Tiled 1.2 or later writes it: {said}"),
        false => format!("this is not valid JSON: {said}"),
    };
    ConfigError::new(source.name(), Some(position), cause)
}

pub(super) fn as_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let raw = <&RawValue>::deserialize(from)?.get();
    if raw.starts_with('"') {
        return serde_json::from_str(raw).map_err(D::Error::custom);
    }
    let items = raw.strip_prefix('[').and_then(|raw| raw.strip_suffix(']'));
    Ok(items.unwrap_or(raw).to_owned())
}
