//! Keeps a line to the server: watches the connection, and dials a new one when it fails.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use phalanx_protocol::ServerMessage;
use tokio::runtime::Handle;
use tokio::task::AbortHandle;

use crate::connection::{Backoff, Dialer, Persistence};
use crate::{ClientError, Connection};

/// The silence after which a new connection is dialled. The server answers several pings in it.
const SILENCE: Duration = Duration::from_millis(2400);
/// How often the silence is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);
/// A longer gap between two looks counts as only this much silence: the process may have been
/// stopped, with the server's packets unread.
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// How often a dial is looked at while the old connection is waited on.
const DIAL_INTERVAL: Duration = Duration::from_millis(10);
/// After a connection that lasted this long, the next is dialled without a pause.
const STEADY_TIME: Duration = Duration::from_secs(5);
/// A server that keeps saying to come back gets this many times the patience: by default 16 minutes,
/// in which it resumes hundreds of matches, or its operator rolls back an upgrade.
const MOST_PATIENCES: u32 = 8;

/// A time without the server, during which a client keeps dialling.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outage {
    /// When it was noticed.
    pub since: Instant,
    /// What last went wrong, as text that is safe to print.
    pub cause: String,
}

/// What has happened on the line.
pub(super) enum News {
    Message(ServerMessage),
    /// A new connection has replaced the old one, from which nothing more will come.
    Connected,
    /// The connection is gone.
    Disconnected,
}

pub(super) struct Line {
    tokio: Handle,
    dialer: Arc<Dialer>,
    /// How long an outage may last.
    patience: Duration,
    /// How long the present one may last.
    allowance: Duration,
    current: Option<Watched>,
    dial: Option<Dial>,
    backoff: Backoff,
    outage: Option<Outage>,
    /// What came on the connections before the current one.
    earlier_bytes: u64,
}

struct Watched {
    connection: Connection,
    opened: Instant,
    welcomed: bool,
    bytes: u64,
    looked: Instant,
    silence: Duration,
}

/// A dial in the background. Dropping it ends it.
struct Dial {
    outcome: Receiver<Result<Connection, ClientError>>,
    task: AbortHandle,
}

impl Line {
    /// Until its welcome, the `first` connection counts as an outage.
    pub(super) fn new(
        tokio: &Handle,
        dialer: Arc<Dialer>,
        first: Connection,
        patience: Duration,
    ) -> Self {
        let outage = Outage {
            since: Instant::now(),
            cause: "it does not answer the hello".to_owned(),
        };
        Self {
            tokio: tokio.clone(),
            dialer,
            patience,
            allowance: patience,
            current: Some(Watched::new(first)),
            dial: None,
            backoff: Backoff::default(),
            outage: Some(outage),
            earlier_bytes: 0,
        }
    }

    pub(super) fn outage(&self) -> Option<&Outage> {
        self.outage.as_ref()
    }

    pub(super) fn connection(&self) -> Option<&Connection> {
        self.current.as_ref().map(|current| &current.connection)
    }

    pub(super) fn connection_mut(&mut self) -> Option<&mut Connection> {
        self.current.as_mut().map(|current| &mut current.connection)
    }

    pub(super) fn received_bytes(&self) -> u64 {
        self.earlier_bytes + self.connection().map_or(0, Connection::received_bytes)
    }

    /// Waits for a message for up to `patience`, and for a moment at most.
    pub(super) fn receive(&mut self, patience: Duration) -> Result<Option<News>, ClientError> {
        let patience = patience.min(match self.outage {
            Some(_) => DIAL_INTERVAL,
            None => WATCH_INTERVAL,
        });
        let Some(current) = &mut self.current else {
            std::thread::sleep(patience);
            return Ok(None);
        };
        match current.connection.receive(patience) {
            Ok(message) => {
                if let Some(ServerMessage::Welcome(_)) = message {
                    current.welcomed = true;
                    self.outage = None;
                    self.dial = None;
                }
                Ok(message.map(News::Message))
            }
            Err(ClientError::Lost(cause)) => {
                self.hang_up(cause.escape_debug().to_string());
                Ok(Some(News::Disconnected))
            }
            Err(error) => Err(error),
        }
    }

    /// Drops the connection, which is of no more use.
    pub(super) fn hang_up(&mut self, cause: String) {
        let steady = |old: Watched| old.welcomed && old.opened.elapsed() >= STEADY_TIME;
        self.earlier_bytes = self.received_bytes();
        if self.current.take().is_some_and(steady) {
            self.backoff = Backoff::default();
        }
        self.note_outage(cause);
    }

    /// Counts the patience from now, since the server has been heard.
    pub(super) fn renew_patience(&mut self) {
        if let Some(outage) = &self.outage {
            let most = self.patience.saturating_mul(MOST_PATIENCES);
            self.allowance = most.min(outage.since.elapsed().saturating_add(self.patience));
        }
    }

    /// Notices silence, dials, and puts a new connection in place of the old one.
    pub(super) fn mend(&mut self) -> Result<Option<News>, ClientError> {
        let (silent, welcomed) = match &mut self.current {
            Some(current) => (current.is_silent(), current.welcomed),
            None => (false, false),
        };
        if !silent && welcomed {
            self.outage = None;
            self.dial = None;
            return Ok(None);
        }
        if silent && self.outage.is_none() {
            self.note_outage("it has gone silent".to_owned());
        }
        let Some(outage) = &self.outage else {
            return Ok(None);
        };
        if outage.since.elapsed() >= self.allowance {
            let cause = &outage.cause;
            let seconds = self.allowance.as_secs();
            return Err(ClientError::Lost(format!(
                "{cause}; gave up after {seconds} s"
            )));
        }
        if !silent && self.current.is_some() {
            self.dial = None;
            return Ok(None);
        }
        self.advance_dial()
    }

    fn advance_dial(&mut self) -> Result<Option<News>, ClientError> {
        let dial = self.dial.get_or_insert_with(|| {
            let backoff = self.backoff;
            let (done, outcome) = mpsc::channel();
            self.backoff.next_pause();
            let dialled = self.dialer.clone().dial(backoff, Persistence::Endless);
            let task = self
                .tokio
                .spawn(async move { drop(done.send(dialled.await)) });
            let task = task.abort_handle();
            Dial { outcome, task }
        });
        match dial.outcome.try_recv() {
            Ok(dialled) => {
                self.dial = None;
                let next = Watched::new(dialled?);
                self.earlier_bytes = self.received_bytes();
                self.current = Some(next);
                Ok(Some(News::Connected))
            }
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => Err(ClientError::Lost(
                "the network's runtime has shut down".to_owned(),
            )),
        }
    }

    fn note_outage(&mut self, cause: String) {
        tracing::debug!(cause, "without the server");
        if self.outage.is_none() {
            self.allowance = self.patience;
        }
        let since = self
            .outage
            .take()
            .map_or_else(Instant::now, |old| old.since);
        self.outage = Some(Outage { since, cause });
    }

    /// Ends the line. Unless the server is silent, it first gets to read what was sent.
    pub(super) fn close(mut self) {
        self.dial = None;
        match self.current.take() {
            Some(current) if current.silence >= SILENCE => current.connection.abandon(),
            Some(current) => current.connection.close(),
            None => {}
        }
    }
}

impl Watched {
    fn new(connection: Connection) -> Self {
        let now = Instant::now();
        Self {
            connection,
            opened: now,
            welcomed: false,
            bytes: 0,
            looked: now,
            silence: Duration::ZERO,
        }
    }

    fn is_silent(&mut self) -> bool {
        let now = Instant::now();
        let bytes = self.connection.received_bytes();
        self.silence = if bytes == self.bytes {
            self.silence + (now - self.looked).min(LONGEST_GAP)
        } else {
            Duration::ZERO
        };
        self.looked = now;
        self.bytes = bytes;
        self.silence >= SILENCE
    }
}

impl Drop for Dial {
    fn drop(&mut self) {
        self.task.abort();
    }
}
