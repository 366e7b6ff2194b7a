//! Lets clients in, turns a player into a spectator, and disconnects clients.

use phalanx_protocol::{Denial, Dismissal, Hello, Mode, Name, ServerMessage, Welcome};
use phalanx_sim::{PlayerId, Tick};

use super::{Input, Match};
use crate::clock::Clock;
use crate::limits::{STALL_TIME, STALL_TIME_PER_UNIT};
use crate::replicas::{Replicas, Round};
use crate::roster::{Admission, Claim, Side, check_hello};
use crate::views::ViewFeed;
use crate::{ClientId, Event, Output};

impl Match {
    pub(super) fn on_hello(&mut self, client: ClientId, hello: &Hello) -> Result<(), Dismissal> {
        let Admission {
            claim,
            earlier_rules,
        } = check_hello(&self.core, hello, &self.replicas)?;
        let player = claim.as_ref().map(|claim| claim.player);
        let side = Side::of(player);
        let held = hello.resume.and_then(|resume| resume.held);
        let usable = held.filter(|held| Replicas::can_continue(&self.core, held, side));
        // A thin client's scene and first view are as large as a snapshot.
        let needs_snapshot =
            hello.mode == Mode::Thin || (hello.mode == Mode::Replica && usable.is_none());
        if let Some(claim) = claim.as_ref().filter(|claim| !claim.is_new_in_lobby) {
            self.check_quotas(claim.player, needs_snapshot)?;
        }

        // Only a hello that has passed every check displaces anybody.
        if let Some((displaced, by_another)) = self.core.roster.displaced_by(hello.login, player) {
            self.disconnect(displaced, by_another.then_some(Dismissal::Replaced));
        }
        if let Some(claim) = &claim {
            self.occupy(client, claim, &hello.name);
        }
        let uptime = self.core.uptime();
        self.core
            .roster
            .add(client, hello, player, earlier_rules, uptime);
        self.welcome(client);
        let again = hello.resume.is_some();
        self.core.out.report(Event::Joined { player, again });
        if let (Clock::Stepped(stepper), Some(player)) = (&mut self.core.clock, player) {
            stepper.on_join(self.core.time.now, player, &self.core.roster);
            self.core.out.push(Output::Hurry(client));
        }

        let core = &self.core;
        match hello.mode {
            Mode::Thin => self.views.add(core, client),
            Mode::Watch => self.watchers.add(core, client, held),
            _ => self.replicas.add(core, client, held),
        }
        if needs_snapshot {
            self.quotas.charge_snapshot(core, client)?;
        }
        match (hello.mode, usable) {
            (Mode::Thin, _) => core.send_scene(client),
            (Mode::Watch, _) => {}
            (_, Some(held)) => self.replicas.continue_from(core, client, held.tick),
            (_, None) => self.replicas.restart(core, client, Tick(0)),
        }
        self.run_if_all_are_back();
        // Other views wait for the next tick or review, where a crowd of newcomers shares one budget.
        match self.core.cadence(side).is_stepping() {
            true => self.views.show(&self.core, side),
            false => self.watchers.feed(&self.core),
        }
        Ok(())
    }

    fn check_quotas(&mut self, player: PlayerId, needs_snapshot: bool) -> Result<(), Dismissal> {
        let desyncs = self.desyncs.seat(player);
        if let Some(tick) = desyncs.last.filter(|_| desyncs.was_dropped)
            && !self.quotas.has_repair_left(self.core.now(), player)
        {
            return Err(Dismissal::Diverges(tick));
        }
        match needs_snapshot {
            true => self.quotas.check_snapshot(self.core.now(), player),
            false => Ok(()),
        }
    }

    fn occupy(&mut self, client: ClientId, claim: &Claim, name: &Name) {
        if claim.is_new_in_lobby && claim.holder.by_open_invite {
            // A stranger is not to go by the name of whoever was here before.
            self.vacate(claim.player);
        } else if claim.is_new_in_lobby {
            self.reset_seat(claim.player);
        }
        if self.core.roster.occupy(client, claim, name, &self.core.out) {
            self.log.record_rename(&self.core, claim.player);
        }
    }

    /// The receipts come before any turn or end, so an order without one is known not to have applied.
    fn welcome(&mut self, client: ClientId) {
        let core = &self.core;
        let player = core.seat_of(client);
        let side = Side::of(player);
        let queue = player.map(|player| self.orders.queue(player));
        let tenure = player.map_or(0, |player| core.roster.seat(player).note.tenure);
        let mut welcome = Welcome::new(player, tenure, core.epoch);
        welcome.tick_limit = core.settings.tick_limit;
        welcome.next_sequence = queue.map_or(0, |queue| queue.next_sequence());
        welcome.delay = player.map_or(core.ticks_in(core.settings.spectator_delay), |_| 0);
        welcome.step = core.settings.step.map(Into::into);
        welcome.free_teams = core.settings.free_teams && core.authority.first_tick == Tick(0);
        core.out.send(client, ServerMessage::Welcome(welcome));
        let receipts = Vec::from_iter(queue.iter().flat_map(|queue| queue.receipts()).cloned());
        if !receipts.is_empty() {
            core.out.send(client, ServerMessage::Receipts(receipts));
        }
        let seats = core.roster.seats().map(|seat| seat.view_for(side));
        core.out.send(client, ServerMessage::Seats(seats.collect()));
        core.out
            .send(client, ServerMessage::Phase(core.lifecycle.phase_for(side)));
    }

    /// Gives a thin client what a person needs: a name, squads, a standing and the chat so far.
    pub(super) fn on_interactive(&mut self, client: ClientId, name: Name) {
        let core = &mut self.core;
        let sender = core.roster.client(client);
        if sender.standing.is_some() {
            return;
        }
        let standing = core.standing_of(sender);
        let seat = sender.seat;
        if core.roster.name_of(client).as_str().is_empty() && !name.as_str().is_empty() {
            core.roster.rename_client(client, name, &core.out);
            if let Some(player) = seat {
                self.log.record_rename(core, player);
            }
        }
        if let Some(player) = seat {
            self.views.send_squads(core, client, player);
        }
        core.roster.send_standing(client, standing, &core.out);
        self.chat.send_lines(core, client);
    }

    /// The player keeps its connection and its token, so it learns no secret that it could pass on.
    pub(super) fn on_spectate(&mut self, client: ClientId) -> Result<(), Dismissal> {
        let seat = self.core.seat_of(client);
        let Some(player) = seat.filter(|&player| self.core.may_spectate(player)) else {
            self.core.out.deny(client, Denial::NotNow);
            return Ok(());
        };
        self.quotas.charge_snapshot(&self.core, client)?;
        self.core.roster.unseat(client, player, &self.core.out);
        self.views.move_to_spectators(&self.core, client);
        self.welcome(client);
        self.core.send_scene(client);
        self.chat.send_lines(&self.core, client);
        self.send_standings();
        self.core.out.report(Event::Left {
            player: seat,
            dismissal: None,
        });
        self.core.out.report(Event::Joined {
            player: None,
            again: false,
        });
        Ok(())
    }

    /// Closes the connection of `client`, which may or may not have been let in.
    pub(super) fn disconnect(&mut self, client: ClientId, dismissal: Option<Dismissal>) {
        let core = &mut self.core;
        if let Some(dismissal) = &dismissal {
            core.out
                .send(client, ServerMessage::Dismissed(dismissal.clone()));
        }
        core.out.push(Output::Close(client));
        self.inputs.retain(|(_, input)| {
            !matches!(input, Input::Message(from, _) | Input::Disconnect(from, _) if *from == client)
        });
        let Some(gone) = core.roster.remove(client) else {
            if let Some(dismissal) = dismissal {
                core.out.report(Event::TurnedAway(dismissal));
            }
            return;
        };
        self.replicas.remove(client);
        self.views.remove(client);
        self.watchers.remove(client);
        self.quotas.remove(client);
        let why = "the client left before its upload";
        self.desyncs.abandon_uploads(core, client, why);
        match gone.seat {
            Some(player) if gone.leaving && core.lifecycle.is_in_lobby() => self.vacate(player),
            Some(player) => core.roster.set_left(player, gone.leaving, &core.out),
            None => {}
        }
        let player = gone.seat;
        self.core.out.report(Event::Left { player, dismissal });
    }

    /// Disconnects a client that has said that it leaves, unless its upload is still to come. An
    /// upload travels on a stream of its own, so the farewell can overtake it.
    pub(super) fn disconnect_if_leaving(&mut self, client: ClientId) {
        let found = self.core.roster.find_client(client);
        if found.is_some_and(|found| found.leaving) && !self.desyncs.awaits(client) {
            self.disconnect(client, None);
        }
    }

    /// Disconnects every client. `why` is told whether the client has been sent the end.
    pub(super) fn disconnect_all(&mut self, why: impl Fn(bool) -> Option<Dismissal>) {
        for client in self.core.roster.client_ids() {
            self.disconnect(client, why(self.has_end(client)));
        }
    }

    /// Whether the client has been sent all of the match.
    pub(super) fn has_end(&self, client: ClientId) -> bool {
        self.replicas.round(client).is_some_and(Round::has_end)
            || self.views.feed(client).is_some_and(ViewFeed::has_end)
            || self.watchers.has_end(client)
    }

    /// Drops those who have something to do and don't, and those who say nothing at all.
    pub(super) fn drop_stalled_clients(&mut self) {
        let uptime = self.core.uptime();
        let units = u32::try_from(self.world().unit_count()).unwrap_or(u32::MAX);
        let patience =
            (STALL_TIME + STALL_TIME_PER_UNIT * units).saturating_add(self.core.clock.think_time());
        for client in self.core.roster.client_ids() {
            let silence = self.core.silence_of(client);
            if self.replicas.stalled_for(client, uptime).max(silence) > patience {
                self.disconnect(client, Some(Dismissal::Stalled));
            }
        }
    }

    pub(super) fn drop_stalled_uploads(&mut self) {
        for client in self.desyncs.stalled_uploads(self.core.uptime()) {
            let why = "the client's upload took too long";
            self.desyncs.abandon_uploads(&self.core, client, why);
            self.disconnect_if_leaving(client);
        }
    }

    /// Frees a seat in the lobby.
    pub(super) fn vacate(&mut self, player: PlayerId) {
        self.orders.set_bot(player, None);
        self.reset_seat(player);
        let core = &mut self.core;
        core.roster.vacate(player, &core.settings, &core.out);
    }

    /// In the lobby, a seat's new occupant pays for nothing that the last one did.
    fn reset_seat(&mut self, player: PlayerId) {
        self.core.clock.reset_seat(player);
        self.orders.reset_seat(player);
        self.replicas.reset_seat(player);
        self.desyncs.reset_seat(player);
        self.quotas.reset_seat(player);
    }
}
