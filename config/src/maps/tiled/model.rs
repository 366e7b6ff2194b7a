//! The parts of Tiled's files that matter to a match. The names are those of its JSON format.

use std::collections::BTreeMap;
use std::sync::Arc;

use phalanx_sim::limits::NAME_BYTES;
use serde::Deserialize;

use super::json;
use crate::error::Position;

/// A tile's global id has its flips and turns in the other four bits.
pub(super) const ID_BITS: u32 = 0x0fff_ffff;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TiledMap {
    pub orientation: String,
    pub infinite: bool,
    pub width: u32,
    pub height: u32,
    /// A tile's width in pixels, which objects are measured in.
    pub tilewidth: u32,
    pub tileheight: u32,
    pub tilesets: Vec<Tileset>,
    /// The lowest comes first.
    pub layers: Vec<Layer>,
}

/// A tileset, or a link to one if it has a `source`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tileset {
    pub firstgid: u32,
    pub source: Option<String>,
    pub objectalignment: String,
    /// Only those that have something to say.
    pub tiles: Vec<Tile>,
    #[serde(skip)]
    pub position: Option<Position>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tile {
    pub id: u32,
    pub r#type: Option<Arc<str>>,
    pub class: Option<Arc<str>>,
    pub properties: Properties,
}

impl Tile {
    pub fn class(&self) -> Option<&Arc<str>> {
        class_of([&self.r#type, &self.class])
    }
}

/// Tiled 1.9 writes `class`, all other versions `type`, and some exporters both.
fn class_of(spellings: [&Option<Arc<str>>; 2]) -> Option<&Arc<str>> {
    spellings.into_iter().flatten().find(|it| !it.is_empty())
}

/// A layer of tiles or of objects, or a group of layers.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Layer {
    pub name: String,
    pub offsetx: f64,
    pub offsety: f64,
    pub encoding: String,
    pub compression: String,
    pub width: u32,
    pub height: u32,
    /// The tiles of a map that is not infinite.
    pub data: Option<Text>,
    pub chunks: Vec<Chunk>,
    pub objects: Vec<Object>,
    pub layers: Vec<Layer>,
    #[serde(skip)]
    pub position: Option<Position>,
}

/// A rectangle of tiles.
#[derive(Deserialize)]
pub(super) struct Chunk {
    pub x: i32,
    pub y: i32,
    pub width: u32,
    pub height: u32,
    pub data: Text,
}

/// A field that is `None` comes from the template, if there is one.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Object {
    pub id: u32,
    pub template: Option<String>,
    pub name: Option<Arc<str>>,
    pub r#type: Option<Arc<str>>,
    pub class: Option<Arc<str>>,
    pub x: f64,
    pub y: f64,
    pub width: Option<f64>,
    pub height: Option<f64>,
    /// Degrees clockwise around (x, y).
    pub rotation: Option<f64>,
    /// The tile that it shows.
    pub gid: Option<u32>,
    #[serde(alias = "polyline")]
    pub polygon: Option<Outline>,
    pub properties: Properties,
    #[serde(skip)]
    pub position: Option<Position>,
}

impl Object {
    pub fn class(&self) -> Option<&Arc<str>> {
        class_of([&self.r#type, &self.class])
    }
}

#[derive(Default, Deserialize)]
pub(super) struct Template {
    pub tileset: Option<Tileset>,
    pub object: Object,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

/// A polygon or a line, of which only the middle of the bounding box is kept.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "Vec<Point>")]
pub(super) struct Outline(pub Point);

impl From<Vec<Point>> for Outline {
    fn from(points: Vec<Point>) -> Self {
        let middle = |part: fn(&Point) -> f64| {
            let least = points.iter().map(part).reduce(f64::min);
            let most = points.iter().map(part).reduce(f64::max);
            (least.unwrap_or(0.0) + most.unwrap_or(0.0)) / 2.0
        };
        Self(Point {
            x: middle(|point| point.x),
            y: middle(|point| point.y),
        })
    }
}

/// A value as XML would have it: a string as it is, and a list of numbers without its brackets.
#[derive(Default, Deserialize)]
pub(super) struct Text(#[serde(deserialize_with = "json::as_text")] pub String);

#[derive(Deserialize)]
pub(super) struct Property {
    pub name: String,
    #[serde(default)]
    pub value: Text,
}

/// By name in lower case. A value that is too long to mean anything is cut short.
#[derive(Default, Deserialize)]
#[serde(from = "Vec<Property>")]
pub(super) struct Properties(pub BTreeMap<String, Arc<str>>);

impl From<Vec<Property>> for Properties {
    fn from(list: Vec<Property>) -> Self {
        let entry = |property: Property| {
            // Many objects may inherit a value, and each would read all of it.
            let mut letters = property.value.0.trim().chars();
            let mut value = String::from_iter(letters.by_ref().take(NAME_BYTES));
            value.extend(letters.next().map(|_| '…'));
            (property.name.to_ascii_lowercase(), value.into())
        };
        Self(list.into_iter().map(entry).collect())
    }
}
