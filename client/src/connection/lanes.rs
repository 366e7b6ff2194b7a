//! The tasks that read and write a connection's lanes, and their bounded queues.

use std::sync::mpsc;

use phalanx_protocol::budget::{ByteBudget, BytePermit};
use phalanx_protocol::limits::{CLIENT_FRAME_BYTES, SERVER_FRAME_BYTES};
use phalanx_protocol::{FrameReader, Lane, ServerMessage};
use quinn::{Connection, ReadError, RecvStream, SendStream};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::ClientError;

/// What waits for the caller from each stream. A larger message waits alone.
const STREAM_QUEUE_BYTES: usize = 4 << 20;
/// The datagrams that wait for the caller. Old ones are of no use, so this is a few seconds of them.
const DATAGRAM_QUEUE_BYTES: usize = 32 << 10;
/// What waits to go out on the main stream.
pub(super) const MAIN_QUEUE_BYTES: usize = 4 * CLIENT_FRAME_BYTES;
/// What waits to go out on the bulk stream: a whole upload, so that reports don't wait behind it.
pub(super) const BULK_QUEUE_BYTES: usize = 32 << 20;
/// What even the smallest message counts for, which bounds their number.
const MIN_CHARGE_BYTES: usize = 256;

/// The budget for what has been read from one stream or WebSocket, and waits for the caller.
pub(super) fn stream_budget() -> ByteBudget {
    ByteBudget::new(STREAM_QUEUE_BYTES, MIN_CHARGE_BYTES)
}

/// The frames that wait to be written to one stream.
pub(super) type Frames = UnboundedReceiver<(Vec<u8>, BytePermit)>;

/// The queue to one stream.
pub(super) struct Outgoing {
    frames: Option<UnboundedSender<(Vec<u8>, BytePermit)>>,
    budget: ByteBudget,
}

impl Outgoing {
    pub(super) fn new(bytes: usize) -> (Self, Frames) {
        let (sender, receiver) = unbounded_channel();
        let outgoing = Self {
            frames: Some(sender),
            budget: ByteBudget::new(bytes, MIN_CHARGE_BYTES),
        };
        (outgoing, receiver)
    }

    /// Whether a frame of the largest size would fit without waiting.
    pub(super) fn has_room(&self) -> bool {
        self.budget.available() >= CLIENT_FRAME_BYTES + MIN_CHARGE_BYTES
    }

    /// Blocks until the frame fits. A stream that has failed drops its queue, so this never hangs.
    pub(super) fn send(&self, tokio: &Handle, frame: Vec<u8>) {
        let permit = self
            .budget
            .try_reserve(frame.len())
            .unwrap_or_else(|| tokio.block_on(self.budget.reserve(frame.len())));
        if let Some(frames) = &self.frames {
            // A lost connection is reported by its reader.
            let _ = frames.send((frame, permit));
        }
    }

    /// Ends the stream after what is queued.
    pub(super) fn finish(&mut self) {
        self.frames = None;
    }
}

async fn write(mut stream: SendStream, mut frames: Frames) -> Option<()> {
    while let Some((frame, _permit)) = frames.recv().await {
        stream.write_chunk(frame.into()).await.ok()?;
    }
    stream.finish().ok()
}

/// Opens its stream with the first message.
async fn write_bulk(connection: Connection, mut frames: Frames) -> Option<()> {
    let (first, _) = frames.recv().await?;
    let mut stream = connection.open_uni().await.ok()?;
    stream.set_priority(-1).ok()?;
    stream.write_chunk(first.into()).await.ok()?;
    write(stream, frames).await
}

/// A message with its share of a budget, or else the end of the connection.
pub(super) type Incoming = Result<(ServerMessage, BytePermit), ClientError>;

/// The ends of a connection's queues that its tasks serve.
pub(super) struct Lanes {
    pub(super) main: Frames,
    pub(super) bulk: Frames,
    pub(super) queue: Queue,
}

/// The sending end of the queue from a connection's tasks to its caller. A caller that is gone has
/// closed the connection, which ends the tasks.
pub(super) struct Queue(pub(super) mpsc::Sender<Incoming>);

impl Queue {
    pub(super) fn push(&self, message: ServerMessage, permit: BytePermit) {
        let _ = self.0.send(Ok((message, permit)));
    }

    /// Reports why the connection is lost, or how the server broke the protocol.
    pub(super) fn end(self, ended: Result<String, ClientError>) {
        let error = ended.map_or_else(|error| error, ClientError::Lost);
        let _ = self.0.send(Err(error));
    }
}

/// Starts the tasks that carry all lanes over QUIC.
pub(super) fn start(connection: Connection, streams: (SendStream, RecvStream), lanes: Lanes) {
    let (sending, receiving) = streams;
    let queue = lanes.queue;
    tokio::spawn(write(sending, lanes.main));
    tokio::spawn(write_bulk(connection.clone(), lanes.bulk));
    tokio::spawn(async move {
        let ended = tokio::select! {
            // A turn is mostly in the same packet as its copy, which is then not needed.
            biased;
            // Only the main stream reports the end, so that its last messages come first.
            ended = read_stream(receiving, Lane::Main, &queue) => ended,
            Err(error) = read_datagrams(&connection, &queue) => Err(error),
            Err(error) = read_bulk(&connection, &queue) => Err(error),
        };
        queue.end(ended);
    });
}

async fn read_bulk(connection: &Connection, queue: &Queue) -> Result<(), ClientError> {
    if let Ok(stream) = connection.accept_uni().await {
        read_stream(stream, Lane::Bulk, queue).await?;
    }
    Ok(())
}

async fn read_datagrams(connection: &Connection, queue: &Queue) -> Result<(), ClientError> {
    let budget = ByteBudget::new(DATAGRAM_QUEUE_BYTES, MIN_CHARGE_BYTES);
    while let Ok(datagram) = connection.read_datagram().await {
        if let Some(permit) = budget.try_reserve(datagram.len()) {
            queue.push(decode(&datagram, Lane::Datagram)?, permit);
        }
    }
    Ok(())
}

/// Returns why the stream has ended.
async fn read_stream(
    mut stream: RecvStream,
    lane: Lane,
    queue: &Queue,
) -> Result<String, ClientError> {
    let budget = stream_budget();
    let mut frames = FrameReader::default();
    loop {
        while let Some(payload) = frames.next_frame(SERVER_FRAME_BYTES)? {
            let permit = budget.reserve(payload.len()).await;
            queue.push(decode(payload, lane)?, permit);
        }
        match stream.read_chunk(usize::MAX, true).await {
            Ok(Some(chunk)) => frames.push(&chunk.bytes),
            Ok(None) => return Ok("it closed the connection".to_owned()),
            Err(ReadError::ConnectionLost(cause)) => return Ok(cause.to_string()),
            Err(other) => return Ok(other.to_string()),
        }
    }
}

fn decode(payload: &[u8], lane: Lane) -> Result<ServerMessage, ClientError> {
    let message = ServerMessage::decode(payload)?;
    if message.lane() != lane {
        return Err(ClientError::violation("a message came on the wrong lane"));
    }
    Ok(message)
}
