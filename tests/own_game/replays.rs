//! The commands that read replays, in another game's binary.

use serde_json::json;

use crate::faults::VICTIM;
use crate::synctest::{assert_has, sandbox, start};
use phalanx_testkit::Sandbox;

fn record(sandbox: &Sandbox, fault: &str, file: &str) -> serde_json::Value {
    let line = format!("run fort --bot rouse --ticks 40 --keyframe-every 5 --record {file} --json");
    start(sandbox, fault, &line).wait().summary(0)
}

pub fn every_command_reads_the_replays_of_the_game() {
    let sandbox = sandbox();
    let whole = json!({ "ticks": 40, "hash": record(&sandbox, "", "a.replay")["hash"] });
    for command in ["replay verify --junit junit.xml", "replay info", "synctest"] {
        let summary = sandbox.run(&format!("{command} a.replay")).summary(0);
        assert_has(&summary, whole.clone());
    }
    let info = sandbox.run("replay info a.replay").summary(0);
    assert_eq!(info["game"], "outpost");

    // The two bots' first orders are in the step to tick 2.
    let dump = sandbox.run("replay dump a.replay --tick 23 --id 1");
    assert_eq!(dump.events("state")[0]["sentry"], json!({ "alert": 44 }));

    let cut = "replay cut a.replay --tick 30 --before 8 --after 10 --output cut.replay";
    sandbox.run(cut).summary(0);
    let piece = sandbox.run("synctest cut.replay").summary(0);
    assert_has(&piece, whole);
    assert_eq!(piece["from"], 22);
}

pub fn a_fault_leads_from_two_replays_to_its_system() {
    let sandbox = sandbox();
    record(&sandbox, "clock", "a.replay");
    record(&sandbox, "clock", "b.replay");
    let run = |line: &str| start(&sandbox, "clock", &format!("{line} --json")).wait();
    let place = json!({ "first_bad_tick": 8, "entity": VICTIM, "field": "sentry.alert" });
    assert_has(
        &run("replay diff a.replay b.replay").summary(1),
        place.clone(),
    );
    assert_has(&run("replay verify a.replay").summary(1), place.clone());

    run("replay cut a.replay --tick 8 --before 2 --output cut.replay").summary(0);
    for line in [
        "synctest a.replay --from 7 --ticks 1",
        "synctest cut.replay",
    ] {
        let found = run(line).summary(1);
        assert_has(&found, place.clone());
        assert_eq!(found["system"], "watch");
    }
    run("synctest a.replay --ticks 7").summary(0);
    run("synctest a.replay --from 10").summary(0);
}

pub fn twins_that_agree_go_on_past_a_recording_that_differs() {
    let sandbox = sandbox();
    record(&sandbox, "clock", "a.replay");
    let mended = sandbox.run("synctest a.replay").summary(1);
    assert_has(&mended, json!({ "ticks": 40, "recording_differs_at": 8 }));
    assert_eq!(mended.get("finding"), None);
}
