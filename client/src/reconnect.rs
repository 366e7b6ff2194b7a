//! The policy for reconnecting: when a connection counts as lost, when to dial, and when to give up.
//!
//! It does no I/O, and takes the time as an argument. [`attempts`] paces the attempts of one dial.

mod attempts;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use phalanx_protocol::ServerMessage;

#[cfg_attr(
    any(not(feature = "net"), target_family = "wasm"),
    allow(unused_imports)
)]
pub(crate) use attempts::{Attempts, Backoff, DialError};

use crate::{ClientError, SourceEvent};

/// The silence after which a new connection is dialled. The server answers several pings in it.
const SILENCE: Duration = Duration::from_millis(2400);
/// A longer gap between two checks counts as only this much silence: the process may have been
/// stopped, with the server's packets unread.
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// After a connection that lasted this long, the next is dialled without a pause.
const STEADY_TIME: Duration = Duration::from_secs(5);
/// A server that keeps saying to come back gets this many times the `reconnect_time`: by default 16
/// minutes, in which it resumes hundreds of matches, or its operator rolls back an upgrade.
const MOST_EXTENSIONS: u32 = 8;

/// A time without the server, during which a client keeps dialling.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outage {
    /// When the client noticed it.
    pub since: Instant,
    /// What last went wrong, as text that is safe to print.
    pub cause: String,
}

/// Follows a client's connections, and decides when it needs another.
pub(crate) struct ReconnectPolicy {
    /// How long an outage may last, unless the server extends it.
    reconnect_time: Duration,
    /// How long the present outage may last.
    time_limit: Duration,
    outage: Option<Outage>,
    connection: Option<Health>,
    /// Whether the server has let the client in on any connection.
    was_welcomed: bool,
    backoff: Backoff,
}

/// What is known of the present connection.
struct Health {
    opened: Instant,
    is_welcomed: bool,
    checked: Instant,
    /// The bytes that had come by the last check.
    received_bytes: u64,
    silence: Duration,
}

impl ReconnectPolicy {
    pub(crate) fn new(reconnect_time: Duration, backoff: Backoff) -> Self {
        Self {
            reconnect_time,
            time_limit: reconnect_time,
            outage: None,
            connection: None,
            was_welcomed: false,
            backoff,
        }
    }

    pub(crate) fn outage(&self) -> Option<&Outage> {
        self.outage.as_ref()
    }

    pub(crate) fn is_silent(&self) -> bool {
        let connection = self.connection.as_ref();
        connection.is_some_and(|health| health.silence >= SILENCE)
    }

    /// A connection has opened in place of any other. Until its welcome there is an outage.
    pub(crate) fn handle_connected(&mut self, now: Instant) {
        self.outage.get_or_insert_with(|| Outage {
            since: now,
            cause: "it does not answer the hello".to_owned(),
        });
        self.connection = Some(Health {
            opened: now,
            is_welcomed: false,
            checked: now,
            received_bytes: 0,
            silence: Duration::ZERO,
        });
    }

    /// Judges what the connection has delivered. A lost connection and a temporary dismissal become
    /// [`SourceEvent::Disconnected`], and any other error is final.
    pub(crate) fn handle_received(
        &mut self,
        now: Instant,
        received: Result<ServerMessage, ClientError>,
    ) -> Result<SourceEvent, ClientError> {
        match received {
            Ok(ServerMessage::Dismissed(dismissal)) if dismissal.is_temporary() => {
                self.hang_up(now, dismissal.to_string());
                self.extend_time_limit(now);
                Ok(SourceEvent::Disconnected)
            }
            Ok(message) => {
                if let (ServerMessage::Welcome(_), Some(health)) = (&message, &mut self.connection)
                {
                    health.is_welcomed = true;
                    self.was_welcomed = true;
                    self.outage = None;
                }
                Ok(SourceEvent::Message(message))
            }
            Err(ClientError::Lost(cause)) => {
                self.hang_up(now, cause.escape_debug().to_string());
                Ok(SourceEvent::Disconnected)
            }
            Err(error) => Err(error),
        }
    }

    /// Whether a dial should be under way, given the bytes that have come on the present connection.
    /// A silent connection is kept meanwhile, since it may recover first. It fails once the outage
    /// has lasted too long.
    pub(crate) fn should_dial(
        &mut self,
        now: Instant,
        received_bytes: u64,
    ) -> Result<bool, ClientError> {
        if let Some(health) = &mut self.connection {
            health.check(now, received_bytes);
            if health.silence < SILENCE && health.is_welcomed {
                self.outage = None;
            }
        }
        if self.is_silent() && self.outage.is_none() {
            self.record_outage(now, "it has gone silent".to_owned());
        }
        if let Some(Outage { since, cause }) = &self.outage
            && now.saturating_duration_since(*since) >= self.time_limit
        {
            let seconds = self.time_limit.as_secs();
            let cause = format!("{cause}; gave up after {seconds} s");
            return Err(ClientError::Lost(cause));
        }
        Ok(self.connection.is_none() || self.is_silent())
    }

    /// The pauses for the next dial. Each dial starts from a longer one, until a connection has lasted.
    pub(crate) fn next_backoff(&mut self) -> Backoff {
        let backoff = self.backoff;
        self.backoff.next_pause();
        backoff
    }

    fn hang_up(&mut self, now: Instant, cause: String) {
        if let Some(health) = self.connection.take()
            && health.is_welcomed
            && now.saturating_duration_since(health.opened) >= STEADY_TIME
        {
            self.backoff.reset();
        }
        self.record_outage(now, cause);
    }

    /// For a client that has been in the match, counts the `reconnect_time` from `now`.
    fn extend_time_limit(&mut self, now: Instant) {
        if let Some(outage) = self.outage.as_ref().filter(|_| self.was_welcomed) {
            let so_far = now.saturating_duration_since(outage.since);
            let most = self.reconnect_time.saturating_mul(MOST_EXTENSIONS);
            self.time_limit = so_far.saturating_add(self.reconnect_time).min(most);
        }
    }

    fn record_outage(&mut self, now: Instant, cause: String) {
        tracing::debug!(cause, "without the server");
        match &mut self.outage {
            Some(outage) => outage.cause = cause,
            None => {
                self.time_limit = self.reconnect_time;
                self.outage = Some(Outage { since: now, cause });
            }
        }
    }
}

impl Health {
    fn check(&mut self, now: Instant, received_bytes: u64) {
        if received_bytes == self.received_bytes {
            self.silence += now.saturating_duration_since(self.checked).min(LONGEST_GAP);
        } else {
            self.silence = Duration::ZERO;
        }
        self.checked = now;
        self.received_bytes = received_bytes;
    }
}
