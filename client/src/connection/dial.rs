//! Reaches a server: tries again and again, each time at all of its addresses.

use std::error::Error;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use phalanx_protocol::{Invite, SERVER_NAME};
use quinn::congestion::BbrConfig;
use quinn::{
    AckFrequencyConfig, ClientConfig, ConnectionError, Endpoint, EndpointConfig, TokioRuntime,
    TransportConfig, TransportErrorCode, VarInt,
};
use quinn_proto::RandomConnectionIdGenerator;
use rustls::AlertDescription;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::backoff::{LONGEST_PAUSE, jittered};
use super::{Backoff, Connection};
use crate::ClientError;
use crate::pinning::PinnedKey;

/// The silence after which a connection is given up. A new one is dialled much sooner.
const IDLE_TIME: Duration = Duration::from_secs(10);
/// So often that even a bad link to a quiet lobby is not taken for a lost server.
const KEEP_ALIVE: Duration = Duration::from_millis(400);
/// How long one try goes on beside the later ones: a handshake at a round trip of two seconds.
const TRY_TIME: Duration = Duration::from_secs(5);
/// After this long without success the port is changed, in case a router has given up on it.
const PORT_TIME: Duration = Duration::from_secs(15);
/// What the server may send ahead on one stream: half of what it keeps for a connection.
const STREAM_WINDOW_BYTES: u32 = 2 << 20;
/// Datagrams are taken from here at once, so this only bridges a busy moment.
const DATAGRAM_BUFFER_BYTES: usize = 64 << 10;
/// Every packet from the server carries an id. It only has to tell a few tries apart.
const CONNECTION_ID_BYTES: usize = 4;
const SILENT: &str = "it does not answer";

type TryError = Box<dyn Error + Send + Sync>;

/// Until when to try, and through which failures.
#[derive(Clone, Copy)]
pub(crate) enum Persistence {
    /// The invite is unproven, so only a silent or busy server is tried again, and for this long.
    First(Duration),
    /// The server has been there, so whatever fails may mend: a name, a route, a socket.
    Endless,
}

/// Dials one server. Its tries and connections share a socket, and so a mapping in each router.
pub(crate) struct Dialer {
    invite: Invite,
    transport: Arc<TransportConfig>,
    /// For IPv4 and IPv6, each made when first needed.
    endpoints: Mutex<[Option<Endpoint>; 2]>,
}

/// A try that has failed, and whether another may succeed.
enum Failed {
    Passing(String),
    Doubtful(String),
    Final(ClientError),
}

impl Dialer {
    pub(crate) fn new(invite: &Invite, segmentation_offload: bool) -> Arc<Self> {
        Arc::new(Self {
            invite: invite.clone(),
            transport: Arc::new(transport(segmentation_offload)),
            endpoints: Mutex::default(),
        })
    }

    /// A try that has no answer yet goes on, while the next begins within a second.
    pub(crate) async fn dial(
        self: Arc<Self>,
        mut backoff: Backoff,
        persistence: Persistence,
    ) -> Result<Connection, ClientError> {
        let mut deadline = pin!(sleep(match persistence {
            Persistence::First(time) => time,
            Persistence::Endless => Duration::MAX,
        }));
        let mut next_try = Instant::now() + backoff.next_pause();
        let mut next_port = Instant::now() + PORT_TIME;
        let (mut tries, mut cause) = (JoinSet::new(), SILENT.to_owned());
        loop {
            tokio::select! {
                () = &mut deadline => break,
                () = sleep_until(next_try) => {
                    if Instant::now() >= next_port {
                        next_port = Instant::now() + PORT_TIME;
                        self.change_ports();
                    }
                    tries.spawn(self.clone().try_once());
                    next_try = Instant::now() + (LONGEST_PAUSE + jittered(LONGEST_PAUSE)) / 2;
                }
                Some(Ok(tried)) = tries.join_next() => {
                    match (tried, persistence) {
                        (Ok(connection), _) => return Ok(connection),
                        (Err(Failed::Final(error)), _) => return Err(error),
                        (Err(Failed::Doubtful(why)), Persistence::First(_)) => {
                            return Err(self.unreachable(&why));
                        }
                        (Err(Failed::Passing(why) | Failed::Doubtful(why)), _) => cause = why,
                    }
                    tracing::debug!(cause, "a try to connect failed");
                    if tries.is_empty() {
                        next_try = next_try.min(Instant::now() + backoff.next_pause());
                    }
                }
            }
        }
        Err(self.unreachable(&cause))
    }

    fn unreachable(&self, cause: &str) -> ClientError {
        ClientError::Unreachable {
            address: self.invite.authority(),
            cause: cause.escape_debug().to_string(),
        }
    }

    async fn try_once(self: Arc<Self>) -> Result<Connection, Failed> {
        let key = PinnedKey::new(self.invite.fingerprint);
        let mut config = ClientConfig::new(key.tls());
        config.transport_config(self.transport.clone());
        let error = match timeout(TRY_TIME, self.connect_any(config)).await {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(error)) => error,
            Err(_) => ConnectionError::TimedOut.into(),
        };
        Err(match (key.refused(), error.downcast_ref()) {
            (Some(shown), _) => Failed::Final(ClientError::WrongKey(shown)),
            (_, Some(error)) if is_protocol_mismatch(error) => {
                Failed::Final(ClientError::WrongProtocol)
            }
            (_, Some(ConnectionError::TimedOut)) => Failed::Passing(SILENT.to_owned()),
            (_, Some(ConnectionError::ConnectionClosed(close)))
                if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
            {
                Failed::Passing("it is at its limit of handshakes, or is shutting down".to_owned())
            }
            (_, None | Some(ConnectionError::TransportError(_))) => {
                Failed::Doubtful(error.to_string())
            }
            (_, Some(_)) => Failed::Passing(error.to_string()),
        })
    }

    /// A name such as `localhost` has several addresses, and the server may listen on only one.
    async fn connect_any(self: &Arc<Self>, config: ClientConfig) -> Result<Connection, TryError> {
        let host = (self.invite.host.as_str(), self.invite.port);
        let addresses = tokio::net::lookup_host(host).await?;
        let connect = |server| self.clone().connect(server, config.clone());
        let mut attempts: JoinSet<_> = addresses.map(connect).collect();
        let mut failure = TryError::from("the host has no address");
        while let Some(attempt) = attempts.join_next().await {
            match attempt? {
                Ok(connection) => return Ok(connection),
                Err(error) if error.downcast_ref().is_some_and(is_protocol_mismatch) => {
                    return Err(error);
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    async fn connect(
        self: Arc<Self>,
        server: SocketAddr,
        config: ClientConfig,
    ) -> Result<Connection, TryError> {
        let endpoint = self.endpoint(server)?;
        let quic = endpoint.connect_with(config, server, SERVER_NAME)?.await?;
        let main = quic.open_bi().await?;
        Ok(Connection::start(endpoint, quic, main))
    }

    fn endpoint(&self, server: SocketAddr) -> io::Result<Endpoint> {
        let slot = &mut self.endpoints()[usize::from(server.is_ipv6())];
        if let Some(endpoint) = slot {
            return Ok(endpoint.clone());
        }
        let mut config = EndpointConfig::default();
        config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(CONNECTION_ID_BYTES)));
        let endpoint = Endpoint::new(config, None, socket(server)?, Arc::new(TokioRuntime))?;
        Ok(slot.insert(endpoint).clone())
    }

    /// Later tries get new sockets. The old ones close with their last connections.
    fn change_ports(&self) {
        *self.endpoints() = Default::default();
    }

    fn endpoints(&self) -> MutexGuard<'_, [Option<Endpoint>; 2]> {
        (self.endpoints.lock()).unwrap_or_else(PoisonError::into_inner)
    }
}

/// Must be called within a runtime.
pub(super) fn rebind(endpoint: &Endpoint) -> io::Result<()> {
    endpoint.rebind(socket(endpoint.local_addr()?)?)
}

/// A socket on any free port, of the same family as `like`.
fn socket(like: SocketAddr) -> io::Result<UdpSocket> {
    let any: IpAddr = match like {
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    UdpSocket::bind((any, 0))
}

fn transport(segmentation_offload: bool) -> TransportConfig {
    // With more than a tick to do it in, the server acknowledges in the packets of its turns.
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(3))
        .max_ack_delay(Some(Duration::from_millis(50)))
        .reordering_threshold(VarInt::from_u32(0));

    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(1))
        .stream_receive_window(STREAM_WINDOW_BYTES.into())
        .receive_window((2 * STREAM_WINDOW_BYTES).into())
        .send_window((2 * STREAM_WINDOW_BYTES).into())
        .datagram_receive_buffer_size(Some(DATAGRAM_BUFFER_BYTES))
        // Under random loss Cubic would take minutes to upload a state.
        .congestion_controller_factory(Arc::new(BbrConfig::default()))
        .ack_frequency_config(Some(acks))
        // Only time shows a loss, since packets overtake each other where delay varies.
        .packet_threshold(1 << 16)
        .time_threshold(1.25)
        // A lost handshake packet is repeated after three times this.
        .initial_rtt(Duration::from_millis(100))
        .mtu_discovery_config(None)
        .max_idle_timeout(IDLE_TIME.try_into().ok())
        .keep_alive_interval(Some(KEEP_ALIVE))
        .enable_segmentation_offload(segmentation_offload);
    transport
}

fn is_protocol_mismatch(error: &ConnectionError) -> bool {
    let code = TransportErrorCode::crypto(AlertDescription::NoApplicationProtocol.into());
    matches!(error, ConnectionError::ConnectionClosed(close) if close.error_code == code)
}
