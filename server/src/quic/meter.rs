//! Measures a QUIC connection.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use quinn::Connection;

use crate::gateway::ConnectionMeter;
use crate::{ConnectionStats, locked};

/// Loss is measured over at least this many of the latest packets: ten seconds of a match.
const LOSS_PACKETS: u64 = 300;

pub(super) struct QuicMeter {
    connection: Connection,
    loss: Mutex<LossMeter>,
}

impl QuicMeter {
    pub(super) fn new(connection: &Connection) -> Arc<Self> {
        Arc::new(Self {
            connection: connection.clone(),
            loss: Mutex::default(),
        })
    }
}

impl ConnectionMeter for QuicMeter {
    fn stats(&self) -> ConnectionStats {
        // The counts are read under the lock, so that they never go back between two readings.
        let mut loss = locked(&self.loss);
        let stats = self.connection.stats();
        let address = self.connection.remote_address();
        ConnectionStats {
            address: SocketAddr::new(address.ip().to_canonical(), address.port()),
            round_trip: stats.path.rtt,
            loss: loss.read(stats.path.sent_packets, stats.path.lost_packets),
            sent_bytes: stats.udp_tx.bytes,
            received_bytes: stats.udp_rx.bytes,
        }
    }
}

/// Turns a connection's running counts of packets into its recent loss.
#[derive(Default)]
struct LossMeter {
    /// The packets sent and lost at two earlier readings.
    older: (u64, u64),
    newer: (u64, u64),
}

impl LossMeter {
    fn read(&mut self, sent: u64, lost: u64) -> f64 {
        if sent - self.newer.0 >= LOSS_PACKETS {
            self.older = self.newer;
            self.newer = (sent, lost);
        }
        let sent = sent - self.older.0;
        let lost = lost - self.older.1;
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
