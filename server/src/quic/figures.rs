//! What the network has carried and refused, and how good each client's link is.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quinn::Connection;

use crate::ClientId;

/// Loss is measured over at least this many of the latest packets: ten seconds of a match.
const LOSS_PACKETS: u64 = 300;

/// The state of one client's connection.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// Where the client is now.
    pub address: SocketAddr,
    /// The smoothed round trip.
    pub round_trip: Duration,
    /// The share of the latest packets to the client that were lost, from 0 to 1.
    pub loss: f64,
    /// The UDP payload that was sent to it.
    pub sent_bytes: u64,
    /// The UDP payload that came from it.
    pub received_bytes: u64,
}

/// The network's figures since the server started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkFigures {
    /// The connections that are open now.
    pub connections: u64,
    /// The UDP payload that all connections have sent.
    pub sent_bytes: u64,
    /// The UDP payload that they have received.
    pub received_bytes: u64,
    /// How many were refused before they reached a match, by the name of the limit or dismissal.
    pub refusals: BTreeMap<&'static str, u64>,
}

#[derive(Default)]
pub(super) struct Totals(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    /// Without what the open connections have carried.
    closed: NetworkFigures,
    open: HashMap<ClientId, Connection>,
}

impl NetworkFigures {
    fn add(&mut self, connection: &Connection) {
        let stats = connection.stats();
        self.sent_bytes += stats.udp_tx.bytes;
        self.received_bytes += stats.udp_rx.bytes;
    }
}

impl Totals {
    pub(super) fn open(&self, client: ClientId, connection: &Connection) {
        self.lock().open.insert(client, connection.clone());
    }

    pub(super) fn close(&self, client: ClientId) {
        let mut tally = self.lock();
        if let Some(connection) = tally.open.remove(&client) {
            tally.closed.add(&connection);
        }
    }

    /// Counts a refusal. Strangers cause them at will, so it is logged only for debugging.
    pub(super) fn refuse(&self, address: SocketAddr, reason: &'static str) {
        tracing::debug!(%address, reason, "refused a connection");
        *self.lock().closed.refusals.entry(reason).or_default() += 1;
    }

    pub(super) fn figures(&self) -> NetworkFigures {
        let tally = self.lock();
        let mut figures = tally.closed.clone();
        figures.connections = tally.open.len() as u64;
        tally.open.values().for_each(|open| figures.add(open));
        figures
    }

    fn lock(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Turns a connection's running counts of packets into its recent loss.
#[derive(Default)]
pub(super) struct LossMeter {
    /// The packets sent and lost at two earlier readings.
    older: (u64, u64),
    newer: (u64, u64),
}

impl LossMeter {
    pub(super) fn link(&mut self, connection: &Connection) -> Link {
        let (stats, address) = (connection.stats(), connection.remote_address());
        Link {
            address: SocketAddr::new(address.ip().to_canonical(), address.port()),
            round_trip: stats.path.rtt,
            loss: self.read(stats.path.sent_packets, stats.path.lost_packets),
            sent_bytes: stats.udp_tx.bytes,
            received_bytes: stats.udp_rx.bytes,
        }
    }

    fn read(&mut self, sent: u64, lost: u64) -> f64 {
        if sent - self.newer.0 >= LOSS_PACKETS {
            (self.older, self.newer) = (self.newer, (sent, lost));
        }
        let (sent, lost) = (sent - self.older.0, lost - self.older.1);
        (lost as f64 / sent.max(1) as f64).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loss_follows_the_latest_packets() {
        let mut meter = LossMeter::default();
        assert_eq!(meter.read(0, 0), 0.0);
        assert_eq!(meter.read(1000, 100), 0.1);
        assert_eq!(meter.read(1500, 100), 0.0);
        assert_eq!(meter.read(1600, 250), 0.25);
    }
}
