//! Turns Tiled's objects into markers, with what they inherit from templates and tiles.
//!
//! Their positions reach the hashes. The floats here are only added, multiplied, divided and
//! rounded, which every processor does alike.

use std::sync::Arc;

use phalanx_sim::{Angle, Fx, Vec2};

use super::model::{Layer, Object, Point, Tile, Tileset};
use super::paint::Area;
use super::project::{Project, look_up};
use crate::maps::marker::{Marker, PROPERTIES, Whereabouts};

/// The markers are in the order of the objects' ids, which moving one to another layer keeps.
pub(super) fn markers(project: &Project, area: Area, tile_size: Fx) -> Vec<Marker> {
    let mut collector = Collector {
        project,
        file: project.file.into(),
        area,
        tile_size,
        markers: Vec::new(),
    };
    collector.collect(&project.map.layers, Point::default());
    let mut markers = collector.markers;
    markers.sort_by_key(|marker| marker.whereabouts.id);
    markers
}

struct Collector<'a> {
    project: &'a Project<'a>,
    file: Arc<str>,
    area: Area,
    tile_size: Fx,
    markers: Vec<Marker>,
}

impl Collector<'_> {
    fn collect(&mut self, layers: &[Layer], of_group: Point) {
        for layer in layers {
            let offset = Point {
                x: of_group.x + layer.offsetx,
                y: of_group.y + layer.offsety,
            };
            for object in &layer.objects {
                let marker = self.marker(&Instance::new(self.project, object), offset);
                self.markers.push(marker);
            }
            self.collect(&layer.layers, offset);
        }
    }

    fn marker(&self, instance: &Instance, offset: Point) -> Marker {
        let map = &self.project.map;
        let middle = instance.middle();
        let world = |pixels: f64, tile: u32, first: i64| {
            fixed((pixels / f64::from(tile) - first as f64) * float(self.tile_size))
        };
        let name = instance.field(|it| it.name.clone());
        Marker {
            class: instance.class(),
            at: Vec2::new(
                world(middle.x + offset.x, map.tilewidth, self.area.left),
                world(middle.y + offset.y, map.tileheight, self.area.top),
            ),
            properties: PROPERTIES.map(|name| instance.property(name)),
            whereabouts: Whereabouts {
                file: self.file.clone(),
                position: instance.own.position,
                id: instance.own.id,
                name: name.unwrap_or_default(),
            },
        }
    }
}

/// An object, and all that it inherits from.
struct Instance<'a> {
    own: &'a Object,
    template: Option<&'a Object>,
    /// The tileset and the tile that it shows.
    shown: Option<(&'a Tileset, Option<&'a Tile>)>,
}

impl<'a> Instance<'a> {
    fn new(project: &'a Project, own: &'a Object) -> Self {
        let template = own.template.as_ref().map(|path| &project.templates[path]);
        let shown = match own.gid {
            Some(gid) => look_up(&project.map.tilesets, gid),
            None => template.and_then(|it| look_up(it.tileset.as_slice(), it.object.gid?)),
        };
        Self {
            own,
            template: template.map(|template| &template.object),
            shown,
        }
    }

    fn field<T>(&self, get: impl Fn(&Object) -> Option<T>) -> Option<T> {
        get(self.own).or_else(|| get(self.template?))
    }

    fn tile(&self) -> Option<&Tile> {
        self.shown?.1
    }

    fn class(&self) -> Arc<str> {
        let class = self.field(|it| it.class().cloned());
        let of_tile = || self.tile()?.class().cloned();
        class.or_else(of_tile).unwrap_or_default()
    }

    fn property(&self, name: &str) -> Option<Arc<str>> {
        let value = self.field(|it| it.properties.0.get(name).cloned());
        value.or_else(|| self.tile()?.properties.0.get(name).cloned())
    }

    /// The middle of its shape, in pixels.
    fn middle(&self) -> Point {
        let (across, down) = self.anchor();
        let outline = self.field(|it| it.polygon).map(|outline| outline.0);
        let Point { x, y } = outline.unwrap_or(Point {
            x: self.field(|it| it.width).unwrap_or(0.0) * (0.5 - across),
            y: self.field(|it| it.height).unwrap_or(0.0) * (0.5 - down),
        });
        let degrees = self.field(|it| it.rotation).unwrap_or(0.0);
        let rotation = Angle::degrees(fixed(degrees));
        let sin = float(rotation.sin());
        let cos = float(rotation.cos());
        Point {
            x: self.own.x + x * cos - y * sin,
            y: self.own.y + x * sin + y * cos,
        }
    }

    /// Where its x and y are within its box, from 0 to 1 across and down.
    fn anchor(&self) -> (f64, f64) {
        let Some((tileset, _)) = self.shown else {
            return (0.0, 0.0);
        };
        match &*tileset.objectalignment {
            "topleft" => (0.0, 0.0),
            "top" => (0.5, 0.0),
            "topright" => (1.0, 0.0),
            "left" => (0.0, 0.5),
            "center" => (0.5, 0.5),
            "right" => (1.0, 0.5),
            "bottom" => (0.5, 1.0),
            "bottomright" => (1.0, 1.0),
            _ => (0.0, 1.0),
        }
    }
}

fn float(value: Fx) -> f64 {
    f64::from(value.to_bits()) / f64::from(Fx::ONE.to_bits())
}

/// What is out of range, or no number, ends up off every map.
fn fixed(value: f64) -> Fx {
    let bits = (value * f64::from(Fx::ONE.to_bits())).round();
    Fx::from_bits(bits.min(f64::from(i32::MAX)) as i32)
}
