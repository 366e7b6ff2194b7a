//! Thin-only and stepped matches, as their operator makes them and what is given out of them.

use serde_json::{Value, json};

use crate::server::{Hosted, Server};
use phalanx_testkit::Sandbox;

#[track_caller]
fn assert_withheld(server: &Server, hosted: &Hosted) {
    for download in ["/replay", "/desyncs"] {
        server
            .get(&hosted.path(download))
            .assert_refused(403, "withheld", "thin-only");
        server
            .get(&hosted.path(&format!("{download}?live=true")))
            .expect(200);
    }
    assert!(server.get(&hosted.path("")).expect(200)["hash"].is_null());
}

#[test]
fn nothing_tells_the_seed_of_a_thin_only_match_before_its_end() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--thin-only --no-http");
    let hosted = server.create(json!({ "bots": { "0": "idle" } }));
    assert_withheld(&server, &hosted);
    server.post(&hosted.path("/start"), "").expect(204);
    server.wait_until(&hosted, |status| status["tick"].as_u64() > Some(0));
    assert_withheld(&server, &hosted);
    let refused = sandbox.run(&format!("match replay {}", hosted.id));
    assert!(
        refused.status != 0 && refused.log.contains("thin-only"),
        "{refused:?}"
    );

    server.post(&hosted.path("/end"), "").expect(204);
    for download in ["/replay", "/desyncs"] {
        server.get(&hosted.path(download)).expect(200);
    }
    assert!(server.get(&hosted.path("")).expect(200)["hash"].is_string());
}

#[test]
fn nothing_tells_the_seed_of_a_thin_only_match_that_cannot_be_resumed() {
    let sandbox = Sandbox::new();
    let hosted = Server::start(&sandbox, "--no-http").create(json!({ "thin_only": true }));
    sandbox.write(
        &format!("phalanx-data/matches/{}/notes", hosted.id),
        "damaged",
    );
    let server = Server::start(&sandbox, "--no-http");
    server.wait_until(&hosted, |status| status["state"] == "unreadable");
    assert_withheld(&server, &hosted);
}

#[test]
fn a_request_chooses_its_own_steps_and_secrecy() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--thin-only --step 4 --step-timeout 3s --no-http");
    for (flags, expected) in [
        ("", json!([true, 4, "3s"])),
        ("--step 15 --step-timeout 1m", json!([true, 15, "1m"])),
        ("--thin-only=false --step 0", json!([false, null, "3s"])),
    ] {
        let created = sandbox
            .run(&format!("match create duel {flags}"))
            .summary(0);
        let chosen = ["thin_only", "step", "step_timeout"].map(|name| &created["settings"][name]);
        assert_eq!(json!(chosen), expected);
    }
    for (timeout, code) in [("0s", "bad_settings"), ("7h", "over_limit")] {
        let request = json!({ "scenario": "duel", "step_timeout": timeout });
        server
            .post("/v1/matches", request)
            .assert_refused(422, code, "step_timeout");
    }
}

fn seed_of(sandbox: &Sandbox, id: &Value) -> u64 {
    let id = id.as_str().unwrap();
    let info = sandbox.run(&format!(
        "replay info phalanx-data/matches/{id}/match.replay"
    ));
    info.summary(0)["seed"].as_u64().unwrap()
}

#[test]
fn a_thin_only_match_draws_its_seed_unless_one_is_given() {
    let sandbox = Sandbox::new();
    let _server = Server::start(&sandbox, "--thin-only --no-http");
    sandbox.write("named.ron", "(map: Open(width: 8, height: 8), seed: 5)");
    sandbox.write("unnamed.ron", "(map: Open(width: 8, height: 8))");
    let seed = |line: &str| {
        let created = sandbox.run(&format!("match create {line}")).summary(0);
        seed_of(&sandbox, &created["id"])
    };
    for line in ["duel", "duel --step 5", "named.ron", "unnamed.ron --step 5"] {
        assert_ne!(seed(line), seed(line), "{line}");
    }
    for (line, given) in [
        ("duel --seed 7", 7),
        ("duel --step 5 --seed 7", 7),
        ("named.ron --step 5", 5),
        ("duel --thin-only=false", 1),
    ] {
        assert_eq!(seed(line), given, "{line}");
    }
    let repeated = "duel --idempotency-key again";
    assert_eq!(seed(repeated), seed(repeated));
}
