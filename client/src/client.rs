//! Joins a [`Replica`] to its server, through one [`Connection`] after another.

mod line;

use std::time::{Duration, Instant};

use phalanx_protocol::{Invite, Secret, ServerMessage};
use phalanx_sim::{Game, Runtime};
use ring::rand::{SystemRandom, generate};
use tokio::runtime::Handle;

pub use line::Outage;

use crate::connection::{Backoff, CONNECT_TIME, Dialer, Persistence};
use crate::{ClientError, Connection, Event, Replica, ReplicaSettings};
use line::{Line, News};

/// The most messages that are handed to the replica before it takes its next step.
const MESSAGES_PER_STEP: usize = 4096;

/// How a client connects and plays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientSettings {
    /// Whether the system may split large writes into packets, which some hosts get wrong.
    pub segmentation_offload: bool,
    /// How long to try a server that has never answered. By default 10 s.
    pub connect_time: Duration,
    /// How long to try one that is lost or busy. By default 120 s. For a client that has been in the
    /// match it starts anew whenever the server says to come back, up to eight times as long in all.
    pub reconnect_time: Duration,
    /// Its name, bot and drill.
    pub replica: ReplicaSettings,
}

impl Default for ClientSettings {
    fn default() -> Self {
        Self {
            segmentation_offload: true,
            connect_time: CONNECT_TIME,
            reconnect_time: Duration::from_secs(120),
            replica: ReplicaSettings::default(),
        }
    }
}

/// A replica in a match on a server. It returns by itself after losing its connection.
///
/// The network runs on tokio, and the simulation on the thread that calls [`poll`](Self::poll).
/// The methods block, so that thread must not be one of tokio's.
pub struct Client {
    line: Line,
    replica: Replica,
    welcomed: bool,
    /// What has ended the line. It is returned once the replica has used all that arrived before.
    failure: Option<ClientError>,
}

impl Client {
    /// Connects and waits for the welcome. The world is loaded by the polls that follow.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time.
    ///
    /// # Errors
    ///
    /// If the bot is unknown, the server is not reached or has the wrong key, or it gives no seat.
    ///
    /// # Panics
    ///
    /// If the system gives no secure random numbers.
    pub fn join(
        tokio: &Handle,
        invite: &Invite,
        game: &Game,
        runtime: &Runtime,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        let login = generate(&SystemRandom::new()).expect("the system gives random numbers");
        let login = Secret(login.expose());
        let mut replica = Replica::new(game, runtime, invite.token, login, &settings.replica)?;
        let dialer = Dialer::new(invite, settings.segmentation_offload);
        let persistence = Persistence::First(settings.connect_time);
        let first = tokio.block_on(dialer.clone().dial(Backoff::default(), persistence))?;
        replica.handle_connected(Instant::now());
        let mut client = Self {
            line: Line::new(tokio, dialer, first, settings.reconnect_time),
            replica,
            welcomed: false,
            failure: None,
        };
        match client.await_welcome() {
            Ok(()) => Ok(client),
            Err(error) => {
                client.line.close();
                Err(error)
            }
        }
    }

    fn await_welcome(&mut self) -> Result<(), ClientError> {
        while !self.welcomed {
            self.transmit()?;
            self.receive(Duration::MAX)?;
            self.mend()?;
        }
        Ok(())
    }

    /// Sends what the replica has to say, and takes its next step if there is one within `patience`.
    ///
    /// It returns `None` early when an [outage](Self::outage) begins or ends.
    ///
    /// # Errors
    ///
    /// On a final dismissal, or an outage that lasts too long. [`leave`](Self::leave) is all that
    /// remains then.
    pub fn poll(&mut self, patience: Duration) -> Result<Option<Event>, ClientError> {
        let (began, was_out) = (Instant::now(), self.outage().is_some());
        let mut wait = Duration::ZERO;
        loop {
            if self.failure.is_none() {
                self.failure = self.listen(wait).err();
            }
            let event = self.replica.advance(Instant::now())?;
            self.transmit()?;
            if event.is_some() {
                return Ok(event);
            }
            if let Some(failure) = self.failure.take().filter(|_| self.replica.end().is_none()) {
                return Err(failure);
            }
            wait = patience.saturating_sub(began.elapsed());
            if wait.is_zero() || was_out != self.outage().is_some() {
                return Ok(None);
            }
            if let Some(due) = self.replica.poll_timeout() {
                wait = wait.min(due.saturating_duration_since(Instant::now()));
            }
        }
    }

    /// The replica.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// The replica, to give [orders](Replica::order). The next poll with a connection sends them.
    pub fn replica_mut(&mut self) -> &mut Replica {
        &mut self.replica
    }

    /// Since when and why the client is without its server, while it is trying to get back.
    pub fn outage(&self) -> Option<&Outage> {
        self.line.outage().filter(|_| self.replica.needs_server())
    }

    /// The present connection, for its round trip or to move it to another port.
    pub fn connection(&self) -> Option<&Connection> {
        self.line.connection()
    }

    /// Gives up the seat, or acknowledges the end, and waits briefly until the server knows.
    pub fn leave(mut self) {
        self.replica.leave();
        if let Err(error) = self.transmit() {
            tracing::debug!(%error, "left without saying so");
        }
        self.line.close();
    }

    /// Hands the replica all that has arrived, after waiting up to `wait` for the first of it.
    fn listen(&mut self, mut wait: Duration) -> Result<(), ClientError> {
        for _ in 0..MESSAGES_PER_STEP {
            if !self.receive(std::mem::take(&mut wait))? {
                break;
            }
        }
        // With all of the match at hand, the server is no longer needed, and may well be gone.
        if self.replica.needs_server() {
            self.mend()?;
        }
        Ok(())
    }

    fn receive(&mut self, wait: Duration) -> Result<bool, ClientError> {
        let news = self.line.receive(wait)?;
        news.map_or(Ok(false), |news| self.handle(news).map(|()| true))
    }

    fn mend(&mut self) -> Result<(), ClientError> {
        self.line.mend()?.map_or(Ok(()), |news| self.handle(news))
    }

    fn handle(&mut self, news: News) -> Result<(), ClientError> {
        match news {
            News::Connected => self.replica.handle_connected(Instant::now()),
            News::Disconnected => self.replica.handle_disconnected(),
            News::Message(message) => {
                self.welcomed |= matches!(message, ServerMessage::Welcome(_));
                match self.replica.handle_message(Instant::now(), message) {
                    Err(ClientError::Dismissed(dismissal)) if dismissal.is_temporary() => {
                        self.line.hang_up(dismissal.to_string());
                        if self.welcomed {
                            self.line.renew_patience();
                        }
                        self.replica.handle_disconnected();
                    }
                    handled => handled?,
                }
            }
        }
        Ok(())
    }

    /// Never blocks: what finds no room stays with the replica.
    fn transmit(&mut self) -> Result<(), ClientError> {
        while let Some(connection) = self.line.connection_mut()
            && connection.has_room()
            && let Some(message) = self.replica.poll_transmit()
        {
            connection.send(&message)?;
        }
        Ok(())
    }
}
