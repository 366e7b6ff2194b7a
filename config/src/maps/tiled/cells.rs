//! Decodes a rectangle of a layer's tiles, a row at a time, so that packed data takes no more memory.

use std::io::{self, BufReader, ErrorKind, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use flate2::read::{GzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

use phalanx_sim::spelling::Quoted;

use super::model::{ID_BITS, Layer, TiledMap};

/// A layer of a finite map, or a chunk of an infinite one.
pub(super) struct Block<'a> {
    layer: &'a Layer,
    pub left: i64,
    pub top: i64,
    pub width: u32,
    pub height: u32,
    data: &'a str,
}

pub(super) fn blocks<'a>(map: &TiledMap, layer: &'a Layer) -> Vec<Block<'a>> {
    let chunks = layer.chunks.iter().map(|chunk| Block {
        layer,
        left: chunk.x.into(),
        top: chunk.y.into(),
        width: chunk.width,
        height: chunk.height,
        data: &chunk.data.0,
    });
    let or_else = |own, usual| if own == 0 { usual } else { own };
    match &layer.data {
        // An infinite map writes an empty layer as no chunks.
        Some(data) if layer.chunks.is_empty() && !(map.infinite && data.0.is_empty()) => {
            vec![Block {
                layer,
                left: 0,
                top: 0,
                width: or_else(layer.width, map.width),
                height: or_else(layer.height, map.height),
                data: &data.0,
            }]
        }
        _ => chunks.collect(),
    }
}

impl Block<'_> {
    /// Visits the column, row and global id of each tile that is not empty.
    pub fn visit(
        &self,
        is_halted: &dyn Fn() -> bool,
        mut visit: impl FnMut(i64, i64, u32),
    ) -> Result<(), String> {
        let mut ids = self.ids()?;
        let Self { width, height, .. } = *self;
        let miscounted = |how| format!("the data has {how} than {width} by {height} tiles");
        for row in (self.top..).take(height as usize) {
            if is_halted() {
                return Err("reading was cancelled".to_owned());
            }
            for column in (self.left..).take(width as usize) {
                match ids.next().ok_or_else(|| miscounted("fewer"))?? & ID_BITS {
                    0 => {}
                    gid => visit(column, row, gid),
                }
            }
        }
        match ids.next().transpose()? {
            Some(_) => Err(miscounted("more")),
            None => Ok(()),
        }
    }

    fn ids(&self) -> Result<Box<dyn Iterator<Item = Result<u32, String>> + '_>, String> {
        match &*self.layer.encoding {
            "" | "csv" => {
                let words = self.data.split(|c: char| c == ',' || c.is_whitespace());
                let parse = |word: &str| {
                    let cause = |_| format!("{} is not the id of a tile", Quoted(word));
                    word.parse().map_err(cause)
                };
                Ok(Box::new(words.filter(|word| !word.is_empty()).map(parse)))
            }
            "base64" => {
                let mut bytes = BufReader::new(self.unpacked()?);
                Ok(Box::new(std::iter::from_fn(move || {
                    let mut id = [0; 4];
                    match bytes.read_exact(&mut id) {
                        Ok(()) => Some(Ok(u32::from_le_bytes(id))),
                        Err(error) if error.kind() == ErrorKind::UnexpectedEof => None,
                        Err(error) => Some(Err(format!("the data is damaged: {error}"))),
                    }
                })))
            }
            other => Err(format!(
                "the encoding {} is unknown; expected `csv` or `base64`",
                Quoted(other)
            )),
        }
    }

    fn unpacked(&self) -> Result<Box<dyn Read>, String> {
        let digits: String = self.data.split_ascii_whitespace().collect();
        let packed = STANDARD_NO_PAD.decode(digits.trim_end_matches('='));
        let packed = packed.map_err(|error| format!("the data is not base64: {error}"))?;
        let packed = io::Cursor::new(packed);
        Ok(match &*self.layer.compression {
            "" => Box::new(packed),
            "zlib" => Box::new(ZlibDecoder::new(packed)),
            "gzip" => Box::new(GzDecoder::new(packed)),
            "zstd" => Box::new(
                StreamingDecoder::new(packed)
                    .map_err(|error| format!("the data is damaged: {error}"))?,
            ),
            other => {
                return Err(format!(
                    "the compression {} is unknown; expected `zlib`, `gzip` or `zstd`",
                    Quoted(other)
                ));
            }
        })
    }
}
