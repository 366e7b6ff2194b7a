//! A blocking loop around a client's [`Logic`], for bots and tools.

use std::time::{Duration, Instant};

use phalanx_protocol::Name;
use phalanx_sim::{Game, Runtime};
use tokio::runtime::Handle;

use crate::driver::Driver;
use crate::remote::random_login;
use crate::{
    Address, ClientError, ClientSettings, Connection, Event, Logic, Outage, RemoteMatch, Replica,
    Source, Thin, Watcher,
};

/// A [`Replica`], a [`Thin`] client or a [`Watcher`] in a match on a server. It reconnects by itself.
///
/// The network runs on tokio, and the logic on the thread that calls [`poll`](Self::poll).
/// The methods block, so that thread must not be one of tokio's.
///
/// ```no_run
/// # use std::time::Duration;
/// # use phalanx_client::{Client, ClientError, Event};
/// fn play(mut client: Client) -> Result<(), ClientError> {
///     while client.replica().end().is_none() {
///         if let Some(Event::Tick(tick)) = client.poll(Duration::from_secs(1))? {
///             println!("{tick}");
///         }
///     }
///     client.leave();
///     Ok(())
/// }
/// ```
pub struct Client<L = Replica>(Driver<L, RemoteMatch>);

impl Client {
    /// Connects by an invite or a link, and waits for the welcome. Later polls load the world.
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
        let replica = Replica::new(
            game,
            runtime,
            address.token(),
            random_login(),
            &settings.replica,
        )?;
        Self::start(tokio, &address, replica, settings)
    }

    /// The replica.
    pub fn replica(&self) -> &Replica {
        &self.0.logic
    }

    /// The replica, to give [orders](Replica::order). The next poll with a connection sends them.
    pub fn replica_mut(&mut self) -> &mut Replica {
        &mut self.0.logic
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
        let thin = Thin::new(game, address.token(), random_login(), &settings.thin)?;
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
        let watcher = Watcher::new(address.token(), random_login(), name);
        Self::start(tokio, &address, watcher, settings)
    }
}

impl<L: Logic> Client<L> {
    fn start(
        tokio: &Handle,
        address: &Address,
        mut logic: L,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        let mut remote = RemoteMatch::new(address, settings);
        remote.connect(tokio, settings.connect_time)?;
        logic.handle_connected(Instant::now());
        let mut client = Self(Driver::new(logic, Box::new(remote)));
        if let Err(error) = client.await_welcome() {
            client.0.source.close().wait();
            return Err(error);
        }
        Ok(client)
    }

    fn await_welcome(&mut self) -> Result<(), ClientError> {
        while self.0.logic.state().welcome.is_none() {
            self.0.flush();
            if !self.0.receive(Instant::now())? {
                self.0.source.wait(Duration::MAX);
            }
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
        loop {
            if let Some(event) = self.0.step(Instant::now())? {
                return Ok(Some(event));
            }
            self.0.check()?;
            let mut wait = patience.saturating_sub(began.elapsed());
            if wait.is_zero() || was_out != self.outage().is_some() {
                return Ok(None);
            }
            if let Some(due) = self.0.logic.poll_timeout() {
                wait = wait.min(due.saturating_duration_since(Instant::now()));
            }
            self.0.source.wait(wait);
        }
    }

    /// The replica, thin client or watcher.
    pub fn logic(&self) -> &L {
        &self.0.logic
    }

    /// The logic, to give orders and make requests. The next poll with a connection sends them.
    pub fn logic_mut(&mut self) -> &mut L {
        &mut self.0.logic
    }

    /// Since when and why the client is without its server, while it is trying to get back.
    pub fn outage(&self) -> Option<&Outage> {
        self.0.outage()
    }

    /// The present connection, for its round trip or to move it to another port.
    pub fn connection(&self) -> Option<&Connection> {
        self.0.source.connection()
    }

    /// The bytes that have come by UDP or TCP, on all its connections.
    pub fn received_bytes(&self) -> u64 {
        self.0.source.received_bytes()
    }

    /// Gives up the seat, or acknowledges the end, and waits briefly until the server knows.
    pub fn leave(mut self) {
        self.0.leave();
        self.0.source.close().wait();
    }
}
