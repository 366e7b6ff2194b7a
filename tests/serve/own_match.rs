//! The match that `serve` opens itself: which one it resumes, how it ends, and who may read it.

use phalanx_testkit::{Process, Sandbox};
use serde_json::{Value, json};

const ANY_PORT: &str = "127.0.0.1:0";

fn text<'a>(event: &'a Value, field: &str) -> &'a str {
    event[field].as_str().unwrap()
}

/// Starts a server, kills it once it listens, and gives its `listening` event.
fn visit(sandbox: &Sandbox, line: &str) -> Value {
    sandbox.serve_at(ANY_PORT, line).1
}

fn show(sandbox: &Sandbox, listening: &Value) -> Value {
    let line = format!("match show {} --data data", text(listening, "match"));
    sandbox.run(&line).summary(0)
}

/// A duel that runs, between two clients that came by the open invite.
fn duel(sandbox: &Sandbox, flags: &str) -> (Process, Value, [Process; 2]) {
    let (server, listening) = sandbox.serve_at(ANY_PORT, &format!("duel {flags}"));
    let join = |name| sandbox.join(text(&listening, "invite"), &format!("--hashes {name}"));
    let players = ["a", "b"].map(join);
    sandbox.reach("a", 3);
    (server, listening, players)
}

#[test]
fn only_a_match_of_the_same_scenario_and_settings_is_resumed_in_place_of_a_new_one() {
    let sandbox = Sandbox::new();
    let lines = [
        "duel",
        "teams",
        "duel --seed 2",
        "duel --thin-only",
        "duel --bot 1=idle",
        "duel --open-invite=false",
        "duel --units-per-match 5000",
    ];
    let first = lines.map(|line| visit(&sandbox, line));
    for (line, first) in lines.iter().zip(&first) {
        assert_eq!(first["resumed"], false, "{line}");
        let again = visit(&sandbox, line);
        assert_eq!(again["resumed"], true, "{line}");
        assert_eq!(again["match"], first["match"], "{line}");
        assert_eq!(again["invite"].is_null(), line.contains("open-invite"));
    }
}

#[test]
fn a_limit_that_was_not_given_does_not_make_a_stored_match_another_one() {
    let sandbox = Sandbox::new();
    let stored = visit(&sandbox, "duel --grace 5m --deserted-time 2m");
    let again = visit(&sandbox, "duel --grace 5m");
    assert_eq!(again["match"], stored["match"]);
    let other = visit(&sandbox, "duel --grace 5m --deserted-time 3m");
    assert_ne!(other["match"], stored["match"]);
}

#[test]
fn an_older_match_goes_on_beside_the_new_one_and_stays_out_of_its_files() {
    let sandbox = Sandbox::new();
    let old = visit(&sandbox, "duel --bot 0=idle --bot 1=idle");
    let flags = "march --bot 0=idle --ticks 5 --hashes new";
    let (server, new) = sandbox.serve_at(ANY_PORT, flags);
    server.wait_for_log(text(&old, "match"));
    phalanx_testkit::wait_until("the end", || show(&sandbox, &new)["state"] == "finished");
    assert_eq!(show(&sandbox, &old)["phase"], "running");
    assert_eq!(sandbox.hashes("new")[5], show(&sandbox, &new)["hash"]);
}

#[test]
fn a_scenario_that_was_edited_is_another_one() {
    let sandbox = Sandbox::new();
    for width in [8, 9] {
        sandbox.write("a.ron", format!("(map: Open(width: {width}, height: 8))"));
        assert_eq!(visit(&sandbox, "a.ron")["resumed"], false);
    }
}

#[test]
fn a_match_whose_players_chose_their_teams_is_still_the_one_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", "(map: Open(width: 8, height: 8), players: 3)");
    let line = "a.ron --free-teams --bot 1=idle --bot 2=idle";
    let (server, listening) = sandbox.serve_at(ANY_PORT, line);
    let _player = sandbox.join(text(&listening, "invite"), "--team 2 --hashes a");
    sandbox.reach("a", 1);
    drop(server);
    assert_eq!(visit(&sandbox, line)["resumed"], true);
}

#[test]
fn a_saved_game_is_resumed_only_in_place_of_the_same_state() {
    let sandbox = Sandbox::new();
    for bot in ["wander", "idle"] {
        let line = format!("run duel --bot {bot} --ticks 90 --record {bot}.replay");
        sandbox.run(&line).summary(0);
    }
    let lines = [
        "duel",
        "--from wander.replay",
        "--from idle.replay",
        "--from idle.replay --tick 60",
    ];
    for resumed in [false, true] {
        for line in lines {
            assert_eq!(visit(&sandbox, line)["resumed"], resumed, "{line}");
        }
    }
}

#[test]
fn a_thin_only_match_draws_its_seed_and_is_not_taken_for_one_with_a_given_seed() {
    let sandbox = Sandbox::new();
    let seed = |line| {
        let replay = visit(&sandbox, line)["replay"].clone();
        let arguments = ["replay", "info", replay.as_str().unwrap(), "--json"];
        sandbox.start_with(&arguments, &[]).wait().summary(0)["seed"].clone()
    };
    assert_ne!(seed("duel --thin-only"), 1);
    assert_eq!(seed("duel --thin-only --seed 1"), 1);
}

#[test]
fn no_flag_for_the_own_match_is_dropped_in_silence() {
    let sandbox = Sandbox::new();
    for (flags, expected) in [("", "5s"), ("--end-grace 30s", "30s")] {
        let (_server, listening) = sandbox.serve_at(ANY_PORT, &format!("duel --once {flags}"));
        assert_eq!(
            show(&sandbox, &listening)["settings"]["end_grace"],
            expected
        );
    }
    let twice = sandbox.run("serve duel --bot 1=idle --bot 1=rush --listen 127.0.0.1:0");
    twice.assert_refused("--bot names seat 1 twice");
}

#[test]
fn join_prints_the_seats_own_invite_which_alone_leads_back_to_it() {
    let sandbox = Sandbox::new();
    let (_server, listening) = sandbox.serve_at(ANY_PORT, "duel --http 127.0.0.1:0");
    let players = ["invite", "link"].map(|way| sandbox.join(text(&listening, way), ""));
    let printed = players.map(|mut player| player.wait_for_event("seat_invite"));
    assert_eq!(printed[0]["invite"], listening["seat_invites"][0]);
    assert_eq!(printed[1]["invite"], listening["seat_links"][1]);

    let stranger = sandbox.run(&format!("join {}", text(&listening, "invite")));
    assert_eq!(stranger.summary(1)["dismissal"], "no_seat");
    let mut back = sandbox.join(text(&printed[1], "invite"), "");
    assert_eq!(back.wait_for_event("joined")["player"], 1);
}

#[test]
fn every_report_of_a_result_says_why_a_player_forfeited() {
    let sandbox = Sandbox::new();
    let (server, listening) = sandbox.serve_at(ANY_PORT, "duel --once --grace 1s");
    let watcher = sandbox.join(text(&listening, "spectator_invite"), "--mode watch");
    let player = sandbox.join(text(&listening, "invite"), "--mode thin");
    let id = text(&listening, "match");
    sandbox.run(&format!("match start {id} --data data"));
    let absent = json!([{ "player": 1, "cause": "absent" }]);
    for process in [player, watcher, server] {
        assert_eq!(process.wait().summary(0)["forfeits"], absent);
    }

    let _server = sandbox.serve_at(ANY_PORT, "");
    assert_eq!(show(&sandbox, &listening)["forfeits"], absent);
    let shown = sandbox.start_with(&["match", "show", id, "--data", "data"], &[]);
    assert!(shown.wait().stdout.contains("Forfeits: player 1 absent"));
}

mod signals {
    use super::*;

    #[test]
    fn after_ctrl_c_serve_says_that_it_waits_and_then_finishes_without_a_dead_client() {
        let sandbox = Sandbox::new();
        let (server, _, [alive, dead]) = duel(&sandbox, "");
        drop(dead);
        server.signal("INT");
        server.wait_for_log("waiting up to 5s for the clients");
        assert_eq!(server.wait().summary(0)["state"], "finished");
        assert_eq!(alive.wait().summary(0)["reason"], "stopped");
    }

    #[test]
    fn a_hangup_suspends_a_server_and_lets_a_player_go_without_giving_up_the_match() {
        let sandbox = Sandbox::new();
        let (server, listening, players) = duel(&sandbox, "");
        for player in players {
            player.signal("HUP");
            assert_eq!(player.wait().summary(0)["complete"], false);
        }
        let _back = sandbox.join(listening["seat_invites"][0].as_str().unwrap(), "");
        assert_eq!(show(&sandbox, &listening)["phase"], "running");
        server.signal("HUP");
        assert_eq!(server.wait().summary(0)["state"], "suspended");
    }

    #[test]
    fn a_hangup_ends_play_with_a_whole_replay() {
        let sandbox = Sandbox::new();
        let mut play = sandbox.start("play --http 127.0.0.1:0");
        play.wait_for_event("listening");
        play.signal("HUP");
        sandbox.truth(&play.wait().summary(0));
    }

    /// `script` gives the command a terminal, which closes when `script` is killed.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_terminal_that_closes_under_the_progress_bar_suspends_the_match() {
        let sandbox = Sandbox::of("script".into(), &[("TERM", "xterm"), ("SHELL", "/bin/sh")]);
        let command = format!(
            "trap : HUP; '{}' serve duel --bot 0=idle --bot 1=idle --listen 127.0.0.1:0 \
             --hashes live --json >out & wait; kill -HUP $!; wait $!; echo $? >status",
            env!("CARGO_BIN_EXE_phalanx")
        );
        let terminal = sandbox.start_with(&["-qc", &command, "/dev/null"], &[]);
        sandbox.reach("live", 3);
        drop(terminal);
        phalanx_testkit::wait_until("the exit", || sandbox.path("status").exists());
        let lines = phalanx_testkit::json_lines(&String::from_utf8(sandbox.read("out")).unwrap());
        assert_eq!(lines.last().unwrap()["state"], "suspended");
    }

    #[cfg(windows)]
    #[test]
    fn a_closing_console_a_logoff_and_a_shutdown_suspend_a_server_that_would_drain() {
        let sandbox = Sandbox::new();
        let line = "duel --bot 0=idle --bot 1=idle --on-term drain";
        for (index, event) in ["HUP", "LOGOFF", "SHUTDOWN"].into_iter().enumerate() {
            let (server, listening) = sandbox.serve_at(ANY_PORT, line);
            assert_eq!(listening["resumed"], index > 0);
            server.signal(event);
            assert_eq!(server.wait().summary(0)["state"], "suspended");
        }
    }

    #[cfg(windows)]
    #[test]
    fn the_end_of_the_session_suspends_a_server_unless_it_is_called_off() {
        let sandbox = Sandbox::new();
        let (server, _) = sandbox.serve("duel --bot 0=idle --bot 1=idle --hashes live");
        server.end_session(false);
        sandbox.reach("live", sandbox.hashes("live").len() + 15);
        server.end_session(true);
        assert_eq!(server.wait().summary(0)["state"], "suspended");
    }

    #[cfg(unix)]
    #[test]
    fn under_nohup_a_hangup_does_nothing() {
        let script = r#"trap "" HUP; exec "$0" serve duel --listen 127.0.0.1:0 --json"#;
        let sandbox = Sandbox::of("sh".into(), &[]);
        let mut server = sandbox.start_with(&["-c", script, env!("CARGO_BIN_EXE_phalanx")], &[]);
        let listening = server.wait_for_event("listening");
        server.signal("HUP");
        let clients = Sandbox::new();
        let _players = ["a", "b"]
            .map(|name| clients.join(text(&listening, "invite"), &format!("--hashes {name}")));
        clients.reach("a", 15);
        server.signal("INT");
        assert_eq!(server.wait().summary(0)["state"], "finished");
    }
}

mod privacy {
    use std::fs;
    use std::path::{Path, PathBuf};

    use phalanx_testkit::rights::{is_open_to_others, open_to_all};

    use super::*;

    fn all_in(folder: &Path) -> Vec<PathBuf> {
        let items = walkdir::WalkDir::new(folder).into_iter();
        items.map(|item| item.unwrap().into_path()).collect()
    }

    fn open_to_others(folder: &Path) -> Vec<PathBuf> {
        let mut paths = all_in(folder);
        paths.retain(|path| is_open_to_others(path));
        paths.sort();
        paths
    }

    fn open_up(folder: &Path) {
        for path in all_in(folder) {
            open_to_all(&path);
        }
    }

    #[test]
    fn a_data_folder_is_for_its_owner_alone_also_one_that_was_open_before() {
        let sandbox = Sandbox::new();
        let data = sandbox.path("data");
        open_to_all(&sandbox.path("."));
        let demo = "demo --scenario duel --ticks 3 --http 127.0.0.1:0 --data data/demo";
        sandbox.run(demo).summary(0);
        assert_eq!(open_to_others(&data), [] as [PathBuf; 0]);

        let line = "duel --bot 1=idle";
        let (mut server, listening) = sandbox.serve_at(ANY_PORT, line);
        let _player = sandbox.join(text(&listening, "invite"), "--corrupt 2");
        server.wait_for_event("desync");
        drop(server);
        assert_eq!(open_to_others(&data), [] as [PathBuf; 0]);

        fs::create_dir_all(data.join("acme/authority")).unwrap();
        sandbox.write("data/acme/authority/account.key", "secret");
        open_up(&data);
        assert_eq!(visit(&sandbox, line)["resumed"], true);
        assert_eq!(open_to_others(&data), [] as [PathBuf; 0]);
    }

    #[test]
    fn a_folder_that_also_holds_other_things_keeps_its_permissions_and_theirs() {
        let sandbox = Sandbox::new();
        let data = sandbox.path("data");
        visit(&sandbox, "duel");
        sandbox.write("data/index.html", "for everybody");
        open_up(&data);
        visit(&sandbox, "teams");
        assert_eq!(
            open_to_others(&data),
            [data.clone(), data.join("index.html")]
        );
    }
}
