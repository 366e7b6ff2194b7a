//! A real server, seen from a connection that says what `phalanx join` never would.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use phalanx::Catalogue;
use phalanx_client::Connection;
use phalanx_config::Scenario;
use phalanx_game::orders::Move;
use phalanx_protocol::limits::HELLO_BYTES;
use phalanx_protocol::{
    ClientMessage, Dismissal, Entry, Hello, Invite, MatchId, PROTOCOL_VERSION, Refusal, Request,
    Secret, ServerMessage,
};
use phalanx_replay::{Reader, Record};
use phalanx_sim::{Entity, Kernel, Runtime, Tuning, Vec2, World};
use phalanx_testkit::{PATIENCE, Sandbox};
use serde_json::Value;

const TICKS: u32 = 60;

/// A connection on which a test says what it likes.
struct Caller {
    connection: Connection,
    hello: Hello,
    _network: tokio::runtime::Runtime,
}

impl Caller {
    fn connect(invite: &str) -> Self {
        let invite: Invite = invite.parse().unwrap();
        let network = tokio::runtime::Runtime::new().unwrap();
        Self {
            connection: Connection::open(network.handle(), &invite, true).unwrap(),
            hello: Hello::replica(&phalanx_game::standard(), invite.token, Secret([1; 16])),
            _network: network,
        }
    }

    /// Takes a seat, and lets the match start.
    fn seated(invite: &str) -> Self {
        let mut caller = Self::connect(invite);
        let welcome = caller.ask(&ClientMessage::Hello(caller.hello.clone()));
        assert!(matches!(welcome, ServerMessage::Welcome(_)), "{welcome:?}");
        let ready = ClientMessage::Request(Request::Ready(true));
        caller.connection.send(&ready).unwrap();
        caller
    }

    fn ask(&mut self, message: &ClientMessage) -> ServerMessage {
        self.connection.send(message).unwrap();
        self.next()
    }

    fn next(&mut self) -> ServerMessage {
        self.connection.receive(PATIENCE).unwrap().unwrap()
    }
}

/// What a match has shown in which player 0 gave some orders, and player 1 was a real replica.
struct Played {
    refused: Vec<(u32, Refusal)>,
    relayed: Vec<Entry>,
    summary: Value,
}

/// `orders` gets the units of player 0 and of player 1.
fn play(orders: impl FnOnce(&[Entity], &[Entity]) -> Vec<Vec<u8>>) -> Played {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve(&format!("duel --ticks {TICKS} --once"));
    let mut caller = Caller::seated(&invite);
    let world = duel();
    let units = |player| -> Vec<Entity> {
        let bodies = world.bodies().filter(|body| body.player().0 == player);
        bodies.map(|body| body.entity()).collect()
    };
    for (sequence, bytes) in (0..).zip(orders(&units(0), &units(1))) {
        caller
            .connection
            .send(&ClientMessage::Order { sequence, bytes })
            .unwrap();
    }

    let other = sandbox.start(&format!("join {invite}"));
    let mut refused = Vec::new();
    let mut relayed = Vec::new();
    loop {
        match caller.next() {
            ServerMessage::Turn(turn) => relayed.extend(turn.entries.clone()),
            ServerMessage::Receipts(receipts) => refused.extend(
                receipts
                    .into_iter()
                    .filter_map(|receipt| Some((receipt.sequence, receipt.outcome.err()?))),
            ),
            ServerMessage::End(_) => break,
            ServerMessage::Dismissed(dismissal) => panic!("{dismissal}"),
            _ => {}
        }
    }
    caller.connection.close();
    let summary = server.wait().summary(0);
    assert_eq!(other.wait().summary(0)["hash"], summary["hash"]);
    assert_eq!(recorded(summary["replay"].as_str().unwrap()), relayed);
    Played {
        refused,
        relayed,
        summary,
    }
}

fn duel() -> World {
    let game = phalanx_game::standard();
    let scenario = Scenario::load(Path::new("duel"), &game, &Catalogue::standard()).unwrap();
    let runtime = Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap();
    World::new(&game, Arc::new(scenario.setup.clone()), &runtime).unwrap()
}

fn recorded(replay: &str) -> Vec<Entry> {
    let file = fs::read(replay).unwrap();
    let mut reader = Reader::open(&file[..]).unwrap();
    let mut entries = Vec::new();
    while let Some(record) = reader.next_record().unwrap() {
        if let Record::Turn(turn) = record {
            entries.extend(turn.entries);
        }
    }
    entries
}

fn march(units: impl IntoIterator<Item = Entity>) -> Vec<u8> {
    phalanx_game::standard().order(units, &Move::to(Vec2::int(48, 32)))
}

fn hash_without_orders() -> Value {
    Sandbox::new()
        .run(&format!("run duel --ticks {TICKS}"))
        .summary(0)["hash"]
        .take()
}

#[test]
fn a_malformed_order_is_refused_and_never_relayed_or_recorded() {
    let played = play(|own, _| {
        let good = march(own.iter().copied());
        let cut = good[..good.len() - 1].to_vec();
        let padded = [&good[..], &[0]].concat();
        vec![Vec::new(), vec![0xff; 40], cut, padded, good]
    });
    let malformed = |(sequence, reason): &(u32, Refusal)| {
        matches!(reason, Refusal::Malformed(_)).then_some(*sequence)
    };
    assert_eq!(
        played
            .refused
            .iter()
            .filter_map(malformed)
            .collect::<Vec<_>>(),
        [0, 1, 2, 3]
    );
    assert!(
        matches!(played.relayed[..], [Entry::Order { sequence: 4, .. }]),
        "{:?}",
        played.relayed
    );
    assert_eq!(played.summary["refused_orders"], 4);
    assert_ne!(
        played.summary["hash"],
        hash_without_orders(),
        "the good order did nothing"
    );
}

#[test]
fn an_order_for_foreign_or_absent_units_does_nothing_anywhere() {
    let played = play(|own, foreign| {
        let another_generation = own
            .iter()
            .filter_map(|unit| Entity::from_id(unit.id() + (1 << 32)));
        let never_made = Entity::from_id(1_000_000);
        vec![
            march(foreign.iter().copied()),
            march(another_generation),
            march(never_made),
        ]
    });
    assert_eq!((played.refused.len(), played.relayed.len()), (3, 3));
    for (_, reason) in &played.refused {
        assert!(reason.to_string().contains("none of the units"), "{reason}");
    }
    assert_eq!(played.summary["hash"], hash_without_orders());
}

#[test]
fn a_bad_handshake_is_answered_with_its_reason_and_takes_no_seat() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("march --ticks 2 --once");
    let answer = |change: fn(Hello) -> ClientMessage| {
        let mut caller = Caller::connect(&invite);
        let ServerMessage::Dismissed(dismissal) = caller.ask(&change(caller.hello.clone())) else {
            panic!("the caller got in");
        };
        assert!(
            caller.connection.receive(PATIENCE).is_err(),
            "the connection stays open"
        );
        dismissal
    };

    let newer = answer(|mut hello| {
        hello.protocol = 2;
        ClientMessage::Hello(hello)
    });
    assert_eq!(newer, Dismissal::Protocol(PROTOCOL_VERSION));
    let oversized = answer(|mut hello| {
        hello.rules.as_mut().unwrap().game = "x".repeat(HELLO_BYTES);
        ClientMessage::Hello(hello)
    });
    assert!(
        oversized.to_string().contains("limit of 1024"),
        "{oversized}"
    );
    let no_hello = answer(|_| ClientMessage::Order {
        sequence: 0,
        bytes: march([]),
    });
    assert!(
        no_hello.to_string().contains("must be a hello"),
        "{no_hello}"
    );

    let wrong_secret = answer(|mut hello| {
        hello.token.secret.0[15] ^= 1;
        ClientMessage::Hello(hello)
    });
    assert_eq!(wrong_secret, Dismissal::WrongToken);
    let wrong_match = answer(|mut hello| {
        hello.token.match_id = MatchId(!hello.token.match_id.0);
        ClientMessage::Hello(hello)
    });
    assert_eq!(wrong_match, Dismissal::NoMatch);

    let _silent = Caller::connect(&invite);
    assert_eq!(
        sandbox.run(&format!("join {invite}")).summary(0)["player"],
        0
    );
    assert_eq!(server.wait().summary(0)["ticks"], 2);
}

#[test]
fn a_client_that_floods_and_never_reads_leaves_the_other_playing() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel --ticks 150 --once");
    let mut caller = Caller::seated(&invite);
    let other = sandbox.start(&format!("join {invite} --bot wander --hashes h"));

    let done = Arc::new(AtomicBool::new(false));
    let mut sequence = 0;
    let flooding = done.clone();
    let flood = thread::spawn(move || {
        while !flooding.load(Ordering::Relaxed) {
            if !caller.connection.has_room() {
                thread::sleep(std::time::Duration::from_millis(5));
                continue;
            }
            let bytes = vec![0xff; 4];
            caller
                .connection
                .send(&ClientMessage::Order { sequence, bytes })
                .unwrap();
            sequence += 1;
        }
        u64::from(sequence)
    });
    let played = other.wait().summary(0);
    done.store(true, Ordering::Relaxed);
    let sent = flood.join().unwrap();

    let summary = server.wait().summary(0);
    assert_eq!(
        (&played["hash"], &played["reconnects"]),
        (&summary["hash"], &0.into())
    );
    assert_eq!(sandbox.hashes("h").len(), 151);
    let read = summary["refused_orders"].as_u64().unwrap();
    assert!(
        0 < read && read < sent / 2,
        "the match read {read} of {sent}"
    );
}
