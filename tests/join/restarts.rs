//! Every mode across a server that is killed and started again.

use crate::{Hosted, all, true_ticks};
use phalanx_testkit::Sandbox;

fn outlast_a_kill(way: &str) {
    let sandbox = Sandbox::new();
    let line = "duel --ticks 150 --once";
    let hosted = Hosted::open(&sandbox, line);
    let clients = [
        "--mode watch --hashes watcher",
        "--mode thin --bot wander --hashes thin --dump seen --dump-every 10 --viewport 0,0,24,96",
        "--bot wander --hashes replica",
    ]
    .map(|flags| sandbox.join(hosted.said(way), flags));
    sandbox.reach("thin", 40);

    let address = hosted.said("address").to_owned();
    let http = hosted.said("http_address");
    let line = format!("{line} --http {http}");
    drop(hosted);
    let (server, listening) = sandbox.serve_at(&address, &line);
    assert_eq!(listening["resumed"], true);

    let served = server.wait().summary(0);
    let [_, thin, _] = clients.map(|client| {
        let summary = client.wait().summary(0);
        assert_eq!(summary["hash"], served["hash"]);
        assert!(summary["reconnects"].as_u64() >= Some(1), "{summary}");
        summary
    });
    let truth = sandbox.truth(&served);
    assert_eq!(sandbox.hashes("watcher"), truth);
    true_ticks(&sandbox, "thin", &truth);
    assert!(thin["applied_orders"].as_u64() >= Some(1), "{thin}");
    let seen = sandbox.dump("seen");
    assert_eq!(all(&seen, "tick").last(), Some(&150));
    let mut last = seen.iter().filter(|unit| unit["tick"] == 150);
    assert!(
        last.all(|unit| unit["x"].as_f64().unwrap() < 25.3),
        "the viewport was lost"
    );
}

#[test]
fn by_invite_all_modes_outlast_a_kill_and_the_watcher_skips_no_tick() {
    outlast_a_kill("invite");
}

#[test]
fn by_link_all_modes_outlast_a_kill_and_the_watcher_skips_no_tick() {
    outlast_a_kill("link");
}

#[cfg(unix)]
#[test]
fn a_client_that_is_frozen_while_its_connection_ends_comes_back() {
    let sandbox = Sandbox::new();
    let line = "duel --bot 1=idle --once";
    let hosted = Hosted::open(&sandbox, line);
    let mut client = sandbox.join(hosted.seat(0), "--hashes h");
    sandbox.reach("h", 10);
    client.signal("STOP");
    let address = hosted.said("address").to_owned();
    drop(hosted);
    let (server, _) = sandbox.serve_at(&address, line);
    client.signal("CONT");
    client.wait_for_event("reconnected");
    sandbox.reach("h", sandbox.hashes("h").len() + 10);

    // A match whose only player has left ends at once.
    client.signal("TERM");
    let exit = client.wait();
    assert_eq!(exit.summary(0)["desyncs"], 0);
    assert!(!exit.events("reconnecting").is_empty());
    let truth = sandbox.truth(&server.wait().summary(0));
    assert!(truth.starts_with(&sandbox.hashes("h")));
}
