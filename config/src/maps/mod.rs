//! Reads a map's file, in whichever format, as a terrain for each tile.

mod legend;
mod letters;
pub(crate) mod moving_ai;

use phalanx_sim::setup::{Map, TerrainId};

pub(crate) use self::legend::Legend;

/// Gives a map its tiles, which are listed row by row from the top.
pub(crate) fn fill(map: &mut Map, tiles: &[TerrainId]) {
    let width = map.width() as usize;
    map.fill(|column, row| tiles[row as usize * width + column as usize]);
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
