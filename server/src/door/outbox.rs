//! The queues from a match to one client, which that client's transport empties.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::{Encoding, Lane, ServerMessage, WireError};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::budget::{Budget, Room};
use super::limits::{OUTBOX_BYTES, OUTBOX_MESSAGE_BYTES, OUTBOX_MESSAGES};
use super::{Gauge, Hurry, Link};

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
            Lane::Main | Lane::Bulk => frame(&encoding.encode_server(message)?),
        };
        Ok(Self {
            lane,
            is_turn: matches!(message, ServerMessage::Turn(_)),
            bytes,
            tail: Bytes::new(),
        })
    }

    /// A view whose payload is `head` and then `tail`.
    pub(crate) fn of_view(head: &[u8], tail: Bytes) -> Self {
        Self {
            lane: Lane::Main,
            is_turn: false,
            bytes: [&length_of(head.len() + tail.len()), head].concat().into(),
            tail,
        }
    }

    /// For the main lane. The payload must fit a frame.
    pub(crate) fn of_payload(payload: &[u8]) -> Self {
        Self {
            lane: Lane::Main,
            is_turn: false,
            bytes: frame(payload),
            tail: Bytes::new(),
        }
    }

    /// A frame without its length and its tail.
    pub(crate) fn payload(&self) -> Bytes {
        self.bytes.slice(LENGTH_BYTES..)
    }
}

fn frame(payload: &[u8]) -> Bytes {
    [&length_of(payload.len()), payload].concat().into()
}

fn length_of(payload: usize) -> [u8; LENGTH_BYTES] {
    let length = u32::try_from(payload).expect("a frame's limit fits in 32 bits");
    length.to_le_bytes()
}

pub(crate) type Queued = (Encoded, Room);

/// The way to one client. Dropping it closes the connection once what was sent has been read.
pub(crate) struct Outbox {
    /// Datagrams too: while the main stream is stuck, copies of its later turns are of no use.
    main: UnboundedSender<Queued>,
    bulk: UnboundedSender<Queued>,
    budget: Budget,
    gauge: Arc<dyn Gauge>,
    encoding: Encoding,
    takes_datagrams: bool,
    pub(super) hurry: Hurry,
    _in_use: oneshot::Sender<()>,
}

/// The other end of an [`Outbox`].
pub(crate) struct Queues {
    pub(crate) main: UnboundedReceiver<Queued>,
    pub(crate) bulk: UnboundedReceiver<Queued>,
    /// Fails when the outbox is dropped.
    pub(crate) released: oneshot::Receiver<()>,
    pub(crate) takes_datagrams: bool,
    pub(crate) hurry: Hurry,
}

impl Outbox {
    /// `has_datagrams` is about the transport. Even with them, JSON gets none.
    pub(crate) fn new(
        gauge: Arc<dyn Gauge>,
        encoding: Encoding,
        has_datagrams: bool,
    ) -> (Self, Queues) {
        let main = unbounded_channel();
        let bulk = unbounded_channel();
        let in_use = oneshot::channel();
        let outbox = Self {
            main: main.0,
            bulk: bulk.0,
            budget: Budget::new(OUTBOX_MESSAGES, OUTBOX_BYTES),
            gauge,
            encoding,
            takes_datagrams: has_datagrams && encoding == Encoding::Bincode,
            hurry: Hurry::default(),
            _in_use: in_use.0,
        };
        let queues = Queues {
            main: main.1,
            bulk: bulk.1,
            released: in_use.1,
            takes_datagrams: outbox.takes_datagrams,
            hurry: outbox.hurry.clone(),
        };
        (outbox, queues)
    }

    pub(crate) fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Whether messages on this lane reach the client. Others must not be sent.
    pub(crate) fn carries(&self, lane: Lane) -> bool {
        lane != Lane::Datagram || self.takes_datagrams
    }

    /// Queues `message` without ever waiting. Returns `false` if there is no room for it.
    pub(crate) fn send(&self, message: &Encoded) -> bool {
        let charge = (message.bytes.len() + message.tail.len()).min(OUTBOX_MESSAGE_BYTES);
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

    /// Queues a message after which the client is dropped, whether that arrives or not.
    pub(crate) fn send_last(&self, message: &ServerMessage) {
        if let Ok(encoded) = Encoded::new(message, self.encoding) {
            self.send(&encoded);
        }
    }

    /// Lifts the rates at which the client is read. Its part of the inbox stays bounded.
    pub(crate) fn hurry(&self) {
        self.hurry.set();
    }

    pub(crate) fn link(&self) -> Link {
        self.gauge.link()
    }
}
