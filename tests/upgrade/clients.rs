//! What becomes of the clients of the old build.

use std::fs::File;
use std::io::BufReader;
use std::net::TcpStream;
use std::path::Path;

use phalanx::{Catalogue, Scenario};
use phalanx_client::{Client, ClientError, ClientSettings, Event};
use phalanx_game::orders::Move;
use phalanx_protocol::{
    ClientMessage, Dismissal, Encoding, Entry, Hello, Mode, Resume, Rules, ServerMessage,
};
use phalanx_replay::{Reader, Record};
use phalanx_server::{Command, MatchSettings, NewMatch};
use phalanx_sim::{Entity, PlayerId, Tick, Vec2};
use phalanx_testkit::{PATIENCE, patched_game, wait_for, wait_until};
use serde_json::Value;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::server::{Server, id_of, poll, release_files, release_rules};

/// A WebSocket on which a test speaks as a client of another build would.
struct Socket(WebSocket<TcpStream>);

impl Socket {
    fn open(server: &Server, query: &str) -> Self {
        let address = server.host.web_server().unwrap().address();
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let url = format!("ws://{address}/ws{query}");
        Self(tungstenite::client(url, stream).unwrap().0)
    }

    /// Comes back as the release's client of this seat of the killed match.
    fn returning(server: &Server, player: u16, mode: Mode) -> Self {
        let notes = &release_files("killed")[Path::new("notes")];
        let mut notes = serde_json::Deserializer::from_slice(notes).into_iter::<Value>();
        let note = notes.find_map(|note| note.ok().filter(|note| note["seat"][0] == player));
        let login = serde_json::from_value(note.unwrap()["seat"][1]["holder"]["login"].take());
        let token = server.seat_invites("killed")[usize::from(player)].token;
        let mut hello = Hello::new(mode, token, login.unwrap());
        hello.rules = Some(release_rules());
        hello.resume = Some(Resume {
            player: Some(PlayerId(player)),
            tenure: 1,
            held: None,
        });
        let mut socket = Self::open(server, "");
        socket.say(&ClientMessage::Hello(hello));
        socket
    }

    fn say(&mut self, message: &ClientMessage) {
        let payload = Encoding::Bincode.encode_client(message).unwrap();
        self.0.send(Message::binary(payload)).unwrap();
    }

    /// Passes over messages until `pick` takes one.
    fn hear<T>(&mut self, mut pick: impl FnMut(ServerMessage) -> Option<T>) -> T {
        wait_for("a message", || match self.0.read().unwrap() {
            Message::Binary(payload) => pick(ServerMessage::decode(&payload).unwrap()),
            _ => None,
        })
    }
}

/// The tick, the number and the bytes of each order of seat 0 in a journal.
fn orders_in(journal: &Path) -> Vec<(Tick, u32, Vec<u8>)> {
    let mut reader = Reader::open(BufReader::new(File::open(journal).unwrap())).unwrap();
    let mut orders = Vec::new();
    while let Some(record) = reader.next_record().unwrap() {
        let Record::Turn(turn) = record else { continue };
        for entry in turn.entries {
            if let Entry::Order {
                player: PlayerId(0),
                sequence,
                bytes,
            } = entry
            {
                orders.push((turn.tick, sequence, bytes));
            }
        }
    }
    orders
}

/// A server of today's standard game, with a duel against its bot.
fn duel() -> (Server, phalanx_protocol::Invite) {
    let server = Server::on(tempfile::tempdir().unwrap(), phalanx_game::standard());
    let scenario = Scenario::load("duel".as_ref(), &server.game, &Catalogue::standard());
    let mut settings = MatchSettings::default();
    settings.bots.insert(1, "wander".to_owned());
    let request = NewMatch::new(scenario.unwrap().setup, settings, "duel");
    let id = server.host.create(request).unwrap().id;
    let invite = server.host.invites(id).unwrap().seats[0].clone();
    (server, invite.unwrap())
}

#[test]
fn the_releases_replica_is_told_the_rules_that_it_lacks() {
    let server = Server::on_release_folder(patched_game());
    let answer = Socket::returning(&server, 1, Mode::Replica).hear(Some);
    let dismissal = Dismissal::Rules(Rules::of(&server.game));
    assert_eq!(answer, ServerMessage::Dismissed(dismissal));
}

#[test]
fn the_releases_thin_client_gets_its_receipts_and_its_orders_keep_their_meaning() {
    let server = Server::on_release_folder(patched_game());
    let journal = server.show("killed").replay;
    let before = orders_in(&journal);
    let (last_tick, last_sequence, _) = *before.last().unwrap();
    let mut socket = Socket::returning(&server, 0, Mode::Thin);
    let receipts = |message| match message {
        ServerMessage::Receipts(receipts) => Some(receipts),
        _ => None,
    };
    let last = socket.hear(receipts).pop().unwrap();
    assert_eq!(
        (last.sequence, last.outcome),
        (last_sequence, Ok(last_tick))
    );

    let view = socket.hear(|message| match message {
        ServerMessage::View(view) => Some(view),
        _ => None,
    });
    let own = view.units.iter().filter(|unit| unit.player == PlayerId(0));
    let units = own.filter_map(|unit| Entity::from_id(unit.id.into()));
    let mut bytes = phalanx_game::standard().order(units, &Move::to(Vec2::int(30, 30)));
    // The release's order ends before the formation, `together`, and the two parts of the span.
    assert_eq!(bytes.split_off(bytes.len() - 4), [0; 4]);
    for sequence in [last_sequence, last_sequence + 1] {
        let bytes = bytes.clone();
        socket.say(&ClientMessage::Order { sequence, bytes });
    }
    server
        .host
        .command(id_of("killed"), Command::Resume)
        .unwrap();
    let receipt = socket.hear(receipts).remove(0);
    let [(tick, sequence, bytes)] = &orders_in(&journal)[before.len()..] else {
        panic!("not exactly one order was in a turn");
    };
    assert_eq!((receipt.sequence, receipt.outcome), (*sequence, Ok(*tick)));
    assert_eq!(*sequence, last_sequence + 1);
    assert_eq!(server.game.order_name(bytes), Ok("Move"));
}

#[test]
fn a_thin_client_comes_back_by_itself_and_its_bot_plays_on() {
    let (server, invite) = duel();
    let id = invite.token.match_id;
    let mut settings = ClientSettings::default();
    settings.thin.bot = Some("wander".to_owned());
    let game = server.game.clone();
    let mut client =
        Client::join_thin(server.tokio.handle(), &invite, Some(&game), &settings).unwrap();
    let mut await_order_after = |tick| {
        wait_for("an order to apply", || {
            let events = poll(&mut client);
            let mut receipts = events.iter().flat_map(Event::receipts);
            receipts.find_map(|it| it.outcome.clone().ok().filter(|&at| at > tick))
        })
    };
    await_order_after(Tick(0));

    let server = server.restart_as(patched_game());
    let info = server.host.show(id).unwrap();
    let tick = await_order_after(info.status.unwrap().tick);
    let orders = orders_in(&info.replay);
    let (.., bytes) = orders.iter().find(|(at, ..)| *at == tick).unwrap();
    assert_eq!(server.game.order_name(bytes), Ok("Move"));
    assert!(orders.is_sorted_by(|one, next| one.1 < next.1));
}

#[test]
fn a_replica_that_comes_back_by_itself_gives_up_with_the_reason() {
    let (server, invite) = duel();
    let mut client = server.join(&invite);
    wait_until("a tick", || {
        let events = poll(&mut client);
        events.iter().any(|event| matches!(event, Event::Tick(_)))
    });
    let server = server.restart_as(patched_game());
    let error = wait_for("the refusal", || client.poll(PATIENCE).err());
    let ClientError::Dismissed(dismissal) = error else {
        panic!("{error}");
    };
    assert_eq!(dismissal, Dismissal::Rules(Rules::of(&server.game)));
}

#[test]
fn the_page_of_a_match_that_finished_before_the_upgrade_gets_its_result() {
    let (server, invite) = duel();
    let id = invite.token.match_id;
    for command in [Command::Start, Command::End] {
        server.host.command(id, command).unwrap();
    }
    server.await_close(id);
    let server = server.restart_as(patched_game());
    let hello = Hello::new(Mode::Thin, invite.token, phalanx_protocol::Secret([1; 16]));
    let hello = serde_json::to_string(&ClientMessage::Hello(hello)).unwrap();
    let Socket(mut socket) = Socket::open(&server, "?result");
    socket.send(Message::text(hello)).unwrap();
    let answer = wait_for("the result", || socket.read().ok().filter(Message::is_text));
    let answer: Value = serde_json::from_slice(&answer.into_data()).unwrap();
    assert_eq!(answer["PostGame"]["end"]["reason"], "Stopped");
}
