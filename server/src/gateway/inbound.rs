//! Takes a client's messages to its match, no faster than the limits and the match allow.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use phalanx_lockstep::rate_limiter::WeightedRateLimiter;
use phalanx_protocol::budget::{ByteBudget, BytePermit};
use phalanx_protocol::{ClientMessage, Dismissal, Hello, Lane};
use tokio::time::{Instant, sleep};

use super::{Inbox, Outbox};
use crate::ClientId;
use crate::limits::{
    BULK_BYTES_PER_SECOND, INBOX_BYTES, INBOX_MESSAGES, MAIN_BYTES_PER_SECOND, MESSAGES_PER_SECOND,
    READ_BURST,
};

/// A stream that is over its rate waits this long at least, so it wakes its match seldom.
const MIN_WAIT: Duration = Duration::from_millis(30);
/// How long what had arrived is still read after a connection's end. A flood's rest is dropped.
pub(crate) const FINAL_READ_TIME: Duration = Duration::from_secs(2);

/// What a connection tells its match. `Opened` is the first, and `Fault` or `Gone` the last.
pub(crate) enum ClientEvent {
    /// The client has connected, and its hello is the next message.
    Opened(Outbox),
    /// The message counts against the client's budget until the permit is dropped. A hello has none.
    Message(ClientMessage, Option<BytePermit>),
    /// The client has broken the protocol.
    Fault(Dismissal),
    Gone,
}

/// A flag that lifts a connection's rate limits, so it is read as fast as its match takes messages.
#[derive(Clone, Default)]
pub(crate) struct Unthrottled(Arc<AtomicBool>);

impl Unthrottled {
    pub(crate) fn set(&self) {
        self.0.store(true, Relaxed);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Sends one client's events to its match. Dropping it sends the last one.
pub(crate) struct InboundSender {
    client: ClientId,
    inbox: Inbox,
    unthrottled: Unthrottled,
    fault: Option<Dismissal>,
}

impl InboundSender {
    /// If the match has just gone, the outbox is dropped, and the client's next try learns why.
    pub(super) fn open(client: ClientId, inbox: Inbox, outbox: Outbox, hello: Hello) -> Self {
        let unthrottled = outbox.unthrottled.clone();
        let hello = ClientMessage::Hello(hello);
        inbox(client, ClientEvent::Opened(outbox));
        inbox(client, ClientEvent::Message(hello, None));
        Self {
            client,
            inbox,
            unthrottled,
            fault: None,
        }
    }

    pub(crate) fn limiter(&self, lane: Lane) -> InboundLimiter {
        InboundLimiter::new(lane, self.unthrottled.clone())
    }

    /// Returns whether the match is still there.
    pub(crate) fn send(&self, message: ClientMessage, permit: BytePermit) -> bool {
        (self.inbox)(self.client, ClientEvent::Message(message, Some(permit)))
    }

    /// Tells the match that nothing more comes, and whether the client is at fault.
    pub(crate) fn end(mut self, outcome: Result<(), Dismissal>) {
        self.fault = outcome.err();
    }
}

impl Drop for InboundSender {
    fn drop(&mut self) {
        let fault = self.fault.take().map(ClientEvent::Fault);
        (self.inbox)(self.client, fault.unwrap_or(ClientEvent::Gone));
    }
}

/// Holds one lane of a client to its rates, and to its part of the match's inbox.
pub(crate) struct InboundLimiter {
    budget: ByteBudget,
    rate: WeightedRateLimiter,
    bytes_per_second: u32,
    unthrottled: Unthrottled,
}

impl InboundLimiter {
    pub(crate) fn new(lane: Lane, unthrottled: Unthrottled) -> Self {
        Self {
            budget: ByteBudget::new(INBOX_BYTES, INBOX_BYTES / INBOX_MESSAGES),
            rate: WeightedRateLimiter::default(),
            bytes_per_second: match lane {
                Lane::Bulk => BULK_BYTES_PER_SECOND,
                Lane::Main | Lane::Datagram => MAIN_BYTES_PER_SECOND,
            },
            unthrottled,
        }
    }

    /// Waits until a message of this size is within the rates, and then until it fits the inbox.
    pub(crate) async fn reserve(&mut self, bytes: usize) -> BytePermit {
        self.throttle(bytes).await;
        self.budget.reserve(bytes).await
    }

    /// Waits until a message of this size is within the rates.
    pub(crate) async fn throttle(&mut self, bytes: usize) {
        if self.unthrottled.is_set() {
            return;
        }
        let second = Duration::from_secs(1);
        let for_bytes = second * bytes as u32 / self.bytes_per_second;
        let now = Instant::now().into();
        self.rate
            .pay(now, for_bytes.max(second / MESSAGES_PER_SECOND));
        let wait = self.rate.wait_time(now, READ_BURST);
        if !wait.is_zero() {
            sleep(wait.max(MIN_WAIT)).await;
        }
    }
}

/// The limiter of a main lane that leads to no match, and so is never unthrottled.
impl Default for InboundLimiter {
    fn default() -> Self {
        Self::new(Lane::Main, Unthrottled::default())
    }
}
