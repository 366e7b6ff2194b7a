//! Gathers from the parts how the match stands: for its owner, its clients and its session log.

use std::time::{Duration, Instant};

use phalanx_protocol::{Mode, PlayerPulse, Pulse, ServerMessage};

use super::Match;
use crate::log::Totals;
use crate::replicas::Round;
use crate::roster::Seat;
use crate::{Cause, ClientId, ClientStatus, SeatStatus, Status};

/// A healthy client trails by its round trip and the time between its reports, which is less.
const NORMAL_LAG: Duration = Duration::from_millis(500);
const PULSE_EVERY: Duration = Duration::from_secs(1);

impl Match {
    /// How it stands at `now`. This takes time in proportion to its seats and clients.
    pub fn status(&self, now: Instant) -> Status {
        let roster = &self.core.roster;
        Status {
            phase: self.phase(),
            first_tick: self.first_tick(),
            tick: self.world().tick(),
            hash: self.world().hash(),
            units: self.world().unit_count() as u64,
            end: self.end().cloned(),
            forfeits: roster.forfeits(),
            seats: roster
                .seats()
                .map(|seat| self.seat_status(now, seat))
                .collect(),
            clients: roster
                .clients()
                .map(|(id, _)| self.client_status(id))
                .collect(),
            desyncs: self.desyncs.total(),
            late_ticks: self.core.time.late_ticks(),
            refused_orders: self.orders.refused(),
            public_bytes: self.log.public_length(&self.core),
        }
    }

    fn seat_status(&self, now: Instant, seat: &Seat) -> SeatStatus {
        let core = &self.core;
        let desyncs = self.desyncs.seat(seat.player);
        let is_away = core.lifecycle.is_under_way() && seat.is_in_play() && seat.client.is_none();
        let time_away = core.authority.time_of(seat.ticks_away);
        SeatStatus {
            seat: seat.view(),
            agreed: self.replicas.agreed(seat.player),
            desyncs: desyncs.count,
            last_desync: desyncs.last,
            pause_left: core.pause_left(now, seat.player),
            grace_left: is_away.then(|| core.settings.grace.saturating_sub(time_away)),
        }
    }

    fn client_status(&self, id: ClientId) -> ClientStatus {
        let core = &self.core;
        let client = core.roster.client(id);
        let round = self.replicas.round(id);
        let visible = core.visible(client.side());
        let unanswered = self.views.feed(id).and_then(|feed| feed.window().oldest());
        let position = round.map(Round::position).or(unanswered);
        let behind = position.map_or(0, |tick| visible.0.saturating_sub(tick.0));
        let cause = match round {
            None if client.mode == Mode::Replica => Some(Cause::Server),
            _ if behind <= core.ticks_in(NORMAL_LAG).max(2) => {
                core.time.was_late_recently().then_some(Cause::Server)
            }
            Some(round) if round.is_loading() || 2 * (visible.0 - round.received().0) >= behind => {
                Some(Cause::Network)
            }
            Some(_) => Some(Cause::Processor),
            None => Some(Cause::Network),
        };
        ClientStatus {
            client: id,
            player: client.seat,
            mode: client.mode,
            name: core.roster.name_of(id).clone(),
            agreed: round.and_then(Round::agreed),
            behind,
            loading: self.replicas.is_loading(id),
            cause,
        }
    }

    /// Tells thin clients and watchers how the players stand, if that is due.
    pub(super) fn send_pulses(&mut self) {
        let roster = &self.core.roster;
        let uptime = self.core.uptime();
        if uptime < self.pulse_due {
            return;
        }
        let mut to = roster.clients_where(|client| client.mode != Mode::Replica);
        to.retain(|&client| !self.has_end(client));
        if to.is_empty() {
            return;
        }
        self.pulse_due = uptime + PULSE_EVERY;
        let players = Vec::from_iter(roster.seats().filter_map(|seat| {
            let status = self.client_status(seat.client?);
            let in_sync = !status.loading && matches!(status.cause, None | Some(Cause::Server));
            let desyncs = self.desyncs.seat(seat.player).count;
            Some(PlayerPulse::new(seat.player, status.mode, in_sync, desyncs))
        }));
        for client in to {
            let feed = self.views.feed(client);
            let round_trip = feed.and_then(|feed| feed.window().round_trip());
            let millis = round_trip.map(|time| time.as_millis().try_into().unwrap_or(u32::MAX));
            let pulse = Pulse::new(millis, players.clone());
            self.out.send(client, ServerMessage::Pulse(pulse));
        }
    }

    /// Tells each interactive client its standing, if that has changed.
    pub(super) fn send_standings(&mut self) {
        let core = &mut self.core;
        for id in core.roster.client_ids() {
            let client = core.roster.client(id);
            let standing = client.standing.map(|_| core.standing_of(client));
            if let Some(standing) = standing.filter(|&new| client.standing != Some(new)) {
                core.roster.send_standing(id, standing, &mut self.out);
            }
        }
    }

    pub(super) fn note_totals(&mut self) {
        let seat_desyncs = self.core.roster.players().filter_map(|player| {
            let seat = self.desyncs.seat(player);
            (seat.count > 0).then_some((player.0, seat.count, seat.last))
        });
        let totals = Totals {
            desyncs: self.desyncs.total(),
            refused_orders: self.orders.refused(),
            late_ticks: self.core.time.late_ticks(),
            seat_desyncs: seat_desyncs.collect(),
        };
        self.log
            .note_totals(totals, self.core.uptime(), &mut self.out);
    }

    pub(super) fn restore_totals(&mut self, totals: &Totals) {
        self.desyncs.restore(totals);
        self.orders.restore_refused(totals.refused_orders);
        self.core.time.restore_late_ticks(totals.late_ticks);
        self.log.restore_totals(totals);
    }
}
