//! A replica's part in a stepped match: asking for each step.

use std::num::NonZero;

use phalanx_protocol::ClientMessage;
use phalanx_sim::World;

use super::Replica;

impl Replica {
    /// The ticks of one step, if the match is a stepped one.
    pub fn step_length(&self) -> Option<NonZero<u32>> {
        NonZero::new(self.state.welcome.as_ref()?.step?)
    }

    /// Whether a stepped match may be waiting for this seat to [ask](Self::ask_step).
    ///
    /// That includes a tick that was just loaded, since a match also waits at its first one.
    pub fn awaits_step(&self) -> bool {
        let round = self.round.as_ref().filter(|round| round.is_playing);
        let (Some(length), Some(world), Some(round)) = (self.step_length(), self.world(), round)
        else {
            return false;
        };
        let tick = world.tick();
        (tick.0.is_multiple_of(length.get()) || tick == round.transfer.tick)
            && self.asked != Some(tick)
            && self.state.end.is_none()
            && self.state.own_seat().is_some_and(|seat| !seat.forfeited)
    }

    /// Asks for the step from the world's tick, and says whether one was [awaited](Self::awaits_step).
    ///
    /// The orders that were given before it enter that step. It is repeated if a connection loses it.
    pub fn ask_step(&mut self) -> bool {
        let Some(tick) = self.world().map(World::tick).filter(|_| self.awaits_step()) else {
            return false;
        };
        self.asked = Some(tick);
        // The server would otherwise keep hundreds of ticks for a report that goes by the clock.
        if let Some(round) = &mut self.round {
            round.report_at_once();
        }
        self.state.send(ClientMessage::Step(tick));
        true
    }

    /// Asks again for a step that an earlier connection asked for, which the server may not have.
    pub(super) fn ask_after_loading(&mut self) {
        let had_asked = self.asked.take() == self.world().map(World::tick);
        if self.settings.auto_step || had_asked {
            self.ask_step();
        }
    }
}
