//! Each limit, and what a client that is beyond it is told.

use phalanx_protocol::limits::CHUNK_BYTES;
use quinn::TransportErrorCode;

use super::*;
use crate::limits::{
    INBOX_MESSAGES, MAIN_BYTES_PER_SECOND, MESSAGES_PER_SECOND, OUTBOX_BYTES, READ_BURST,
};

fn is_refusal(dialled: &Result<Caller, ConnectionError>) -> bool {
    matches!(dialled, Err(ConnectionError::ConnectionClosed(close))
        if close.error_code == TransportErrorCode::CONNECTION_REFUSED)
}

async fn one_too_many(rig: &mut Rig, name: &str, told: &str) {
    let (first, _outbox) = rig.enter(1).await;
    let dismissal = rig.greet(1).await.dismissal().await;
    assert!(
        dismissal.is_temporary() && dismissal.to_string().ends_with(told),
        "{dismissal}"
    );
    assert_eq!(rig.refusals(name), 1);

    first.connection.close(VarInt::from_u32(0), b"");
    assert!(matches!(rig.next().await, ClientEvent::Gone));
    until(|| rig.gateway.counters.stats().connections == 0).await;
    rig.enter(1).await;
}

#[test]
fn a_connection_beyond_the_limit_is_told_so_and_fits_once_another_has_gone() {
    run(
        |settings| settings.connections = 1,
        async |rig| {
            one_too_many(rig, "connections", "limit of 1 connections").await;
        },
    );
}

#[test]
fn a_connection_beyond_the_limit_of_its_address_is_told_so_and_fits_once_another_has_gone() {
    run(
        |settings| settings.connections_per_address = 1,
        async |rig| {
            one_too_many(rig, "connections_per_address", "from one address").await;
        },
    );
}

#[test]
fn a_handshake_beyond_the_limit_is_refused_until_another_has_said_hello() {
    for (handshakes, name) in [(1, "handshakes"), (2, "handshakes_per_address")] {
        run(
            |settings| settings.handshakes = handshakes,
            async |rig| {
                let mut silent = rig.dial().await.unwrap();
                assert!(is_refusal(&rig.dial().await));
                assert!(rig.refusals(name) > 0);
                silent.say(&hello(1)).await;
                let _opened = rig.next().await;
                rig.dial().await.unwrap();
            },
        );
    }
}

#[test]
fn an_address_that_keeps_dialling_is_refused() {
    run(
        |settings| settings.handshakes_per_second = 1,
        async |rig| {
            while !is_refusal(&rig.dial().await) {}
            assert!(rig.refusals("handshake_rate") > 0);
        },
    );
}

#[test]
fn a_connection_without_a_hello_is_closed_with_the_reason() {
    run_with_clock(
        |_| {},
        async |rig| {
            let caller = rig.dial().await.unwrap();
            until(|| rig.gateway.counters.stats().connections == 1).await;
            let closed = fast_forward(caller.connection.closed()).await;
            assert!(closed.to_string().contains("no hello"), "{closed}");
            assert_eq!(rig.refusals("handshake_time"), 1);
            assert!(rig.events.is_empty());
        },
    );
}

#[test]
fn a_first_packet_costs_no_handshake_until_its_sender_has_shown_its_address() {
    run(
        |settings| settings.handshakes = 1,
        async |rig| {
            // This carries a client's first packet to the server, and no answer back.
            let one_way = tokio::net::UdpSocket::bind(LOOPBACK).await.unwrap();
            let endpoint = client_endpoint();
            let address = one_way.local_addr().unwrap();
            let _deaf = endpoint.connect_with(rig.client.clone(), address, SERVER_NAME);
            let mut packet = [0; 2048];
            let sent = one_way.recv(&mut packet).await.unwrap();
            one_way.connect(rig.listener.address).await.unwrap();
            one_way.send(&packet[..sent]).await.unwrap();
            while one_way.recv_from(&mut packet).await.unwrap().1 != rig.listener.address {}
            rig.enter(1).await;
        },
    );
}

/// Sends half a second's orders more than a burst at once. They must all arrive in order, and none
/// before its time.
async fn flood(rig: &mut Rig, bytes: usize, each: Duration) {
    let count = 1 + (READ_BURST + Duration::from_millis(500)).div_duration_f64(each) as u32;
    let began = Instant::now();
    let (mut caller, _outbox) = rig.enter(1).await;
    let sending = async {
        for sequence in 0..count {
            caller.say(&order(sequence, bytes)).await;
        }
    };
    let receiving = async {
        for sequence in 0..count {
            assert_eq!(rig.message().await, order(sequence, bytes));
            // A slow machine only makes this truer.
            assert!(each * sequence <= began.elapsed() + READ_BURST);
        }
    };
    tokio::join!(sending, receiving);
}

#[test]
fn many_messages_are_read_slowly_and_none_is_dropped() {
    let each = Duration::from_secs(1) / MESSAGES_PER_SECOND;
    run(|_| {}, async |rig| flood(rig, 1, each).await);
}

#[test]
fn large_messages_are_read_slowly_and_none_is_dropped() {
    let bytes = MAIN_BYTES_PER_SECOND as usize / 4;
    let each = Duration::from_millis(250);
    run(|_| {}, async |rig| flood(rig, bytes, each).await);
}

#[test]
fn a_busy_match_is_handed_a_bounded_part_of_a_flood_and_still_hears_others() {
    run(
        |_| {},
        async |rig| {
            let (mut other, _outbox) = rig.enter(1).await;
            let (mut flooder, outbox) = rig.enter(1).await;
            // Its part is bounded even without the rates.
            outbox.unthrottled.set();
            for sequence in 0..1000 {
                flooder.say(&order(sequence, 1)).await;
            }
            until(|| rig.events.len() >= INBOX_MESSAGES).await;
            other.say(&ClientMessage::Leave).await;
            until(|| rig.events.len() > INBOX_MESSAGES).await;
            for sequence in 0..INBOX_MESSAGES as u32 {
                assert_eq!(rig.message().await, order(sequence, 1));
            }
            assert_eq!(rig.message().await, ClientMessage::Leave);
        },
    );
}

#[test]
fn the_rest_of_a_flood_is_not_read_once_its_connection_has_ended() {
    run_with_clock(
        |_| {},
        async |rig| {
            let (mut caller, _outbox) = rig.enter(1).await;
            // Several minutes of them.
            let flood = order(0, 0).to_frame().unwrap().repeat(140_000);
            caller.send.write_all(&flood).await.unwrap();
            until(|| rig.gateway.counters.stats().received_bytes > flood.len() as u64).await;
            caller.connection.close(VarInt::from_u32(0), b"");
            fast_forward(async { while !matches!(rig.next().await, ClientEvent::Gone) {} }).await;
        },
    );
}

#[test]
fn an_outbox_that_is_not_read_fills_up_but_a_datagram_is_never_too_much() {
    run(
        |_| {},
        async |rig| {
            let (_caller, outbox) = rig.enter(1).await;
            let piece = encoded(&lanes::chunk());
            let pieces = OUTBOX_BYTES / CHUNK_BYTES;
            let taken = (0..2 * pieces).filter(|_| outbox.send(&piece)).count();
            assert!((pieces - 1..pieces * 3 / 2).contains(&taken), "{taken}");
            let small = encoded(&ServerMessage::Receipts(Vec::new()));
            while outbox.send(&small) {}
            assert!(outbox.send(&encoded(&ServerMessage::Recent(Vec::new()))));
        },
    );
}
