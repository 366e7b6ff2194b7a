//! Which way each message takes, and what holds up what.

use phalanx_protocol::limits::{CHUNK_BYTES, CLIENT_FRAME_BYTES};

use super::*;

fn upload() -> ClientMessage {
    ClientMessage::Upload {
        round: 1,
        last: true,
        bytes: vec![1, 2, 3],
    }
}

pub(super) fn chunk() -> ServerMessage {
    ServerMessage::Chunk {
        round: 1,
        bytes: vec![9; CHUNK_BYTES],
    }
}

async fn say_on_bulk(caller: &Caller, message: &ClientMessage) {
    let mut stream = caller.connection.open_uni().await.unwrap();
    stream
        .write_all(&message.to_frame().unwrap())
        .await
        .unwrap();
}

#[test]
fn a_snapshot_that_is_not_read_holds_up_neither_the_main_stream_nor_datagrams() {
    run(
        |_| {},
        async |rig| {
            let (mut caller, outbox) = rig.enter(1).await;
            let piece = encoded(&chunk());
            let pieces = (8 << 20) / CHUNK_BYTES;
            assert!((0..pieces).all(|_| outbox.send(&piece)));
            let mut bulk = Frames::new(caller.connection.accept_uni().await.unwrap());
            until(|| caller.connection.stats().udp_rx.bytes > 1 << 20).await;

            let main = ServerMessage::Receipts(Vec::new());
            let recent = ServerMessage::Recent(Vec::new());
            assert!(outbox.send(&encoded(&main)));
            assert_eq!(caller.main.next().await, Some(main));
            let datagram = loop {
                assert!(outbox.send(&encoded(&recent)));
                let arrival = caller.connection.read_datagram();
                if let Ok(datagram) =
                    tokio::time::timeout(Duration::from_millis(100), arrival).await
                {
                    break datagram.unwrap();
                }
            };
            assert_eq!(ServerMessage::decode(&datagram), Ok(recent));
            for _ in 0..pieces {
                assert_eq!(bulk.next().await, Some(chunk()));
            }
        },
    );
}

#[test]
fn an_upload_comes_by_the_bulk_stream_whose_end_ends_nothing() {
    run(
        |_| {},
        async |rig| {
            let (mut caller, _outbox) = rig.enter(1).await;
            say_on_bulk(&caller, &upload()).await;
            assert_eq!(rig.message().await, upload());
            caller.say(&ClientMessage::Leave).await;
            assert_eq!(rig.message().await, ClientMessage::Leave);
        },
    );
}

#[test]
fn a_message_on_the_wrong_stream_is_a_fault() {
    run(
        |_| {},
        async |rig| {
            let (mut first, _outbox) = rig.enter(1).await;
            first.say(&upload()).await;
            assert!(rig.fault().await.contains("wrong stream"));
            let (second, _outbox) = rig.enter(1).await;
            say_on_bulk(&second, &order(0, 1)).await;
            assert!(rig.fault().await.contains("wrong stream"));
        },
    );
}

#[test]
fn a_client_is_offered_no_datagrams() {
    run(
        |_| {},
        async |rig| {
            let (caller, _outbox) = rig.enter(1).await;
            assert!(caller.connection.send_datagram(vec![3].into()).is_err());
        },
    );
}

#[test]
fn a_frame_that_is_too_long_is_a_fault_before_its_payload_comes() {
    run(
        |_| {},
        async |rig| {
            let (mut caller, _outbox) = rig.enter(1).await;
            let length = CLIENT_FRAME_BYTES as u32 + 1;
            caller.send.write_all(&length.to_le_bytes()).await.unwrap();
            assert!(rig.fault().await.contains("more than the limit"));
        },
    );
}

#[test]
fn a_dropped_outbox_delivers_and_then_closes_even_if_the_client_does_not() {
    run_with_clock(
        |_| {},
        async |rig| {
            let (mut caller, outbox) = rig.enter(1).await;
            outbox.send(&encoded(&ServerMessage::Dismissed(Dismissal::Kicked)));
            drop(outbox);
            assert_eq!(caller.dismissal().await, Dismissal::Kicked);
            let closed = fast_forward(caller.connection.closed()).await;
            assert!(
                matches!(closed, ConnectionError::ApplicationClosed(_)),
                "{closed}"
            );
        },
    );
}
