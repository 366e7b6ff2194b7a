//! The recorded matches in `tests/corpus/replays` pin the rules: every build must give their hashes.
//!
//! `docs/determinism.md` says what they hold, and how to record them again.

mod coverage;
mod drill;
mod recording;

use std::path::{Path, PathBuf};
use std::{env, fs};

use phalanx_corpus::{Fault, replays_in, verify};
use phalanx_replay::Module;
use phalanx_replay::module::guest::Guest;
use phalanx_sim::{Kernel, Runtime, Tick, Tuning};
use phalanx_testkit::{Exit, Sandbox};
use recording::WRONG_TICK;

/// With this set, the test of the scenarios writes the files that differ.
const RECORD: &str = "PHALANX_RECORD";

fn in_corpus(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/corpus")
        .join(path)
}

fn corpus() -> Vec<PathBuf> {
    let paths = replays_in(&in_corpus("replays")).unwrap();
    assert!(!paths.is_empty());
    paths
}

fn verify_by_the_binary(path: &Path, flags: &str) -> Exit {
    let command = ["replay", "verify", path.to_str().unwrap(), "--json"];
    let arguments = Vec::from_iter(command.into_iter().chain(flags.split_whitespace()));
    Sandbox::new().start_with(&arguments, &[]).wait()
}

#[test]
fn the_binary_verifies_the_standard_games_matches_with_every_kernel() {
    let folder = in_corpus("replays/standard");
    let files = replays_in(&folder).unwrap().len();
    for kernel in Kernel::available() {
        for threads in [
            "--threads 1",
            "--threads 3",
            "--threads 3 --jobs 1 --set parallel_from=0",
        ] {
            let flags = format!("--kernel {kernel} {threads}");
            let summary = verify_by_the_binary(&folder, &flags).summary(0);
            assert_eq!(summary["files"], files, "{flags}: {summary}");
        }
    }
}

#[test]
fn a_module_of_this_builds_version_is_asked_to_play_the_scripts_that_the_build_cannot() {
    let without_lua = phalanx_game::standard();
    let manifest = Guest::new(without_lua.clone()).answer(&[0], &[]);
    let data = String::from_iter(manifest.iter().map(|byte| format!("\\{byte:02x}")));
    // It gives its manifest for the request 0, and panics at any other.
    let text = format!(
        r#"(module
            (memory (export "memory") 16)
            (data (i32.const 0) "{data}")
            (func (export "phalanx_request") (param i32) (result i32) i32.const 500000)
            (func (export "phalanx_panic") (result i64) i64.const 0)
            (func (export "phalanx_answer") (param i32) (result i64)
                (if (i32.load8_u (i32.const 500000)) (then unreachable))
                i64.const {}))"#,
        manifest.len()
    );
    let module = Module::pack(&wat::parse_str(text).unwrap()).unwrap().leak();
    let path = in_corpus("replays/scripts/portability.replay");
    let verify = |game| phalanx_replay::verify(&path, &game, &Runtime::default());

    let refusal = verify(without_lua.clone()).unwrap_err().to_string();
    assert!(refusal.contains("runs no scripts"), "{refusal}");
    let refusal = verify(without_lua.with_module(module))
        .unwrap_err()
        .to_string();
    assert!(refusal.contains("panics"), "{refusal}");
    verify(phalanx_script::standard().with_module(module)).unwrap();
}

#[test]
fn every_match_gives_its_keyframes_bytes_with_every_kernel() {
    let mut tuning = Tuning::default();
    tuning.set("parallel_from", "0").unwrap();
    for path in corpus() {
        let file = fs::read(&path).unwrap();
        for (kernel, threads) in Kernel::available().flat_map(|it| [(it, 1), (it, 3)]) {
            let runtime = Runtime::new(threads, kernel, tuning.clone()).unwrap();
            let verified = runtime.install(|| verify(&file, &runtime));
            verified.unwrap_or_else(|fault| panic!("{}, {kernel}: {fault}", path.display()));
        }
    }
}

#[test]
fn the_match_on_changing_terrain_passes_synctest() {
    let subject = phalanx::synctest::Subject::Replay(in_corpus("replays/yard/terrain.replay"));
    let settings = phalanx::SynctestSettings::default();
    let outcome = phalanx::synctest(&phalanx_corpus::yard::game(), subject, &settings);
    assert!(outcome.is_ok(), "{outcome:?}");
}

#[test]
fn the_corpus_has_every_order_kind_and_collider() {
    let files = Vec::from_iter(corpus().iter().map(|path| fs::read(path).unwrap()));
    let missing = coverage::missing(&files);
    assert!(missing.is_empty(), "no recorded match has {missing:#?}");
}

#[test]
fn a_match_that_only_names_the_kinds_covers_none_of_them() {
    let missing =
        coverage::missing(&[fs::read(in_corpus("replays/standard/giants.replay")).unwrap()]);
    for thing in [
        "the kind tank marches",
        "the kind turret fires",
        // Its scenario gives this one, and no player does.
        "the order Move",
        "a contact of a moving sensor of Rect",
        "a late start",
    ] {
        assert!(missing.contains(&thing.to_owned()), "{thing}: {missing:#?}");
    }
}

#[test]
fn the_scenarios_give_the_recorded_matches() {
    let files = recording::record_all();
    let mut stale = Vec::new();
    for (name, file) in &files {
        let path = in_corpus(name);
        if recording::is_stored(&path, file) {
            continue;
        }
        match env::var_os(RECORD) {
            Some(_) => {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, file).unwrap();
            }
            None => stale.push(name),
        }
    }
    assert!(
        stale.is_empty(),
        "{stale:#?} would now be recorded otherwise. If that is meant, run\n\
         {RECORD}=1 cargo test --test replay the_scenarios"
    );
}

#[test]
fn a_wrong_hash_fails_at_its_tick() {
    let path = in_corpus("wrong/hash.replay");
    let summary = verify_by_the_binary(&path, "").summary(1);
    assert_eq!(summary["first_bad_tick"], WRONG_TICK);
    let fault = verify(&fs::read(path).unwrap(), &Runtime::default()).unwrap_err();
    let Fault::Replay(error) = fault else {
        panic!("{fault}");
    };
    assert_eq!(error.first_bad_tick(), Some(Tick(WRONG_TICK)));
}

#[test]
fn a_keyframe_with_other_bytes_fails() {
    let file = fs::read(in_corpus("wrong/bytes.replay")).unwrap();
    let fault = verify(&file, &Runtime::default()).unwrap_err();
    assert!(matches!(fault, Fault::Bytes { .. }), "{fault}");
}

#[test]
fn a_match_that_has_lost_its_end_or_its_keyframes_fails() {
    let file = fs::read(in_corpus("replays/standard/giants.replay")).unwrap();
    for (length, lack) in [(file.len() - 1, "end"), (2000, "keyframe")] {
        let fault = verify(&file[..length], &Runtime::default()).unwrap_err();
        assert!(
            matches!(fault, Fault::Lacks(what) if what == lack),
            "{fault}"
        );
    }
}

#[test]
fn the_binary_refuses_a_folder_without_replays() {
    let empty = tempfile::tempdir().unwrap();
    verify_by_the_binary(empty.path(), "").assert_refused("holds no file");
}
