//! Stores what the server says to a thin client, and works it off one view at a time.

use std::time::Instant;

use phalanx_protocol::{ClientMessage, Look, ServerMessage, View, Welcome};
use phalanx_sim::Tick;

use super::{ObservationBuilder, Thin};
use crate::{ClientError, Event};

impl Thin {
    pub(super) fn on_message(&mut self, message: ServerMessage) -> Result<(), ClientError> {
        if self.acker.is_after_end(&message) || !self.state.accepts(&message)? {
            return Ok(());
        }
        let has_scene = self.scene.is_some() || self.seen > 0;
        match message {
            ServerMessage::Welcome(welcome) => self.on_welcome(welcome)?,
            ServerMessage::Seats(seats) => {
                if self.state.on_seats(seats)? {
                    self.send_ready();
                }
            }
            ServerMessage::Scene(scene) if !has_scene => {
                self.scene = Some(ObservationBuilder::new(&scene, self.state.player())?);
                self.send_ready();
            }
            ServerMessage::View(view) if has_scene => self.waiting.push_back(view),
            ServerMessage::Receipts(receipts) => self.state.orders.on_receipts(receipts),
            other => self.acker.on_message(&mut self.state, other)?,
        }
        Ok(())
    }

    fn on_welcome(&mut self, welcome: Welcome) -> Result<(), ClientError> {
        let next_sequence = welcome.next_sequence;
        let last = self.state.welcome.as_ref();
        let restarted = last.is_some_and(|last| last.epoch != welcome.epoch);
        self.state.on_welcome(welcome)?;
        self.acker.on_welcome();
        let mut receipts = self.state.orders.reconcile(next_sequence);
        if restarted {
            // The ids in its orders, its observation and its bot's memory mean other units now.
            receipts.extend(self.state.orders.withdraw(next_sequence));
            self.is_stale = self.observed.is_some();
            self.bot = None;
            self.thought = None;
            self.asked = None;
        }
        self.state.emit_receipts(receipts);
        if let Some(player) = self.state.player().filter(|_| self.bot.is_none()) {
            self.bot = self.settings.make_bot(self.game.as_ref(), player)?;
        }
        if self.settings.look != Look::default() {
            self.state.send(ClientMessage::Look(self.settings.look));
        }
        self.state.resend();
        Ok(())
    }

    fn send_ready(&mut self) {
        if self.scene.is_some() {
            self.state.send_ready();
        }
    }

    pub(super) fn work(&mut self, now: Instant) -> Result<(), ClientError> {
        if self.settings.auto_step {
            self.ask_step();
        }
        let tick = self.observation().map_or(Tick(0), |seen| seen.tick);
        let receipts = self.state.orders.take_due(tick);
        if self.state.emit_receipts(receipts) {
            return Ok(());
        }
        match self.waiting.pop_front() {
            Some(view) => self.apply_view(now, *view),
            None => {
                let last = self.hash().filter(|_| self.seen > 0);
                let last = last.map(|hash| (tick, hash));
                self.acker.finish(&mut self.state, last)
            }
        }
    }

    fn apply_view(&mut self, now: Instant, view: View) -> Result<(), ClientError> {
        let number = view.number;
        let tick = view.tick;
        let awaits_step = view.awaits_step;
        let scene = self.scene.take();
        let seats = &self.state.seats;
        let is_first = scene.is_some();
        let follows = match self.observation().filter(|_| !is_first) {
            Some(seen) => tick >= seen.tick,
            None => view.complete,
        };
        if !follows || Some(number) != self.seen.checked_add(1) {
            return Err(ClientError::violation("a view does not follow the last"));
        }
        // A view that fails half way leaves no observation, rather than a wrong one.
        let observed = scene.or(self.observed.take());
        self.observed = observed
            .map(|observed| observed.with(view, seats))
            .transpose()?;
        self.seen = number;
        self.is_stale = false;
        let seen = self.progress();
        self.acker.answer(&mut self.state, now, seen);
        self.state.events.push_back(match is_first {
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

    /// Runs the bot once for each tick. A tick may be shown again, but a bot that answered twice
    /// would not play the same match twice.
    fn think(&mut self, tick: Tick) {
        let (Some(bot), Some(game), Some(observed)) = (&mut self.bot, &self.game, &self.observed)
        else {
            return;
        };
        if self.thought.replace(tick) == Some(tick) || !self.acker.needs_server(&self.state) {
            return;
        }
        let mut orders = Vec::new();
        bot.think(game, &observed.observation, &mut orders);
        for bytes in orders {
            if let Err(error) = self.order(bytes) {
                tracing::warn!(tick = tick.0, %error, "the bot's order was not sent");
            }
        }
    }
}
