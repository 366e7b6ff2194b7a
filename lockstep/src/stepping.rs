//! Matches without a clock: they take a step of some ticks whenever every seat has asked.
//!
//! An order waits until its seat asks, so no hash depends on when a message arrives.

use std::time::{Duration, Instant};

use phalanx_sim::Tick;

use crate::{Match, Seat, later};

impl Match {
    pub(crate) fn is_stepped(&self) -> bool {
        self.settings.step.is_some()
    }

    /// Whether the newest turn ends a step.
    pub(crate) fn is_between_steps(&self) -> bool {
        let tick = self.history.newest();
        self.settings
            .step
            .is_some_and(|step| tick == self.first_tick || tick.0 % step == 0)
    }

    pub(crate) fn awaits_step_of(&self, seat: usize) -> bool {
        let seat = &self.seats[seat];
        let tick = self.history.newest();
        self.is_between_steps()
            && seat.is_in_play()
            && !self.world.is_out(seat.player)
            && !seat.note.left
            && !seat.is_passed_over
            && seat.asked != Some(tick)
            && self.end().is_none()
            && self.settings.tick_limit.is_none_or(|limit| tick < limit)
            && self.world.verdict().is_none()
    }

    /// How long a seat may be silent for good reason.
    pub(crate) fn time_to_think(&self) -> Duration {
        self.settings
            .step
            .map_or(Duration::ZERO, |_| self.settings.step_timeout)
    }

    /// When the next turn of a running stepped match is due. With every player away it waits as long
    /// as any match, since it would use up their time in a moment.
    pub(crate) fn step_due(&self) -> Instant {
        if !(0..self.seats.len()).any(|seat| self.awaits_step_of(seat)) {
            return self.now;
        }
        let is_there = |seat: &Seat| seat.is_in_play() && seat.client.is_some();
        let patience = match self.seats.iter().any(is_there) {
            true => self.settings.step_timeout,
            false => self.settings.step_timeout.max(self.settings.deserted_time),
        };
        later(self.step_began, patience).min(self.expires)
    }

    pub(crate) fn take_step(&mut self, seat: usize, tick: Tick) {
        let is_new = self.seats[seat].asked != Some(tick);
        if is_new && self.is_between_steps() && tick == self.history.newest() {
            self.seats[seat].asked = Some(tick);
            self.seats[seat].orders.release();
        }
    }

    /// Call it before each turn is sealed. A seat that is away holds up one step, and not each.
    pub(crate) fn pass_over_the_late(&mut self) {
        let tick = Some(self.history.newest()).filter(|_| self.is_between_steps());
        for seat in self
            .seats
            .iter_mut()
            .filter(|seat| tick.is_some() && seat.asked != tick)
        {
            seat.orders.release();
            seat.is_passed_over = seat.client.is_none();
        }
        self.restart_step_timeout();
    }

    pub(crate) fn restart_step_timeout(&mut self) {
        self.step_began = self.now;
    }
}
