//! What a scenario may say about the game.

use crate::table::{Table, read};

#[test]
fn a_wrong_number_or_name_is_refused_with_what_is_allowed() {
    let kind = |fields: &str| format!(r#"kinds: {{"tank": ({fields})}}"#);
    let cases = [
        (
            kind("health: 0"),
            "health is 0, but must be from 1 to 1000000000",
        ),
        (
            kind("sight: 257"),
            "sight is 257, but must be from 0 to 256",
        ),
        (kind("build_time: -1"), "build_time is -1"),
        (kind("weapon: (range: 300)"), "range is 300"),
        (
            kind("weapon: (min_range: 9)"),
            "min_range is 9, but must be from 0 to 8",
        ),
        (kind("weapon: (speed: 0)"), "speed is 0"),
        (kind("weapon: (splash: 33)"), "splash is 33"),
        (kind("weapon: (falloff: 2)"), "falloff is 2"),
        (kind("weapon: (targets: [])"), "targets is 0"),
        (kind("weapon: (damgae: 1)"), "did you mean `damage`"),
        (
            kind(r#"produces: ["tnak"]"#),
            r#"produces names "tnak", which is no kind"#,
        ),
        (kind(r#"produces: ["turret"]"#), "which is Static"),
        (kind(r#"builds: ["tank"]"#), "which is not Static"),
        (
            r#"kinds: {"turret": (builds: ["turret"])}"#.into(),
            "can't walk to a site",
        ),
        (
            "teams: [[0, 2]]".into(),
            "a player in teams is 2, but must be from 0 to 1",
        ),
        ("teams: [[0], [0, 1]]".into(), "player 0 is in teams twice"),
        ("teams: [[]]".into(), "has no players"),
        (
            "zones: [(at: (5, 5)), (at: (500, 5))]".into(),
            "zone 1: at (500, 5) is off the map",
        ),
        (
            "zones: [(at: (5, 5)), (at: (9, 5))], max_entities: 1".into(),
            "over max_entities",
        ),
        (
            "victory: ()".into(),
            "at least one of elimination, zones and time_limit",
        ),
        (
            "victory: (zones: 1)".into(),
            "asks for 1 zones, but the scenario has 0",
        ),
        ("victory: (time_limit: 0)".into(), "time_limit is 0"),
        (
            "victory: (elimination: Units), teams: [[0, 1]]".into(),
            "needs two teams",
        ),
    ];
    for (fields, message) in cases {
        let error = read(&fields).unwrap_err();
        assert!(error.contains(message), "{fields}: {error}");
    }
}

#[test]
fn the_largest_numbers_do_not_overflow() {
    let weapon = "damage: 1000000000, range: 256, aggro: 256, leash: 256, cooldown: 0, speed: 1024, splash: 32";
    let fields = format!(
        r#"tick_rate: 3, economy: (funds: 1000000000, income: 1000000000), victory: (time_limit: 604800),
        kinds: {{"tank": (radius: 30, sight: 256, health: 1000000000, cost: 1000000000, weapon: ({weapon}))}}"#
    );
    let mut table = Table::new(
        &fields,
        &[
            (0, "tank", 31, 31),
            (1, "tank", 97, 31),
            (1, "tank", 97, 33),
        ],
    );
    table.pass(9);
    assert!(table.health(0) == 0 && table.account(1).score == 1_000_000_000);
}
