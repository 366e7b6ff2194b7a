//! A real server, seen from a connection that says what `phalanx join` never would.

mod support;

use std::fs;

use phalanx_client::{Connection, Replica, ReplicaSettings};
use phalanx_game::orders::Move;
use phalanx_protocol::limits::HELLO_BYTES;
use phalanx_protocol::replay::{Reader, Record};
use phalanx_protocol::{
    ClientMessage, Dismissal, Entry, Hello, Invite, PROTOCOL_VERSION, Refusal, ServerMessage,
};
use phalanx_server::{Event, Server, ServerSettings};
use phalanx_sim::setup::{Map, Setup};
use phalanx_sim::{Entity, Fx, Kernel, Runtime, Tuning, Vec2, World};
use serde_json::Value;
use support::{PATIENCE, Sandbox};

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
            hello: Hello::replica(&phalanx_game::standard(), invite.token),
            _network: network,
        }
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
    let mut caller = Caller::connect(&invite);
    let welcome = caller.ask(&ClientMessage::Hello(caller.hello.clone()));
    let runtime = Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap();
    let (game, settings) = (phalanx_game::standard(), ReplicaSettings::default());
    let replica = Replica::new(welcome, &game, &runtime, &settings).unwrap();
    let units = |player| -> Vec<Entity> {
        let bodies = replica
            .world()
            .bodies()
            .filter(|body| body.player().0 == player);
        bodies.map(|body| body.entity()).collect()
    };
    for (sequence, bytes) in (0..).zip(orders(&units(0), &units(1))) {
        caller
            .connection
            .send(&ClientMessage::Order { sequence, bytes })
            .unwrap();
    }

    let other = sandbox.start(&format!("join {invite}"));
    let (mut refused, mut relayed) = (Vec::new(), Vec::new());
    loop {
        match caller.next() {
            ServerMessage::Turn(turn) => relayed.extend(turn.entries),
            ServerMessage::Receipts(receipts) => refused.extend(
                receipts
                    .into_iter()
                    .filter_map(|receipt| Some((receipt.sequence, receipt.outcome.err()?))),
            ),
            ServerMessage::End(_) => break,
            other => panic!("the server sent {other:?}"),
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

fn recorded(replay: &str) -> Vec<Entry> {
    let file = fs::read(replay).unwrap();
    let mut reader = Reader::open(&file[..]).unwrap();
    let mut entries = Vec::new();
    while let Some(Record::Turn(turn)) = reader.next_record().unwrap() {
        entries.extend(turn.entries);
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
        let (cut, padded) = (good[..good.len() - 1].to_vec(), [&good[..], &[0]].concat());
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

    let newer = answer(|hello| {
        ClientMessage::Hello(Hello {
            protocol: 2,
            ..hello
        })
    });
    assert_eq!(newer, Dismissal::Protocol(PROTOCOL_VERSION));
    let oversized = answer(|mut hello| {
        hello.rules.game = "x".repeat(HELLO_BYTES);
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

    let _silent = Caller::connect(&invite);
    assert_eq!(
        sandbox.run(&format!("join {invite}")).summary(0)["player"],
        0
    );
    assert_eq!(server.wait().summary(0)["ticks"], 2);
}

#[cfg(unix)]
#[test]
fn a_client_that_floods_and_never_reads_is_dropped_while_the_other_plays_on() {
    let sandbox = Sandbox::new();
    let (server, invite) = sandbox.serve("duel");
    let mut caller = Caller::connect(&invite);
    caller.ask(&ClientMessage::Hello(caller.hello.clone()));
    let mut other = sandbox.start(&format!("join {invite} --bot wander --hashes h"));
    other.wait_for_event("joined");

    // Each is answered by a refusal, and those pile up until the server has no more room.
    let mut orders = (0..).map(|sequence| ClientMessage::Order {
        sequence,
        bytes: vec![0xff; 4],
    });
    support::wait_for("the flood to be cut off", || {
        orders
            .by_ref()
            .take(5000)
            .for_each(|order| caller.connection.send(&order).unwrap());
        server.log().contains("fell too far behind").then_some(())
    });
    let dropped_at = sandbox.hashes("h").len();
    support::wait_for("more ticks", || {
        (sandbox.hashes("h").len() > dropped_at + 10).then_some(())
    });

    server.signal("TERM");
    let summary = server.wait().summary(0);
    assert_eq!(other.wait().summary(0)["hash"], summary["hash"]);
    assert_eq!(summary["seats"][1]["agreed"], summary["ticks"]);
}

#[test]
fn a_server_that_is_dropped_tells_its_clients_why() {
    let (sandbox, network) = (Sandbox::new(), tokio::runtime::Runtime::new().unwrap());
    let setup = Setup::new(Map::open(8, 8, Fx::ONE).unwrap());
    let runtime = Runtime::new(1, Kernel::Auto, Tuning::default()).unwrap();
    let world = World::new(&phalanx_game::standard(), setup.into(), &runtime).unwrap();
    let settings = ServerSettings::new("127.0.0.1:0".parse().unwrap(), sandbox.path("data"));
    let mut server = Server::open(network.handle(), world, &settings).unwrap();
    let mut caller = Caller::connect(&server.invite().to_string());
    caller
        .connection
        .send(&ClientMessage::Hello(caller.hello.clone()))
        .unwrap();
    assert!(matches!(server.poll(PATIENCE), Ok(Some(Event::Joined(_)))));
    assert!(matches!(caller.next(), ServerMessage::Welcome(_)));

    drop(server);
    drop(network);
    let error = caller.connection.receive(PATIENCE).unwrap_err();
    assert!(error.to_string().contains("shutting down"), "{error}");
}
