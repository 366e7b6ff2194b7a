//! Reads a client's streams for its match, no faster than the limits and the match allow.

use std::future::pending;
use std::time::{Duration, Instant};

use phalanx_protocol::limits::CLIENT_FRAME_BYTES;
use phalanx_protocol::{ClientMessage, Dismissal, FrameReader, Lane};
use quinn::{Connection, RecvStream};
use tokio::time::sleep;

use super::budget::{Budget, Room};
use super::limits::{
    BULK_BYTES_PER_SECOND, INBOX_BYTES, INBOX_MESSAGES, MAIN_BYTES_PER_SECOND, MESSAGES_PER_SECOND,
    READ_BURST,
};
use super::pace::Pace;
use super::{Inbox, Outbox};
use crate::ClientId;

/// A stream that is over its rate rests this long at least, so it wakes its match seldom.
const LEAST_REST: Duration = Duration::from_millis(30);
/// How long what had arrived is still read after a connection's end. A flood's rest is dropped.
const LAST_WORDS_TIME: Duration = Duration::from_secs(2);

/// Something from a client, for its match. It counts against the client's budget until dropped.
pub(crate) struct Arrival {
    pub(crate) client: ClientId,
    pub(crate) content: Content,
    _room: Option<Room>,
}

pub(crate) enum Content {
    /// Comes before all else from a client. Its hello is next.
    Opened(Outbox),
    Message(ClientMessage),
    /// The client has broken the protocol. Nothing comes after this.
    Fault(Dismissal),
    /// Nor after this.
    Gone,
}

/// The way from one client to its match.
pub(super) struct Feed {
    pub(super) client: ClientId,
    pub(super) inbox: Inbox,
}

impl Feed {
    /// Returns whether the match is still there.
    pub(super) fn deliver(&self, content: Content, room: Option<Room>) -> bool {
        (self.inbox)(Arrival {
            client: self.client,
            content,
            _room: room,
        })
    }

    /// Forwards both streams until the main one ends or either is at fault, and then says which.
    pub(super) async fn forward(&self, connection: &Connection, main: Reader) {
        let bulk = async {
            if let Ok(stream) = connection.accept_uni().await {
                let reader = Reader::new(stream, Lane::Bulk);
                self.forward_stream(reader, BULK_BYTES_PER_SECOND).await?;
            }
            pending().await
        };
        let ended = tokio::select! {
            ended = self.forward_stream(main, MAIN_BYTES_PER_SECOND) => ended,
            ended = bulk => ended,
            () = async { connection.closed().await; sleep(LAST_WORDS_TIME).await } => Ok(()),
        };
        self.deliver(ended.map_or_else(Content::Fault, |()| Content::Gone), None);
    }

    async fn forward_stream(&self, mut reader: Reader, byte_rate: u32) -> Result<(), Dismissal> {
        let budget = Budget::new(INBOX_MESSAGES, INBOX_BYTES);
        let mut pace = Pace::new(Instant::now(), READ_BURST);
        let second = Duration::from_secs(1);
        while let Some((message, bytes)) = reader.next(CLIENT_FRAME_BYTES).await? {
            let cost = (second / MESSAGES_PER_SECOND).max(second * bytes as u32 / byte_rate);
            let rest = pace.spend(Instant::now(), cost);
            if !rest.is_zero() {
                sleep(rest.max(LEAST_REST)).await;
            }
            let room = budget.reserve(bytes).await;
            if !self.deliver(Content::Message(message), Some(room)) {
                break;
            }
        }
        Ok(())
    }
}

/// Cuts one stream into messages.
pub(super) struct Reader {
    stream: RecvStream,
    lane: Lane,
    frames: FrameReader,
}

impl Reader {
    pub(super) fn new(stream: RecvStream, lane: Lane) -> Self {
        Self {
            stream,
            lane,
            frames: FrameReader::default(),
        }
    }

    /// The next message and its size, or `None` once the stream or the connection has ended.
    pub(super) async fn next(
        &mut self,
        limit: usize,
    ) -> Result<Option<(ClientMessage, usize)>, Dismissal> {
        loop {
            if let Some(payload) = self.frames.next_frame(limit)? {
                let message = ClientMessage::decode(payload)?;
                if message.lane() != self.lane {
                    return Err(Dismissal::violation("a message came on the wrong stream"));
                }
                return Ok(Some((message, payload.len())));
            }
            match self.stream.read_chunk(limit, true).await {
                Ok(Some(chunk)) => self.frames.push(&chunk.bytes),
                Ok(None) | Err(_) => return Ok(None),
            }
        }
    }
}
