//! An order's way from a client or a bot into a turn, and its receipt's way back.

mod bots;
mod budget;
mod queue;
mod thin;

use phalanx_protocol::{Entry, Receipt, Refusal, ServerMessage, Turn};
use phalanx_sim::{PlayerId, World};

pub(crate) use bots::Bots;
pub(crate) use queue::OrderQueue;
pub(crate) use thin::Translator;

use crate::Event;
use crate::by_seat::BySeat;
use crate::core::Core;
use crate::output::Outputs;

/// Each seat's orders that wait for a turn, and its receipts that wait for an acknowledgement.
pub(crate) struct Orders {
    queues: BySeat<OrderQueue>,
    /// How many orders have been refused.
    refused: u64,
}

/// An order that is fit for a turn.
pub(crate) struct Checked {
    bytes: Vec<u8>,
    /// The units that the seat is charged for.
    units: u32,
    /// The units that a thin client knows of. They stand for the world in the seat's budget, which
    /// would otherwise give away the world's size.
    known_units: Option<u32>,
}

impl Orders {
    pub(crate) fn new(seats: u16) -> Self {
        Self {
            queues: BySeat::new(seats, |_| OrderQueue::default()),
            refused: 0,
        }
    }

    pub(crate) fn queue(&self, player: PlayerId) -> &OrderQueue {
        &self.queues[player]
    }

    pub(crate) fn refused(&self) -> u64 {
        self.refused
    }

    pub(crate) fn restore_refused(&mut self, count: u64) {
        self.refused = count;
    }

    /// Restores the number of a seat's `last` order in the journal, and its receipts.
    pub(crate) fn restore(&mut self, player: PlayerId, last: Option<u32>, receipts: Vec<Receipt>) {
        let queue = &mut self.queues[player];
        if let Some(sequence) = last {
            queue.count(sequence);
        }
        receipts.into_iter().for_each(|receipt| queue.keep(receipt));
    }

    pub(crate) fn reset_seat(&mut self, player: PlayerId) {
        self.queues[player] = OrderQueue::default();
    }

    /// Forgets the seat's receipts below the number `answered`.
    pub(crate) fn acknowledge(&mut self, player: PlayerId, answered: u32) {
        self.queues[player].acknowledge(answered);
    }

    /// Lets the orders that wait for the seat's step into the next turns.
    pub(crate) fn release(&mut self, player: PlayerId) {
        self.queues[player].release();
    }

    /// Queues or refuses an order that has the world's own ids, as a replica's and a bot's do.
    pub(crate) fn submit(
        &mut self,
        core: &Core,
        player: PlayerId,
        sequence: u32,
        bytes: Vec<u8>,
        out: &mut Outputs,
    ) {
        self.submit_with(core, player, sequence, out, |queue| {
            if !queue.has_room(bytes.len()) {
                return Err(Refusal::QueueFull);
            }
            Ok(Checked {
                units: check_form(core, &bytes)?,
                bytes,
                known_units: None,
            })
        });
    }

    /// Queues the order that `check` gives, or refuses it. The cheap checks come before `check`, so
    /// that a flood of orders is not decoded.
    pub(crate) fn submit_with(
        &mut self,
        core: &Core,
        player: PlayerId,
        sequence: u32,
        out: &mut Outputs,
        check: impl FnOnce(&OrderQueue) -> Result<Checked, Refusal>,
    ) {
        let queue = &mut self.queues[player];
        let seat = core.roster.seat(player);
        let checked = match queue.count(sequence) {
            false if queue.knows(sequence) => return,
            // The journal has every order that was in a turn, so this one was refused before a restart.
            false => Err(Refusal::Lost),
            true if core.lifecycle.end().is_some() => Err(Refusal::MatchOver),
            true if seat.note.forfeited => Err(Refusal::Forfeited),
            true if !queue.has_room(0) => Err(Refusal::QueueFull),
            true => check(queue),
        };
        let waits_for_step = !core.clock.is_paced() && seat.note.bot.is_none();
        match checked {
            Ok(order) => queue.push(sequence, order, waits_for_step),
            Err(reason) => self.refuse(core, player, sequence, reason, out),
        }
    }

    /// Moves the orders that the seat can afford in this turn into `entries`.
    pub(crate) fn fill_turn(&mut self, player: PlayerId, world: &World, entries: &mut Vec<Entry>) {
        self.queues[player].fill_turn(player, world, entries);
    }

    /// Sends each seat with orders in `turn`, which has just been simulated, their receipts.
    pub(crate) fn answer_turn(&mut self, core: &Core, turn: &Turn, out: &mut Outputs) {
        let receipts: Vec<(PlayerId, Receipt)> = turn.receipts(core.world()).collect();
        // A turn's entries lie together by seat.
        for own in receipts.chunk_by(|(one, _), (other, _)| one == other) {
            let (player, _) = own[0];
            let receipts = own.iter().map(|(_, receipt)| receipt.clone());
            self.answer(core, player, receipts.collect(), out);
        }
    }

    /// Refuses all of a seat's orders that wait.
    pub(crate) fn refuse_all(
        &mut self,
        core: &Core,
        player: PlayerId,
        reason: &Refusal,
        out: &mut Outputs,
    ) {
        for sequence in self.queues[player].clear() {
            self.refuse(core, player, sequence, reason.clone(), out);
        }
    }

    fn refuse(
        &mut self,
        core: &Core,
        player: PlayerId,
        sequence: u32,
        reason: Refusal,
        out: &mut Outputs,
    ) {
        let receipt = Receipt::refused(sequence, reason.clone());
        self.answer(core, player, vec![receipt], out);
        self.refused += 1;
        out.report(Event::OrderRefused { player, reason });
    }

    fn answer(&mut self, core: &Core, player: PlayerId, receipts: Vec<Receipt>, out: &mut Outputs) {
        let seat = core.roster.find_seat(player).ok();
        let Some(seat) = seat.filter(|seat| seat.note.bot.is_none()) else {
            return;
        };
        for receipt in &receipts {
            self.queues[player].keep(receipt.clone());
        }
        if let Some(client) = seat.client {
            out.send(client, ServerMessage::Receipts(receipts));
        }
    }
}

/// Checks that the game can read the order, and gives the number of units that it names.
fn check_form(core: &Core, bytes: &[u8]) -> Result<u32, Refusal> {
    let most = core.settings.units_per_order;
    match core.world().game().check_order(bytes) {
        Ok(units) if units > most => Err(Refusal::TooManyUnits(most)),
        checked => checked.map_err(|error| Refusal::malformed(&error)),
    }
}
