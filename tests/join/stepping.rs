//! The thin bots, in stepped matches.

use serde_json::json;

use crate::{Hosted, all, true_ticks};
use phalanx_testkit::Sandbox;

#[test]
fn the_thin_rush_produces_finds_the_enemy_attacks_and_wins() {
    let sandbox = Sandbox::new();
    // Holding the zones would win before it has had to look for the enemy.
    let duel = include_str!("../../game/builtin/scenarios/duel.ron");
    sandbox.write("raze.ron", duel.replace("zones: 5, hold_time: 30, ", ""));
    let hosted = Hosted::open(
        &sandbox,
        "raze.ron --step 15 --bot 1=idle --thin-only --once",
    );
    let flags = "--mode thin --bot rush --events events --dump seen --dump-every 30";
    let summary = sandbox.join(hosted.said("invite"), flags).wait().summary(0);
    assert_eq!(summary["result"]["winners"], json!([0]));
    assert_eq!(summary["result"]["reason"], "elimination");
    assert_eq!(summary["hash"], hosted.summary()["hash"]);
    let count = |field: &str| summary[field].as_u64().unwrap();
    assert!(
        count("applied_orders") > 10 * count("refused_orders"),
        "{summary}"
    );

    let events = sandbox.dump("events");
    let seen = sandbox.dump("seen");
    let of = |name, player| {
        let is_it = |it: &&serde_json::Value| it["event"] == name && it["player"] == player;
        events.iter().filter(is_it).count()
    };
    assert!(of("built", 0) > 10 && of("died", 1) > 10);
    assert_eq!(all(&seen[..15], "player"), [0]);
    assert_eq!(all(&seen, "player"), [0, 1]);
    assert!(seen.iter().any(|it| it["kind"] == "refinery"));
    let enemies = || seen.iter().filter(|it| it["player"] == 1);
    assert!(enemies().all(|it| it["health"].is_u64() && it["factory"].is_null()));
}

#[test]
fn a_stepped_match_of_thin_bots_gives_the_same_hashes_twice() {
    let play = |second: &str| {
        let sandbox = Sandbox::new();
        let hosted = Hosted::open(&sandbox, "duel --step 10 --ticks 600 --once");
        let clients = [("a", "rush"), ("b", second)].map(|(name, bot)| {
            let flags = format!("--mode thin --bot {bot} --hashes {name}");
            sandbox.join(hosted.said("invite"), &flags)
        });
        let truth = sandbox.truth(&hosted.summary());
        assert!(clients.map(|it| it.wait().summary(0)["views"] == 61) == [true; 2]);
        let steps = Vec::from_iter((0..=600).step_by(10));
        assert_eq!(true_ticks(&sandbox, "b", &truth), steps);
        truth
    };
    let first = play("wander");
    assert_eq!(first, play("wander"));
    assert_ne!(first, play("idle"), "the bot's orders changed nothing");
}
