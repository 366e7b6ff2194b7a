//! The gateway to the matches, which QUIC and WebSocket share: who is let in, how fast a client is
//! read, and what may wait to be sent to it.

mod connection_limiter;
mod inbound;
mod outbox;
mod stats;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use phalanx_protocol::{ClientMessage, Dismissal, Encoding, Hello, MatchId, ServerMessage};
use tokio::time::{Instant, timeout};

pub(crate) use self::connection_limiter::{ConnectionLimiter, ConnectionPermit, LimitExceeded};
pub(crate) use self::inbound::{
    ClientEvent, FINAL_READ_TIME, InboundLimiter, InboundSender, Unthrottled,
};
pub(crate) use self::outbox::{Encoded, LINGER, Outbox, Queued, Queues};
pub(crate) use self::stats::ConnectionMeter;
use self::stats::NetworkCounters;
pub use self::stats::{ConnectionStats, NetworkStats};
use crate::{ClientId, CongestionControl, limits};

/// The reason with which a connection is closed when its handshake time is up.
pub(crate) const NO_HELLO: &str = "no hello came in time";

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
    /// The most such connections from one address. By default 1,024.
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

/// Hands a client's event to a match without blocking. It returns `false` once the match is gone.
pub(crate) type Inbox = Arc<dyn Fn(ClientId, ClientEvent) -> bool + Send + Sync>;

/// The first message of a connection. Even an unreadable hello has an encoding to be answered in.
pub(crate) struct FirstMessage {
    pub(crate) encoding: Encoding,
    pub(crate) hello: Result<Hello, Dismissal>,
}

impl FirstMessage {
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

/// The limits and the counters that all connections of a server share.
pub(crate) struct Gateway {
    limiter: Arc<ConnectionLimiter>,
    pub(crate) counters: NetworkCounters,
    handshake_time: Duration,
    last_client_id: AtomicU64,
}

impl Gateway {
    pub(crate) fn new(settings: &NetworkSettings) -> Arc<Self> {
        Arc::new(Self {
            limiter: ConnectionLimiter::new(settings),
            counters: NetworkCounters::default(),
            handshake_time: settings.handshake_time,
            last_client_id: AtomicU64::new(0),
        })
    }

    /// Counts a handshake from a validated address. Beyond a limit, it counts a refusal instead.
    pub(crate) fn begin_handshake(self: &Arc<Self>, address: SocketAddr) -> Option<ClientSlot> {
        let permit = self.limiter.begin(Instant::now().into(), address.ip());
        let permit = permit.inspect_err(|limit| self.counters.refuse(address, limit.name()));
        Some(ClientSlot {
            permit: permit.ok()?,
            client: ClientId(self.last_client_id.fetch_add(1, Relaxed) + 1),
            address,
            gateway: self.clone(),
        })
    }
}

/// One connection's id and its share of the gateway's limits, from its handshake to its close.
pub(crate) struct ClientSlot {
    pub(crate) client: ClientId,
    pub(crate) address: SocketAddr,
    permit: ConnectionPermit,
    gateway: Arc<Gateway>,
}

impl ClientSlot {
    /// Has the connection's traffic count in the server's stats, until [`close`](Self::close).
    pub(crate) fn open(&self, meter: Arc<dyn ConnectionMeter>) {
        self.gateway.counters.open(self.client, meter);
    }

    /// Awaits a `step` of the handshake that `began` then. If the time is up, it counts a refusal.
    pub(crate) async fn in_handshake_time<T>(
        &self,
        began: Instant,
        step: impl IntoFuture<Output = T>,
    ) -> Option<T> {
        let time_left = self.gateway.handshake_time.saturating_sub(began.elapsed());
        let outcome = timeout(time_left, step).await;
        outcome.inspect_err(|_| self.refuse("handshake_time")).ok()
    }

    /// Hands the client to the match that its hello names, or else tells it why not.
    pub(crate) fn join_match(
        &mut self,
        router: &dyn Router,
        hello: Result<Hello, Dismissal>,
        outbox: Outbox,
    ) -> Option<InboundSender> {
        let routed = hello.and_then(|hello| Ok((router.route(hello.token.match_id)?, hello)));
        let (inbox, hello) = self.establish(routed, &outbox)?;
        Some(InboundSender::open(self.client, inbox, outbox, hello))
    }

    /// Counts an `accepted` client as a connection. Any other, or one too many, is dismissed.
    pub(crate) fn establish<T>(
        &mut self,
        accepted: Result<T, Dismissal>,
        outbox: &Outbox,
    ) -> Option<T> {
        let (reason, dismissal) = match accepted {
            Ok(accepted) => match self.permit.establish() {
                Ok(()) => return Some(accepted),
                Err(limit) => (limit.name(), limit.dismissal()),
            },
            Err(dismissal) => (dismissal.name(), dismissal),
        };
        self.refuse(reason);
        outbox.send_last(&ServerMessage::Dismissed(dismissal));
        None
    }

    /// The permit goes first, so a connection that the stats show as closed blocks no new one.
    pub(crate) fn close(self) {
        drop(self.permit);
        self.gateway.counters.close(self.client);
    }

    fn refuse(&self, reason: &'static str) {
        self.gateway.counters.refuse(self.address, reason);
    }
}
