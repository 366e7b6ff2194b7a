//! The QUIC endpoint. Its tasks run on tokio and hand what arrives to the thread of the match.

mod budget;
mod connection;

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use quinn::{Endpoint, ServerConfig, TransportConfig, VarInt};
use tokio::runtime::Handle;

pub(crate) use connection::{Arrival, Content, Outbox};

use crate::ClientId;
use crate::identity::Identity;
use crate::limits::{CONNECTIONS, IDLE_TIME, UNPROVEN_CONNECTIONS};

const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// What QUIC may buffer for one connection in each direction. The defaults allow hundreds of MB.
const WINDOW_BYTES: u32 = 1 << 20;
/// What QUIC may buffer for all connections that have not been accepted yet.
const INCOMING_BYTES: u64 = 8 << 20;
/// How long closing waits for last messages to be read, and again for the close to go out.
const CLOSE_TIME: Duration = Duration::from_millis(500);

pub(crate) struct Listener {
    endpoint: Endpoint,
    tokio: Handle,
    /// Bounded by the number of connections and the budget of each.
    arrivals: mpsc::Receiver<Arrival>,
}

impl Listener {
    pub(crate) fn bind(
        tokio: &Handle,
        address: SocketAddr,
        identity: &Identity,
        segmentation_offload: bool,
    ) -> io::Result<Self> {
        let mut config = ServerConfig::with_crypto(identity.tls.clone());
        config
            .transport_config(Arc::new(transport(segmentation_offload)))
            .max_incoming(CONNECTIONS)
            .incoming_buffer_size_total(INCOMING_BYTES);
        let _context = tokio.enter();
        let endpoint = Endpoint::server(config, address)?;
        let (inbox, arrivals) = mpsc::channel();
        tokio.spawn(accept(endpoint.clone(), inbox));
        Ok(Self {
            endpoint,
            tokio: tokio.clone(),
            arrivals,
        })
    }

    pub(crate) fn address(&self) -> io::Result<SocketAddr> {
        self.endpoint.local_addr()
    }

    /// All that has arrived, after waiting up to `patience` for the first of it.
    ///
    /// An arrival holds its part of a budget until it is dropped, so no flood makes this endless.
    pub(crate) fn receive(&self, patience: Duration) -> Vec<Arrival> {
        let first = self.arrivals.recv_timeout(patience);
        first.into_iter().chain(self.arrivals.try_iter()).collect()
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

fn transport(segmentation_offload: bool) -> TransportConfig {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(VarInt::from_u32(1))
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

async fn accept(endpoint: Endpoint, inbox: mpsc::Sender<Arrival>) {
    let mut accepted = 0;
    while let Some(incoming) = endpoint.accept().await {
        let open = endpoint.open_connections();
        if open >= CONNECTIONS {
            tracing::debug!(address = %incoming.remote_address(), "too many connections");
            incoming.refuse();
        } else if open >= UNPROVEN_CONNECTIONS && !incoming.remote_address_validated() {
            // Fails only for an address that is validated already.
            let _ = incoming.retry();
        } else {
            accepted += 1;
            tokio::spawn(connection::serve(
                incoming,
                ClientId(accepted),
                inbox.clone(),
            ));
        }
    }
}
