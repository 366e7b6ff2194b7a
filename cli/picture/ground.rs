//! Draws the ground and its walls.

use phalanx_sim::setup::Map;
use tiny_skia::PremultipliedColorU8;

use super::canvas::{Canvas, number};
use super::palette::{GROUND, WALL, mixed, solid};

/// Samples along each side of a pixel. So the work follows the picture's size, and not the map's.
const SAMPLES: usize = 3;

/// What lies off the map is drawn as a wall.
pub(super) fn draw(canvas: &mut Canvas, map: &Map) {
    let tiles = |start: f32, pixels: u32| -> Vec<[u32; SAMPLES]> {
        let tile = |pixel: u32, sample: usize| {
            let along = pixel as f32 + (sample as f32 + 0.5) / SAMPLES as f32;
            ((start + along / canvas.scale) / number(map.tile_size())) as u32
        };
        (0..pixels)
            .map(|pixel| std::array::from_fn(|sample| tile(pixel, sample)))
            .collect()
    };
    let columns = tiles(canvas.frame.left(), canvas.pixmap.width());
    let rows = tiles(canvas.frame.top(), canvas.pixmap.height());
    let shades: Vec<_> = (0..=SAMPLES * SAMPLES).map(shade).collect();
    let lines = canvas.pixmap.pixels_mut().chunks_mut(columns.len());
    for (line, rows) in lines.zip(&rows) {
        for (pixel, columns) in line.iter_mut().zip(&columns) {
            let walls_in = |&row| columns.iter().filter(|&&x| map.is_blocked(x, row)).count();
            *pixel = shades[rows.iter().map(walls_in).sum::<usize>()];
        }
    }
}

/// The colour of a pixel with so many of its samples in walls.
fn shade(walls: usize) -> PremultipliedColorU8 {
    let share = walls as f32 / (SAMPLES * SAMPLES) as f32;
    mixed(solid(GROUND), solid(WALL), share)
        .premultiply()
        .to_color_u8()
}
