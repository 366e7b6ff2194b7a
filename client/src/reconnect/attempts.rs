//! Paces the attempts of one dial, and decides which failures end it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, Instant};

use crate::ClientError;

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A server that is back is found within about this long.
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// After this long without success the port is changed, in case a router has given up on it.
const PORT_TIME: Duration = Duration::from_secs(15);
const SILENT: &str = "it does not answer";

/// Why one attempt to connect has failed.
pub(crate) enum DialError {
    /// The server has not answered in time.
    Silent,
    /// The server is starting or busy, so another attempt may succeed.
    Transient(String),
    /// A name, a route or a certificate is wrong. That is final unless the server was reached before.
    Suspect(String),
    /// No attempt can succeed.
    Final(ClientError),
}

/// The schedule of one dial. An attempt without an answer goes on, while the next begins within a second.
pub(crate) struct Attempts {
    /// The server's host and port, for the error.
    address: String,
    /// Whether no connection to this address has been made yet.
    is_first: bool,
    deadline: Option<Instant>,
    backoff: Backoff,
    next_attempt: Instant,
    next_port: Instant,
    under_way: usize,
    last_failure: String,
}

impl Attempts {
    /// A client's first dial has a `connect_time`. A later one goes on until it is dropped.
    pub(crate) fn new(
        now: Instant,
        address: String,
        connect_time: Option<Duration>,
        mut backoff: Backoff,
    ) -> Self {
        Self {
            address,
            is_first: connect_time.is_some(),
            deadline: connect_time.and_then(|time| now.checked_add(time)),
            next_attempt: now + backoff.next_pause(),
            next_port: now + PORT_TIME,
            backoff,
            under_way: 0,
            last_failure: SILENT.to_owned(),
        }
    }

    /// When to call [`begin`](Self::begin).
    pub(crate) fn poll_timeout(&self) -> Instant {
        self.next_attempt
            .min(self.deadline.unwrap_or(self.next_attempt))
    }

    /// Counts an attempt as begun, and returns whether it should use a new local port.
    /// It fails once the time is up.
    pub(crate) fn begin(&mut self, now: Instant) -> Result<bool, ClientError> {
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(self.unreachable(&self.last_failure));
        }
        self.under_way += 1;
        self.next_attempt = now + (LONGEST_PAUSE + self.backoff.jittered(LONGEST_PAUSE)) / 2;
        let needs_new_port = now >= self.next_port;
        if needs_new_port {
            self.next_port = now + PORT_TIME;
        }
        Ok(needs_new_port)
    }

    /// Passes on a failure that ends the dial.
    pub(crate) fn handle_failure(
        &mut self,
        now: Instant,
        error: DialError,
    ) -> Result<(), ClientError> {
        self.last_failure = match error {
            DialError::Final(error) => return Err(error),
            DialError::Suspect(cause) if self.is_first => return Err(self.unreachable(&cause)),
            DialError::Silent => SILENT.to_owned(),
            DialError::Transient(cause) | DialError::Suspect(cause) => cause,
        };
        tracing::debug!(cause = self.last_failure, "a try to connect failed");
        self.under_way -= 1;
        if self.under_way == 0 {
            self.next_attempt = self.next_attempt.min(now + self.backoff.next_pause());
        }
        Ok(())
    }

    fn unreachable(&self, cause: &str) -> ClientError {
        ClientError::Unreachable {
            address: self.address.clone(),
            cause: cause.escape_debug().to_string(),
        }
    }
}

/// Pauses that start at nothing and then double, with jitter.
#[derive(Clone, Copy)]
pub(crate) struct Backoff {
    pause: Duration,
    random: u64,
}

impl Backoff {
    /// Each client needs a `seed` of its own, so that the clients of one server drift apart.
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            pause: Duration::ZERO,
            random: seed,
        }
    }

    pub(super) fn reset(&mut self) {
        self.pause = Duration::ZERO;
    }

    pub(super) fn next_pause(&mut self) -> Duration {
        let pause = self.pause;
        self.pause = (2 * pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        self.jittered(pause)
    }

    /// Returns from half of `pause` to all of it.
    fn jittered(&mut self, pause: Duration) -> Duration {
        self.random = BuildHasherDefault::<DefaultHasher>::new().hash_one(self.random);
        pause / 2 + pause / 2 * u32::from(self.random as u16) / u32::from(u16::MAX)
    }
}
