//! Targets, ranges, cooldowns, leashes and damage.

use phalanx_game::events::{Died, Fired};
use phalanx_game::orders::*;
use phalanx_sim::{Fx, Vec2};

use crate::table::{SECOND, STANDING, Table, read, unit};

#[test]
fn a_weapon_keeps_its_cooldown_and_a_new_order_does_not_reset_it() {
    let mut table = Table::new(STANDING, &[(0, "gunner", 10, 10), (1, "dummy", 16, 10)]);
    let ticks: Vec<u32> = table.watch::<Fired>(3).iter().map(|shot| shot.0).collect();
    assert_eq!((ticks, table.health(1)), (vec![1, 31, 61], 970));
    table.pass(1);
    (0..29).for_each(|_| {
        table.order(
            0,
            &[0],
            &Attack {
                target: unit(1),
                queue: false,
            },
        )
    });
    assert_eq!(table.health(1), 960);
}

#[test]
fn range_is_from_outline_to_outline_and_a_unit_on_hold_does_not_chase() {
    for (x, shots) in [(17, 1), (18, 0)] {
        let mut table = Table::new("", &[(0, "gunner", 10, 10), (1, "dummy", x, 10)]);
        table.order(0, &[0], &Hold::default());
        table.pass(SECOND - 1);
        assert_eq!(
            (table.health(1), table.body(0).position()),
            (1000 - 10 * shots, Vec2::int(10, 10))
        );
    }
}

#[test]
fn a_weapon_hits_only_enemies_on_its_layers() {
    for (targets, hurt) in [("Ground", 1), ("Air", 2), ("Building", 3)] {
        let fields = format!(
            r#"players: 3, teams: [[0, 2]], kinds: {{"gunner": (weapon: (targets: [{targets}]))}}"#
        );
        let units = [
            (0, "gunner", 10, 10),
            (1, "dummy", 15, 10),
            (1, "balloon", 10, 15),
            (1, "hut", 4, 10),
            (2, "dummy", 10, 8),
        ];
        let mut table = Table::new(&fields, &units);
        table.pass(3 * SECOND);
        assert_eq!(
            (1..5)
                .filter(|&other| table.health(other) < 1000)
                .collect::<Vec<_>>(),
            [hurt]
        );
    }
}

#[test]
fn an_armed_enemy_comes_before_a_nearer_harmless_one() {
    let mut table = Table::new(
        "",
        &[
            (0, "gunner", 10, 10),
            (1, "hut", 14, 10),
            (1, "gunner", 4, 10),
        ],
    );
    table.pass(1);
    assert_eq!((table.health(1), table.health(2)), (1000, 20));
}

#[test]
fn a_guard_goes_for_what_is_within_its_aggro_and_returns_to_its_post() {
    for (x, health) in [(21, 0), (22, 20)] {
        let mut table = Table::new(
            r#"kinds: {"dummy": (health: 20)}"#,
            &[(0, "gunner", 10, 10), (1, "dummy", x, 10)],
        );
        table.pass(6 * SECOND);
        assert!(
            table.health(1) == health && table.is_at(0, 10, 10) && !table.body(0).is_marching()
        );
    }
}

#[test]
fn a_chase_ends_at_the_leash() {
    let slow = r#"kinds: {"dummy": (speed: 3)}"#;
    let mut table = Table::new(slow, &[(0, "gunner", 10, 10), (1, "dummy", 18, 10)]);
    table.order(1, &[1], &Move::to(Vec2::int(120, 10)));
    let mut farthest = Fx::ZERO;
    table.until(20, |table| {
        farthest = farthest.max(table.body(0).position().x);
        farthest > Fx::int(15) && table.is_at(0, 10, 10)
    });
    assert!((Fx::int(18)..Fx::int(23)).contains(&farthest), "{farthest}");

    let mut table = Table::new(slow, &[(0, "gunner", 10, 10), (1, "dummy", 18, 10)]);
    table.order(1, &[1], &Move::to(Vec2::int(120, 10)));
    table.order(0, &[0], &AttackMove::to(Vec2::int(10, 60)));
    table.until(20, |table| table.is_at(0, 10, 60));
}

#[test]
fn a_unit_that_is_hit_from_beyond_its_aggro_strikes_back() {
    let fields =
        r#"kinds: {"gunner": (health: 999, sight: 20), "tank": (sight: 20, weapon: (range: 15))}"#;
    let mut table = Table::new(fields, &[(0, "gunner", 10, 10), (1, "tank", 25, 10)]);
    table.until(5, |table| table.health(1) < 600);
}

#[test]
fn artillery_needs_a_spotter_of_its_team_and_cannot_hit_what_is_too_near() {
    let fields = "players: 3, teams: [[0, 2]]";
    for (spotter, enemy, fires) in [(60, 28, false), (38, 28, true), (38, 14, false)] {
        let mut table = Table::new(
            fields,
            &[
                (0, "artillery", 10, 10),
                (1, "dummy", enemy, 10),
                (2, "dummy", spotter, 10),
            ],
        );
        assert_eq!(table.watch::<Fired>(3).len(), usize::from(fires));
    }
}

#[test]
fn nobody_shoots_through_a_wall_or_a_rock_but_finds_the_enemy_in_plain_view() {
    let units = [
        (0, "gunner", 58, 10),
        (1, "dummy", 62, 10),
        (1, "dummy", 52, 10),
    ];
    let mut table = Table::walled("", &units, |x, _| x == 60);
    table.pass(SECOND);
    assert_eq!((table.health(1), table.health(2)), (1000, 990));
    let mut table = Table::new("obstacles: [(at: (60, 10), radius: 1)]", &units);
    table.pass(SECOND);
    assert_eq!((table.health(2), table.health(3)), (1000, 990));
}

#[test]
fn a_turret_fires_without_moving_and_an_aircraft_over_walls() {
    let units = [
        (0, "turret", 50, 10),
        (1, "dummy", 42, 10),
        (0, "aircraft", 58, 40),
        (1, "dummy", 63, 40),
    ];
    let mut table = Table::walled("", &units, |x, _| x == 60);
    table.pass(SECOND);
    assert_eq!([table.health(1), table.health(3)], [940, 970]);
    assert_eq!(table.body(0).position(), Vec2::int(50, 10));
}

#[test]
fn aircraft_fly_straight_over_everything_and_keep_apart() {
    let fields = r#"spawns: [(kind: "aircraft", count: 30, at: (10, 30), spread: 0), (kind: "factory", at: (100, 30)), (kind: "dummy", at: (96, 30))]"#;
    let mut setup = read(fields).unwrap();
    (0..64).for_each(|y| setup.map.block(60, y));
    let mut table = Table::of(setup);
    table.order(
        0,
        &(0..30).collect::<Vec<_>>(),
        &Move::to(Vec2::int(100, 30)),
    );
    table.pass(15 * SECOND);
    let wing: Vec<Vec2> = (0..30).map(|unit| table.body(unit).position()).collect();
    assert!(
        wing.iter()
            .all(|at| at.is_within(Fx::int(9), Vec2::int(100, 30)))
    );
    assert!(wing.iter().all(|at| {
        wing.iter()
            .filter(|other| other.is_within(Fx::ONE, *at))
            .count()
            == 1
    }));
    assert_eq!(table.body(31).position(), Vec2::int(96, 30));
}

#[test]
fn equals_that_meet_die_on_the_same_tick_whatever_their_ids() {
    for (kind, padding, apart) in (0..20).flat_map(|n| {
        [
            ("gunner", n, 5),
            ("gunner", n, 9),
            ("gunner", n, 30 + n),
            ("tank", n, 40),
        ]
    }) {
        let mut units = vec![(0, kind, 20, 10)];
        units.extend((0..padding).map(|n| (0, "dummy", 10 + 2 * n, 60)));
        units.push((1, kind, 20 + apart, 10));
        let mut table = Table::new("", &units);
        let other = padding as u64 + 1;
        if apart > 10 {
            table.order(0, &[0], &AttackMove::to(Vec2::int(100, 10)));
            table.order(1, &[other], &AttackMove::to(Vec2::int(2, 10)));
        }
        table.until(60, |table| !table.events::<Died>().is_empty());
        assert_eq!(
            table.events::<Died>().len(),
            2,
            "{kind}s {apart} apart, with {padding} between their ids"
        );
    }
}

#[test]
fn all_who_hit_a_unit_in_its_last_tick_score_its_cost_once() {
    let units = [
        (0, "gunner", 15, 10),
        (0, "gunner", 15, 12),
        (1, "gunner", 25, 10),
        (2, "dummy", 20, 10),
    ];
    let mut table = Table::new(
        r#"players: 3, teams: [[0, 1]], kinds: {"dummy": (health: 5)}"#,
        &units,
    );
    table.pass(1);
    let [died] = table.events::<Died>() else {
        panic!("one died")
    };
    assert_eq!((died.unit, died.at), (unit(3), Vec2::int(20, 10)));
    assert_eq!(
        [0, 1, 2].map(|player| (table.account(player).score, table.account(player).units)),
        [(7, 2), (7, 1), (0, 0)]
    );
}

#[test]
fn those_behind_do_not_shove_a_firing_line_into_the_enemy() {
    let fields = r#"kinds: {"hut": (radius: 8, health: 999999)},
        spawns: [(player: 1, kind: "hut", at: (80, 32)), (group: "all", kind: "gunner", count: 400, at: (30, 32))],
        orders: [(group: "all", order: AttackMove(to: (120, 32)))]"#;
    let mut table = Table::of(read(fields).unwrap());
    table.pass(30 * SECOND);
    let gunners = || table.world.bodies().skip(1);
    assert!(gunners().all(|body| !body.position().is_within(Fx::int(11), Vec2::int(80, 32))));
    assert!(gunners().filter(|body| body.is_holding()).count() > 40);
}

#[test]
fn artillery_steps_up_to_a_wall_to_shoot_over_it() {
    let units = [
        (0, "artillery", 50, 10),
        (1, "dummy", 75, 10),
        (0, "dummy", 80, 10),
    ];
    let mut table = Table::walled("", &units, |x, y| x == 60 && y < 60);
    table.until(3, |table| table.health(1) < 1000);
    assert!(table.is_at(0, 54, 10), "{}", table.body(0).position());
}

#[test]
fn a_unit_that_is_told_to_hold_fires_in_that_tick() {
    for ticks in 1..9 {
        let mut table = Table::new("", &[(0, "gunner", 10, 10), (1, "dummy", 12, 15)]);
        table.order(0, &[0], &Move::to(Vec2::int(100, 10)));
        table.pass(ticks);
        table.order(0, &[0], &Hold::default());
        assert_eq!(table.health(1), 990);
    }
}
