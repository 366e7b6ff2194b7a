//! Each limit of the gateway holds for a WebSocket, and counts it together with QUIC.

use std::time::Instant;

use phalanx_client::Connection;
use phalanx_protocol::limits::{CLIENT_FRAME_BYTES, HELLO_BYTES};
use phalanx_protocol::{
    ClientMessage, Dismissal, Encoding, Invite, MatchId, Mode, Secret, ServerMessage,
};
use phalanx_server::limits::MAIN_BYTES_PER_SECOND;
use serde_json::json;
use tokio::runtime::Runtime;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use crate::caller::{Caller, Headers, hello};
use crate::modes::READY;
use crate::quic;
use crate::server::Server;
use phalanx_testkit::{PATIENCE, wait_until};

const SEEN: &str = r#"{"Seen":{}}"#;

fn padded(text: &str, bytes: usize) -> String {
    text.to_owned() + &" ".repeat(bytes - text.len())
}

/// A message, and so many of it that no test would live to see them read at the usual rate.
pub fn beyond_patience() -> (String, u64) {
    let message = padded(SEEN, MAIN_BYTES_PER_SECOND as usize);
    (message, 2 * PATIENCE.as_secs())
}

fn greet_by_quic(server: &Server, network: &Runtime) -> (Connection, ServerMessage) {
    let invite: Invite = server.said("invite").parse().unwrap();
    let mut connection = Connection::open(network.handle(), &invite, true).unwrap();
    let hello = hello(server.said("spectator_link"), Mode::Watch);
    connection.send(&ClientMessage::Hello(hello)).unwrap();
    let answer = connection.receive(PATIENCE).unwrap().unwrap();
    (connection, answer)
}

fn watch(server: &Server, headers: Headers) -> Result<Caller, Dismissal> {
    let mut caller = Caller::dial(server, headers).unwrap();
    caller
        .greet(server.said("spectator_link"), Mode::Watch)
        .map(|()| caller)
}

/// Sends a request that is denied, and returns once all before it has been read.
fn catch_up(caller: &mut Caller) {
    caller.send(r#"{"Request":"Resume"}"#);
    caller.hear_until(|message| matches!(message, ServerMessage::Denied(_)).then_some(()));
}

#[test]
fn connections_of_both_transports_count_together() {
    for (flag, name) in [
        ("--connections", "connections"),
        ("--connections-per-address", "connections_per_address"),
    ] {
        let server = Server::start(&format!("{flag} 1"));
        let network = Runtime::new().unwrap();
        let (first, welcome) = greet_by_quic(&server, &network);
        assert!(matches!(welcome, ServerMessage::Welcome(_)));
        assert!(matches!(watch(&server, &[]), Err(Dismissal::Busy(_))));
        server.wait_for_refusal(name);

        first.close();
        server.wait_for_connections(0);
        let _second = watch(&server, &[]).unwrap();
        let (_, refusal) = greet_by_quic(&server, &network);
        assert!(matches!(
            refusal,
            ServerMessage::Dismissed(Dismissal::Busy(_))
        ));
    }
}

#[test]
fn handshakes_of_both_transports_count_together() {
    let (server, tls) = Server::with_known_key("--handshakes 1 --handshake-time 1h");
    let mut silent = Caller::dial(&server, &[]).unwrap();
    let network = Runtime::new().unwrap();
    let by_quic = || network.block_on(quic::connect(&server, tls.clone()));
    assert_eq!(Caller::dial(&server, &[]).err(), Some(503));
    assert!(by_quic().is_err());
    silent.greet(server.said("link"), Mode::Thin).unwrap();

    let _silent = by_quic().unwrap();
    assert_eq!(Caller::dial(&server, &[]).err(), Some(503));
    server.wait_for_refusal("handshakes");
}

#[test]
fn an_address_that_keeps_dialling_is_refused() {
    let server = Server::start("--handshakes-per-second 1");
    let refusal = (0..1000).find_map(|_| Caller::dial(&server, &[]).err());
    assert_eq!(refusal, Some(503));
    server.wait_for_refusal("handshake_rate");
}

#[test]
fn a_socket_without_a_hello_is_closed_with_the_reason() {
    let server = Server::start("--handshake-time 200ms");
    let closed = Caller::dial(&server, &[]).unwrap().payload();
    assert!(closed.unwrap_err().contains("no hello"));
    server.wait_for_refusal("handshake_time");
}

#[test]
fn a_bad_hello_is_dismissed_in_its_own_encoding() {
    let server = Server::start("");
    let good = hello(server.said("spectator_link"), Mode::Watch);
    for encoding in [Encoding::Json, Encoding::Bincode] {
        let changed = |change: fn(&mut phalanx_protocol::Hello)| {
            let mut hello = good.clone();
            change(&mut hello);
            encoding
                .encode_client(&ClientMessage::Hello(hello))
                .unwrap()
        };
        let long = |bytes| [changed(|_| {}), vec![b' '; bytes]].concat();
        for (payload, told) in [
            (changed(|it| it.protocol += 1), "protocol version"),
            (
                changed(|it| it.token.match_id = MatchId(1)),
                "not on this server",
            ),
            (changed(|it| it.token.secret = Secret([0; 16])), "not valid"),
            (encoding.encode_client(&READY).unwrap(), "must be a hello"),
            (b"hello".to_vec(), "broke the protocol"),
            (long(HELLO_BYTES), "limit of 1024 bytes"),
            (long(CLIENT_FRAME_BYTES / 2), "limit of 1024 bytes"),
            (long(2 * CLIENT_FRAME_BYTES), "limit of 1024 bytes"),
        ] {
            let mut caller = Caller::dial(&server, &[]).unwrap();
            caller.encoding = encoding;
            caller.send(payload);
            let dismissal = caller.dismissal().to_string();
            assert!(dismissal.contains(told), "{encoding:?}: {dismissal}");
        }
    }
    server.wait_for_refusal("no_match");
}

#[test]
fn a_message_may_fill_a_frame_and_no_more() {
    let server = Server::start("");
    let mut caller = Caller::dial(&server, &[]).unwrap();
    let greeting = json!(ClientMessage::Hello(hello(server.said("link"), Mode::Thin)));
    caller.send(padded(&greeting.to_string(), HELLO_BYTES));
    caller.send(padded(SEEN, CLIENT_FRAME_BYTES));
    catch_up(&mut caller);
    caller.send(padded(SEEN, CLIENT_FRAME_BYTES + 1));
    assert!(
        caller
            .dismissal()
            .to_string()
            .contains("more than the limit")
    );
}

#[test]
fn a_message_of_endless_empty_fragments_is_too_long() {
    let server = Server::start("");
    let mut caller = Caller::enter(&server, "link", Mode::Thin, Encoding::Json);
    for kind in [Data::Text]
        .into_iter()
        .chain([Data::Continue].repeat(CLIENT_FRAME_BYTES / 4))
    {
        let fragment = Frame::message("", OpCode::Data(kind), false);
        caller.socket.write(Message::Frame(fragment)).unwrap();
    }
    caller.socket.flush().unwrap();
    assert!(
        caller
            .dismissal()
            .to_string()
            .contains("more than the limit")
    );
}

#[test]
fn a_seat_of_a_stepped_match_is_read_as_fast_as_it_sends() {
    let server = Server::start("--step 15 --step-timeout 1h");
    let mut caller = Caller::enter(&server, "link", Mode::Thin, Encoding::Json);
    let began = Instant::now();
    let (message, count) = beyond_patience();
    for _ in 0..count {
        caller.send(message.clone());
        assert!(began.elapsed() < PATIENCE);
    }
    catch_up(&mut caller);
}

#[test]
fn only_a_trusted_proxy_names_the_address_that_counts() {
    let from = |address| [("X-Forwarded-For", address), ("X-Forwarded-Proto", "https")];
    let proxies = "--trusted-proxy 192.0.2.0/24 --trusted-proxy 127.0.0.1";
    let trusting = Server::start(&format!("--connections-per-address 1 {proxies}"));
    let _first = watch(&trusting, &from("198.51.100.1")).unwrap();
    let _second = watch(&trusting, &from("198.51.100.1, 198.51.100.2, 192.0.2.7")).unwrap();
    let invented = watch(&trusting, &from("198.51.100.3, 198.51.100.1"));
    assert!(matches!(invented, Err(Dismissal::Busy(_))));
    wait_until("both addresses", || {
        let addresses = trusting
            .clients()
            .into_iter()
            .map(|mut it| it["address"].take());
        addresses.eq(["198.51.100.1:0", "198.51.100.2:0"].map(|it| json!(it)))
    });

    let wary = Server::start("--connections-per-address 1 --trusted-proxy 192.0.2.0/24");
    let _first = watch(&wary, &from("198.51.100.1")).unwrap();
    assert!(matches!(
        watch(&wary, &from("198.51.100.2")),
        Err(Dismissal::Busy(_))
    ));
}
