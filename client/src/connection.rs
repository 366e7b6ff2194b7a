//! Carries messages to and from a server, each on its lane of one QUIC connection or WebSocket.
//!
//! Tasks on tokio read and write, so the connection lives on however long its owner is busy.

mod dial;
mod lanes;
mod quic;
mod socket;
mod trust;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, io};

use phalanx_protocol::{ClientMessage, Encoding, Invite, Lane, ServerMessage};
use quinn::{Endpoint, VarInt};
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio::time::timeout;

pub(crate) use dial::{Dialer, random_backoff};
pub use trust::{Authorities, AuthoritiesError};

use crate::{ClientError, ClientSettings};
use lanes::{BULK_QUEUE_BYTES, Incoming, Lanes, MAIN_QUEUE_BYTES, Outgoing, Queue};

/// How long closing waits for the server to have read everything.
const LINGER: Duration = Duration::from_secs(2);
/// How long closing then waits for the last packet to go out.
const CLOSE_TIME: Duration = Duration::from_millis(200);

/// One connection to a server, which carries bare messages. The server of an invite has proved its key.
///
/// A [`Client`](crate::Client) makes and replaces its own. [Open](Self::open) one yourself to speak the
/// protocol directly, as a load generator does. The network runs on tokio, and the methods may block,
/// so call them from a thread that is not tokio's. Dropping a connection closes it at once.
pub struct Connection {
    tokio: Handle,
    transport: Transport,
    main: Outgoing,
    bulk: Outgoing,
    /// What has arrived, within a budget for each lane. Beyond that a stream waits, and a datagram is lost.
    incoming: Receiver<Incoming>,
    has_failed: bool,
    has_left: bool,
}

enum Transport {
    Quic(Endpoint, quinn::Connection),
    /// Dropping the tasks closes the WebSocket.
    Socket(Arc<socket::Stats>, #[expect(dead_code)] JoinSet<()>),
}

impl Connection {
    /// Connects, trying all addresses of the invite's host at once.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time. Without
    /// `segmentation_offload`, which some hosts get wrong, packets are handed over one by one.
    ///
    /// # Errors
    ///
    /// If no server lets it in within 10 s, or it has another key or protocol.
    pub fn open(
        tokio: &Handle,
        invite: &Invite,
        segmentation_offload: bool,
    ) -> Result<Self, ClientError> {
        let settings = ClientSettings {
            segmentation_offload,
            ..ClientSettings::default()
        };
        let dialer = Dialer::new(&invite.into(), &settings);
        tokio.block_on(dialer.dial(Some(settings.connect_time), random_backoff()))
    }

    /// Makes the queues, whose tasks `start` spawns. It must be called within a tokio runtime.
    fn new(start: impl FnOnce(Lanes) -> Transport) -> Self {
        let (main, main_frames) = Outgoing::new(MAIN_QUEUE_BYTES);
        let (bulk, bulk_frames) = Outgoing::new(BULK_QUEUE_BYTES);
        let (queue, incoming) = mpsc::channel();
        Self {
            tokio: Handle::current(),
            transport: start(Lanes {
                main: main_frames,
                bulk: bulk_frames,
                queue: Queue(queue),
            }),
            main,
            bulk,
            incoming,
            has_failed: false,
            has_left: false,
        }
    }

    /// Sends `message` on its lane. It blocks only while the server is far behind with reading.
    ///
    /// A lost connection is not reported here but by [`receive`](Self::receive), which first gives
    /// out what had arrived: the rest of the match, or the reason for a dismissal.
    ///
    /// # Errors
    ///
    /// If the message is too large for a frame.
    pub fn send(&mut self, message: &ClientMessage) -> Result<(), ClientError> {
        let lane = match message.lane() {
            Lane::Bulk => &self.bulk,
            Lane::Main | Lane::Datagram => &self.main,
        };
        let bytes = match self.transport {
            Transport::Quic(..) => message.to_frame()?,
            Transport::Socket(..) => Encoding::Bincode.encode_client(message)?,
        };
        lane.send(&self.tokio, bytes);
        self.has_left |= matches!(message, ClientMessage::Leave);
        Ok(())
    }

    /// Whether any message can be sent without blocking.
    pub fn has_room(&self) -> bool {
        self.main.has_room() && self.bulk.has_room()
    }

    /// The next message from any lane, or `None` if there is none within `patience`.
    ///
    /// # Errors
    ///
    /// If the connection has ended, or what arrives is no message or is on the wrong lane.
    pub fn receive(&mut self, patience: Duration) -> Result<Option<ServerMessage>, ClientError> {
        let ended = || ClientError::Lost("the connection has ended".to_owned());
        if self.has_failed {
            return Err(ended());
        }
        let received = match self.incoming.recv_timeout(patience) {
            Ok(incoming) => incoming.map(|(message, _permit)| Some(message)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(ended()),
        };
        self.has_failed = received.is_err();
        received
    }

    /// The smoothed round trip to the server.
    pub fn round_trip(&self) -> Duration {
        match &self.transport {
            Transport::Quic(_, quic) => quic.rtt(),
            Transport::Socket(stats, _) => stats.round_trip(),
        }
    }

    /// Moves to a new local port, as after a change of network. The connection goes on.
    ///
    /// # Errors
    ///
    /// If the system gives no socket, or this is a WebSocket. The old one then stays in use.
    pub fn rebind(&self) -> io::Result<()> {
        let _context = self.tokio.enter();
        match &self.transport {
            Transport::Quic(endpoint, _) => {
                let like = endpoint.local_addr()?;
                phalanx_protocol::endpoint::rebind(endpoint, || quic::socket(like))
            }
            Transport::Socket(..) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// The bytes that have come by UDP or TCP, whether or not they held a message.
    pub(crate) fn received_bytes(&self) -> u64 {
        match &self.transport {
            Transport::Quic(_, quic) => quic.stats().udp_rx.bytes,
            Transport::Socket(stats, _) => stats.received_bytes(),
        }
    }

    /// Closes once the server has read all that was sent, or after about two seconds.
    pub fn close(mut self) {
        // After `Leave` the server closes by itself, and first waits for an upload under way.
        if !self.has_left {
            self.main.finish();
        }
        // The server ends its stream when it has handled everything on ours.
        let deadline = Instant::now() + LINGER;
        while Instant::now() < deadline && self.receive(deadline - Instant::now()).is_ok() {}
        self.abandon();
    }

    /// Closes without waiting for the server, only for the close to go out.
    pub(crate) fn abandon(self) {
        let Transport::Quic(endpoint, _) = &self.transport else {
            return;
        };
        let tokio = self.tokio.clone();
        let endpoint = endpoint.clone();
        drop(self);
        let _ = tokio.block_on(async { timeout(CLOSE_TIME, endpoint.wait_idle()).await });
    }
}

/// Closing a connection also ends its tasks.
impl Drop for Connection {
    fn drop(&mut self) {
        if let Transport::Quic(_, quic) = &self.transport {
            quic.close(VarInt::from_u32(0), b"");
        }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Connection");
        if let Transport::Quic(_, quic) = &self.transport {
            fields.field("server", &quic.remote_address());
        }
        fields.finish_non_exhaustive()
    }
}
