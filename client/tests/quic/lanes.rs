//! Which way each message takes, and what waits for a caller that is busy.

use std::sync::mpsc;
use std::time::Duration;

use phalanx_protocol::limits::CHUNK_BYTES;
use phalanx_protocol::{ClientMessage, Dismissal, Lane, ServerMessage};
use tokio::time::{sleep, timeout};

use super::*;

/// Only ends a test that hangs.
const PATIENCE: Duration = Duration::from_secs(120);

/// Both ends of a connection on which the client has said something.
struct Ends {
    client: Connection,
    server: quinn::Connection,
    main: (quinn::SendStream, quinn::RecvStream),
    tokio: Runtime,
}

impl Ends {
    fn new() -> Self {
        let tokio = Runtime::new().unwrap();
        let key = KeyPair::generate().unwrap();
        let (sender, accepted) = mpsc::channel();
        let invite = serve(&tokio, mock(&key, &key, ALPN), &key, move |server| {
            let sender = sender.clone();
            async move {
                if let Ok(main) = server.accept_bi().await {
                    sender.send((server, main)).unwrap();
                }
            }
        });
        let mut client = Connection::open(tokio.handle(), &invite, true).unwrap();
        client.send(&ClientMessage::Leave).unwrap();
        let (server, main) = accepted.recv_timeout(PATIENCE).unwrap();
        Self {
            client,
            server,
            main,
            tokio,
        }
    }

    fn pass(&mut self, lane: Lane, message: &ServerMessage) -> Result<ServerMessage, ClientError> {
        let frame = message.to_frame().unwrap();
        self.tokio.block_on(async {
            match lane {
                Lane::Main => self.main.0.write_all(&frame).await.unwrap(),
                Lane::Bulk => {
                    let mut bulk = self.server.open_uni().await.unwrap();
                    bulk.write_all(&frame).await.unwrap();
                }
                Lane::Datagram => {
                    let datagram = message.to_datagram().unwrap().into();
                    self.server.send_datagram(datagram).unwrap();
                }
            }
        });
        self.client.receive(PATIENCE).map(Option::unwrap)
    }
}

fn chunk(bytes: usize) -> ServerMessage {
    ServerMessage::Chunk {
        round: 1,
        bytes: vec![7; bytes],
    }
}

#[test]
fn a_message_is_taken_on_its_own_lane_and_on_no_other() {
    for message in [
        ServerMessage::Receipts(Vec::new()),
        chunk(1),
        ServerMessage::Recent(Vec::new()),
    ] {
        for lane in [Lane::Main, Lane::Bulk, Lane::Datagram] {
            match Ends::new().pass(lane, &message) {
                Ok(received) => assert!(received == message && lane == message.lane()),
                Err(ClientError::Violation(_)) => assert_ne!(lane, message.lane()),
                Err(other) => panic!("{other}"),
            }
        }
    }
}

#[test]
fn an_upload_goes_by_a_stream_of_its_own() {
    let mut ends = Ends::new();
    let upload = ClientMessage::Upload {
        round: 1,
        last: true,
        bytes: vec![1, 2],
    };
    ends.client.send(&upload).unwrap();
    let expected = upload.to_frame().unwrap();
    let mut received = vec![0; expected.len()];
    let reading = async {
        let mut bulk = ends.server.accept_uni().await.unwrap();
        bulk.read_exact(&mut received).await.unwrap();
    };
    ends.tokio
        .block_on(async { timeout(PATIENCE, reading).await })
        .unwrap();
    assert_eq!(received, expected);
}

#[test]
fn the_last_messages_come_before_the_end_of_the_connection() {
    let mut ends = Ends::new();
    let last = ServerMessage::Dismissed(Dismissal::Kicked);
    ends.tokio.block_on(async {
        ends.main
            .0
            .write_all(&last.to_frame().unwrap())
            .await
            .unwrap();
        ends.main.0.finish().unwrap();
        ends.main.0.stopped().await.unwrap();
        ends.server.close(0_u32.into(), b"");
    });
    assert_eq!(ends.client.receive(PATIENCE).unwrap(), Some(last));
    assert!(matches!(
        ends.client.receive(PATIENCE),
        Err(ClientError::Lost(_))
    ));
}

/// Waits for two pings, which a client sends only on an idle connection, to keep it open.
async fn keep_alives(server: &quinn::Connection) {
    let pings = || server.stats().frame_rx.ping;
    let before = pings();
    let waiting = async {
        while pings() < before + 2 {
            sleep(Duration::from_millis(5)).await;
        }
    };
    timeout(PATIENCE, waiting).await.unwrap();
}

#[test]
fn a_busy_caller_is_sent_a_bounded_amount_and_keeps_its_connection() {
    let mut ends = Ends::new();
    let piece = chunk(CHUNK_BYTES);
    let mut pieces = 0;
    let frame = piece.to_frame().unwrap();
    let _bulk = ends.tokio.block_on(async {
        let mut bulk = ends.server.open_uni().await.unwrap();
        loop {
            tokio::select! {
                written = bulk.write_all(&frame) => written.unwrap(),
                () = keep_alives(&ends.server) => return bulk,
            }
            pieces += 1;
            assert!(pieces * CHUNK_BYTES < 8 << 20);
        }
    });
    for _ in 0..pieces {
        assert_eq!(
            ends.client.receive(PATIENCE).unwrap().as_ref(),
            Some(&piece)
        );
    }
    let later = ServerMessage::Receipts(Vec::new());
    assert_eq!(ends.pass(Lane::Main, &later).unwrap(), later);
}
