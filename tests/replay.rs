//! `phalanx replay`: whole, torn, damaged, forged and foreign files.

mod support;

use std::fs;

use phalanx_protocol::replay::{Header, Reader, Record, Writer};
use support::Sandbox;

const TICKS: usize = 200;

/// Records `whole.replay` from a scenario and a map, deletes both, and gives the hashes.
fn record() -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    let rows = [
        "................\n".repeat(3),
        "........@.......\n".repeat(9),
    ]
    .concat();
    sandbox.write(
        "yard.map",
        format!("type octile\nheight 12\nwidth 16\nmap\n{rows}"),
    );
    sandbox.write(
        "yard.ron",
        r#"(
            map: File(path: "yard.map"),
            seed: 41,
            players: 1,
            spawns: [(group: "all", player: 0, kind: "infantry", count: 6, at: (3, 9))],
            orders: [(tick: 2, group: "all", order: Move(to: (13, 9)))],
        )"#,
    );
    sandbox
        .run(&format!(
            "run yard.ron --ticks {TICKS} --record whole.replay --hashes h --dump d"
        ))
        .summary(0);
    for input in ["yard.ron", "yard.map"] {
        fs::remove_file(sandbox.path(input)).unwrap();
    }
    let hashes = sandbox.hashes("h");
    (sandbox, hashes)
}

/// Writes `changed.replay`: the whole one with changes, under valid checksums.
fn rewrite(sandbox: &Sandbox, on_header: impl Fn(&mut Header), on_record: impl Fn(&mut Record)) {
    let whole = sandbox.read("whole.replay");
    let mut reader = Reader::open(&whole[..]).unwrap();
    let mut header = reader.header().clone();
    on_header(&mut header);
    let mut writer = Writer::create(Vec::new(), &header).unwrap();
    while let Some(mut record) = reader.next_record().unwrap() {
        on_record(&mut record);
        match record {
            Record::Turn(turn) => writer.turn(&turn).unwrap(),
            Record::End(end) => writer.end(&end).unwrap(),
            Record::Keyframe(keyframe) => writer.keyframe(&keyframe).unwrap(),
            other => panic!("`run` wrote {other:?}"),
        }
    }
    sandbox.write("changed.replay", writer.get_ref());
}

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
fn info_describes_the_match() {
    let (sandbox, hashes) = record();
    let info = sandbox.run("replay info whole.replay").summary(0);
    assert_eq!(info["hash"], hashes[TICKS]);
    assert_eq!(info["reason"], "tick_limit");
    assert_eq!(info["game"], phalanx_game::standard().name());
    let numbers = [
        ("ticks", TICKS),
        ("seed", 41),
        ("players", 1),
        ("spawned", 6),
        ("map_width", 16),
        ("map_height", 12),
        ("orders", 0),
        ("bytes", sandbox.read("whole.replay").len()),
    ];
    for (field, value) in numbers {
        assert_eq!(info[field], value, "{field}");
    }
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
