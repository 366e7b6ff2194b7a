//! `synctest` names the faults that are planted in the outpost.

use std::env;

use serde_json::{Value, json};

use crate::PLAYS;
use crate::faults::{FAULT, VICTIM};
use phalanx_testkit::{Process, Sandbox};

pub fn sandbox() -> Sandbox {
    Sandbox::of(env::current_exe().unwrap(), &[(PLAYS, "outpost")])
}

/// Starts the outpost's binary with a fault in it.
pub fn start(sandbox: &Sandbox, fault: &str, line: &str) -> Process {
    let arguments = Vec::from_iter(line.split_whitespace());
    sandbox.start_with(&arguments, &[(FAULT, fault)])
}

fn finding_in(fault: &str, line: &str) -> Value {
    let line = format!("synctest {line} --ticks 12 --json");
    start(&sandbox(), fault, &line).wait().summary(1)
}

fn finding(fault: &str) -> Value {
    finding_in(fault, "fort")
}

/// Asserts that `found` has each member of `expected`.
#[track_caller]
pub fn assert_has(found: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(found.get(name), Some(value), "{name} in {found:#}");
    }
}

#[track_caller]
fn assert_blames_watch(found: &Value, twin: &str, effect: &str, field: &str) {
    let place = json!({ "first_bad_tick": 8, "ticks": 7, "entity": VICTIM, "field": field });
    assert_has(found, place);
    let cause = json!({ "twin": twin, "stage": "system", "system": "watch", "effect": effect });
    assert_has(found, cause);
    assert_ne!(found["in_reference"], found["in_twin"]);
}

#[track_caller]
fn assert_writes_alert(found: &Value, twin: &str) {
    assert_blames_watch(found, twin, "write", "sentry.alert");
}

fn untried(summary: &Value) -> Vec<&str> {
    let all = summary["untried"].as_array().unwrap().iter();
    all.map(|it| it["name"].as_str().unwrap()).collect()
}

pub fn a_sound_game_passes_with_the_hash_of_a_plain_run() {
    let sandbox = sandbox();
    for (line, is_split) in [("fort --bot rouse", false), ("camp --seed 3", true)] {
        let passed = sandbox.run(&format!("synctest {line} --ticks 20"));
        let plain = sandbox.run(&format!("run {line} --ticks 20")).summary(0);
        let passed = passed.summary(0);
        assert_has(&passed, json!({ "ticks": 20, "hash": plain["hash"] }));
        assert_eq!(untried(&passed).contains(&"for_each"), !is_split);
        assert_eq!(untried(&passed).contains(&"orders"), is_split);
    }
}

pub fn state_outside_the_snapshot_is_named() {
    let shared = finding("static");
    assert_writes_alert(&shared, "repeat");
    assert_has(&shared, json!({ "in_reference": 0, "in_twin": 1 }));

    let prepared = finding("prepared");
    assert_writes_alert(&prepared, "restored");
    let values = json!({ "in_reference": 7, "in_twin": 0, "other_twins": [] });
    assert_has(&prepared, values);

    // A pool may or may not run two steps on the same thread.
    let local = finding_in("thread_local", "fort --threads 1");
    assert_writes_alert(&local, "restored");
    assert!(untried(&local).contains(&"threads"));
}

pub fn the_order_of_a_hash_map_is_named() {
    assert_writes_alert(&finding("hash_map"), "repeat");
}

pub fn a_system_that_reads_the_clock_is_named() {
    assert_writes_alert(&finding("clock"), "repeat");
}

pub fn dependence_on_the_thread_is_named_even_in_a_small_world() {
    let found = finding("thread");
    assert_writes_alert(&found, "threads");
    assert_has(&found, json!({ "other_twins": ["restored"] }));

    let in_a_lane = finding_in("lane", "camp");
    let cause =
        json!({ "twin": "threads", "system": "watch", "effect": "command", "entity": 1000 });
    assert_has(&in_a_lane, cause);
}

pub fn a_fault_that_never_recurs_is_named() {
    let found = finding("never_again");
    assert_writes_alert(&found, "repeat");
    assert_has(&found, json!({ "other_twins": [] }));
}

pub fn a_command_is_blamed_on_its_system_among_those_that_share_its_flush() {
    for fault in ["add", "behind_a_harmless_one"] {
        assert_blames_watch(&finding(fault), "repeat", "command", "badge.rank");
    }
    let moved = finding("move");
    let cause = json!({ "first_bad_tick": 8, "system": "watch", "effect": "command" });
    assert_has(&moved, cause.clone());
    let fields = moved["differences"].as_array().unwrap();
    assert_eq!(moved["entity"], VICTIM, "{fields:#?}");

    let spawned = finding("spawn_value");
    assert_has(&spawned, cause);
    let value = json!({ "field": "sentry.alert", "in_reference": 0, "in_twin": 1 });
    assert_has(&spawned, value);
}

pub fn a_spawn_is_not_blamed_on_the_systems_whose_ids_it_shifts() {
    for (fault, system) in [("spawn_count", "watch"), ("spawn_on_one_thread", "muster")] {
        let cause =
            json!({ "system": system, "effect": "command", "field": "spark", "in_twin": 9 });
        assert_has(&finding(fault), cause);
    }
}

pub fn commands_in_another_order_are_named_when_ids_or_hooks_can_tell() {
    for (fault, command) in [
        ("despawn_order", "despawn(5)"),
        ("add_order", "add(5, badge)"),
    ] {
        let found = finding(fault);
        assert_blames_watch(&found, "repeat", "command", "commands.0");
        assert_eq!(found["in_reference"], command);
    }
}

pub fn an_event_is_blamed_on_its_sender_and_not_on_the_system_that_acts_on_it() {
    let found = finding("event");
    let cause = json!({ "system": "watch", "effect": "event", "field": "blow.1.amount" });
    assert_has(&found, cause);
    let wound = json!({ "entity": VICTIM, "field": "health" });
    assert_has(&found["consequences"][0], wound);
}

pub fn code_that_is_no_system_is_named_by_its_stage() {
    for (fault, line, tick, culprit) in [
        ("set_up", "fort", 0, r#"the set-up of the system "watch""#),
        (
            "order",
            "fort --bot alarm",
            8,
            r#"the order "Alarm" of player 1"#,
        ),
        ("contact", "fort", 1, "the contact callbacks"),
        ("hook", "fort", 8, r#"the hooks of "spark""#),
    ] {
        let found = finding_in(fault, line);
        assert_has(
            &found,
            json!({ "first_bad_tick": tick, "culprit": culprit }),
        );
        assert_has(&found, json!({ "entity": VICTIM, "field": "sentry.alert" }));
    }
    let verdict = json!({ "first_bad_tick": 8, "stage": "verdict", "field": "verdict" });
    assert_has(&finding("verdict"), verdict);
}

pub fn a_panic_in_one_twin_is_a_finding() {
    let sandbox = sandbox();
    let mut process = start(&sandbox, "panic", "synctest fort --json");
    let found = process.wait_for_event("finished");
    let place = json!({ "first_bad_tick": 8, "twin": "threads", "system": "watch" });
    assert_has(&found, place);
    let what = json!({ "finding": "panic", "message": "off the main thread" });
    assert_has(&found, what);
    assert_eq!(process.status(), 1);
    assert!(process.log().contains("faults.rs"), "it shows the line");
}

pub fn a_failed_restore_is_a_finding_with_the_field_that_was_lost() {
    let found = finding("lossy_state");
    let what = json!({ "finding": "restore", "first_bad_tick": 8, "twin": "restored" });
    assert_has(&found, what);
    let lost = json!({ "entity": VICTIM, "field": "lossy", "in_reference": 3, "in_twin": 0 });
    assert_has(&found, lost);
}

pub fn the_text_has_the_twins_and_the_whole_finding() {
    let exit = start(&sandbox(), "prepared", "synctest fort").wait();
    let headline = r#"tick 8 the twin "restored" first differs in the system "watch", at entity 5, field sentry.alert"#;
    assert!(exit.status == 1 && exit.log.contains(headline), "{exit:#?}");
    let words = Vec::from_iter(exit.stdout.split_whitespace()).join(" ");
    for part in [headline, "5 sentry.alert 7 0", "sleep=false", "Not tried"] {
        assert!(words.contains(part), "no {part:?} in {}", exit.stdout);
    }
}
