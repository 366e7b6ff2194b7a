//! Reads a map's file, in whichever format, as a terrain for each tile.
#![cfg_attr(not(feature = "editors"), allow(dead_code))]

mod format;
mod legend;
mod letters;
mod marker;
pub(crate) mod moving_ai;
#[cfg(feature = "editors")]
mod picture;
#[cfg(feature = "editors")]
mod tiled;

use phalanx_sim::setup::{Map, TerrainId};

use self::format::Format;
pub(crate) use self::format::MapFile;
pub(crate) use self::legend::Legend;
pub(crate) use self::marker::{Marker, Whereabouts};
use crate::error::Result;
use crate::source::Source;

/// Gives a tileset or a template by its [plain path](plain_path) from the map's folder, or says why not.
pub(crate) type Linked<'a> = &'a dyn Fn(&str) -> Result<Source, String>;

/// What the reader of a map needs beside its file.
pub(crate) struct Reading<'a> {
    pub legend: Legend<'a>,
    /// Makes a map of so many columns and rows. Readers call it before they take memory for tiles.
    pub open: &'a dyn Fn(u32, u32) -> Result<Map>,
    pub linked: Linked<'a>,
    pub is_halted: &'a dyn Fn() -> bool,
}

/// A map, and the objects that its editor has put on it.
pub(crate) struct Ground {
    pub map: Map,
    pub markers: Vec<Marker>,
}

impl From<Map> for Ground {
    fn from(map: Map) -> Self {
        let markers = Vec::new();
        Self { map, markers }
    }
}

pub(crate) fn read(file: &MapFile, reading: &Reading) -> Result<Ground> {
    match file.format()? {
        Format::Letters(source) => moving_ai::read(source, reading).map(Ground::from),
        #[cfg(feature = "editors")]
        Format::Png(name, bytes) => picture::read(name, bytes, reading).map(Ground::from),
        #[cfg(feature = "editors")]
        Format::Tiled(source) => tiled::read(source, reading),
        #[cfg(not(feature = "editors"))]
        Format::Png(..) | Format::Tiled(_) => Err(file.error(
            "this build reads no maps from PNG or Tiled; turn on the cargo feature `map-editors` \
             of phalanx, or `editors` of phalanx-config",
        )),
    }
}

/// Asks `linked` for each file that reading this map would.
#[cfg_attr(not(feature = "editors"), allow(unused_variables))]
pub(crate) fn visit_linked(file: &MapFile, linked: Linked) -> Result<()> {
    match file.format()? {
        #[cfg(feature = "editors")]
        Format::Tiled(source) => tiled::Project::load(source, linked).map(drop),
        _ => Ok(()),
    }
}

/// A path with `/` between its parts, without `.`, and with `..` only at its start.
pub(crate) fn plain_path(path: &str) -> String {
    let mut parts = Vec::new();
    for (index, part) in path.split(['/', '\\']).enumerate() {
        match (part, parts.last().copied()) {
            (".", _) => {}
            ("", _) if index > 0 => {}
            ("..", Some(last)) if last != ".." && !str::is_empty(last) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Reads `#RRGGBB`, in either case.
pub(crate) fn parse_colour(text: &str) -> Option<[u8; 3]> {
    let digits = text.strip_prefix('#')?;
    if digits.len() != 6 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let [_, colour @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(colour)
}

/// Gives a map its tiles, which are listed row by row from the top.
fn fill(map: &mut Map, tiles: &[u8]) {
    let width = map.width() as usize;
    map.fill(|column, row| TerrainId(tiles[row as usize * width + column as usize]));
}
