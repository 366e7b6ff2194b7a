//! What the page asks for by its WebSocket's query: compression, and a finished match.

use miniz_oxide::inflate::decompress_to_vec;
use phalanx_protocol::{Dismissal, Encoding, ServerMessage};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::caller::Caller;
use crate::server::Server;
use phalanx_testkit::{Sandbox, wait_until};

fn steer(server: &Server, verb: &str) -> Value {
    let line = format!("match {verb} {} --data data", server.said("match"));
    server.sandbox.run(&line).summary(0)
}

fn finished() -> Server {
    let server = Server::start("--end-grace 1s");
    steer(&server, "start");
    steer(&server, "end");
    wait_until("the close", || {
        steer(&server, "show")["state"] == "finished"
    });
    server
}

fn seat_link(server: &Server, player: usize) -> String {
    let link = server.listening["seat_links"][player].as_str();
    link.unwrap().to_owned()
}

/// Gives the result and the lines so far too.
fn come_back(link: &str) -> (Caller, Value, Vec<String>) {
    let mut caller = Caller::open_for(link, "?result");
    let (name, result) = caller.hear_json();
    assert_eq!(name, "PostGame");
    let lines = hear_lines(&mut caller);
    (caller, result, lines)
}

fn hear_lines(caller: &mut Caller) -> Vec<String> {
    let ServerMessage::Lines(lines) = caller.hear() else {
        panic!("no lines came");
    };
    lines.iter().map(|it| it.chat.line.to_string()).collect()
}

fn say(caller: &mut Caller, id: u64, audience: &str, line: &str) {
    let say = json!({ "id": format!("{id:016x}"), "audience": audience, "line": line });
    caller.send(json!({ "Say": say }).to_string());
}

#[test]
fn a_finished_match_gives_its_result_and_passes_chat_on_also_after_a_restart() {
    let server = finished();
    let links = [0, 1].map(|player| seat_link(&server, player));
    let (mut first, result, _) = come_back(&links[0]);
    assert!(result["player"] == 0 && result["end"]["reason"] == "Stopped");
    let (mut second, ..) = come_back(&links[1]);
    let (mut spectator, result, _) = come_back(server.said("spectator_link"));
    assert!(result["player"].is_null());
    say(&mut spectator, 1, "All", "among us");
    assert_eq!(hear_lines(&mut spectator), ["among us"]);
    say(&mut first, 1, "Team", "to myself");
    say(&mut first, 1, "Team", "to myself");
    say(&mut first, 2, "All", "gg");
    assert_eq!(hear_lines(&mut second), ["gg"]);

    drop(server.process);
    let flags = "--http 127.0.0.1:0 --api 127.0.0.1:0";
    let (_process, listening) = server.sandbox.serve_at("127.0.0.1:0", flags);
    let http = listening["http"].as_str().unwrap();
    let heard = links.map(|link| {
        let fragment = link.split_once('#').unwrap().1;
        come_back(&format!("{http}/#{fragment}")).2
    });
    assert_eq!(heard, [vec!["to myself", "gg"], vec!["gg"]]);
}

#[test]
fn a_finished_match_stores_no_secret_and_tells_a_stranger_nothing() {
    let server = finished();
    let link = seat_link(&server, 0);
    let (start, secret) = link.split_at(link.len() - 32);
    let path = format!("data/matches/{}/post-game.json", server.said("match"));
    let stored = String::from_utf8(server.sandbox.read(&path)).unwrap();
    assert!(!stored.contains(secret));
    let wrong = format!("{start}{}", "0".repeat(32));
    for link in [&wrong, server.said("link")] {
        for query in ["?result", "?replay"] {
            let dismissal = Caller::open_for(link, query).dismissal();
            assert_eq!(dismissal, Dismissal::NoMatch);
        }
    }
}

#[test]
fn a_replay_is_shown_only_once_its_match_is_over_and_twice_at_a_time_for_a_link() {
    let server = Server::start("--thin-only");
    let link = seat_link(&server, 0);
    steer(&server, "start");
    let dismissal = Caller::open_for(&link, "?replay").dismissal();
    assert!(matches!(dismissal, Dismissal::Busy(_)));
    steer(&server, "end");
    let mut caller = Caller::open_for(&link, "?replay");
    let view = std::iter::repeat_with(|| caller.hear_json()).find(|it| it.0 == "View");
    assert_eq!(view.unwrap().1["units"].as_array().unwrap().len(), 6);

    let mut second = Caller::open_for(&link, "?replay");
    assert_eq!(second.hear_json().0, "Welcome");
    let dismissal = Caller::open_for(&link, "?replay").dismissal();
    assert!(matches!(dismissal, Dismissal::Busy(_)));
    let mut other = Caller::open_for(&seat_link(&server, 1), "?replay");
    assert_eq!(other.hear_json().0, "Welcome");
}

#[test]
fn a_large_view_comes_in_small_compressed_pieces_to_a_client_that_asks() {
    let crowd = r#"(
        map: Open(width: 200, height: 200), players: 1,
        spawns: [(player: 0, kind: "infantry", count: 8000, at: (100, 100))],
    )"#;
    let server = Server::start_in(Sandbox::new(), crowd, "--bot 0=idle");
    let mut caller = Caller::open_for(server.said("spectator_link"), "?deflate");
    let mut payload = Vec::new();
    let mut sizes = Vec::new();
    let view = loop {
        let Message::Binary(piece) = caller.socket.read().unwrap() else {
            continue;
        };
        sizes.push(piece.len());
        payload.extend(decompress_to_vec(&piece[1..]).unwrap());
        if piece[0] == 0 {
            continue;
        }
        match Encoding::Json.decode_server(&payload).unwrap() {
            ServerMessage::View(view) => break view,
            _ => payload.clear(),
        }
    };
    assert_eq!(view.units.len(), 8000);
    assert!(sizes.iter().max() < Some(&16_000));
    assert!(sizes.iter().sum::<usize>() < payload.len() / 4);
}
