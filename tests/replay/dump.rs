//! `phalanx replay dump`.

use serde_json::Value;

use crate::plant::Plan;
use phalanx_testkit::{Sandbox, json_lines};

fn dump(sandbox: &Sandbox, line: &str) -> Vec<Value> {
    let arguments = Vec::from_iter(["replay", "dump"].into_iter().chain(line.split(' ')));
    let exit = sandbox.start_with(&arguments, &[]).wait();
    assert_eq!(exit.status, 0, "{exit:?}");
    json_lines(&exit.stdout)
}

#[test]
fn any_tick_is_reached_forward_or_back_with_or_without_an_end() {
    let sandbox = Sandbox::new();
    let plan = Plan {
        lateness: 7,
        ..Plan::default()
    };
    let whole = plan.record();
    sandbox.write("whole", &whole);
    sandbox.write("torn", &whole[..whole.len() - 1]);
    sandbox
        .run("replay verify whole --dump truth --dump-every 1")
        .summary(0);
    let truth = sandbox.dump("truth");
    let ticks = [120, 200, 0, 103, 49, 50, 51, 51, 199, 100];
    let at = |tick| truth.iter().filter(move |it| it["tick"] == tick).cloned();
    let expected = Vec::from_iter(ticks.into_iter().flat_map(at));
    assert_eq!(expected.len(), 6 * ticks.len());
    let ticks = ticks.map(|it| it.to_string()).join(",");
    for file in ["whole", "torn"] {
        assert_eq!(dump(&sandbox, &format!("{file} --tick {ticks}")), expected);
    }
}

#[test]
fn nothing_before_the_nearest_keyframe_is_read_or_simulated() {
    let sandbox = Sandbox::new();
    let mut file = Plan::with_faults(&[10]).record();
    let third = file.len() / 3;
    file[third] ^= 1;
    sandbox.write("r", file);
    sandbox.run("replay info r").summary(1);
    let faulty = &dump(&sandbox, "r --tick 160 --id 0")[..];
    assert!(matches!(faulty, [unit] if unit["x"] != 60), "{faulty:?}");
    let summary = sandbox.run("replay dump r --tick 20").summary(1);
    assert!(summary["error"].as_str().unwrap().contains("tick 10"));
}

#[test]
fn json_gives_events_and_a_summary_and_a_missing_tick_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("r", Plan::default().record());
    let exit = sandbox.run("replay dump r --tick 77 --all");
    assert_eq!(exit.summary(0)["ticks"], 77);
    let records = exit.events("state");
    assert!(records.len() == 7 && records[6].get("accounts").is_some());
    sandbox
        .run("replay dump r --tick 201")
        .assert_refused("ends at tick 200");
}
