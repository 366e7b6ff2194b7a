//! A scenario's terrains, legends for letters, and the fields that came with them.

use phalanx_config::{Catalogue, Scenario};
use phalanx_sim::setup::{Field, Map, Scope, Setup, Terrain};
use phalanx_sim::{Angle, Fx, Game, PlayerId, State};
use serde::Deserialize;

use crate::game::{catalogue, game};
use crate::{assert_refused, edit, load, parse};

const SCENARIO: &str = r##"(
    map: File(path: "yard.map", legend: {"R": "road", "S": "swamp"}),
    terrain: {
        "swamp": (speed: {"land": 0.25, "hover": 1}),
        "road": (
            speed: {"land": 1.5},
            height: 1,
            blocks: [Sight],
            colour: "#c8A050",
        ),
    },
    kinds: {
        "skiff": (
            radius: 0.4, speed: 6, top_speed: 9, acceleration: 3, turn_rate: 90,
            moves: "boat",
        ),
        "door": (radius: 1, domain: Static, gate: true),
    },
    spawns: [(player: Neutral, kind: "skiff", at: (4.5, 0.5), facing: 90)],
)"##;

const MAP: &str = "type octile\nheight 2\nwidth 6\nmap\n.RS@WG\ngrstwO\n";

/// The first letter of each tile's terrain, with `#` for rock.
pub fn rows(map: &Map) -> Vec<String> {
    let letter = |column, row| {
        let terrain = &map.terrains()[usize::from(map.tile(column, row).unwrap().0)];
        match &*terrain.name {
            "rock" => '#',
            "ground" => '.',
            name => name.chars().next().unwrap(),
        }
    };
    let row = |row| (0..map.width()).map(|column| letter(column, row)).collect();
    (0..map.height()).map(row).collect()
}

fn terrains(table: &str) -> Vec<Terrain> {
    let text = format!("(map: Open(width: 4, height: 4), terrain: {table})");
    parse(&text).unwrap().map.terrains().to_vec()
}

#[test]
fn a_legend_is_laid_over_the_usual_letters_in_either_case() {
    assert_eq!(
        rows(&load(SCENARIO, MAP).unwrap().map),
        [".rs#w.", ".rs#w#"]
    );
}

#[test]
fn a_legend_that_lists_both_cases_tells_them_apart() {
    let both = edit(SCENARIO, r#""S": "swamp""#, r#""r": "swamp", '≈': "water""#);
    let map = load(both, edit(MAP, "O", "≈")).unwrap().map;
    assert_eq!(rows(&map), [".r.#w.", ".s.#ww"]);
}

#[test]
fn terrains_come_out_as_the_built_in_three_and_then_by_name() {
    let setup = load(SCENARIO, MAP).unwrap();
    let mut road = Terrain::new("road").with_speed("land", Fx::ratio(3, 2));
    road.height = 1;
    road.blocks_sight = true;
    road.colour = Some([0xc8, 0xa0, 0x50]);
    let terrains = setup.map.terrains();
    assert_eq!(terrains[..3], Terrain::built_in());
    assert_eq!((&terrains[3], &*terrains[4].name), (&road, "swamp"));
}

#[test]
fn a_built_in_terrain_changes_only_in_the_fields_that_are_given() {
    let changed = terrains(
        r#"{ "water": (speed: {"hover": 2}), "rock": (height: 3), "ground": (blocks: [Walking]) }"#,
    );
    let mut expected = Terrain::built_in();
    expected[0].speed.clear();
    expected[1].height = 3;
    expected[2] = Terrain::new("water").with_speed("hover", Fx::int(2));
    assert_eq!(changed, expected);
}

#[test]
fn kinds_and_spawns_take_the_fields_of_motion() {
    let setup = load(SCENARIO, MAP).unwrap();
    let kind = |name| &setup.kinds[usize::from(setup.kind_named(name).unwrap().0)];
    let skiff = kind("skiff");
    assert_eq!(
        [skiff.top_speed, skiff.acceleration, skiff.turn_rate],
        [9, 3, 90].map(|value| Some(Fx::int(value)))
    );
    assert!(skiff.moves == "boat" && kind("door").gate);
    assert_eq!(setup.spawns[0].player, PlayerId::NEUTRAL);
    assert_eq!(setup.spawns[0].facing, Some(Angle::degrees(Fx::int(90))));
}

#[test]
fn a_mistake_about_terrain_is_refused_with_its_line_and_cause() {
    for (old, new, line, cause) in [
        (r#"speed: {"land": 1.5},"#, "", 5, "`blocks: [Walking]` for"),
        ("[Sight]", "[Walking]", 8, "drop one of the two"),
        ("[Sight]", "[Sigt]", 8, "did you mean `Sight`?"),
        ("1.5", "0", 6, "a class that is left out can't enter"),
        ("height: 1", "height: 300", 7, "from -128 to 127"),
        ("#c8A050", "tan", 9, "expected a colour"),
        (r#""R": "road""#, r#""R": "raod""#, 2, "mean `road`?"),
        (r#""R":"#, r#""RR":"#, 2, "a key is one letter"),
        (r#""boat""#, r#""bot""#, 15, "classes are land, boat, hover"),
        ("domain: Static", "speed: 1", 17, "a gate needs"),
        ("Neutral", "Nuetral", 19, "did you mean `Neutral`?"),
        ("(4.5, 0.5)", "Start", 19, "say whose start"),
    ] {
        assert_refused(load(edit(SCENARIO, old, new), MAP), "test.ron", line, cause);
    }
    let unknown = load(SCENARIO, edit(MAP, "O", "X"));
    assert_refused(
        unknown,
        "yard.map",
        6,
        "needs a terrain in the map's `legend`",
    );
}

#[test]
fn a_scenario_is_laid_over_what_a_built_in_map_brings() {
    let brought = r#"(legend: {"R": "road"}, terrain: {"road": (speed: {"land": 2}, height: 1)})"#;
    let catalogue = catalogue()
        .with_map("yard", MAP)
        .with_legend("yard", brought);
    let text =
        r#"(map: Builtin(name: "yard", legend: {"S": "road"}), terrain: {"road": (height: 0)})"#;
    let read = Scenario::parse("test.ron", text.as_bytes(), &game(), &catalogue);
    let map = read.unwrap().setup.map;
    assert_eq!(rows(&map), [".rr#w.", ".rr#w#"]);
    let road = Terrain::new("road").with_speed("land", Fx::int(2));
    assert_eq!(map.terrains()[3], road);
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
struct Climate(String);

impl Field for Climate {
    const NAME: &'static str = "terrain";
}

#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
struct Moves(u8);

impl Field for Moves {
    const NAME: &'static str = "moves";
}

#[test]
fn a_field_of_the_game_wins_over_the_engines_of_that_name() {
    let game = Game::builder("own", 1)
        .field::<Climate>(Scope::Scenario)
        .field::<Moves>(Scope::Kind)
        .build()
        .unwrap();
    let text = r#"(map: Open(width: 4, height: 4), terrain: "arid",
        kinds: {"pawn": (radius: 1, speed: 1, moves: 2)})"#;
    let read = Scenario::parse("own.ron", text.as_bytes(), &game, &Catalogue::default());
    let Setup {
        map, kinds, fields, ..
    } = read.unwrap().setup;
    assert_eq!(fields.get(), Some(Climate("arid".into())));
    assert_eq!(map.terrains(), Terrain::built_in());
    assert_eq!(kinds[0].fields.get(), Some(Moves(2)));
    assert_eq!(kinds[0].moves, "land");
}

/// A plateau with a ramp in the north-west, and a pond and a lake far from it.
fn landscape(spawns: &str) -> Setup {
    let letter = |x: i32, y: i32| match (x, y) {
        (60.., 40..) | (40..42, 30..32) => 'W',
        (20..24, 8..14) => 'U',
        (..22, ..22) => 'H',
        _ => '.',
    };
    let row = |y| (0..80).map(move |x| letter(x, y)).chain(['\n']);
    let tiles: String = (0..60).flat_map(row).collect();
    let scenario = format!(
        r#"(map: File(path: "yard.map", legend: {{"H": "high", "U": "ramp"}}),
        terrain: {{"high": (speed: {{"land": 1}}, height: 2), "ramp": (speed: {{"land": 1}}, height: 1)}},
        kinds: {{
            "skiff": (radius: 0.5, speed: 6, moves: "boat"),
            "dock": (radius: 2, domain: Static, moves: "boat"),
            "hut": (radius: 1, domain: Static),
        }},
        spawns: [{spawns}])"#
    );
    load(
        scenario,
        format!("type octile\nheight 60\nwidth 80\nmap\n{tiles}"),
    )
    .unwrap()
}

#[test]
fn boats_and_docks_at_a_named_place_land_in_water_that_holds_them() {
    let setup = landscape(
        r#"(kind: "dock", at: Centre), (kind: "skiff", at: Centre),
        (kind: "skiff", count: 30, at: Centre), (kind: "skiff", count: 9, at: Centre, spread: 3)"#,
    );
    let water = setup.map.walls(setup.map.class_named("boat").unwrap());
    assert_eq!(setup.spawns.len(), 4);
    for (spawn, room) in setup.spawns.iter().zip([10, 1, 6, 4]) {
        assert!(water.fits(spawn.at, Fx::ratio(room, 2)), "{spawn:?}");
    }
}

#[test]
fn buildings_at_a_named_place_keep_off_cliffs_and_water() {
    let setup = landscape(r#"(player: Each, kind: "hut", count: 25, at: Start)"#);
    let land = setup.map.walls(setup.map.class_named("land").unwrap());
    assert!(land.is_blocked(10, 21), "the rim is a cliff");
    assert!(setup.spawns.iter().all(|it| land.fits(it.at, Fx::int(4))));
}
