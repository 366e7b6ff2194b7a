//! A [`Client`] whose waiting, for the connection and for the farewell, is done on other threads.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, mem, panic};

use phalanx_protocol::Request;
use phalanx_sim::{Game, Runtime, Tick};

use super::Source;
use crate::{Address, Client, ClientError, ClientSettings, Event, Outage, Replica};

/// A match on a server, as the [`Source`] of a [`Session`](super::Session).
///
/// It has one thread of its own for the network. Dropping it leaves the match in the background.
pub struct RemoteMatch {
    stage: Stage,
    /// Those that wait for the replica.
    requests: Vec<Request>,
    /// It is returned once the turns that came before it have been played.
    failure: Option<ClientError>,
}

enum Stage {
    Joining(JoinHandle<Result<Joined, ClientError>>),
    Joined(Box<Joined>),
    Gone,
}

struct Joined {
    client: Client,
    /// After the client, which needs it until it is dropped.
    _network: tokio::runtime::Runtime,
}

/// A farewell that is on its way. Dropping this lets it go on.
#[derive(Debug, Default)]
pub struct Leaving(Option<JoinHandle<()>>);

impl Leaving {
    /// Whether it is done.
    pub fn is_finished(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Waits until the server knows, for about two seconds at most once it is connected.
    pub fn wait(self) {
        if let Some(Err(panic)) = self.0.map(JoinHandle::join) {
            panic::resume_unwind(panic);
        }
    }
}

impl RemoteMatch {
    /// Begins to connect by an invite or a link, and returns at once. What [`Client::join`] would
    /// fail with, a poll does.
    pub fn join(
        address: impl Into<Address>,
        game: &Game,
        runtime: &Runtime,
        settings: &ClientSettings,
    ) -> Self {
        let address = address.into();
        let own = (address.clone(), game.clone(), runtime.clone());
        let settings = settings.clone();
        let thread = thread::Builder::new().name("phalanx-join".to_owned());
        let (stage, failure) =
            match thread.spawn(move || Joined::new(&own.0, &own.1, &own.2, &settings)) {
                Ok(thread) => (Stage::Joining(thread), None),
                Err(error) => (Stage::Gone, Some(no_thread(&address, &error))),
            };
        Self {
            stage,
            requests: Vec::new(),
            failure,
        }
    }

    /// The client, such as for its connection's round trip, once it has been let in.
    pub fn client(&self) -> Option<&Client> {
        match &self.stage {
            Stage::Joined(joined) => Some(&joined.client),
            _ => None,
        }
    }

    fn client_mut(&mut self) -> Option<&mut Client> {
        match &mut self.stage {
            Stage::Joined(joined) => Some(&mut joined.client),
            _ => None,
        }
    }

    fn take_client_if_joined(&mut self) -> Result<(), ClientError> {
        self.stage = match mem::replace(&mut self.stage, Stage::Gone) {
            Stage::Joining(thread) if thread.is_finished() => {
                let mut joined = thread
                    .join()
                    .unwrap_or_else(|it| panic::resume_unwind(it))?;
                for request in self.requests.drain(..) {
                    joined.client.replica_mut().request(request);
                }
                Stage::Joined(Box::new(joined))
            }
            stage => stage,
        };
        self.failure.take().map_or(Ok(()), Err)
    }
}

impl Source for RemoteMatch {
    fn advance(&mut self, _now: Instant, _wanted: Tick) -> Result<Option<Event>, ClientError> {
        let Stage::Joined(joined) = &mut self.stage else {
            return self.take_client_if_joined().map(|()| None);
        };
        let client = &mut joined.client;
        if self.failure.is_none() {
            match client.poll(Duration::ZERO) {
                Err(error) if client.replica().is_holding_back() => self.failure = Some(error),
                // The server need not wait while the player looks at the result.
                Ok(Some(event @ Event::Ended { .. })) => {
                    client.replica_mut().leave();
                    return Ok(Some(event));
                }
                polled => return polled,
            }
        }
        let replica = client.replica_mut();
        match replica.advance(Instant::now())? {
            None if !replica.is_holding_back() && replica.end().is_none() => {
                self.failure.take().map_or(Ok(None), Err)
            }
            event => Ok(event),
        }
    }

    fn replica(&self) -> Option<&Replica> {
        self.client().map(Client::replica)
    }

    fn replica_mut(&mut self) -> Option<&mut Replica> {
        self.client_mut().map(Client::replica_mut)
    }

    fn request(&mut self, request: Request) {
        match self.replica_mut() {
            Some(replica) => replica.request(request),
            None => self.requests.push(request),
        }
    }

    fn flush(&mut self) {
        if let Some(Err(error)) = self.client_mut().map(Client::transmit) {
            self.failure.get_or_insert(error);
        }
    }

    fn outage(&self) -> Option<&Outage> {
        self.client()?.outage()
    }

    fn leave(&mut self) -> Leaving {
        let stage = mem::replace(&mut self.stage, Stage::Gone);
        if matches!(stage, Stage::Gone) {
            return Leaving::default();
        }
        let leave = move || match stage {
            Stage::Joining(thread) => {
                if let Ok(Ok(joined)) = thread.join() {
                    joined.client.leave();
                }
            }
            Stage::Joined(joined) => joined.client.leave(),
            Stage::Gone => {}
        };
        let thread = thread::Builder::new().name("phalanx-leave".to_owned());
        Leaving(thread.spawn(leave).ok())
    }
}

impl Drop for RemoteMatch {
    fn drop(&mut self) {
        self.leave();
    }
}

impl Joined {
    fn new(
        address: &Address,
        game: &Game,
        runtime: &Runtime,
        settings: &ClientSettings,
    ) -> Result<Self, ClientError> {
        let network = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("phalanx-network")
            .enable_all()
            .build()
            .map_err(|error| no_thread(address, &error))?;
        Ok(Self {
            client: Client::join(network.handle(), address.clone(), game, runtime, settings)?,
            _network: network,
        })
    }
}

fn no_thread(address: &Address, error: &io::Error) -> ClientError {
    ClientError::Unreachable {
        address: address.authority(),
        cause: format!("there is no thread for the network: {error}"),
    }
}
