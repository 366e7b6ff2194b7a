//! What a released version has recorded plays in this build, and gives what that version gave.
//!
//! Each folder in `tests/fixtures` holds the files of one release. So these tests fail if a released
//! hash changes, and if a version rises without the module of the released one.

use std::fs;
use std::path::{Path, PathBuf};

use phalanx_corpus::replays_in;
use phalanx_replay::{FileError, ReplayError, ReplayFile, verify};
use phalanx_sim::{Fx, Phase, Runtime, System, Tick};
use phalanx_testkit::{Sandbox, json_lines};
use serde::Deserialize;
use serde_json::json;

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

pub fn fixture(name: &str) -> PathBuf {
    fixtures().join("0.1.0").join(name)
}

/// A sandbox with copies of the first release's replays.
pub fn with_replays() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["cut", "drill", "duel", "other-duel", "save", "teams"] {
        let name = format!("{name}.replay");
        fs::copy(fixture(&name), sandbox.path(&name)).unwrap();
    }
    sandbox
}

#[track_caller]
fn assert_as_released(output: impl AsRef<[u8]>, expected: &str) {
    let released = fs::read_to_string(fixture("expected").join(expected)).unwrap();
    let output = String::from_utf8_lossy(output.as_ref());
    for (ours, theirs) in output.lines().zip(released.lines()) {
        assert_eq!(ours, theirs, "in {expected}");
    }
    assert_eq!(output.len(), released.len(), "in {expected}");
}

fn text_of(sandbox: &Sandbox, line: &str) -> String {
    let arguments = Vec::from_iter(line.split(' '));
    sandbox.start_with(&arguments, &[]).wait().stdout
}

#[test]
fn every_replay_of_every_release_verifies() {
    let paths = replays_in(&fixtures()).unwrap();
    assert!(paths.len() >= 10, "{paths:#?}");
    let game = phalanx_script::standard();
    for report in phalanx_replay::verify_all(&paths, &game, &Runtime::default(), Some(2), &()) {
        report.into_result().unwrap_or_else(|error| {
            panic!(
                "{error}\nA released match must play for good. Raise the version with any change \
                 of a hash, and keep the released one's module: see game/modules/README.md."
            )
        });
    }
}

#[test]
fn a_version_that_rises_without_its_module_refuses_the_releases_replay_and_says_what_to_do() {
    let game = phalanx_game::builder("phalanx", 1000).build().unwrap();
    let refusal = verify(fixture("cut.replay"), &game, &Runtime::default()).unwrap_err();
    let text = refusal.to_string();
    for part in [
        r#"game "phalanx" version 1, rules version 1"#,
        "phalanx module export",
        "--module",
    ] {
        assert!(text.contains(part), "{text}");
    }
    let is_refused = |error: &FileError| {
        matches!(
            error,
            FileError::Unusable {
                cause: ReplayError::Rules { .. },
                ..
            }
        )
    };
    assert!(refusal.0.error.as_ref().is_some_and(is_refused), "{text}");
}

#[test]
fn a_hash_that_changes_under_one_version_fails_that_versions_replay() {
    let sandbox = Sandbox::new();
    sandbox
        .run("run duel --ticks 90 --record duel.replay")
        .summary(0);
    let version = phalanx_game::standard().version();
    let changed = phalanx_game::builder("phalanx", version).replace_system(System::new(
        "income",
        Phase::Script,
        |_, _| {},
    ));
    let path = sandbox.path("duel.replay");
    let failure = verify(path, &changed.build().unwrap(), &Runtime::default()).unwrap_err();
    assert!(failure.0.error.is_some_and(|it| it.is_mismatch()));
}

#[test]
fn verify_gives_the_releases_summaries_hashes_and_events() {
    let sandbox = with_replays();
    for name in ["drill", "cut"] {
        let exit = sandbox.run(&format!(
            "replay verify {name}.replay --hashes h --events e"
        ));
        assert_as_released(exit.stdout, &format!("{name}.verify.jsonl"));
        assert_as_released(sandbox.read("h"), &format!("{name}.hashes"));
        assert_as_released(sandbox.read("e"), &format!("{name}.events.jsonl"));
    }
    for name in ["teams", "other-duel", "save"] {
        let exit = sandbox.run(&format!("replay verify {name}.replay"));
        assert_as_released(exit.stdout, &format!("{name}.verify.jsonl"));
    }
}

#[test]
fn info_gives_what_the_release_gave() {
    let sandbox = with_replays();
    for name in ["drill", "teams", "cut", "duel", "other-duel", "save"] {
        let exit = sandbox.run(&format!("replay info {name}.replay"));
        assert_as_released(exit.stdout, &format!("{name}.info.jsonl"));
    }
    assert_as_released(
        text_of(&sandbox, "replay info drill.replay"),
        "drill.info.txt",
    );
}

#[test]
fn dump_gives_what_the_release_gave() {
    let sandbox = with_replays();
    for (name, flags) in [
        ("drill", "--tick 0,333 --all"),
        ("teams", "--tick 700"),
        ("duel", "--tick 1501"),
        ("save", "--tick 1500 --all"),
    ] {
        let exit = sandbox.run(&format!("replay dump {name}.replay {flags}"));
        assert_as_released(exit.stdout, &format!("{name}.dump.jsonl"));
    }
}

#[test]
fn diff_gives_what_the_release_gave() {
    let sandbox = with_replays();
    let line = "replay diff duel.replay other-duel.replay";
    assert_as_released(sandbox.run(line).stdout, "diff.jsonl");
    assert_as_released(text_of(&sandbox, line), "diff.txt");
}

#[test]
fn cut_writes_the_releases_bytes() {
    let sandbox = with_replays();
    fs::remove_file(sandbox.path("cut.replay")).unwrap();
    let exit =
        sandbox.run("replay cut duel.replay --tick 1500 --before 60 --after 60 -o cut.replay");
    assert_as_released(exit.stdout, "cut.jsonl");
    assert!(sandbox.read("cut.replay") == fs::read(fixture("cut.replay")).unwrap());
}

#[test]
fn the_figures_for_a_picture_are_the_units_that_the_release_dumped() {
    let file = ReplayFile::open(&fixture("teams.replay")).unwrap();
    let playback = file.playback_at(&phalanx_game::standard(), &Runtime::default(), Tick(700));
    let playback = playback.unwrap();
    let kinds = playback.simulation().scene().unwrap().kinds;
    let figures = playback.simulation().figures().unwrap();
    let units = figures.filter(|it| it.domain.is_some()).map(|unit| {
        let kind = &kinds[usize::from(unit.kind.0)];
        assert_eq!((unit.domain, unit.speed), (Some(kind.domain), kind.speed));
        let numbers = [unit.position.x, unit.position.y, unit.radius];
        json!([unit.entity, unit.player, kind.name, numbers])
    });

    let dump = fs::read_to_string(fixture("expected/teams.dump.jsonl")).unwrap();
    let records = json_lines(&dump).into_iter();
    let dumped = records.filter(|it| it["event"] == "state").map(|unit| {
        let numbers = ["x", "y", "radius"].map(|name| Fx::deserialize(&unit[name]).unwrap());
        json!([unit["id"], unit["player"], unit["kind"], numbers])
    });
    assert_eq!(Vec::from_iter(units), Vec::from_iter(dumped));

    let line = "replay verify cut.replay --picture cut.png --picture-size 64";
    let sandbox = with_replays();
    sandbox.run(line).summary(0);
    assert!(sandbox.read("cut.png").starts_with(b"\x89PNG"));
}

#[test]
fn a_module_can_be_named_and_a_file_that_is_none_is_refused() {
    let sandbox = with_replays();
    sandbox.write("old.module", phalanx_game::MODULES[0]);
    let listed = sandbox.run("module list --module old.module").summary(0);
    let modules = listed["modules"].as_array().unwrap();
    assert_eq!(modules.len(), phalanx_game::MODULES.len() + 1);
    assert_eq!(modules.last().unwrap()["rules_version"], 1);

    let named = |file| sandbox.run(&format!("replay verify cut.replay --module {file}"));
    named("save.replay").assert_refused("not a Phalanx rules module");
    named("nowhere").assert_refused("--module nowhere");
}

#[test]
fn synctest_refuses_a_replay_of_older_rules() {
    let refusal = with_replays().run("synctest cut.replay");
    refusal.assert_refused("takes a replay of its own rules");
}
