//! The QUIC endpoint. Its tasks run on tokio, and hand what arrives to the match that it is for.

mod admission;
mod budget;
mod congestion;
mod connection;
mod figures;
mod inbound;
pub(crate) mod limits;
mod outbox;
mod pace;
#[cfg(test)]
mod tests;
mod transport;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use phalanx_protocol::{Dismissal, MatchId};
use quinn::{Endpoint, VarInt};
use tokio::runtime::Handle;

pub use figures::{Link, NetworkFigures};
pub(crate) use inbound::{Arrival, Content};
pub(crate) use outbox::{Encoded, Outbox};

use crate::ClientId;
use crate::identity::Identity;
use admission::Admission;
use figures::Totals;

/// How long closing waits for last messages to be read, and again for the close to go out.
const CLOSE_TIME: Duration = Duration::from_millis(500);

/// Where a server listens, and how many clients it lets in.
///
/// The defaults are the [limits](crate::limits) of the same names. An IPv6 address counts as its /64.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// The UDP address. Port 0 picks a free one.
    pub listen: SocketAddr,
    /// Whether the system may split large writes into packets, which some hosts get wrong.
    pub segmentation_offload: bool,
    /// The PEM files of a certificate chain and of its key. Without them the server signs its own.
    pub certificate: Option<(PathBuf, PathBuf)>,
    /// The most connections that are past their hello.
    pub connections: usize,
    /// The most of those from one address.
    pub connections_per_address: usize,
    /// The most connections that are not past their hello. One address may have up to half of them.
    pub handshakes: usize,
    /// How many handshakes one address may begin in a second, after a burst.
    pub handshakes_per_second: u32,
    /// How long a connection may take from its first packet to its hello.
    pub handshake_time: Duration,
}

impl NetworkSettings {
    /// The default limits, with segmentation offload and without a certificate.
    pub fn new(listen: SocketAddr) -> Self {
        Self {
            listen,
            segmentation_offload: true,
            certificate: None,
            connections: limits::CONNECTIONS,
            connections_per_address: limits::CONNECTIONS_PER_ADDRESS,
            handshakes: limits::HANDSHAKES,
            handshakes_per_second: limits::HANDSHAKES_PER_SECOND,
            handshake_time: limits::HANDSHAKE_TIME,
        }
    }
}

/// Finds the match that a hello names. It is called on tokio's threads, and must not block.
pub(crate) trait Router: Send + Sync + 'static {
    fn route(&self, id: MatchId) -> Result<Inbox, Dismissal>;
}

/// Hands an arrival to a match without blocking. It returns `false` once the match is gone.
pub(crate) type Inbox = Arc<dyn Fn(Arrival) -> bool + Send + Sync>;

/// What all connections of a listener use.
struct Door {
    router: Arc<dyn Router>,
    admission: Arc<Admission>,
    totals: Totals,
    handshake_time: Duration,
}

pub(crate) struct Listener {
    endpoint: Endpoint,
    address: SocketAddr,
    tokio: Handle,
    door: Arc<Door>,
}

impl Listener {
    pub(crate) fn bind(
        tokio: &Handle,
        settings: &NetworkSettings,
        identity: &Identity,
        router: Arc<dyn Router>,
    ) -> io::Result<Self> {
        let _context = tokio.enter();
        let endpoint = transport::endpoint(settings, identity)?;
        let address = endpoint.local_addr()?;
        let door = Arc::new(Door {
            router,
            admission: Admission::new(settings),
            totals: Totals::default(),
            handshake_time: settings.handshake_time,
        });
        tokio.spawn(accept(endpoint.clone(), door.clone()));
        Ok(Self {
            endpoint,
            address,
            tokio: tokio.clone(),
            door,
        })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(crate) fn figures(&self) -> NetworkFigures {
        self.door.totals.figures()
    }

    /// Waits a moment for every connection to end.
    pub(crate) fn settle(&self) {
        // Not `block_on`, which would make dropping a server panic within a task.
        let (settled, wait) = mpsc::channel::<()>();
        let endpoint = self.endpoint.clone();
        self.tokio.spawn(async move {
            endpoint.wait_idle().await;
            drop(settled);
        });
        let _ = wait.recv_timeout(CLOSE_TIME);
    }
}

/// Tells the remaining clients, also after an error, so that they need not wait for a timeout.
impl Drop for Listener {
    fn drop(&mut self) {
        self.endpoint
            .close(VarInt::from_u32(0), b"the server is shutting down");
        self.settle();
    }
}

async fn accept(endpoint: Endpoint, door: Arc<Door>) {
    let mut accepted = 0;
    while let Some(incoming) = endpoint.accept().await {
        // Every newcomer first proves that it receives at its address. That costs it a round trip,
        // and in return a forged sender can use up neither memory nor another's allowance.
        if !incoming.remote_address_validated() {
            // Fails only for an address that is validated already.
            let _ = incoming.retry();
            continue;
        }
        let address = incoming.remote_address();
        match door.admission.begin(Instant::now(), address.ip()) {
            Ok(place) => {
                accepted += 1;
                let client = ClientId(accepted);
                tokio::spawn(connection::serve(incoming, place, client, door.clone()));
            }
            Err(excess) => {
                door.totals.refuse(address, excess.name());
                incoming.refuse();
            }
        }
    }
}
