//! Scenario and map files, as people save them and as they get them wrong, through the binary.

use std::fs;

use phalanx_testkit::Sandbox;

const SCENARIO: &str = r#"(
    // The squad has to go around the wall.
    map: File(path: "my yard é.map"),
    seed: 3,
    kinds: { "runner": (radius: 0.5, speed: 6) },
    spawns: [(group: "squad", player: 0, kind: "runner", count: 6, at: (3, 4))],
    orders: [(tick: 0, group: "squad", order: Move(to: (13, 4)))],
)
"#;

const MAP: &str = "\
type octile
height 6
width 16
map
................
................
........@.......
........@.......
........@.......
........@.......
";

/// The files lie in a folder below the one that the commands run in.
fn save(scenario: impl AsRef<[u8]>, map: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("files")).unwrap();
    sandbox.write("files/walk.ron", scenario);
    sandbox.write("files/my yard é.map", map);
    sandbox
}

fn hashes(sandbox: &Sandbox, scenario: &str) -> Vec<String> {
    let line = format!("run {scenario} --ticks 45 --hashes hashes");
    sandbox.run(&line).summary(0);
    sandbox.hashes("hashes")
}

fn play(scenario: impl AsRef<[u8]>, map: impl AsRef<[u8]>) -> Vec<String> {
    hashes(&save(scenario, map), "files/walk.ron")
}

#[test]
fn files_as_editors_save_them_give_the_same_match() {
    let expected = play(SCENARIO, MAP);
    assert_ne!(play(SCENARIO, MAP.replace('@', ".")), expected);

    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(play(windows(SCENARIO), windows(MAP)), expected);

    let utf16 =
        |text: &str| Vec::from_iter(windows(text).encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(play(utf16(SCENARIO), utf16(MAP)), expected);

    let untidy = |text: &str| format!("\n{}", text.trim_end().replace('\n', " \t\n\n"));
    assert_eq!(play(untidy(SCENARIO), untidy(MAP)), expected);

    let public = MAP
        .replace(
            "type octile\nheight 6\nwidth 16",
            "WIDTH 16\nHeight 6\nType Octile",
        )
        .replace('@', "t")
        .replace('.', "s");
    assert_eq!(play(SCENARIO, public + "\n// Please cite us.\n"), expected);
}

#[test]
fn moving_and_renaming_the_files_changes_no_hash() {
    let elsewhere = Sandbox::new();
    elsewhere.write("other.ron", SCENARIO.replace("my yard é", "other"));
    elsewhere.write("other.map", MAP);
    assert_eq!(hashes(&elsewhere, "other.ron"), play(SCENARIO, MAP));
}

#[test]
fn a_bad_scenario_is_refused_with_its_line_and_cause() {
    for (old, new, line, cause) in [
        ("spawns", "spwans", 6, "did you mean `spawns`?"),
        ("kind: \"runner\"", "kind: \"runer\"", 6, "`runner`?"),
        ("0, group: \"squad\"", "0, group: \"nobody\"", 7, "`nobody`"),
        ("seed: 3,", "seed: 3", 5, "expected a comma"),
        ("radius: 0.5", "radius: -1", 5, "radius is -1"),
        ("speed: 6", "speed: NaN", 5, "`speed`"),
        ("count: 6", "count: 4000000000", 6, "4000000000"),
        ("my yard é", "absent", 3, "absent.map"),
        // Only placing the units finds this one.
        ("count: 6", "count: 5000", 6, "5000"),
    ] {
        let exit = save(SCENARIO.replace(old, new), MAP).run("run files/walk.ron --ticks 5");
        exit.assert_refused(&format!("walk.ron:{line}:"));
        exit.assert_refused(cause);
    }
}

#[test]
fn a_bad_map_is_refused_with_its_line_and_cause() {
    for (old, new, line, cause) in [
        ("octile", "octile-corner", 1, "`octile-corner`"),
        ("height 6", "height 7", 2, "height is 7"),
        ("width 16", "width 2000000000", 3, "from 1 to 16384"),
        ("@", "?", 7, "unknown tile '?'"),
    ] {
        let exit = save(SCENARIO, MAP.replace(old, new)).run("run files/walk.ron --ticks 5");
        exit.assert_refused(&format!("é.map:{line}:"));
        exit.assert_refused(cause);
    }
}

#[test]
fn a_server_refuses_a_bad_scenario_before_it_listens() {
    let sandbox = save(SCENARIO.replace("count: 6", "count: 5000"), MAP);
    let exit = sandbox.run("serve files/walk.ron --listen 127.0.0.1:0 --data data");
    exit.assert_refused("walk.ron:6:");
}

#[test]
fn a_built_in_name_wins_over_a_file_unless_it_is_written_as_a_path() {
    let sandbox = Sandbox::new();
    sandbox.write("duel", "(map: Open(width: 8, height: 8))");
    let units = |name| sandbox.run(&format!("run {name} --ticks 1")).summary(0)["units"].as_u64();
    assert_eq!((units("duel"), units("./duel")), (Some(30), Some(0)));
    let misspelt = sandbox.run("run dual --ticks 1");
    misspelt.assert_refused("did you mean `duel`?");
}
