//! Sets QUIC up for many connections with little traffic each, on links that may be bad.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use phalanx_protocol::endpoint;
use phalanx_protocol::limits::DATAGRAM_BYTES;
use quinn::congestion::{ControllerFactory, CubicConfig};
use quinn::{AckFrequencyConfig, Endpoint, EndpointConfig, ServerConfig, TransportConfig, VarInt};
use quinn_proto::HashedConnectionIdGenerator;

use super::congestion::DelayControlFactory;
use crate::identity::Identity;
use crate::limits::IDLE_TIME;
use crate::{NetworkSettings, socket};

/// What a client may send ahead on one stream.
const STREAM_WINDOW_BYTES: u32 = 1 << 20;
/// What a client may send ahead in all, so that neither stream can block the other.
pub(super) const WINDOW_BYTES: u32 = 2 * STREAM_WINDOW_BYTES;
/// What a client may send ahead in all until it has named a match.
const HANDSHAKE_WINDOW_BYTES: u32 = 16 << 10;
/// What QUIC keeps until it is acknowledged. A client takes half of this on each stream, so a
/// snapshot always leaves room for the turns.
const SEND_WINDOW_BYTES: u64 = 4 << 20;
/// What QUIC may buffer for all connections that have not been accepted yet.
const INCOMING_BYTES: u64 = 8 << 20;
/// First packets that wait for an answer. Further ones are dropped, and their senders repeat them.
const INCOMING_PACKETS: usize = 2048;
/// The period of the server's pings, which matter only for clients that don't ping by themselves.
const KEEP_ALIVE: Duration = Duration::from_secs(2);
/// After a restart, this tells a thousand clients a second that their connections are gone.
const RESET_INTERVAL: Duration = Duration::from_millis(1);
/// The longest that a client is asked to hold an acknowledgement: two ticks, so that one answers
/// three turns. Each costs the server about as much as a turn.
///
/// quinn asks for no more than the round trip, or 25 ms if that is shorter. So a client within
/// two ticks answers every second turn, and one within a tick answers each. Nothing depends on the
/// full delay, and benchmarks on loopback measure the costliest case.
const LONGEST_ACK_DELAY: Duration = Duration::from_millis(70);

/// How the server decides how fast to send to a QUIC client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CongestionControl {
    /// Goes by delay. It keeps queues short and takes moderate loss for noise, and so it may take
    /// more than its share of a link that drops packets before it queues them.
    #[default]
    Delay,
    /// Cubic (RFC 9438), which shares a link as TCP does, and is slow where packets are lost.
    Cubic,
}

/// A text that is no [`CongestionControl`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected \"delay\" or \"cubic\"")]
#[non_exhaustive]
pub struct CongestionControlError;

impl FromStr for CongestionControl {
    type Err = CongestionControlError;

    fn from_str(text: &str) -> Result<Self, CongestionControlError> {
        match text.to_ascii_lowercase().as_str() {
            "delay" => Ok(Self::Delay),
            "cubic" => Ok(Self::Cubic),
            _ => Err(CongestionControlError),
        }
    }
}

impl fmt::Display for CongestionControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Delay => "delay",
            Self::Cubic => "cubic",
        })
    }
}

/// Binds the UDP socket and makes its endpoint. It must be called within a runtime.
pub(super) fn endpoint(settings: &NetworkSettings, identity: &Identity) -> io::Result<Endpoint> {
    let mut server = ServerConfig::with_crypto(identity.tls.clone());
    server
        .transport_config(Arc::new(transport(settings)))
        .max_incoming(INCOMING_PACKETS)
        .incoming_buffer_size_total(INCOMING_BYTES);

    // A reset is sent only for an id that the server knows for its own, so both keys must last.
    let id_key = identity.connection_id_key;
    let mut config = EndpointConfig::new(identity.reset_key.clone());
    config
        .cid_generator(move || Box::new(HashedConnectionIdGenerator::from_key(id_key)))
        .min_reset_interval(RESET_INTERVAL);
    endpoint::open(config, Some(server), || socket::udp(settings.listen))
}

pub(super) fn transport(settings: &NetworkSettings) -> TransportConfig {
    let mut acks = AckFrequencyConfig::default();
    acks.ack_eliciting_threshold(VarInt::from_u32(3))
        .max_ack_delay(Some(LONGEST_ACK_DELAY))
        .reordering_threshold(VarInt::from_u32(0));

    let congestion: Arc<dyn ControllerFactory + Send + Sync> = match settings.congestion {
        CongestionControl::Delay => Arc::new(DelayControlFactory),
        CongestionControl::Cubic => Arc::new(CubicConfig::default()),
    };

    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(VarInt::from_u32(1))
        .max_concurrent_uni_streams(VarInt::from_u32(1))
        .stream_receive_window(STREAM_WINDOW_BYTES.into())
        .receive_window(HANDSHAKE_WINDOW_BYTES.into())
        .send_window(SEND_WINDOW_BYTES)
        // Clients send no datagrams, but `None` would turn off the server's too.
        .datagram_receive_buffer_size(Some(0))
        // A newer datagram pushes out one that has had to wait.
        .datagram_send_buffer_size(4 * DATAGRAM_BYTES)
        .congestion_controller_factory(congestion)
        .ack_frequency_config(Some(acks))
        // Only time shows a loss. Where delay varies, dozens of a snapshot's packets overtake others.
        .packet_threshold(1 << 16)
        .time_threshold(1.5)
        // A lost handshake packet is repeated after three times this.
        .initial_rtt(Duration::from_millis(100))
        // Probes would cost each connection more than turns gain, and random loss misleads them.
        .mtu_discovery_config(None)
        .max_idle_timeout(IDLE_TIME.try_into().ok())
        .keep_alive_interval(Some(KEEP_ALIVE))
        .enable_segmentation_offload(settings.segmentation_offload);
    transport
}
