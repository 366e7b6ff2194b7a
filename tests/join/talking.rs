//! `phalanx join` as a person uses it: in a lobby, typing, watching, and being repaired.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::Hosted;
use phalanx_testkit::Sandbox;

/// A client with a keyboard. Dropping it kills it.
struct Typist {
    child: Child,
    sandbox: Sandbox,
}

impl Typist {
    fn start(line: &str) -> Self {
        let sandbox = Sandbox::new();
        let output = File::create(sandbox.path("out")).unwrap();
        let child = Command::new(env!("CARGO_BIN_EXE_phalanx"))
            .args(line.split_whitespace())
            .current_dir(sandbox.path(""))
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .stdout(output)
            .spawn()
            .unwrap();
        Self { child, sandbox }
    }

    fn types(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn output(&self) -> String {
        fs::read_to_string(self.sandbox.path("out")).unwrap()
    }

    fn sees(&self, text: &str) {
        phalanx_testkit::wait_for(text, || self.output().contains(text).then_some(()));
    }

    /// The first JSON line that has all of these fields.
    fn gets(&self, fields: Value) -> Value {
        let wanted = fields.as_object().unwrap();
        let fits = |line: &Value| wanted.iter().all(|(name, value)| line[name] == *value);
        phalanx_testkit::wait_for(&fields.to_string(), || {
            phalanx_testkit::json_lines(&self.output())
                .into_iter()
                .find(fits)
        })
    }

    fn succeeds(&mut self) {
        assert!(phalanx_testkit::wait_for("the exit", || self.child.try_wait().unwrap()).success());
    }
}

impl Drop for Typist {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn typed_lines_chat_start_pause_and_resign_a_match() {
    let sandbox = Sandbox::new();
    let hosted = Hosted::open(&sandbox, "duel --once");
    let mut ada = Typist::start(&format!(
        "join {} --name Ada --no-ready --json",
        hosted.seat(0)
    ));
    let mut bob = Typist::start(&format!("join {}", hosted.seat(1)));
    let watcher = Typist::start(&format!("join {} --json", hosted.said("spectator_invite")));
    watcher.gets(json!({ "event": "joined", "player": null }));
    bob.types("/name Bob");
    bob.sees("Player 1 \"Bob\", team 1: ready");

    for line in [
        "/ally a secret",
        "/nonsense",
        "good \u{1b}[2Jluck",
        "/pause",
    ] {
        ada.types(line);
    }
    bob.sees("[all] Player 0 \"Ada\": good ?[2Jluck");
    watcher.gets(json!({ "event": "chat", "name": "Ada", "audience": "all" }));
    ada.gets(json!({ "event": "chat", "text": "a secret", "audience": "team" }));
    ada.gets(json!({ "event": "denied", "denial": "not_now" }));
    assert!(!bob.output().contains("secret") && !bob.output().contains("nonsense"));

    ada.types("/ready");
    bob.sees("The match is running");
    ada.types("/pause");
    watcher.gets(json!({ "event": "phase", "phase": "paused", "player": 0 }));
    // The end of its input is not the end of a client.
    drop(bob.child.stdin.take());
    ada.types("/resume\n/resign");
    let summary = ada.gets(json!({ "event": "finished", "complete": true }));
    assert_eq!(summary["result"]["winners"], json!([1]));
    watcher.gets(json!({ "event": "finished", "hash": summary["hash"], "player": null }));
    ada.succeeds();
    bob.succeeds();
}

#[test]
fn quitting_a_lobby_succeeds_and_frees_the_seat() {
    let sandbox = Sandbox::new();
    let hosted = Hosted::open(&sandbox, "duel --once");
    let mut client = Typist::start(&format!("join {} --json", hosted.seat(0)));
    client.types("/quit");
    client.gets(json!({ "event": "finished", "complete": false }));
    client.succeeds();
    let spectator = Typist::start(&format!("join {} --json", hosted.said("spectator_invite")));
    let seats = spectator.gets(json!({ "event": "seats" }));
    assert_eq!(seats["seats"][0]["occupant"], "vacant");
}

#[test]
fn the_files_start_from_the_teams_that_the_lobby_chose() {
    let sandbox = Sandbox::new();
    let bots = "--bot 1=idle --bot 2=idle --bot 3=idle";
    let line = format!("teams --free-teams --ticks 5 --once {bots}");
    let hosted = Hosted::open(&sandbox, &line);
    let exit = sandbox.run(&format!(
        "join {} --team 1 --hashes h --dump d",
        hosted.seat(0)
    ));
    let units = exit.summary(0)["units"].as_u64().unwrap();
    assert_eq!(exit.events("loaded").len(), 2);

    assert_eq!(sandbox.hashes("h"), sandbox.truth(&hosted.summary()));
    assert_eq!(sandbox.dump("d").len() as u64, 2 * units);
}

#[test]
fn a_corrupted_client_is_repaired_and_writes_each_tick_once() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel --ticks 90 --once --bot 1=wander --hashes truth");
    let exit = sandbox.run(&format!("join {invite} --corrupt 20 --hashes h"));
    let summary = exit.summary(0);
    assert_eq!(
        (&summary["desyncs"], &summary["first_bad_tick"]),
        (&json!(1), &json!(20))
    );
    assert_eq!(exit.events("desync")[0]["tick"], 20);
    assert_eq!(exit.events("repaired").len(), 1);
    assert_eq!(server.wait().summary(0)["hash"], summary["hash"]);

    let truth = sandbox.hashes("truth");
    let seen = Vec::from_iter(sandbox.seen("h"));
    let wrong = seen.iter().filter(|(tick, hash)| truth[*tick] != *hash);
    assert_eq!(wrong.map(|(tick, _)| *tick).collect::<Vec<_>>(), [20]);
    assert_eq!((seen[0].0, seen[seen.len() - 1].0), (0, 90));
}
