//! Weapons, factories and builders on ground that is not plain.

use phalanx_game::events::Built;
use phalanx_game::orders::*;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Fx, Vec2};

use crate::alterations::Spell;
use crate::table::{SECOND, Table, read, spawns, unit};

const FIELDS: &str = r#"
    economy: (funds: 10000),
    terrain: {
        "forest": (speed: {"land": 0.5}, blocks: [Sight]),
        "fence": (speed: {}, blocks: [Shots]),
        "hill": (speed: {"land": 1}, height: 1),
    },
    kinds: {
        "ship": (radius: 0.6, speed: 6, moves: "boat", build_time: 1),
        "factory": (produces: ["ship"]),
    },"#;

/// Ground, but for one terrain in these columns.
fn striped(units: &[(u16, &str, i32, i32)], terrain: &str, columns: [u32; 2]) -> Setup {
    let mut setup = read(&(spawns(units) + FIELDS)).unwrap();
    let [ground, terrain] = ["ground", terrain].map(|it| setup.map.terrain_named(it).unwrap());
    let is_stripe = |column| (columns[0]..columns[1]).contains(&column);
    setup
        .map
        .fill(|column, _| if is_stripe(column) { terrain } else { ground });
    setup
}

#[test]
fn a_weapon_fires_over_water_and_through_nothing_that_blocks_shots_or_sight() {
    let cases = [
        ("ground", true),
        ("water", true),
        ("rock", false),
        ("fence", false),
        ("forest", false),
        ("hill", false),
    ];
    for (terrain, is_hit) in cases {
        let units = [(0, "gunner", 10, 10), (1, "dummy", 16, 10)];
        let mut table = Table::of(striped(&units, terrain, [12, 14]));
        table.order(0, &[0], &Hold::default());
        table.pass(2 * SECOND);
        assert_eq!(table.health(1) < 1000, is_hit, "{terrain}");
    }
}

#[test]
fn a_spotter_lets_a_gunner_fire_through_a_forest() {
    let units = [
        (0, "gunner", 10, 10),
        (1, "dummy", 16, 10),
        (0, "balloon", 10, 14),
    ];
    let mut table = Table::of(striped(&units, "forest", [12, 14]));
    table.order(0, &[0], &Hold::default());
    table.pass(2 * SECOND);
    assert!(table.health(1) < 1000);
}

#[test]
fn a_gunner_on_a_hill_fires_down_unseen() {
    let units = [(0, "gunner", 10, 10), (1, "gunner", 16, 10)];
    let mut table = Table::of(striped(&units, "hill", [0, 13]));
    table.order(1, &[1], &Hold::default());
    table.until(5, |table| table.health(1) == 0);
    assert_eq!(table.health(0), 30);
}

#[test]
fn a_gunner_attacks_a_ship_from_the_shore() {
    let units = [
        (0, "gunner", 10, 10),
        (1, "ship", 34, 10),
        (0, "balloon", 30, 20),
    ];
    let mut table = Table::of(striped(&units, "water", [30, 50]));
    let full = table.health(1);
    let attack = Attack {
        target: unit(1),
        queue: false,
    };
    table.order(0, &[0], &attack);
    table.until(6, |table| table.health(1) < full);
}

#[test]
fn a_factory_on_the_shore_launches_its_ship_into_the_water() {
    let mut table = Table::of(striped(&[(0, "factory", 21, 20)], "water", [24, 50]));
    table.order(0, &[0], &Produce::new("ship", 1));
    assert_eq!(table.watch::<Built>(3).len(), 1);
    let map = table.world.view().terrain();
    assert_eq!(
        Some(map.terrain_at(table.body(1).position())),
        map.terrain_named("water")
    );
}

#[test]
fn a_factory_far_from_water_makes_no_ship() {
    let mut table = Table::of(striped(&[(0, "factory", 20, 20)], "water", [40, 50]));
    let refusal = table.try_order(0, &[0], &Produce::new("ship", 1));
    assert_eq!(
        refusal.unwrap_err(),
        "no factory has ground for that kind beside it"
    );
}

#[test]
fn a_building_may_stand_where_rock_was_cleared_and_not_where_ground_was_flooded() {
    let setup = striped(&[(0, "engineer", 10, 10)], "rock", [14, 20]);
    let mut table = Table::playing(&Spell::game(), setup);
    let turret = Build {
        kind: "turret".into(),
        at: Vec2::int(16, 10),
        queue: false,
    };
    let fill = |terrain: &str| Spell::Fill {
        around: turret.at,
        reach: Fx::int(2),
        terrain: terrain.into(),
    };
    let no_room = Err("there is no room for that kind at (16, 10)".to_owned());
    assert_eq!(table.try_order(0, &[0], &turret), no_room);

    table.order(0, &[0], &fill("water"));
    table.pass(SECOND);
    assert_eq!(table.try_order(0, &[0], &turret), no_room);

    table.order(0, &[0], &fill("ground"));
    table.pass(SECOND);
    table.order(0, &[0], &turret);
    table.until(5, |table| table.account(0).buildings == 1);
}
