//! The standard catalogue, and a game's additions to it.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use phalanx_config::{Catalogue, Scenario};
use phalanx_sim::setup::{Domain, Map, Setup, Terrain};
use phalanx_sim::{Fx, Kernel, Runtime, Tuning, World};

use crate::game::{catalogue, game};
use crate::open;
use crate::terrain::rows;

const MAPS: [&str; 5] = ["castles", "crossroads", "lakeside", "quarters", "ridge"];

fn parse_standard(text: &str) -> Setup {
    let game = phalanx_game::standard();
    let catalogue = Catalogue::standard();
    let read = Scenario::parse("test.ron", text.as_bytes(), &game, &catalogue);
    read.unwrap().setup
}

fn map(name: &str) -> Map {
    parse_standard(&format!("(map: Builtin(name: {name:?}))")).map
}

fn free_tiles(map: &Map) -> BTreeSet<(u32, u32)> {
    (0..map.width())
        .flat_map(|column| (0..map.height()).map(move |row| (column, row)))
        .filter(|&(column, row)| !map.is_blocked(column, row))
        .collect()
}

#[test]
fn every_scenario_starts_with_all_its_units() {
    let game = phalanx_game::standard();
    let catalogue = Catalogue::standard();
    let runtime = Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap();
    assert_ne!(catalogue.scenario_names().count(), 0);
    for name in catalogue.scenario_names() {
        let setup = Scenario::load(name.as_ref(), &game, &catalogue)
            .unwrap()
            .setup;
        let spawned: u32 = setup.spawns.iter().map(|spawn| spawn.count).sum();
        let world = World::new(&game, Arc::new(setup), &runtime).unwrap();
        assert!(world.unit_count() >= spawned as usize, "{name}");
    }
}

#[test]
fn the_examples_in_the_manual_are_valid() {
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/scenarios.md");
    let manual = fs::read_to_string(manual).unwrap();
    let blocks = manual.split("```");
    let examples: Vec<&str> = blocks
        .filter_map(|block| block.strip_prefix("ron"))
        .collect();
    assert!(!examples.is_empty());
    for example in examples {
        assert!(!parse_standard(example).spawns.is_empty());
    }
}

#[test]
fn every_map_is_the_same_after_a_half_turn() {
    for name in MAPS {
        let map = map(name);
        let tiles = rows(&map).concat();
        assert!(tiles.chars().eq(tiles.chars().rev()), "{name}");
    }
}

#[test]
fn quarters_is_the_same_after_a_quarter_turn() {
    let map = map("quarters");
    let mut tiles = (0..192).flat_map(|x| (0..192).map(move |y| (x, y)));
    assert!(tiles.all(|(x, y)| map.tile(x, y) == map.tile(191 - y, x)));
}

#[test]
fn the_maps_for_matches_have_every_sort_of_ground_and_the_others_bring_no_terrain() {
    for name in ["castles", "crossroads", "lakeside", "quarters"] {
        let map = map(name);
        for terrain in ["water", "road", "forest", "ramp", "plateau"] {
            let id = map.terrain_named(terrain).unwrap();
            let mut tiles = (0..map.width()).flat_map(|x| (0..map.height()).map(move |y| (x, y)));
            assert!(
                tiles.any(|(x, y)| map.tile(x, y) == Some(id)),
                "{name} {terrain}"
            );
        }
    }
    for name in ["gate", "hall", "ridge"] {
        assert_eq!(map(name).terrains(), Terrain::built_in(), "{name}");
    }
}

#[test]
fn every_spawn_of_a_built_in_scenario_is_on_terrain_of_its_class() {
    let catalogue = Catalogue::standard();
    for name in catalogue.scenario_names() {
        let read = Scenario::built_in(name, &phalanx_game::standard(), &catalogue);
        let setup = read.unwrap().setup;
        for spawn in &setup.spawns {
            let kind = &setup.kinds[usize::from(spawn.kind.0)];
            let walls = setup.map.walls(setup.map.class_named(&kind.moves).unwrap());
            assert!(
                kind.domain == Domain::Air || walls.fits(spawn.at, kind.radius),
                "{name} {spawn:?}"
            );
        }
    }
}

#[test]
fn the_maps_for_bases_have_open_homes_and_zones_and_no_slits() {
    let crossroads = [(18, 48, 14), (64, 48, 8), (64, 14, 8), (38, 76, 8)];
    let quarters = [(28, 28, 18), (96, 96, 12), (96, 24, 10)];
    for (name, discs) in [("crossroads", &crossroads[..]), ("quarters", &quarters)] {
        let map = map(name);
        let tiles = (0..map.width()).flat_map(|x| (0..map.height()).map(move |y| (x, y)));
        for (x, y) in tiles {
            let inside = |&(a, b, radius): &(u32, u32, u32)| {
                x.abs_diff(a).pow(2) + y.abs_diff(b).pow(2) < radius * radius
            };
            let between_walls = |across: u32, down: u32| {
                map.is_blocked(x + across, y + down) && map.is_blocked(x - across, y - down)
            };
            if map.is_blocked(x, y) {
                assert!(!discs.iter().any(inside), "{name} {x} {y}");
            } else {
                assert!(
                    !between_walls(1, 0) && !between_walls(0, 1),
                    "{name} {x} {y}"
                );
            }
        }
    }
}

#[test]
fn no_map_has_ground_that_is_sealed_off() {
    for name in MAPS {
        let mut unreached = free_tiles(&map(name));
        let mut front = vec![unreached.pop_first().unwrap()];
        while let Some((x, y)) = front.pop() {
            let around = [
                (x + 1, y),
                (x, y + 1),
                (x.wrapping_sub(1), y),
                (x, y.wrapping_sub(1)),
            ];
            front.extend(around.into_iter().filter(|tile| unreached.remove(tile)));
        }
        assert_eq!(unreached.first(), None, "{name}");
    }
}

#[test]
fn a_misspelt_scenario_gets_the_nearest_name() {
    for name in ["batle", "Battle", "battle.ron"] {
        let error = open(name).unwrap_err();
        assert!(error.cause().ends_with("did you mean `battle`?"), "{error}");
    }
}

#[test]
fn a_game_can_add_to_the_catalogue_and_change_it() {
    let catalogue = catalogue()
        .with_kinds(r#"{ "aircraft": (speed: 20), "scout": (radius: 0.3, speed: 9) }"#)
        .with_map("cell", "type octile\nheight 1\nwidth 3\nmap\n..@")
        .with_scenario("battle", r#"(map: Builtin(name: "cell"))"#);
    let read = Scenario::load("battle".as_ref(), &game(), &catalogue);
    let setup = read.unwrap().setup;
    let names = setup.kinds.iter().map(|kind| &kind.name);
    assert!(names.eq(["aircraft", "infantry", "scout", "tank"]));
    let aircraft = &setup.kinds[0];
    assert_eq!(
        (aircraft.speed, aircraft.domain),
        (Fx::int(20), Domain::Air)
    );
    assert_eq!(setup.map.width(), 3);
}
