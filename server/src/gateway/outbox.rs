//! The queues from a match to one client, which that client's transport empties.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::budget::{ByteBudget, BytePermit};
use phalanx_protocol::{Encoding, Lane, ServerMessage, WireError};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::{ConnectionMeter, Unthrottled};
use crate::limits::{OUTBOX_BYTES, OUTBOX_MESSAGE_BYTES, OUTBOX_MESSAGES};

/// How long a client that the server is done with may take to read its last messages.
pub(crate) const LINGER: Duration = Duration::from_secs(3);

const LENGTH_BYTES: usize = size_of::<u32>();

/// A message as it goes on the wire, made once for all who get it in one encoding.
#[derive(Clone)]
pub(crate) struct Encoded {
    pub(crate) lane: Lane,
    pub(crate) is_turn: bool,
    /// A frame with its length, or a datagram. One that is too large is empty, and as good as lost.
    pub(crate) bytes: Bytes,
    /// The rest of a view's frame, which is the same for all who get that view. Otherwise it is empty.
    pub(crate) tail: Bytes,
}

impl Encoded {
    pub(crate) fn new(message: &ServerMessage, encoding: Encoding) -> Result<Self, WireError> {
        let lane = message.lane();
        let bytes = match lane {
            Lane::Datagram => message.to_datagram().unwrap_or_default().into(),
            Lane::Main | Lane::Bulk => frame_head(&encoding.encode_server(message)?, 0),
        };
        Ok(Self {
            lane,
            is_turn: matches!(message, ServerMessage::Turn(_)),
            bytes,
            tail: Bytes::new(),
        })
    }

    /// A message on the main lane whose payload is `head` and then `tail`. They must fit a frame.
    pub(crate) fn from_parts(head: &[u8], tail: Bytes) -> Self {
        Self {
            lane: Lane::Main,
            is_turn: false,
            bytes: frame_head(head, tail.len()),
            tail,
        }
    }

    /// The frame without its length and its tail.
    pub(crate) fn payload(&self) -> Bytes {
        self.bytes.slice(LENGTH_BYTES..)
    }
}

/// The start of a frame whose payload is `head` and then so many further bytes.
fn frame_head(head: &[u8], tail_bytes: usize) -> Bytes {
    let length = u32::try_from(head.len() + tail_bytes).expect("a frame's limit fits in 32 bits");
    [&length.to_le_bytes(), head].concat().into()
}

pub(crate) type Queued = (Encoded, BytePermit);

/// A match's end of the queues to one client. Dropping it closes the connection once what was sent
/// has been read.
pub(crate) struct Outbox {
    /// Datagrams queue here too: while the main stream is stuck, copies of its turns are of no use.
    main: UnboundedSender<Queued>,
    bulk: UnboundedSender<Queued>,
    budget: ByteBudget,
    pub(crate) meter: Arc<dyn ConnectionMeter>,
    pub(crate) encoding: Encoding,
    takes_datagrams: bool,
    pub(crate) unthrottled: Unthrottled,
    _in_use: oneshot::Sender<()>,
}

/// The transport's end of an [`Outbox`].
pub(crate) struct Queues {
    pub(crate) main: UnboundedReceiver<Queued>,
    pub(crate) bulk: UnboundedReceiver<Queued>,
    /// This fails when the outbox is dropped.
    pub(crate) released: oneshot::Receiver<()>,
    pub(crate) takes_datagrams: bool,
    pub(crate) unthrottled: Unthrottled,
}

impl Outbox {
    /// `has_datagrams` is about the transport. Even with them, JSON gets none.
    pub(crate) fn new(
        meter: Arc<dyn ConnectionMeter>,
        encoding: Encoding,
        has_datagrams: bool,
    ) -> (Self, Queues) {
        let (main, main_receiver) = unbounded_channel();
        let (bulk, bulk_receiver) = unbounded_channel();
        let (in_use, released) = oneshot::channel();
        let outbox = Self {
            main,
            bulk,
            budget: ByteBudget::new(OUTBOX_BYTES, OUTBOX_BYTES / OUTBOX_MESSAGES),
            meter,
            encoding,
            takes_datagrams: has_datagrams && encoding == Encoding::Bincode,
            unthrottled: Unthrottled::default(),
            _in_use: in_use,
        };
        let queues = Queues {
            main: main_receiver,
            bulk: bulk_receiver,
            released,
            takes_datagrams: outbox.takes_datagrams,
            unthrottled: outbox.unthrottled.clone(),
        };
        (outbox, queues)
    }

    /// Whether messages on this lane reach the client. Others must not be sent.
    pub(crate) fn carries(&self, lane: Lane) -> bool {
        lane != Lane::Datagram || self.takes_datagrams
    }

    /// Queues `message` without ever waiting. Returns `false` if the queue is too full for it.
    pub(crate) fn send(&self, message: &Encoded) -> bool {
        let charge = (message.bytes.len() + message.tail.len()).min(OUTBOX_MESSAGE_BYTES);
        let Some(permit) = self.budget.try_reserve(charge) else {
            return message.lane == Lane::Datagram;
        };
        let queue = match message.lane {
            Lane::Main | Lane::Datagram => &self.main,
            Lane::Bulk => &self.bulk,
        };
        // A lost connection is reported by its reader.
        let _ = queue.send((message.clone(), permit));
        true
    }

    /// Queues a message after which the client is dropped, whether that arrives or not.
    pub(crate) fn send_last(&self, message: &ServerMessage) {
        if let Ok(encoded) = Encoded::new(message, self.encoding) {
            self.send(&encoded);
        }
    }
}
