//! The QUIC server of an invite: one attempt to reach it, at all of its addresses.

use std::error::Error;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use phalanx_protocol::{Invite, SERVER_NAME, endpoint};
use quinn::congestion::BbrConfig;
use quinn::{
    AckFrequencyConfig, ClientConfig, ConnectionError, Endpoint, EndpointConfig, TransportConfig,
    TransportErrorCode, VarInt,
};
use quinn_proto::RandomConnectionIdGenerator;
use rustls::AlertDescription;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::dial::ATTEMPT_TIME;
use super::trust::PinnedKey;
use super::{Connection, Transport, lanes};
use crate::ClientError;
use crate::reconnect::DialError;

/// The silence after which a connection is given up. A new one is dialled much sooner.
const IDLE_TIME: Duration = Duration::from_secs(10);
/// Pings are so frequent that even a bad link to a quiet lobby is not taken for a lost server.
const KEEP_ALIVE: Duration = Duration::from_millis(400);
const _: () = assert!(KEEP_ALIVE.as_millis() * 10 < IDLE_TIME.as_millis());
/// What the server may send ahead on one stream: half of what it keeps for a connection.
const STREAM_WINDOW_BYTES: u32 = 2 << 20;
/// Datagrams are taken from here at once, so this only bridges a busy moment.
const DATAGRAM_BUFFER_BYTES: usize = 64 << 10;
/// Every packet from the server carries an id. It only has to tell a few attempts apart.
const CONNECTION_ID_BYTES: usize = 4;
/// The longest that the server is asked to hold an acknowledgement. With more than a tick to do it
/// in, it acknowledges in the packets of its turns.
///
/// quinn asks for no more than the round trip, or 25 ms if that is shorter. So at a round trip
/// below a tick, up to a quarter of the acknowledgements take a packet of their own.
const LONGEST_ACK_DELAY: Duration = Duration::from_millis(50);

type AttemptError = Box<dyn Error + Send + Sync>;

/// The way to one invite's server. Its attempts and connections share a socket, and so a mapping in
/// each router.
pub(super) struct Route {
    invite: Invite,
    transport: Arc<TransportConfig>,
    /// The endpoints for IPv4 and IPv6, each made when first needed.
    endpoints: Mutex<[Option<Endpoint>; 2]>,
}

impl Route {
    pub(super) fn new(invite: &Invite, segmentation_offload: bool) -> Arc<Self> {
        Arc::new(Self {
            invite: invite.clone(),
            transport: Arc::new(transport(segmentation_offload)),
            endpoints: Mutex::default(),
        })
    }

    pub(super) async fn attempt(self: &Arc<Self>) -> Result<Connection, DialError> {
        let key = PinnedKey::new(self.invite.fingerprint);
        let mut config = ClientConfig::new(key.tls());
        config.transport_config(self.transport.clone());
        let error = match timeout(ATTEMPT_TIME, self.connect_any(config)).await {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(error)) => error,
            Err(_) => ConnectionError::TimedOut.into(),
        };
        Err(match (key.refused.get(), error.downcast_ref()) {
            (Some(&shown), _) => DialError::Final(ClientError::WrongKey(shown)),
            (_, Some(error)) if is_protocol_mismatch(error) => {
                DialError::Final(ClientError::WrongProtocol)
            }
            (_, Some(ConnectionError::TimedOut)) => DialError::Silent,
            (_, Some(ConnectionError::ConnectionClosed(close)))
                if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
            {
                DialError::Transient(
                    "it is at its limit of handshakes, or is shutting down".to_owned(),
                )
            }
            (_, None | Some(ConnectionError::TransportError(_))) => {
                DialError::Suspect(error.to_string())
            }
            (_, Some(_)) => DialError::Transient(error.to_string()),
        })
    }

    /// A name such as `localhost` has several addresses, and the server may listen on only one.
    async fn connect_any(
        self: &Arc<Self>,
        config: ClientConfig,
    ) -> Result<Connection, AttemptError> {
        let host = (self.invite.host.as_str(), self.invite.port);
        let addresses = tokio::net::lookup_host(host).await?;
        let connect = |server| self.clone().connect(server, config.clone());
        let mut attempts: JoinSet<_> = addresses.map(connect).collect();
        let mut failure = AttemptError::from("the host has no address");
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
    ) -> Result<Connection, AttemptError> {
        let endpoint = self.endpoint(server)?;
        let quic = endpoint.connect_with(config, server, SERVER_NAME)?.await?;
        let streams = quic.open_bi().await?;
        Ok(Connection::new(|queues| {
            lanes::start(quic.clone(), streams, queues);
            Transport::Quic(endpoint, quic)
        }))
    }

    fn endpoint(&self, server: SocketAddr) -> io::Result<Endpoint> {
        let slot = &mut self.endpoints()[usize::from(server.is_ipv6())];
        if let Some(endpoint) = slot {
            return Ok(endpoint.clone());
        }
        let mut config = EndpointConfig::default();
        config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(CONNECTION_ID_BYTES)));
        let endpoint = endpoint::open(config, None, || socket(server))?;
        Ok(slot.insert(endpoint).clone())
    }

    /// Later attempts get new sockets. The old ones close with their last connections.
    pub(super) fn change_ports(&self) {
        *self.endpoints() = Default::default();
    }

    fn endpoints(&self) -> MutexGuard<'_, [Option<Endpoint>; 2]> {
        self.endpoints
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// A socket on any free port, of the same family as `like`.
pub(super) fn socket(like: SocketAddr) -> io::Result<UdpSocket> {
    let any: IpAddr = match like {
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    UdpSocket::bind((any, 0))
}

fn transport(segmentation_offload: bool) -> TransportConfig {
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(3))
        .max_ack_delay(Some(LONGEST_ACK_DELAY))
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
