//! Carries messages to and from a server, each on its lane of one QUIC connection or WebSocket.
//!
//! Tasks on tokio read and write, so the connection lives on however long its owner is busy.

mod backoff;
mod dial;
mod lanes;
mod quic;
mod socket;

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, io};

use phalanx_protocol::{ClientMessage, Encoding, Invite, Lane, ServerMessage};
use quinn::{Endpoint, VarInt};
use tokio::runtime::Handle;
use tokio::time::timeout;

pub(crate) use backoff::Backoff;
pub(crate) use dial::{Dialer, Persistence};

use crate::{Authorities, ClientError};
use lanes::{Incoming, Outgoing};
use socket::Socket;

/// How long a server that has never answered is tried, unless the settings say otherwise.
pub(crate) const CONNECT_TIME: Duration = Duration::from_secs(10);
/// How long closing waits for the server to have read everything.
const LINGER: Duration = Duration::from_secs(2);
/// How long it then waits for the close to go out.
const CLOSE_TIME: Duration = Duration::from_millis(200);

/// A connection to a server that has proved to have the key in the invite, or to that of a link.
///
/// A [`Client`](crate::Client) makes and replaces it. The network runs on tokio, and the methods may
/// block, so call them from a thread that is not tokio's. Dropping it closes it at once.
pub struct Connection {
    tokio: Handle,
    transport: Transport,
    main: Outgoing,
    bulk: Outgoing,
    /// Bounded by a budget for each lane. Beyond it a stream is not read, and a datagram is lost.
    incoming: Receiver<Incoming>,
    failed: bool,
    has_left: bool,
}

enum Transport {
    Quic(Endpoint, quinn::Connection),
    Socket(Socket),
}

impl Connection {
    /// Connects, trying all addresses of the invite's host at once.
    ///
    /// No part of the API: it is public for benchmarks and tests.
    ///
    /// `tokio` must be a runtime with worker threads, I/O and time. Without
    /// `segmentation_offload`, which some hosts get wrong, packets are handed over one by one.
    ///
    /// # Errors
    ///
    /// If no server lets it in within 10 s, or it has another key or protocol.
    #[doc(hidden)]
    pub fn open(
        tokio: &Handle,
        invite: &Invite,
        segmentation_offload: bool,
    ) -> Result<Self, ClientError> {
        let dialer = Dialer::new(
            &invite.into(),
            segmentation_offload,
            &Authorities::default(),
        );
        tokio.block_on(dialer.dial(Backoff::default(), Persistence::First(CONNECT_TIME)))
    }

    /// Must be called within a runtime.
    fn new(
        transport: Transport,
        main: Outgoing,
        bulk: Outgoing,
        incoming: Receiver<Incoming>,
    ) -> Self {
        Self {
            tokio: Handle::current(),
            transport,
            main,
            bulk,
            incoming,
            failed: false,
            has_left: false,
        }
    }

    /// Sends `message` on its lane. It blocks only while the server is far behind with reading.
    ///
    /// No part of the API: it is public for benchmarks and tests.
    ///
    /// A lost connection is not reported here but by [`receive`](Self::receive), which first gives
    /// out what had arrived: the rest of the match, or the reason for a dismissal.
    ///
    /// # Errors
    ///
    /// If the message is too large for a frame.
    #[doc(hidden)]
    pub fn send(&mut self, message: &ClientMessage) -> Result<(), ClientError> {
        let lane = match message.lane() {
            Lane::Bulk => &self.bulk,
            Lane::Main | Lane::Datagram => &self.main,
        };
        let bytes = match self.transport {
            Transport::Quic(..) => message.to_frame()?,
            Transport::Socket(_) => Encoding::Bincode.encode_client(message)?,
        };
        lane.send(&self.tokio, bytes);
        self.has_left |= matches!(message, ClientMessage::Leave);
        Ok(())
    }

    /// Whether any message can be sent without blocking.
    ///
    /// No part of the API: it is public for benchmarks and tests.
    #[doc(hidden)]
    pub fn has_room(&self) -> bool {
        self.main.has_room() && self.bulk.has_room()
    }

    /// The next message from any lane, or `None` if there is none within `patience`.
    ///
    /// No part of the API: it is public for benchmarks and tests.
    ///
    /// # Errors
    ///
    /// If the connection has ended, or what arrives is no message or is on the wrong lane.
    #[doc(hidden)]
    pub fn receive(&mut self, patience: Duration) -> Result<Option<ServerMessage>, ClientError> {
        let ended = || ClientError::Lost("the connection has ended".to_owned());
        if self.failed {
            return Err(ended());
        }
        let received = match self.incoming.recv_timeout(patience) {
            Ok(incoming) => incoming.message.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(ended()),
        };
        self.failed = received.is_err();
        received
    }

    /// The smoothed round trip to the server.
    pub fn round_trip(&self) -> Duration {
        match &self.transport {
            Transport::Quic(_, quic) => quic.rtt(),
            Transport::Socket(socket) => socket.round_trip(),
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
            Transport::Quic(endpoint, _) => quic::rebind(endpoint),
            Transport::Socket(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    /// The bytes that have come by UDP or TCP, whether or not they held a message.
    pub(crate) fn received_bytes(&self) -> u64 {
        match &self.transport {
            Transport::Quic(_, quic) => quic.stats().udp_rx.bytes,
            Transport::Socket(socket) => socket.received_bytes(),
        }
    }

    /// Closes once the server has read all that was sent, or after about two seconds.
    ///
    /// No part of the API: it is public for benchmarks and tests.
    #[doc(hidden)]
    pub fn close(mut self) {
        // After a farewell the server parts by itself, and first waits for an upload under way.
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

/// This also ends its tasks.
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
