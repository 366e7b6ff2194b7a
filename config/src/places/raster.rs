//! The map as a bit for each pixel, where a pixel is a tile or an equal part of a large one.

use phalanx_sim::setup::Map;
use phalanx_sim::{Fx, Vec2};

/// A pixel is under 2 world units wide, and a side has at most `MAP_SIDE` of them: 32 MiB in all.
pub(super) struct Raster {
    pub width: i32,
    pub height: i32,
    tile_size: Fx,
    /// Pixels along a tile.
    parts: i32,
    stride: usize,
    free: Vec<u64>,
}

impl Raster {
    pub fn new(map: &Map) -> Self {
        let parts = map.tile_size().floor().max(1) as u32;
        let (width, height) = (map.width() * parts, map.height() * parts);
        let stride = width.div_ceil(64) as usize;
        let mut free = Vec::with_capacity(stride * height as usize);
        let columns: Vec<u32> = (0..width).map(|x| x / parts).collect();
        for row in 0..map.height() {
            let add =
                |word: u64, &column: &u32| word << 1 | u64::from(!map.is_blocked(column, row));
            let start = free.len();
            free.extend(columns.chunks(64).map(|run| run.iter().rfold(0, add)));
            (1..parts).for_each(|_| free.extend_from_within(start..start + stride));
        }
        Self {
            width: width as i32,
            height: height as i32,
            tile_size: map.tile_size(),
            parts: parts as i32,
            stride,
            free,
        }
    }

    /// How many pixels it takes to cover a length.
    pub fn pixels(&self, length: Fx) -> i32 {
        let scaled = length.to_bits() as u64 * self.parts as u64;
        scaled.div_ceil(self.tile_size.to_bits() as u64) as i32
    }

    /// The length of so many half pixels.
    fn length(&self, halves: i32) -> Fx {
        let bits = i64::from(halves) * i64::from(self.tile_size.to_bits());
        Fx::from_bits((bits / i64::from(2 * self.parts)) as i32)
    }

    /// The middle of the square whose top left pixel is (x, y).
    pub fn middle(&self, (x, y): (i32, i32), side: i32) -> Vec2 {
        Vec2::new(self.length(2 * x + side), self.length(2 * y + side))
    }

    /// Which of the 64 pixels from (x, y) rightward are free, the first in the lowest bit.
    pub fn row(&self, x: i32, y: i32) -> u64 {
        if !(0..self.height).contains(&y) {
            return 0;
        }
        let words = &self.free[y as usize * self.stride..][..self.stride];
        let word = |index: i32| u128::from(words.get(index as usize).copied().unwrap_or(0));
        ((word((x >> 6) + 1) << 64 | word(x >> 6)) >> (x & 63)) as u64
    }

    /// How far the middle of a square is from the nearest wall or edge, up to `most`.
    pub fn room(&self, (x, y): (i32, i32), side: i32, most: Fx) -> Fx {
        let reach = self.pixels(most);
        // In half pixels, to the near side of a pixel.
        let apart = |pixel: i32, first: i32| ((2 * (pixel - first) + 1 - side).abs() - 1).max(0);
        let x_middle = x + side / 2;
        let y_middle = y + side / 2;
        let mut squared = 4 * reach * reach;
        for row in y_middle - reach..=y_middle + reach {
            let down = apart(row, y).pow(2);
            if down >= squared {
                continue;
            }
            let right = run(reach, |done| self.row(x_middle + done, row).trailing_ones());
            let left = run(reach, |done| {
                self.row(x_middle - 64 - done, row).leading_ones()
            });
            let across = apart(x_middle + right, x).min(apart(x_middle - 1 - left, x));
            squared = squared.min(down + across * across);
        }
        self.length(squared.isqrt()).min(most)
    }
}

/// The length of a run of free pixels, counted 64 at a time until it exceeds `enough`.
fn run(enough: i32, count_after: impl Fn(i32) -> u32) -> i32 {
    let mut length = 0;
    loop {
        let more = count_after(length) as i32;
        length += more;
        if more < 64 || length > enough {
            return length;
        }
    }
}
