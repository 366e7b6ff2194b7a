//! Matches between separate processes, over real QUIC on loopback.

mod support;

use phalanx_protocol::Invite;
use serde_json::Value;
use support::{Process, Sandbox, wait_for};

/// Verifies the replay that a server's summary names, and gives its hashes.
fn truth(sandbox: &Sandbox, summary: &Value) -> Vec<String> {
    let replay = summary["replay"].as_str().unwrap();
    let arguments = ["replay", "verify", replay, "--hashes", "truth", "--json"];
    let verified = sandbox.start_with(&arguments, &[]).wait().summary(0);
    assert_eq!(
        (&verified["hash"], &verified["complete"]),
        (&summary["hash"], &true.into())
    );
    sandbox.hashes("truth")
}

/// Joins and waits for the seat, so that seats are taken in the order of the calls.
fn join(sandbox: &Sandbox, invite: &str, flags: &str) -> Process {
    let mut client = sandbox.start(&format!("join {invite} {flags}"));
    client.wait_for_event("joined");
    client
}

fn reach(sandbox: &Sandbox, hashes: &str, tick: usize) {
    wait_for("a tick", || {
        (sandbox.hashes(hashes).len() > tick).then_some(())
    });
}

#[test]
fn replicas_with_other_threads_and_kernels_agree_with_the_server_on_every_tick() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel --ticks 120 --once --hashes s --dump sd");
    let a = join(
        &sandbox,
        &invite,
        "--bot wander --hashes a --dump ad --threads 1 --kernel portable",
    );
    let by_name = invite.replace("127.0.0.1", "localhost");
    let b = join(
        &sandbox,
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
    let truth = truth(&sandbox, &summary);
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
fn the_smallest_corruption_is_caught_on_its_tick_and_the_other_player_plays_on() {
    for tick in [17, 45] {
        let sandbox = Sandbox::new();
        let (server, invite) = sandbox.serve("duel --ticks 45 --once");
        let honest = join(&sandbox, &invite, "--bot wander --hashes honest");
        let wrong = join(
            &sandbox,
            &invite,
            &format!("--corrupt {tick} --hashes wrong"),
        );

        assert_eq!(wrong.wait().summary(1)["first_bad_tick"], tick);
        honest.wait().summary(0);
        let server = server.wait();
        let summary = server.summary(0);
        assert_eq!(
            (&summary["ticks"], &summary["desyncs"]),
            (&45.into(), &1.into())
        );
        let [desync] = &server.events("desync")[..] else {
            panic!("not one desync: {server:?}");
        };
        assert_eq!(
            (&desync["tick"], &desync["player"]),
            (&tick.into(), &1.into())
        );

        let (truth, wrong) = (truth(&sandbox, &summary), sandbox.hashes("wrong"));
        assert_eq!(sandbox.hashes("honest"), truth);
        assert_eq!(wrong[..tick], truth[..tick]);
        assert_eq!(wrong[tick..], [desync["reported"].as_str().unwrap()]);
    }
}

#[test]
fn a_wrong_key_or_token_takes_no_seat() {
    let sandbox = Sandbox::new();
    let (server, text) = sandbox.serve("march --ticks 3 --once");
    let invite: Invite = text.parse().unwrap();
    let (mut wrong_key, mut wrong_token) = (invite.clone(), invite);
    wrong_key.fingerprint.0[31] ^= 1;
    wrong_token.token.0[0] ^= 1;
    for (invite, cause) in [
        (wrong_key, "server's key"),
        (wrong_token, "not for this match"),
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
    let invite = || sandbox.serve("duel").1.parse::<Invite>().unwrap();
    let (first, second) = (invite(), invite());
    assert_eq!(first.fingerprint, second.fingerprint);
    assert_ne!(first.token, second.token);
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

#[test]
fn a_killed_server_has_recorded_every_turn_that_a_client_saw() {
    let sandbox = Sandbox::new();
    let (mut server, invite) = sandbox.serve("march");
    let replay = server.wait_for_event("listening")["replay"]
        .as_str()
        .unwrap()
        .to_owned();
    let client = join(&sandbox, &invite, "--bot wander --hashes seen");
    reach(&sandbox, "seen", 10);
    drop(server);

    assert!(
        client.wait().summary(1)["error"]
            .as_str()
            .unwrap()
            .contains("lost the server")
    );
    let arguments = [
        "replay", "verify", &replay, "--hashes", "recorded", "--json",
    ];
    assert_eq!(
        sandbox.start_with(&arguments, &[]).wait().summary(0)["complete"],
        false
    );
    assert!(
        sandbox
            .hashes("recorded")
            .starts_with(&sandbox.hashes("seen"))
    );
}

#[cfg(unix)]
#[test]
fn a_frozen_player_stops_nobody_and_catches_up() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel --ticks 60 --once");
    let frozen = join(&sandbox, &invite, "--bot wander --hashes frozen");
    frozen.signal("STOP");
    let other = join(&sandbox, &invite, "--bot wander --hashes other");
    reach(&sandbox, "other", 40);
    frozen.signal("CONT");

    frozen.wait().summary(0);
    other.wait().summary(0);
    assert_eq!(
        sandbox.hashes("frozen"),
        truth(&sandbox, &server.wait().summary(0))
    );
}

#[cfg(unix)]
#[test]
fn an_interrupted_client_frees_its_seat_and_an_interrupted_server_ends_the_match_for_all() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel");
    let impatient = join(&sandbox, &invite, "");
    impatient.signal("INT");
    assert_eq!(impatient.wait().summary(0)["complete"], false);

    let players = [
        join(&sandbox, &invite, "--hashes a"),
        join(&sandbox, &invite, ""),
    ];
    reach(&sandbox, "a", 5);
    let late = sandbox.run(&format!("join {invite}")).summary(1);
    assert!(
        late["error"].as_str().unwrap().contains("no free seat"),
        "{late}"
    );

    server.signal("TERM");
    let summary = server.wait().summary(0);
    assert_eq!(summary["reason"], "stopped");
    for player in players {
        assert_eq!(player.wait().summary(0)["hash"], summary["hash"]);
    }
    assert_eq!(sandbox.hashes("a"), truth(&sandbox, &summary));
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
    let truth = truth(&sandbox, &summary);
    assert_eq!(sandbox.hashes("h"), truth);
    let progress = |line: &str| line.contains(&truth[30]) && line.contains("agree:");
    assert!(exit.log.lines().any(progress), "{}", exit.log);
}
