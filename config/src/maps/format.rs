//! Tells a map's format from its content, and names the formats that can't be read.

use std::borrow::Cow;
use std::fmt::Display;

use super::moving_ai;
use crate::error::{ConfigError, Result};
use crate::source::Source;

const PNG: &[u8] = b"\x89PNG";

/// Binary formats, by the bytes at an offset.
const SIGNATURES: [(usize, &[u8], &str); 13] = [
    (0, b"\xff\xd8\xff", "a JPEG image"),
    (0, b"GIF8", "a GIF image"),
    (0, b"II*\0", "a TIFF image"),
    (0, b"MM\0*", "a TIFF image"),
    (8, b"WEBP", "a WebP image"),
    (4, b"ftyp", "an AVIF or HEIC image"),
    (0, b"8BPS", "a Photoshop image"),
    (0, b"gimp xcf", "a GIMP image"),
    (4, b"\xe0\xa5", "an Aseprite image"),
    (0, b"PK\x03\x04", "a zip archive"),
    (0, b"\x1f\x8b", "a gzip archive"),
    (0, b"7z\xbc\xaf", "a 7z archive"),
    (0, b"MPQ\x1a", "a map of StarCraft or Warcraft (MPQ)"),
];

/// Formats that their content doesn't give away, by the end of the file's name.
const EXTENSIONS: [(&str, &str); 14] = [
    ("bmp", "a BMP image"),
    ("tga", "a TGA image"),
    ("pbm", "a Netpbm image"),
    ("pgm", "a Netpbm image"),
    ("ppm", "a Netpbm image"),
    ("csv", "a CSV file"),
    ("lua", "a Lua file"),
    ("js", "a JavaScript file"),
    ("ron", "a scenario"),
    ("scen", "a list of Moving AI's path problems"),
    ("png", "named as a PNG image, but is none"),
    ("tmx", "named as XML, but doesn't begin with `<`"),
    ("tmj", "named as JSON, but doesn't begin with `{`"),
    ("json", "named as JSON, but doesn't begin with `{`"),
];

/// The content of a map's file.
pub(crate) enum MapFile<'a> {
    Text(Source),
    Png { name: String, bytes: Cow<'a, [u8]> },
}

pub(super) enum Format<'a> {
    Letters(&'a Source),
    Tiled(&'a Source),
    /// The file's name, and its bytes.
    Png(&'a str, &'a [u8]),
}

impl<'a> MapFile<'a> {
    pub fn decode(name: String, bytes: Cow<'a, [u8]>) -> Result<Self> {
        if bytes.starts_with(PNG) {
            return Ok(Self::Png { name, bytes });
        }
        match binary_format(&bytes) {
            Some(what) => Err(ConfigError::new(&name, None, refusal(what))),
            None => Ok(Self::Text(Source::decode(name, &bytes))),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Text(source) => source.name(),
            Self::Png { name, .. } => name,
        }
    }

    pub(super) fn error(&self, cause: impl Display) -> ConfigError {
        ConfigError::new(self.name(), None, cause)
    }

    pub(super) fn format(&self) -> Result<Format<'_>> {
        let source = match self {
            Self::Png { name, bytes } => return Ok(Format::Png(name, bytes)),
            Self::Text(source) => source,
        };
        if source.text().trim_start().starts_with(['<', '{']) {
            return Ok(Format::Tiled(source));
        }
        let extension = self.name().rsplit_once('.').unwrap_or_default().1;
        let mut known = EXTENSIONS.iter();
        match known.find(|(known, _)| known.eq_ignore_ascii_case(extension)) {
            Some((_, what)) if !moving_ai::has_header(source.text()) => {
                Err(self.error(refusal(what)))
            }
            _ => Ok(Format::Letters(source)),
        }
    }
}

fn binary_format(bytes: &[u8]) -> Option<&'static str> {
    let has = |offset, mark| bytes.get(offset..).is_some_and(|it| it.starts_with(mark));
    if has(0, b"BM") && has(6, &[0; 4]) {
        return Some("a BMP image");
    }
    let found = SIGNATURES.iter().find(|&&(at, mark, _)| has(at, mark));
    found.map(|&(.., what)| what)
}

/// `what` is a format with its article, such as "a GIF image".
pub(super) fn refusal(what: impl Display) -> String {
    format!(
        "this is {what}; a map is a grid of letters (.map), a PNG image, or a map from Tiled \
         (.tmx, .tmj or .json)"
    )
}
