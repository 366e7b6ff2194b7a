//! The WebSocket of a link: reaches it, and carries both lanes over it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{Lane, ServerMessage};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval};
use tokio_rustls::TlsConnector;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};
use tokio_util::io::InspectReader;

use super::lanes::{Frames, Lanes, Queue, stream_budget};
use super::{Connection, Transport};
use crate::reconnect::DialError;
use crate::{ClientError, Link};

/// Pings are so frequent that even a bad link to a quiet lobby is not taken for a lost server.
const PING_EVERY: Duration = Duration::from_millis(500);
/// The library's own 128 KiB are cleared for each read, however little has come.
const READ_BUFFER_BYTES: usize = 16 << 10;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

type WebSocket = WebSocketStream<Box<dyn Stream>>;

/// What the tasks of a socket measure for its owner.
pub(super) struct Stats {
    /// Pings carry the time since this.
    opened: Instant,
    received_bytes: AtomicU64,
    round_trip_micros: AtomicU64,
}

/// Makes one attempt to open the WebSocket of `link`, through `tls` if that is `https`.
pub(super) async fn connect(
    link: &Link,
    tls: Option<&TlsConnector>,
) -> Result<Connection, DialError> {
    let opened = Instant::now();
    let tcp = connect_any(link).await?;
    let stats = Arc::new(Stats {
        opened,
        received_bytes: AtomicU64::new(0),
        round_trip_micros: AtomicU64::new(opened.elapsed().as_micros() as u64),
    });
    // Bytes are counted, so that a long message on a slow link is not taken for silence.
    let counter = stats.clone();
    let tcp = InspectReader::new(tcp, move |bytes| {
        let length = bytes.len() as u64;
        counter.received_bytes.fetch_add(length, Ordering::Relaxed);
    });
    let stream: Box<dyn Stream> = match tls {
        Some(tls) => {
            let name = ServerName::try_from(link.host.clone());
            let name = name.map_err(|error| DialError::Suspect(error.to_string()))?;
            Box::new(tls.connect(name, tcp).await?)
        }
        None => Box::new(tcp),
    };
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(Some(SERVER_FRAME_BYTES))
        .max_frame_size(Some(SERVER_FRAME_BYTES));
    let (socket, _) = client_async_with_config(link.socket(), stream, Some(config)).await?;
    Ok(Connection::new(|lanes| start(socket, stats, lanes)))
}

/// A name such as `localhost` has several addresses, and the server may listen on only one.
async fn connect_any(link: &Link) -> io::Result<TcpStream> {
    let addresses = tokio::net::lookup_host((link.host.as_str(), link.port)).await?;
    let mut attempts: JoinSet<_> = addresses.map(TcpStream::connect).collect();
    let mut failure = io::Error::other("the host has no address");
    while let Some(attempt) = attempts.join_next().await {
        match attempt? {
            Ok(tcp) => return tcp.set_nodelay(true).map(|()| tcp),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// A server that is starting or at its limit turns connections away. A name or a certificate stays wrong.
impl From<io::Error> for DialError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        match error.kind() {
            ConnectionRefused | ConnectionReset | ConnectionAborted | BrokenPipe
            | UnexpectedEof | TimedOut => Self::Transient(error.to_string()),
            _ => Self::Suspect(error.to_string()),
        }
    }
}

impl From<Error> for DialError {
    fn from(error: Error) -> Self {
        use tokio_tungstenite::tungstenite::error::ProtocolError::HandshakeIncomplete;
        match error {
            Error::Io(error) => error.into(),
            Error::Protocol(HandshakeIncomplete) => Self::Transient("it hung up".to_owned()),
            Error::Http(response) => {
                let cause = format!("it answers with HTTP status {}", response.status());
                match response.status().as_u16() {
                    408 | 429 | 502..=504 => Self::Transient(cause),
                    _ => Self::Suspect(cause),
                }
            }
            other => Self::Suspect(other.to_string()),
        }
    }
}

fn start(socket: WebSocket, stats: Arc<Stats>, lanes: Lanes) -> Transport {
    let (sink, stream) = socket.split();
    let mut tasks = JoinSet::new();
    let writing = write(sink, lanes.main, lanes.bulk, stats.opened);
    let for_reader = stats.clone();
    // A lost connection is reported by its reader.
    tasks.spawn(async move { drop(writing.await) });
    tasks.spawn(async move {
        let ended = read(stream, &lanes.queue, &for_reader).await;
        lanes.queue.end(ended);
    });
    Transport::Socket(stats, tasks)
}

async fn write(
    mut sink: SplitSink<WebSocket, Message>,
    mut main: Frames,
    mut bulk: Frames,
    opened: Instant,
) -> Result<(), Error> {
    let mut pings = interval(PING_EVERY);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    pings.reset();
    loop {
        let next = tokio::select! {
            biased;
            _ = pings.tick() => {
                let micros = opened.elapsed().as_micros() as u64;
                sink.send(Message::Ping(micros.to_le_bytes().to_vec().into())).await?;
                continue;
            }
            next = main.recv() => next,
            Some(next) = bulk.recv() => Some(next),
        };
        match next {
            Some((payload, _room)) => sink.send(Message::Binary(payload.into())).await?,
            None => return sink.close().await,
        }
    }
}

/// Returns why the socket has ended.
async fn read(
    mut stream: SplitStream<WebSocket>,
    queue: &Queue,
    stats: &Stats,
) -> Result<String, ClientError> {
    let budget = stream_budget();
    loop {
        match stream.next().await {
            Some(Ok(Message::Binary(payload))) => {
                let room = budget.reserve(payload.len()).await;
                let message = ServerMessage::decode(&payload)?;
                if message.lane() == Lane::Datagram {
                    return Err(ClientError::violation("a message came on the wrong lane"));
                }
                queue.push(message, room);
            }
            Some(Ok(Message::Text(_))) => {
                return Err(ClientError::violation("it answers bincode with text"));
            }
            Some(Ok(Message::Pong(echo))) => stats.record_pong(&echo),
            Some(Ok(Message::Ping(_) | Message::Frame(_))) => {}
            Some(Ok(Message::Close(_))) | None => return Ok("it closed the connection".to_owned()),
            Some(Err(Error::Capacity(error))) => {
                return Err(ClientError::violation(error.to_string()));
            }
            Some(Err(error)) => return Ok(error.to_string()),
        }
    }
}

impl Stats {
    /// Adds a pong's round trip, smoothed as QUIC does.
    fn record_pong(&self, echo: &[u8]) {
        let sent = echo.try_into().ok().map(u64::from_le_bytes);
        let now = self.opened.elapsed().as_micros() as u64;
        if let Some(sample) = sent.and_then(|sent| now.checked_sub(sent)) {
            let smoothed = (7 * self.round_trip_micros.load(Ordering::Relaxed) + sample) / 8;
            self.round_trip_micros.store(smoothed, Ordering::Relaxed);
        }
    }

    pub(super) fn round_trip(&self) -> Duration {
        Duration::from_micros(self.round_trip_micros.load(Ordering::Relaxed))
    }

    pub(super) fn received_bytes(&self) -> u64 {
        self.received_bytes.load(Ordering::Relaxed)
    }
}
