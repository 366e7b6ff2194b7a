//! Files what the server says to a thin client, and works it off one view at a time.

use std::time::Instant;

use phalanx_protocol::{ClientMessage, Look, ServerMessage, View};
use phalanx_sim::Tick;

use super::{Picture, Thin};
use crate::guest::Heard;
use crate::{ClientError, Event};

impl Thin {
    pub(super) fn file(&mut self, message: ServerMessage) -> Result<(), ClientError> {
        let has_scene = self.scene.is_some() || self.seen > 0;
        match self.follower.hear(&mut self.guest, message)? {
            Heard::Nothing => {}
            Heard::Welcome {
                next_sequence,
                restarted,
            } => self.take_welcome(next_sequence, restarted)?,
            Heard::OwnSeat => self.say_ready(),
            Heard::Other(ServerMessage::Scene(scene)) if !has_scene => {
                self.scene = Some(Picture::new(&scene, self.guest.player())?);
                self.say_ready();
            }
            Heard::Other(ServerMessage::View(view)) if has_scene => self.waiting.push_back(view),
            Heard::Other(ServerMessage::Receipts(receipts)) => {
                receipts
                    .into_iter()
                    .for_each(|receipt| self.ledger.answer(receipt));
            }
            Heard::Other(_) => return Err(ClientError::violation("a message is out of place")),
        }
        Ok(())
    }

    fn take_welcome(&mut self, next_sequence: u32, restarted: bool) -> Result<(), ClientError> {
        let mut receipts = self.ledger.reconcile(next_sequence);
        if restarted {
            // The ids in its orders, its picture and its bot's memory mean other units now.
            receipts.extend(self.ledger.withdraw(next_sequence));
            self.is_stale = self.picture.is_some();
            self.bot = None;
            self.thought = None;
            self.asked = None;
        }
        self.guest.give_out(receipts);
        if let Some(player) = self.guest.player().filter(|_| self.bot.is_none()) {
            self.bot = self.settings.make_bot(self.game.as_ref(), player)?;
        }
        if self.settings.look != Look::default() {
            self.guest.send(ClientMessage::Look(self.settings.look));
        }
        self.guest.repeat(self.ledger.unanswered());
        Ok(())
    }

    fn say_ready(&mut self) {
        if self.scene.is_some() {
            self.guest.say_ready();
        }
    }

    pub(super) fn work(&mut self, now: Instant) -> Result<(), ClientError> {
        if self.settings.auto_step {
            self.ask_step();
        }
        let tick = self.observation().map_or(Tick(0), |seen| seen.tick);
        let receipts = self.ledger.take_due(tick);
        if !receipts.is_empty() {
            self.guest.give_out(receipts);
            return Ok(());
        }
        match self.waiting.pop_front() {
            Some(view) => self.show(now, *view),
            None => {
                let last = self.hash().filter(|_| self.seen > 0);
                let last = last.map(|hash| (tick, hash));
                self.follower
                    .finish(&mut self.guest, last, || self.ledger.close())
            }
        }
    }

    fn show(&mut self, now: Instant, view: View) -> Result<(), ClientError> {
        let number = view.number;
        let tick = view.tick;
        let awaits_step = view.awaits_step;
        let scene = self.scene.take();
        let seats = &self.guest.seats;
        let is_first = scene.is_some();
        let follows = match self.observation().filter(|_| !is_first) {
            Some(seen) => tick >= seen.tick,
            None => view.complete,
        };
        if !follows || Some(number) != self.seen.checked_add(1) {
            return Err(ClientError::violation("a view does not follow the last"));
        }
        // A view that fails half way leaves no picture, rather than a wrong one.
        let picture = scene.or(self.picture.take());
        self.picture = picture.map(|it| it.with(view, seats)).transpose()?;
        self.seen = number;
        self.is_stale = false;
        let seen = self.progress();
        self.follower.answer(&mut self.guest, now, seen);
        self.guest.events.push_back(match is_first {
            true => Event::Loaded(tick),
            false => Event::Tick(tick),
        });
        self.think(tick);
        self.awaited = awaits_step.then_some(tick);
        if self.asked == Some(tick) {
            // The connection that carried the request was lost.
            self.ask_step();
        }
        Ok(())
    }

    /// A tick may be shown again, but a bot that answered twice would not play the same match twice.
    fn think(&mut self, tick: Tick) {
        let (Some(bot), Some(game), Some(picture)) = (&mut self.bot, &self.game, &self.picture)
        else {
            return;
        };
        if self.thought.replace(tick) == Some(tick) || !self.follower.needs_server(&self.guest) {
            return;
        }
        let mut orders = Vec::new();
        bot.think(game, &picture.observation, &mut orders);
        for bytes in orders {
            if let Err(error) = self.order(bytes) {
                tracing::warn!(tick = tick.0, %error, "the bot's order was not sent");
            }
        }
    }
}
