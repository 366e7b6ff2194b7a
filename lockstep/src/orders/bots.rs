//! The bots that the server plays. Their orders pass the same checks as a client's.

use phalanx_sim::{Bot, Game, PlayerId};

use super::Orders;
use crate::CommandError;
use crate::by_seat::BySeat;
use crate::core::Core;
use crate::output::Outputs;

pub(crate) struct Bots(BySeat<Option<Box<dyn Bot>>>);

impl Bots {
    pub(crate) fn new(seats: u16) -> Self {
        Self(BySeat::new(seats, |_| None))
    }

    pub(crate) fn add(
        &mut self,
        game: &Game,
        player: PlayerId,
        name: &str,
    ) -> Result<(), CommandError> {
        let bot = game.bot(name, player);
        self.0[player] = Some(bot.ok_or_else(|| CommandError::NoSuchBot(name.to_owned()))?);
        Ok(())
    }

    pub(crate) fn remove(&mut self, player: PlayerId) {
        self.0[player] = None;
    }

    pub(crate) fn think(&mut self, core: &Core, orders: &mut Orders, out: &mut Outputs) {
        let mut given = Vec::new();
        for (seat, bot) in core.roster.seats().zip(self.0.iter_mut()) {
            if let Some(bot) = bot.as_mut().filter(|_| !seat.note.forfeited) {
                bot.think(core.world(), &mut given);
            }
            for bytes in given.drain(..) {
                let sequence = orders.queue(seat.player).next_sequence();
                orders.submit(core, seat.player, sequence, bytes, out);
            }
        }
    }
}
