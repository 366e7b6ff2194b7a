//! The way into the matches, which every transport shares: who is let in, how fast a client is
//! read, and what may wait to be sent to it.

mod admission;
mod budget;
mod figures;
mod inbound;
pub(crate) mod limits;
mod outbox;
mod pace;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use phalanx_protocol::{ClientMessage, Dismissal, Encoding, Hello, MatchId, ServerMessage};

pub(crate) use admission::{Admission, Excess, Place};
pub(crate) use budget::Room;
pub(crate) use figures::Gauge;
pub use figures::{Link, NetworkStats};
pub(crate) use inbound::{Arrival, Content, Feed, Hurry, Intake, LAST_WORDS_TIME};
pub(crate) use outbox::{Encoded, LINGER, Outbox, Queued, Queues};

use crate::{ClientId, CongestionControl};
use figures::Totals;

/// How long closing waits for last messages to be read, and again for the close to go out.
pub(crate) const CLOSE_TIME: Duration = Duration::from_millis(500);

/// Where a server listens, and how many clients it lets in.
///
/// The limits count QUIC and WebSocket together. An IPv6 address counts as its /64.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// The UDP address. Port 0 picks a free one.
    pub listen: SocketAddr,
    /// Whether the system may split large writes into packets, which some hosts get wrong.
    pub segmentation_offload: bool,
    /// How QUIC decides how fast to send.
    pub congestion: CongestionControl,
    /// The PEM files of a certificate chain and of its key, for [HTTPS](crate::WebSettings::tls).
    /// They are read again when they change. Invites pin the server's own key either way.
    pub certificate: Option<(PathBuf, PathBuf)>,
    /// The most connections that are past their hello. By default 4,096.
    pub connections: usize,
    /// The most of those from one address. By default 1,024.
    pub connections_per_address: usize,
    /// The most connections that are not past their hello: by default 1,024. One address may have half.
    pub handshakes: usize,
    /// How many handshakes one address may begin in a second, after a burst. By default 100.
    pub handshakes_per_second: u32,
    /// How long a connection may take from its first packet to its hello. By default 10 s.
    pub handshake_time: Duration,
}

impl NetworkSettings {
    /// The default limits, with segmentation offload and without a certificate.
    pub fn new(listen: SocketAddr) -> Self {
        Self {
            listen,
            segmentation_offload: true,
            congestion: CongestionControl::default(),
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

/// What all connections of a server use.
pub(crate) struct Door {
    admission: Arc<Admission>,
    pub(crate) totals: Totals,
    pub(crate) handshake_time: Duration,
    accepted: AtomicU64,
}

/// A connection that counts against the limits.
pub(crate) struct Visitor {
    pub(crate) client: ClientId,
    pub(crate) address: SocketAddr,
    place: Place,
}

/// What came first on a connection. Even an unreadable hello has an encoding to be answered in.
pub(crate) struct Greeting {
    pub(crate) encoding: Encoding,
    pub(crate) hello: Result<Hello, Dismissal>,
}

impl Greeting {
    pub(crate) fn read(payload: &[u8]) -> Self {
        let encoding = Encoding::of_hello(payload);
        let hello = match encoding.decode_client(payload) {
            Ok(ClientMessage::Hello(hello)) => Ok(hello),
            Ok(_) => Err(Dismissal::violation("the first message must be a hello")),
            Err(error) => Err(error.into()),
        };
        Self { encoding, hello }
    }
}

impl Door {
    pub(crate) fn new(settings: &NetworkSettings) -> Arc<Self> {
        Arc::new(Self {
            admission: Admission::new(settings),
            totals: Totals::default(),
            handshake_time: settings.handshake_time,
            accepted: AtomicU64::new(0),
        })
    }

    /// Counts a handshake from an address that is known to be its sender's, or else the refusal.
    pub(crate) fn knock(&self, address: SocketAddr) -> Option<Visitor> {
        let begun = self.admission.begin(Instant::now(), address.ip());
        let place = begun.inspect_err(|excess| self.totals.refuse(address, excess.name()));
        Some(Visitor {
            place: place.ok()?,
            client: ClientId(self.accepted.fetch_add(1, Relaxed) + 1),
            address,
        })
    }

    /// Hands a visitor to the match that its hello names, or else tells it why not.
    pub(crate) fn admit(
        &self,
        router: &dyn Router,
        visitor: &mut Visitor,
        hello: Result<Hello, Dismissal>,
        outbox: Outbox,
    ) -> Option<Feed> {
        let routed = hello.and_then(|hello| Ok((router.route(hello.token.match_id)?, hello)));
        let (inbox, hello) = self.establish(visitor, routed, &outbox)?;
        Some(Feed::open(visitor.client, inbox, outbox, hello))
    }

    /// Counts a visitor that is `welcome` as a connection. Any other, or one too many, is dismissed.
    pub(crate) fn establish<T>(
        &self,
        visitor: &mut Visitor,
        welcome: Result<T, Dismissal>,
        outbox: &Outbox,
    ) -> Option<T> {
        let (name, dismissal) = match welcome {
            Ok(welcome) => match visitor.place.establish() {
                Ok(()) => return Some(welcome),
                Err(excess) => (excess.name(), excess.dismissal()),
            },
            Err(dismissal) => (dismissal.name(), dismissal),
        };
        self.totals.refuse(visitor.address, name);
        outbox.send_last(&ServerMessage::Dismissed(dismissal));
        None
    }
}
