//! A server that is killed, loses power or is told to stop, and then starts again on its folder.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use phalanx_protocol::{Entry, Turn};
use phalanx_replay::{Reader, Writer};
use phalanx_sim::{PlayerId, StateHash, Tick};
use phalanx_testkit::rights::{is_open_to_others, open_to_all};
use phalanx_testkit::{Process, Sandbox};
use serde_json::Value;

/// A duel between two wandering clients, whose hashes are in the files `a` and `b`.
struct Duel {
    sandbox: Sandbox,
    flags: String,
    listening: Value,
    server: Option<Process>,
    players: Vec<Process>,
}

impl Duel {
    fn open(flags: &str) -> Self {
        let sandbox = Sandbox::new();
        let flags = format!("duel {flags}");
        let (server, listening) = sandbox.serve_at("127.0.0.1:0", &flags);
        Self {
            sandbox,
            flags,
            listening,
            server: Some(server),
            players: Vec::new(),
        }
    }

    fn start(flags: &str) -> Self {
        let mut duel = Self::open(flags);
        duel.seat("a");
        duel.seat("b");
        duel.sandbox.reach("a", 10);
        duel
    }

    fn seat(&mut self, name: &str) {
        let flags = format!("--bot wander --hashes {name}");
        self.players
            .push(self.sandbox.join(self.said("invite"), &flags));
    }

    fn said(&self, field: &str) -> &str {
        self.listening[field].as_str().unwrap()
    }

    fn file(&self, name: &str) -> PathBuf {
        Path::new(self.said("replay")).with_file_name(name)
    }

    fn kill(&mut self) {
        self.server = None;
    }

    /// Starts the same command on the same port, and gives its `listening` event.
    fn restart(&mut self) -> Value {
        let (server, listening) = self.sandbox.serve_at(self.said("address"), &self.flags);
        self.server = Some(server);
        listening
    }

    fn resume(&mut self) {
        let listening = self.restart();
        assert_eq!(listening["resumed"], true, "{listening}");
        assert_eq!(listening["invite"], self.listening["invite"]);
    }

    /// Waits for everybody to agree on the end, and gives the replay's hashes.
    fn finish(&mut self) -> Vec<String> {
        let summary = self.server.take().unwrap().wait().summary(0);
        assert_eq!(summary["reason"], "tick_limit");
        assert_eq!(summary["desyncs"], 0);
        for player in self.players.drain(..) {
            assert_eq!(player.wait().summary(0)["hash"], summary["hash"]);
        }
        self.sandbox.truth(&summary)
    }

    /// Also asserts that no tick which a player saw was lost or changed.
    fn finish_whole(&mut self) {
        let truth = self.finish();
        for name in ["a", "b"] {
            for (tick, hash) in self.sandbox.seen(name) {
                assert_eq!(hash, truth[tick], "tick {tick} of {name}");
            }
        }
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let folder = fs::read_dir(self.file("notes").parent().unwrap()).unwrap();
        let paths = folder.map(|file| file.unwrap().path());
        paths
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .collect()
    }
}

fn cut(path: &Path, bytes: u64) {
    let file = OpenOptions::new().write(true).open(path).unwrap();
    file.set_len(file.metadata().unwrap().len() - bytes)
        .unwrap();
}

fn append(path: &Path, bytes: &[u8]) {
    let mut file = OpenOptions::new().append(true).open(path).unwrap();
    file.write_all(bytes).unwrap();
}

#[test]
fn a_server_that_is_killed_twice_loses_no_turn_and_its_players_return() {
    let mut duel = Duel::start("--ticks 150 --once");
    for _ in 0..2 {
        duel.kill();
        let seen = duel.sandbox.seen("a").pop_last().unwrap().0;
        duel.resume();
        duel.sandbox.reach("a", seen + 10);
    }
    duel.finish_whole();
}

#[test]
fn a_lobby_outlives_any_number_of_kills_with_the_seat_that_was_taken() {
    let mut duel = Duel::open("--ticks 10 --once");
    duel.seat("a");
    for _ in 0..5 {
        duel.kill();
        duel.resume();
    }
    duel.players[0].wait_for_event("reconnected");
    duel.seat("b");
    duel.finish_whole();
}

#[test]
fn torn_tails_of_the_journal_and_the_notes_are_cut_off() {
    let mut duel = Duel::start("--ticks 90 --once");
    duel.kill();
    // The start of a record that is longer than all the rest of the match.
    let journal = fs::read(duel.file("match.replay")).unwrap();
    let mut writer = Writer::resume(
        Vec::new(),
        Reader::open(&journal[..]).unwrap().file_position(),
    );
    let long = Entry::Order {
        player: PlayerId(0),
        sequence: 0,
        bytes: vec![7; 100_000],
    };
    let turn = Turn {
        tick: Tick(1),
        previous_hash: StateHash(0),
        entries: vec![long],
    };
    writer.turn(&turn).unwrap();
    append(&duel.file("match.replay"), &writer.get_ref()[..90_000]);
    append(&duel.file("notes"), br#"{"seat":[0,{"na"#);

    duel.resume();
    duel.finish_whole();
    assert!(
        fs::read(duel.file("match.replay"))
            .unwrap()
            .starts_with(&journal)
    );
}

#[test]
fn after_a_power_cut_the_players_who_are_ahead_are_brought_back_in_line() {
    let mut duel = Duel::start("--ticks 120 --once");
    let stored = fs::metadata(duel.file("match.replay")).unwrap().len();
    let seen = duel.sandbox.seen("a").pop_last().unwrap().0;
    duel.sandbox.reach("a", seen + 25);
    duel.kill();
    let written = fs::metadata(duel.file("match.replay")).unwrap().len();
    cut(&duel.file("match.replay"), written - stored + 3);

    duel.resume();
    assert_eq!(duel.finish().len(), 121);
}

#[cfg(unix)]
#[test]
fn a_crash_after_the_end_serves_that_end_again_and_opens_no_new_match() {
    // Without --once it waits long enough for the frozen player.
    let mut duel = Duel::start("");
    duel.players[1].signal("STOP");
    let end = format!("match end {} --data data", duel.said("match"));
    let ended = duel.sandbox.run(&end).summary(0);
    duel.kill();
    duel.resume();
    let server = duel.server.as_ref().unwrap();
    server.wait_for_log("the match ended");
    duel.players[1].signal("CONT");
    let seen = duel.players.remove(1).wait().summary(0);
    assert!(seen["hash"] == ended["hash"] && seen["reason"] == "stopped");
}

#[test]
fn a_second_server_is_refused_the_folder_and_harms_nothing_in_it() {
    let mut duel = Duel::start("--ticks 60");
    let second = duel
        .sandbox
        .run("serve duel --listen 127.0.0.1:0 --data data");
    second.assert_refused("another server is using the data folder");
    for player in duel.players.drain(..) {
        assert_eq!(player.wait().summary(0)["ticks"], 60);
    }
}

#[test]
fn a_journal_that_cannot_be_resumed_is_left_untouched_and_works_again_once_mended() {
    let mut duel = Duel::start("--ticks 90 --once");
    duel.kill();
    duel.players.clear();
    let journal = duel.file("match.replay");
    let whole = fs::read(&journal).unwrap();
    let mut damaged = whole.clone();
    damaged[whole.len() - 100] ^= 1;
    fs::write(&journal, [&damaged[..], b"torn"].concat()).unwrap();
    let before = duel.files();

    for _ in 0..3 {
        let (server, _) = duel.sandbox.serve_at("127.0.0.1:0", "");
        server.wait_for_log("cannot resume the match");
    }
    assert_eq!(duel.files(), before);
    fs::write(&journal, whole).unwrap();
    duel.resume();
}

#[test]
fn sigterm_suspends_a_match_and_the_next_start_goes_on_with_it() {
    let mut duel = Duel::start("--ticks 120 --once --on-term suspend");
    let server = duel.server.take().unwrap();
    server.signal("TERM");
    let summary = server.wait().summary(0);
    assert!(summary["state"] == "suspended" && summary["reason"].is_null());
    let cause = duel.players[0].wait_for_event("reconnecting")["cause"].to_string();
    assert!(cause.contains("suspended"), "{cause}");
    duel.resume();
    duel.finish_whole();
}

#[test]
fn a_drain_lets_a_player_come_back_and_exits_when_the_match_is_over() {
    let mut duel = Duel::open("--ticks 60 --on-term drain");
    let server = duel.server.as_ref().unwrap();
    server.signal("TERM");
    server.wait_for_log("draining");
    duel.seat("a");
    duel.seat("b");
    duel.finish_whole();
}

#[test]
fn a_second_signal_cuts_a_drain_short_and_ctrl_c_suspends_a_plain_server() {
    let mut duel = Duel::start("--on-term drain");
    let server = duel.server.take().unwrap();
    server.signal("TERM");
    server.wait_for_log("draining");
    server.signal("TERM");
    assert_eq!(server.wait().summary(0)["state"], "suspended");

    let (plain, listening) = duel.sandbox.serve_at(duel.said("address"), "");
    assert!(listening["invite"].is_null());
    duel.players[0].wait_for_event("reconnected");
    plain.signal("INT");
    assert_eq!(plain.wait().summary(0)["matches"]["suspended"], 1);
    duel.resume();
}

#[test]
fn what_outlasts_the_time_for_a_drain_is_suspended() {
    let mut duel = Duel::open("--on-term drain --drain-time 300ms");
    let server = duel.server.take().unwrap();
    server.signal("TERM");
    assert_eq!(server.wait().summary(0)["state"], "suspended");
}

#[cfg(unix)]
#[test]
fn a_limit_on_the_size_of_files_is_reported_and_does_not_end_the_server() {
    let script = r#"ulimit -f 16; exec "$0" serve duel --bot 0=wander --bot 1=wander \
        --listen 127.0.0.1:0 --data data --json"#;
    let sandbox = Sandbox::of("sh".into(), &[]);
    let server = sandbox.start_with(&["-c", script, env!("CARGO_BIN_EXE_phalanx")], &[]);
    server.wait_for_log("cannot write a match's files");
    server.signal("TERM");
    let exit = server.wait();
    let summary = exit.summary(1);
    assert!(summary["state"] == "suspended" && summary["unstored"] == 1);
    assert!(exit.log.contains("last writes are lost"), "{}", exit.log);
}

#[test]
fn secrets_are_for_the_owner_and_in_no_log_or_replay_and_go_with_the_end() {
    let sandbox = Sandbox::new();
    open_to_all(&sandbox.path("."));
    let line = "serve march --ticks 5 --once --listen 127.0.0.1:0 --data data --json";
    let logging = [("RUST_LOG", "phalanx=trace")];
    let mut server = sandbox.start_with(&Vec::from_iter(line.split(' ')), &logging);
    let listening = server.wait_for_event("listening");
    let notes = Path::new(listening["replay"].as_str().unwrap()).with_file_name("notes");
    for path in [&notes, &sandbox.path("data/server.key")] {
        assert!(!is_open_to_others(path), "{path:?}");
    }
    let first_note = phalanx_testkit::json_lines(&fs::read_to_string(&notes).unwrap()).remove(0);
    let invites = [
        &listening["invite"],
        &listening["seat_invites"][0],
        &listening["spectator_invite"],
    ];
    let secrets = invites.map(|invite| invite.as_str().unwrap().rsplit('/').next().unwrap());
    let key = first_note["opened"]["key"].as_str().unwrap();

    let player = sandbox.run(&format!("join {}", invites[0].as_str().unwrap()));
    let mut public = vec![server.wait().log.into_bytes(), player.log.into_bytes()];
    let files = fs::read_dir(notes.parent().unwrap()).unwrap();
    public.extend(files.map(|file| fs::read(file.unwrap().path()).unwrap()));
    for secret in secrets.into_iter().chain([key]) {
        let digits = |at| u8::from_str_radix(&secret[at..at + 2], 16).unwrap();
        let raw: Vec<u8> = (0..secret.len()).step_by(2).map(digits).collect();
        for form in [&raw, secret.as_bytes()] {
            let shows = |bytes: &Vec<u8>| bytes.windows(form.len()).any(|part| part == form);
            assert!(!public.iter().any(shows));
        }
    }
}
