//! Whole matches over WebSocket, in each mode and encoding.

use std::sync::Arc;

use phalanx_protocol::{
    ClientMessage, Dismissal, Encoding, Mode, PackedSetup, Request, ServerMessage,
};
use phalanx_sim::{Kernel, Runtime, Tuning, World};
use serde_json::json;

use crate::caller::Caller;
use crate::server::{APART, Server};
use phalanx_testkit::{Sandbox, wait_until};

const ENCODINGS: [Encoding; 2] = [Encoding::Bincode, Encoding::Json];
pub const READY: ClientMessage = ClientMessage::Request(Request::Ready(true));

/// Follows a match to its end, and gives the ticks and hashes that it has computed or been shown.
fn follow(mut caller: Caller) -> Vec<(usize, String)> {
    let mut hashes = Vec::new();
    let mut setup = Vec::new();
    let mut world = None;
    let mut setup_bytes = u64::MAX;
    let mut turns = Vec::new();
    loop {
        match caller.hear() {
            ServerMessage::Transfer(transfer) => setup_bytes = transfer.setup_bytes,
            ServerMessage::Chunk { bytes, .. } => setup.extend(bytes),
            ServerMessage::Turn(turn) => turns.push(turn),
            ServerMessage::View(view) => {
                hashes.push((view.tick.0, view.hash.unwrap()));
                let view = view.number;
                let answered = 0;
                caller.say(&ClientMessage::Seen { view, answered });
            }
            ServerMessage::Hashes {
                first,
                hashes: more,
            } => hashes.extend((first.0..).zip(more)),
            ServerMessage::End(_) => break,
            message @ (ServerMessage::Recent(_) | ServerMessage::Dismissed(_)) => {
                panic!("{message:?}")
            }
            _ => {}
        }
        if world.is_none() && setup.len() as u64 == setup_bytes {
            let setup = Arc::new(PackedSetup(setup.clone()).unpack().unwrap());
            let runtime = Runtime::new(1, Kernel::Portable, Tuning::default()).unwrap();
            world = Some(World::new(&phalanx_game::standard(), setup, &runtime).unwrap());
        }
    }
    caller.say(&ClientMessage::Leave);
    for turn in turns {
        let world = world.as_mut().unwrap();
        turn.apply(world);
        hashes.push((world.tick().0, world.hash()));
    }
    let hashes = hashes.into_iter();
    hashes
        .map(|(tick, hash)| (tick as usize, hash.to_string()))
        .collect()
}

#[test]
fn every_mode_gets_the_true_hashes_in_both_encodings_at_once() {
    let server = Server::start("--ticks 40 --once --bot 1=idle");
    let modes = [Mode::Replica, Mode::Thin, Mode::Watch];
    let all = modes
        .into_iter()
        .flat_map(|mode| ENCODINGS.map(|encoding| (mode, encoding)));
    let mut callers = Vec::from_iter(
        all.map(|(mode, encoding)| Caller::enter(&server, "spectator_link", mode, encoding)),
    );
    callers.push(Caller::enter(&server, "link", Mode::Thin, Encoding::Json));
    callers.last_mut().unwrap().say(&READY);
    let followers = callers
        .into_iter()
        .map(|caller| std::thread::spawn(|| follow(caller)));
    let followed = Vec::from_iter(followers)
        .into_iter()
        .map(|it| it.join().unwrap());
    let followed = Vec::from_iter(followed);
    let truth = server.truth();
    for hashes in followed {
        assert_eq!(hashes.last().unwrap().0, 40);
        assert!(hashes.iter().all(|(tick, hash)| *hash == truth[*tick]));
    }
}

#[test]
fn a_command_in_plain_json_is_answered_and_moves_the_unit() {
    let server = Server::start("--step 30 --step-timeout 1h --bot 0=idle");
    let mut caller = Caller::open(server.said("link"));
    caller.send(r#"{"Request":{"Ready":true}}"#);
    let view = |caller: &mut Caller| loop {
        match caller.hear_json() {
            (name, view) if name == "View" => return view,
            (name, receipts) if name == "Receipts" => assert!(receipts[0]["outcome"]["Ok"] == 1),
            _ => {}
        }
    };
    let before = view(&mut caller)["units"][0].take();
    let fields = json!({ "to": [70, 16] });
    let command =
        json!({ "sequence": 0, "name": "Move", "units": [before["id"]], "fields": fields });
    caller.send(json!({ "Command": command }).to_string());
    caller.send(r#"{"Step":0}"#);
    let after = view(&mut caller);
    assert_eq!(
        (&after["tick"], &after["units"][0]["id"]),
        (&json!(30), &before["id"])
    );
    assert!(after["units"][0]["x"].as_i64().unwrap() < before["x"].as_i64().unwrap() - 32);
}

#[test]
fn a_scene_of_many_fragments_arrives_whole_for_each_client() {
    let obstacles =
        (0..6000).map(|n| format!("(at: ({}.25, {}.75), radius: 0.25)", n % 90, 40 + n / 90));
    let obstacles = format!(
        "height: 128), obstacles: [{}]",
        Vec::from_iter(obstacles).join(",")
    );
    let scenario = APART.replace("height: 32)", &obstacles);
    let server = Server::start_in(Sandbox::new(), &scenario, "");
    for encoding in ENCODINGS.repeat(2) {
        let mut caller = Caller::enter(&server, "spectator_link", Mode::Thin, encoding);
        let scene = caller.hear_until(|message| match message {
            ServerMessage::Scene(scene) => Some(scene),
            _ => None,
        });
        assert_eq!(scene.obstacles.len(), 6000);
    }
}

#[test]
fn the_operator_sees_a_websocket_with_its_mode_and_its_link() {
    let server = Server::start("");
    let mut caller = Caller::enter(&server, "link", Mode::Thin, Encoding::Json);
    wait_until("a round trip and the scene", || {
        // Reading answers the pings.
        caller.socket.read().unwrap();
        caller.socket.flush().unwrap();
        server.clients().first().is_some_and(|client| {
            client["round_trip_ms"].as_f64() > Some(0.0)
                && client["sent_bytes"].as_u64() > Some(500)
        })
    });
    let client = &server.clients()[0];
    let own = caller.socket.get_ref().local_addr();
    assert_eq!(client["mode"], "thin");
    assert_eq!(client["address"], own.unwrap().to_string());
    assert!(client["received_bytes"].as_u64() > Some(100));
    assert_eq!(server.metric("connections"), 1);

    drop(caller);
    server.wait_for_connections(0);
    wait_until("the client to go", || server.clients().is_empty());
    assert!(server.metric("sent_bytes_total") > 500);
}

#[test]
fn a_server_that_stops_says_so_and_has_logged_no_secret() {
    let sandbox = Sandbox::new();
    let line = "serve duel --json --listen 127.0.0.1:0 --http 127.0.0.1:0 --api 127.0.0.1:0";
    let arguments = Vec::from_iter(line.split(' '));
    let mut server = sandbox.start_with(&arguments, &[("RUST_LOG", "trace")]);
    let link = server.wait_for_event("listening")["link"].take();
    let link = link.as_str().unwrap();
    let mut caller = Caller::open(link);
    assert!(matches!(caller.hear(), ServerMessage::Welcome(_)));
    server.signal("TERM");
    assert_eq!(caller.dismissal(), Dismissal::Suspended);
    let log = server.wait().log;
    let secret = link.rsplit('/').next().unwrap();
    assert!(log.contains("WebSocket") && !log.contains(secret));
    assert!(!log.contains(&hex::encode(secret)));
}
