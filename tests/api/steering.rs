//! Watching and steering matches that real clients play.

use serde_json::{Value, json};

use crate::server::{Hosted, Server};
use phalanx_testkit::{Process, Sandbox, wait_for, wait_until};

fn join(sandbox: &Sandbox, invite: &str, flags: &str) -> Process {
    let mut client = sandbox.start(&format!("join {invite} --threads 1 {flags}"));
    client.wait_for_event("joined");
    client
}

fn tick(status: &Value) -> u64 {
    status["tick"].as_u64().unwrap()
}

/// What `replay verify` says of the download.
fn verify(sandbox: &Sandbox, server: &Server, hosted: &Hosted, query: &str) -> Value {
    let download = server.get(&hosted.path(&format!("/replay{query}")));
    assert_eq!(download.status, 200, "{}", download.text());
    sandbox.write("download", download.bytes);
    sandbox.run("replay verify download").summary(0)
}

#[test]
fn a_match_is_paused_resumed_and_ended_and_all_agree_on_its_result() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let hosted = server.create(json!({}));
    let steer = |action| server.post(&hosted.path(action), "");
    steer("/pause").assert_refused(409, "not_now", "lobby");
    let players = [0, 1].map(|seat| join(&sandbox, hosted.seat(seat), "--bot wander"));
    server.wait_until(&hosted, |status| tick(status) > 5);
    server
        .get(&hosted.path("/result"))
        .assert_refused(409, "not_now", "no result");

    steer("/pause").expect(204);
    let paused = server.get(&hosted.path("")).expect(200);
    assert_eq!(paused["phase"], "paused");
    // Another match's clock shows that time has passed.
    server.play();
    let caught_up = server.wait_until(&hosted, |it| {
        it["seats"][1]["agreed"].as_u64() >= Some(tick(&paused) - 1)
    });
    assert_eq!(tick(&caught_up), tick(&paused));
    steer("/resume").expect(204);
    server.wait_until(&hosted, |status| tick(status) > tick(&paused));

    steer("/end").expect(204);
    let result = server.get(&hosted.path("/result")).expect(200);
    assert_eq!(result["reason"], "stopped");
    for player in players {
        assert_eq!(player.wait().summary(0)["hash"], result["hash"]);
    }
    let finished = server.wait_until(&hosted, |status| status["state"] == "finished");
    assert_eq!(finished["clients"], json!([]));
    let verified = verify(&sandbox, &server, &hosted, "");
    assert!(verified["complete"] == true && verified["hash"] == result["hash"]);
    steer("/resume").assert_refused(409, "not_now", "finished");
    server
        .get(&hosted.path("/invites"))
        .assert_refused(409, "not_now", "no invites");

    drop(server);
    let again = Server::start(&sandbox, "").get(&hosted.path("/result"));
    assert_eq!(again.expect(200)["hash"], result["hash"]);
}

#[test]
fn a_kick_sends_a_client_away_and_revokes_its_invite() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let hosted = server.create(json!({}));
    let kicks = [
        (hosted.seat(0), "/seats/0/kick", "/seats/0"),
        (hosted.spectator(), "/spectators/kick", "/spectator"),
    ];
    for (invite, route, field) in kicks {
        let client = join(&sandbox, invite, "");
        server.post(&hosted.path(route), "").expect(204);
        client.wait().summary(1);
        let again = sandbox.run(&format!("join {invite}"));
        assert!(again.summary(1)["hash"].is_null() && again.events("joined").is_empty());
        let invites = server.get(&hosted.path("/invites")).expect(200);
        join(
            &sandbox,
            invites.pointer(field).unwrap().as_str().unwrap(),
            "",
        );
        assert_eq!(invites["seats"][1], hosted.seat(1));
    }
    let kicked = server.metric(r#"refusals_total{kind="client",reason="kicked"}"#);
    assert!(kicked >= Some(2.0));

    server.post(&hosted.path("/start"), "").expect(204);
    server.post(&hosted.path("/seats/1/kick"), "").expect(204);
    assert_eq!(
        server.get(&hosted.path("")).json["seats"][1]["forfeited"],
        true
    );
    server
        .post(&hosted.path("/seats/2/kick"), "")
        .assert_refused(404, "no_such_seat", "2");
    server
        .post(&hosted.path("/seats/x/kick"), "")
        .assert_refused(400, "bad_request", "seat");
}

#[test]
fn a_bot_fills_a_vacant_seat_and_the_match_starts() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let hosted = server.create(json!({ "ticks": 10 }));
    let player = join(&sandbox, hosted.seat(0), "");
    let seat = |seat, bot| {
        server.post(
            &hosted.path(&format!("/seats/{seat}/bot")),
            json!({ "bot": bot }),
        )
    };
    seat(0, "idle").assert_refused(409, "seat_taken", "");
    seat(1, "nobody").assert_refused(422, "bad_settings", "nobody");
    seat(1, "wander").expect(204);
    assert_eq!(player.wait().summary(0)["ticks"], 10);
}

#[test]
fn each_client_has_its_stats_and_the_metrics_have_no_names() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let request =
        json!({ "label": "Final", "names": { "0": "Ada\"}\n" }, "bots": { "1": "idle" } });
    let hosted = server.create(request);
    let _clients = [hosted.seat(0), hosted.spectator()].map(|invite| join(&sandbox, invite, ""));
    let status = server.wait_until(&hosted, |status| {
        (0..2).all(|client| status["clients"][client]["agreed"].as_u64() > Some(0))
    });
    let player = &status["clients"][0];
    let spectator = &status["clients"][1];
    assert!(player["player"] == 0 && spectator["player"].is_null());
    for client in [player, spectator] {
        assert!(client["round_trip_ms"].as_f64() > Some(0.0) && client["loss"].is_number());
        assert!(
            client["address"]
                .as_str()
                .unwrap()
                .starts_with("127.0.0.1:")
        );
    }

    assert_eq!(server.metric("clients"), Some(2.0));
    assert_eq!(server.metric(r#"matches{state="live"}"#), Some(1.0));
    let inf = r#"tick_seconds_bucket{le="+Inf"}"#;
    for growing in [
        "tick_seconds_count",
        inf,
        "sent_bytes_total",
        "received_bytes_total",
    ] {
        assert!(server.metric(growing) > Some(0.0), "{growing}");
    }
    assert!(server.metric("late_ticks_total").is_some());
    let page = server.send("GET", "/metrics", &[], "").text();
    for private in ["Ada", "Final", &hosted.id, &server.token, "127.0.0.1"] {
        assert!(!page.contains(private), "{page}");
    }
}

#[cfg(unix)]
#[test]
fn a_client_that_falls_silent_is_behind_and_its_network_is_blamed() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let hosted = server.create(json!({ "bots": { "1": "idle" } }));
    let client = join(&sandbox, hosted.seat(0), "");
    server.wait_until(&hosted, |it| it["seats"][0]["agreed"].as_u64() > Some(0));
    client.signal("STOP");
    let status = server.wait_until(&hosted, |it| {
        it["clients"][0]["ticks_behind"].as_u64() > Some(45)
    });
    assert_eq!(status["clients"][0]["cause"], "network");
    assert_eq!(
        server.metric(r#"clients_behind{cause="network"}"#),
        Some(1.0)
    );
}

#[test]
fn a_download_is_as_far_behind_as_the_spectators_unless_it_asks() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let bots = json!({ "0": "wander", "1": "wander" });
    let hosted = server.create(json!({ "spectator_delay": "1s", "bots": bots }));
    server.wait_until(&hosted, |status| tick(status) > 40);
    server.post(&hosted.path("/pause"), "").expect(204);
    let played = tick(&server.get(&hosted.path("")).json);
    assert_eq!(verify(&sandbox, &server, &hosted, "")["ticks"], played - 30);
    assert_eq!(
        verify(&sandbox, &server, &hosted, "?live=true")["ticks"],
        played
    );
}

#[test]
fn a_desync_is_reported_with_both_values() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let hosted = server.create(json!({ "bots": { "1": "idle" } }));
    let _client = join(&sandbox, hosted.seat(0), "--corrupt 7");
    let report = wait_for("a report", || {
        server.get(&hosted.path("/desyncs")).json["desyncs"]
            .get(0)
            .cloned()
    });
    assert!(report["tick"] == 7 && report["player"] == 0, "{report}");
    assert!(report["field"].is_string() && report["server"] != report["client"]);
    assert_eq!(server.metric("desyncs_total"), Some(1.0));
    let listed = sandbox
        .start_with(&["match", "desyncs", &hosted.id], &[])
        .wait();
    assert!(listed.stdout.contains(report["field"].as_str().unwrap()));
    assert!(listed.stdout.contains(&report["client"].to_string()));
    let in_json = sandbox.run(&format!("match desyncs {}", hosted.id));
    assert_eq!(in_json.summary(0)["desyncs"][0], report);
}

#[test]
fn a_desync_report_is_as_late_as_the_spectators_unless_it_is_asked_for() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let count = |hosted: &Hosted, query| {
        let reports = server
            .get(&hosted.path(&format!("/desyncs{query}")))
            .expect(200);
        reports["desyncs"].as_array().unwrap().len()
    };
    let [short, long] = ["1s", "1h"]
        .map(|delay| server.create(json!({ "spectator_delay": delay, "bots": { "1": "idle" } })));
    let _clients = [&short, &long].map(|it| join(&sandbox, it.seat(0), "--corrupt 7"));
    wait_until("both reports", || {
        count(&short, "") == 1 && count(&long, "?live=true") == 1
    });
    assert_eq!(count(&long, ""), 0);
    server.post(&long.path("/end"), "").expect(204);
    assert_eq!(count(&long, ""), 1);
}
