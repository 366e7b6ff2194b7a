//! Measures a QUIC connection.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use quinn::Connection;

use crate::Link;
use crate::door::Gauge;

/// Loss is measured over at least this many of the latest packets: ten seconds of a match.
const LOSS_PACKETS: u64 = 300;

struct QuicGauge {
    connection: Connection,
    loss: Mutex<LossMeter>,
}

pub(super) fn of(connection: &Connection) -> Arc<dyn Gauge> {
    Arc::new(QuicGauge {
        connection: connection.clone(),
        loss: Mutex::default(),
    })
}

impl Gauge for QuicGauge {
    fn link(&self) -> Link {
        let mut loss = self.loss.lock().unwrap_or_else(PoisonError::into_inner);
        loss.link(&self.connection)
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
    fn link(&mut self, connection: &Connection) -> Link {
        let stats = connection.stats();
        let address = connection.remote_address();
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
