//! One player's place in a match: its client, its waiting orders, and how far it agrees.

use std::collections::VecDeque;

use phalanx_protocol::Entry;
use phalanx_protocol::limits::{SEAT_QUEUE_BYTES, SEAT_QUEUE_ORDERS};
use phalanx_sim::{PlayerId, Tick, World};

use super::ClientId;
use super::allowance::Allowance;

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
    /// The orders that wait for a turn, oldest first.
    orders: VecDeque<Waiting>,
    allowance: Allowance,
}

struct Waiting {
    sequence: u32,
    bytes: Vec<u8>,
    /// How many it names.
    units: u32,
}

impl Seat {
    pub(super) fn new(player: PlayerId) -> Self {
        Self {
            player,
            client: None,
            agreed: None,
            desync: None,
            next_sequence: 0,
            orders: VecDeque::new(),
            allowance: Allowance::default(),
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
        let waiting: usize = self.orders.iter().map(|order| order.bytes.len()).sum();
        self.orders.len() < SEAT_QUEUE_ORDERS && waiting + bytes <= SEAT_QUEUE_BYTES
    }

    pub(super) fn queue_order(&mut self, sequence: u32, bytes: Vec<u8>, units: u32) {
        self.orders.push_back(Waiting {
            sequence,
            bytes,
            units,
        });
    }

    /// Adds to the next turn of `world` the orders that the seat can afford. Call it once a turn.
    ///
    /// None overtakes another, since a later order may countermand an earlier one.
    pub(super) fn take_orders(&mut self, world: &World, entries: &mut Vec<Entry>) {
        self.allowance.refill(world);
        let mut pay =
            |order: &mut Waiting| self.allowance.spend(world, order.bytes.len(), order.units);
        while let Some(order) = self.orders.pop_front_if(&mut pay) {
            entries.push(Entry::Order {
                player: self.player,
                sequence: order.sequence,
                bytes: order.bytes,
            });
        }
    }

    /// Empties the queue, and gives the numbers of the orders that were in it.
    pub(super) fn abandon_orders(&mut self) -> Vec<u32> {
        self.orders.drain(..).map(|order| order.sequence).collect()
    }
}
