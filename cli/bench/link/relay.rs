//! A bad link on loopback: forwards one client's packets, with seeded loss and delay.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use phalanx_sim::{Entity, Random, Tick};
use tokio::net::UdpSocket;
use tokio::runtime::Handle;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep_until};

use crate::cli::lock;

/// The IPv4 and UDP headers of a packet.
pub(super) const HEADER_BYTES: u64 = 28;
/// What a link with a bandwidth queues before it drops, as a home router with a large buffer does.
const QUEUE_TIME: Duration = Duration::from_millis(500);

/// What the link does in each direction.
#[derive(Clone, Copy)]
pub(super) struct Conditions {
    /// The share of packets that is lost, from 0 to 1.
    pub(super) loss: f64,
    pub(super) delay: Duration,
    /// The most by which a packet's delay differs from the usual one, either way.
    pub(super) jitter: Duration,
    pub(super) bits_per_second: Option<u64>,
    pub(super) seed: u64,
}

/// What the server has sent into the link, the lost packets too.
#[derive(Clone, Copy, Default)]
pub(super) struct Sent {
    pub(super) packets: u64,
    /// The packets' UDP payload.
    pub(super) bytes: u64,
}

type Counter = Arc<Mutex<Sent>>;

/// A running relay. Dropping it stops it.
pub(super) struct Relay {
    pub(super) address: SocketAddr,
    sent: Counter,
    task: AbortHandle,
}

impl Relay {
    pub(super) fn start(
        tokio: &Handle,
        server: SocketAddr,
        conditions: Conditions,
    ) -> io::Result<Self> {
        let socket = tokio.block_on(UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let address = socket.local_addr()?;
        let sent = Counter::default();
        let task = tokio.spawn(forward(socket, server, conditions, sent.clone()));
        Ok(Self {
            address,
            sent,
            task: task.abort_handle(),
        })
    }

    pub(super) fn sent(&self) -> Sent {
        *lock(&self.sent)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Direction {
    conditions: Conditions,
    random: Random,
    busy_until: Instant,
}

impl Direction {
    fn new(conditions: Conditions, name: &str) -> Self {
        Self {
            conditions,
            random: Random::new(conditions.seed, Tick(0), Entity::NONE, name),
            busy_until: Instant::now(),
        }
    }

    /// When a packet arrives, unless it is lost.
    fn arrival(&mut self, now: Instant, bytes: u64) -> Option<Instant> {
        let link = self.conditions;
        let [lot, luck] =
            [(); 2].map(|()| f64::from(self.random.below(1 << 24)) / f64::from(1 << 24));
        let mut leaves = now;
        if let Some(rate) = link.bits_per_second {
            if self.busy_until > now + QUEUE_TIME {
                return None;
            }
            let bits = 8 * (bytes + HEADER_BYTES);
            leaves = self.busy_until.max(now) + Duration::from_secs_f64(bits as f64 / rate as f64);
            self.busy_until = leaves;
        }
        let delay = (link.delay + link.jitter.mul_f64(2.0 * luck)).saturating_sub(link.jitter);
        (lot >= link.loss).then(|| leaves + delay)
    }
}

async fn forward(socket: UdpSocket, server: SocketAddr, conditions: Conditions, sent: Counter) {
    let [mut up, mut down] = ["up", "down"].map(|name| Direction::new(conditions, name));
    let mut due = BTreeMap::<(Instant, u64), (Vec<u8>, SocketAddr)>::new();
    let mut client = None;
    let mut buffer = [0; 2048];
    for number in 0.. {
        let next = due.first_key_value().map(|((time, _), _)| *time);
        tokio::select! {
            received = socket.recv_from(&mut buffer) => {
                // Some systems report here that an earlier packet found nobody.
                let Ok((bytes, sender)) = received else { continue };
                let (direction, target) = if sender == server {
                    let mut sent = lock(&sent);
                    sent.packets += 1;
                    sent.bytes += bytes as u64;
                    (&mut down, client)
                } else {
                    client = Some(sender);
                    (&mut up, Some(server))
                };
                if let Some((time, target)) = direction.arrival(Instant::now(), bytes as u64).zip(target) {
                    due.insert((time, number), (buffer[..bytes].to_vec(), target));
                }
            }
            () = sleep_until(next.unwrap_or_else(Instant::now)), if next.is_some() => {
                while let Some(first) = due.first_entry().filter(|first| first.key().0 <= Instant::now()) {
                    let (packet, target) = first.remove();
                    let _ = socket.send_to(&packet, target).await;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_seed_loses_the_same_tenth_and_delays_the_rest_within_the_jitter() {
        let now = Instant::now();
        let ms = Duration::from_millis;
        let fates = |seed| {
            let conditions = Conditions {
                loss: 0.1,
                delay: ms(75),
                jitter: ms(25),
                bits_per_second: None,
                seed,
            };
            let mut direction = Direction::new(conditions, "up");
            Vec::from_iter((0..10_000).map(|_| direction.arrival(now, 100)))
        };
        assert!(fates(1) == fates(1) && fates(1) != fates(2));
        let delays = Vec::from_iter(fates(1).into_iter().flatten().map(|time| time - now));
        assert!((8900..9100).contains(&delays.len()));
        assert!(
            delays
                .iter()
                .all(|delay| (ms(50)..=ms(100)).contains(delay))
        );
    }
}
