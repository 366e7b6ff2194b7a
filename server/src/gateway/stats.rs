//! What the network has carried and refused, and how good each client's link is.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::{ClientId, locked};

/// The state of one client's connection.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConnectionStats {
    /// Where the client is now.
    pub address: SocketAddr,
    /// The smoothed round trip.
    pub round_trip: Duration,
    /// The share of the latest packets to the client that were lost, from 0 to 1. TCP hides its
    /// losses, so for a WebSocket it is 0.
    pub loss: f64,
    /// The UDP payload or the WebSocket frames that were sent to it.
    pub sent_bytes: u64,
    /// The UDP payload or the WebSocket frames that came from the client.
    pub received_bytes: u64,
}

/// The network's totals since the server started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkStats {
    /// The connections that are open now.
    pub connections: u64,
    /// The UDP payload and the WebSocket frames that all connections have sent.
    pub sent_bytes: u64,
    /// The UDP payload and the WebSocket frames that all connections have received.
    pub received_bytes: u64,
    /// The connections that were refused before a match, by the name of the limit or dismissal.
    pub refusals: BTreeMap<&'static str, u64>,
}

/// Reads the stats of one connection from its transport.
pub(crate) trait ConnectionMeter: Send + Sync {
    fn stats(&self) -> ConnectionStats;
}

/// Adds up the traffic of all connections, and counts refusals.
#[derive(Default)]
pub(crate) struct NetworkCounters(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    /// The totals without what the open connections have carried.
    closed: NetworkStats,
    open: HashMap<ClientId, Arc<dyn ConnectionMeter>>,
}

impl NetworkStats {
    fn add(&mut self, connection: ConnectionStats) {
        self.sent_bytes += connection.sent_bytes;
        self.received_bytes += connection.received_bytes;
    }
}

impl NetworkCounters {
    pub(crate) fn open(&self, client: ClientId, meter: Arc<dyn ConnectionMeter>) {
        locked(&self.0).open.insert(client, meter);
    }

    pub(crate) fn close(&self, client: ClientId) {
        let mut tally = locked(&self.0);
        if let Some(meter) = tally.open.remove(&client) {
            tally.closed.add(meter.stats());
        }
    }

    /// Counts a refusal. Anybody can cause them at will, so it is logged only for debugging.
    pub(crate) fn refuse(&self, address: SocketAddr, reason: &'static str) {
        tracing::debug!(%address, reason, "refused a connection");
        *locked(&self.0).closed.refusals.entry(reason).or_default() += 1;
    }

    pub(crate) fn stats(&self) -> NetworkStats {
        let tally = locked(&self.0);
        let mut stats = tally.closed.clone();
        stats.connections = tally.open.len() as u64;
        for meter in tally.open.values() {
            stats.add(meter.stats());
        }
        stats
    }
}
