//! A map together with the tilesets and templates that it links to.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::de::DeserializeOwned;

use phalanx_sim::spelling::Quoted;

use super::element::Element;
use super::model::{ID_BITS, Layer, Template, Tile, TiledMap, Tileset};
use super::{json, xml};
use crate::error::{ConfigError, Position, Result};
use crate::limits::{LINKED_BYTES, LINKED_FILES, MIB, TILED_PARTS};
use crate::maps::format::refusal;
use crate::maps::{Linked, plain_path};
use crate::source::Source;

/// What begins the path of a tileset that is part of Tiled itself.
const RESOURCE: &str = ":/";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileType {
    Map,
    Tileset,
    Template,
    /// A format with its article.
    Other(&'static str),
}

impl FileType {
    pub fn expect(self, expected: Self, source: &Source) -> Result<()> {
        let cause = match expected {
            _ if self == expected => return Ok(()),
            Self::Map => refusal(self.name()),
            _ => format!("this is {}, not {}", self.name(), expected.name()),
        };
        Err(ConfigError::new(source.name(), None, cause))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Map => "a Tiled map",
            Self::Tileset => "a Tiled tileset",
            Self::Template => "a Tiled template",
            Self::Other(name) => name,
        }
    }
}

pub(super) fn too_many_parts(source: &Source) -> ConfigError {
    let cause = format!("more than {TILED_PARTS} layers, chunks, objects and other parts");
    ConfigError::new(source.name(), None, cause)
}

/// No tileset in it is a link. They are in the order of their first ids, and their tiles in that of theirs.
pub(crate) struct Project<'a> {
    pub(super) file: &'a str,
    pub(super) map: TiledMap,
    /// By the path that objects give.
    pub(super) templates: BTreeMap<String, Template>,
}

impl<'a> Project<'a> {
    pub fn load(source: &'a Source, linked: Linked) -> Result<Self> {
        let file = source.name();
        let mut map = parse(source, FileType::Map, xml::map)?;
        check(&map).map_err(|cause| ConfigError::new(file, None, cause))?;
        let mut loader = Loader {
            file,
            linked,
            files: 0,
            bytes: 0,
        };
        for tileset in &mut map.tilesets {
            loader.complete(tileset, "")?;
        }
        map.tilesets.sort_by_key(|tileset| tileset.firstgid);
        let mut templates = BTreeMap::new();
        let layers = flatten(&map.layers);
        for object in layers.iter().flat_map(|layer| &layer.objects) {
            if let Some(path) = &object.template
                && !templates.contains_key(path)
            {
                templates.insert(path.clone(), loader.template(path, object.position)?);
            }
        }
        Ok(Self {
            file,
            map,
            templates,
        })
    }

    pub(super) fn error(&self, cause: impl Display) -> ConfigError {
        ConfigError::new(self.file, None, cause)
    }

    pub(super) fn error_in(&self, layer: &Layer, cause: impl Display) -> ConfigError {
        let cause = format_args!("in the layer {}: {cause}", Quoted(&layer.name));
        ConfigError::new(self.file, layer.position, cause)
    }
}

/// Some layers and all that are in them, each group before its members.
pub(super) fn flatten(layers: &[Layer]) -> Vec<&Layer> {
    let mut all = Vec::new();
    for layer in layers {
        all.push(layer);
        all.extend(flatten(&layer.layers));
    }
    all
}

/// The tileset of a global id, and what it says about that tile.
pub(super) fn look_up(tilesets: &[Tileset], gid: u32) -> Option<(&Tileset, Option<&Tile>)> {
    let gid = gid & ID_BITS;
    let tileset = tilesets[..tilesets.partition_point(|it| it.firstgid <= gid)].last()?;
    let id = gid - tileset.firstgid;
    let index = tileset.tiles.binary_search_by_key(&id, |tile| tile.id);
    Some((tileset, index.ok().map(|index| &tileset.tiles[index])))
}

fn parse<T: DeserializeOwned>(
    source: &Source,
    expected: FileType,
    from_xml: fn(&Element) -> Result<T>,
) -> Result<T> {
    match source.text().trim_start().starts_with('{') {
        true => json::read(source, expected),
        false => from_xml(&xml::root(source, expected)?),
    }
}

fn check(map: &TiledMap) -> Result<(), String> {
    if !matches!(&*map.orientation, "orthogonal" | "") {
        return Err(format!(
            "this Tiled map is {}, but only `orthogonal` ones have square tiles; change its \
             orientation in the map's properties",
            Quoted(&map.orientation)
        ));
    }
    if map.tilewidth == 0 || map.tileheight == 0 {
        return Err("the map needs a `tilewidth` and a `tileheight` of at least 1".to_owned());
    }
    Ok(())
}

/// Reads linked files, and counts them toward their limits.
struct Loader<'a> {
    /// The map's name, for errors.
    file: &'a str,
    linked: Linked<'a>,
    files: usize,
    bytes: usize,
}

impl Loader<'_> {
    /// `folder` leads from the map to the file that holds the tileset or its link.
    fn complete(&mut self, tileset: &mut Tileset, folder: &str) -> Result<()> {
        if let Some(path) = tileset.source.take().filter(|it| !it.starts_with(RESOURCE)) {
            let position = tileset.position.filter(|_| folder.is_empty());
            let source = self.read("tileset", &format!("{folder}{path}"), position)?;
            *tileset = Tileset {
                firstgid: tileset.firstgid,
                ..parse(&source, FileType::Tileset, xml::tileset)?
            };
        }
        tileset.tiles.sort_by_key(|tile| tile.id);
        Ok(())
    }

    fn template(&mut self, path: &str, position: Option<Position>) -> Result<Template> {
        let source = self.read("template", path, position)?;
        let mut template = parse(&source, FileType::Template, xml::template)?;
        if let Some(tileset) = &mut template.tileset {
            self.complete(tileset, &format!("{path}/../"))?;
        }
        Ok(template)
    }

    fn read(&mut self, what: &str, path: &str, position: Option<Position>) -> Result<Source> {
        let path = plain_path(path);
        let refuse = |cause| {
            let cause = format_args!("can't read the {what} {}: {cause}", Quoted(&path));
            ConfigError::new(self.file, position, cause)
        };
        let source = (self.linked)(&path).map_err(refuse)?;
        self.files += 1;
        self.bytes += source.text().len();
        if self.files > LINKED_FILES || self.bytes > LINKED_BYTES {
            return Err(refuse(format!(
                "a map links to at most {LINKED_FILES} files, of {} MiB in all",
                LINKED_BYTES / MIB
            )));
        }
        Ok(source)
    }
}
