//! Cuts a square block of the map into the pieces of ground that are connected within it.
//!
//! Ground is where a square of [`WAY`](super::WAY) units can stand, and it moves one axis at a
//! time. So neither a slit nor two walls that touch at a corner let it through.

use std::cmp::Reverse;

use super::raster::Raster;

/// A row of a block fits a word. The side is odd, so that a block has a middle.
pub(super) const LARGEST_BLOCK: i32 = 63;
/// The most pieces kept of a block. Dropping one can hide a way, but never invents one.
const PIECES: usize = 4;

#[derive(Clone, Copy, Default)]
pub(super) struct Piece {
    /// The top left pixel of the square that stands nearest to the block's middle.
    pub corner: (i32, i32),
    /// Where it touches each side of the block, a bit a pixel.
    pub left: u64,
    pub right: u64,
    pub top: u64,
    pub bottom: u64,
    area: u32,
}

/// The largest pieces of the block whose top left pixel is (x, y), for a square of `way` pixels.
pub(super) fn cut(raster: &Raster, (x, y): (i32, i32), side: i32, way: i32) -> Vec<Piece> {
    let inside = (1 << side) - 1;
    let wide = |row| (0..way).fold(inside, |bits, shift| bits & raster.row(x + shift, row));
    let wide: Vec<u64> = (y..y + side + way - 1).map(wide).collect();
    let tall = |rows: &[u64]| rows.iter().fold(inside, |bits, row| bits & row);
    let mut rows: Vec<u64> = wide.windows(way as usize).map(tall).collect();

    let mut pieces = Vec::new();
    let mut seeds = Vec::new();
    for row in 0..rows.len() {
        while rows[row] != 0 {
            seeds.push((row, 1 << rows[row].trailing_zeros()));
            let mut piece = take(&mut rows, &mut seeds);
            piece.corner = (x + piece.corner.0, y + piece.corner.1);
            pieces.push(piece);
        }
    }
    pieces.sort_by_key(|piece| Reverse(piece.area));
    pieces.truncate(PIECES);
    pieces.shrink_to_fit();
    pieces
}

/// Removes from `rows` all that is connected to the seeds, a run at a time.
fn take(rows: &mut [u64], seeds: &mut Vec<(usize, u64)>) -> Piece {
    let last = rows.len() - 1;
    let middle = rows.len() as i32 / 2;
    let mut piece = Piece::default();
    let mut nearest = i32::MAX;
    while let Some((row, seed)) = seeds.pop() {
        while rows[row] & seed != 0 {
            let bit = (rows[row] & seed).trailing_zeros();
            let end = bit + (rows[row] >> bit).trailing_ones();
            let start = end - (rows[row] << (64 - end)).leading_ones();
            let run = (1 << end) - (1 << start);
            rows[row] &= !run;

            piece.area += end - start;
            piece.left |= (run & 1) << row;
            piece.right |= (run >> last) << row;
            match row {
                0 => piece.top |= run,
                _ => seeds.push((row - 1, run)),
            }
            if row == last {
                piece.bottom |= run;
            } else {
                seeds.push((row + 1, run));
            }
            let (x, y) = (middle.clamp(start as i32, end as i32 - 1), row as i32);
            let squared = (x - middle).pow(2) + (y - middle).pow(2);
            if squared < nearest {
                piece.corner = (x, y);
                nearest = squared;
            }
        }
    }
    piece
}
