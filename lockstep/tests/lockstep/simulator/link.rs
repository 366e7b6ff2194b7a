//! A connection as QUIC makes it of a bad network.
//!
//! A stream loses nothing and keeps its order, but a lost packet holds it up. The streams overtake
//! each other, and datagrams are lost, repeated and reordered.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use phalanx_protocol::{ClientMessage, Lane, ServerMessage};

use super::Rng;

/// A client's way to the server.
#[derive(Clone, Copy)]
pub struct Path {
    pub delay: Duration,
    pub loss_percent: usize,
    /// Nothing passes until then.
    pub cut_until: Instant,
}

pub struct Link {
    pub client: usize,
    pub up: Pipe<ClientMessage>,
    pub down: Pipe<ServerMessage>,
    /// Whether the server still listens to it.
    pub is_served: bool,
    /// When the server finds that it is dead.
    pub server_notices: Option<Instant>,
    /// When the client finds that. It first takes what has arrived.
    pub client_notices: Option<Instant>,
}

pub struct Pipe<T> {
    /// By arrival, then as sent.
    flying: BTreeMap<(Instant, u64), T>,
    sent: u64,
    /// The last arrival on the main and on the bulk stream.
    last: [Option<Instant>; 2],
    is_dead: bool,
}

impl<T: Clone> Pipe<T> {
    fn new() -> Self {
        Self {
            flying: BTreeMap::new(),
            sent: 0,
            last: [None; 2],
            is_dead: false,
        }
    }

    pub fn send(&mut self, rng: &mut Rng, now: Instant, path: Path, lane: Lane, message: T) {
        if self.is_dead {
            return;
        }
        let flight = |rng: &mut Rng| path.delay + rng.time(2 * path.delay);
        if lane == Lane::Datagram {
            for _ in 0..1 + usize::from(rng.percent(5)) {
                if now >= path.cut_until && !rng.percent(path.loss_percent) {
                    self.add(now + flight(rng), message.clone());
                }
            }
            return;
        }
        let mut arrival = now.max(path.cut_until) + flight(rng);
        while rng.percent(path.loss_percent) {
            arrival += 3 * path.delay;
        }
        let last = &mut self.last[usize::from(lane == Lane::Bulk)];
        *last = (*last).max(Some(arrival));
        let arrival = last.unwrap_or(arrival);
        self.add(arrival, message);
    }

    pub fn receive(&mut self, now: Instant) -> Option<T> {
        let first = self.flying.first_entry()?;
        (first.key().0 <= now).then(|| first.remove())
    }

    /// When all that has been sent will have arrived.
    pub fn drained(&self, now: Instant) -> Instant {
        self.last.into_iter().flatten().fold(now, Instant::max)
    }

    fn add(&mut self, arrival: Instant, message: T) {
        self.sent += 1;
        self.flying.insert((arrival, self.sent), message);
    }

    /// What would have arrived after `last` is lost.
    fn kill(&mut self, last: Instant) {
        self.flying.retain(|&(arrival, _), _| arrival <= last);
        self.is_dead = true;
    }
}

impl Link {
    pub fn new(client: usize) -> Self {
        Self {
            client,
            up: Pipe::new(),
            down: Pipe::new(),
            is_served: true,
            server_notices: None,
            client_notices: None,
        }
    }

    /// Breaks it at `at`. Each end notices in its own time.
    pub fn sever(&mut self, rng: &mut Rng, at: Instant) {
        self.up.kill(at);
        self.down.kill(at);
        self.server_notices
            .get_or_insert(at + rng.time(Duration::from_secs(15)));
        self.client_notices
            .get_or_insert(at + rng.time(Duration::from_secs(3)));
    }
}
