//! How attackers get to where they can shoot, and when they give up.

use phalanx_game::events::{Fired, Hit};
use phalanx_game::orders::*;
use phalanx_game::{Agenda, Task};
use phalanx_sim::{Fx, Vec2};

use crate::table::{SECOND, Table, attack, unit};

const MELEE: &str =
    r#""pike": (radius: 0.4, speed: 7, weapon: (damage: 5, range: 0.2, cooldown: 0.7))"#;

fn open(fields: &str) -> Table {
    Table::drawn(fields, |_, _| false)
}

#[test]
fn tanks_fan_out_round_the_corner_of_a_wall() {
    for row in [26, 30, 36] {
        let fields = format!(
            r#"kinds: {{"balloon": (sight: 30), "factory": (health: 99999)}},
            spawns: [(player: 1, kind: "factory", at: (65, 32)), (kind: "balloon", at: (75, 32)),
                (group: "a", kind: "tank", count: 8, at: (54, {row}))],
            orders: [(group: "a", order: Attack(target: 0))]"#
        );
        let mut table = Table::drawn(&fields, |x, y| x == 60 && (24..40).contains(&y));
        assert!(table.shooters(15) >= 7, "from row {row}");
    }
}

#[test]
fn melee_units_surround_a_large_target_and_the_rest_stand_still() {
    for order in ["Attack(target: 0)", "AttackMove(to: (90, 32))"] {
        let mut table = open(&format!(
            r#"kinds: {{{MELEE}, "hut": (radius: 3, health: 999999)}},
            spawns: [(player: 1, kind: "hut", at: (60, 32)), (group: "a", kind: "pike", count: 40, at: (49, 32))],
            orders: [(group: "a", order: {order})]"#
        ));
        // 27 would fit side by side, but they leave gaps that are too narrow for another.
        assert!(table.shooters(9) >= 22, "{order}");
        table.pass(15 * SECOND);
        assert!(
            table.world.bodies().skip(1).all(|it| it.is_holding()),
            "{order}"
        );
    }
}

#[test]
fn the_rear_of_an_army_widens_its_firing_line() {
    let mut table = open(
        r#"kinds: {"gunner": (health: 999999)},
        spawns: [(group: "a", kind: "gunner", count: 100, at: (50, 32)),
            (group: "b", player: 1, kind: "gunner", count: 100, at: (70, 32))],
        orders: [(group: "a", order: AttackMove(to: (70, 32))), (group: "b", order: AttackMove(to: (50, 32)))]"#,
    );
    assert!(table.shooters(8) >= 75);
}

#[test]
fn a_faster_unit_keeps_hitting_one_that_flees() {
    for (speed, least) in [(1, 20), (4, 9)] {
        let fields = format!(r#"kinds: {{{MELEE}, "dummy": (speed: {speed})}}"#);
        let mut table = Table::new(&fields, &[(0, "pike", 4, 30), (1, "dummy", 9, 30)]);
        table.order(1, &[1], &Move::to(Vec2::int(126, 30)));
        table.order(0, &[0], &attack(1));
        let hits = table.watch::<Hit>(17).len();
        assert!(hits >= least, "{hits} hits at speed {speed}");
    }
}

#[test]
fn a_gun_backs_out_of_its_least_range_even_with_a_wall_behind_it() {
    let walls: [fn(u32, u32) -> bool; 2] = [|_, _| false, |x, _| x == 47];
    for is_wall in walls {
        let units = [(0, "artillery", 50, 30), (1, "hut", 54, 30)];
        let mut table = Table::walled("", &units, is_wall);
        table.order(0, &[0], &attack(1));
        table.until(6, |table| table.health(1) < 1000);
    }
}

#[test]
fn an_attack_on_a_building_goes_on_when_the_spotter_leaves() {
    let units = [
        (0, "artillery", 20, 30),
        (1, "hut", 42, 30),
        (0, "dummy", 34, 30),
    ];
    let mut table = Table::new("", &units);
    table.order(0, &[0], &attack(1));
    table.order(0, &[2], &Move::to(Vec2::int(2, 2)));
    table.until(70, |table| table.health(1) == 0);
}

#[test]
fn an_attacker_learns_that_an_unseen_building_is_gone_only_by_looking() {
    let units = [
        (0, "gunner", 4, 30),
        (1, "hut", 100, 30),
        (0, "dummy", 90, 30),
        (2, "tank", 100, 60),
    ];
    let mut table = Table::new(r#"players: 3, kinds: {"hut": (health: 10)}"#, &units);
    table.order(0, &[0], &attack(1));
    table.order(0, &[2], &Move::to(Vec2::int(60, 2)));
    table.order(2, &[3], &AttackMove::to(Vec2::int(100, 36)));
    table.until(8, |table| table.health(1) == 0);
    table.pass(SECOND);
    assert_eq!(
        table.get::<Agenda>(0).unwrap().current,
        Task::Attack(unit(1))
    );
    table.until(15, |table| table.get::<Agenda>(0).is_none());
}

#[test]
fn an_attack_that_cannot_be_carried_out_ends_and_the_queue_goes_on() {
    let units = [
        (0, "gunner", 40, 30),
        (1, "hut", 64, 30),
        (0, "balloon", 64, 34),
    ];
    let mut table = Table::walled("", &units, |x, _| x == 60);
    table.order(0, &[0], &attack(1));
    table.order(0, &[0], &Move::to(Vec2::int(30, 10)).queued());
    table.until(15, |table| table.is_at(0, 30, 10));

    let units = [(0, "turret", 40, 30), (1, "dummy", 53, 30)];
    let mut table = Table::new("", &units);
    table.order(0, &[0], &attack(1));
    assert_eq!(table.get::<Agenda>(0), None);
}

#[test]
fn a_queued_attack_wakes_a_unit_that_has_no_enemy_near() {
    let units = [
        (0, "gunner", 10, 30),
        (1, "hut", 110, 30),
        (0, "dummy", 100, 30),
    ];
    let mut table = Table::new("", &units);
    table.order(0, &[0], &Move::to(Vec2::int(10, 20)));
    table.order(
        0,
        &[0],
        &Attack {
            queue: true,
            ..attack(1)
        },
    );
    table.until(25, |table| table.health(1) < 1000);
}

#[test]
fn an_attack_move_finishes_a_fight_before_anybody_walks_on() {
    for row in [27, 32, 35] {
        let mut table = open(&format!(
            r#"spawns: [(player: 1, kind: "tank", count: 6, at: (60, 32)), (group: "a", kind: "infantry", count: 40, at: (30, {row}))],
            orders: [(group: "a", order: AttackMove(to: (110, 32)))]"#
        ));
        table.until(60, |table| {
            assert!(table.world.bodies().all(|it| it.position().x < Fx::int(80)));
            (0..6).all(|tank| table.health(tank) == 0)
        });
        table.until(20, |table| {
            table
                .world
                .bodies()
                .all(|it| it.position().x > Fx::int(100))
        });
    }
}

#[test]
fn those_who_wait_long_behind_a_fight_in_a_corridor_still_march_on_after_it() {
    let fields = r#"kinds: {"hut": (health: 5000)},
        spawns: [(player: 1, kind: "hut", at: (80, 32)), (group: "a", kind: "gunner", count: 150, at: (20, 32))],
        orders: [(group: "a", order: AttackMove(to: (115, 32)))]"#;
    let mut table = Table::drawn(fields, |x, y| {
        (40..90).contains(&x) && !(29..35).contains(&y)
    });
    table.until(200, |table| table.health(0) == 0);
    table.until(60, |table| {
        table.world.bodies().all(|it| it.position().x > Fx::int(95))
    });
}

/// Tanks that attack-move to a point behind a wall, whose only gate is far from their straight way.
fn before_gate(buildings: &[(u16, i32)], to: (i32, i32)) -> Table {
    let hut =
        |&(player, x): &(u16, i32)| format!(r#"(player: {player}, kind: "hut", at: ({x}, 56)),"#);
    let huts: String = buildings.iter().map(hut).collect();
    let fields = format!(
        r#"players: 2, kinds: {{"hut": (health: 300), "balloon": (sight: 30)}},
        spawns: [(group: "a", kind: "tank", count: 4, at: (40, 8)), (kind: "balloon", at: (60, 50)), {huts}],
        orders: [(group: "a", order: AttackMove(to: {to:?}))]"#
    );
    Table::drawn(&fields, |x, y| {
        (54..66).contains(&x) && !(54..58).contains(&y)
    })
}

#[test]
fn an_attack_move_breaks_through_the_enemy_buildings_that_seal_its_way() {
    for buildings in [&[(1, 56)][..], &[(1, 56), (1, 60), (1, 64)]] {
        let mut table = before_gate(buildings, (90, 8));
        table.until(70, |table| {
            (0..4).all(|tank| {
                table
                    .body(tank)
                    .position()
                    .is_within(Fx::int(5), Vec2::int(90, 8))
            })
        });
    }
}

#[test]
fn an_attack_move_breaks_through_to_a_building_that_stands_on_its_point() {
    let mut table = before_gate(&[(1, 56), (1, 100)], (100, 56));
    table.until(60, |table| table.health(6) == 0);
}

#[test]
fn an_attack_move_leaves_buildings_alone_if_destroying_them_would_not_help() {
    let mut table = before_gate(&[(1, 56), (0, 62)], (90, 8));
    assert_eq!(table.watch::<Fired>(20), []);
    assert!((0..4).all(|tank| table.get::<Agenda>(tank).is_none()));
}

#[test]
fn nobody_waits_for_good_behind_allies_that_are_not_firing() {
    let post = |row| format!(r#"(group: "line", kind: "gunner", at: (50, {row})),"#);
    let line: String = (20..45).map(post).collect();
    for order in ["Attack(target: 0)", "AttackMove(to: (90, 32))"] {
        let mut table = open(&format!(
            r#"kinds: {{"hut": (radius: 0.5, health: 30)}},
            spawns: [(player: 1, kind: "hut", at: (58.3, 32)), (group: "a", kind: "gunner", count: 3, at: (42, 32)), {line}],
            orders: [(group: "line", order: Hold), (group: "a", order: {order})]"#
        ));
        table.until(40, |table| {
            table.health(0) == 0 || table.body(1).position().x > Fx::int(80)
        });
    }
}

#[test]
fn an_attack_on_a_target_that_standing_enemies_enclose_ends() {
    let ring = [
        (-1, -1),
        (0, -1),
        (1, -1),
        (1, 0),
        (1, 1),
        (0, 1),
        (-1, 1),
        (-1, 0),
    ];
    let mut units = vec![(0, "pike", 52, 30), (1, "dummy", 60, 30)];
    units.extend(ring.map(|(x, y)| (1, "dummy", 60 + x, 30 + y)));
    let mut table = Table::new(&format!("kinds: {{{MELEE}}}"), &units);
    table.order(1, &Vec::from_iter(1..10), &Hold::default());
    table.order(0, &[0], &attack(1));
    table.order(0, &[0], &Move::to(Vec2::int(30, 10)).queued());
    table.until(60, |table| table.is_at(0, 30, 10));
}

#[test]
fn a_gun_that_is_walled_in_within_its_least_range_gives_up_its_attack_move() {
    let ring = [
        (-4, -4),
        (0, -4),
        (4, -4),
        (4, 0),
        (4, 4),
        (0, 4),
        (-4, 4),
        (-4, 0),
    ];
    let mut units = vec![(0, "artillery", 60, 30)];
    units.extend(ring.map(|(x, y)| (1, "hut", 60 + x, 30 + y)));
    let mut table = Table::new(r#"kinds: {"artillery": (weapon: (min_range: 9))}"#, &units);
    table.order(0, &[0], &AttackMove::to(Vec2::int(100, 30)));
    table.order(0, &[0], &Hold { queue: true });
    table.until(20, |table| table.body(0).is_holding());
}

#[test]
fn the_rear_of_an_attack_move_closes_up_behind_a_fight_and_seeks_no_other_crossing() {
    let fields = r#"kinds: {"infantry": (health: 999999)},
        spawns: [(group: "a", kind: "infantry", count: 400, at: (30, 14)),
            (group: "b", player: 1, kind: "infantry", count: 40, at: (70, 14))],
        orders: [(group: "a", order: AttackMove(to: (110, 14))), (group: "b", order: Hold)]"#;
    fn is_crossing(y: u32) -> bool {
        (10..18).contains(&y) || (54..62).contains(&y)
    }
    let mut table = Table::drawn(fields, |x, y| (50..66).contains(&x) && !is_crossing(y));
    table.pass(30 * SECOND);
    let strays = table
        .world
        .bodies()
        .filter(|it| it.position().y > Fx::int(36));
    assert_eq!(strays.count(), 0);
}

#[test]
fn attackers_pass_through_slow_allies_who_march_at_their_full_speed() {
    let mut table = open(
        r#"kinds: {"porter": (radius: 0.5, speed: 2), "dummy": (health: 999999)},
        spawns: [(group: "target", player: 1, kind: "dummy", at: (60, 30)),
            (group: "slow", kind: "porter", count: 120, at: (50, 30)), (kind: "balloon", at: (64, 30)),
            (group: "a", kind: "infantry", count: 12, at: (36, 30))],
        orders: [(group: "target", order: Hold), (group: "slow", order: Move(to: (125, 30))),
            (tick: 10, group: "a", order: Attack(target: 0))]"#,
    );
    assert!(table.shooters(7) >= 10);
}

#[test]
fn a_fight_elsewhere_keeps_no_attack_move_from_going_round_a_held_door() {
    let fields = r#"kinds: {"hut": (health: 999999)},
        spawns: [(group: "a", kind: "infantry", count: 20, at: (40, 30)),
            (group: "a", kind: "infantry", at: (10, 5)), (player: 1, kind: "hut", at: (16, 5)),
            (group: "plug", kind: "dummy", at: (60, 29.5)), (group: "plug", kind: "dummy", at: (60, 30.5))],
        orders: [(group: "plug", order: Hold), (group: "a", order: AttackMove(to: (100, 30)))]"#;
    fn is_door(y: u32) -> bool {
        (29..31).contains(&y) || (44..50).contains(&y)
    }
    let mut table = Table::drawn(fields, |x, y| (59..61).contains(&x) && !is_door(y));
    let is_through = |table: &Table, unit| table.body(unit).position().x > Fx::int(62);
    table.until(15, |table| (0..20).all(|unit| is_through(table, unit)));
    assert!(table.body(20).is_holding());
}
