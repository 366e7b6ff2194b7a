//! `phalanx replay`, through the binary.

mod corpus;
mod cut;
mod diff;
mod dump;
mod eras;
mod files;
mod forgeries;
mod info;
mod other_game;
mod plant;
mod released;
mod verify;

use std::fs;

use phalanx_replay::{Header, Reader, Record, Writer};
use phalanx_testkit::Sandbox;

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
            "run yard.ron --ticks {TICKS} --record whole.replay --keyframe-every 50 --hashes h --dump d"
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
            Record::Schema(schema) => writer.schema(&schema).unwrap(),
            other => panic!("`run` wrote {other:?}"),
        }
    }
    sandbox.write("changed.replay", writer.get_ref());
}
