//! One player's place in a match: its client, its waiting orders, and how far it agrees.

use phalanx_protocol::Entry;
use phalanx_protocol::limits::{SEAT_BYTES_PER_TURN, SEAT_ORDERS_PER_TURN};
use phalanx_sim::{PlayerId, Tick};

use super::ClientId;

/// How a seat stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// The seat.
    pub player: PlayerId,
    /// Whether it has a client now.
    pub connected: bool,
    /// The tick up to which every hash of its replica was the server's.
    pub agreed: Option<Tick>,
    /// The first tick at which it was not.
    pub desync: Option<Tick>,
}

pub(super) struct Seat {
    player: PlayerId,
    client: Option<ClientId>,
    agreed: Option<Tick>,
    desync: Option<Tick>,
    /// Wider than a sequence number, so that it cannot wrap.
    next_sequence: u64,
    /// The orders for the next turn, each with its sequence number.
    orders: Vec<(u32, Vec<u8>)>,
}

impl Seat {
    pub(super) fn new(player: PlayerId) -> Self {
        Self {
            player,
            client: None,
            agreed: None,
            desync: None,
            next_sequence: 0,
            orders: Vec::new(),
        }
    }

    pub(super) fn player(&self) -> PlayerId {
        self.player
    }

    pub(super) fn client(&self) -> Option<ClientId> {
        self.client
    }

    pub(super) fn standing(&self) -> Standing {
        Standing {
            player: self.player,
            connected: self.client.is_some(),
            agreed: self.agreed,
            desync: self.desync,
        }
    }

    pub(super) fn occupy(&mut self, client: ClientId) {
        self.client = Some(client);
    }

    pub(super) fn vacate(&mut self) -> Option<ClientId> {
        self.client.take()
    }

    pub(super) fn next_report(&self) -> Tick {
        self.agreed.map_or(Tick(0), |tick| Tick(tick.0 + 1))
    }

    pub(super) fn agree(&mut self, tick: Tick) {
        self.agreed = Some(tick);
    }

    pub(super) fn diverge(&mut self, tick: Tick) {
        self.desync = Some(tick);
    }

    pub(super) fn next_sequence(&self) -> u64 {
        self.next_sequence
    }

    pub(super) fn count_order(&mut self) {
        self.next_sequence += 1;
    }

    pub(super) fn has_room_for(&self, bytes: usize) -> bool {
        let waiting: usize = self.orders.iter().map(|(_, bytes)| bytes.len()).sum();
        self.orders.len() < SEAT_ORDERS_PER_TURN && waiting + bytes <= SEAT_BYTES_PER_TURN
    }

    pub(super) fn queue_order(&mut self, sequence: u32, bytes: Vec<u8>) {
        self.orders.push((sequence, bytes));
    }

    /// Empties the queue into entries of a turn.
    pub(super) fn take_orders(&mut self) -> impl Iterator<Item = Entry> {
        let player = self.player;
        self.orders
            .drain(..)
            .map(move |(sequence, bytes)| Entry::Order {
                player,
                sequence,
                bytes,
            })
    }

    /// Empties the queue, and gives the numbers of the orders that were in it.
    pub(super) fn abandon_orders(&mut self) -> Vec<u32> {
        self.orders
            .drain(..)
            .map(|(sequence, _)| sequence)
            .collect()
    }
}
