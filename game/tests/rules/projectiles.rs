//! Shots in flight, and splash.

use phalanx_game::Projectile;
use phalanx_game::events::{Burst, Fired};
use phalanx_game::orders::*;
use phalanx_sim::{Fx, Vec2};

use crate::table::{SECOND, STANDING, Table, unit};

/// A gunner that sees and shoots far and seldom, with more of its weapon's fields, and more kinds.
fn cannon(weapon: &str, kinds: &str) -> String {
    format!(
        r#"kinds: {{"gunner": (sight: 99, weapon: (damage: 100, range: 90, cooldown: 99, {weapon})), {kinds}}},"#
    )
}

fn attack(target: u64) -> Attack {
    Attack {
        target: unit(target),
        queue: false,
    }
}

#[test]
fn a_projectile_takes_its_time_and_outlives_its_gunner() {
    let mut table = Table::new(
        &cannon("speed: 10", ""),
        &[(0, "gunner", 10, 10), (1, "dummy", 30, 10)],
    );
    table.pass(1);
    table.order(0, &[], &Resign::default());
    let tick = table.until(3, |table| table.health(1) == 900);
    assert!((58..=61).contains(&tick), "{tick}");
    assert!(table.world.view().read::<Projectile>().is_empty());
}

#[test]
fn the_fastest_shot_is_stopped_by_the_thinnest_enemy_or_a_building_but_passes_friends() {
    let kinds = r#""gnat": (radius: 0.05, speed: 1, health: 1000)"#;
    for (player, kind, healths) in [
        (1, "gnat", [1000, 900]),
        (1, "hut", [1000, 900]),
        (0, "hut", [900, 1000]),
        (0, "dummy", [900, 1000]),
        (1, "balloon", [900, 1000]),
    ] {
        let mut table = Table::new(
            &cannon("speed: 1024", kinds),
            &[
                (0, "gunner", 10, 10),
                (1, "dummy", 90, 10),
                (player, kind, 31, 10),
            ],
        );
        table.order(0, &[0], &attack(1));
        table.pass(SECOND);
        assert_eq!(
            [table.health(1), table.health(2)],
            healths,
            "player {player}'s {kind}"
        );
    }
}

#[test]
fn a_small_fast_unit_cannot_leap_over_a_shot() {
    for start in 100..112 {
        let kinds = r#""gnat": (radius: 0.1, speed: 120, health: 1000)"#;
        let mut table = Table::new(
            &cannon("speed: 3", kinds),
            &[
                (0, "gunner", 10, 10),
                (1, "dummy", 90, 10),
                (1, "gnat", start, 10),
            ],
        );
        table.order(0, &[0], &attack(1));
        table.order(1, &[1], &Move::to(Vec2::int(90, 50)));
        table.pass(SECOND);
        table.order(1, &[2], &Move::to(Vec2::int(11, 10)));
        table.pass(2 * SECOND);
        assert_eq!(table.health(2), 900, "from {start}");
    }
}

#[test]
fn a_shot_that_leads_its_target_bursts_on_a_wall_in_the_way() {
    let units = [(0, "gunner", 10, 10), (1, "dummy", 50, 10)];
    for (is_wall, health) in [
        ((|_, _| false) as fn(u32, u32) -> bool, 900),
        (|x, y| x == 40 && y > 17, 1000),
    ] {
        let mut table = Table::walled(&cannon("speed: 30", ""), &units, is_wall);
        table.order(0, &[0], &Move::to(Vec2::int(10, 16)));
        table.order(1, &[1], &Move::to(Vec2::int(50, 60)));
        table.pass(24);
        table.order(0, &[0], &Hold::default());
        let bursts = table.watch::<Burst>(3);
        assert_eq!((bursts.len(), table.health(1)), (1, health));
        assert_eq!(bursts[0].1.at.x <= Fx::int(41), health == 1000);
    }
}

#[test]
fn a_lobbed_shot_flies_over_walls_and_units() {
    let units = [
        (0, "gunner", 10, 10),
        (1, "dummy", 50, 10),
        (1, "hut", 20, 10),
        (0, "balloon", 50, 18),
    ];
    let mut table = Table::walled(&cannon("speed: 30, lobbed: true", ""), &units, |x, _| {
        x == 30
    });
    table.order(0, &[0], &attack(1));
    assert!(table.watch::<Fired>(3).is_empty());
    assert_eq!([table.health(1), table.health(2)], [900, 1000]);
}

#[test]
fn splash_falls_off_and_spares_the_air_and_unless_told_its_own_team() {
    for (friendly_fire, friend) in [(false, 1000), (true, 915)] {
        let weapon = format!(
            "speed: 30, lobbed: true, splash: 5, falloff: 0.5, friendly_fire: {friendly_fire}, targets: [Ground, Air]"
        );
        let units = [
            (0, "gunner", 10, 10),
            (1, "dummy", 50, 10),
            (1, "dummy", 50, 13),
            (1, "dummy", 55, 10),
            (1, "dummy", 44, 10),
            (1, "balloon", 50, 10),
            (0, "dummy", 50, 8),
        ];
        let mut table = Table::new(&cannon(&weapon, ""), &units);
        table.order(0, &[0], &attack(1));
        table.pass(2 * SECOND);
        assert_eq!(
            [1, 2, 3, 4, 5, 6].map(|other| table.health(other)),
            [900, 925, 945, 1000, 1000, friend]
        );
    }
}

#[test]
fn an_aircraft_shoots_over_a_building_at_what_is_behind_it() {
    for (kind, x) in [("dummy", 17), ("hut", 18)] {
        let units = [
            (0, "aircraft", 10, 10),
            (1, kind, x, 10),
            (1, "hut", 13, 10),
        ];
        let mut table = Table::new("", &units);
        table.order(0, &[0], &attack(1));
        table.pass(25);
        assert_eq!([table.health(1), table.health(2)], [970, 1000], "{kind}");
    }
}

#[test]
fn a_turret_wastes_no_shots_on_one_behind_a_building_that_it_cannot_hurt() {
    let units = [
        (0, "turret", 10, 10),
        (1, "hut", 14, 10),
        (1, "dummy", 19, 10),
        (1, "dummy", 10, 20),
    ];
    let mut table = Table::new(STANDING, &units);
    table.pass(SECOND);
    assert_eq!([1, 2, 3].map(|unit| table.health(unit)), [1000, 1000, 940]);
}
