//! An input is a map's file. Units get their places on it, and march across.

use phalanx_config::{Catalogue, ConfigError, Scenario, Upload};
use phalanx_sim::setup::{Map, TerrainId};

use super::scenes::GAME;
use super::{Depth, Harness, assert_printable, dice, mutation, pick, scenarios};

/// Maps, followed by a few ticks.
pub const MAPS: Harness = Harness {
    name: "maps",
    run,
    seeds,
    mutate: mutation::of_text,
};

const AT_PLACES: &str = r#"
    zones: [(at: Site(0))],
    spawns: [
        (player: Each, kind: "turret", at: Near(place: Start, ahead: 6)),
        (player: Each, group: "all", kind: "tank", count: 3, at: Start),
    ],
    orders: [(group: "all", order: AttackMove(to: Centre))]"#;
/// For a map that has no room for places.
const IN_THE_CORNER: &str = r#"
    spawns: [(group: "all", kind: "infantry", at: (0, 0)), (kind: "tank", at: (0, 0), spread: 9)],
    orders: [(group: "all", order: Move(to: (0.1, 0.1)))]"#;

const TILED_XML: &str = r#"<map orientation="orthogonal" width="3" height="2" tilewidth="8" tileheight="8">
<tileset firstgid="1"><tile id="0" type="rock"/><tile id="1" class="water"/></tileset>
<group offsetx="1"><layer name="a"><data encoding="csv">0,1,2,0,0,2147483649</data></layer></group>
<objectgroup><object id="1" type="tank" x="2" y="9" width="4" height="4" rotation="10"/></objectgroup>
</map>"#;
const TILED_JSON: &str = r#"{"type": "map", "infinite": true, "tilewidth": 8, "tileheight": 8,
"tilesets": [{"firstgid": 1, "tiles": [{"id": 0, "type": "rock"}]}],
"layers": [{"chunks": [{"x": -2, "y": 0, "width": 2, "height": 2, "data": [2, 2, 1, 2]}]}]}"#;

fn seeds() -> Vec<Vec<u8>> {
    let gate = include_str!("../../../game/builtin/maps/gate.map");
    let room = "................\n".repeat(6);
    let rooms = format!("type octile\nheight 13\nwidth 16\nmap\n{room}@@@@@@...TTTWWOO\n{room}");
    let cell =
        "Type Octile\r\nwidth 4\r\nheight 2\r\nmap\r\n.GS.\r\n\r\n .@t. \r\nDrawn for this test.";
    [gate, &rooms, cell, TILED_XML, TILED_JSON]
        .map(Vec::from)
        .into()
}

fn run(input: &[u8]) -> Depth {
    let text = String::from_utf8_lossy(input);
    let map = match resolve(&text, "1", "") {
        Ok(scenario) => scenario.setup.map,
        Err(error) => {
            assert_printable(&error);
            return Depth::Unread;
        }
    };
    assert_eq!(resolve(&written(&map), "1", "").unwrap().setup.map, map);
    let dice = &mut dice(crc32fast::hash(input).into());
    let tile_size = pick(&["0.125", "1", "1", "2.7", "8", "50"], dice);
    let players = pick(&[1, 2, 2, 3, 4, 9], dice);
    let with = |units| resolve(&text, tile_size, &format!("players: {players}, {units}"));
    let scenario = with(AT_PLACES).or_else(|error| {
        assert_printable(&error);
        with(IN_THE_CORNER)
    });
    scenario.map_or(Depth::Read, |scenario| scenarios::start(&scenario))
}

fn resolve(map: &str, tile_size: &str, rest: &str) -> Result<Scenario, ConfigError> {
    let upload = Upload {
        scenario: format!(r#"(map: File(path: "fuzz.map", tile_size: {tile_size}), {rest})"#),
        map: Some(map.to_owned()),
        ..Upload::default()
    };
    upload.resolve("fuzz.ron", &GAME, &Catalogue::standard())
}

fn written(map: &Map) -> String {
    let width = map.width();
    let height = map.height();
    let mut text = format!("type octile\nheight {height}\nwidth {width}\nmap\n");
    for row in 0..height {
        text.extend((0..width).map(|column| match map.tile(column, row) {
            Some(TerrainId::GROUND) => '.',
            Some(TerrainId::WATER) => 'W',
            _ => '@',
        }));
        text.push('\n');
    }
    text
}
