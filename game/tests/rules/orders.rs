//! The orders that move units, and their queues.

use phalanx_game::events::Fired;
use phalanx_game::orders::*;
use phalanx_game::{Agenda, Task, limits};
use phalanx_sim::{Fx, Vec2};

use crate::table::{SECOND, STANDING, Table, read, unit};

fn then(x: i32, y: i32) -> Move {
    Move::to(Vec2::int(x, y)).queued()
}

#[test]
fn stop_halts_a_march_on_the_spot_and_drops_the_queue() {
    let mut table = Table::new("", &[(0, "dummy", 10, 10)]);
    table.order(0, &[0], &Move::to(Vec2::int(90, 10)));
    table.order(0, &[0], &then(90, 50));
    table.pass(SECOND);
    let marching = table.body(0);
    assert!(marching.is_marching() && marching.position().x > Fx::int(15));
    table.order(0, &[0], &Stop::default());
    table.pass(SECOND);
    assert_eq!(
        (table.body(0).position(), table.get::<Agenda>(0)),
        (marching.position(), None)
    );
}

#[test]
fn a_refusal_says_why_and_changes_nothing() {
    let mut table = Table::new(
        "",
        &[
            (0, "dummy", 10, 10),
            (0, "hut", 20, 20),
            (1, "dummy", 100, 50),
            (0, "tank", 10, 30),
            (1, "balloon", 14, 30),
        ],
    );
    let to = Move::to(Vec2::int(50, 10));
    let attack = |target| Attack {
        target: unit(target),
        queue: false,
    };
    let refusals = [
        (
            table.try_order(0, &[0], &Move::to(Vec2::int(129, 10))),
            "to (129, 10) is off the map",
        ),
        (table.try_order(0, &[1], &to), "none of the units can move"),
        (
            table.try_order(0, &[2], &to),
            "none of the units is alive and the sender's",
        ),
        (
            table.try_order(0, &[3], &attack(2)),
            "the target is not in sight",
        ),
        (
            table.try_order(0, &[3], &attack(99)),
            "the target is not in sight",
        ),
        (
            table.try_order(0, &[3], &attack(4)),
            "none of the units can attack that target",
        ),
        (
            table.try_order(0, &[3], &attack(0)),
            "none of the units can attack that target",
        ),
        (
            table.try_order(0, &[0], &Produce::new("tank", 1)),
            "none of the units can produce that kind",
        ),
    ];
    for (outcome, reason) in refusals {
        assert!(
            outcome.as_ref().is_err_and(|error| error.contains(reason)),
            "{outcome:?}"
        );
    }
    assert!(table.world.bodies().all(|body| !body.is_marching()));
}

#[test]
fn queued_orders_are_done_in_turn() {
    let mut table = Table::new(
        STANDING,
        &[
            (0, "gunner", 10, 10),
            (1, "dummy", 40, 48),
            (0, "dummy", 45, 55),
        ],
    );
    table.order(0, &[0], &Move::to(Vec2::int(30, 10)));
    table.order(
        0,
        &[0],
        &Attack {
            target: unit(1),
            queue: true,
        },
    );
    table.order(0, &[0], &AttackMove::to(Vec2::int(10, 50)).queued());
    table.order(0, &[0], &Hold { queue: true });
    table.until(10, |table| table.is_at(0, 30, 10));
    assert_eq!(table.health(1), 1000);
    table.until(120, |table| table.health(1) == 0);
    table.until(20, |table| {
        table.is_at(0, 10, 50) && table.body(0).is_holding()
    });
    table.order(0, &[0], &then(10, 30));
    table.until(5, |table| {
        table.is_at(0, 10, 30) && table.get::<Agenda>(0).is_none()
    });
}

#[test]
fn a_queue_has_a_limit() {
    let mut table = Table::new("", &[(0, "dummy", 10, 10)]);
    (0..=limits::QUEUED_ORDERS).for_each(|_| table.order(0, &[0], &then(120, 10)));
    assert_eq!(
        table.try_order(0, &[0], &then(5, 5)).unwrap_err(),
        "a unit can't queue more than 32 orders"
    );
    assert_eq!(
        table.get::<Agenda>(0).unwrap().later.len(),
        limits::QUEUED_ORDERS
    );
}

#[test]
fn a_crowd_flows_through_its_waypoints_and_rests_at_the_last() {
    let mut table =
        Table::of(read(r#"spawns: [(kind: "dummy", count: 300, at: (15, 15))]"#).unwrap());
    let all: Vec<u64> = (0..300).collect();
    table.order(0, &all, &Move::to(Vec2::int(110, 15)));
    table.order(0, &all, &then(20, 48));
    let mut has_turned = [false; 300];
    table.until(45, |table| {
        all.iter().for_each(|&unit| {
            has_turned[unit as usize] |= table.body(unit).position().x > Fx::int(90)
        });
        table.world.view().read::<Agenda>().is_empty()
    });
    assert!(has_turned.iter().all(|&turned| turned));
    assert!(
        table
            .world
            .bodies()
            .all(|body| body.position().is_within(Fx::int(15), Vec2::int(20, 48)))
    );
}

#[test]
fn a_waypoint_is_not_passed_from_behind_a_wall() {
    let mut table = Table::walled(
        r#"kinds: {"dummy": (radius: 1)}"#,
        &[
            (0, "dummy", 58, 4),
            (0, "dummy", 58, 30),
            (0, "dummy", 58, 33),
        ],
        |x, y| x == 60 && y < 56,
    );
    table.order(
        0,
        &[0, 1, 2],
        &Move::to(Vec2::new(Fx::ratio(621, 10), Fx::int(4))),
    );
    table.order(0, &[0, 1, 2], &then(10, 4));
    table.until(40, |table| table.body(0).position().x > Fx::int(61));
}

#[test]
fn a_patrol_goes_round_its_points_and_fights_until_another_order_is_queued() {
    let mut table = Table::new(
        r#"kinds: {"dummy": (health: 20)}"#,
        &[(0, "gunner", 10, 10), (1, "dummy", 30, 44)],
    );
    table.order(0, &[0], &Patrol::to(Vec2::int(40, 10)));
    table.order(0, &[0], &Patrol::to(Vec2::int(40, 40)).queued());
    let passes = |table: &mut Table, x, y| {
        table.until(15, |table| {
            table
                .body(0)
                .position()
                .is_within(Fx::int(2), Vec2::int(x, y))
        })
    };
    for (x, y) in [(40, 10), (40, 40), (10, 10), (40, 10), (40, 40), (10, 10)] {
        passes(&mut table, x, y);
    }
    assert_eq!(table.health(1), 0);
    table.order(0, &[0], &then(100, 10));
    table.until(60, |table| {
        table.is_at(0, 100, 10) && table.get::<Agenda>(0).is_none()
    });
}

#[test]
fn move_ignores_enemies_and_attack_move_fights_them_and_goes_on() {
    let units = [(0, "gunner", 10, 10), (1, "dummy", 40, 18)];
    let mut table = Table::new(
        &format!(r#"{STANDING} kinds: {{"dummy": (health: 50)}}"#),
        &units,
    );
    table.order(0, &[0], &Move::to(Vec2::int(80, 10)));
    assert!(table.watch::<Fired>(15).is_empty() && table.is_at(0, 80, 10));
    table.order(0, &[0], &AttackMove::to(Vec2::int(10, 10)));
    assert_eq!(table.watch::<Fired>(25).len(), 5);
    assert!(table.health(1) == 0 && table.is_at(0, 10, 10));
}

#[test]
fn attack_passes_over_nearer_enemies_and_goes_round_a_wall() {
    let units = [
        (0, "gunner", 56, 10),
        (1, "dummy", 53, 10),
        (1, "dummy", 62, 10),
        (0, "dummy", 66, 10),
    ];
    let mut table = Table::walled("", &units, |x, y| x == 60 && y < 40);
    table.order(
        0,
        &[0],
        &Attack {
            target: unit(2),
            queue: false,
        },
    );
    table.until(20, |table| table.health(2) < 1000);
    assert!(table.health(1) == 1000 && table.body(0).position().x > Fx::int(60));
}

#[test]
fn a_target_that_gets_out_of_sight_is_sought_where_it_was() {
    let mut table = Table::new(
        r#"kinds: {"dummy": (speed: 20)}"#,
        &[(0, "gunner", 10, 10), (1, "dummy", 20, 10)],
    );
    table.order(
        0,
        &[0],
        &Attack {
            target: unit(1),
            queue: false,
        },
    );
    table.order(1, &[1], &Move::to(Vec2::int(120, 10)));
    table.until(2, |table| {
        matches!(table.get::<Agenda>(0).unwrap().current, Task::AttackMove(_))
    });
    table.pass(20 * SECOND);
    assert!(table.get::<Agenda>(0).is_none() && table.body(0).position().x < Fx::int(30));
}

#[test]
fn a_crowd_shoves_a_unit_that_has_stopped_and_flows_around_one_on_hold() {
    for (order, stays) in [("Stop", false), ("Hold", true)] {
        let fields = format!(
            r#"spawns: [(group: "post", kind: "dummy", at: (40, 10)), (group: "crowd", kind: "dummy", count: 100, at: (10, 10))],
            orders: [(group: "post", order: {order}), (group: "crowd", order: Move(to: (80, 10)))]"#
        );
        let mut table = Table::of(read(&fields).unwrap());
        table.pass(25 * SECOND);
        assert_eq!(table.body(0).position() == Vec2::int(40, 10), stays);
        assert!(
            table
                .world
                .bodies()
                .skip(1)
                .all(|body| body.position().is_within(Fx::int(10), Vec2::int(80, 10)))
        );
    }
}

#[test]
fn an_order_for_a_hundred_thousand_units_takes_a_few_bytes() {
    let order = AttackMove::to(Vec2::int(100, 100));
    assert!(
        phalanx_game::standard()
            .order((0..100_000).map(unit), &order)
            .len()
            < 24
    );
}

#[test]
fn attack_move_is_not_held_up_by_an_enemy_that_walls_keep_out_of_range() {
    let lake: fn(u32, u32) -> bool = |x, y| (40..70).contains(&x) && (12..40).contains(&y);
    let ridge: fn(u32, u32) -> bool = |x, y| x > 5 && (12..19).contains(&y);
    for is_wall in [lake, ridge] {
        let units = [(0, "infantry", 10, 10), (1, "balloon", 55, 20)];
        let mut table = Table::walled("", &units, is_wall);
        table.order(0, &[0], &AttackMove::to(Vec2::int(110, 10)));
        table.until(30, |table| table.is_at(0, 110, 10));
    }
}

#[test]
fn a_queued_attack_does_not_find_a_target_that_has_hidden_since() {
    for wait in 0..8 {
        let padding = vec![(0, "hut", 5, 60); wait];
        let units = [&padding[..], &[(0, "gunner", 10, 10), (1, "dummy", 22, 10)]].concat();
        let own = wait as u64;
        let target = wait as u64 + 1;
        let mut table = Table::new("", &units);
        table.order(0, &[own], &Move::to(Vec2::int(10, 40)));
        let attack = Attack {
            target: unit(target),
            queue: true,
        };
        table.order(0, &[own], &attack);
        table.order(1, &[target], &Move::to(Vec2::int(120, 10)));
        table.pass(15 * SECOND);
        assert!(table.is_at(own, 10, 40), "with the id {own}");
    }
}

#[test]
fn attack_move_breaks_through_a_building_that_keeps_an_armed_enemy_out_of_range() {
    let units = [
        (0, "infantry", 55, 10),
        (1, "factory", 60, 10),
        (1, "gunner", 65, 10),
    ];
    let mut table = Table::walled(r#"kinds: {"factory": (health: 50)}"#, &units, |x, y| {
        (58..62).contains(&x) && !(8..12).contains(&y)
    });
    table.order(1, &[2], &Hold::default());
    table.order(0, &[0], &AttackMove::to(Vec2::int(100, 10)));
    table.until(30, |table| table.is_at(0, 100, 10));
}

#[test]
fn attack_move_gives_up_an_enemy_beyond_a_gap_that_is_too_narrow() {
    let fields = r#"spawns: [(kind: "tank", at: (55.5, 10.5)), (player: 1, kind: "dummy", at: (55.5, 21.5))]"#;
    let mut setup = read(fields).unwrap();
    (6..128)
        .filter(|&x| x != 55)
        .for_each(|x| setup.map.block(x, 12));
    let mut table = Table::of(setup);
    table.order(0, &[0], &AttackMove::to(Vec2::int(100, 5)));
    table.until(30, |table| table.is_at(0, 100, 5));
}

#[test]
fn the_fastest_unit_does_not_run_through_one_on_hold() {
    let mut table = Table::new(
        r#"kinds: {"dummy": (radius: 4, speed: 120)}"#,
        &[(0, "dummy", 10, 32), (0, "dummy", 80, 32)],
    );
    table.order(0, &[1], &Hold::default());
    table.order(0, &[0], &Move::to(Vec2::int(120, 32)));
    for _ in 0..70 {
        table.pass(1);
        assert!(
            !table
                .body(0)
                .position()
                .is_within(Fx::int(2), Vec2::int(80, 32))
        );
    }
}

#[test]
fn a_queued_order_does_not_wait_for_a_chase_that_nobody_ordered() {
    let mut table = Table::new("", &[(0, "gunner", 10, 10), (1, "dummy", 20, 10)]);
    table.until(2, |table| table.body(0).is_marching());
    table.order(0, &[0], &then(10, 50));
    assert_eq!(table.get::<Agenda>(0), None);
    table.until(10, |table| table.is_at(0, 10, 50));
}
