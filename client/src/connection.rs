//! Carries messages to and from a server over one QUIC stream.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{ClientMessage, FrameReader, Invite, SERVER_NAME, ServerMessage};
use quinn::{
    ClientConfig, ConnectionError, Endpoint, ReadError, RecvStream, SendStream, TransportConfig,
    TransportErrorCode, VarInt,
};
use rustls::AlertDescription;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::ClientError;
use crate::pinning::PinnedKey;

/// The silence after which a server counts as lost, or as absent.
const IDLE_TIME: Duration = Duration::from_secs(10);
const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// What QUIC may buffer in each direction. This is the only queue of turns that wait for a replica.
const WINDOW_BYTES: u32 = 8 << 20;
/// How long closing waits for the server to have read everything.
const LINGER: Duration = Duration::from_secs(2);
/// How long it then waits for the close to go out.
const CLOSE_TIME: Duration = Duration::from_millis(200);

type DialError = Box<dyn Error + Send + Sync>;

/// A connection to a server that has proved to have the key in the invite.
///
/// The network runs on tokio. The methods block, so call them from a thread that is not tokio's.
#[derive(Debug)]
pub struct Connection {
    tokio: Handle,
    endpoint: Endpoint,
    quic: quinn::Connection,
    send: SendStream,
    receive: RecvStream,
    frames: FrameReader,
}

impl Connection {
    /// Connects, trying all addresses of the invite's host at once.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time. Without
    /// `segmentation_offload`, which some hosts get wrong, packets are handed over one by one.
    ///
    /// # Errors
    ///
    /// If no server answers within 10 s, or it has another key or protocol.
    pub fn open(
        tokio: &Handle,
        invite: &Invite,
        segmentation_offload: bool,
    ) -> Result<Self, ClientError> {
        let key = PinnedKey::new(invite.fingerprint);
        let mut config = ClientConfig::new(key.tls());
        config.transport_config(Arc::new(transport(segmentation_offload)));
        let dialled = tokio.block_on(dial_any(invite, config));
        dialled.map_err(|error| match (key.refused(), error.downcast_ref()) {
            (Some(shown), _) => ClientError::WrongKey(shown),
            (None, Some(error)) if is_protocol_mismatch(error) => ClientError::WrongProtocol,
            (None, _) => ClientError::Unreachable {
                address: invite.authority(),
                cause: error.to_string().escape_debug().to_string(),
            },
        })
    }

    /// Sends `message`. It blocks only while the server is far behind with reading.
    ///
    /// A lost connection is not reported here but by [`receive`](Self::receive), which first gives
    /// out what had arrived: the rest of the match, or the reason for a dismissal.
    ///
    /// # Errors
    ///
    /// If the message is too large for a frame.
    pub fn send(&mut self, message: &ClientMessage) -> Result<(), ClientError> {
        let frame = message.to_frame()?;
        if let Err(error) = self.tokio.block_on(self.send.write_all(&frame)) {
            tracing::debug!(%error, "a message was not sent");
        }
        Ok(())
    }

    /// The next message, or `None` if there is none within `patience`.
    ///
    /// # Errors
    ///
    /// If the connection has ended, or what arrives is no message.
    pub fn receive(&mut self, patience: Duration) -> Result<Option<ServerMessage>, ClientError> {
        let next = next_message(&mut self.receive, &mut self.frames);
        self.tokio
            .block_on(async { timeout(patience, next).await })
            .ok()
            .transpose()
    }

    /// Closes once the server has read all that was sent, or after about two seconds.
    pub fn close(mut self) {
        let _ = self.send.finish();
        self.tokio.block_on(async {
            // The server ends its stream when it has handled everything on ours.
            let drained = async {
                while let Ok(Some(_)) = self.receive.read_chunk(usize::MAX, true).await {}
            };
            let _ = timeout(LINGER, drained).await;
            self.quic.close(VarInt::from_u32(0), b"");
            let _ = timeout(CLOSE_TIME, self.endpoint.wait_idle()).await;
        });
    }
}

fn transport(segmentation_offload: bool) -> TransportConfig {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .datagram_receive_buffer_size(None)
        .stream_receive_window(WINDOW_BYTES.into())
        .receive_window(WINDOW_BYTES.into())
        .send_window(WINDOW_BYTES.into())
        .max_idle_timeout(IDLE_TIME.try_into().ok())
        .keep_alive_interval(Some(KEEP_ALIVE))
        .enable_segmentation_offload(segmentation_offload);
    transport
}

/// A name such as `localhost` has several addresses, and the server may listen on only one.
async fn dial_any(invite: &Invite, config: ClientConfig) -> Result<Connection, DialError> {
    let addresses = tokio::net::lookup_host((invite.host.as_str(), invite.port)).await?;
    let mut attempts: JoinSet<_> = addresses.map(|to| dial(to, config.clone())).collect();
    let mut failure = DialError::from("the host has no address");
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

async fn dial(server: SocketAddr, config: ClientConfig) -> Result<Connection, DialError> {
    let any: IpAddr = match server {
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let endpoint = Endpoint::client(SocketAddr::new(any, 0))?;
    let quic = endpoint.connect_with(config, server, SERVER_NAME)?.await?;
    let (send, receive) = timeout(IDLE_TIME, quic.open_bi()).await??;
    let (tokio, frames) = (Handle::current(), FrameReader::default());
    Ok(Connection {
        tokio,
        endpoint,
        quic,
        send,
        receive,
        frames,
    })
}

fn is_protocol_mismatch(error: &ConnectionError) -> bool {
    let code = TransportErrorCode::crypto(AlertDescription::NoApplicationProtocol.into());
    matches!(error, ConnectionError::ConnectionClosed(close) if close.error_code == code)
}

/// Safe to cancel: a partial frame stays in `frames`.
async fn next_message(
    stream: &mut RecvStream,
    frames: &mut FrameReader,
) -> Result<ServerMessage, ClientError> {
    loop {
        if let Some(payload) = frames.next_frame(SERVER_FRAME_BYTES)? {
            return Ok(ServerMessage::decode(payload)?);
        }
        match stream.read_chunk(usize::MAX, true).await {
            Ok(Some(chunk)) => frames.push(&chunk.bytes),
            Ok(None) => return Err(ClientError::Lost("it closed the connection".to_owned())),
            Err(ReadError::ConnectionLost(cause)) => {
                return Err(ClientError::Lost(cause.to_string()));
            }
            Err(other) => return Err(ClientError::Lost(other.to_string())),
        }
    }
}
