//! Whole, torn, damaged, forged and foreign files.

use phalanx_replay::Record;

use crate::{TICKS, record, rewrite};
use phalanx_testkit::Sandbox;

#[test]
fn a_replay_needs_no_other_file_and_gives_the_same_hashes_and_units() {
    let (sandbox, hashes) = record();
    let summary = sandbox
        .run("replay verify whole.replay --hashes h2 --dump d2")
        .summary(0);
    assert_eq!(
        (&summary["ticks"], &summary["complete"]),
        (&TICKS.into(), &true.into())
    );
    assert_eq!(summary["hash"], hashes[TICKS]);
    assert_eq!(sandbox.hashes("h2"), hashes);
    assert_eq!(sandbox.dump("d2"), sandbox.dump("d"));
}

#[test]
fn a_torn_replay_verifies_as_far_as_it_goes() {
    let (sandbox, hashes) = record();
    let whole = sandbox.read("whole.replay");
    for (length, at_least) in [(whole.len() - 1, TICKS), (whole.len() * 3 / 4, TICKS / 2)] {
        sandbox.write("torn.replay", &whole[..length]);
        let summary = sandbox.run("replay verify torn.replay").summary(0);
        let ticks = summary["ticks"].as_u64().unwrap() as usize;
        assert!(ticks >= at_least, "{summary}");
        assert_eq!(summary["hash"], hashes[ticks]);
        assert_eq!(summary["complete"], false);

        let info = sandbox.run("replay info torn.replay").summary(0);
        assert_eq!(
            (&info["ticks"], &info["complete"]),
            (&ticks.into(), &false.into())
        );
    }
}

#[test]
fn a_flipped_bit_fails_both_commands() {
    let (sandbox, _) = record();
    let whole = sandbox.read("whole.replay");
    let flip = |offset: usize| {
        let mut damaged = whole.clone();
        damaged[offset] ^= 1 << (offset % 8);
        sandbox.write("damaged.replay", damaged);
    };
    for command in ["replay verify damaged.replay", "replay info damaged.replay"] {
        flip(30);
        sandbox.run(command).assert_refused("damaged");
        // More bytes in a row than a turn has, so that every part of a record is hit.
        for offset in (whole.len() / 2..).take(28).chain([whole.len() - 1]) {
            flip(offset);
            let summary = sandbox.run(command).summary(1);
            assert!(
                summary["error"].as_str().unwrap().contains("damaged"),
                "{summary}"
            );
        }
    }
}

#[test]
fn a_wrong_hash_is_found_on_its_tick() {
    let (sandbox, hashes) = record();
    for wrong in [0, 77, TICKS as u32] {
        let plant = |record: &mut Record| match record {
            Record::Turn(turn) if turn.tick.0 == wrong + 1 => turn.previous_hash.0 ^= 1,
            Record::End(end) if end.tick.0 == wrong => end.hash.0 ^= 1,
            _ => {}
        };
        rewrite(&sandbox, |_| {}, plant);
        let summary = sandbox.run("replay verify changed.replay").summary(1);
        assert_eq!(summary["first_bad_tick"], wrong);
        assert_eq!(summary["hash"], hashes[wrong as usize]);
    }
}

#[test]
fn a_replay_of_other_rules_is_described_but_not_simulated() {
    let (sandbox, _) = record();
    rewrite(&sandbox, |header| header.rules.rules_version = 999, |_| {});
    sandbox
        .run("replay verify changed.replay")
        .assert_refused("rules version 999");
    assert_eq!(
        sandbox.run("replay info changed.replay").summary(0)["rules_version"],
        999
    );
}

#[test]
fn what_is_no_replay_is_refused() {
    let sandbox = Sandbox::new();
    for contents in ["", "(map: Open(width: 8, height: 8))"] {
        sandbox.write("file", contents);
        sandbox
            .run("replay verify file")
            .assert_refused("not a Phalanx replay");
    }
}

#[test]
fn a_newer_format_is_refused_by_name_by_every_command() {
    let (sandbox, _) = record();
    let mut newer = sandbox.read("whole.replay");
    newer[8] = 7;
    sandbox.write("newer.replay", newer);
    sandbox.write("text.replay", "This is a letter, and long enough.");
    for (file, cause) in [
        (
            "newer.replay",
            "newer.replay: the replay has format version 7",
        ),
        ("text.replay", "text.replay: this is not a Phalanx replay"),
    ] {
        for command in [
            "verify",
            "info",
            "dump --tick 1",
            "diff whole.replay",
            "cut --tick 1 --output piece",
        ] {
            sandbox
                .run(&format!("replay {command} {file}"))
                .assert_refused(cause);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_replay_may_come_through_a_pipe() {
    let (sandbox, hashes) = record();
    let program = env!("CARGO_BIN_EXE_phalanx");
    let line = format!("cat whole.replay | '{program}' replay verify /dev/stdin --json");
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", &line]).current_dir(sandbox.path(""));
    let output = output.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains(&hashes[TICKS]));
    sandbox
        .run("replay verify /dev/zero")
        .assert_refused("not a Phalanx replay");
}
