//! Which enemy a unit picks, and the shots that it saves.

use phalanx_game::events::{Fired, Hit};
use phalanx_game::orders::*;
use phalanx_game::{Construction, Stance};
use phalanx_sim::Vec2;

use crate::table::{SECOND, Table, read, unit};

fn targets_of(table: &mut Table, number: u64, seconds: u32) -> Vec<u64> {
    let shots = table.watch::<Fired>(seconds).into_iter().map(|it| it.1);
    let own = shots.filter(|shot| shot.unit == unit(number));
    own.map(|shot| shot.target.id()).collect()
}

#[test]
fn an_enemy_that_can_hit_a_unit_comes_before_a_nearer_one_that_cannot() {
    let units = [
        (0, "aircraft", 20, 20),
        (1, "tank", 23, 20),
        (1, "infantry", 20, 26),
    ];
    assert_eq!(targets_of(&mut Table::new("", &units), 0, 2), [2, 2]);
}

#[test]
fn an_enemy_that_hits_a_unit_comes_before_one_that_only_could() {
    let fields = r#"kinds: {"gunner": (health: 999), "infantry": (health: 999)}"#;
    let units = [
        (0, "gunner", 20, 20),
        (1, "infantry", 23, 20),
        (1, "infantry", 20, 26),
    ];
    let mut table = Table::new(fields, &units);
    let stance = Stance::HoldFire;
    table.order(1, &[1], &SetStance { stance });
    assert_eq!(
        table
            .events::<Fired>()
            .iter()
            .find(|it| it.unit == unit(0))
            .unwrap()
            .target,
        unit(1)
    );
    assert_eq!(targets_of(&mut table, 0, 3), [2, 2, 2]);
}

#[test]
fn a_turret_that_is_not_finished_is_no_threat() {
    let fields = r#"economy: (funds: 999), kinds: {"engineer": (health: 999)}"#;
    let mut table = Table::new(fields, &[(0, "gunner", 20, 20), (1, "engineer", 23, 20)]);
    let turret = Build {
        kind: "turret".into(),
        at: Vec2::int(25, 20),
        queue: false,
    };
    table.order(1, &[1], &turret);
    table.order(1, &[1], &Hold::default());
    assert!(table.get::<Construction>(2).is_some());
    assert_eq!(targets_of(&mut table, 0, 3), [1, 1, 1]);
}

#[test]
fn no_shot_is_fired_at_a_unit_that_others_will_kill() {
    for speed in ["", "speed: 6,", "speed: 6, lobbed: true,"] {
        let fields = format!(
            r#"kinds: {{"hut": (radius: 0.4, health: 20), "gunner": (weapon: ({speed} damage: 10))}}"#
        );
        let mut units = Vec::from_iter((0..6).map(|row| (0, "gunner", 20, 18 + row)));
        units.extend([(1, "hut", 24, 20), (1, "hut", 25, 18), (1, "hut", 25, 23)]);
        let mut table = Table::new(&fields, &units);
        assert_eq!(table.watch::<Fired>(3).len(), 6, "{speed}");
        assert_eq!([6, 7, 8].map(|hut| table.health(hut)), [0; 3], "{speed}");
    }
}

#[test]
fn a_ticks_splash_is_one_hit_for_each_victim_and_attacking_player() {
    let fields = r#"kinds: {"gunner": (health: 99999, weapon: (damage: 1, splash: 4, falloff: 0, friendly_fire: true))},
        spawns: [(player: Each, kind: "gunner", count: 100, at: (64, 32), spread: 0)], players: 2"#;
    let mut table = Table::of(read(fields).unwrap());
    table.pass(1);
    assert_eq!(table.events::<Fired>().len(), 200);
    assert!(table.events::<Hit>().len() <= 200 + 200 * 2);
    assert!((0..200).all(|number| table.health(number) == 99999 - 200));
}

#[test]
fn a_unit_that_has_long_been_alone_fires_in_the_tick_that_an_enemy_comes_in_range() {
    for (x, y, wait) in [(10, 10, 0), (62, 30, 3), (70, 60, 5), (100, 5, 6)] {
        let fields = r#"kinds: {"balloon": (speed: 20), "infantry": (weapon: (range: 6))}"#;
        let from = if x > 64 { 1 } else { 127 };
        let mut table = Table::new(fields, &[(0, "infantry", x, y), (1, "balloon", from, 32)]);
        table.order(0, &[0], &Hold::default());
        table.pass(2 * SECOND + wait);
        table.order(1, &[1], &Move::to(Vec2::int(x, y)));
        table.until(10, |table| {
            let [own, other] = [0, 1].map(|number| table.body(number).position());
            own.is_within(phalanx_sim::Fx::int(7), other)
        });
        assert_eq!(table.health(1), 990, "at ({x}, {y})");
    }
}
