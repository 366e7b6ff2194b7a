//! Where new units and builders end up, what blocks a site, and cancelling.

use phalanx_game::events::{Abandoned, Built};
use phalanx_game::orders::*;
use phalanx_game::{Agenda, Factory};
use phalanx_sim::{Fx, Vec2};

use crate::table::{SECOND, Table};

const RICH: &str = r#"economy: (funds: 9000),
    kinds: {"post": (radius: 1, domain: Static, cost: 40, build_time: 5), "engineer": (builds: ["post", "factory"])}"#;

fn build(kind: &str, x: i32, y: i32) -> Build {
    Build {
        kind: kind.into(),
        at: Vec2::int(x, y),
        queue: true,
    }
}

#[test]
fn a_factorys_units_leave_by_a_side_that_leads_somewhere() {
    // The factory plugs the mouth of a yard, which faces the rally point.
    let is_wall = |x, y| {
        (x == 60 && (26..34).contains(&y)) || (49..=60).contains(&x) && [26, 33].contains(&y)
    };
    for (kind, rally) in [
        ("infantry", (90, 30)),
        ("tank", (90, 30)),
        ("infantry", (57, 30)),
    ] {
        let mut table = Table::walled(RICH, &[(0, "factory", 50, 30)], is_wall);
        let to = Vec2::int(rally.0, rally.1);
        table.order(0, &[0], &Rally { to, queue: false });
        table.order(0, &[0], &Produce::new(kind, 1));
        table.until(7, |table| !table.events::<Built>().is_empty());
        table.until(20, |table| table.is_at(1, rally.0, rally.1));
    }
}

#[test]
fn a_builder_steps_out_of_a_dead_end_before_it_closes_that() {
    let is_wall =
        |x, y| x == 40 && (28..32).contains(&y) || (40..=50).contains(&x) && [28, 31].contains(&y);
    let mut table = Table::walled(RICH, &[(0, "engineer", 43, 30)], is_wall);
    table.order(0, &[0], &build("post", 49, 30));
    table.order(0, &[0], &Move::to(Vec2::int(70, 30)).queued());
    table.until(15, |table| table.is_at(0, 70, 30));
    assert_eq!(table.account(0).buildings, 1);
}

#[test]
fn a_builder_ends_outside_a_ring_that_it_builds_around_itself() {
    let mut table = Table::new(RICH, &[(0, "engineer", 60, 30)]);
    let ring = [
        (58, 28),
        (60, 28),
        (62, 28),
        (62, 30),
        (62, 32),
        (60, 32),
        (58, 32),
        (58, 30),
    ];
    for (x, y) in ring {
        table.order(0, &[0], &build("post", x, y));
    }
    table.order(0, &[0], &Move::to(Vec2::int(80, 30)).queued());
    table.until(30, |table| table.is_at(0, 80, 30));
    assert_eq!(table.account(0).buildings, 8);
}

#[test]
fn an_enemy_on_the_ground_blocks_a_site() {
    for (player, kind, is_blocked) in [
        (1, "dummy", true),
        (1, "balloon", false),
        (0, "dummy", false),
    ] {
        let mut table = Table::new(RICH, &[(0, "engineer", 40, 30), (player, kind, 51, 30)]);
        table.order(0, &[0], &build("factory", 50, 30));
        assert_eq!(
            table.watch::<Abandoned>(3).len(),
            usize::from(is_blocked),
            "{kind}"
        );
        assert_eq!(table.account(0).funds, if is_blocked { 9000 } else { 8500 });
        assert_eq!(table.get::<Agenda>(0), None);
    }
}

#[test]
fn a_site_is_cancelled_for_its_cost_and_a_finished_building_is_not() {
    let mut table = Table::new(RICH, &[(0, "engineer", 40, 30), (0, "hut", 20, 20)]);
    table.order(0, &[0], &build("post", 42, 30));
    assert_eq!(table.account(0).funds, 8960);
    assert!(
        table
            .try_order(0, &[0, 1], &CancelSite)
            .unwrap_err()
            .contains("building site")
    );
    table.order(0, &[0, 1, 2], &CancelSite);
    let account = table.account(0);
    assert_eq!(
        (account.funds, account.buildings, table.health(2)),
        (9000, 1, 0)
    );
    assert!(
        table
            .body(1)
            .position()
            .is_within(Fx::ZERO, Vec2::int(20, 20))
    );
}

#[test]
fn any_item_of_a_queue_is_cancelled_for_its_cost() {
    let mut table = Table::new(RICH, &[(0, "factory", 50, 30)]);
    for kind in ["tank", "infantry", "artillery", "engineer"] {
        table.order(0, &[0], &Produce::new(kind, 1));
    }
    let item = |index, kind: &str| CancelItem {
        index,
        kind: kind.into(),
    };
    let queue = |table: &Table| {
        let names = &table.world.setup().kinds;
        let queue = table.get::<Factory>(0).unwrap().queue;
        Vec::from_iter(
            queue
                .iter()
                .map(|kind| names[usize::from(kind.0)].name.clone()),
        )
    };
    table.order(0, &[0], &item(1, "infantry"));
    assert_eq!(queue(&table), ["tank", "artillery", "engineer"]);
    // The player saw the queue before it moved up.
    table.order(0, &[0], &item(2, "artillery"));
    assert!(table.try_order(0, &[0], &item(0, "engineer")).is_err());
    table.pass(5 * SECOND);
    table.order(0, &[0], &item(0, "tank"));
    assert_eq!(
        (table.account(0).funds, table.account(0).queued),
        (9000 - 75, 1)
    );
    assert_eq!(
        table.watch::<Built>(2),
        [],
        "the next starts from the beginning"
    );
    assert_eq!(table.watch::<Built>(2).len(), 1);
}

#[test]
fn a_door_that_a_unit_just_fits_makes_a_side_open() {
    // The factory parts a large closed yard from a small one with a door.
    let is_wall = |x: u32, y: u32| {
        let is_rim = (30..=60).contains(&x) && [26, 33].contains(&y);
        is_rim || (26..34).contains(&y) && (x == 30 || x == 60 && !(29..31).contains(&y))
    };
    let mut table = Table::walled(RICH, &[(0, "factory", 52, 30)], is_wall);
    let to = Vec2::int(90, 30);
    table.order(0, &[0], &Rally { to, queue: false });
    table.order(0, &[0], &Produce::new("tank", 1));
    table.pass(7 * SECOND);
    table.until(20, |table| table.is_at(1, 90, 30));
}
