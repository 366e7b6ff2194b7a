//! One client's connection: its handshake, and the frames that go each way on its one stream.

use std::sync::mpsc::Sender;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::limits::{CLIENT_FRAME_BYTES, HELLO_BYTES};
use phalanx_protocol::{ClientMessage, FrameReader, WireError};
use quinn::{Connection, ConnectionError, Incoming, RecvStream, SendStream, VarInt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};

use super::budget::{Budget, Room};
use crate::ClientId;
use crate::limits::{HANDSHAKE_TIME, INBOX_BYTES, INBOX_MESSAGES, OUTBOX_BYTES, OUTBOX_MESSAGES};

/// How long a client that the match is done with may take to read its last messages.
const LINGER: Duration = Duration::from_secs(2);

/// Something from a client, for the match.
pub(crate) struct Arrival {
    pub(crate) client: ClientId,
    pub(crate) content: Content,
    _room: Option<Room>,
}

pub(crate) enum Content {
    /// Comes before all else from a client.
    Opened(Outbox),
    Message(ClientMessage),
    /// Nothing comes after this.
    Unreadable(WireError),
    /// Nor after this.
    Gone,
}

/// The way to one client. Dropping it closes the connection once what was sent has been read.
pub(crate) struct Outbox {
    frames: mpsc::UnboundedSender<(Bytes, Room)>,
    budget: Budget,
    _in_use: oneshot::Sender<()>,
}

impl Outbox {
    /// Queues `frame` without ever waiting. Returns `false` if there is no room for it.
    pub(crate) fn send(&self, frame: Bytes) -> bool {
        let Some(room) = self.budget.try_reserve(frame.len()) else {
            return false;
        };
        // A lost connection is reported by its reader.
        let _ = self.frames.send((frame, room));
        true
    }
}

/// Runs a connection from its first packet to its close.
pub(super) async fn serve(incoming: Incoming, client: ClientId, inbox: Sender<Arrival>) {
    let address = incoming.remote_address();
    let (connection, send, reader, first) = match timeout(HANDSHAKE_TIME, open(incoming)).await {
        Ok(Ok(opened)) => opened,
        Ok(Err(error)) => return tracing::debug!(%address, %error, "a handshake failed"),
        Err(_) => return tracing::debug!(%address, "a handshake took too long"),
    };
    tracing::debug!(%address, client = client.0, "connected");

    let (frames, queue) = mpsc::unbounded_channel();
    let (in_use, released) = oneshot::channel();
    let budget = Budget::new(OUTBOX_MESSAGES, OUTBOX_BYTES);
    let content = Content::Opened(Outbox {
        frames,
        budget,
        _in_use: in_use,
    });
    if inbox
        .send(Arrival {
            client,
            content,
            _room: None,
        })
        .is_err()
    {
        return;
    }
    let writing = async {
        tokio::select! {
            () = write(&connection, send, queue) => {}
            () = async { let _ = released.await; sleep(LINGER).await } => {}
        }
        connection.close(VarInt::from_u32(0), b"");
    };
    // The reader runs to its own end, so that what a client said before it went still counts.
    tokio::join!(writing, reader.forward(first, client, &inbox));
}

/// Until its first frame is here, a connection costs the match nothing.
async fn open(
    incoming: Incoming,
) -> Result<(Connection, SendStream, Reader, (Content, usize)), ConnectionError> {
    let connection = incoming.await?;
    let (send, stream) = connection.accept_bi().await?;
    let mut reader = Reader {
        stream,
        frames: FrameReader::default(),
    };
    let first = reader.next(HELLO_BYTES).await;
    Ok((connection, send, reader, first))
}

async fn write(
    connection: &Connection,
    mut stream: SendStream,
    mut queue: mpsc::UnboundedReceiver<(Bytes, Room)>,
) {
    while let Some((frame, _room)) = queue.recv().await {
        if stream.write_chunk(frame).await.is_err() {
            return;
        }
    }
    // Closing would drop what is still on its way. The client closes when it has read it all.
    if stream.finish().is_ok() {
        connection.closed().await;
    }
}

struct Reader {
    stream: RecvStream,
    frames: FrameReader,
}

impl Reader {
    async fn forward(mut self, first: (Content, usize), client: ClientId, inbox: &Sender<Arrival>) {
        let budget = Budget::new(INBOX_MESSAGES, INBOX_BYTES);
        let (mut content, mut bytes) = first;
        loop {
            let is_last = !matches!(content, Content::Message(_));
            let room = budget.reserve(bytes).await;
            if inbox
                .send(Arrival {
                    client,
                    content,
                    _room: Some(room),
                })
                .is_err()
                || is_last
            {
                return;
            }
            (content, bytes) = self.next(CLIENT_FRAME_BYTES).await;
        }
    }

    /// What comes next on the stream, and its size.
    async fn next(&mut self, limit: usize) -> (Content, usize) {
        loop {
            match self.frames.next_frame(limit) {
                Ok(Some(payload)) => {
                    let decoded = ClientMessage::decode(payload);
                    let content = decoded.map_or_else(Content::Unreadable, Content::Message);
                    return (content, payload.len());
                }
                Ok(None) => match self.stream.read_chunk(limit, true).await {
                    Ok(Some(chunk)) => self.frames.push(&chunk.bytes),
                    Ok(None) | Err(_) => return (Content::Gone, 0),
                },
                Err(error) => return (Content::Unreadable(error), 0),
            }
        }
    }
}
