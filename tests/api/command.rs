//! `phalanx match`, in text and JSON, with its exit statuses.

use std::fs;

use serde_json::json;

use crate::receiver::Receiver;
use crate::server::Server;
use crate::{MAP, SMALL, on_map_file};
use phalanx_testkit::{Exit, Sandbox, wait_for};

fn in_text(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let exit = sandbox
        .start_with(&[&["match"], arguments].concat(), &[])
        .wait();
    assert_eq!(exit.status, 0, "{exit:?}");
    exit.stdout
}

#[test]
fn a_match_goes_from_its_file_to_its_replay_with_no_flag_for_the_server() {
    let sandbox = Sandbox::new();
    let _server = Server::start(&sandbox, "");
    fs::create_dir(sandbox.path("mine")).unwrap();
    sandbox.write("mine/s.ron", on_map_file("yard.map"));
    sandbox.write("mine/yard.map", MAP);
    let created = sandbox
        .run("match create mine/s.ron --name 0=Ada --grace 1h")
        .summary(0);
    assert!(created["label"] == "s.ron" && created["settings"]["grace"] == "1h");
    let id = created["id"].as_str().unwrap();
    let run = |line: &str| {
        sandbox
            .run(&format!("match {}", line.replace("ID", id)))
            .summary(0)
    };

    assert_eq!(run("bot ID 1 wander")["seats"][1]["occupant"], "bot");
    run("kick ID 0");
    run("kick ID --spectators");
    let invites = &run("invites ID")["invites"];
    assert_ne!(invites["spectator"], created["invites"]["spectator"]);
    assert_ne!(invites["seats"][0], created["invites"]["seats"][0]);
    assert_eq!(run("start ID")["phase"], "running");
    let mut player = sandbox.start(&format!("join {}", invites["seats"][0].as_str().unwrap()));
    player.wait_for_event("joined");
    wait_for("a client", || run("show ID")["seats"][0]["agreed"].as_u64());
    assert_eq!(run("pause ID")["phase"], "paused");
    let shown = in_text(&sandbox, &["show", id]);
    assert!(
        shown.contains("paused") && shown.contains("RTT-MS"),
        "{shown}"
    );
    assert_eq!(run("resume ID")["phase"], "running");
    let ended = run("end ID");
    assert_eq!(ended["reason"], "stopped");
    assert_eq!(player.wait().summary(0)["hash"], ended["hash"]);

    let replay = run("replay ID")["replay"].clone();
    let verified = sandbox.run(&format!("replay verify {}", replay.as_str().unwrap()));
    assert_eq!(verified.summary(0)["hash"], ended["hash"]);
    run("drain");
    assert_eq!(
        sandbox.run("match create duel").summary(1)["code"],
        "draining"
    );
}

#[test]
fn the_text_has_the_invites_and_names_stay_text() {
    let sandbox = Sandbox::new();
    let _server = Server::start(&sandbox, "");
    assert_eq!(in_text(&sandbox, &["list"]), "There are no matches.\n");
    let create = [
        "create",
        "duel",
        "--label",
        "a\u{1b}[2Jb",
        "--name",
        "1=c\rd",
        "--idempotency-key",
        "k",
    ];
    let created = in_text(&sandbox, &create);
    assert_eq!(created.matches("phalanx join phalanx://").count(), 3);
    assert_eq!(in_text(&sandbox, &create), created);
    let id = created.split(' ').nth(1).unwrap();
    assert!(in_text(&sandbox, &["list"]).contains("a?[2Jb"));
    assert!(in_text(&sandbox, &["show", id]).contains("c?d"));

    sandbox.run("match create duel").summary(0);
    let listed = sandbox.run("match list --limit 1");
    assert!(listed.summary(0)["more"] == true && listed.events("match").len() == 1);
    assert_eq!(sandbox.run("match list").events("match")[1]["id"], id);
    assert_eq!(
        sandbox.run("match list --state finished").summary(0)["matches"],
        0
    );
}

#[test]
fn bad_input_is_status_2_with_its_cause() {
    let sandbox = Sandbox::new();
    let _server = Server::start(&sandbox, "--api-upload-bytes 1MB");
    sandbox.write("slip.ron", SMALL.replace("players", "plyers"));
    sandbox.write("lost.ron", on_map_file("lost.map"));
    sandbox.write("huge.ron", format!("{SMALL}{}", " ".repeat(8 << 20)));
    for (line, cause) in [
        ("create dual", "did you mean `duel`?"),
        ("create slip.ron", "slip.ron:3:5: unknown field `plyers`"),
        ("create lost.ron", "can't read the map `lost.map`"),
        ("create huge.ron", "limit of 1MB"),
        ("create duel --longest 7h", "limit of 6h"),
        ("create duel --bot 0=idle,0=rush", "seat 0 twice"),
        ("show 0000000000000001", "no match with that id"),
        ("replay 0000000000000001 -o kept", "no match with that id"),
        ("end 1", "16 hex digits"),
        ("list --api ftp://localhost", "expected a URL"),
    ] {
        sandbox.run(&format!("match {line}")).assert_refused(cause);
    }
    assert!(!sandbox.path("kept").exists());
}

#[test]
fn a_missing_refusing_or_strange_server_is_status_1() {
    let sandbox = Sandbox::new();
    let code = |exit: Exit| exit.summary(1)["code"].clone();
    assert_eq!(code(sandbox.run("match list")), "unreachable");

    let server = Server::start(&sandbox, "");
    let id = server.create(json!({})).id;
    assert_eq!(code(sandbox.run(&format!("match pause {id}"))), "not_now");
    sandbox.write("token", "not-the-right-token");
    assert_eq!(
        code(sandbox.run("match list --api-token-file token")),
        "unauthorized"
    );

    let redirect = format!("307 Go\r\nLocation: {}/v1/matches", server.url);
    let stranger = Receiver::start(None, move |_| Some(redirect.clone()));
    let line = format!("match list --api 127.0.0.1:{}", stranger.port);
    assert_eq!(code(sandbox.run(&line)), "bad_answer");
}

#[test]
fn whoever_has_the_port_of_a_killed_server_is_not_sent_its_token() {
    let sandbox = Sandbox::new();
    drop(Server::start(&sandbox, ""));
    let stranger = Receiver::start(None, |_| Some("200 Ok".to_owned()));
    let url = format!("http://127.0.0.1:{}", stranger.port);
    sandbox.write("phalanx-data/api.url", url);
    assert_eq!(sandbox.run("match list").summary(1)["code"], "unreachable");
    assert!(stranger.posts().is_empty());
}

#[cfg(unix)]
#[test]
fn a_download_goes_through_a_link_and_has_the_usual_mode() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let hosted = server.play();
    std::os::unix::fs::symlink("target", sandbox.path("link")).unwrap();
    sandbox
        .run(&format!("match replay {} -o link", hosted.id))
        .summary(0);
    assert_eq!(
        sandbox.read("target"),
        server.get(&hosted.path("/replay")).bytes
    );
    sandbox.write("usual", "");
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions();
    assert_eq!(mode("target"), mode("usual"));
}

#[test]
fn the_server_is_found_by_its_settings_file_or_by_variables() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("etc")).unwrap();
    sandbox.write("etc/token", "a-token-of-our-own");
    sandbox.write("etc/p.toml", "data = 'state'\napi.token_file = 'token'");
    let server = Server::start(&sandbox, "--config etc/p.toml");
    sandbox.run("match list --config etc/p.toml").summary(0);
    sandbox
        .run("match --data etc/state --api-token-file etc/token list")
        .summary(0);
    sandbox
        .run("match list --data etc/state")
        .assert_refused("found no token");
    let environment = [
        ("PHALANX_API_URL", &*server.url),
        ("PHALANX_API_TOKEN", "a-token-of-our-own"),
        ("RUST_LOG", "trace"),
    ];
    let listed = sandbox.start_with(&["match", "list", "--json"], &environment);
    let listed = listed.wait();
    listed.summary(0);
    // The HTTP library would dump the request in rows of 16 bytes, and so the token in pieces.
    assert!(!listed.log.contains("GET"), "{}", listed.log);
}
