//! The queues from a match to one client, and the task's half that empties them into QUIC.

use std::future::pending;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{Lane, ServerMessage};
use quinn::{Connection, SendStream};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::Link;
use super::budget::{Budget, Room};
use super::figures::LossMeter;
use super::limits::{OUTBOX_BYTES, OUTBOX_MESSAGE_BYTES, OUTBOX_MESSAGES};

/// How long a client that the server is done with may take to read its last messages.
const LINGER: Duration = Duration::from_secs(3);
/// How long a turn and its datagram wait for each other. One packet for both costs the server
/// half as much as two, and the client a quarter less traffic.
const PAIRING_TIME: Duration = Duration::from_millis(2);
/// The most messages that are handed to QUIC at once.
const BATCH: usize = 64;

/// A message as it goes on the wire, made once for all who get it.
#[derive(Clone)]
pub(crate) struct Encoded {
    lane: Lane,
    is_turn: bool,
    /// Empty for a datagram that is too large, which is as good as lost.
    bytes: Bytes,
}

impl Encoded {
    pub(crate) fn new(message: &ServerMessage) -> Self {
        let lane = message.lane();
        let bytes = match lane {
            Lane::Datagram => message.to_datagram().unwrap_or_default(),
            Lane::Main | Lane::Bulk => {
                (message.to_frame()).expect("the limits keep messages within a frame")
            }
        };
        Self {
            lane,
            is_turn: matches!(message, ServerMessage::Turn(_)),
            bytes: bytes.into(),
        }
    }
}

type Queued = (Encoded, Room);

/// The way to one client. Dropping it closes the connection once what was sent has been read.
pub(crate) struct Outbox {
    /// Datagrams too: while the main stream is stuck, copies of its later turns are of no use.
    main: UnboundedSender<Queued>,
    bulk: UnboundedSender<Queued>,
    budget: Budget,
    connection: Connection,
    loss: Mutex<LossMeter>,
    _in_use: oneshot::Sender<()>,
}

/// The other end of an [`Outbox`].
pub(super) struct Writer {
    main: UnboundedReceiver<Queued>,
    bulk: UnboundedReceiver<Queued>,
    released: oneshot::Receiver<()>,
}

impl Outbox {
    pub(super) fn new(connection: &Connection) -> (Self, Writer) {
        let (main, bulk, in_use) = (unbounded_channel(), unbounded_channel(), oneshot::channel());
        let outbox = Self {
            main: main.0,
            bulk: bulk.0,
            budget: Budget::new(OUTBOX_MESSAGES, OUTBOX_BYTES),
            connection: connection.clone(),
            loss: Mutex::default(),
            _in_use: in_use.0,
        };
        let writer = Writer {
            main: main.1,
            bulk: bulk.1,
            released: in_use.1,
        };
        (outbox, writer)
    }

    /// Queues `message` without ever waiting. Returns `false` if there is no room for it.
    pub(crate) fn send(&self, message: &Encoded) -> bool {
        let charge = message.bytes.len().min(OUTBOX_MESSAGE_BYTES);
        let Some(room) = self.budget.try_reserve(charge) else {
            return message.lane == Lane::Datagram;
        };
        let queue = match message.lane {
            Lane::Main | Lane::Datagram => &self.main,
            Lane::Bulk => &self.bulk,
        };
        // A lost connection is reported by its reader.
        let _ = queue.send((message.clone(), room));
        true
    }

    pub(crate) fn link(&self) -> Link {
        let mut loss = self.loss.lock().unwrap_or_else(PoisonError::into_inner);
        loss.link(&self.connection)
    }
}

impl Writer {
    /// Writes until the connection ends, or for a short while after the outbox has been dropped.
    pub(super) async fn run(self, connection: &Connection, stream: SendStream) {
        let main = async {
            write_main(connection, stream, self.main).await;
            pending().await
        };
        let bulk = async {
            write_bulk(connection, self.bulk).await;
            pending().await
        };
        // Closing would drop what is still on its way. The client closes when it has read it all.
        tokio::select! {
            biased;
            () = main => {}
            () = bulk => {}
            _ = connection.closed() => {}
            () = async { let _ = self.released.await; sleep(LINGER).await } => {}
        }
    }
}

async fn write_main(
    connection: &Connection,
    mut stream: SendStream,
    mut queue: UnboundedReceiver<Queued>,
) {
    let (mut batch, mut frames) = (Vec::new(), Vec::new());
    while queue.recv_many(&mut batch, BATCH).await > 0 {
        let is_datagram = |(message, _): &Queued| message.lane == Lane::Datagram;
        if batch.iter().any(is_datagram) != batch.iter().any(|(message, _)| message.is_turn) {
            let _ = timeout(PAIRING_TIME, queue.recv_many(&mut batch, BATCH)).await;
        }
        for (message, _) in &batch {
            if message.lane == Lane::Main {
                frames.push(message.bytes.clone());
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
        let (message, room) = next;
        stream.write_chunk(message.bytes).await.ok()?;
        drop(room);
        next = queue.recv().await?;
    }
}
