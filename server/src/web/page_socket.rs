//! A page's WebSocket for a program that answers it by itself, as a replay's viewer does.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::budget::BytePermit;
use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{Dismissal, Encoding, Hello, Mode, Token};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::connection::Client;
use crate::gateway::{Encoded, InboundLimiter, Outbox};

/// A blocking WebSocket to one page, which speaks JSON and has shown a valid token.
///
/// A [standalone](crate::WebServer::standalone) server gives it out, and so does one that
/// [shows replays](crate::WebServer::show_replays). Its rates and queues are bounded as for a
/// match's client. Dropping it closes it.
pub struct PageSocket {
    inbox: mpsc::Receiver<(Bytes, BytePermit)>,
    outbox: Outbox,
    _permit: OwnedSemaphorePermit,
}

/// The page's connection has ended, or the page does not read what it is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the page is closed")]
#[non_exhaustive]
pub struct PageClosed;

impl PageSocket {
    /// The payload of the page's next message, if one comes within `timeout`.
    pub fn receive(&self, timeout: Duration) -> Result<Option<Vec<u8>>, PageClosed> {
        match self.inbox.recv_timeout(timeout) {
            Ok((payload, _permit)) => Ok(Some(payload.into())),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(PageClosed),
        }
    }

    /// Queues a message without waiting.
    ///
    /// # Errors
    ///
    /// If the queue is too full for it. Nothing more should be sent then.
    pub fn send(&self, text: &str) -> Result<(), PageClosed> {
        let fits = text.len() <= SERVER_FRAME_BYTES;
        let encode = || Encoded::from_parts(text.as_bytes(), Bytes::new());
        let is_queued = fits && self.outbox.send(&encode());
        is_queued.then_some(()).ok_or(PageClosed)
    }
}

/// Runs a handler for each page on a thread of its own, up to a limit.
pub(super) struct PageThreads {
    limit: usize,
    permits: Arc<Semaphore>,
}

impl PageThreads {
    pub(super) fn new(limit: usize) -> Self {
        let permits = Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        Self { limit, permits }
    }

    /// Starts the `handler` of a client and passes it the page's messages, until either has gone.
    /// A client that gets no handler is told why.
    pub(super) async fn serve(
        &self,
        client: Client<'_>,
        handler: Result<impl FnOnce(PageSocket) + Send + 'static, Dismissal>,
    ) {
        let full = |_| Dismissal::Busy(format!("it is at its limit of {} tabs", self.limit));
        let acquire = || self.permits.clone().try_acquire_owned().map_err(full);
        let admitted = handler.and_then(|handler| Ok((handler, acquire()?)));
        let Some((handler, permit)) = client.slot.establish(admitted, &client.outbox) else {
            return;
        };
        let (sender, inbox) = mpsc::channel();
        let socket = PageSocket {
            _permit: permit,
            inbox,
            outbox: client.outbox,
        };
        let thread = thread::Builder::new().name("phalanx-tab".to_owned());
        if let Err(error) = thread.spawn(move || handler(socket)) {
            return tracing::error!(%error, "a tab gets no thread");
        }
        let mut limiter = InboundLimiter::default();
        while let Ok(Some(payload)) = client.reader.next().await {
            let permit = limiter.reserve(payload.len()).await;
            if sender.send((payload, permit)).is_err() {
                return;
            }
        }
    }
}

/// The backend of a web server without matches: one token, and one handler for all who show it.
pub(super) struct Standalone {
    pub(super) token: Token,
    pub(super) threads: PageThreads,
    pub(super) serve: Arc<dyn Fn(PageSocket) + Send + Sync>,
}

impl Standalone {
    /// Returns when the page has gone.
    pub(super) async fn serve(&self, client: Client<'_>, hello: Result<Hello, Dismissal>) {
        let handler = hello.and_then(|hello| {
            if hello.token.match_id != self.token.match_id {
                return Err(Dismissal::NoMatch);
            }
            if hello.token.secret != self.token.secret {
                return Err(Dismissal::WrongToken);
            }
            require_thin_json(&hello, client.outbox.encoding)?;
            let serve = self.serve.clone();
            Ok(move |socket| serve(socket))
        });
        self.threads.serve(client, handler).await;
    }
}

pub(super) fn require_thin_json(hello: &Hello, encoding: Encoding) -> Result<(), Dismissal> {
    if hello.mode != Mode::Thin || encoding != Encoding::Json {
        let cause = "only thin clients in JSON are served here";
        return Err(Dismissal::violation(cause));
    }
    Ok(())
}
