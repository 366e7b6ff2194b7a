//! What thin clients and watchers are shown of a match with a clock, and what they write down.

use serde_json::Value;

use crate::{Hosted, all, sandbox, true_ticks};

fn at(dump: &[Value], tick: u64) -> Vec<Value> {
    Vec::from_iter(dump.iter().filter(|it| it["tick"] == tick).cloned())
}

#[test]
fn players_see_their_own_side_a_spectator_both_and_a_watcher_every_hash() {
    let sandbox = sandbox();
    let hosted = Hosted::open(&sandbox, "apart.ron --ticks 70 --once --dump world");
    let invite = hosted.said("invite");
    let spectators = hosted.said("spectator_invite");
    let watcher = sandbox.join(invite, "--mode watch --hashes watcher");
    let spectator = sandbox.join(spectators, "--mode thin --dump all");
    let players = [0, 1].map(|n| {
        let flags = format!("--mode thin --name P{n} --hashes h{n} --dump d{n} --dump-every 30");
        sandbox.join(invite, &flags)
    });
    let served = hosted.summary();
    let truth = sandbox.truth(&served);
    let world = at(&sandbox.dump("world"), 70);

    for (player, client) in players.into_iter().enumerate() {
        let summary = client.wait().summary(0);
        assert_eq!([&summary["player"], &summary["units"]], [player, 20]);
        assert_eq!(summary["hash"], served["hash"]);
        assert!(summary["received_bytes"].as_u64().unwrap() > 1000);
        let ticks = true_ticks(&sandbox, &format!("h{player}"), &truth);
        assert_eq!(summary["views"], ticks.len());

        let dump = sandbox.dump(&format!("d{player}"));
        assert_eq!(all(&dump, "player"), [player as u64]);
        assert_eq!(all(&dump, "id"), Vec::from_iter(1..=20));
        let from = |due| *ticks.iter().find(|&&tick| tick >= due).unwrap() as u64;
        let mut due = [0, 30, 60, 70].map(from).to_vec();
        due.dedup();
        assert_eq!(all(&dump, "tick"), due);
        assert_eq!(at(&dump, 70).len(), 20);
        for unit in at(&dump, 70) {
            let off =
                |real: &Value, axis| real[axis].as_f64().unwrap() - unit[axis].as_f64().unwrap();
            let is_it = |real: &&Value| ["x", "y"].iter().all(|it| off(real, it).abs() < 0.016);
            let real = world.iter().find(is_it).expect("a real unit is there");
            for field in ["player", "kind", "radius", "health"] {
                assert_eq!(unit[field], real[field], "{field}");
            }
        }
    }

    assert!(spectator.wait().summary(0)["player"].is_null());
    assert_eq!(at(&sandbox.dump("all"), 70).len(), 40);

    let watcher = watcher.wait();
    let summary = watcher.summary(0);
    assert_eq!([&summary["ticks"], &summary["hashes"]], [70, 71]);
    assert_eq!(sandbox.hashes("watcher"), truth);
    assert!(watcher.stdout.contains(r#""name":"P1""#), "{watcher:?}");
    let pulses = watcher.events("players");
    assert!(pulses.iter().any(|it| it["players"][1]["mode"] == "thin"));
}

#[test]
fn a_viewport_holds_only_the_units_that_reach_into_it() {
    let sandbox = sandbox();
    let hosted = Hosted::open(&sandbox, "apart.ron --ticks 90 --once --bot 1=idle");
    let flags = "--mode thin --viewport 30,0,220,64 --dump seen --dump-every 1";
    let client = sandbox.join(hosted.said("invite"), flags);
    assert_eq!(client.wait().summary(0)["units"], 20);
    let dump = sandbox.dump("seen");
    assert!(dump.iter().all(|unit| unit["x"].as_f64().unwrap() > 29.4));
    assert_eq!(all(&dump, "player"), [0], "a viewport lifts no fog");
    assert!(at(&dump, 0).is_empty());
}

#[test]
fn a_thin_only_match_seats_no_replica_and_shows_its_players_only_the_last_hash() {
    let sandbox = sandbox();
    let hosted = Hosted::open(
        &sandbox,
        "apart.ron --ticks 9 --once --thin-only --bot 1=idle",
    );
    for mode in ["replica", "watch"] {
        let exit = sandbox.run(&format!("join {} --mode {mode}", hosted.said("invite")));
        assert_eq!(exit.summary(1)["dismissal"], "thin_only");
    }
    let watcher = sandbox.join(hosted.said("spectator_invite"), "--mode watch --hashes w");
    let player = sandbox.join(hosted.said("invite"), "--mode thin --hashes p");
    let truth = sandbox.truth(&hosted.summary());
    assert_eq!(player.wait().summary(0)["hash"], truth[9]);
    assert_eq!(true_ticks(&sandbox, "p", &truth), [9]);
    watcher.wait().summary(0);
    assert_eq!(sandbox.hashes("w"), truth);
}
