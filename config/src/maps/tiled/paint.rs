//! Finds the area that a Tiled map covers, and paints its layers onto that from the lowest up.

use std::collections::BTreeSet;

use phalanx_sim::limits::MAP_SIDE;
use phalanx_sim::setup::TerrainId;

use super::cells::blocks;
use super::meaning::{LISTED, Meaning};
use super::model::Layer;
use super::project::{Project, flatten};
use crate::error::Result;
use crate::limits::TILED_CELLS;
use crate::maps::Reading;

/// A rectangle of the editor's tiles.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub left: i64,
    pub top: i64,
    pub width: u32,
    pub height: u32,
}

impl Area {
    fn index(self, column: i64, row: i64) -> Option<usize> {
        let within = |at: i64, side: u32| u32::try_from(at).ok().filter(|&at| at < side);
        let column = within(column - self.left, self.width)?;
        let row = within(row - self.top, self.height)?;
        Some(row as usize * self.width as usize + column as usize)
    }
}

/// The size that the map states. An infinite map that has outgrown it is cropped to its tiles.
pub(super) fn area(project: &Project, reading: &Reading) -> Result<Area> {
    check_work(project)?;
    let mut area = Area {
        left: 0,
        top: 0,
        width: project.map.width,
        height: project.map.height,
    };
    if project.map.infinite
        && let Some([left, top, right, bottom]) = bounds(project, reading)?
        && (left.min(top) < 0 || right >= i64::from(area.width) || bottom >= i64::from(area.height))
    {
        let side = |first: i64, last: i64| u32::try_from(last - first + 1).unwrap_or(u32::MAX);
        area = Area {
            left,
            top,
            width: side(left, right),
            height: side(top, bottom),
        };
    }
    let Area { width, height, .. } = area;
    if width.min(height) == 0 || width.max(height) > MAP_SIDE {
        return Err(project.error(format_args!(
            "the map has {width} by {height} tiles, but each side must have 1 to {MAP_SIDE}"
        )));
    }
    Ok(area)
}

/// A few packed bytes can stand for a great many tiles, so they are counted before any is unpacked.
fn check_work(project: &Project) -> Result<()> {
    let mut cells = 0_u64;
    for layer in flatten(&project.map.layers) {
        for block in blocks(&project.map, layer) {
            cells = cells.saturating_add(u64::from(block.width.max(1)) * u64::from(block.height));
        }
        if cells > TILED_CELLS {
            let cause = format_args!("the layers have more than {TILED_CELLS} tiles in all");
            return Err(project.error_in(layer, cause));
        }
    }
    Ok(())
}

/// The first column and row, and the last, that hold a tile.
fn bounds(project: &Project, reading: &Reading) -> Result<Option<[i64; 4]>> {
    let mut bounds = None;
    for layer in flatten(&project.map.layers) {
        for block in blocks(&project.map, layer) {
            let visited = block.visit(reading.is_halted, |x, y, _| {
                let [left, top, right, bottom] = bounds.unwrap_or([x, y, x, y]);
                bounds = Some([x.min(left), y.min(top), x.max(right), y.max(bottom)]);
            });
            visited.map_err(|cause| project.error_in(layer, cause))?;
        }
    }
    Ok(bounds)
}

pub(super) fn tiles(
    project: &Project,
    area: Area,
    meaning: &Meaning,
    reading: &Reading,
) -> Result<Vec<u8>> {
    let mut painter = Painter {
        project,
        area,
        meaning,
        is_halted: reading.is_halted,
        tiles: vec![TerrainId::GROUND.0; area.width as usize * area.height as usize],
        has_terrain: false,
        silent_ids: BTreeSet::new(),
    };
    painter.paint(&project.map.layers, None)?;
    match painter.has_terrain {
        true => Ok(painter.tiles),
        false => Err(meaning.silence(project, &painter.silent_ids)),
    }
}

struct Painter<'a> {
    project: &'a Project<'a>,
    area: Area,
    meaning: &'a Meaning<'a>,
    is_halted: &'a dyn Fn() -> bool,
    tiles: Vec<u8>,
    /// Whether any tile or layer has named a terrain.
    has_terrain: bool,
    /// The first ids that have named none.
    silent_ids: BTreeSet<u32>,
}

impl Painter<'_> {
    /// A hidden layer counts too, since that is how a layer of collisions is usually kept.
    fn paint(&mut self, layers: &[Layer], of_group: Option<TerrainId>) -> Result<()> {
        for layer in layers {
            let of_layer = self.meaning.of_layer(layer).or(of_group);
            self.has_terrain |= of_layer.is_some();
            // Neighbours are mostly alike.
            let mut latest = (0, None);
            for block in blocks(&self.project.map, layer) {
                let visited = block.visit(self.is_halted, |column, row, gid| {
                    if latest.0 != gid {
                        latest = (gid, self.terrain(gid, of_layer));
                    }
                    if let Some((terrain, index)) = latest.1.zip(self.area.index(column, row)) {
                        self.tiles[index] = terrain.0;
                    }
                });
                visited.map_err(|cause| self.project.error_in(layer, cause))?;
            }
            self.paint(&layer.layers, of_layer)?;
        }
        Ok(())
    }

    fn terrain(&mut self, gid: u32, of_layer: Option<TerrainId>) -> Option<TerrainId> {
        let terrain = self.meaning.of_tile(gid, of_layer);
        self.has_terrain |= terrain.is_some();
        if !self.has_terrain && self.silent_ids.len() <= LISTED {
            self.silent_ids.insert(gid);
        }
        terrain
    }
}
