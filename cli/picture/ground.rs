//! Draws the ground: each tile's terrain, the cliffs, and a line where the height changes.

use phalanx_sim::setup::{Map, MovementClass, Terrain};
use tiny_skia::{Color, ColorU8};

use super::canvas::{Canvas, number};
use super::palette::{self, CLIFF, WALL, mixed, solid};

/// Samples along each side of a pixel. So the work follows the picture's size, and not the map's.
const SAMPLES: usize = 3;
/// The share of a tile that a line along its side takes, if that is at least a pixel.
const EDGE_SHARE: f32 = 0.12;
/// Tiles of fewer pixels than this have no room for such lines.
const EDGED_TILE: f32 = 3.0;

/// Where a sample lies along one axis.
#[derive(Clone, Copy, PartialEq)]
struct Spot {
    /// The column or the row.
    line: u32,
    /// The next one, if the sample is at the border to that.
    beside: Option<u32>,
}

/// How the tiles of a map look.
struct Looks<'a> {
    map: &'a Map,
    /// By terrain: its colour, and the classes that can enter it.
    terrains: Vec<(Color, Vec<MovementClass>)>,
}

/// What lies off the map is drawn as a wall.
pub(super) fn draw(canvas: &mut Canvas, map: &Map) {
    let tile_pixels = number(map.tile_size()) * canvas.scale;
    let spots = |start: f32, pixels: u32| -> Vec<Spot> {
        let spot = |sample: usize| {
            let along = (sample as f32 + 0.5) / SAMPLES as f32;
            let tiles = (start + along / canvas.scale) / number(map.tile_size());
            Spot::at(tiles, tile_pixels)
        };
        (0..pixels as usize * SAMPLES).map(spot).collect()
    };
    let columns = spots(canvas.frame.left(), canvas.pixmap.width());
    let rows = spots(canvas.frame.top(), canvas.pixmap.height());
    let looks = Looks::of(map);
    let width = canvas.pixmap.width() as usize;
    let mut last_row = None;
    let mut samples = Vec::new();
    let lines = canvas.pixmap.pixels_mut().chunks_mut(width);
    for (line, rows) in lines.zip(rows.chunks(SAMPLES)) {
        let mut sums = vec![[0; 3]; width];
        for &row in rows {
            if last_row.replace(row) != Some(row) {
                samples = looks.along(&columns, row);
            }
            for (sum, sample) in sums.iter_mut().zip(&samples) {
                *sum = add(*sum, *sample);
            }
        }
        for (pixel, sum) in line.iter_mut().zip(sums) {
            let [red, green, blue] = sum.map(|part| (part / (SAMPLES * SAMPLES) as u16) as u8);
            *pixel = ColorU8::from_rgba(red, green, blue, u8::MAX).premultiply();
        }
    }
}

fn add(a: [u16; 3], b: [u16; 3]) -> [u16; 3] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

impl Spot {
    fn at(tiles: f32, tile_pixels: f32) -> Self {
        let line = tiles as u32;
        let edge = EDGE_SHARE.max(1.0 / tile_pixels);
        let beside = match tiles.fract() {
            _ if tile_pixels < EDGED_TILE => None,
            within if within < edge => line.checked_sub(1),
            within if within > 1.0 - edge => line.checked_add(1),
            _ => None,
        };
        Self { line, beside }
    }
}

impl<'a> Looks<'a> {
    fn of(map: &'a Map) -> Self {
        let look = |terrain: &Terrain| {
            let classes = terrain.speed.keys().filter_map(|it| map.class_named(it));
            (palette::of_terrain(terrain, map), classes.collect())
        };
        Self {
            map,
            terrains: map.terrains().iter().map(look).collect(),
        }
    }

    /// For each pixel of a line: the sum of the colours of one row of its samples.
    fn along(&self, columns: &[Spot], row: Spot) -> Vec<[u16; 3]> {
        let mut sums = vec![[0; 3]; columns.len() / SAMPLES];
        let mut sample = 0;
        for alike in columns.chunk_by(|a, b| a == b) {
            let colour = self.colour(alike[0], row).to_color_u8();
            let colour = [colour.red(), colour.green(), colour.blue()].map(u16::from);
            for _ in alike {
                sums[sample / SAMPLES] = add(sums[sample / SAMPLES], colour);
                sample += 1;
            }
        }
        sums
    }

    fn colour(&self, column: Spot, row: Spot) -> Color {
        let Some(terrain) = self.map.tile(column.line, row.line) else {
            return solid(WALL);
        };
        let (mut colour, ref classes) = self.terrains[usize::from(terrain.0)];
        let stops = |&class| self.map.walls(class).is_blocked(column.line, row.line);
        if classes.iter().any(stops) {
            colour = mixed(colour, solid(CLIFF), 0.8);
        }
        let rise_to = |beside: Option<(u32, u32)>| {
            let other = self.height(beside?)?;
            Some(other - self.height((column.line, row.line))?).filter(|&rise| rise != 0)
        };
        let across = rise_to(column.beside.map(|beside| (beside, row.line)));
        let down = rise_to(row.beside.map(|beside| (column.line, beside)));
        match across.or(down) {
            None => colour,
            Some(..=0) => mixed(colour, Color::WHITE, 0.14),
            Some(1) => mixed(colour, Color::BLACK, 0.25),
            Some(_) => mixed(colour, Color::BLACK, 0.65),
        }
    }

    /// A wall has none, so that a rock on a plateau does not look like a pit.
    fn height(&self, (column, row): (u32, u32)) -> Option<i16> {
        let terrain = &self.map.terrains()[usize::from(self.map.tile(column, row)?.0)];
        (!palette::is_wall(terrain)).then_some(terrain.height.into())
    }
}
