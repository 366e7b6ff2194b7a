//! `phalanx synctest` on the standard game. `own_game/synctest.rs` has the faults that it finds.

use phalanx::Catalogue;
use phalanx_sim::Kernel;
use phalanx_testkit::Sandbox;
use serde_json::Value;

fn names<'a>(summary: &'a Value, list: &str) -> Vec<&'a str> {
    let items = summary[list].as_array().unwrap().iter();
    items.map(|it| it["name"].as_str().unwrap()).collect()
}

fn recorded() -> Sandbox {
    let sandbox = Sandbox::new();
    let line = "run duel --bot rush --ticks 60 --keyframe-every 25 --record match --hashes hashes";
    sandbox.run(line).summary(0);
    sandbox
}

#[test]
fn every_built_in_scenario_passes_with_the_hash_of_a_plain_run() {
    let sandbox = Sandbox::new();
    let catalogue = Catalogue::standard();
    assert!(catalogue.scenario_names().count() > 0);
    for name in catalogue.scenario_names() {
        let line = format!("{name} --bot rush --ticks 40 --seed 5");
        let passed = sandbox.run(&format!("synctest {line}")).summary(0);
        let plain = sandbox.run(&format!("run {line}")).summary(0);
        assert_eq!(passed["ticks"], 40, "{name}");
        assert_eq!(passed["hash"], plain["hash"], "{name}");
    }
}

#[test]
fn twins_pass_through_production_building_zones_and_a_verdict() {
    for name in ["drill", "late"] {
        let path = format!(
            "{}/tests/corpus/replays/standard/{name}.replay",
            env!("CARGO_MANIFEST_DIR")
        );
        let exit = Sandbox::new()
            .start_with(&["synctest", &path, "--json"], &[])
            .wait();
        assert!(
            !names(&exit.summary(0), "untried").contains(&"orders"),
            "{name}"
        );
    }
}

#[test]
fn twins_pass_in_the_thick_of_a_battle() {
    let sandbox = Sandbox::new();
    let units = |line: &str| sandbox.run(line).summary(0)["units"].as_u64().unwrap();
    let before = units("run battle --bot rush --ticks 360");
    assert!(units("synctest battle --bot rush --from 360 --ticks 6") < before);
}

#[test]
fn a_replay_passes_whole_and_in_a_window_between_keyframes() {
    let sandbox = recorded();
    let hashes = sandbox.hashes("hashes");
    for (window, from, to) in [
        ("", 0, 60),
        ("--from 31 --ticks 7", 31, 38),
        ("--from 50 --ticks 99", 50, 60),
        ("--from 60", 60, 60),
    ] {
        let passed = sandbox.run(&format!("synctest match {window}")).summary(0);
        assert_eq!(passed["from"], from);
        assert_eq!(passed["ticks"], to);
        assert_eq!(passed["hash"], hashes[to]);
        assert_eq!(names(&passed, "untried").contains(&"set_up"), from > 0);
    }
}

#[test]
fn a_damaged_replay_is_compared_up_to_its_damage() {
    let sandbox = recorded();
    let mut bytes = sandbox.read("match");
    let in_the_end = bytes.len() - 6;
    bytes[in_the_end] ^= 1;
    sandbox.write("match", bytes);
    let summary = sandbox.run("synctest match --ticks 70").summary(1);
    assert_eq!(summary["ticks"], 60);
    assert!(summary["error"].as_str().unwrap().contains("damaged"));
}

#[test]
fn each_kernel_is_a_twin_or_said_to_be_untried() {
    let line = "synctest march --ticks 1 --kernel portable --set sleep=false";
    let summary = Sandbox::new().run(line).summary(0);
    let twins = names(&summary, "twins");
    let untried = names(&summary, "untried");
    for kernel in [Kernel::Avx2, Kernel::Avx512, Kernel::Neon] {
        let name = format!("kernel={kernel}");
        let is_here = Kernel::available().any(|here| here == kernel);
        assert_eq!(twins.contains(&&*name), is_here, "{name}");
        assert_eq!(untried.contains(&&*name), !is_here, "{name}");
    }
    let others = twins.into_iter().filter(|it| !it.starts_with("kernel"));
    assert_eq!(
        Vec::from_iter(others).join(" "),
        "reference repeat threads index.staggered=true index.update=rebuild \
         index.update=incremental sleep=true restored"
    );
}

#[test]
fn sleep_counts_as_tried_only_once_a_region_has_slept() {
    let sandbox = Sandbox::new();
    let at_rest = r#"(map: Open(width: 32, height: 32), kinds: { "dot": (radius: 1, speed: 1) },
        spawns: [(kind: "dot", at: (9, 9))])"#;
    sandbox.write("rest.ron", at_rest);
    for (scenario, is_tried) in [("rest.ron", true), ("march", false)] {
        let summary = sandbox.run(&format!("synctest {scenario} --ticks 5"));
        let is_untried = names(&summary.summary(0), "untried").contains(&"sleep");
        assert_eq!(is_untried, !is_tried, "{scenario}");
    }
}

#[test]
fn synctest_refuses_bad_usage_with_its_cause() {
    let sandbox = recorded();
    sandbox.write("empty.replay", "");
    for (line, cause) in [
        ("match --seed 1", "are for a scenario"),
        ("match --bot rush", "are for a scenario"),
        ("match --from 61", "the replay ends at tick 60"),
        ("empty.replay", "not a Phalanx replay"),
        ("dule", "duel"),
        ("duel --bot nobody --ticks 0", "nobody"),
        ("duel --set sleep=sometimes", "true or false"),
        ("duel --threads 2000", "from 1 to 1024"),
    ] {
        let exit = sandbox.run(&format!("synctest {line}"));
        exit.assert_refused(cause);
    }
}
