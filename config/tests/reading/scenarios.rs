//! What a correct scenario turns into.

use std::fs;

use phalanx_config::{Catalogue, Scenario};
use phalanx_sim::setup::{Domain, Filter, Kind, Layers, Map, Obstacle, Setup, Spawn};
use phalanx_sim::{Fx, PlayerId, Tick, Vec2};

use crate::game::{Stop, catalogue, game};
use crate::{MAP, SCENARIO, assert_refused, edit, load, open, parse};

fn on_open_ground(fields: &str) -> Setup {
    parse(&format!("(map: Open(width: 64, height: 32), {fields})")).unwrap()
}

fn kind<'a>(setup: &'a Setup, name: &str) -> &'a Kind {
    setup.kinds.iter().find(|kind| kind.name == name).unwrap()
}

#[test]
fn the_sample_gives_its_obstacles_spawns_and_orders() {
    let setup = load(SCENARIO, MAP).unwrap();
    assert_eq!(setup.map.tile_size(), Fx::int(2));
    let obstacle = Obstacle {
        at: Vec2::new(Fx::ratio(19, 2), Fx::ratio(25, 4)),
        radius: Fx::ratio(3, 2),
    };
    assert_eq!(setup.obstacles, [obstacle]);
    let tank = setup.kind_named("tank").unwrap();
    let tanks = Spawn::new(PlayerId(1), tank, 3, Vec2::int(14, 5)).with_spread(Fx::int(2));
    assert_eq!(setup.spawns[1..], [tanks]);
    let orders = setup.orders.iter().map(|order| (order.tick, &order.spawns));
    assert!(orders.eq([(Tick(0), &vec![0]), (Tick(30), &vec![1])]));
}

#[test]
fn the_games_own_values_reach_the_setup() {
    let setup = load(SCENARIO, MAP).unwrap();
    let elsewhere = load(edit(SCENARIO, "(13, 3)", "(13, 4)"), MAP).unwrap();
    assert_ne!(elsewhere.orders[0].action, setup.orders[0].action);
    let tougher = load(edit(SCENARIO, "health: 20", "health: 21"), MAP).unwrap();
    assert_ne!(
        kind(&tougher, "runner").fields,
        kind(&setup, "runner").fields
    );
}

#[test]
fn only_the_map_is_required() {
    let text = b"(map: Open(width: 64, height: 32))";
    let game = game();
    let read = Scenario::parse("bare", text, &game, &Catalogue::default()).unwrap();
    assert_eq!(read.setup, Setup::new(Map::open(64, 32, Fx::ONE).unwrap()));
}

#[test]
fn the_numbers_at_the_top_are_read() {
    let setup = on_open_ground(
        "seed: 18446744073709551615, players: 4, tick_rate: 20, max_entities: 9_000",
    );
    assert_eq!(
        (
            setup.seed,
            setup.players,
            setup.tick_rate,
            setup.max_entities
        ),
        (u64::MAX, 4, 20, 9000)
    );
}

#[test]
fn a_spawn_is_one_unit_of_the_first_player_by_default() {
    let setup = on_open_ground(r#"spawns: [(kind: "tank", at: (3, 4))]"#);
    let spawn = setup.spawns[0];
    assert_eq!(
        (spawn.player, spawn.count, spawn.spread),
        (PlayerId(0), 1, None)
    );
}

#[test]
fn an_order_goes_to_every_spawn_of_its_group() {
    let setup = on_open_ground(
        r#"orders: [(group: "army", order: Stop)],
        spawns: [
            (group: "army", kind: "tank", at: (3, 4)),
            (kind: "tank", at: (9, 4)),
            (group: "army", kind: "infantry", at: (15, 4)),
        ]"#,
    );
    assert_eq!(setup.orders[0].spawns, [0, 2]);
    assert_eq!(setup.orders[0].tick, Tick(0));
}

#[test]
fn an_order_whose_fields_all_have_defaults_may_be_a_bare_name() {
    for (written, queue) in [
        ("Stop", false),
        ("Stop()", false),
        ("Stop(queue: true)", true),
    ] {
        let setup = load(edit(SCENARIO, "Stop", written), MAP).unwrap();
        assert_eq!(setup.orders[1].action, game().action(&Stop { queue }));
    }
}

#[test]
fn a_kind_needs_only_a_radius_and_a_speed() {
    let setup = on_open_ground(r#"kinds: { "runner": (radius: 0.5, speed: 6) }"#);
    let expected = Kind::new("runner", Fx::ratio(1, 2), Fx::int(6));
    assert_eq!(kind(&setup, "runner"), &expected);
}

#[test]
fn a_static_kind_needs_no_speed() {
    let setup = on_open_ground(r#"kinds: { "tower": (radius: 2, domain: Static) }"#);
    assert_eq!(kind(&setup, "tower").speed, Fx::ZERO);
}

#[test]
fn every_field_of_a_kind_is_read() {
    let setup = on_open_ground(
        r#"kinds: { "blimp": (
            radius: 3, speed: 1.5, mass: 20, domain: Air, hard: true,
            layers: (category: 2, mask: 0b110),
            flock: (radius: 8, separation: 1, alignment: 0.5, cohesion: 0.25),
        ) }"#,
    );
    let mut expected = Kind::new("blimp", Fx::int(3), Fx::ratio(3, 2));
    expected.mass = Fx::int(20);
    expected.domain = Domain::Air;
    expected.hard = true;
    expected.layers = Some(Filter {
        category: Layers(2),
        mask: Layers(6),
    });
    expected.flock.radius = Fx::int(8);
    expected.flock.separation = Fx::ONE;
    expected.flock.alignment = Fx::ratio(1, 2);
    expected.flock.cohesion = Fx::ratio(1, 4);
    assert_eq!(kind(&setup, "blimp"), &expected);
}

#[test]
fn a_built_in_kind_keeps_the_fields_that_a_scenario_does_not_change() {
    let mut expected = on_open_ground("");
    let tank = usize::from(expected.kind_named("tank").unwrap().0);
    expected.kinds[tank].speed = Fx::int(9);
    assert_eq!(on_open_ground(r#"kinds: { "tank": (speed: 9) }"#), expected);
}

#[test]
fn the_order_of_kinds_does_not_matter() {
    let a = r#""a": (radius: 1, speed: 2)"#;
    let z = r#""z": (radius: 3, speed: 4)"#;
    assert_eq!(
        on_open_ground(&format!("kinds: {{ {a}, {z} }}")),
        on_open_ground(&format!("kinds: {{ {z}, {a} }}"))
    );
}

#[test]
fn other_ways_to_write_a_value_mean_the_same() {
    let expected = load(SCENARIO, MAP);
    for (old, new) in [
        ("// A sample.\n(", "#![enable(implicit_some)]\nScenario("),
        ("tile_size: 2.0", "tile_size: 2"),
        ("speed: 6", "speed: 0.6e1"),
        (
            "speed: 6",
            "speed /* fast */ : /* very */ 6.0 // a second\n",
        ),
        ("spread: 2", "spread: Some(2)"),
        ("count: 4", "count: 4, spread: None"),
        ("group: \"right\",\n", "group: Some(r#\"right\"#),\n"),
        ("flock: (", "flock: Flock("),
        ("(at: (9.5", "Obstacle(at: (9.5"),
        ("Stop", "Stop()"),
        ("Move(to: (13, 3))", "Move (to: (13, 3,),)"),
    ] {
        assert_eq!(load(edit(SCENARIO, old, new), MAP), expected, "{new}");
    }
}

#[test]
fn where_the_map_comes_from_never_reaches_the_setup() {
    let expected = load(SCENARIO, MAP).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let scenario = folder.path().join("a.ron");
    let map = folder.path().join("maps/my é.map");
    fs::create_dir(map.parent().unwrap()).unwrap();
    fs::write(&map, MAP).unwrap();
    for path in [
        r#""maps/my é.map""#,
        r#""maps\\my é.map""#,
        &format!("{map:?}"),
    ] {
        fs::write(&scenario, edit(SCENARIO, "\"yard.map\"", path)).unwrap();
        assert_eq!(open(&scenario).unwrap().setup, expected, "{path}");
    }

    let text = edit(
        SCENARIO,
        "File(path: \"yard.map\"",
        "Builtin(name: \"yard\"",
    );
    let catalogue = catalogue().with_map("yard", MAP);
    let read = Scenario::parse("a", text.as_bytes(), &game(), &catalogue);
    assert_eq!(read.unwrap().setup, expected);
}

#[test]
fn a_scenario_given_as_text_cannot_read_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let map = folder.path().join("yard.map");
    fs::write(&map, MAP).unwrap();
    let text = format!("(map: File(path: {map:?}))");
    assert_refused(parse(&text), "test.ron", 1, "only a scenario in a file");
}
