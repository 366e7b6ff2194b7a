//! Zones, teams and the ways in which a match ends.

use phalanx_game::TeamId;
use phalanx_game::events::{Captured, Eliminated};
use phalanx_game::orders::*;
use phalanx_sim::Vec2;

use crate::table::{SECOND, STANDING, Table};

const ZONE: &str = "zones: [(at: (50, 30), radius: 5, capture_time: 2, income: 3, score: 4)],";

/// The tick of the verdict, its winners and its reason.
fn result(table: &mut Table) -> (u32, Vec<u16>, String) {
    let tick = table.until(60, |table| table.world.verdict().is_some());
    let verdict = table.world.verdict().unwrap();
    (
        tick,
        verdict.winners.iter().map(|player| player.0).collect(),
        verdict.reason,
    )
}

#[test]
fn a_team_alone_in_a_zone_takes_it_and_all_its_players_gain() {
    let units = [
        (0, "dummy", 50, 30),
        (2, "dummy", 52, 30),
        (1, "balloon", 50, 30),
        (1, "hut", 46, 30),
    ];
    let mut table = Table::new(&format!("{ZONE} players: 3, teams: [[2, 0]]"), &units);
    let captures = table.watch::<Captured>(4);
    assert_eq!(
        captures
            .iter()
            .map(|(tick, taken)| (*tick, taken.zone, taken.team))
            .collect::<Vec<_>>(),
        [(60, 0, TeamId(0))]
    );
    assert_eq!(
        [0, 1, 2].map(|player| (table.account(player).funds, table.account(player).score)),
        [(6, 8), (0, 0), (6, 8)]
    );
}

#[test]
fn a_contested_zone_is_not_taken_and_a_held_one_stays_when_left() {
    let mut table = Table::new(ZONE, &[(0, "dummy", 50, 30), (1, "dummy", 52, 30)]);
    assert!(table.watch::<Captured>(4).is_empty());
    table.order(0, &[0], &Move::to(Vec2::int(10, 30)));
    assert_eq!(table.watch::<Captured>(4)[0].1.team, TeamId(1));
    table.order(1, &[1], &Move::to(Vec2::int(100, 30)));
    table.pass(3 * SECOND);
    let score = table.account(1).score;
    table.order(0, &[0], &Move::to(Vec2::int(50, 30)));
    assert_eq!(table.watch::<Captured>(10)[0].1.team, TeamId(0));
    assert!(table.account(1).score > score);
}

#[test]
fn a_zone_is_no_obstacle_to_walking_shooting_or_building() {
    let mut table = Table::new(
        &format!("{ZONE} economy: (funds: 200)"),
        &[
            (0, "engineer", 30, 30),
            (0, "tank", 45, 28),
            (1, "dummy", 54, 28),
        ],
    );
    table.order(
        0,
        &[0],
        &Build {
            kind: "turret".into(),
            at: Vec2::int(50, 32),
            queue: false,
        },
    );
    table.until(4, |table| {
        table.account(0).buildings == 1 && table.health(2) < 1000
    });
}

#[test]
fn holding_enough_zones_for_long_enough_wins() {
    let fields = format!("{ZONE} victory: (zones: 1, hold_time: 10)");
    let mut table = Table::new(&fields, &[(1, "dummy", 50, 30), (0, "dummy", 30, 30)]);
    assert_eq!(result(&mut table), (12 * SECOND, vec![1], "zones".into()));

    let mut table = Table::new(&fields, &[(1, "dummy", 50, 30), (0, "dummy", 30, 30)]);
    table.pass(3 * SECOND);
    table.order(1, &[0], &Move::to(Vec2::int(100, 30)));
    table.order(0, &[1], &Move::to(Vec2::int(50, 30)));
    let (tick, winners, _) = result(&mut table);
    assert!(tick > 17 * SECOND && winners == [0]);
}

#[test]
fn at_the_time_limit_the_highest_score_wins_and_a_tie_is_a_draw() {
    let fields = format!("{ZONE} victory: (time_limit: 5)");
    let mut table = Table::new(&fields, &[(1, "dummy", 50, 30)]);
    assert_eq!(result(&mut table), (5 * SECOND, vec![1], "score".into()));
    assert_eq!(table.world.verdict().unwrap().scores, [0, 12]);
    assert_eq!(
        result(&mut Table::new(&fields, &[])),
        (5 * SECOND, vec![], "score".into())
    );
}

#[test]
fn the_last_team_standing_wins_with_its_fallen_and_mutual_death_is_a_draw() {
    let fields = r#"players: 3, teams: [[0, 2]], victory: (elimination: Units), kinds: {"dummy": (health: 25)}"#;
    let fields = &format!("{STANDING} {fields}");
    let mut table = Table::new(fields, &[(0, "gunner", 10, 10), (1, "dummy", 15, 10)]);
    assert_eq!(result(&mut table), (62, vec![0, 2], "elimination".into()));
    let mut table = Table::new(fields, &[(0, "gunner", 10, 10), (1, "gunner", 15, 10)]);
    assert_eq!(result(&mut table), (62, vec![], "elimination".into()));
}

#[test]
fn a_player_without_buildings_is_out_and_loses_its_units() {
    let units = [
        (0, "gunner", 10, 10),
        (0, "hut", 5, 50),
        (1, "hut", 15, 10),
        (1, "dummy", 100, 10),
    ];
    let mut table = Table::new(
        r#"victory: (elimination: Buildings), kinds: {"hut": (health: 10)}"#,
        &units,
    );
    assert_eq!(result(&mut table), (2, vec![0], "elimination".into()));
    assert!(table.events::<Eliminated>().len() == 1 && table.health(3) == 0);
}

#[test]
fn to_forfeit_is_to_resign() {
    let units = [(0, "dummy", 10, 10), (1, "dummy", 100, 10)];
    let mut table = Table::new("victory: (time_limit: 999)", &units);
    let player = phalanx_sim::PlayerId(0);
    table.step(&[phalanx_sim::Input::Forfeit { player }]);
    let (_, winners, reason) = result(&mut table);
    assert_eq!((winners, reason), (vec![1], "resignation".into()));
}

#[test]
fn a_diff_names_the_entities_components_and_resources_that_an_order_has_changed() {
    let units = [(0, "dummy", 10, 10), (1, "dummy", 100, 10)];
    let [mut left, mut right] = [(); 2].map(|()| Table::new("", &units));
    assert_eq!(left.world.diff(&right.world, 9), []);
    right.order(1, &[], &Resign::default());
    for _ in 0..2 {
        right.step(&[]);
    }
    while left.world.tick() < right.world.tick() {
        left.step(&[]);
    }
    let found = left.world.diff(&right.world, 99);
    let first = (
        found[0].entity.map(|unit| unit.id()),
        found[0].field.as_str(),
    );
    assert_eq!(
        (first, found[0].right.to_string()),
        ((Some(1), "alive"), "false".into())
    );
    for part in ["accounts.", "engine.allocator."] {
        let is_there = |one: &phalanx_sim::Divergence| one.field.starts_with(part);
        assert!(found.iter().any(is_there), "{found:?}");
    }
    assert_eq!(right.world.diff(&left.world, 1)[0].entity, found[0].entity);
    let bytes = right.world.snapshot().encode();
    assert_eq!(left.world.diff_snapshot(&bytes, 2).unwrap(), found[..2]);
}

#[test]
fn resigning_ends_a_match_that_can_be_won_and_may_be_queued() {
    let units = [(0, "dummy", 10, 10), (1, "dummy", 100, 10)];
    let mut table = Table::new("victory: (time_limit: 999)", &units);
    table.order(0, &[0], &Move::to(Vec2::int(28, 10)));
    table.order(0, &[0], &Resign { queue: true });
    let (tick, winners, reason) = result(&mut table);
    assert_eq!(
        (tick > 3 * SECOND, winners, reason),
        (true, vec![1], "resignation".into())
    );

    let mut table = Table::new("", &units);
    table.order(0, &[], &Resign::default());
    assert_eq!((table.health(0), table.world.verdict()), (0, None));
    assert_eq!(
        table.try_order(0, &[], &Resign::default()).unwrap_err(),
        "the player is out already"
    );
}
