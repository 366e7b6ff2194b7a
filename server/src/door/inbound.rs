//! Takes a client's messages to its match, no faster than the limits and the match allow.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use phalanx_protocol::{ClientMessage, Dismissal, Hello, Lane};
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
pub(crate) const LAST_WORDS_TIME: Duration = Duration::from_secs(2);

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

/// Once it is set, a connection is read as fast as its match takes the messages.
#[derive(Clone, Default)]
pub(crate) struct Hurry(Arc<AtomicBool>);

impl Hurry {
    pub(super) fn set(&self) {
        self.0.store(true, Relaxed);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The way from one client to its match.
pub(crate) struct Feed {
    client: ClientId,
    inbox: Inbox,
    hurry: Hurry,
}

impl Feed {
    /// If the match has just gone, the outbox is dropped, and the client's next try learns why.
    pub(super) fn open(client: ClientId, inbox: Inbox, outbox: Outbox, hello: Hello) -> Self {
        let feed = Self {
            client,
            inbox,
            hurry: outbox.hurry.clone(),
        };
        feed.post(Content::Opened(outbox), None);
        feed.post(Content::Message(ClientMessage::Hello(hello)), None);
        feed
    }

    pub(crate) fn intake(&self, lane: Lane) -> Intake {
        Intake::new(lane, self.hurry.clone())
    }

    /// Returns whether the match is still there.
    pub(crate) fn deliver(&self, message: ClientMessage, room: Room) -> bool {
        self.post(Content::Message(message), Some(room))
    }

    /// Tells the match that nothing more comes, and whether the client is at fault.
    pub(crate) fn end(&self, ended: Result<(), Dismissal>) {
        self.post(ended.map_or_else(Content::Fault, |()| Content::Gone), None);
    }

    fn post(&self, content: Content, room: Option<Room>) -> bool {
        (self.inbox)(Arrival {
            client: self.client,
            content,
            _room: room,
        })
    }
}

/// The rates of one lane of a client, and its part of the match's inbox.
pub(crate) struct Intake {
    budget: Budget,
    pace: Pace,
    byte_rate: u32,
    hurry: Hurry,
}

impl Intake {
    pub(crate) fn new(lane: Lane, hurry: Hurry) -> Self {
        Self {
            budget: Budget::new(INBOX_MESSAGES, INBOX_BYTES),
            pace: Pace::new(Instant::now(), READ_BURST),
            byte_rate: match lane {
                Lane::Bulk => BULK_BYTES_PER_SECOND,
                Lane::Main | Lane::Datagram => MAIN_BYTES_PER_SECOND,
            },
            hurry,
        }
    }

    /// Waits until a message of this size is within the rates, and then for its room.
    pub(crate) async fn take(&mut self, bytes: usize) -> Room {
        self.pay(bytes).await;
        self.budget.reserve(bytes).await
    }

    /// The same for what goes to no match.
    pub(crate) async fn pay(&mut self, bytes: usize) {
        if self.hurry.is_set() {
            return;
        }
        let second = Duration::from_secs(1);
        let cost = (second / MESSAGES_PER_SECOND).max(second * bytes as u32 / self.byte_rate);
        let rest = self.pace.spend(Instant::now(), cost);
        if !rest.is_zero() {
            sleep(rest.max(LEAST_REST)).await;
        }
    }
}
