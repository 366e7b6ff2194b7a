//! Income, factories, the unit cap and construction.

use phalanx_game::events::{Abandoned, Built, Fired};
use phalanx_game::orders::*;
use phalanx_game::{Construction, Factory, limits};
use phalanx_sim::{Fx, Vec2};

use crate::table::{SECOND, Table, read};

const RICH: &str = "economy: (funds: 10000),";

fn build(kind: &str, x: i32, y: i32, queue: bool) -> Build {
    Build {
        kind: kind.into(),
        at: Vec2::int(x, y),
        queue,
    }
}

fn kinds_built(table: &mut Table, seconds: u32) -> Vec<(u32, String)> {
    let built = table.watch::<Built>(seconds);
    built
        .iter()
        .map(|(tick, built)| {
            (
                *tick,
                table.world.setup().kinds[usize::from(built.kind.0)]
                    .name
                    .clone(),
            )
        })
        .collect()
}

#[test]
fn income_comes_each_second_from_the_scenario_and_from_buildings() {
    let mut table = Table::new(
        "economy: (funds: 100, income: 5)",
        &[(0, "refinery", 10, 10)],
    );
    table.pass(3 * SECOND);
    assert_eq!([table.account(0).funds, table.account(1).funds], [139, 115]);
}

#[test]
fn a_factory_makes_its_queue_in_order_and_an_urgent_unit_comes_next() {
    let mut table = Table::new(RICH, &[(0, "factory", 10, 10)]);
    table.order(0, &[0], &Produce::new("infantry", 2));
    table.order(
        0,
        &[0],
        &Produce {
            queue: false,
            ..Produce::new("tank", 1)
        },
    );
    assert_eq!((table.account(0).funds, table.account(0).queued), (9650, 3));
    assert_eq!(
        kinds_built(&mut table, 12),
        [
            (60, "infantry".into()),
            (240, "tank".into()),
            (300, "infantry".into())
        ]
    );
    assert_eq!((table.account(0).units, table.account(0).queued), (4, 0));
}

#[test]
fn units_are_shared_out_among_the_shortest_queues() {
    let mut table = Table::new(RICH, &[(0, "factory", 10, 10), (0, "factory", 30, 10)]);
    table.order(0, &[0], &Produce::new("tank", 3));
    table.order(0, &[0, 1], &Produce::new("tank", 5));
    assert_eq!(
        [0, 1].map(|unit| table.get::<Factory>(unit).unwrap().queue.len()),
        [4, 4]
    );
}

#[test]
fn production_is_refused_whole_without_funds_or_room() {
    let cases = [
        ("funds: 140", 3, "that costs 150, and the funds are 140"),
        (
            "funds: 999, unit_cap: 3",
            3,
            "that would pass the unit cap of 3",
        ),
        (
            "funds: 9999",
            limits::QUEUED_UNITS as u16 + 1,
            "a factory can't queue more than 32 units",
        ),
    ];
    for (economy, count, reason) in cases {
        let mut table = Table::new(&format!("economy: ({economy})"), &[(0, "factory", 10, 10)]);
        let before = table.account(0);
        assert_eq!(
            table
                .try_order(0, &[0], &Produce::new("infantry", count))
                .unwrap_err(),
            reason
        );
        assert_eq!(table.account(0), before);
        table.order(0, &[0], &Produce::new("infantry", count - 1));
        assert!(
            table
                .try_order(0, &[0], &Produce::new("infantry", 1))
                .is_err()
        );
    }
}

#[test]
fn cancelling_or_losing_the_factory_pays_the_queue_back() {
    let fields = format!(r#"{RICH} kinds: {{"factory": (health: 25)}}"#);
    let mut table = Table::new(&fields, &[(0, "factory", 10, 10), (1, "gunner", 18, 10)]);
    table.order(0, &[0], &Produce::new("tank", 3));
    table.order(0, &[0], &Cancel);
    assert_eq!((table.account(0).funds, table.account(0).queued), (9500, 2));
    table.until(5, |table| table.health(0) == 0);
    assert_eq!(
        (table.account(0).funds, table.account(0).queued),
        (10_000, 0)
    );
}

#[test]
fn a_full_world_keeps_the_unit_in_its_factory() {
    let mut table = Table::new(
        &format!("{RICH} max_entities: 2"),
        &[(0, "factory", 10, 10), (1, "dummy", 99, 10)],
    );
    table.order(0, &[0], &Produce::new("infantry", 1));
    (0..5 * SECOND).for_each(|_| table.world.step(&[]));
    assert_eq!(table.account(0).queued, 1);
    table.world.step(&[phalanx_sim::Input::Order {
        player: phalanx_sim::PlayerId(1),
        bytes: &table.world.game().order([], &Resign::default()),
    }]);
    assert_eq!(kinds_built(&mut table, 1).len(), 1);
}

#[test]
fn new_units_leave_on_the_factorys_side_of_a_wall_and_follow_the_rally() {
    let mut table = Table::walled(RICH, &[(0, "factory", 57, 10)], |x, y| x == 60 && y < 40);
    table.order(
        0,
        &[0],
        &Rally {
            to: Vec2::int(80, 10),
            queue: false,
        },
    );
    table.order(
        0,
        &[0],
        &Rally {
            to: Vec2::int(100, 50),
            queue: true,
        },
    );
    table.order(0, &[0], &Produce::new("tank", 1));
    table.until(7, |table| !table.events::<Built>().is_empty());
    let at = table.body(1).position();
    assert!(
        at.x < Fx::int(60) && !at.is_within(Fx::ratio(39, 10), Vec2::int(57, 10)),
        "{at}"
    );
    table.until(30, |table| {
        table
            .body(1)
            .position()
            .is_within(Fx::int(3), Vec2::int(80, 10))
    });
    table.until(15, |table| table.is_at(1, 100, 50));
}

#[test]
fn a_building_is_paid_at_its_site_and_works_once_finished() {
    let mut table = Table::new(
        RICH,
        &[
            (0, "engineer", 10, 10),
            (0, "engineer", 100, 50),
            (1, "dummy", 40, 18),
        ],
    );
    table.order(0, &[0, 1], &build("turret", 40, 10, false));
    table.order(0, &[0], &build("refinery", 20, 30, true));
    assert!(table.account(0).funds == 10_000 && !table.body(1).is_marching());
    let begun = table.until(6, |table| table.get::<Construction>(3).is_some());
    assert_eq!(
        (
            table.account(0).funds,
            table.account(0).buildings,
            table.health(3)
        ),
        (9800, 1, 225)
    );
    assert!(table.watch::<Fired>(7).is_empty());
    assert_eq!(
        kinds_built(&mut table, 2),
        [(begun + 8 * SECOND - 1, "turret".into())]
    );
    assert!(table.health(3) == 900 && table.health(2) < 1000);
    table.until(20, |table| table.account(0).funds == 9508);
}

#[test]
fn a_site_must_be_free_and_a_queued_builder_waits_for_funds() {
    let units = [(0, "engineer", 10, 10), (0, "hut", 20, 20)];
    let mut table = Table::walled("economy: (income: 50)", &units, |x, y| (x, y) == (30, 10));
    let refusals = [
        (
            build("turret", 31, 10, true),
            "there is no room for that kind at (31, 10)",
        ),
        (
            build("turret", 1, 10, true),
            "there is no room for that kind at (1, 10)",
        ),
        (
            build("turret", 23, 20, true),
            "something stands on the site",
        ),
        (
            build("tank", 14, 10, true),
            "none of the units can build that kind",
        ),
        (build("tower", 14, 10, true), "there is no kind \"tower\""),
        (
            build("turret", 14, 10, false),
            "that costs 200, and the funds are 0",
        ),
    ];
    for (order, reason) in refusals {
        assert_eq!(table.try_order(0, &[0], &order).unwrap_err(), reason);
    }
    table.order(0, &[0], &build("turret", 14, 10, true));
    assert_eq!(
        table.until(9, |table| table.account(0).buildings == 2),
        4 * SECOND
    );
}

#[test]
fn a_site_that_turns_out_taken_or_walled_off_is_abandoned_unpaid() {
    for x in [50, 100] {
        let mut table = Table::walled(
            RICH,
            &[(0, "engineer", 10, 10), (1, "hut", 50, 10)],
            |x, _| x == 80,
        );
        table.order(0, &[0], &build("turret", x, 10, false));
        assert_eq!(
            (table.watch::<Abandoned>(25).len(), table.account(0).funds),
            (1, 10_000)
        );
    }
}

#[test]
fn two_builders_in_one_tick_neither_share_a_site_nor_pass_the_cap() {
    for (economy, second) in [("funds: 999", 11), ("funds: 999, unit_cap: 3", 14)] {
        let mut table = Table::new(
            &format!("economy: ({economy})"),
            &[(0, "engineer", 7, 10), (0, "engineer", 14, 13)],
        );
        let orders = [(0, 10), (1, second)].map(|(unit, x)| {
            table
                .world
                .game()
                .order([crate::table::unit(unit)], &build("turret", x, 10, false))
        });
        table.order(0, &[1], &Move::to(Vec2::int(13, 12)));
        table.pass(SECOND);
        table.step(&orders.each_ref().map(|bytes| phalanx_sim::Input::Order {
            player: phalanx_sim::PlayerId(0),
            bytes,
        }));
        assert_eq!(
            (table.world.outcomes(), table.account(0).buildings),
            (&[Ok(()), Ok(())][..], 1)
        );
    }
}

#[test]
fn paths_go_round_new_buildings_and_through_where_one_fell() {
    let units = [
        (0, "engineer", 54, 10),
        (0, "dummy", 20, 10),
        (1, "gunner", 120, 10),
    ];
    let fields = format!(r#"{RICH} kinds: {{"refinery": (health: 10)}}"#);
    let mut table = Table::walled(&fields, &units, |x, y| {
        x == 60 && !(8..13).contains(&y) && y < 58
    });
    table.order(
        0,
        &[0],
        &Build {
            at: Vec2::new(Fx::ratio(121, 2), Fx::ratio(21, 2)),
            ..build("refinery", 0, 0, false)
        },
    );
    table.order(0, &[0], &Move::to(Vec2::int(5, 40)).queued());
    table.order(0, &[1], &Move::to(Vec2::int(80, 40)));
    table.until(20, |table| table.body(1).position().y > Fx::int(57));
    table.order(0, &[1], &Move::to(Vec2::int(20, 10)));
    table.order(1, &[2], &AttackMove::to(Vec2::int(66, 10)));
    table.until(20, |table| table.account(0).buildings == 0);
    table.order(1, &[2], &Move::to(Vec2::int(50, 10)));
    table.until(4, |table| table.is_at(2, 50, 10));
}

#[test]
fn a_scenario_produces_one_unit_at_the_end_of_the_queue_and_is_refused_nonsense() {
    let orders = |order: &str| {
        let spawn = r#"(group: "g", player: 0, kind: "factory", at: (10, 10))"#;
        let order = format!(r#"(tick: 0, group: "g", order: {order})"#);
        read(&format!("spawns: [{spawn}], orders: [{order}]")).map(|setup| setup.orders)
    };
    assert_eq!(
        orders(r#"Produce(kind: "tank")"#).unwrap(),
        orders(r#"Produce(kind: "tank", count: 1, queue: true)"#).unwrap()
    );
    for (order, cause) in [
        (r#"Produce(kind: "tank", count: 0)"#, "at least 1"),
        ("Rally(to: (500, 10))", "off the map"),
    ] {
        assert!(orders(order).unwrap_err().contains(cause), "{order}");
    }
}

#[test]
fn the_nearest_builder_goes() {
    let builders = [(0, "engineer", 10, 10), (0, "engineer", 80, 10)];
    let mut table = Table::new(RICH, &builders);
    table.order(0, &[0, 1], &build("turret", 100, 30, false));
    table.pass(SECOND);
    assert!(!table.body(0).is_marching() && table.body(1).is_marching());
}
