//! Maps from PNG images, and the formats that are refused by name.

use phalanx_config::ConfigError;
use phalanx_sim::setup::Setup;
use png::{BitDepth, ColorType, Encoder};

use crate::terrain::rows;
use crate::{assert_refused, load_files};

pub const SCENARIO: &str = r##"(map: File(path: "yard.png", legend: {"#c8a050": "water"}))"##;
const TAN: [u8; 3] = [0xc8, 0xa0, 0x50];

/// One row of pixels. A palette has white, black and tan.
pub fn image(width: u32, colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette([[255; 3], [0; 3], TAN].concat());
    }
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(data).unwrap();
    writer.finish().unwrap();
    bytes
}

/// A grey image of 2 by 2 pixels, whose passes hold the first, the second and the last two.
fn interlaced([a, b, c, d]: [u8; 4]) -> Vec<u8> {
    let mut info = png::Info::with_size(2, 2);
    info.interlaced = true;
    let mut bytes = Vec::new();
    let encoder = Encoder::with_info(&mut bytes, info).unwrap();
    let mut writer = encoder.write_header().unwrap();
    let passes = crate::tiled::zlib(&[0, a, 0, b, 0, c, d]);
    writer.write_chunk(png::chunk::IDAT, &passes).unwrap();
    drop(writer);
    bytes
}

fn load(bytes: &[u8]) -> Result<Setup, ConfigError> {
    load_files(SCENARIO, &[("yard.png", bytes)])
}

#[test]
fn every_colour_type_and_depth_is_read() {
    use {BitDepth::*, ColorType::*};
    let rgb = [[255; 3], [0; 3], TAN].concat();
    let rgba = [[0; 4], [0, 0, 0, 255], [0xc8, 0xa0, 0x50, 9]].concat();
    let wide = |bytes: &[u8]| bytes.iter().flat_map(|&byte| [byte; 2]).collect();
    for (colour, depth, data, expected) in [
        (Grayscale, One, vec![0b1010_0000], ".#."),
        (Grayscale, Two, vec![0b1100_1100], ".#."),
        (Grayscale, Four, vec![0xf0, 0xf0], ".#."),
        (Grayscale, Eight, vec![255, 0, 255], ".#."),
        (Grayscale, Sixteen, wide(&[255, 0, 255]), ".#."),
        (GrayscaleAlpha, Eight, vec![255, 255, 0, 255, 0, 0], ".#."),
        (GrayscaleAlpha, Sixteen, wide(&[9, 0, 0, 255, 0, 0]), ".#."),
        (Indexed, One, vec![0b0100_0000], ".#."),
        (Indexed, Two, vec![0b0001_1000], ".#w"),
        (Indexed, Four, vec![0x01, 0x20], ".#w"),
        (Indexed, Eight, vec![0, 1, 2], ".#w"),
        (Rgb, Sixteen, wide(&rgb), ".#w"),
        (Rgb, Eight, rgb, ".#w"),
        (Rgba, Sixteen, wide(&rgba), ".#w"),
        (Rgba, Eight, rgba, ".#w"),
    ] {
        let map = load(&image(3, colour, depth, &data)).unwrap().map;
        assert_eq!(rows(&map), [expected], "{colour:?} {depth:?}");
    }
}

#[test]
fn an_interlaced_image_is_read() {
    let map = load(&interlaced([255, 0, 255, 255])).unwrap().map;
    assert_eq!(rows(&map), [".#", ".."]);
}

#[test]
fn an_unknown_colour_is_refused_with_its_pixel_and_the_nearest_known_one() {
    let error = load(&interlaced([255, 3, 0, 0])).unwrap_err().to_string();
    assert!(
        error.contains("(1, 0) has the unknown colour #030303"),
        "{error}"
    );
    assert!(error.ends_with("should be #000000"), "{error}");
}

#[test]
fn a_key_that_is_no_colour_is_refused() {
    let scenario = SCENARIO.replace("#c8a050", "W");
    let refused = load_files(scenario, &[("yard.png", &interlaced([0; 4]))]);
    assert_refused(refused, "test.ron", 1, "a key is a colour");
}

#[test]
fn an_image_that_is_too_large_or_cut_short_is_refused() {
    let wide = image(16_392, ColorType::Grayscale, BitDepth::One, &[0; 2049]);
    assert!(load(&wide).unwrap_err().cause().contains("16392 by 1"));
    assert!(
        load(&interlaced([0; 4])[..45])
            .unwrap_err()
            .cause()
            .contains("damaged")
    );
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let files: [(&[u8], &str); 10] = [
        (b"\xff\xd8\xff\xe0", "a JPEG image"),
        (b"BM\x46\0\0\0\0\0\0\0", "a BMP image"),
        (b"GIF89a", "a GIF image"),
        (b"PK\x03\x04", "a zip archive"),
        (br#"{"__header__": {}, "levels": []}"#, "an LDtk file"),
        (br#"{"type": "tileset"}"#, "a Tiled tileset"),
        (br#"{"width": "wide"}"#, "JSON, but not from Tiled"),
        (b"<tileset/>", "a Tiled tileset"),
        (b"<svg/>", "an SVG image"),
        (b"plain text", "named as a PNG image, but is none"),
    ];
    for (bytes, name) in files {
        let error = load(bytes).unwrap_err();
        assert!(
            error.cause().starts_with(&format!("this is {name}")),
            "{error}"
        );
    }
}
