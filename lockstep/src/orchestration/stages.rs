//! Leads a match from one stage to the next, and tells its clients.

use phalanx_protocol::{Dismissal, End, EndReason, ForfeitCause, Refusal, ServerMessage};
use phalanx_sim::{PlayerId, Tick};

use super::Match;
use crate::Event;
use crate::clock::{Pacer, later};
use crate::lifecycle::{Pause, Playout, Stage};
use crate::limits::RESUME_WAIT;
use crate::log::Note;
use crate::roster::{Seat, Side};

impl Match {
    /// Does what [`Core::due`](crate::core::Core::due) has announced.
    pub(super) fn on_stage_due(&mut self) {
        match *self.core.lifecycle.stage() {
            Stage::Running => self.seal_or_finish(),
            Stage::Paused(_) if self.core.must_tick_in_pause() => self.seal_or_finish(),
            Stage::Lobby | Stage::Paused(Pause::Operator) => self.finish(EndReason::Expired),
            Stage::Paused(Pause::Player { player, .. }) => self.review_pause(player),
            Stage::Waiting(_) => self.run(),
            Stage::Playout(_) => self.advance_playout(),
            Stage::Ending(_) => self.stop_awaiting_acknowledgements(),
            Stage::Diagnosing | Stage::Closed | Stage::Suspended => {}
        }
    }

    fn seal_or_finish(&mut self) {
        match self.core.reason_to_end() {
            Some(reason) => self.finish(reason),
            None => self.seal(),
        }
    }

    pub(super) fn enter(&mut self, stage: Stage) {
        let core = &mut self.core;
        core.lifecycle
            .enter(core.now(), stage, &mut core.roster, &core.out);
        self.announce_seats();
        self.announce_phase(Side::Players);
        self.announce_phase(Side::Spectators);
        self.send_standings();
        self.views.recount_squads();
        self.core.out.report(Event::Phase(self.phase()));
    }

    pub(super) fn start_if_ready(&mut self) {
        if self.core.is_ready_to_start() {
            self.start();
        }
    }

    pub(super) fn start(&mut self) {
        let core = &mut self.core;
        // Teams are part of the setup, so others than the scenario's mean a new world for everybody.
        if !core.roster.has_teams_of(core.world()) {
            let teams = core.roster.teams();
            match core
                .authority
                .rebuild_with(&teams, &mut self.log, &core.out)
            {
                true => self.replicas.restart_all(),
                false => core.roster.copy_teams_of(core.authority.world(), &core.out),
            }
        }
        let seats: Vec<_> = core.roster.seats().map(Seat::view).collect();
        self.log.append(&core.out, |writer| writer.seats(&seats));
        core.out.note(&Note::Started);
        core.roster.close_lobby(&core.out);
        core.authority.restart_history(self.log.length());
        core.lifecycle.expires = later(core.now(), core.settings.longest);
        self.replicas.serve_waiting(core);
        self.views.close_lobby(core);
        core.out.report(Event::Started);
        self.let_bots_begin();
        self.run();
    }

    /// Bots think after each tick, and a match that plays on from another begins just after one.
    pub(super) fn let_bots_begin(&mut self) {
        if self.first_tick() > Tick(0) {
            self.orders.run_bots(&self.core);
        }
    }

    pub(super) fn run(&mut self) {
        let tick_rate = self.world().setup().tick_rate;
        self.core.clock.restart(self.core.now(), tick_rate);
        self.enter(Stage::Running);
        self.update_views();
    }

    pub(super) fn run_if_all_are_back(&mut self) {
        let is_waiting = matches!(self.core.lifecycle.stage(), Stage::Waiting(_));
        if is_waiting && !self.core.roster.seats().any(Seat::is_missed) {
            self.run();
        }
    }

    /// Notes the rest of a player's pause, or ends it.
    fn review_pause(&mut self, player: PlayerId) {
        let core = &mut self.core;
        let left = core.pause_left(core.now(), player);
        if left.is_zero() || core.world().is_out(player) {
            return self.end_pause();
        }
        core.lifecycle.note_pause(core.now(), &core.out);
    }

    /// Ends a player's pause. Just after a restart, those who have yet to return are still waited for.
    pub(super) fn end_pause(&mut self) {
        let wait = RESUME_WAIT.saturating_sub(self.core.uptime());
        let is_awaited = |seat: &Seat| seat.restored && seat.is_missed();
        if !wait.is_zero() && self.core.roster.seats().any(is_awaited) {
            self.enter(Stage::Waiting(self.core.now() + wait));
        } else {
            self.run();
        }
    }

    /// Counts the next turn against the grace of those who are away.
    pub(super) fn forfeit_absentees(&mut self) {
        let grace = self.core.ticks_in(self.core.settings.grace);
        for player in self.core.roster.count_absences(grace) {
            self.forfeit(player, ForfeitCause::Absent);
        }
    }

    /// Has a seat forfeit, and ends any pause or wait that was for its sake.
    pub(super) fn forfeit_now(&mut self, player: PlayerId, cause: ForfeitCause) {
        self.forfeit(player, cause);
        match self.core.lifecycle.is_paused_by(player) {
            true => self.end_pause(),
            false => self.run_if_all_are_back(),
        }
    }

    /// Puts a seat out for good. The next turn tells the simulation.
    fn forfeit(&mut self, player: PlayerId, cause: ForfeitCause) {
        let core = &mut self.core;
        if core.roster.seat(player).note.forfeited {
            return;
        }
        // Whoever leaves after losing has lost by play.
        let cause = (!core.world().is_out(player)).then_some(cause);
        let tick = core.newest().after(1);
        core.roster.forfeit(player, cause, tick, &core.out);
        self.orders.refuse_all(core, player, &Refusal::Forfeited);
        core.out.report(Event::Forfeited(player));
    }

    pub(super) fn finish(&mut self, reason: EndReason) {
        let core = &self.core;
        let end = End::at(core.world(), reason);
        self.log.finish(core, &end);
        let tick = core.visible(Side::Spectators);
        let playout = (tick < core.newest() && core.roster.has_spectators()).then(|| Playout {
            tick,
            pacer: Pacer::new(core.now(), core.world().setup().tick_rate),
        });
        if playout.is_none() {
            self.views.drop_delay();
        }
        self.announce_end(end, playout);
    }

    pub(super) fn announce_end(&mut self, end: End, playout: Option<Playout>) {
        for player in self.core.roster.players() {
            self.orders
                .refuse_all(&self.core, player, &Refusal::MatchOver);
        }
        self.note_totals();
        self.core.lifecycle.end = Some(end.clone());
        let deadline = later(self.core.now(), self.core.settings.end_grace);
        self.enter(playout.map_or(Stage::Ending(deadline), Stage::Playout));
        self.send_forfeits(Side::Players);
        self.send_forfeits(Side::Spectators);
        self.feed_all();
        self.core.out.report(Event::Ended(end));
        self.close_if_settled();
    }

    /// Gives delayed spectators their next tick.
    fn advance_playout(&mut self) {
        let tick = self.core.lifecycle.advance_playout(self.core.now());
        match tick < Some(self.core.newest()) && self.core.roster.has_spectators() {
            true => self.feed_all(),
            false => self.end_playout(),
        }
    }

    /// Gives spectators the end, with all that they lack, and the usual time to acknowledge it.
    pub(super) fn end_playout(&mut self) {
        let deadline = later(self.core.now(), self.core.settings.end_grace);
        self.core.lifecycle.await_acknowledgements(Some(deadline));
        self.announce_seats();
        self.announce_phase(Side::Spectators);
        self.send_forfeits(Side::Spectators);
        self.feed_all();
    }

    pub(super) fn stop_awaiting_acknowledgements(&mut self) {
        self.core.lifecycle.await_acknowledgements(None);
        self.disconnect_all(|has_end| (!has_end).then_some(Dismissal::NoMatch));
        self.close_if_settled();
    }

    pub(super) fn close_if_settled(&mut self) {
        if self.desyncs.are_all_reported()
            && self.core.lifecycle.close_if_settled(&self.core.roster)
        {
            self.core.out.report(Event::Closed);
        }
    }

    pub(super) fn suspend(&mut self) {
        self.desyncs
            .abandon_all(&self.core, "the match was suspended");
        self.note_totals();
        self.log.save_at_suspension(&self.core, &self.orders);
        self.enter(Stage::Suspended);
        self.disconnect_all(|_| Some(Dismissal::Suspended));
        self.core.out.report(Event::Suspended);
    }

    pub(super) fn announce_seats(&mut self) {
        let core = &mut self.core;
        let is_live = core.settings.spectator_delay.is_zero()
            || core.lifecycle.end_for(Side::Spectators).is_some();
        let public = match is_live {
            true => Tick(u32::MAX),
            false => core.visible(Side::Spectators),
        };
        core.roster.announce_seats(public, &core.out);
    }

    fn announce_phase(&self, side: Side) {
        let phase = ServerMessage::Phase(self.core.lifecycle.phase_for(side));
        let to = self.core.roster.clients_on(side);
        self.core.out.send_to(to, phase);
    }

    fn send_forfeits(&self, side: Side) {
        let core = &self.core;
        core.roster.send_forfeits(side, &core.lifecycle, &core.out);
    }

    /// Sends every client what it may now have, without a tick of the match.
    fn feed_all(&mut self) {
        self.chat.release(&self.core);
        self.replicas.feed(&self.core, ..);
        self.update_views();
    }
}
