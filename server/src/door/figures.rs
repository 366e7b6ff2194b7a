//! What the network has carried and refused, and how good each client's link is.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::ClientId;

/// The state of one client's connection.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// Where the client is now.
    pub address: SocketAddr,
    /// The smoothed round trip.
    pub round_trip: Duration,
    /// The share of the latest packets to the client that were lost, from 0 to 1. TCP hides its
    /// losses, so for a WebSocket it is 0.
    pub loss: f64,
    /// The UDP payload or the WebSocket frames that were sent to it.
    pub sent_bytes: u64,
    /// Those that came from it.
    pub received_bytes: u64,
}

/// The network's figures since the server started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkStats {
    /// The connections that are open now.
    pub connections: u64,
    /// The UDP payload and the WebSocket frames that all connections have sent.
    pub sent_bytes: u64,
    /// Those that they have received.
    pub received_bytes: u64,
    /// How many were refused before they reached a match, by the name of the limit or dismissal.
    pub refusals: BTreeMap<&'static str, u64>,
}

/// A transport's measure of one connection.
pub(crate) trait Gauge: Send + Sync {
    fn link(&self) -> Link;
}

#[derive(Default)]
pub(crate) struct Totals(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    /// Without what the open connections have carried.
    closed: NetworkStats,
    open: HashMap<ClientId, Arc<dyn Gauge>>,
}

impl NetworkStats {
    fn add(&mut self, link: Link) {
        self.sent_bytes += link.sent_bytes;
        self.received_bytes += link.received_bytes;
    }
}

impl Totals {
    pub(crate) fn open(&self, client: ClientId, gauge: Arc<dyn Gauge>) {
        self.lock().open.insert(client, gauge);
    }

    pub(crate) fn close(&self, client: ClientId) {
        let mut tally = self.lock();
        if let Some(gauge) = tally.open.remove(&client) {
            tally.closed.add(gauge.link());
        }
    }

    /// Counts a refusal. Strangers cause them at will, so it is logged only for debugging.
    pub(crate) fn refuse(&self, address: SocketAddr, reason: &'static str) {
        tracing::debug!(%address, reason, "refused a connection");
        *self.lock().closed.refusals.entry(reason).or_default() += 1;
    }

    pub(crate) fn figures(&self) -> NetworkStats {
        let tally = self.lock();
        let mut figures = tally.closed.clone();
        figures.connections = tally.open.len() as u64;
        tally
            .open
            .values()
            .for_each(|open| figures.add(open.link()));
        figures
    }

    fn lock(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
