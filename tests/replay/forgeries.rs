//! Files whose checksums are right, and that are made to mislead.

use phalanx_protocol::EndReason;
use phalanx_replay::{Header, Reader, Record, Writer};
use phalanx_sim::{PlayerId, Verdict};
use serde_json::json;

use crate::plant::Plan;
use crate::{record, rewrite};
use phalanx_testkit::Sandbox;

/// Where the records of a file end.
fn ends(file: &[u8]) -> Vec<(usize, Record)> {
    let mut reader = Reader::open(file).unwrap();
    let next = || Some(reader.next_record().unwrap()?).map(|it| (reader.bytes_read() as usize, it));
    std::iter::from_fn(next).collect()
}

#[test]
fn a_keyframe_inside_another_record_fails_the_check_and_is_not_played_on_from() {
    let plan = |faults: &[u32]| Plan {
        keyframes: vec![200],
        ..Plan::with_faults(faults)
    };
    let honest = plan(&[]).record();
    let other = plan(&[200]).record();
    let [.., (turns, _), (keyframe, _), _] = ends(&honest)[..] else {
        panic!("it has a keyframe and an end");
    };
    let Record::End(end) = ends(&honest).pop().unwrap().1 else {
        panic!("it has an end");
    };
    let inner = &other[turns..ends(&other)[200].0];
    let payload = [inner, &(keyframe as u64 + 9).to_le_bytes()].concat();
    let head = [&(payload.len() as u32).to_le_bytes()[..], &[200]].concat();
    let checked = |bytes: &[u8]| [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat();
    let sandbox = Sandbox::new();
    sandbox.write(
        "forged.replay",
        [&honest[..keyframe], &checked(&head), &checked(&payload)].concat(),
    );

    let error = sandbox.run("replay verify forged.replay").summary(1)["error"].to_string();
    assert!(error.contains("inside another record"), "{error}");
    let served = "serve --from forged.replay --tick 199 --ticks 200 --once --listen 127.0.0.1:0 \
                  --api 127.0.0.1:0 --http 127.0.0.1:0 --bot 0=idle --bot 1=idle";
    assert_eq!(sandbox.run(served).summary(0)["hash"], end.hash.to_string());
    sandbox
        .run("replay dump forged.replay --tick 200")
        .summary(1);
}

#[test]
fn another_result_on_the_same_states_parts_two_replays_and_fails_a_synctest() {
    let (sandbox, _) = record();
    rewrite(
        &sandbox,
        |_| {},
        |record| {
            if let Record::End(end) = record {
                end.reason = EndReason::Verdict(Verdict::new([PlayerId(0)], "luck"));
            }
        },
    );
    let summary = sandbox
        .run("replay diff whole.replay changed.replay")
        .summary(1);
    assert_eq!(
        [&summary["diverged"], &summary["tick"]],
        [&json!("result"), &json!(200)]
    );
    assert_eq!(summary["results"][1]["reason"], "luck");
    let summary = sandbox.run("synctest changed.replay --from 195").summary(1);
    assert_eq!(summary["recording_differs_at"], 200);
}

#[test]
fn a_games_own_field_is_named_and_a_huge_one_is_only_digested() {
    let sandbox = Sandbox::new();
    for (name, income, damage) in [("a", 20, 9), ("b", 25, 8)] {
        let scenario = format!(
            r#"(map: Open(width: 8, height: 8), economy: (income: {income}),
                kinds: {{ "aircraft": (weapon: (damage: {damage})) }})"#
        );
        sandbox.write("s.ron", scenario);
        sandbox
            .run(&format!("run s.ron --ticks 1 --record {name}.replay"))
            .summary(0);
    }
    let expected = json!([
        { "entity": null, "field": "kinds.0.weapon.damage", "a": 9, "b": 8 },
        { "entity": null, "field": "economy.income", "a": 20, "b": 25 },
    ]);
    assert_eq!(
        sandbox.run("replay diff a.replay b.replay").summary(1)["setup"],
        expected
    );

    let file = sandbox.read("a.replay");
    let mut setup = Reader::open(&file[..])
        .unwrap()
        .header()
        .unpack_setup()
        .unwrap();
    setup
        .fields
        .set(&phalanx_game::fields::Teams(vec![Vec::new(); 2 << 20]));
    let header = Header::new(&phalanx_game::standard(), &setup).unwrap();
    let mut writer = Writer::create(Vec::new(), &header).unwrap();
    if let Record::Turn(turn) = &ends(&file)[1].1 {
        writer.turn(turn).unwrap();
    }
    sandbox.write("fat.replay", writer.get_ref());
    let found = sandbox.run("replay diff a.replay fat.replay").summary(1);
    assert!(
        found["setup"][0]["b"]
            .as_str()
            .unwrap()
            .contains(" bytes, "),
        "{found}"
    );
}

#[test]
fn a_piece_after_a_fault_begins_at_the_keyframe_before_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.replay", Plan::with_faults(&[60]).record());
    let cut = sandbox
        .run("replay cut a.replay --tick 70 --before 5 -o b.replay")
        .summary(0);
    assert_eq!([&cut["start"], &cut["first_bad_tick"]], [50, 60]);
    assert_eq!(
        sandbox.run("replay verify b.replay").summary(1)["first_bad_tick"],
        60
    );
}
