//! Keeps each order until its receipt has come, so that it can be sent again on a new connection.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use phalanx_protocol::limits::{ORDER_WINDOW, SEAT_QUEUE_BYTES};
use phalanx_protocol::{ClientMessage, Receipt, Refusal};
use phalanx_sim::Tick;

/// More unanswered bytes could only be refused, since the seat's queue is smaller.
const UNANSWERED_BYTES: usize = 4 * SEAT_QUEUE_BYTES;
/// Applied orders that are remembered in case the server loses them: minutes of the fastest play.
const REMEMBERED: usize = 1 << 15;

/// Numbers a seat's orders, and matches them with their receipts.
#[derive(Default)]
pub(crate) struct UnackedOrders {
    next: u32,
    /// The orders without a receipt, by number, with the bytes that each counts for.
    unanswered: BTreeMap<u32, (ClientMessage, usize)>,
    bytes: usize,
    /// The numbers of the latest orders that have applied.
    applied: BTreeSet<u32>,
    /// Receipts that wait until the world has reached their tick.
    early: VecDeque<Receipt>,
}

impl UnackedOrders {
    /// Keeps an order of so many `bytes`, which `order` makes from its number. Returns the number and
    /// the message to send, unless too many orders are unanswered.
    pub(crate) fn add(
        &mut self,
        bytes: usize,
        order: impl FnOnce(u32) -> ClientMessage,
    ) -> Option<(u32, ClientMessage)> {
        let sequence = self.next;
        if (sequence - self.answered()) as usize >= ORDER_WINDOW
            || self.bytes + bytes > UNANSWERED_BYTES
        {
            return None;
        }
        self.next = sequence.checked_add(1)?;
        self.bytes += bytes;
        let message = order(sequence);
        self.unanswered.insert(sequence, (message.clone(), bytes));
        Some((sequence, message))
    }

    /// Every order below this number has had its receipt.
    pub(crate) fn answered(&self) -> u32 {
        self.unanswered.keys().next().copied().unwrap_or(self.next)
    }

    pub(crate) fn unanswered(&self) -> impl Iterator<Item = ClientMessage> {
        self.unanswered.values().map(|(order, _)| order.clone())
    }

    /// A repeated receipt is ignored, and so is one for an earlier client of the seat.
    pub(crate) fn on_receipts(&mut self, receipts: Vec<Receipt>) {
        for receipt in receipts {
            let Some((_, bytes)) = self.unanswered.remove(&receipt.sequence) else {
                continue;
            };
            self.bytes -= bytes;
            if receipt.outcome.is_ok() {
                self.applied.insert(receipt.sequence);
            }
            if self.applied.len() > REMEMBERED {
                self.applied.pop_first();
            }
            self.early.push_back(receipt);
        }
    }

    /// The receipts that are due at `tick`, in the order in which they came.
    pub(crate) fn take_due(&mut self, tick: Tick) -> Vec<Receipt> {
        let is_due = |receipt: &mut Receipt| receipt.tick().is_none_or(|at| at <= tick);
        std::iter::from_fn(|| self.early.pop_front_if(is_due)).collect()
    }

    /// The server has no order from `next_sequence` on. Gives what the owner has yet to be told.
    pub(crate) fn reconcile(&mut self, next_sequence: u32) -> Vec<Receipt> {
        self.next = self.next.max(next_sequence);
        let undone = self.applied.split_off(&next_sequence).into_iter();
        let undone = undone.map(|sequence| Receipt::refused(sequence, Refusal::Undone));
        self.early.drain(..).chain(undone).collect()
    }

    /// Gives up the unanswered orders from `first` on, which the server must not have.
    pub(crate) fn withdraw(&mut self, first: u32, why: &Refusal) -> Vec<Receipt> {
        let withdrawn = self.unanswered.split_off(&first);
        self.bytes -= withdrawn.values().map(|(_, bytes)| bytes).sum::<usize>();
        let refuse = |sequence| Receipt::refused(sequence, why.clone());
        withdrawn.into_keys().map(refuse).collect()
    }

    /// Refuses the unanswered orders at the end. The server sends every receipt before that, so they
    /// never reached it.
    pub(crate) fn close(&mut self) -> Vec<Receipt> {
        let overtaken = self.withdraw(0, &Refusal::MatchOver);
        self.early.drain(..).chain(overtaken).collect()
    }
}
