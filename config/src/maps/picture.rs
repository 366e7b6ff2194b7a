//! Reads a map from a PNG image, a pixel a tile.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Cursor;

use phalanx_sim::limits::MAP_SIDE;
use phalanx_sim::setup::{Map, TerrainId};
use phalanx_sim::spelling::Quoted;
use png::{Decoder, InterlaceInfo, Transformations};

use super::{Legend, Reading, fill, parse_colour};
use crate::error::{ConfigError, Result};

type Colour = [u8; 3];

const USUAL: [(Colour, TerrainId); 2] = [([255; 3], TerrainId::GROUND), ([0; 3], TerrainId::ROCK)];

pub(super) fn read(name: &str, bytes: &[u8], reading: &Reading) -> Result<Map> {
    let refuse = |cause: &dyn Display| ConfigError::new(name, None, cause);
    let damaged = |error| refuse(&format_args!("this PNG image is damaged: {error}"));
    let palette = Palette::new(&reading.legend)?;

    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    if width.max(height) > MAP_SIDE {
        return Err(refuse(&format_args!(
            "the image has {width} by {height} pixels, but a map has at most {MAP_SIDE} tiles a side"
        )));
    }
    let mut map = (reading.open)(width, height)?;
    let mut image = decoder.read_info().map_err(damaged)?;
    let channels = image.output_color_type().0.samples();

    let mut canvas = Canvas {
        width: width as usize,
        tiles: vec![0; width as usize * height as usize],
        rows_done: 0,
    };
    let mut terrains = Vec::new();
    while let Some(row) = image.next_interlaced_row().map_err(damaged)? {
        if (reading.is_halted)() {
            return Err(refuse(&"reading was cancelled"));
        }
        terrains.clear();
        for colour in row.data().chunks_exact(channels).map(colour_of) {
            match palette.terrain(colour) {
                Ok(terrain) => terrains.push(terrain.0),
                Err(colour) => {
                    let length = row.data().len() / channels;
                    let at = canvas.locate(terrains.len(), length, row.interlace());
                    return Err(refuse(&palette.unknown(colour, at)));
                }
            }
        }
        canvas.put(&terrains, row.interlace());
    }
    fill(&mut map, &canvas.tiles);
    Ok(map)
}

/// A pixel that is wholly transparent has no colour.
fn colour_of(pixel: &[u8]) -> Option<Colour> {
    match *pixel {
        [_, 0] | [_, _, _, 0] | [] => None,
        [grey] | [grey, _] => Some([grey; 3]),
        [red, green, blue, ..] => Some([red, green, blue]),
    }
}

/// The tiles, which an interlaced image gives in seven passes.
struct Canvas {
    width: usize,
    tiles: Vec<u8>,
    rows_done: usize,
}

impl Canvas {
    fn put(&mut self, row: &[u8], interlace: &InterlaceInfo) {
        if let InterlaceInfo::Adam7(pass) = interlace {
            png::expand_interlaced_row(&mut self.tiles, self.width, row, pass, 8);
        } else {
            self.tiles[self.rows_done * self.width..][..row.len()].copy_from_slice(row);
            self.rows_done += 1;
        }
    }

    /// The x and y of a pixel of the next row. The decoder doesn't tell, so this marks it and looks.
    fn locate(mut self, index: usize, length: usize, interlace: &InterlaceInfo) -> (usize, usize) {
        let row: Vec<u8> = (0..length).map(|it| u8::from(it == index)).collect();
        self.tiles.fill(0);
        self.put(&row, interlace);
        let offset = self.tiles.iter().position(|&tile| tile == 1).unwrap_or(0);
        (offset % self.width, offset / self.width)
    }
}

/// A legend, laid over white and black.
struct Palette(BTreeMap<Colour, TerrainId>);

impl Palette {
    fn new(legend: &Legend) -> Result<Self> {
        let mut listed = BTreeMap::new();
        for entry in &legend.entries {
            let key = Quoted(&entry.key);
            let colour = parse_colour(&entry.key).ok_or_else(|| {
                entry.node.error(format_args!(
                    "in the legend of a PNG image, a key is a colour as in `\"#C8A050\"`, not {key}"
                ))
            })?;
            if listed.insert(colour, entry.terrain).is_some() {
                return Err(entry.node.error(format_args!("{key} is given twice")));
            }
        }
        Ok(Self(USUAL.into_iter().chain(listed).collect()))
    }

    /// What is left unpainted is ground. The error is the colour.
    fn terrain(&self, colour: Option<Colour>) -> Result<TerrainId, Colour> {
        match colour {
            Some(colour) => self.0.get(&colour).copied().ok_or(colour),
            None => Ok(TerrainId::GROUND),
        }
    }

    fn unknown(&self, colour: Colour, (x, y): (usize, usize)) -> String {
        let hex = |[red, green, blue]: Colour| format!("#{red:02X}{green:02X}{blue:02X}");
        let distance = |other: &Colour| -> u32 {
            let parts = other.iter().zip(colour);
            parts.map(|(a, b)| u32::from(a.abs_diff(b))).sum()
        };
        let nearest = self.0.keys().copied().min_by_key(distance);
        format!(
            "the pixel at ({x}, {y}) has the unknown colour {}; give it a terrain in the map's \
             `legend`, or paint without smoothing if it should be {}",
            hex(colour),
            hex(nearest.unwrap_or_default())
        )
    }
}
