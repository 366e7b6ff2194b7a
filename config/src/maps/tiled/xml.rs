//! Reads Tiled's XML files.

use std::sync::Arc;

use super::element::Element;
use super::model::{
    Chunk, Layer, Object, Outline, Point, Properties, Property, Template, Text, Tile, TiledMap,
    Tileset,
};
use super::project::FileType;
use crate::error::Result;
use crate::source::Source;

pub(super) fn root(source: &Source, expected: FileType) -> Result<Element<'_>> {
    let root = Element::root(source)?;
    let types = [
        ("map", FileType::Map),
        ("tileset", FileType::Tileset),
        ("template", FileType::Template),
        ("svg", FileType::Other("an SVG image")),
        ("html", FileType::Other("a web page")),
    ];
    let found = types.into_iter().find(|(name, _)| root.is(name));
    let found = found.map_or(FileType::Other("XML, but not from Tiled"), |it| it.1);
    found.expect(expected, source).map(|()| root)
}

pub(super) fn map(element: &Element) -> Result<TiledMap> {
    Ok(TiledMap {
        orientation: element.string("orientation")?,
        infinite: matches!(&*element.string("infinite")?, "1" | "true"),
        width: element.number_or("width", 0)?,
        height: element.number_or("height", 0)?,
        tilewidth: element.number_or("tilewidth", 0)?,
        tileheight: element.number_or("tileheight", 0)?,
        tilesets: each(element, "tileset", tileset)?,
        layers: layers(element)?,
    })
}

pub(super) fn tileset(element: &Element) -> Result<Tileset> {
    Ok(Tileset {
        firstgid: element.number_or("firstgid", 0)?,
        source: element.attribute("source")?,
        objectalignment: element.string("objectalignment")?,
        tiles: each(element, "tile", tile)?,
        position: Some(element.position),
    })
}

pub(super) fn template(element: &Element) -> Result<Template> {
    let missing = || element.error("the template has no object");
    Ok(Template {
        tileset: element.first("tileset").map(tileset).transpose()?,
        object: object(element.first("object").ok_or_else(missing)?)?,
    })
}

fn each<T>(parent: &Element, name: &str, read: fn(&Element) -> Result<T>) -> Result<Vec<T>> {
    parent.all(name).map(read).collect()
}

fn tile(element: &Element) -> Result<Tile> {
    Ok(Tile {
        id: element.number_or("id", 0)?,
        r#type: element.attribute("type")?.map(Arc::from),
        class: element.attribute("class")?.map(Arc::from),
        properties: properties(element)?,
    })
}

fn layers(parent: &Element) -> Result<Vec<Layer>> {
    let names = ["layer", "objectgroup", "group", "imagelayer"];
    let is_layer = |child: &&Element| names.iter().any(|name| child.is(name));
    parent.children.iter().filter(is_layer).map(layer).collect()
}

fn layer(element: &Element) -> Result<Layer> {
    let mut layer = Layer {
        name: element.string("name")?,
        offsetx: element.number_or("offsetx", 0.0)?,
        offsety: element.number_or("offsety", 0.0)?,
        width: element.number_or("width", 0)?,
        height: element.number_or("height", 0)?,
        objects: each(element, "object", object)?,
        layers: layers(element)?,
        position: Some(element.position),
        ..Layer::default()
    };
    if let Some(data) = element.first("data") {
        layer.encoding = data.string("encoding")?;
        layer.compression = data.string("compression")?;
        layer.chunks = each(data, "chunk", chunk)?;
        layer.data = Some(Text(data.text.clone()));
    }
    Ok(layer)
}

fn chunk(element: &Element) -> Result<Chunk> {
    Ok(Chunk {
        x: element.number_or("x", 0)?,
        y: element.number_or("y", 0)?,
        width: element.number_or("width", 0)?,
        height: element.number_or("height", 0)?,
        data: Text(element.text.clone()),
    })
}

fn object(element: &Element) -> Result<Object> {
    let polygon = element.first("polygon").or(element.first("polyline"));
    Ok(Object {
        id: element.number_or("id", 0)?,
        template: element.attribute("template")?,
        name: element.attribute("name")?.map(Arc::from),
        r#type: element.attribute("type")?.map(Arc::from),
        class: element.attribute("class")?.map(Arc::from),
        x: element.number_or("x", 0.0)?,
        y: element.number_or("y", 0.0)?,
        width: element.number("width")?,
        height: element.number("height")?,
        rotation: element.number("rotation")?,
        gid: element.number("gid")?,
        polygon: polygon.map(outline).transpose()?,
        properties: properties(element)?,
        position: Some(element.position),
    })
}

fn outline(element: &Element) -> Result<Outline> {
    let point = |pair: &str| {
        let (x, y) = pair.split_once(',')?;
        Some(Point {
            x: x.parse().ok()?,
            y: y.parse().ok()?,
        })
    };
    let points = element.string("points")?;
    let points: Option<Vec<Point>> = points.split_whitespace().map(point).collect();
    let malformed = || element.error("`points` must be pairs as in `0,0 16,8`");
    points.map(Outline::from).ok_or_else(malformed)
}

fn properties(owner: &Element) -> Result<Properties> {
    let property = |element: &Element| {
        let value = element.attribute("value")?;
        Ok(Property {
            name: element.string("name")?,
            value: Text(value.unwrap_or_else(|| element.text.clone())),
        })
    };
    match owner.first("properties") {
        Some(list) => each(list, "property", property).map(Properties::from),
        None => Ok(Properties::default()),
    }
}
