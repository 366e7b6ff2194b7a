//! Matches between separate processes, over real QUIC on loopback.

use phalanx_protocol::Invite;
use phalanx_testkit::Sandbox;

#[test]
fn replicas_with_other_threads_and_kernels_agree_with_the_server_on_every_tick() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel --ticks 120 --once --hashes s --dump sd");
    let a = sandbox.join(
        &invite,
        "--bot wander --hashes a --dump ad --threads 1 --kernel portable",
    );
    let by_name = invite.replace("127.0.0.1", "localhost");
    let b = sandbox.join(
        &by_name,
        "--bot wander --hashes b --threads 3 --set parallel_from=0",
    );

    let summary = server.wait().summary(0);
    assert_eq!(
        (&summary["ticks"], &summary["desyncs"]),
        (&120.into(), &0.into())
    );
    for (player, client) in [a, b].into_iter().enumerate() {
        let own = client.wait().summary(0);
        assert_eq!(
            (&own["player"], &own["hash"]),
            (&player.into(), &summary["hash"])
        );
        assert_eq!(summary["seats"][player]["agreed"], 120);
    }
    let truth = sandbox.truth(&summary);
    assert_eq!(truth.len(), 121);
    for name in ["s", "a", "b"] {
        assert_eq!(sandbox.hashes(name), truth, "{name}");
    }
    assert_eq!(sandbox.dump("ad"), sandbox.dump("sd"));
    let unplayed = sandbox.run("run duel --ticks 120").summary(0);
    assert_ne!(
        unplayed["hash"], summary["hash"],
        "the bots' orders changed nothing"
    );
}

#[test]
fn the_smallest_corruption_is_traced_on_its_tick_and_repaired_while_the_other_player_plays_on() {
    let sandbox = Sandbox::new();
    let tick = 17;
    let (server, invite) = sandbox.serve("duel --ticks 90 --once");
    let honest = sandbox.join(&invite, "--bot wander --hashes honest");
    let wrong = sandbox.join(&invite, &format!("--corrupt {tick} --hashes wrong"));

    let wrong = wrong.wait().summary(0);
    let server = server.wait();
    honest.wait().summary(0);
    let summary = server.summary(0);
    assert_eq!([&summary["ticks"], &summary["desyncs"]], [90, 1]);
    assert_eq!(
        [&wrong["first_bad_tick"], &summary["seats"][1]["desync"]],
        [tick; 2]
    );
    assert_eq!(wrong["hash"], summary["hash"]);
    let [desync] = &server.events("desync")[..] else {
        panic!("not one desync: {server:?}");
    };
    assert_eq!([&desync["tick"], &desync["player"]], [tick, 1]);
    assert_eq!(desync["field"], "position.x");

    let report = format!(
        "data/matches/{}/desync-001.json",
        desync["match"].as_str().unwrap()
    );
    let report: serde_json::Value = serde_json::from_slice(&sandbox.read(&report)).unwrap();
    assert_eq!(report["differences"], desync["differences"]);
    assert_eq!(sandbox.hashes("honest"), sandbox.truth(&summary));
}

#[test]
fn a_wrong_key_or_token_takes_no_seat() {
    let sandbox = Sandbox::new();
    let (server, text) = sandbox.serve("march --ticks 3 --once");
    let invite: Invite = text.parse().unwrap();
    let mut wrong_key = invite.clone();
    let mut wrong_token = invite;
    wrong_key.fingerprint.0[31] ^= 1;
    wrong_token.token.secret.0[0] ^= 1;
    for (invite, cause) in [
        (wrong_key, "server's key"),
        (wrong_token, "not valid for this match"),
    ] {
        let exit = sandbox.run(&format!("join {invite}"));
        assert!(exit.summary(1)["hash"].is_null());
        assert!(exit.log.contains(cause), "{exit:?}");
    }
    assert_eq!(sandbox.run(&format!("join {text}")).summary(0)["player"], 0);
    let server = server.wait();
    assert_eq!(server.summary(0)["ticks"], 3);
    assert!(
        !server.log.contains(text.rsplit('/').next().unwrap()),
        "the token is in the log"
    );
}

#[test]
fn a_data_folder_keeps_its_key_and_each_match_has_its_own_token() {
    let sandbox = Sandbox::new();
    let invite = || {
        let (server, invite) = sandbox.serve("march --ticks 1 --once");
        sandbox.run(&format!("join {invite}")).summary(0);
        server.wait().summary(0);
        invite.parse::<Invite>().unwrap()
    };
    let first = invite();
    let second = invite();
    assert_eq!(first.fingerprint, second.fingerprint);
    assert_ne!(first.token.match_id, second.token.match_id);
    assert_ne!(first.token.secret, second.token.secret);
}

#[test]
fn each_printed_invite_gives_its_own_role_and_the_server_plays_its_bots() {
    let sandbox = Sandbox::new();
    let (server, listening) =
        sandbox.serve_at("127.0.0.1:0", "duel --bot 0=wander --ticks 60 --once");
    assert!(listening["seat_invites"][0].is_null());
    let invites = [
        &listening["spectator_invite"],
        &listening["seat_invites"][1],
    ];
    let [spectator, player] = invites.map(|invite| sandbox.join(invite.as_str().unwrap(), ""));

    let spectator = spectator.wait().summary(0);
    let player = player.wait().summary(0);
    assert!(spectator["player"].is_null() && player["player"] == 1);
    let summary = server.wait().summary(0);
    assert_eq!([&spectator["hash"], &player["hash"]], [&summary["hash"]; 2]);
    let unplayed = sandbox.run("run duel --ticks 60").summary(0);
    assert_ne!(unplayed["hash"], summary["hash"]);
}

#[test]
fn a_hosted_match_without_orders_has_the_hashes_of_a_run() {
    let sandbox = Sandbox::new();
    let flags = "duel --ticks 5 --seed 9 --hashes";
    let (server, _) = sandbox.serve_at(
        "127.0.0.1:0",
        &format!("{flags} hosted --bot 0=idle --bot 1=idle --once"),
    );
    server.wait().summary(0);
    sandbox.run(&format!("run {flags} offline")).summary(0);
    assert_eq!(sandbox.hashes("hosted"), sandbox.hashes("offline"));
}

#[test]
fn flags_that_fit_no_match_are_refused() {
    for (flags, cause) in [
        ("duel --bot 2=wander", "no seat 2"),
        ("duel --bot 0=wonder", "no bot \"wonder\""),
        ("duel --bot wander", "SEAT=NAME"),
        ("--once", "<SCENARIO|--from <REPLAY>>"),
        ("--hashes h", "<SCENARIO|--from <REPLAY>>"),
        ("--seed 1", "<SCENARIO"),
    ] {
        let exit = Sandbox::new().run(&format!("serve {flags} --listen 127.0.0.1:0"));
        exit.assert_refused(cause);
    }
}

#[test]
fn a_taken_port_is_bad_input() {
    let sandbox = Sandbox::new();
    let (_server, invite) = sandbox.serve("duel");
    let address = invite.parse::<Invite>().unwrap().authority();
    sandbox
        .run(&format!("serve duel --listen {address}"))
        .assert_refused(&address);
}

#[cfg(unix)]
#[test]
fn a_frozen_player_stops_nobody_and_catches_up() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel --ticks 60 --once");
    let frozen = sandbox.join(&invite, "--bot wander --hashes frozen");
    let other = sandbox.join(&invite, "--bot wander --hashes other");
    sandbox.reach("frozen", 1);
    frozen.signal("STOP");
    sandbox.reach("other", 40);
    frozen.signal("CONT");

    frozen.wait().summary(0);
    other.wait().summary(0);
    assert_eq!(
        sandbox.hashes("frozen"),
        sandbox.truth(&server.wait().summary(0))
    );
}

#[test]
fn an_interrupted_client_frees_its_seat_and_an_interrupted_server_ends_the_match_for_all() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel");
    let impatient = sandbox.join(&invite, "");
    impatient.signal("INT");
    assert_eq!(impatient.wait().summary(0)["complete"], false);

    let players = [
        sandbox.join(&invite, "--hashes a"),
        sandbox.join(&invite, ""),
    ];
    sandbox.reach("a", 5);
    let late = sandbox.run(&format!("join {invite}")).summary(1);
    assert!(
        late["error"].as_str().unwrap().contains("no free seat"),
        "{late}"
    );

    server.signal("INT");
    let summary = server.wait().summary(0);
    assert_eq!(summary["reason"], "stopped");
    for player in players {
        assert_eq!(player.wait().summary(0)["hash"], summary["hash"]);
    }
    assert_eq!(sandbox.hashes("a"), sandbox.truth(&summary));
}

#[test]
fn the_demo_plays_the_battle_shows_who_agrees_and_verifies_its_replay() {
    let sandbox = Sandbox::new();
    let exit = sandbox.run("demo --ticks 30 --hashes h");
    let summary = exit.summary(0);
    assert!(summary["units"].as_u64().unwrap() >= 20_000, "{summary}");
    assert_eq!(
        (&summary["desyncs"], &summary["verified"]),
        (&0.into(), &true.into())
    );
    assert_eq!(
        [
            &summary["seats"][0]["agreed"],
            &summary["seats"][1]["agreed"]
        ],
        [30, 30]
    );
    let truth = sandbox.truth(&summary);
    assert_eq!(sandbox.hashes("h"), truth);
    let progress = |line: &str| line.contains(&truth[30]) && line.contains("agree:");
    assert!(exit.log.lines().any(progress), "{}", exit.log);
}
