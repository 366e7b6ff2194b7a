//! The tiles of maps from Tiled, in XML and in JSON.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use phalanx_config::ConfigError;
use phalanx_sim::setup::Setup;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::terrain::rows;
use crate::{assert_refused, edit, load_files};

/// Tile 1 is rock, 2 is water, 3 has a class that is no terrain, and 4 has none.
pub const TILES: &str =
    r#"<tile id="0" type="rock"/><tile id="1" class="water"/><tile id="2" type="Bush"/>"#;
const IDS: [u32; 6] = [1, 2 | 1 << 31, 3, 4, 0, 1 | 7 << 28];

pub fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A map of 3 by 2 tiles, whose layers begin on line 4.
fn tmx(layers: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<map orientation="orthogonal" width="3" height="2" tilewidth="16" tileheight="16" infinite="0">
<tileset firstgid="1">{TILES}</tileset>
{layers}
</map>"#
    )
}

fn layer(name: &str, ids: &str) -> String {
    format!(
        r#"<layer name="{name}" width="3" height="2"><data encoding="csv">{ids}</data></layer>"#
    )
}

fn tmj(layer: Value) -> Value {
    let tiles = json!([{"id": 1, "type": "", "class": "water"}, {"id": 0, "type": "rock"}]);
    json!({
        "type": "map", "orientation": "orthogonal", "width": 3, "height": 2,
        "tilewidth": 16, "tileheight": 16,
        "tilesets": [{"firstgid": 1, "tiles": tiles}], "layers": [layer],
    })
}

fn scenario(legend: &str) -> String {
    format!(r#"(map: File(path: "maps/yard", legend: {{{legend}}}))"#)
}

fn load(legend: &str, map: &str) -> Result<Setup, ConfigError> {
    load_files(scenario(legend), &[("maps/yard", map.as_bytes())])
}

fn letters() -> Setup {
    load("", "type octile\nheight 2\nwidth 3\nmap\n@W.\n..@").unwrap()
}

#[test]
fn every_encoding_gives_the_setup_of_the_same_letters() {
    let bytes = IDS.map(u32::to_le_bytes).concat();
    let mut maps = vec![
        tmx(&layer("a", &IDS.map(|id| id.to_string()).join(",\n"))),
        tmj(json!({"data": IDS})).to_string(),
    ];
    let elements = IDS.map(|id| format!(r#"<tile gid="{id}"/>"#)).concat();
    maps.push(tmx(&format!("<layer><data>{elements}</data></layer>")));
    for (compression, packed) in [
        ("", bytes.clone()),
        ("zlib", zlib(&bytes)),
        ("gzip", gzip(&bytes)),
        (
            "zstd",
            compress_to_vec(&bytes[..], CompressionLevel::Fastest),
        ),
    ] {
        let data = BASE64_STANDARD.encode(packed);
        let how = format!(r#"encoding="base64" compression="{compression}""#);
        maps.push(tmx(&format!(
            "<layer><data {how}>\n {data}\n</data></layer>"
        )));
        let layer = json!({"encoding": "base64", "compression": compression, "data": data});
        maps.push(tmj(layer).to_string().replace('/', "\\/"));
    }
    for map in maps {
        assert_eq!(load("", &map), Ok(letters()), "{map}");
    }
}

#[test]
fn a_tileset_in_either_format_is_found_from_the_folder_of_the_map() {
    let inline = format!(r#"<tileset firstgid="1">{TILES}</tileset>"#);
    let links =
        r#"<tileset firstgid="1" source="a.tsx"/><tileset firstgid="9" source="..\b.tsj"/>"#;
    let map = edit(&tmx(&layer("a", "1,14,0,0,0,1")), &inline, links);
    let xml = format!("<tileset>{TILES}</tileset>");
    let files = [
        ("maps/yard", map.as_bytes()),
        ("maps/a.tsx", xml.as_bytes()),
        (
            "b.tsj",
            br#"{"type": "tileset", "tiles": [{"id": 5, "type": "water"}]}"#,
        ),
    ];
    assert_eq!(load_files(scenario(""), &files), Ok(letters()));
    let missing = load_files(scenario(""), &files[..2]);
    assert_refused(missing, "yard", 3, "can't read the tileset `../b.tsj`");
}

#[test]
fn the_topmost_tile_that_says_anything_wins() {
    let layers = layer("low", "1,1,1,1,1,0") + &layer("high", "2,3,4,0,2,4");
    assert_eq!(rows(&load("", &tmx(&layers)).unwrap().map), ["w##", "#w."]);
}

#[test]
fn an_id_wins_over_a_class_and_that_over_a_layer_or_its_group() {
    let map = tmx(&format!(
        r#"<group name="g" visible="0">{}</group>"#,
        layer("a", "1,2,3,4,0,0")
    ));
    for (legend, expected) in [
        (r#""g": "water""#, ["www", "w.."]),
        (r#""g": "water", "a": "rock""#, ["###", "#.."]),
        (r#""a": "rock", "Bush": "water""#, ["##w", "#.."]),
        (
            r#""Bush": "water", "3": "rock", 4: "water""#,
            ["#w#", "w.."],
        ),
    ] {
        assert_eq!(rows(&load(legend, &map).unwrap().map), expected, "{legend}");
    }
}

#[test]
fn an_infinite_map_is_cropped_to_its_tiles_unless_they_lie_within_its_size() {
    let read = |chunks: Value| {
        let mut map = tmj(json!({"chunks": chunks}));
        map["infinite"] = json!(true);
        rows(&load("", &map.to_string()).unwrap().map)
    };
    let chunk =
        |x, y, data: [u8; 4]| json!({"x": x, "y": y, "width": 2, "height": 2, "data": data});
    assert_eq!(read(json!([chunk(0, 0, [0, 1, 0, 0])])), [".#.", "..."]);
    let apart = json!([chunk(-2, -2, [0, 0, 0, 1]), chunk(0, 0, [0, 0, 2, 0])]);
    assert_eq!(read(apart), ["#.", "..", ".w"]);

    let chunks = r#"<layer><data encoding="csv">
        <chunk x="-16" y="16" width="2" height="1">1,2</chunk></data></layer>
        <layer><data encoding="csv"/></layer>"#;
    let xml = edit(&tmx(chunks), r#"infinite="0""#, r#"infinite="1""#);
    assert_eq!(rows(&load("", &xml).unwrap().map), ["#w"]);
}

#[test]
fn a_map_that_names_no_terrain_is_refused_with_what_it_has() {
    let error = load("", &tmx(&layer("Floor", "3,4,0,0,0,0"))).unwrap_err();
    let lists = "the layers are `Floor`, the classes are `Bush`, `rock`, `water`, and the ids in use are 3, 4";
    assert!(error.cause().contains(lists), "{error}");
}

#[test]
fn a_class_names_its_terrain_in_any_case() {
    let map = edit(&tmx(&layer("Floor", "1,2,3,4,0,1")), "water", "Water");
    assert_eq!(load("", &map).unwrap(), letters());
}

#[test]
fn a_group_without_tiles_is_no_key() {
    let shapes = r#"<group name="Walls"><objectgroup><object id="1"/></objectgroup></group>"#;
    let map = tmx(&(layer("Floor", "4,4,4,4,4,4") + shapes));
    assert_refused(
        load(r#""Walls": "rock""#, &map),
        "test.ron",
        1,
        "no name of a tile layer",
    );
}

#[test]
fn a_key_that_the_map_does_not_know_is_refused() {
    let refused = load(r#""Wals": "rock""#, &tmx(&layer("Walls", "1,1,1,1,1,1")));
    assert_refused(refused, "test.ron", 1, "the layers are `Walls`");
}

#[test]
fn a_broken_map_is_refused_with_its_line_and_cause() {
    let map = tmx(&layer("a", "1,2,3,4,0,1"));
    let nested = "<group>".repeat(100_000) + "<layer";
    for (old, new, line, cause) in [
        (",0,1", ",0", 4, "layer `a`: the data has fewer than 3 by 2"),
        (",0,1", ",0,1,1", 4, "more than 3 by 2"),
        (",0,1", ",0,x", 4, "`x` is not the id of a tile"),
        ("csv", "base64", 4, "is not base64"),
        ("csv", "hex", 4, "the encoding `hex`"),
        ("</layer>", "</group>", 4, "not valid XML"),
        ("\n</map>", "", 4, "ends before its tags are closed"),
        (r#"firstgid="1""#, r#"firstgid="-1""#, 3, "can't be `-1`"),
        (r#""a" width="3""#, r#""a" width="4000000000""#, 4, "in all"),
        ("<layer", &nested, 4, "nested too deeply"),
    ] {
        assert_refused(load("", &edit(&map, old, new)), "yard", line, cause);
    }
    assert_refused(
        load("", "{\n\"width\": 3,,\n}"),
        "yard",
        2,
        "not valid JSON",
    );
}

#[test]
fn a_map_that_is_not_orthogonal_or_too_large_is_refused() {
    for (old, new, cause) in [
        ("orthogonal", "isometric", "this Tiled map is `isometric`"),
        (r#"width="3""#, r#"width="16385""#, "16385 by 2 tiles"),
    ] {
        let error = load("", &edit(&tmx(""), old, new)).unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
    }
}
