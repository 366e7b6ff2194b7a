//! Spawns, obstacles and orders at named places.

use std::sync::Arc;

use phalanx_config::{ConfigError, Scenario};
use phalanx_sim::setup::{Setup, Spawn};
use phalanx_sim::{Fx, Kernel, PlayerId, Runtime, Tuning, Vec2, World};

use crate::game::{Move, catalogue, game};
use crate::places::{draw, has_room, on};
use crate::{assert_refused, edit};

const BUILDINGS: &str =
    r#"kinds: { "factory": (radius: 3, domain: Static), "turret": (radius: 1, domain: Static) }"#;

/// The starts are at (12, 12) and (88, 12), and the centre is between them.
fn strip(fields: &str) -> Result<Setup, ConfigError> {
    on(
        "",
        &format!("(map: Open(width: 100, height: 24), {BUILDINGS}, {fields})"),
    )
}

fn points(setup: &Setup) -> Vec<Vec2> {
    setup.spawns.iter().map(|spawn| spawn.at).collect()
}

#[test]
fn each_gives_a_spawn_to_every_player_at_its_own_start() {
    let setup = strip(r#"spawns: [(player: Each, kind: "tank", count: 3, at: Start)]"#).unwrap();
    let by_hand = strip(
        r#"spawns: [
            (player: 0, kind: "tank", count: 3, at: (12, 12)),
            (player: 1, kind: "tank", count: 3, at: (88, 12)),
        ]"#,
    );
    assert_eq!(setup, by_hand.unwrap());
}

#[test]
fn near_counts_from_the_way_to_the_centre_and_stays_on_the_map() {
    for (place, expected) in [
        (
            "Near(place: Start, ahead: 8, right: 2.5)",
            [(40, 29), (160, 19)],
        ),
        ("Near(place: Center, ahead: -10)", [(80, 24), (120, 24)]),
        ("Near(place: Start, ahead: -50)", [(2, 24), (198, 24)]),
        ("Near(place: Start(1))", [(176, 24), (176, 24)]),
    ] {
        let spawns = format!(r#"spawns: [(player: Each, kind: "tank", count: 2, at: {place})]"#);
        let expected = expected.map(|(x, y)| Vec2::int(x, y) / 2);
        assert_eq!(points(&strip(&spawns).unwrap()), expected, "{place}");
    }
}

#[test]
fn near_goes_around_a_rock_but_not_through_a_wall() {
    let drawn = draw(100, 60, |x, y| y == 24 || y > 34 || (x, y) == (27, 15));
    let text = r#"(map: Builtin(name: "drawn"), obstacles: [
        (radius: 1, at: Start(0)),
        (radius: 1, at: Near(place: Start(0), ahead: 30, right: 6)),
        (radius: 1, at: Near(place: Start(0), right: 20)),
    ])"#;
    let obstacles = on(&drawn, text).unwrap().obstacles;
    assert_eq!(obstacles[1].at - obstacles[0].at, Vec2::int(30, 6));
    assert!(
        (20..24).contains(&obstacles[2].at.y.floor()),
        "{obstacles:?}"
    );
}

#[test]
fn an_order_is_split_by_player_only_where_its_place_is_each_ones_own() {
    let setup = strip(
        r#"spawns: [(group: "all", player: Each, kind: "tank", at: Centre)],
        orders: [(group: "all", order: Move(to: Start)), (group: "all", order: Move(to: Centre))]"#,
    );
    let to = |x| {
        game().action(&Move {
            to: Vec2::int(x, 12),
        })
    };
    let orders = setup
        .unwrap()
        .orders
        .into_iter()
        .map(|order| (order.spawns, order.action));
    assert!(orders.eq([(vec![0], to(12)), (vec![1], to(88)), (vec![0, 1], to(50))]));
}

#[test]
fn a_base_overlaps_nothing_and_leaves_a_lane_around_each_building() {
    // Two rooms and a corridor. The turrets ask for its mouth, and the army is written first.
    let drawn = draw(100, 30, |x, y| {
        (30..70).contains(&x) && !(13..17).contains(&y)
    });
    let text = format!(
        r#"(map: Builtin(name: "drawn"), {BUILDINGS}, obstacles: [(at: Start(0), radius: 1)], spawns: [
            (player: Each, kind: "infantry", count: 80, at: Start),
            (player: Each, kind: "tank", at: Start),
            (player: Each, kind: "factory", at: Start),
            (player: Each, kind: "turret", count: 3, at: Near(place: Start, ahead: 20)),
        ])"#
    );
    let setup = on(&drawn, &text).unwrap();
    let kind = |spawn: &Spawn| &setup.kinds[usize::from(spawn.kind.0)];
    let (buildings, units) = setup.spawns.split_at(8);
    let mut discs = vec![(setup.obstacles[0].at, Fx::ONE)];
    for spawn in buildings.iter().chain(&units[..2]) {
        let radius = kind(spawn).radius;
        let stands = kind(spawn).speed == Fx::ZERO;
        let room = radius + Fx::int(if stands { 3 } else { 0 });
        assert_eq!((spawn.count, stands), (1, discs.len() <= 8));
        assert!(has_room(&setup.map, spawn.at, room), "{spawn:?}");
        let apart = |&(at, other): &(Vec2, Fx)| at.distance(spawn.at) >= room + other;
        assert!(discs.iter().all(apart), "{spawn:?}");
        assert_eq!(spawn.at.x < Fx::int(30), spawn.player == PlayerId(0));
        discs.push((spawn.at, radius));
    }
    let runtime = Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap();
    assert!(World::new(&game(), Arc::new(setup.clone()), &runtime).is_ok());
}

#[test]
fn turned_starts_get_turned_bases() {
    let text = format!(
        r#"(map: Builtin(name: "crossroads"), {BUILDINGS}, spawns: [
            (player: Each, kind: "factory", at: Start),
            (player: Each, kind: "turret", at: Start),
            (player: Each, kind: "turret", at: Near(place: Start, ahead: 9, right: -30)),
        ])"#
    );
    let setup = on("", &text).unwrap();
    for pair in points(&setup).chunks(2) {
        assert_eq!(pair[0] + pair[1], setup.map.size());
    }
}

const SCENARIO: &str = r#"spawns: [
    (group: "all", player: Each, kind: "tank", count: 2, at: Start),
    (player: 1, kind: "turret", at: Near(place: Site(0), ahead: 1)),
],
orders: [
    (group: "all", order: Move(to: Start())),
    (group: "all", order: Move(to: Centre)),
],
zones: [(at: Start(1))]"#;

#[test]
fn a_mistake_in_a_place_says_where_and_how_to_mend_it() {
    strip(SCENARIO).unwrap();
    for (old, new, line, cause) in [
        ("Each", "each", 2, "did you mean `Each`?"),
        ("Each", "\"Each\"", 2, "`Each` or `Neutral` without quotes"),
        ("Start)", "\"Start(0)\")", 2, "without quotes"),
        (
            "Start)",
            "Strat)",
            2,
            "place `Strat`; did you mean `Start`?",
        ),
        ("player: 1", "player: 2", 3, "there is no player 2"),
        ("Site(0)", "Site", 3, "from 0 to 15, as in `Site(0)`"),
        ("Site(0)", "Site(16)", 3, "from 0 to 15"),
        ("Site(0)", "Site(-1)", 3, "expected a whole number"),
        (
            "Site(0)",
            "(3, 4)",
            3,
            "expected `Start`, `Centre`, `Site` or `Named`",
        ),
        (
            "place: Site(0), ahead: 1",
            "Site(0), 1",
            3,
            "as in `(place: ...)`",
        ),
        ("ahead: 1", "ahead: 300", 3, "from -256 to 256"),
        (
            "player: 1",
            "count: 900",
            3,
            "no room for this within 64 units",
        ),
        ("player: 1", "count: 4000000000", 3, "more than 8192 spawns"),
        ("Centre", "Centre(1)", 7, "without a number"),
        (
            "Start(1)",
            "Start(2)",
            9,
            "`players` is 2, and they count from 0",
        ),
        ("Start(1)", "Start", 9, "say whose start, as in `Start(0)`"),
        ("zones", "players: 0, zones", 9, "players is 0"),
        // The setup's check finds these, after the lists have grown and changed their order.
        ("count: 2", "count: 2, spread: -1", 2, "spread is -1"),
        ("Centre", "(500, 1)", 7, "off the map"),
    ] {
        assert_refused(strip(&edit(SCENARIO, old, new)), "test.ron", line, cause);
    }
}

#[test]
fn a_crowd_without_room_is_traced_to_its_own_line() {
    let text = br#"(map: Open(width: 40, height: 14), spawns: [
        (player: Each, kind: "tank", count: 500, at: Start),
        (player: Each, kind: "tank", at: Start),
    ])"#;
    let scenario = Scenario::parse("full.ron", text, &game(), &catalogue()).unwrap();
    let runtime = Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap();
    let world = World::new(&game(), Arc::new(scenario.setup.clone()), &runtime);
    assert_eq!(scenario.explain(world.err().unwrap()).line(), Some(2));
}
