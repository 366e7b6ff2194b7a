//! A mistake in a scenario is refused with its line and cause.

use std::fs::File;
use std::sync::Arc;

use phalanx_config::Scenario;
use phalanx_sim::{Kernel, Runtime, Tuning, World, limits};
use proptest::prelude::*;

use crate::game::{catalogue, game};
use crate::{MAP, SCENARIO, assert_refused, edit, load, open, parse};

/// Each case replaces a piece of the sample, and is refused on the last line of the replacement.
#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    for (old, new, cause) in cases {
        let text = edit(SCENARIO, old, new);
        let end = SCENARIO.find(old).unwrap() + new.len();
        let line = text[..end].lines().count();
        assert_refused(load(&text, MAP), "test.ron", line, cause);
    }
}

#[test]
fn a_misspelt_name_gets_the_nearest_valid_one() {
    check(&[
        ("spawns", "spwans", "field `spwans`; did you mean `spawns`?"),
        ("seed", "Seed", "did you mean `seed`?"),
        ("File", "file", "did you mean `File`?"),
        ("tile_size", "tilesize", "did you mean `tile_size`?"),
        ("speed", "sped", "did you mean `speed`?"),
        ("health", "helth", "did you mean `health`?"),
        ("(radius: 3)", "(\ncohesoin: 3)", "did you mean `cohesion`?"),
        ("health: 20", "domain: Ari", "did you mean `Air`?"),
        ("spread", "sprad", "did you mean `spread`?"),
        ("\"tank\"", "\"tnak\"", "kind `tnak`; did you mean `tank`?"),
        (
            "\"right\", order",
            "\"rihgt\", order",
            "did you mean `right`?",
        ),
        (
            "\"right\", order",
            "\"x\", order",
            "expected `left` or `right`",
        ),
        ("Move", "Mvoe", "order `Mvoe`; did you mean `Move`?"),
        ("to: ", "\ntoo: ", "did you mean `to`?"),
        (
            "File(path: \"yard.map\"",
            "Builtin(name: \"rigde\"",
            "`ridge`?",
        ),
    ]);
}

#[test]
fn nothing_may_be_given_twice() {
    check(&[
        ("seed: 7", "seed: 7,\nseed: 7", "`seed` is given twice"),
        (
            "health: 20",
            "health: 20,\nhealth: 9",
            "`health` is given twice",
        ),
        (
            "radius: 3",
            "radius: 3,\nradius: 4",
            "`radius` is given twice",
        ),
        (
            "to: (13, 3)",
            "to: (13, 3),\nto: (1, 1)",
            "`to` is given twice",
        ),
        (
            "    },",
            "\"runner\": (speed: 1) },",
            "`runner` is given twice",
        ),
    ]);
}

#[test]
fn a_missing_field_is_named() {
    check(&[
        ("path: \"yard.map\", ", " ", "`path` is missing"),
        ("    },", "\"new\": (speed: 1) },", "`radius` is missing"),
        ("    },", "\"new\": (radius: 1) },", "`speed` is missing"),
        (", at: (1.5, 1.5)", " ", "`at` is missing"),
        ("Move(to: (13, 3))", "Move", "`to` is missing"),
    ]);
    assert_refused(parse("\n(seed: 1)"), "test.ron", 2, "`map` is missing");
}

#[test]
fn a_value_of_the_wrong_type_is_shown_with_its_field() {
    check(&[
        (
            "count: 3",
            "count: -3",
            "in `count`: expected a whole number",
        ),
        ("count: 3", "count: 2.5", "4294967295, found `2.5`"),
        ("speed: 6", "speed: \"6\"", "in `speed`: expected a number"),
        ("speed: 6", "speed: NaN", "in `speed`: NaN"),
        ("speed: 6", "speed: 1e30", "in `speed`: 1e30"),
        ("(14, 5)", "(14, 5, 0)", "in `at`: expected 2 values"),
        ("(14, 5)", "(14,5, 5,5)", "in `at`: expected 2 values"),
        ("(14, 5)", "[14, 5]", "in parentheses, found `[14, 5]`"),
        (
            "\"tank\"",
            "tank",
            "in `kind`: expected text in double quotes",
        ),
        ("\"tank\"", "\"\"", "a name of 1 to 64 bytes"),
        ("(radius: 3)", "None", "in `flock`: expected fields"),
        (
            "Stop",
            "\"Stop\"",
            "`Move`, `Stop` or `Hold` without quotes",
        ),
        ("Stop", "Stop(now: true)", "now"),
        ("Stop", "Hold(now: true)", "the name alone"),
        ("to: (13, 3)", "13, 3", "as in `(to: ...)`, found `(13, 3)`"),
    ]);
}

#[test]
fn a_value_out_of_range_is_traced_to_its_line() {
    check(&[
        ("players: 2", "players: 0", "players is 0"),
        ("seed: 7", "tick_rate: 1000", "tick_rate is 1000"),
        ("tile_size: 2.0", "\ntile_size: 0", "tile_size is 0"),
        ("radius: 0.4", "radius: -1", "kind `runner`: radius is -1"),
        ("(radius: 3)", "(radius: 999)", "radius is 999"),
        ("    },", "\"tank\": (mass: 0) },", "kind `tank`: mass is 0"),
        ("radius: 1.5", "\nradius: 0", "radius is 0"),
        ("player: 1", "player: 9", "no player 9"),
        ("count: 3", "count: 4000000000", "4000000000"),
        ("count: 3", "count: 10001", "10000"),
        ("health: 20", "health: 0", "health is 0"),
        ("(13, 3)", "(13, 300)", "off the map"),
        ("(14, 5)", "(14, 2000)", "2000"),
    ]);
    let vast = parse("(map: Open(\nheight: 9,\nwidth: 2000000000))");
    assert_refused(vast, "test.ron", 3, "width is 2000000000");
}

#[test]
fn an_inherited_value_is_traced_to_the_built_in_kinds() {
    let text =
        r#"(map: Open(width: 9, height: 9), tick_rate: 2, kinds: { "aircraft": (mass: 2) })"#;
    let error = parse(text).unwrap_err();
    assert_eq!(error.file(), "built-in kinds");
    assert!(error.cause().contains("`aircraft`: speed is 12"), "{error}");
}

#[test]
fn a_spawn_without_room_is_explained_once_the_world_finds_it() {
    let text = br#"(map: Open(width: 8, height: 8), spawns: [
        (kind: "tank", at: (2, 2)),
        (kind: "tank", at: (4, 4), count: 500),
    ])"#;
    let game = game();
    let scenario = Scenario::parse("full.ron", text, &game, &catalogue()).unwrap();
    let runtime = Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap();
    let world = World::new(&game, Arc::new(scenario.setup.clone()), &runtime);
    let error = scenario.explain(world.err().unwrap());
    assert_eq!((error.file(), error.line()), ("full.ron", Some(3)));
}

#[test]
fn broken_syntax_is_put_in_plain_words() {
    check(&[
        ("7,\n    players", "7\n    players", "expected a comma"),
        ("seed: 7", "seed = 7", "expected a colon"),
        ("seed: 7", "tick-rate: 7", "`tick-rate` names no field"),
        ("seed: 7", "/* seed: 7", "never ends"),
        ("0.4", "0,4", "decimals with `.`"),
        ("radius: 3", "\"radius\": 3", "fields are written"),
        ("seed: 7", "seed: ", "expected a value, found ','"),
        ("seed: 7", "# seed: 7", "a comment begins with `//`"),
        ("// A", "# A", "a comment begins with `//`"),
        ("\"tank\"", "“tank”", "plain double quotes"),
        ("\"tank\"", "'tank'", "plain double quotes"),
        ("yard.map", r"maps\yard.map", "in a path, write `/`"),
        (
            "    ],\n)\n",
            "    ],",
            "ends before its brackets are closed",
        ),
        ("    ],\n)", "    ],\n))", "a closing one too many"),
        (
            "seed: 7",
            &format!("seed: {}", "[".repeat(9999)),
            "too deeply",
        ),
    ]);
    assert_refused(parse("// Nothing.\n"), "test.ron", 1, "the file is empty");
    assert_refused(parse(MAP), "test.ron", 1, "this is a map");
}

#[test]
fn a_missing_file_is_named() {
    check(&[("yard.map", "absent.map", "absent.map")]);
    let error = open("nowhere/absent.ron").unwrap_err();
    assert_eq!(
        error.to_string(),
        "nowhere/absent.ron: there is no such file"
    );
}

#[test]
fn a_message_is_one_short_line_without_control_characters() {
    let name = format!("\"\\u{{1b}}[2J{}\"", "x".repeat(40));
    for (old, new) in [("\"tank\"", name), ("seed", "x".repeat(9999))] {
        let error = load(edit(SCENARIO, old, &new), MAP).unwrap_err();
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
        assert!(error.cause().len() < 250, "{error}");
    }
}

#[test]
fn a_file_over_its_limit_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = folder.path().join("a.ron");
    let map = folder.path().join("yard.map");
    std::fs::write(&scenario, SCENARIO).unwrap();
    for (path, mib) in [(&map, 260), (&scenario, 16)] {
        File::create(path)
            .unwrap()
            .set_len((mib << 20) + 1)
            .unwrap();
        let error = open(&scenario).unwrap_err();
        let limit = format!("limit of {mib} MiB");
        assert!(error.cause().contains(&limit), "{error}");
    }
    let error = parse(&" ".repeat((16 << 20) + 1)).unwrap_err();
    assert!(error.cause().contains("limit of 16 MiB"), "{error}");
}

#[test]
fn lists_are_refused_at_the_first_entry_too_many() {
    let with = |fields: String| parse(&format!("(map: Open(width: 9, height: 9), {fields})"));
    let spawns = |count| "\n(group: \"g\", kind: \"tank\", at: (1, 1)),".repeat(count);

    let crowd = with(format!("spawns: [{}]", spawns(limits::SPAWNS + 5)));
    assert_refused(crowd, "test.ron", limits::SPAWNS + 2, "8192 spawns");

    let kinds = (0..limits::KINDS).map(|name| format!("\n\"{name}\": (radius: 1, speed: 1),"));
    let zoo = with(format!("kinds: {{{}}}", kinds.collect::<String>()));
    assert_refused(zoo, "test.ron", limits::KINDS - 1, "1024 kinds");

    let orders = "\n(group: \"g\", order: Stop),".repeat(2049);
    let script = with(format!("spawns: [{}], orders: [{orders}]", spawns(2048)));
    assert_refused(script, "test.ron", 4098, "4194304 spawns in all");
}

/// Cuts a piece out of an ASCII text and puts something else there.
fn damaged(text: String) -> impl Strategy<Value = String> {
    let piece = r#"([()\[\]{}:,"'\\/*#.@\r\n -]|[0-9]{1,11}|Some|None|r#|\.\.|é|e9){0,3}"#;
    (0..text.len(), 0..9usize, piece).prop_map(move |(start, length, piece)| {
        let end = text.len().min(start + length);
        format!("{}{piece}{}", &text[..start], &text[end..])
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(500))]

    #[test]
    fn a_damaged_scenario_is_read_or_refused_with_a_line(
        text in damaged(edit(SCENARIO, "File(path: \"yard.map\"", "Open(width: 8, height: 4")),
    ) {
        if let Err(error) = parse(&text) {
            prop_assert!(error.line().is_some(), "{error}");
        }
    }

    #[test]
    fn a_damaged_map_is_read_or_refused_with_a_line(map in damaged(MAP.to_owned())) {
        if let Err(error) = load(SCENARIO, map) {
            prop_assert!(error.line().is_some(), "{error}");
        }
    }
}
