//! Empties a client's outbox into its streams and datagrams.

use std::future::pending;
use std::time::Duration;

use phalanx_protocol::Lane;
use quinn::{Connection, SendStream};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{sleep, timeout};

use crate::gateway::{LINGER, Queued, Queues};

/// How long a turn and its datagram wait for each other. One packet for both costs the server
/// half as much as two, and the client a quarter less traffic.
const PAIRING_TIME: Duration = Duration::from_millis(2);
/// The most messages that are handed to QUIC at once.
const BATCH: usize = 64;

/// Writes until the connection ends, or for a short while after the outbox has been dropped.
pub(super) async fn write(connection: &Connection, stream: SendStream, queues: Queues) {
    let main = async {
        // An unthrottled client is in a stepped match, where pairing would delay each step.
        let pairs = || queues.takes_datagrams && !queues.unthrottled.is_set();
        write_main(connection, stream, queues.main, pairs).await;
        pending().await
    };
    let bulk = async {
        write_bulk(connection, queues.bulk).await;
        pending().await
    };
    // Closing would drop what is still on its way. The client closes when it has read it all.
    tokio::select! {
        biased;
        () = main => {}
        () = bulk => {}
        _ = connection.closed() => {}
        () = async { let _ = queues.released.await; sleep(LINGER).await } => {}
    }
}

async fn write_main(
    connection: &Connection,
    mut stream: SendStream,
    mut queue: UnboundedReceiver<Queued>,
    pairs: impl Fn() -> bool,
) {
    let mut batch = Vec::new();
    let mut frames = Vec::new();
    while queue.recv_many(&mut batch, BATCH).await > 0 {
        let is_datagram = |(message, _): &Queued| message.lane == Lane::Datagram;
        let has_turn = batch.iter().any(|(message, _)| message.is_turn);
        if pairs() && batch.iter().any(is_datagram) != has_turn {
            let _ = timeout(PAIRING_TIME, queue.recv_many(&mut batch, BATCH)).await;
        }
        for (message, _) in &batch {
            if message.lane == Lane::Main {
                frames.extend([message.bytes.clone(), message.tail.clone()]);
            } else if !message.bytes.is_empty() {
                // A client that takes no datagrams gets every turn on the stream all the same.
                let _ = connection.send_datagram(message.bytes.clone());
            }
        }
        if stream.write_all_chunks(&mut frames).await.is_err() {
            return;
        }
        frames.clear();
        batch.clear();
    }
    let _ = stream.finish();
}

async fn write_bulk(connection: &Connection, mut queue: UnboundedReceiver<Queued>) -> Option<()> {
    let mut next = queue.recv().await?;
    let mut stream = connection.open_uni().await.ok()?;
    stream.set_priority(-1).ok()?;
    loop {
        let (message, permit) = next;
        stream.write_chunk(message.bytes).await.ok()?;
        drop(permit);
        next = queue.recv().await?;
    }
}
