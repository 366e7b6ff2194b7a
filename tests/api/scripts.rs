//! Games in Lua come through the API only by the operator's leave, and end only their own match.

use phalanx_testkit::Sandbox;
use serde_json::{Value, json};

use crate::server::Server;

fn with_script(rules: &str) -> Value {
    let text = format!("game.define({{ name = 'mod', version = 1, extends = true }})\n{rules}");
    let bots = json!({ "0": "idle", "1": "idle" });
    json!({ "scenario": "duel", "scripts": { "game.lua": text }, "bots": bots })
}

#[test]
fn a_server_takes_no_scripts_by_default() {
    let sandbox = Sandbox::new();
    let answer = Server::start(&sandbox, "").post("/v1/matches", with_script(""));
    answer.assert_refused(422, "bad_scripts", "--api-scripts");
}

#[test]
fn a_script_that_fails_before_its_match_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--api-scripts");
    for rules in [
        "while true do end",
        "game.on_start(function() error('no') end)",
    ] {
        let answer = server.post("/v1/matches", with_script(rules));
        answer.assert_refused(422, "bad_scripts", "game.lua:2");
    }
    server.play();
}

#[test]
fn an_endless_loop_ends_its_match_alone_with_a_traceback_and_a_whole_replay() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--api-scripts");
    let mut fields = with_script("game.system('s', function() while world.tick() == 9 do end end)");
    fields.as_object_mut().unwrap().remove("scenario");
    let faulty = server.create(fields);
    let status = server.wait_until(&faulty, |it| it.to_string().contains("game.lua:2"));
    assert!(status.to_string().contains("more work"), "{status}");
    server.play();

    let replay = server.get(&faulty.path("/replay"));
    sandbox.write("faulty.replay", replay.bytes);
    assert_eq!(
        sandbox.run("replay verify faulty.replay").summary(0)["ticks"],
        9
    );
}
