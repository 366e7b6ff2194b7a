//! The source for a match on a server: one [`Connection`] after another, as [`ReconnectPolicy`] decides.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use phalanx_protocol::{ClientMessage, Secret, ServerMessage};
use phalanx_sim::{Game, Runtime};
use ring::rand::{SystemRandom, generate};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use crate::connection::{Dialer, random_backoff};
use crate::reconnect::ReconnectPolicy;
use crate::{
    Address, Authorities, ClientError, Connection, Leaving, Outage, Replica, ReplicaSettings,
    Source, SourceEvent, ThinSettings,
};

/// The longest wait for a message, after which the policy looks at the silence again.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// The longest wait in an outage, when a dial may finish while the old connection is waited on.
const OUTAGE_CHECK_INTERVAL: Duration = Duration::from_millis(10);

/// How a client connects and plays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientSettings {
    /// Whether the system may split large writes into packets, which some hosts get wrong.
    pub segmentation_offload: bool,
    /// How long to try a server that has never answered. By default 10 s.
    pub connect_time: Duration,
    /// How long to try a server that is lost or busy. By default 120 s. For a client that has been in
    /// the match it starts anew whenever the server says to come back, up to eight times as long in all.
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
            connect_time: Duration::from_secs(10),
            reconnect_time: Duration::from_secs(120),
            authorities: Authorities::default(),
            replica: ReplicaSettings::default(),
            thin: ThinSettings::default(),
        }
    }
}

/// A match on a server, as the [`Source`] of a [`Session`](crate::Session).
///
/// It has one thread of its own for the network, and reconnects by itself.
pub struct RemoteMatch {
    /// The replica, until a session takes it. A `Client` brings its own logic.
    replica: Option<Replica>,
    dialer: Arc<Dialer>,
    policy: ReconnectPolicy,
    connection: Option<Connection>,
    /// The dial that is under way, if there is one.
    dial: JoinSet<Result<Connection, ClientError>>,
    /// What to receive next: what ended a wait, or why joining could not begin.
    pending: Option<Result<ServerMessage, ClientError>>,
    /// The bytes that came on the connections before the present one.
    earlier_bytes: u64,
    /// Where dials run. There is none if joining could not begin.
    tokio: Option<Handle>,
    /// The runtime behind `tokio`, unless a `Client`'s owner has lent it.
    own_runtime: Option<tokio::runtime::Runtime>,
}

/// Draws the secret by which the server knows this client again on a later connection.
pub(crate) fn random_login() -> Secret {
    let login = generate(&SystemRandom::new()).expect("the system gives random numbers");
    Secret(login.expose())
}

impl RemoteMatch {
    /// Begins to connect by an invite or a link, and returns at once. The session's polls take the
    /// seat, and fail with what [`Client::join`](crate::Client::join) would.
    ///
    /// # Panics
    ///
    /// If the system gives no secure random numbers.
    pub fn join(
        address: impl Into<Address>,
        game: &Game,
        runtime: &Runtime,
        settings: &ClientSettings,
    ) -> Self {
        let address = address.into();
        let login = random_login();
        let new = |settings| Replica::new(game, runtime, address.token(), login, settings);
        let checked = settings.replica.check(game);
        // With an unknown bot the first poll fails, but a session still needs a replica.
        let without_bot = ReplicaSettings::default();
        let replica = new(&settings.replica).or_else(|_| new(&without_bot));
        let mut remote = Self::new(&address, settings);
        remote.replica = replica.ok();
        match checked.and_then(|()| network_runtime(&address)) {
            Ok(network) => {
                let dialer = remote.dialer.clone();
                let dial = dialer.dial(Some(settings.connect_time), random_backoff());
                remote.dial.spawn_on(dial, network.handle());
                remote.tokio = Some(network.handle().clone());
                remote.own_runtime = Some(network);
            }
            Err(error) => remote.pending = Some(Err(error)),
        }
        remote
    }

    pub(crate) fn new(address: &Address, settings: &ClientSettings) -> Self {
        Self {
            replica: None,
            dialer: Dialer::new(address, settings),
            policy: ReconnectPolicy::new(settings.reconnect_time, random_backoff()),
            connection: None,
            dial: JoinSet::new(),
            pending: None,
            earlier_bytes: 0,
            tokio: None,
            own_runtime: None,
        }
    }

    /// Makes the first connection, and blocks until it is there. Later dials run on `tokio` too.
    pub(crate) fn connect(
        &mut self,
        tokio: &Handle,
        connect_time: Duration,
    ) -> Result<(), ClientError> {
        let dialer = self.dialer.clone();
        let dial = dialer.dial(Some(connect_time), random_backoff());
        self.connection = Some(tokio.block_on(dial)?);
        self.policy.handle_connected(Instant::now());
        self.tokio = Some(tokio.clone());
        Ok(())
    }

    /// The present connection, for its round trip or to move it to another port.
    pub fn connection(&self) -> Option<&Connection> {
        self.connection.as_ref()
    }

    /// The bytes that have come by UDP or TCP, on all its connections.
    pub fn received_bytes(&self) -> u64 {
        self.earlier_bytes + self.connection().map_or(0, Connection::received_bytes)
    }

    /// Blocks until there may be something to receive, for `patience` at most.
    pub(crate) fn wait(&mut self, patience: Duration) {
        let patience = patience.min(match self.policy.outage() {
            Some(_) => OUTAGE_CHECK_INTERVAL,
            None => CHECK_INTERVAL,
        });
        match &mut self.connection {
            _ if self.pending.is_some() => {}
            Some(connection) => self.pending = connection.receive(patience).transpose(),
            None => thread::sleep(patience),
        }
    }

    /// Starts or stops dialling as the policy says, and takes over a connection that is ready.
    fn reconnect(&mut self, now: Instant) -> Result<Option<SourceEvent>, ClientError> {
        let bytes = self.connection().map_or(0, Connection::received_bytes);
        let should_dial = self.policy.should_dial(now, bytes)?;
        let Some(tokio) = self.tokio.as_ref().filter(|_| should_dial) else {
            self.stop_dialling();
            return Ok(None);
        };
        if self.dial.is_empty() {
            let dial = self.dialer.clone().dial(None, self.policy.next_backoff());
            self.dial.spawn_on(dial, tokio);
        }
        let Some(outcome) = self.dial.try_join_next() else {
            return Ok(None);
        };
        let shut_down = |_| ClientError::Lost("the network's runtime has shut down".to_owned());
        self.replace_connection(Some(outcome.map_err(shut_down)??));
        self.policy.handle_connected(now);
        Ok(Some(SourceEvent::Connected))
    }

    fn stop_dialling(&mut self) {
        self.dial.abort_all();
        self.dial.detach_all();
    }

    fn replace_connection(&mut self, next: Option<Connection>) {
        self.earlier_bytes = self.received_bytes();
        self.connection = next;
    }
}

impl Source for RemoteMatch {
    fn take_replica(&mut self) -> Replica {
        self.replica.take().expect("a source serves one session")
    }

    fn receive(
        &mut self,
        now: Instant,
        needs_server: bool,
    ) -> Result<Option<SourceEvent>, ClientError> {
        self.wait(Duration::ZERO);
        if let Some(received) = self.pending.take() {
            let event = self.policy.handle_received(now, received)?;
            if let SourceEvent::Disconnected = event {
                self.replace_connection(None);
            }
            return Ok(Some(event));
        }
        // Only now that all is read does silence say something about the server.
        if needs_server {
            return self.reconnect(now);
        }
        self.stop_dialling();
        Ok(None)
    }

    fn send(&mut self, message: ClientMessage) -> Result<(), ClientError> {
        let connection = self.connection.as_mut();
        connection.map_or(Ok(()), |connection| connection.send(&message))
    }

    fn can_send(&self) -> bool {
        self.connection().is_some_and(Connection::has_room)
    }

    fn outage(&self) -> Option<&Outage> {
        self.policy.outage()
    }

    /// Unless the server is silent, it first gets to read what was sent.
    fn close(&mut self) -> Leaving {
        self.stop_dialling();
        let Some(connection) = self.connection.take() else {
            return Leaving::default();
        };
        let is_silent = self.policy.is_silent();
        let own_runtime = self.own_runtime.take();
        let closing = move || {
            match is_silent {
                true => connection.abandon(),
                false => connection.close(),
            }
            drop(own_runtime);
        };
        let thread = thread::Builder::new().name("phalanx-leave".to_owned());
        Leaving(thread.spawn(closing).ok())
    }
}

/// Dropping a runtime would wait for its threads, and so for a name that is being looked up.
impl Drop for RemoteMatch {
    fn drop(&mut self) {
        if let Some(runtime) = self.own_runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn network_runtime(address: &Address) -> Result<tokio::runtime::Runtime, ClientError> {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("phalanx-network")
        .enable_all()
        .build()
        .map_err(|error| ClientError::Unreachable {
            address: address.authority(),
            cause: format!("there is no thread for the network: {error}"),
        })
}
