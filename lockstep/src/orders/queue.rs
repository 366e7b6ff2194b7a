//! One seat's waiting orders and receipts.
//!
//! Each order applies exactly once. A seat's numbers only rise, so no order is taken twice, and a
//! receipt is kept until its client acknowledges it, so none is missed across connections.

use std::collections::{BTreeMap, VecDeque};

use phalanx_protocol::limits::{ORDER_WINDOW, SEAT_QUEUE_BYTES, SEAT_QUEUE_ORDERS};
use phalanx_protocol::{Entry, Receipt};
use phalanx_sim::{PlayerId, World};

use super::Checked;
use super::budget::OrderBudget;

#[derive(Default)]
pub(crate) struct OrderQueue {
    /// The number of the next order. It is wider than a sequence number, so that it cannot wrap.
    next: u64,
    /// The orders that wait for a turn, oldest first.
    queue: VecDeque<Waiting>,
    queued_bytes: usize,
    /// So many of the newest orders wait until their seat asks for a step.
    withheld: usize,
    budget: OrderBudget,
    /// The [`Checked::known_units`] of the newest order.
    known_units: Option<u32>,
    /// The receipts by number, from `answered` on.
    receipts: BTreeMap<u32, Receipt>,
    answered: u32,
}

struct Waiting {
    sequence: u32,
    order: Checked,
}

impl OrderQueue {
    pub(crate) fn next_sequence(&self) -> u32 {
        u32::try_from(self.next).unwrap_or(u32::MAX)
    }

    /// Restores the number of the seat's `last` order in the journal, and its receipts.
    pub(crate) fn restore(&mut self, last: Option<u32>, receipts: Vec<Receipt>) {
        if let Some(sequence) = last {
            self.count(sequence);
        }
        receipts.into_iter().for_each(|receipt| self.keep(receipt));
    }

    /// Records that the order of this number has come, and says whether it is new.
    pub(super) fn count(&mut self, sequence: u32) -> bool {
        let is_new = u64::from(sequence) >= self.next;
        self.next = self.next.max(u64::from(sequence) + 1);
        is_new
    }

    /// The orders that wait, oldest first.
    pub(crate) fn entries(&self, player: PlayerId) -> Vec<Entry> {
        let entry = |waiting: &Waiting| Entry::Order {
            player,
            sequence: waiting.sequence,
            bytes: waiting.order.bytes.clone(),
        };
        self.queue.iter().map(entry).collect()
    }

    pub(super) fn push(&mut self, sequence: u32, order: Checked, waits_for_step: bool) {
        self.known_units = order.known_units;
        self.withheld += usize::from(waits_for_step);
        self.queued_bytes += order.bytes.len();
        self.queue.push_back(Waiting { sequence, order });
    }

    /// Drops the orders that wait, and gives their numbers.
    pub(super) fn clear(&mut self) -> Vec<u32> {
        self.queued_bytes = 0;
        self.withheld = 0;
        Vec::from_iter(self.queue.drain(..).map(|waiting| waiting.sequence))
    }

    pub(crate) fn receipts(&self) -> impl Iterator<Item = &Receipt> {
        self.receipts.values()
    }

    pub(super) fn keep(&mut self, receipt: Receipt) {
        self.receipts.insert(receipt.sequence, receipt);
        if self.receipts.len() > ORDER_WINDOW {
            self.receipts.pop_first();
        }
    }

    pub(super) fn acknowledge(&mut self, answered: u32) {
        let answered = answered.min(self.next_sequence());
        if answered > self.answered {
            self.answered = answered;
            self.receipts = self.receipts.split_off(&answered);
        }
    }

    pub(super) fn has_room(&self, bytes: usize) -> bool {
        self.queue.len() < SEAT_QUEUE_ORDERS && self.queued_bytes + bytes <= SEAT_QUEUE_BYTES
    }

    pub(super) fn queued_units(&self) -> u64 {
        let units = self.queue.iter().map(|waiting| waiting.order.units);
        units.map(u64::from).sum()
    }

    /// Lets the orders that wait for the seat's step into the next turns.
    pub(crate) fn release(&mut self) {
        self.withheld = 0;
    }

    /// Moves the orders that the seat can afford in this turn into `entries`. No order overtakes
    /// another, since a later one may countermand an earlier one.
    pub(crate) fn fill_turn(&mut self, player: PlayerId, world: &World, entries: &mut Vec<Entry>) {
        let size = self.known_units.unwrap_or(world.nameable_units());
        self.budget.refill(size, world.setup().tick_rate);
        let mut pay = |Waiting { order, .. }: &mut Waiting| {
            self.budget.spend(size, order.bytes.len(), order.units)
        };
        while self.queue.len() > self.withheld
            && let Some(Waiting { sequence, order }) = self.queue.pop_front_if(&mut pay)
        {
            self.queued_bytes -= order.bytes.len();
            entries.push(Entry::Order {
                player,
                sequence,
                bytes: order.bytes,
            });
        }
    }

    /// Whether the order of this number has had its receipt or will get it.
    pub(super) fn knows(&self, sequence: u32) -> bool {
        let waiting = self
            .queue
            .binary_search_by_key(&sequence, |waiting| waiting.sequence);
        sequence < self.answered || waiting.is_ok() || self.receipts.contains_key(&sequence)
    }
}

#[cfg(test)]
mod tests {
    use phalanx_protocol::Refusal;

    use super::*;

    fn answered(count: u32) -> OrderQueue {
        let mut orders = OrderQueue::default();
        for sequence in 0..count {
            orders.count(sequence);
            orders.keep(Receipt::refused(sequence, Refusal::QueueFull));
        }
        orders
    }

    fn kept(orders: &OrderQueue) -> Vec<u32> {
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
        let orders = OrderQueue {
            queued_bytes: 10,
            ..OrderQueue::default()
        };
        assert!(orders.has_room(SEAT_QUEUE_BYTES - 10) && !orders.has_room(SEAT_QUEUE_BYTES - 9));
    }
}
