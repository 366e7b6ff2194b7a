//! Joins a client's [`Logic`] to its server, through one [`Connection`] after another.

mod line;

use std::time::{Duration, Instant};

use phalanx_protocol::{Name, Secret, ServerMessage};
use phalanx_sim::{Game, Runtime};
use ring::rand::{SystemRandom, generate};
use tokio::runtime::Handle;

pub use line::Outage;

use crate::connection::{Backoff, CONNECT_TIME, Dialer, Persistence};
use crate::{
    Address, Authorities, ClientError, Connection, Event, Logic, Replica, ReplicaSettings, Thin,
    ThinSettings, Watcher,
};
use line::{Line, News};

/// The most messages that are handed to the logic before it takes its next step.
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
    /// Who may vouch for the server of an `https` link.
    pub authorities: Authorities,
    /// A replica's name, bot and team.
    pub replica: ReplicaSettings,
    /// A thin client's name, bot and viewport.
    pub thin: ThinSettings,
}

impl Default for ClientSettings {
    fn default() -> Self {
        Self {
            segmentation_offload: true,
            connect_time: CONNECT_TIME,
            reconnect_time: Duration::from_secs(120),
            authorities: Authorities::default(),
            replica: ReplicaSettings::default(),
            thin: ThinSettings::default(),
        }
    }
}

/// A [`Replica`], a [`Thin`] client or a [`Watcher`] in a match on a server. It returns by itself
/// after losing its connection.
///
/// The network runs on tokio, and the logic on the thread that calls [`poll`](Self::poll).
/// The methods block, so that thread must not be one of tokio's.
pub struct Client<L = Replica> {
    line: Line,
    logic: L,
    welcomed: bool,
    /// What has ended the line. It is returned once the logic has used all that arrived before.
    failure: Option<ClientError>,
}

impl Client {
    /// Connects by an invite or a link, and waits for the welcome. The world is loaded by the polls that follow.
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
        address: impl Into<Address>,
        game: &Game,
        runtime: &Runtime,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        let address = address.into();
        let replica = Replica::new(game, runtime, address.token(), login(), &settings.replica)?;
        Self::start(tokio, &address, replica, settings)
    }

    /// The replica.
    pub fn replica(&self) -> &Replica {
        &self.logic
    }

    /// The replica, to give [orders](Replica::order). The next poll with a connection sends them.
    pub fn replica_mut(&mut self) -> &mut Replica {
        &mut self.logic
    }
}

impl Client<Thin> {
    /// Like [`join`](Client::join), as a thin client. Without a `game` it [joins any](Thin::new).
    ///
    /// # Errors
    ///
    /// If there is no such thin bot, the server is not reached or not trusted, or it gives no seat.
    pub fn join_thin(
        tokio: &Handle,
        address: impl Into<Address>,
        game: Option<&Game>,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        let address = address.into();
        let thin = Thin::new(game, address.token(), login(), &settings.thin)?;
        Self::start(tokio, &address, thin, settings)
    }
}

impl Client<Watcher> {
    /// Like [`join`](Client::join), as a watcher of any game.
    ///
    /// # Errors
    ///
    /// If the server is not reached or not trusted, or it admits no watcher.
    pub fn watch(
        tokio: &Handle,
        address: impl Into<Address>,
        name: Name,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        let address = address.into();
        let watcher = Watcher::new(address.token(), login(), name);
        Self::start(tokio, &address, watcher, settings)
    }
}

fn login() -> Secret {
    let login = generate(&SystemRandom::new()).expect("the system gives random numbers");
    Secret(login.expose())
}

impl<L: Logic> Client<L> {
    fn start(
        tokio: &Handle,
        address: &Address,
        mut logic: L,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        let dialer = Dialer::new(
            address,
            settings.segmentation_offload,
            &settings.authorities,
        );
        let persistence = Persistence::First(settings.connect_time);
        let first = tokio.block_on(dialer.clone().dial(Backoff::default(), persistence))?;
        logic.handle_connected(Instant::now());
        let mut client = Self {
            line: Line::new(tokio, dialer, first, settings.reconnect_time),
            logic,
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

    /// Sends what the logic has to say, and takes its next step if there is one within `patience`.
    ///
    /// It returns `None` early when an [outage](Self::outage) begins or ends.
    ///
    /// # Errors
    ///
    /// On a final dismissal, or an outage that lasts too long. [`leave`](Self::leave) is all that
    /// remains then.
    pub fn poll(&mut self, patience: Duration) -> Result<Option<Event>, ClientError> {
        let began = Instant::now();
        let was_out = self.outage().is_some();
        let mut wait = Duration::ZERO;
        loop {
            if self.failure.is_none() {
                self.failure = self.listen(wait).err();
            }
            let event = self.logic.advance(Instant::now())?;
            self.transmit()?;
            if event.is_some() {
                return Ok(event);
            }
            if let Some(failure) = self.failure.take().filter(|_| self.logic.end().is_none()) {
                return Err(failure);
            }
            wait = patience.saturating_sub(began.elapsed());
            if wait.is_zero() || was_out != self.outage().is_some() {
                return Ok(None);
            }
            if let Some(due) = self.logic.poll_timeout() {
                wait = wait.min(due.saturating_duration_since(Instant::now()));
            }
        }
    }

    /// The replica, thin client or watcher.
    pub fn logic(&self) -> &L {
        &self.logic
    }

    /// The same, to give orders and make requests. The next poll with a connection sends them.
    pub fn logic_mut(&mut self) -> &mut L {
        &mut self.logic
    }

    /// Since when and why the client is without its server, while it is trying to get back.
    pub fn outage(&self) -> Option<&Outage> {
        self.line.outage().filter(|_| self.logic.needs_server())
    }

    /// The present connection, for its round trip or to move it to another port.
    pub fn connection(&self) -> Option<&Connection> {
        self.line.connection()
    }

    /// The bytes that have come by UDP or TCP, on all its connections.
    pub fn received_bytes(&self) -> u64 {
        self.line.received_bytes()
    }

    /// Gives up the seat, or acknowledges the end, and waits briefly until the server knows.
    pub fn leave(mut self) {
        self.logic.leave();
        if let Err(error) = self.transmit() {
            tracing::debug!(%error, "left without saying so");
        }
        self.line.close();
    }

    /// Hands the logic all that has arrived, after waiting up to `wait` for the first of it.
    fn listen(&mut self, mut wait: Duration) -> Result<(), ClientError> {
        for _ in 0..MESSAGES_PER_STEP {
            // With messages unread, the line's silence says nothing about the server.
            if self.logic.is_full() {
                return Ok(());
            }
            if !self.receive(std::mem::take(&mut wait))? {
                break;
            }
        }
        // With all of the match at hand, the server is no longer needed, and may well be gone.
        if self.logic.needs_server() {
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
            News::Connected => self.logic.handle_connected(Instant::now()),
            News::Disconnected => self.logic.handle_disconnected(),
            News::Message(message) => {
                self.welcomed |= matches!(message, ServerMessage::Welcome(_));
                match self.logic.handle_message(Instant::now(), message) {
                    Err(ClientError::Dismissed(dismissal)) if dismissal.is_temporary() => {
                        self.line.hang_up(dismissal.to_string());
                        if self.welcomed {
                            self.line.renew_patience();
                        }
                        self.logic.handle_disconnected();
                    }
                    handled => handled?,
                }
            }
        }
        Ok(())
    }

    /// Never blocks: what finds no room stays with the logic.
    pub(crate) fn transmit(&mut self) -> Result<(), ClientError> {
        while let Some(connection) = self.line.connection_mut()
            && connection.has_room()
            && let Some(message) = self.logic.poll_transmit()
        {
            connection.send(&message)?;
        }
        Ok(())
    }
}
