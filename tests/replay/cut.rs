//! `phalanx replay cut`.

use std::fs;

use crate::plant::Plan;
use crate::record;
use phalanx_testkit::Sandbox;

#[test]
fn a_piece_stands_alone_and_has_the_hashes_of_its_ticks() {
    let (sandbox, hashes) = record();
    for (flags, first, last, reason) in [
        ("--tick 120 --before 15 --after 10", 105, 130, "cut"),
        ("--tick 20 --after 0", 0, 20, "cut"),
        ("--tick 199 --before 0", 199, 200, "tick_limit"),
        ("--tick 100 --before 0 --after 0", 100, 100, "cut"),
    ] {
        let cut = format!("replay cut whole.replay {flags} --output piece");
        assert_eq!(sandbox.run(&cut).summary(0)["hash"], hashes[last]);
        let summary = sandbox.run("replay verify piece --hashes h").summary(0);
        assert_eq!(summary["reason"], reason);
        let expected = (first..=last).map(|tick| (tick, hashes[tick].clone()));
        assert_eq!(sandbox.seen("h"), expected.collect());
        assert_eq!(sandbox.run("replay info piece").summary(0)["start"], first);
        sandbox.run("replay diff piece whole.replay").summary(0);
        let [piece, whole] = ["piece", "whole.replay"].map(|name| sandbox.read(name).len());
        assert!(piece < whole * 2 / 3, "{piece} of {whole} bytes");
    }
}

#[test]
fn a_piece_can_be_sought_in_and_cut_again() {
    let (sandbox, hashes) = record();
    sandbox
        .run("replay cut whole.replay --tick 130 --before 20 --output piece")
        .summary(0);
    let summary = sandbox.run("replay dump piece --tick 180,110").summary(0);
    assert_eq!(summary["hash"], hashes[110]);
    sandbox
        .run("replay dump piece --tick 109")
        .assert_refused("starts at tick 110");
    let summary = sandbox
        .run("replay cut piece --tick 115 --output less")
        .summary(0);
    assert_eq!(summary["start"], 110);
    assert_eq!(
        sandbox.run("replay verify less").summary(0)["hash"],
        hashes[200]
    );
}

#[test]
fn a_piece_around_a_mismatch_keeps_the_evidence() {
    let sandbox = Sandbox::new();
    sandbox.write("r", Plan::with_faults(&[120]).record());
    let cut = sandbox.run("replay cut r --tick 120 --before 5 --after 5 --output piece");
    assert_eq!(cut.summary(0)["first_bad_tick"], 120);
    fs::remove_file(sandbox.path("r")).unwrap();
    let summary = sandbox.run("replay verify piece").summary(1);
    assert_eq!(summary["first_bad_tick"], 120);
    assert_eq!(summary["keyframe"], 150);
    assert_eq!(summary["field"], "position.x");
}

#[test]
fn a_replay_without_an_end_gives_a_piece_without_one() {
    let (sandbox, hashes) = record();
    let whole = sandbox.read("whole.replay");
    sandbox.write("torn", &whole[..whole.len() - 1]);
    let summary = sandbox
        .run("replay cut torn --tick 190 --output piece")
        .summary(0);
    assert_eq!(summary["hash"], hashes[200]);
    assert_eq!(
        sandbox.run("replay verify piece").summary(0)["complete"],
        false
    );
}

#[test]
fn a_cut_that_fails_overwrites_nothing() {
    let (sandbox, _) = record();
    sandbox.write("piece", "precious");
    let cut = |flags: &str| sandbox.run(&format!("replay cut whole.replay {flags}"));
    cut("--tick 230 --output piece").assert_refused("ends at tick 200");
    cut("--tick 999 --output piece").assert_refused("no tick 999: the replay ends at tick 200");
    cut("--tick 5 --output whole.replay").assert_refused("named twice");
    assert_eq!(sandbox.read("piece"), b"precious");
}
