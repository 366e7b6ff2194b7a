//! A page's WebSocket for a program that answers it by itself, as a replay's viewer does.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{Dismissal, Encoding, Hello, Lane, Mode, Token};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::socket::Reader;
use crate::door::{Door, Encoded, Hurry, Intake, Outbox, Room, Visitor};

type Inbox = mpsc::Sender<(Bytes, Room)>;

/// A thin client that has shown the token of a [site for tabs](crate::Site::for_tabs). The rates and
/// the queues are bounded as for a match's client. Dropping it closes the connection.
///
/// No part of the API: it is public for the command line's viewer.
#[doc(hidden)]
pub struct Tab {
    inbox: mpsc::Receiver<(Bytes, Room)>,
    outbox: Outbox,
    _place: OwnedSemaphorePermit,
}

/// The tab's connection has ended, or it does not read what it is sent.
///
/// No part of the API: it is public for the command line's viewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tab is closed")]
#[non_exhaustive]
#[doc(hidden)]
pub struct TabClosed;

impl Tab {
    /// The payload of its next message, if one comes within `patience`.
    ///
    /// # Errors
    ///
    /// If no more can come.
    pub fn receive(&self, patience: Duration) -> Result<Option<Vec<u8>>, TabClosed> {
        match self.inbox.recv_timeout(patience) {
            Ok((payload, _room)) => Ok(Some(payload.into())),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(TabClosed),
        }
    }

    /// Queues a message without waiting.
    ///
    /// # Errors
    ///
    /// If there is no room for it. Nothing more should be sent then.
    pub fn send(&self, text: &str) -> Result<(), TabClosed> {
        let fits = text.len() <= SERVER_FRAME_BYTES;
        let is_queued = fits && self.outbox.send(&Encoded::of_payload(text.as_bytes()));
        is_queued.then_some(()).ok_or(TabClosed)
    }
}

/// The places for tabs.
pub(super) struct Tabs {
    most: usize,
    places: Arc<Semaphore>,
}

impl Tabs {
    pub(super) fn new(most: usize) -> Self {
        Self {
            most,
            places: Arc::new(Semaphore::new(most.min(Semaphore::MAX_PERMITS))),
        }
    }

    /// Has `serve` attend to a visitor on a thread of its own, or else tells the visitor why not.
    pub(super) fn start(
        &self,
        door: &Door,
        visitor: &mut Visitor,
        serve: Result<impl FnOnce(Tab) + Send + 'static, Dismissal>,
        outbox: Outbox,
    ) -> Option<Inbox> {
        let full = |_| Dismissal::Busy(format!("it is at its limit of {} tabs", self.most));
        let place = || self.places.clone().try_acquire_owned().map_err(full);
        let admitted = serve.and_then(|serve| Ok((serve, place()?)));
        let (serve, place) = door.establish(visitor, admitted, &outbox)?;
        let (sender, inbox) = mpsc::channel();
        let tab = Tab {
            _place: place,
            inbox,
            outbox,
        };
        let thread = thread::Builder::new().name("phalanx-tab".to_owned());
        let started = thread.spawn(move || serve(tab));
        let started = started.inspect_err(|error| tracing::error!(%error, "a tab gets no thread"));
        started.ok().map(|_| sender)
    }
}

/// A site whose one token admits to tabs.
pub(super) struct OnlyTabs {
    pub(super) token: Token,
    pub(super) tabs: Tabs,
    pub(super) serve: Arc<dyn Fn(Tab) + Send + Sync>,
}

impl OnlyTabs {
    pub(super) fn admit(
        &self,
        door: &Door,
        visitor: &mut Visitor,
        hello: Result<Hello, Dismissal>,
        outbox: Outbox,
    ) -> Option<Inbox> {
        let serve = self.serve.clone();
        let checked = hello.and_then(|hello| self.check(&hello, outbox.encoding()));
        let serve = checked.map(|()| move |tab| serve(tab));
        self.tabs.start(door, visitor, serve, outbox)
    }

    fn check(&self, hello: &Hello, encoding: Encoding) -> Result<(), Dismissal> {
        if hello.token.match_id != self.token.match_id {
            return Err(Dismissal::NoMatch);
        }
        if hello.token.secret != self.token.secret {
            return Err(Dismissal::WrongToken);
        }
        check_form(hello, encoding)
    }
}

pub(super) fn check_form(hello: &Hello, encoding: Encoding) -> Result<(), Dismissal> {
    match (hello.mode, encoding) {
        (Mode::Thin, Encoding::Json) => Ok(()),
        _ => Err(Dismissal::violation(
            "only thin clients in JSON are served here",
        )),
    }
}

pub(super) async fn forward(reader: &mut Reader, inbox: Inbox) {
    let mut intake = Intake::new(Lane::Main, Hurry::default());
    while let Ok(Some(payload)) = reader.next().await {
        let room = intake.take(payload.len()).await;
        if inbox.send((payload, room)).is_err() {
            return;
        }
    }
}
