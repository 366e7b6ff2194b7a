//! The QUIC endpoint. Its tasks run on tokio, and hand what arrives to the match that it is for.

mod congestion;
mod connection;
mod meter;
#[cfg(test)]
mod tests;
mod transport;

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};

use quinn::{Endpoint, VarInt};
use tokio::runtime::Handle;

pub use self::transport::{CongestionControl, CongestionControlError};
use crate::NetworkSettings;
use crate::gateway::{CLOSE_TIME, Gateway, Router};
use crate::identity::Identity;

/// The running QUIC endpoint.
pub(crate) struct Listener {
    endpoint: Endpoint,
    pub(crate) address: SocketAddr,
    tokio: Handle,
}

impl Listener {
    pub(crate) fn bind(
        tokio: &Handle,
        settings: &NetworkSettings,
        identity: &Identity,
        gateway: Arc<Gateway>,
        router: Arc<dyn Router>,
    ) -> io::Result<Self> {
        let _context = tokio.enter();
        let endpoint = transport::endpoint(settings, identity)?;
        let address = endpoint.local_addr()?;
        tokio.spawn(accept(endpoint.clone(), gateway, router));
        Ok(Self {
            endpoint,
            address,
            tokio: tokio.clone(),
        })
    }

    /// Waits a moment for every connection to end.
    pub(crate) fn wait_until_idle(&self) {
        // Not `block_on`, which would make dropping a server panic within a task.
        let (idle, wait) = mpsc::channel::<()>();
        let endpoint = self.endpoint.clone();
        self.tokio.spawn(async move {
            endpoint.wait_idle().await;
            drop(idle);
        });
        let _ = wait.recv_timeout(CLOSE_TIME);
    }
}

/// Tells the remaining clients, also after an error, so that they need not wait for a timeout.
impl Drop for Listener {
    fn drop(&mut self) {
        self.endpoint
            .close(VarInt::from_u32(0), b"the server is shutting down");
        self.wait_until_idle();
    }
}

async fn accept(endpoint: Endpoint, gateway: Arc<Gateway>, router: Arc<dyn Router>) {
    while let Some(incoming) = endpoint.accept().await {
        // Every client first proves that it receives at its address. That costs it a round trip,
        // and in return a forged sender can use up neither memory nor another's allowance.
        if !incoming.remote_address_validated() {
            // Fails only for an address that is validated already.
            let _ = incoming.retry();
            continue;
        }
        match gateway.begin_handshake(incoming.remote_address()) {
            Some(slot) => _ = tokio::spawn(connection::serve(incoming, slot, router.clone())),
            None => incoming.refuse(),
        }
    }
}
