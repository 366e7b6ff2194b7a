//! The match loop: joins a [`Match`] to the network, the journal and the clock.

use std::collections::{HashMap, VecDeque};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytes::Bytes;
use phalanx_protocol::{Dismissal, Invite, ServerMessage, Token};
use phalanx_sim::World;
use ring::rand::{SystemRandom, generate};
use tokio::runtime::Handle;

use crate::identity::Identity;
use crate::journal::Journal;
use crate::quic::{Arrival, Content, Listener, Outbox};
use crate::{ClientId, Event, Match, MatchSettings, Output, ServerError};

/// Where a server listens and keeps its files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerSettings {
    /// The UDP address. Port 0 picks a free one.
    pub listen: SocketAddr,
    /// The folder for the key and the replays. It is made if it is missing.
    pub data: PathBuf,
    /// Whether the system may split large writes into packets, which some hosts get wrong.
    pub segmentation_offload: bool,
    /// How the match ends.
    pub hosted: MatchSettings,
}

impl ServerSettings {
    /// Settings with segmentation offload, for a match without a tick limit.
    pub fn new(listen: SocketAddr, data: impl Into<PathBuf>) -> Self {
        Self {
            listen,
            data: data.into(),
            segmentation_offload: true,
            hosted: MatchSettings::default(),
        }
    }
}

/// One match on one UDP port.
///
/// The network runs on tokio, and the match on the thread that calls [`poll`](Self::poll). The
/// methods block, so that thread must not be one of tokio's.
pub struct Server {
    hosted: Match,
    journal: Journal,
    listener: Listener,
    outboxes: HashMap<ClientId, Outbox>,
    events: VecDeque<Event>,
    invite: Invite,
    tick_time: Duration,
}

impl Server {
    /// Loads or makes the key, starts to listen, and opens a match for `world`, which is at tick 0.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time.
    ///
    /// # Errors
    ///
    /// If the address or the data folder cannot be used, or the setup is too large to send.
    pub fn open(
        tokio: &Handle,
        world: World,
        settings: &ServerSettings,
    ) -> Result<Self, ServerError> {
        let token = Token(
            generate(&SystemRandom::new())
                .map_err(|_| ServerError::Random)?
                .expose(),
        );
        let hosted = Match::new(world, token, settings.hosted)?;
        let identity = Identity::open(&settings.data)?;
        let address = settings.listen;
        let unusable = |cause| ServerError::Listen { address, cause };
        let listener = Listener::bind(tokio, address, &identity, settings.segmentation_offload)
            .map_err(unusable)?;
        let address = reachable(listener.address().map_err(unusable)?);
        Ok(Self {
            journal: Journal::create(&settings.data, hosted.header())?,
            hosted,
            listener,
            outboxes: HashMap::new(),
            events: VecDeque::new(),
            invite: Invite::new(address, identity.fingerprint, token),
            tick_time: Duration::ZERO,
        })
    }

    /// Runs the match until something happens, or until `patience` has passed.
    ///
    /// No tick is simulated while an event waits, so on [`Event::Tick`] the world is at that tick.
    /// The match only advances within this call.
    ///
    /// # Errors
    ///
    /// If the journal cannot be written. The turn is then not sent, and the match cannot go on.
    pub fn poll(&mut self, patience: Duration) -> Result<Option<Event>, ServerError> {
        let began = Instant::now();
        while self.events.is_empty() {
            let mut wait = patience.saturating_sub(began.elapsed());
            if let Some(due) = self.hosted.poll_timeout() {
                wait = wait.min(due.saturating_duration_since(Instant::now()));
            }
            for arrival in self.listener.receive(wait) {
                self.hand_over(arrival);
                self.carry_out()?;
            }

            let now = Instant::now();
            self.hosted.handle_timeout(now);
            self.carry_out()?;
            if self.hosted.simulate() {
                self.tick_time = now.elapsed();
                self.carry_out()?;
            }
            if began.elapsed() >= patience {
                break;
            }
        }
        Ok(self.events.pop_front())
    }

    /// Ends the match at its present tick. Go on polling until [`Event::Closed`].
    ///
    /// # Errors
    ///
    /// If the journal cannot be written.
    pub fn stop(&mut self) -> Result<(), ServerError> {
        self.hosted.handle_stop(Instant::now());
        self.carry_out()
    }

    /// Lets clients read their last messages, then closes. It takes a second at most.
    ///
    /// Merely dropping a server closes its connections too, but loses what is still on its way.
    pub fn close(mut self) {
        self.outboxes.clear();
        self.listener.settle();
    }

    /// The invite to the match. If the server listens on every address, its host is loopback.
    pub fn invite(&self) -> &Invite {
        &self.invite
    }

    /// The match.
    pub fn hosted(&self) -> &Match {
        &self.hosted
    }

    /// The absolute path of the match's replay.
    pub fn replay(&self) -> &Path {
        self.journal.path()
    }

    /// How long the last tick took to seal, record, send and simulate.
    pub fn tick_time(&self) -> Duration {
        self.tick_time
    }

    fn hand_over(&mut self, arrival: Arrival) {
        let client = arrival.client;
        match arrival.content {
            Content::Opened(outbox) => drop(self.outboxes.insert(client, outbox)),
            _ if !self.outboxes.contains_key(&client) => {}
            Content::Message(message) => {
                self.hosted.handle_message(Instant::now(), client, message)
            }
            Content::Unreadable(error) => self.hosted.handle_fault(client, error.into()),
            Content::Gone => self.hosted.handle_disconnect(client),
        }
    }

    fn carry_out(&mut self) -> Result<(), ServerError> {
        while let Some(output) = self.hosted.poll_output() {
            match output {
                Output::RecordTurn(turn) => self.journal.turn(&turn)?,
                Output::RecordEnd(end) => self.journal.end(&end)?,
                Output::Send { to, message } => self.send(&to, &message),
                Output::Close(client) => drop(self.outboxes.remove(&client)),
                Output::Event(event) => self.events.push_back(event),
            }
        }
        Ok(())
    }

    /// A client with no room for a message is dropped, since it must never see a gap.
    fn send(&mut self, to: &[ClientId], message: &ServerMessage) {
        let frame = Bytes::from(
            message
                .to_frame()
                .expect("the limits keep messages within a frame"),
        );
        for client in to {
            if self
                .outboxes
                .get(client)
                .is_some_and(|outbox| !outbox.send(frame.clone()))
            {
                self.outboxes.remove(client);
                self.hosted.handle_fault(*client, Dismissal::TooSlow);
            }
        }
    }
}

/// Nobody can connect to the unspecified address.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    address
}
