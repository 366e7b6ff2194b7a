//! `phalanx replay diff`.

use serde_json::{Value, json};

use crate::plant::Plan;
use phalanx_testkit::Sandbox;

fn diff(a: &Plan, b: &Plan, status: i32) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("a", a.record());
    sandbox.write("b", b.record());
    let summary = sandbox.run("replay diff a b").summary(status);
    let text = sandbox
        .start_with(&["replay", "diff", "a", "b"], &[])
        .wait();
    let field = summary["field"].as_str().unwrap_or("");
    assert!(text.status == status && text.stdout.contains(field));
    summary
}

fn pick(summary: &Value, names: &[&str]) -> Value {
    names.iter().map(|&name| summary[name].clone()).collect()
}

#[test]
fn runs_agree_whatever_their_keyframes_order_numbers_and_lengths() {
    let other = Plan {
        ticks: 120,
        keyframes: vec![33],
        first_sequence: 900,
        ..Plan::default()
    };
    let summary = diff(&Plan::default(), &other, 0);
    let found = pick(&summary, &["diverged", "ticks", "last_ticks"]);
    assert_eq!(found, json!([null, 120, [200, 120]]));
}

#[test]
fn another_setup_is_named_by_its_field() {
    let other = Plan {
        seed: 2,
        ..Plan::default()
    };
    let summary = diff(&Plan::default(), &other, 1);
    assert_eq!(pick(&summary, &["diverged", "tick"]), json!(["setup", 0]));
    let seed = json!([{ "entity": null, "field": "seed", "a": 1, "b": 2 }]);
    assert_eq!(summary["setup"], seed);
}

#[test]
fn another_order_is_shown_with_the_fields_of_its_very_tick() {
    let other = Plan {
        orders: vec![3, 65],
        ..Plan::default()
    };
    let summary = diff(&Plan::default(), &other, 1);
    let found = ["diverged", "tick", "compared_at", "reproduces", "entity"];
    assert_eq!(
        pick(&summary, &found),
        json!(["orders", 65, 65, [true, true], 1])
    );
    assert_ne!(summary["a"], summary["b"]);
    let orders = &summary["orders"];
    let to = json!({ "x": 20, "y": 5 });
    assert_eq!(orders["a"], Value::Null);
    assert_eq!(
        pick(&orders["b"]["order"], &["name", "units"]),
        json!(["Move", 5])
    );
    assert_eq!(orders["b"]["order"]["fields"]["to"], to);
}

#[test]
fn a_state_that_this_machine_does_not_reproduce_is_compared_at_its_next_keyframe() {
    let without_keyframes = Plan {
        keyframes: Vec::new(),
        ..Plan::default()
    };
    // The orders differ too, but only after the state.
    let faulty = Plan {
        orders: vec![3, 120],
        ..Plan::with_faults(&[70])
    };
    let summary = diff(&without_keyframes, &faulty, 1);
    let found = ["diverged", "tick", "compared_at", "reproduces"];
    assert_eq!(
        pick(&summary, &found),
        json!(["state", 70, 100, [true, false]])
    );
    let field = pick(&summary, &["entity", "field", "a"]);
    assert_eq!(field, json!([0, "position.x", 60]));
    assert!(summary["b"].as_f64().unwrap() > 60.0 && summary.get("orders").is_none());
}

#[test]
fn two_foreign_runs_are_compared_at_a_keyframe_of_both() {
    let [a, b] = [(vec![60], vec![80, 150]), (vec![60, 70], vec![90, 150])].map(|it| Plan {
        faults: it.0,
        keyframes: it.1,
        ..Plan::default()
    });
    let summary = diff(&a, &b, 1);
    let found = pick(&summary, &["tick", "reproduces", "field"]);
    assert_eq!(found, json!([70, [false, false], "position.x"]));

    let bare = |plan: Plan| Plan {
        keyframes: Vec::new(),
        ..plan
    };
    let summary = diff(&bare(a), &bare(b), 1);
    assert_eq!(pick(&summary, &["tick", "field"]), json!([70, null]));
}
