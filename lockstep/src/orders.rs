//! An order's way from a client or a bot into a turn, and its receipt's way back.

mod budget;
mod earlier;
mod queue;
mod thin;

use phalanx_protocol::{Receipt, Refusal, ServerMessage, Turn};
use phalanx_sim::{Bot, PlayerId};

pub(crate) use earlier::EarlierRules;
pub(crate) use queue::OrderQueue;
pub(crate) use thin::Translator;

use crate::by_seat::BySeat;
use crate::core::Core;
use crate::{ClientId, Event};

/// Each seat's orders that wait for a turn, and its receipts that wait for an acknowledgement.
pub(crate) struct Orders {
    queues: BySeat<OrderQueue>,
    /// The bots that the server plays. Their orders pass the same checks as a client's.
    bots: BySeat<Option<Box<dyn Bot>>>,
    /// How many orders have been refused.
    pub(crate) refused: u64,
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
            bots: BySeat::new(seats, |_| None),
            refused: 0,
        }
    }

    pub(crate) fn queue(&self, player: PlayerId) -> &OrderQueue {
        &self.queues[player]
    }

    pub(crate) fn queue_mut(&mut self, player: PlayerId) -> &mut OrderQueue {
        &mut self.queues[player]
    }

    pub(crate) fn set_bot(&mut self, player: PlayerId, bot: Option<Box<dyn Bot>>) {
        self.bots[player] = bot;
    }

    /// Lets each bot think, and submits its orders.
    pub(crate) fn run_bots(&mut self, core: &Core) {
        let mut given = Vec::new();
        for seat in core.roster.seats().filter(|seat| !seat.note.forfeited) {
            if let Some(bot) = &mut self.bots[seat.player] {
                bot.think(core.world(), &mut given);
            }
            for bytes in given.drain(..) {
                let sequence = self.queues[seat.player].next_sequence();
                self.submit(core, seat.player, sequence, bytes);
            }
        }
    }

    /// Forgets the receipts below the number `answered`, if the client has a seat.
    pub(crate) fn acknowledge(&mut self, core: &Core, client: ClientId, answered: u32) {
        if let Some(player) = core.seat_of(client) {
            self.queues[player].acknowledge(answered);
        }
    }

    /// By player, the unacknowledged receipts of orders that were in a turn.
    pub(crate) fn receipts_from_turns(&self, core: &Core) -> Vec<Vec<Receipt>> {
        let of_seat = |player| {
            let receipts = self.queue(player).receipts();
            let from_turns = receipts.filter(|receipt| receipt.tick().is_some());
            from_turns.cloned().collect()
        };
        core.roster.players().map(of_seat).collect()
    }

    pub(crate) fn reset_seat(&mut self, player: PlayerId) {
        self.queues[player] = OrderQueue::default();
    }

    /// Queues or refuses an order that has the world's own ids, as a replica's and a bot's do.
    pub(crate) fn submit(&mut self, core: &Core, player: PlayerId, sequence: u32, bytes: Vec<u8>) {
        self.submit_with(core, player, sequence, |queue| {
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
        check: impl FnOnce(&OrderQueue) -> Result<Checked, Refusal>,
    ) {
        let queue = &mut self.queues[player];
        let seat = core.roster.seat(player);
        let checked = match queue.count(sequence) {
            false if queue.knows(sequence) => return,
            // The journal has every order that was in a turn, so this one was refused before a restart.
            false => Err(Refusal::Lost),
            true if core.lifecycle.end.is_some() => Err(Refusal::MatchOver),
            true if seat.note.forfeited => Err(Refusal::Forfeited),
            true if !queue.has_room(0) => Err(Refusal::QueueFull),
            true => check(queue),
        };
        let waits_for_step = !core.clock.is_paced() && seat.note.bot.is_none();
        match checked {
            Ok(order) => queue.push(sequence, order, waits_for_step),
            Err(reason) => self.refuse(core, player, sequence, reason),
        }
    }

    /// Sends each seat with orders in `turn`, which has just been simulated, their receipts.
    pub(crate) fn answer_turn(&mut self, core: &Core, turn: &Turn) {
        let receipts: Vec<(PlayerId, Receipt)> = turn.receipts(core.world()).collect();
        // A turn's entries lie together by seat.
        for own in receipts.chunk_by(|(one, _), (other, _)| one == other) {
            let (player, _) = own[0];
            let receipts = own.iter().map(|(_, receipt)| receipt.clone());
            self.answer(core, player, receipts.collect());
        }
    }

    /// Refuses all of a seat's orders that wait.
    pub(crate) fn refuse_all(&mut self, core: &Core, player: PlayerId, reason: &Refusal) {
        for sequence in self.queues[player].clear() {
            self.refuse(core, player, sequence, reason.clone());
        }
    }

    fn refuse(&mut self, core: &Core, player: PlayerId, sequence: u32, reason: Refusal) {
        let receipt = Receipt::refused(sequence, reason.clone());
        self.answer(core, player, vec![receipt]);
        self.refused += 1;
        core.out.report(Event::OrderRefused { player, reason });
    }

    fn answer(&mut self, core: &Core, player: PlayerId, receipts: Vec<Receipt>) {
        let seat = core.roster.find_seat(player).ok();
        let Some(seat) = seat.filter(|seat| seat.note.bot.is_none()) else {
            return;
        };
        for receipt in &receipts {
            self.queues[player].keep(receipt.clone());
        }
        if let Some(client) = seat.client {
            core.out.send(client, ServerMessage::Receipts(receipts));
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
