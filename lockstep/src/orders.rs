//! An order's way from the door into a turn, and its receipt's way back.
//!
//! Exactly once: a seat's numbers only rise, so no order is taken twice, and a receipt is kept until
//! its client reports it, so none is missed across connections.

use std::collections::{BTreeMap, VecDeque};

use phalanx_protocol::limits::{ORDER_WINDOW, SEAT_QUEUE_BYTES, SEAT_QUEUE_ORDERS};
use phalanx_protocol::{Entry, Receipt, Refusal, ServerMessage, Turn};
use phalanx_sim::{PlayerId, Tick, World};

use crate::allowance::Allowance;
use crate::{Event, Match};

/// One seat's.
#[derive(Default)]
pub(crate) struct Orders {
    /// Wider than a sequence number, so that it cannot wrap.
    next: u64,
    /// Those that wait for a turn, oldest first.
    queue: VecDeque<Waiting>,
    queued_bytes: usize,
    /// So many of the newest wait until their seat asks for a step.
    withheld: usize,
    allowance: Allowance,
    /// What a thin client knows stands for the world in its allowance, which would else tell the
    /// world's size.
    known_units: Option<u32>,
    /// By number, from `answered` on.
    receipts: BTreeMap<u32, Receipt>,
    answered: u32,
}

struct Waiting {
    sequence: u32,
    bytes: Vec<u8>,
    /// How many it names.
    units: u32,
}

impl Orders {
    pub(crate) fn next_sequence(&self) -> u32 {
        u32::try_from(self.next).unwrap_or(u32::MAX)
    }

    /// Notes that the order of this number has come.
    pub(crate) fn count(&mut self, sequence: u32) {
        self.next = self.next.max(u64::from(sequence) + 1);
    }

    pub(crate) fn receipts(&self) -> impl Iterator<Item = &Receipt> {
        self.receipts.values()
    }

    pub(crate) fn keep(&mut self, receipt: Receipt) {
        self.receipts.insert(receipt.sequence, receipt);
        if self.receipts.len() > ORDER_WINDOW {
            self.receipts.pop_first();
        }
    }

    /// Forgets the receipts below `answered`.
    pub(crate) fn acknowledge(&mut self, answered: u32) {
        let answered = answered.min(self.next_sequence());
        if answered > self.answered {
            self.answered = answered;
            self.receipts = self.receipts.split_off(&answered);
        }
    }

    pub(crate) fn has_room(&self, bytes: usize) -> bool {
        self.queue.len() < SEAT_QUEUE_ORDERS && self.queued_bytes + bytes <= SEAT_QUEUE_BYTES
    }

    pub(crate) fn queued_units(&self) -> u64 {
        self.queue.iter().map(|order| u64::from(order.units)).sum()
    }

    /// Lets all that wait into the next turns.
    pub(crate) fn release(&mut self) {
        self.withheld = 0;
    }

    /// Moves the orders that the seat can afford into `entries`.
    ///
    /// None overtakes another, since a later order may countermand an earlier one.
    pub(crate) fn take(&mut self, player: PlayerId, world: &World, entries: &mut Vec<Entry>) {
        let size = self.known_units.unwrap_or(world.nameable_units());
        self.allowance.refill(size, world.setup().tick_rate);
        let mut pay =
            |order: &mut Waiting| self.allowance.spend(size, order.bytes.len(), order.units);
        while self.queue.len() > self.withheld
            && let Some(order) = self.queue.pop_front_if(&mut pay)
        {
            self.queued_bytes -= order.bytes.len();
            entries.push(Entry::Order {
                player,
                sequence: order.sequence,
                bytes: order.bytes,
            });
        }
    }

    /// Whether the order of this number has had its receipt or will get it.
    fn knows(&self, sequence: u32) -> bool {
        let waiting = self
            .queue
            .binary_search_by_key(&sequence, |order| order.sequence);
        sequence < self.answered || waiting.is_ok() || self.receipts.contains_key(&sequence)
    }
}

impl Match {
    /// The orders of this player that wait for a turn, oldest first.
    pub fn waiting_orders(&self, player: PlayerId) -> Vec<Entry> {
        let seat = self.seats.get(usize::from(player.0));
        let waiting = seat.into_iter().flat_map(|seat| &seat.orders.queue);
        let entry = |order: &Waiting| Entry::Order {
            player,
            sequence: order.sequence,
            bytes: order.bytes.clone(),
        };
        waiting.map(entry).collect()
    }

    pub(crate) fn take_order(&mut self, seat: usize, sequence: u32, bytes: Vec<u8>) {
        self.take_order_by(seat, sequence, |hosted| {
            if !hosted.seats[seat].orders.has_room(bytes.len()) {
                return Err(Refusal::QueueFull);
            }
            hosted.check_form(&bytes).map(|units| (bytes, units))
        });
    }

    /// `check` gives the order's bytes, and the units that it is charged for. The cheap checks come
    /// before it, so that a flood of orders is not decoded.
    pub(crate) fn take_order_by(
        &mut self,
        seat: usize,
        sequence: u32,
        check: impl FnOnce(&mut Self) -> Result<(Vec<u8>, u32), Refusal>,
    ) {
        let orders = &mut self.seats[seat].orders;
        if u64::from(sequence) < orders.next {
            // The journal has every order that was in a turn, so this one was refused before a restart.
            if !orders.knows(sequence) {
                self.refuse(seat, sequence, Refusal::Lost);
            }
            return;
        }
        orders.count(sequence);
        match self.check_seat(seat).and_then(|()| check(self)) {
            Ok((bytes, units)) => {
                let waits = self.is_stepped() && self.seats[seat].bot.is_none();
                let peer = self.seats[seat].client.and_then(|it| self.peers.get(&it));
                let thin = peer.and_then(|peer| peer.viewing());
                let known = thin.map(|it| self.seats[seat].known_units(it.viewpoint()));
                let orders = &mut self.seats[seat].orders;
                orders.known_units = known;
                orders.withheld += usize::from(waits);
                orders.queued_bytes += bytes.len();
                orders.queue.push_back(Waiting {
                    sequence,
                    bytes,
                    units,
                });
            }
            Err(reason) => self.refuse(seat, sequence, reason),
        }
    }

    fn check_seat(&self, seat: usize) -> Result<(), Refusal> {
        match &self.seats[seat] {
            _ if self.end().is_some() => Err(Refusal::MatchOver),
            seat if seat.note.forfeited => Err(Refusal::Forfeited),
            seat if !seat.orders.has_room(0) => Err(Refusal::QueueFull),
            _ => Ok(()),
        }
    }

    /// Gives the number of units that the order names.
    pub(crate) fn check_form(&self, bytes: &[u8]) -> Result<u32, Refusal> {
        let most = self.settings.units_per_order;
        match self.world.game().check_order(bytes) {
            Ok(units) if units > most => Err(Refusal::TooManyUnits(most)),
            checked => checked.map_err(|error| Refusal::malformed(&error)),
        }
    }

    /// Refuses all of a seat's orders that wait.
    pub(crate) fn abandon_orders(&mut self, seat: usize, reason: &Refusal) {
        self.seats[seat].orders.queued_bytes = 0;
        self.seats[seat].orders.release();
        while let Some(order) = self.seats[seat].orders.queue.pop_front() {
            self.refuse(seat, order.sequence, reason.clone());
        }
    }

    fn refuse(&mut self, seat: usize, sequence: u32, reason: Refusal) {
        self.answer(seat, vec![Receipt::refused(sequence, reason.clone())]);
        self.counts.refused_orders += 1;
        let player = self.seats[seat].player;
        self.report(Event::OrderRefused { player, reason });
    }

    /// One message for each seat with orders in `turn`, whose entries lie together by seat.
    pub(crate) fn answer_orders(&mut self, turn: &Turn) {
        let receipts: Vec<(PlayerId, Receipt)> = turn.receipts(&self.world).collect();
        for own in receipts.chunk_by(|a, b| a.0 == b.0) {
            let receipts = own.iter().map(|(_, receipt)| receipt.clone());
            self.answer(own[0].0.0.into(), receipts.collect());
        }
    }

    fn answer(&mut self, seat: usize, receipts: Vec<Receipt>) {
        let Some(seat) = self.seats.get_mut(seat).filter(|seat| seat.bot.is_none()) else {
            return;
        };
        for receipt in &receipts {
            seat.orders.keep(receipt.clone());
        }
        if let Some(client) = seat.client {
            self.send(client, ServerMessage::Receipts(receipts));
        }
    }

    /// Bots think after each step, and a match that plays on begins just after one.
    pub(crate) fn let_bots_begin(&mut self) {
        if self.first_tick > Tick(0) {
            self.let_bots_think();
        }
    }

    /// A bot's orders pass the same door as a client's.
    pub(crate) fn let_bots_think(&mut self) {
        let mut given = Vec::new();
        for seat in 0..self.seats.len() {
            let place = &mut self.seats[seat];
            if let Some(bot) = place.bot.as_mut().filter(|_| !place.note.forfeited) {
                bot.think(&self.world, &mut given);
            }
            for bytes in given.drain(..) {
                self.take_order(seat, self.seats[seat].orders.next_sequence(), bytes);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answered(count: u32) -> Orders {
        let mut orders = Orders::default();
        for sequence in 0..count {
            orders.count(sequence);
            orders.keep(Receipt::refused(sequence, Refusal::QueueFull));
        }
        orders
    }

    fn kept(orders: &Orders) -> Vec<u32> {
        orders.receipts().map(|receipt| receipt.sequence).collect()
    }

    #[test]
    fn a_whole_window_of_receipts_is_kept_and_no_more() {
        let window = ORDER_WINDOW as u32;
        assert_eq!(kept(&answered(window + 2)), Vec::from_iter(2..window + 2));
    }

    #[test]
    fn an_acknowledgement_frees_receipts_and_leaves_their_orders_known() {
        let mut orders = answered(4);
        orders.acknowledge(3);
        orders.acknowledge(1);
        assert_eq!(kept(&orders), [3]);
        assert!((0..4).all(|sequence| orders.knows(sequence)));
        orders.acknowledge(9);
        assert_eq!((kept(&orders), orders.next_sequence()), (vec![], 4));
        assert!(!orders.knows(4));
    }

    #[test]
    fn a_queue_has_room_up_to_its_last_byte() {
        let orders = Orders {
            queued_bytes: 10,
            ..Orders::default()
        };
        assert!(orders.has_room(SEAT_QUEUE_BYTES - 10) && !orders.has_room(SEAT_QUEUE_BYTES - 9));
    }
}
