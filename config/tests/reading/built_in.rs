//! The standard catalogue, and a game's additions to it.

use std::collections::BTreeSet;
use std::sync::Arc;

use phalanx_config::{Catalogue, Scenario};
use phalanx_sim::setup::{Domain, Map, Setup};
use phalanx_sim::{Fx, Kernel, PlayerId, Runtime, Tuning, World};

use crate::open;

fn units(setup: &Setup, player: u16) -> u32 {
    let own = setup
        .spawns
        .iter()
        .filter(|spawn| spawn.player == PlayerId(player));
    own.map(|spawn| spawn.count).sum()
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
    let runtime = Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap();
    let catalogue = Catalogue::standard();
    assert!(catalogue.scenario_names().eq(["battle", "duel", "march"]));
    for name in catalogue.scenario_names() {
        let setup = open(name).unwrap().setup;
        let expected: u32 = (0..setup.players).map(|player| units(&setup, player)).sum();
        let world = World::new(&game, Arc::new(setup), &runtime).unwrap();
        assert_eq!(world.unit_count(), expected as usize, "{name}");
    }
}

#[test]
fn the_battle_sends_over_twenty_thousand_units_on_their_way() {
    let setup = open("battle").unwrap().setup;
    assert!(units(&setup, 0) + units(&setup, 1) >= 20_000);
    let ordered: BTreeSet<&u32> = setup
        .orders
        .iter()
        .flat_map(|order| &order.spawns)
        .collect();
    assert_eq!(ordered.len(), setup.spawns.len());
}

#[test]
fn both_players_have_the_same_ground_and_army() {
    for name in ["battle", "duel"] {
        let setup = open(name).unwrap().setup;
        let (map, free) = (&setup.map, free_tiles(&setup.map));
        let turned = |&(x, y): &(u32, u32)| (map.width() - 1 - x, map.height() - 1 - y);
        assert!(
            free.iter().all(|tile| free.contains(&turned(tile))),
            "{name}"
        );

        let (west, east) = setup.spawns.split_at(setup.spawns.len() / 2);
        for (west, east) in west.iter().zip(east) {
            assert_eq!((west.player, east.player), (PlayerId(0), PlayerId(1)));
            assert_eq!((west.kind, west.count), (east.kind, east.count), "{name}");
            assert_eq!(west.at + east.at, map.size(), "{name}");
        }
    }
}

#[test]
fn no_map_has_ground_that_is_sealed_off() {
    for name in ["battle", "duel"] {
        let mut unreached = free_tiles(&open(name).unwrap().setup.map);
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
    let catalogue = Catalogue::standard()
        .with_kinds(r#"{ "aircraft": (speed: 20), "scout": (radius: 0.3, speed: 9) }"#)
        .with_map("cell", "type octile\nheight 1\nwidth 3\nmap\n..@")
        .with_scenario("duel", r#"(map: Builtin(name: "cell"))"#);
    let read = Scenario::load("duel".as_ref(), &phalanx_game::standard(), &catalogue);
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
