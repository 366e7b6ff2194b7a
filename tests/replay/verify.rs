//! `phalanx replay verify`: stretches, the fields after a mismatch, many files and JUnit XML.

use std::fs;

use phalanx_replay::Record;
use quick_xml::events::Event;
use serde_json::json;

use crate::plant::Plan;
use crate::{TICKS, record, rewrite};
use phalanx_testkit::Sandbox;

#[test]
fn a_mismatch_gives_its_tick_and_the_fields_at_the_next_keyframe() {
    let sandbox = Sandbox::new();
    for (fault, lateness, keyframe) in [(70, 0, 100), (100, 0, 100), (100, 9, 100), (52, 9, 100)] {
        let plan = Plan {
            lateness,
            ..Plan::with_faults(&[fault])
        };
        sandbox.write("r", plan.record());
        let summary = sandbox.run("replay verify r").summary(1);
        assert_eq!(
            (&summary["first_bad_tick"], &summary["keyframe"]),
            (&fault.into(), &keyframe.into())
        );
        let field = json!({
            "entity": 0,
            "field": "position.x",
            "computed": 60,
            "recorded": summary["recorded"],
        });
        assert_eq!(summary["differences"], json!([field]));
        let step = summary["recorded"].as_f64().unwrap() - 60.0;
        assert_eq!((step * 65536.0).round(), 1.0);
    }
    let text = sandbox.start_with(&["replay", "verify", "r"], &[]).wait();
    assert!(text.stdout.contains("position.x") && text.log.contains("tick 52"));
}

#[test]
fn of_several_bad_stretches_the_first_counts_however_many_run_at_once() {
    let sandbox = Sandbox::new();
    let plan = Plan {
        keyframes: (1..=20).map(|it| it * 10).collect(),
        ..Plan::with_faults(&[39, 41, 51, 61, 191])
    };
    sandbox.write("r", plan.record());
    for jobs in [1, 2, 16] {
        let summary = sandbox
            .run(&format!("replay verify r --jobs {jobs}"))
            .summary(1);
        assert_eq!(summary["first_bad_tick"], 39);
    }
}

#[test]
fn a_mismatch_after_the_last_keyframe_still_gives_its_tick() {
    let sandbox = Sandbox::new();
    let plan = Plan {
        keyframes: vec![50],
        ..Plan::with_faults(&[120])
    };
    sandbox.write("r", plan.record());
    let summary = sandbox.run("replay verify r").summary(1);
    assert_eq!(summary["first_bad_tick"], 120);
    assert!(summary.get("differences").is_none());
}

#[test]
fn every_keyframe_must_be_the_state_of_its_tick() {
    let (sandbox, _) = record();
    let first = std::cell::OnceCell::new();
    for wrong in [100, TICKS as u32] {
        let swap = |record: &mut Record| {
            if let Record::Keyframe(keyframe) = record {
                let earlier = first.get_or_init(|| keyframe.state.clone());
                if keyframe.tick.0 == wrong {
                    keyframe.state = earlier.clone();
                }
            }
        };
        rewrite(&sandbox, |_| {}, swap);
        let summary = sandbox.run("replay verify changed.replay").summary(1);
        let error = summary["error"].as_str().unwrap();
        assert!(
            error.contains(&format!("keyframe of tick {wrong}")),
            "{error}"
        );
    }
}

fn folder() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("all/deeper")).unwrap();
    let good = Plan::default().record();
    sandbox.write("all/a.replay", &good);
    sandbox.write("all/deeper/torn.REPLAY", &good[..good.len() / 2]);
    sandbox.write("all/notes.txt", "no replay");
    sandbox
}

#[test]
fn a_folder_is_searched_and_each_file_is_verified_once() {
    let exit = folder().run("replay verify all all/a.replay");
    let summary = exit.summary(0);
    let counts = ["files", "failed", "incomplete"].map(|it| summary[it].as_u64().unwrap());
    assert_eq!(counts, [2, 0, 1]);
    let results = exit.events("replay");
    assert!(
        results[1]["file"]
            .as_str()
            .unwrap()
            .ends_with("torn.REPLAY")
    );
    let ticks = results.iter().map(|it| it["ticks"].as_u64().unwrap());
    assert_eq!(summary["ticks"], ticks.sum::<u64>());
}

#[test]
fn one_bad_file_stops_no_other_and_all_are_in_the_junit_report() {
    let sandbox = folder();
    sandbox.write("all/b&c.replay", Plan::with_faults(&[70]).record());
    sandbox.write("all/c.replay", "no replay");
    let exit = sandbox.run("replay verify all --junit report.xml");
    assert_eq!(exit.summary(1)["failed"], 2);
    let failed = exit.events("replay").into_iter();
    let failed = Vec::from_iter(failed.map(|it| it.get("error").is_some()));
    assert_eq!(failed, [false, true, true, false]);

    let xml = String::from_utf8(sandbox.read("report.xml")).unwrap();
    let mut reader = quick_xml::Reader::from_str(&xml);
    let mut elements = Vec::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(it) => elements.push(String::from_utf8_lossy(it.name().0).into_owned()),
            Event::Eof => break,
            _ => {}
        }
    }
    let cases = ["system-out", "failure", "error", "system-out"].map(|it| ["testcase", it]);
    assert_eq!(elements[2..], *cases.as_flattened());
    for part in [
        r#"tests="4" failures="1" errors="1""#,
        "b&amp;c",
        "tick 70",
        "position.x",
    ] {
        assert!(xml.contains(part), "{xml}");
    }
}

#[test]
fn a_check_of_nothing_is_refused() {
    let sandbox = folder();
    fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox
        .run("replay verify all empty")
        .assert_refused("empty holds no file");
    sandbox
        .run("replay verify all --hashes h")
        .assert_refused("take one replay");
    sandbox
        .run("replay verify all --junit all/a.replay")
        .assert_refused("named twice");
    assert_eq!(
        sandbox.run("replay verify all missing").summary(2)["failed"],
        1
    );
}
