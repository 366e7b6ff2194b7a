//! One client's connection, from its handshake to its close: it reads the streams for the match,
//! and empties the outbox into them.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::limits::{CLIENT_FRAME_BYTES, HELLO_BYTES};
use phalanx_protocol::{Dismissal, Encoding, FrameReader, Lane};
use quinn::{Connection, Incoming, RecvStream, SendStream, VarInt};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep, timeout};

use super::meter::QuicMeter;
use super::transport::WINDOW_BYTES;
use crate::gateway::{
    ClientSlot, FINAL_READ_TIME, FirstMessage, InboundSender, LINGER, NO_HELLO, Outbox, Queued,
    Queues, Router,
};

/// How long the start of a hello that is too long is waited for, to answer in its encoding.
const PEEK_TIME: Duration = Duration::from_millis(200);

/// How long a turn and its datagram wait for each other. One packet for both costs the server
/// half as much as two, and the client a quarter less traffic.
const PAIRING_TIME: Duration = Duration::from_millis(2);
/// The most messages that are handed to QUIC at once.
const BATCH: usize = 64;

pub(super) async fn serve(incoming: Incoming, mut slot: ClientSlot, router: Arc<dyn Router>) {
    let address = slot.address;
    let began = Instant::now();
    let connection = match slot.in_handshake_time(began, incoming).await {
        Some(Ok(connection)) => connection,
        Some(Err(error)) => return tracing::debug!(%address, %error, "a handshake failed"),
        None => return,
    };
    tracing::debug!(%address, client = slot.client.0, "connected");
    let meter = QuicMeter::new(&connection);
    slot.open(meter.clone());
    // Until its first message has come, a connection costs no match anything.
    let opening = async {
        let (send, receive) = connection.accept_bi().await.ok()?;
        let mut reader = Reader::new(receive);
        let first = reader.first_message().await?;
        Some((send, reader, first))
    };
    match slot.in_handshake_time(began, opening).await {
        Some(Some((stream, reader, FirstMessage { encoding, hello }))) => {
            let (outbox, queues) = Outbox::new(meter, encoding, true);
            let writing = async {
                write(&connection, stream, queues).await;
                close(&connection);
            };
            if let Some(sender) = slot.join_match(&*router, hello, outbox) {
                connection.set_receive_window(WINDOW_BYTES.into());
                // The reader runs to its own end, so that a client's last messages still count.
                let reading = forward(&connection, reader, encoding, sender);
                tokio::join!(writing, reading);
            } else {
                writing.await;
            }
        }
        Some(None) => {}
        None => connection.close(VarInt::from_u32(0), NO_HELLO.as_bytes()),
    }
    close(&connection);
    slot.close();
}

/// Closes the connection, unless it is closed already and so has a reason to keep.
fn close(connection: &Connection) {
    if connection.close_reason().is_none() {
        connection.close(VarInt::from_u32(0), b"");
    }
}

/// Reads the frames of one of a client's streams.
struct Reader {
    stream: RecvStream,
    frames: FrameReader,
}

/// Forwards both streams until the main one ends or either is at fault, and then says which.
async fn forward(connection: &Connection, main: Reader, encoding: Encoding, sender: InboundSender) {
    let bulk = async {
        if let Ok(stream) = connection.accept_uni().await {
            let reader = Reader::new(stream);
            reader.forward(Lane::Bulk, encoding, &sender).await?;
        }
        pending().await
    };
    let outcome = tokio::select! {
        ended = main.forward(Lane::Main, encoding, &sender) => ended,
        ended = bulk => ended,
        () = async { connection.closed().await; sleep(FINAL_READ_TIME).await } => Ok(()),
    };
    sender.end(outcome);
}

impl Reader {
    fn new(stream: RecvStream) -> Self {
        Self {
            stream,
            frames: FrameReader::default(),
        }
    }

    /// The first message, or `None` if the stream or the connection ends before it.
    async fn first_message(&mut self) -> Option<FirstMessage> {
        let mut length = [0; size_of::<u32>()];
        self.stream.read_exact(&mut length).await.ok()?;
        self.frames.push(&length);
        loop {
            match self.frames.next_frame(HELLO_BYTES) {
                Ok(Some(payload)) => return Some(FirstMessage::read(payload)),
                Ok(None) => self.fill(HELLO_BYTES).await?,
                Err(too_long) => {
                    let start = timeout(PEEK_TIME, self.stream.read_chunk(HELLO_BYTES, true)).await;
                    let encoding = match start {
                        Ok(Ok(Some(chunk))) => Encoding::of_hello(&chunk.bytes),
                        _ => Encoding::default(),
                    };
                    let hello = Err(too_long.into());
                    return Some(FirstMessage { encoding, hello });
                }
            }
        }
    }

    async fn forward(
        mut self,
        lane: Lane,
        encoding: Encoding,
        sender: &InboundSender,
    ) -> Result<(), Dismissal> {
        let mut limiter = sender.limiter(lane);
        loop {
            while let Some(payload) = self.frames.next_frame(CLIENT_FRAME_BYTES)? {
                let message = encoding.decode_client(payload)?;
                if message.lane() != lane {
                    return Err(Dismissal::violation("a message came on the wrong stream"));
                }
                if !sender.send(message, limiter.reserve(payload.len()).await) {
                    return Ok(());
                }
            }
            if self.fill(CLIENT_FRAME_BYTES).await.is_none() {
                return Ok(());
            }
        }
    }

    /// Reads up to `most` bytes. Gives `None` once the stream or the connection has ended.
    async fn fill(&mut self, most: usize) -> Option<()> {
        let chunk = self.stream.read_chunk(most, true).await.ok()??;
        self.frames.push(&chunk.bytes);
        Some(())
    }
}

/// Writes until the connection ends, or for a short while after the outbox has been dropped.
async fn write(connection: &Connection, stream: SendStream, queues: Queues) {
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
