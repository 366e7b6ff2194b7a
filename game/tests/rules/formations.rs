//! Groups that stay groups: along waypoints, together, in formation, and behind another unit.

use phalanx_game::Agenda;
use phalanx_game::orders::{AttackMove, Follow, Formation, Hold, Move, Patrol};
use phalanx_sim::{Body, Fx, Vec2};

use crate::table::{SECOND, Table, read, unit};

const MIXED: &str = r#"spawns: [
    (kind: "infantry", count: 36, at: (16, 32)),
    (kind: "tank", count: 10, at: (16, 32)),
    (kind: "artillery", count: 6, at: (16, 32)),
],"#;
const GOAL: Vec2 = Vec2::int(104, 32);

fn first(count: u64) -> Vec<u64> {
    (0..count).collect()
}

fn points(table: &Table) -> Vec<Vec2> {
    table.world.bodies().map(Body::position).collect()
}

/// The width and height of the box around some points, rounded down.
fn extent(points: &[Vec2]) -> (i32, i32) {
    let of = |part: fn(&Vec2) -> Fx| {
        let parts = points.iter().map(part);
        (parts.clone().max().unwrap() - parts.min().unwrap()).floor()
    };
    (of(|it| it.x), of(|it| it.y))
}

fn mean_x(points: &[Vec2]) -> i32 {
    points.iter().map(|it| it.x.floor()).sum::<i32>() / points.len() as i32
}

fn is_at_rest(table: &Table) -> bool {
    let is_still = |body: &Body| !body.is_marching() && body.velocity() == Vec2::ZERO;
    table.world.bodies().all(is_still) && table.world.view().read::<Agenda>().is_empty()
}

#[track_caller]
fn settle(table: &mut Table, seconds: u32) {
    table.until(seconds, is_at_rest);
    table.pass(4 * SECOND);
}

fn mixed_army(is_wall: fn(u32, u32) -> bool) -> Table {
    let mut setup = read(MIXED).unwrap();
    let tiles = (0..64).flat_map(|y| (0..128).map(move |x| (x, y)));
    for (x, y) in tiles.filter(|&(x, y)| is_wall(x, y)) {
        setup.map.block(x, y);
    }
    Table::of(setup)
}

#[test]
fn a_blob_stays_a_blob_along_waypoints() {
    let mut table =
        Table::of(read(r#"spawns: [(kind: "dummy", count: 60, at: (12, 10))]"#).unwrap());
    table.order(0, &first(60), &Move::to(Vec2::int(100, 10)));
    for (x, y) in [(100, 54), (12, 54)] {
        table.order(0, &first(60), &Move::to(Vec2::int(x, y)).queued());
    }
    table.until(45, |table| {
        let (width, height) = extent(&points(table));
        assert!(width.max(height) < 20, "{width} by {height}");
        is_at_rest(table)
    });
    assert!(mean_x(&points(&table)).abs_diff(12) < 3);
}

#[test]
fn a_group_that_keeps_together_goes_at_the_pace_of_its_slowest() {
    let mut table = mixed_army(|_, _| false);
    let mut order = AttackMove::to(GOAL);
    order.together = true;
    table.order(0, &first(52), &order);
    table.until(30, |table| {
        let points = points(table);
        assert!(mean_x(&points[..36]).abs_diff(mean_x(&points[46..])) < 8);
        is_at_rest(table)
    });
    assert!(
        points(&table)
            .iter()
            .all(|it| it.is_within(Fx::int(11), GOAL))
    );
}

#[test]
fn a_blob_that_keeps_together_is_not_flattened_into_a_rank() {
    let mut table =
        Table::of(read(r#"spawns: [(kind: "dummy", count: 60, at: (12, 32))]"#).unwrap());
    let mut order = Move::to(GOAL);
    order.together = true;
    table.order(0, &first(60), &order);
    table.until(30, |table| mean_x(&points(table)) > 80);
    let (depth, width) = extent(&points(&table));
    assert!(width < depth * 3 / 2, "{depth} by {width}");
}

#[test]
fn a_group_keeps_its_shape_on_the_way_and_at_the_end() {
    let spots = [(10, 20), (14, 24), (18, 28), (14, 32), (10, 36), (4, 28)];
    let kinds = [
        "dummy",
        "tank",
        "artillery",
        "aircraft",
        "dummy",
        "engineer",
    ];
    let units = Vec::from_iter((0..6).map(|it| (0, kinds[it], spots[it].0, spots[it].1)));
    let mut table = Table::new("", &units);
    let before = points(&table);
    table.order(0, &first(6), &Move::to(GOAL).in_formation(Formation::Keep));
    let distortion = |table: &Table| {
        let now = points(table);
        let shifts = Vec::from_iter(now.iter().zip(&before).map(|(&now, &then)| now - then));
        shifts
            .iter()
            .map(|it| it.distance(shifts[0]))
            .max()
            .unwrap()
    };
    table.until(30, |table| {
        assert!(distortion(table) < Fx::int(2));
        is_at_rest(table)
    });
    assert!(distortion(&table) < Fx::ratio(1, 100) && mean_x(&points(&table)) > 102);
}

#[test]
fn ranks_go_by_range_and_a_line_is_wider_than_a_box() {
    for (formation, depths, widths) in [
        (Formation::Line, 4..8, 22..36),
        (Formation::Box, 10..15, 10..15),
    ] {
        let mut table = mixed_army(|_, _| false);
        table.order(0, &first(52), &Move::to(GOAL).in_formation(formation));
        settle(&mut table, 35);
        let points = points(&table);
        let (depth, width) = extent(&points);
        assert!(
            depths.contains(&depth) && widths.contains(&width),
            "{depth} by {width}"
        );
        let is_ahead = |front: &[Vec2], back: &[Vec2]| {
            front.iter().map(|it| it.x).min() > back.iter().map(|it| it.x).max()
        };
        assert!(
            is_ahead(&points[..36], &points[36..46]) && is_ahead(&points[36..46], &points[46..])
        );
    }
}

#[test]
fn units_take_the_slots_of_a_drawn_line_without_crossing() {
    let rows = [30, 12, 45, 20, 38];
    let mut table = Table::new("", &rows.map(|y| (0, "dummy", 10 + y % 7, y)));
    let mut order = Move::to(Vec2::int(60, 30));
    order.span = Vec2::int(0, -20);
    table.order(0, &first(5), &order);
    settle(&mut table, 20);
    for (number, y) in (0..).zip([30, 20, 40, 25, 35]) {
        assert!(table.is_at(number, 60, y), "{:?}", points(&table));
    }
}

#[test]
fn a_span_must_fit_the_map_and_goes_only_with_a_line() {
    let mut table = Table::new("", &[(0, "dummy", 10, 10)]);
    let mut order = Move::to(GOAL).in_formation(Formation::Box);
    order.span = Vec2::int(0, 20);
    assert!(
        table
            .try_order(0, &[0], &order)
            .unwrap_err()
            .contains("Box")
    );
    order.span = Vec2::int(0, 65);
    assert!(
        table
            .try_order(0, &[0], &order)
            .unwrap_err()
            .contains("longer than the map")
    );
}

#[test]
fn a_line_narrows_at_a_choke_and_forms_again_behind_it() {
    let mut table = mixed_army(|x, y| (48..54).contains(&x) && !(30..34).contains(&y));
    table.order(0, &first(52), &Move::to(GOAL).in_formation(Formation::Line));
    table.until(35, |table| mean_x(&points(table)) >= 85);
    let (depth, width) = extent(&points(&table));
    assert!(depth < 10 && width > 20, "{depth} by {width}");
    settle(&mut table, 15);
}

#[test]
fn no_slot_lies_beyond_a_wall_that_parts_it_from_the_rest() {
    let mut table = mixed_army(|x, y| x > 30 && y == 38);
    table.order(0, &first(52), &Move::to(GOAL).in_formation(Formation::Line));
    settle(&mut table, 50);
    assert!(
        points(&table)
            .iter()
            .all(|it| it.y < Fx::int(38) && it.x > Fx::int(94))
    );
}

#[test]
fn a_drawn_line_of_mixed_kinds_is_one_rank_and_goes_on_past_a_rock_in_its_middle() {
    let kinds = ["infantry", "tank", "artillery", "engineer"];
    let units = Vec::from_iter((0..4).map(|it| (0, kinds[it], 10, 24 + 4 * it as i32)));
    let mut table = Table::walled("", &units, |x, y| x.abs_diff(60) < 2 && y.abs_diff(30) < 2);
    let mut order = Move::to(Vec2::int(60, 30));
    order.span = Vec2::int(0, 30);
    table.order(0, &first(4), &order);
    settle(&mut table, 25);
    for (number, y) in (0..).zip([15, 25, 35, 45]) {
        assert!(table.is_at(number, 60, y), "{:?}", points(&table));
    }
}

#[test]
fn a_shape_that_is_kept_after_a_loose_move_is_the_one_that_the_group_has() {
    let mut table = Table::new("", &[20, 30, 40].map(|y| (0, "dummy", 10, y)));
    table.order(0, &first(3), &Move::to(Vec2::int(50, 30)));
    table.order(
        0,
        &first(3),
        &Move::to(GOAL).in_formation(Formation::Keep).queued(),
    );
    settle(&mut table, 30);
    assert!(
        (0..)
            .zip([22, 32, 42])
            .all(|(number, y)| table.is_at(number, 104, y))
    );
}

#[test]
fn a_formation_that_enemies_bar_gives_up() {
    let mut units = vec![(1, "dummy", 51, 32)];
    units.extend((0..6).map(|it| (0, "dummy", 20, 26 + 2 * it)));
    let mut table = Table::walled("", &units, |x, y| {
        (48..54).contains(&x) && !(31..33).contains(&y)
    });
    table.order(
        0,
        &[1, 2, 3, 4, 5, 6],
        &Move::to(GOAL).in_formation(Formation::Line),
    );
    settle(&mut table, 120);
    let points = points(&table);
    assert!(points.iter().all(|it| it.x < Fx::int(52)), "{points:?}");
}

#[test]
fn units_that_are_far_ahead_do_not_hold_back_a_group_that_keeps_together() {
    let mut table = Table::new("", &[10, 11, 40, 41].map(|x| (0, "dummy", x, 32)));
    let mut order = Move::to(GOAL);
    order.together = true;
    table.order(0, &first(4), &order);
    table.until(19, is_at_rest);
}

#[test]
fn a_patrol_in_formation_keeps_it_both_ways() {
    let mut table = mixed_army(|_, _| false);
    table.order(
        0,
        &first(52),
        &Patrol::to(GOAL).in_formation(Formation::Line),
    );
    for is_outward in [true, false, true] {
        let is_past = |table: &Table, x| (mean_x(&points(table)) > x) == is_outward;
        table.until(40, |table| is_past(table, if is_outward { 85 } else { 35 }));
        let points = points(&table);
        let (depth, width) = extent(&points);
        assert!(depth < 10 && width > 20, "{depth} by {width}");
        assert_eq!(mean_x(&points[..36]) > mean_x(&points[46..]), is_outward);
    }
}

#[test]
fn a_formation_that_has_fought_forms_again() {
    let foe = r#"(player: 1, kind: "dummy", at: (50, 32)), ]"#;
    let mut table = Table::of(read(&MIXED.replacen(']', foe, 1)).unwrap());
    table.order(1, &[52], &Hold::default());
    table.order(
        0,
        &first(52),
        &AttackMove::to(GOAL).in_formation(Formation::Line),
    );
    settle(&mut table, 50);
    assert_eq!(table.health(52), 0);
    let (depth, width) = extent(&points(&table));
    assert!(depth < 8 && width > 20, "{depth} by {width}");
}

#[test]
fn ten_thousand_units_form_a_box() {
    let text = r#"(map: Open(width: 400, height: 250), economy: (unit_cap: 10000),
        spawns: [(group: "a", kind: "engineer", count: 10000, at: (100, 125))],
        orders: [(tick: 0, group: "a", order: Move(to: (220, 125), formation: Box))])"#;
    let game = phalanx_game::standard();
    let catalogue = phalanx_config::Catalogue::standard();
    let scenario = phalanx_config::Scenario::parse("box", text.as_bytes(), &game, &catalogue);
    let mut table = Table::of(scenario.unwrap().setup);
    table.step(&[]);
    table.until(60, |table| !table.world.bodies().any(Body::is_marching));
    let view = table.world.view();
    let is_placed = |body: &&Body| {
        let slot = view.destination(body.entity()).unwrap();
        slot.is_within(Fx::ONE, body.position())
    };
    assert!(table.world.bodies().filter(is_placed).count() > 9900);
    let (depth, width) = extent(&points(&table));
    assert!((145..152).contains(&depth) && (145..152).contains(&width));
}

fn follow(number: u64, queue: bool) -> Follow {
    let target = unit(number);
    Follow { target, queue }
}

#[test]
fn a_crowd_of_followers_comes_to_rest_round_a_unit_that_has_stopped() {
    let fields = r#"spawns: [(group: "leader", kind: "tank", at: (50, 32)),
            (group: "a", kind: "infantry", count: 200, at: (25, 32))],
        orders: [(group: "leader", order: Move(to: (90, 32))), (group: "a", order: Follow(target: 0))]"#;
    let mut table = Table::drawn(fields, |_, _| false);
    table.pass(40 * SECOND);
    for _ in 0..5 * SECOND {
        table.pass(1);
        assert!(table.world.bodies().all(|it| !it.is_marching()));
    }
    let leader = table.body(0).position();
    let is_near = |at: Vec2| at.is_within(Fx::int(25), leader);
    assert!(table.world.bodies().all(|it| is_near(it.position())));
}

#[test]
fn followers_keep_near_a_unit_and_rest_when_it_does() {
    let units = [
        (0, "tank", 20, 20),
        (0, "dummy", 10, 10),
        (0, "dummy", 10, 12),
        (0, "balloon", 14, 24),
    ];
    let mut table = Table::new("", &units);
    table.order(0, &first(4), &follow(0, false));
    table.order(0, &[0], &Move::to(GOAL));
    table.pass(6 * SECOND);
    table.until(20, |table| {
        let points = points(table);
        assert!(points.iter().all(|it| it.is_within(Fx::int(8), points[0])));
        table.body(0).has_arrived()
    });
    table.pass(4 * SECOND);
    let before = points(&table);
    table.pass(2 * SECOND);
    assert!(points(&table) == before && table.get::<Agenda>(1).is_some());
}

#[test]
fn following_an_enemy_ends_when_it_is_out_of_sight() {
    let mut table = Table::new("", &[(0, "engineer", 20, 20), (1, "aircraft", 30, 20)]);
    table.order(0, &[0], &follow(1, false));
    table.order(1, &[1], &Move::to(Vec2::int(120, 20)));
    table.until(5, |table| table.get::<Agenda>(0).is_none());
    let refusal = table.try_order(0, &[0], &follow(1, false)).unwrap_err();
    assert_eq!(refusal, "the target is not in sight");
    assert!(table.try_order(0, &[0], &follow(0, false)).is_err());
}

#[test]
fn a_follow_with_an_order_behind_it_only_goes_to_the_unit() {
    let mut table = Table::new("", &[(0, "dummy", 20, 20), (0, "hut", 50, 20)]);
    table.order(0, &[0], &follow(1, false));
    table.order(0, &[0], &Move::to(Vec2::int(20, 50)).queued());
    table.until(6, |table| table.body(0).position().x > Fx::int(44));
    table.until(10, |table| table.is_at(0, 20, 50));
}

#[test]
fn a_games_own_order_called_follow_takes_the_place_of_the_standard_one() {
    let game = phalanx_game::builder("own", 1).declare_order(
        "Follow",
        |_: &u8, _| Ok(()),
        |_, _, _, _| Ok(()),
    );
    let game = game.build().unwrap();
    let names = Vec::from_iter(game.order_names());
    assert_eq!(
        names.iter().position(|&it| it == "Follow"),
        Some(names.len() - 1)
    );
}
