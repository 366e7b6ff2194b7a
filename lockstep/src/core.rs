//! The parts of a match that all the others read, and the questions that span several of them.

use std::time::{Duration, Instant};

use phalanx_protocol::{EndReason, Phase, ServerMessage, Standing};
use phalanx_sim::{PlayerId, Tick, World};

use crate::authority::{Authority, History};
use crate::clock::{Clock, Time, ticks_in};
use crate::lifecycle::{Lifecycle, NOTE_PAUSE_EVERY, Pause, Stage};
use crate::limits::{DELAYED_VIEW_UNITS, READY_SILENCE};
use crate::output::Outputs;
use crate::roster::{Client, Roster, Seat, Side};
use crate::views::Cadence;
use crate::{ClientId, MatchSettings};

/// Only [`Match`](crate::Match) changes these parts. The other parts are lent a `&Core`,
/// through which they read these and queue their outputs.
pub(crate) struct Core {
    pub(crate) settings: MatchSettings,
    /// A number that differs each time the match is opened or resumed.
    pub(crate) epoch: u64,
    pub(crate) time: Time,
    pub(crate) authority: Authority,
    pub(crate) roster: Roster,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) clock: Clock,
    pub(crate) out: Outputs,
}

impl Core {
    pub(crate) fn now(&self) -> Instant {
        self.time.now
    }

    pub(crate) fn world(&self) -> &World {
        self.authority.world()
    }

    pub(crate) fn uptime(&self) -> Duration {
        self.time.uptime
    }

    pub(crate) fn history(&self) -> &History {
        self.authority.history()
    }

    pub(crate) fn ticks_in(&self, time: Duration) -> u32 {
        ticks_in(time, self.world().setup().tick_rate)
    }

    pub(crate) fn seat_of(&self, client: ClientId) -> Option<PlayerId> {
        self.roster.client(client).seat
    }

    pub(crate) fn silence_of(&self, client: ClientId) -> Duration {
        self.uptime() - self.roster.client(client).heard
    }

    pub(crate) fn send_scene(&self, client: ClientId) {
        let scene = self
            .authority
            .scene(self.roster.client(client).wants_ground);
        self.out.send(client, ServerMessage::Scene(scene));
    }

    /// The tick of the last turn that was sealed.
    pub(crate) fn newest(&self) -> Tick {
        self.history().newest()
    }

    /// The newest turn that `side` may know of.
    pub(crate) fn visible(&self, side: Side) -> Tick {
        match self.lifecycle.stage() {
            _ if side == Side::Players => self.newest(),
            Stage::Playout(playout) => playout.tick,
            _ if self.lifecycle.end.is_some() => self.newest(),
            _ => self.public_at(self.newest()),
        }
    }

    /// The tick that spectators may see while the match is at `tick`.
    pub(crate) fn public_at(&self, tick: Tick) -> Tick {
        let delay = self.ticks_in(self.settings.spectator_delay);
        Tick(tick.0.saturating_sub(delay)).max(self.authority.first_tick)
    }

    /// When the thin clients of `side` get views.
    pub(crate) fn cadence(&self, side: Side) -> Cadence {
        let moves = self.lifecycle.phase_for(side) == Phase::Running;
        self.clock.cadence(side, self.newest(), moves)
    }

    /// When the stage next has something to do.
    pub(crate) fn due(&self) -> Option<Instant> {
        Some(match self.lifecycle.stage() {
            Stage::Running => self.clock.due(self),
            Stage::Paused(_) if self.must_tick_in_pause() => self.now(),
            Stage::Lobby | Stage::Paused(Pause::Operator) => self.lifecycle.expires,
            &Stage::Paused(Pause::Player { until, noted, .. }) => {
                until.min(noted + NOTE_PAUSE_EVERY)
            }
            Stage::Waiting(until) | Stage::Ending(until) => *until,
            Stage::Playout(playout) => playout.pacer.due(),
            Stage::Diagnosing | Stage::Closed | Stage::Suspended => return None,
        })
    }

    /// Whether turns come at the tick rate just now, so that no other timer is needed.
    pub(crate) fn ticks_regularly(&self) -> bool {
        self.lifecycle.is_running() && self.clock.is_paced()
    }

    /// A forfeit takes one tick in spite of a pause, since only the game can say whether it decides
    /// the match. If it does not, the pause goes on. In a stepped match it waits until the other seats
    /// have asked, as any tick does.
    pub(crate) fn must_tick_in_pause(&self) -> bool {
        let has_forfeit = self.roster.seats().any(Seat::has_unsealed_forfeit);
        (has_forfeit && !self.awaits_any_step()) || self.world().verdict().is_some()
    }

    pub(crate) fn awaits_any_step(&self) -> bool {
        self.roster
            .players()
            .any(|player| self.awaits_step_of(player))
    }

    pub(crate) fn awaits_step_of(&self, player: PlayerId) -> bool {
        let seat = self.roster.seat(player);
        let newest = self.newest();
        self.clock.awaits(player, newest)
            && seat.is_in_play()
            && !self.world().is_out(player)
            && !seat.note.left
            && self.lifecycle.end.is_none()
            && self.settings.tick_limit.is_none_or(|limit| newest < limit)
            && self.world().verdict().is_none()
    }

    /// Whether this is a lobby in which every seat is ready. A client counts as ready only while it
    /// is heard, since a dead client's connection lingers.
    pub(crate) fn is_ready_to_start(&self) -> bool {
        let silence = READY_SILENCE.saturating_add(self.clock.think_time());
        let is_heard = |client| self.silence_of(client) <= silence;
        let is_ready = |seat: &Seat| {
            seat.note.forfeited || (seat.is_ready() && seat.client.is_none_or(is_heard))
        };
        self.lifecycle.is_in_lobby() && self.roster.seats().all(is_ready)
    }

    pub(crate) fn reason_to_end(&self) -> Option<EndReason> {
        if let Some(verdict) = self.world().verdict() {
            return Some(EndReason::Verdict(verdict));
        }
        if self.world().tick() >= self.settings.tick_limit.unwrap_or(Tick(u32::MAX - 1)) {
            return Some(EndReason::TickLimit);
        }
        if self.now() >= self.lifecycle.expires {
            return Some(EndReason::Expired);
        }
        let patience = self.ticks_in(self.settings.deserted_time);
        let is_deserted = self.roster.is_deserted(&self.settings, patience);
        is_deserted.then_some(EndReason::Deserted)
    }

    /// Delayed views need a second world, which a large match cannot afford.
    pub(crate) fn can_show_spectators(&self) -> bool {
        self.settings.spectator_delay.is_zero() || self.world().unit_count() <= DELAYED_VIEW_UNITS
    }

    /// A player may spectate once its whole team is out. Until then its sight would serve an ally.
    pub(crate) fn may_spectate(&self, player: PlayerId) -> bool {
        let is_out = |seat: &Seat| seat.note.forfeited || self.world().is_out(seat.player);
        self.lifecycle.is_under_way()
            && !self.settings.thin_only
            && self.settings.spectators > 0
            && self.can_show_spectators()
            && self.roster.team_of(player).all(is_out)
    }

    /// How long this player may still pause.
    pub(crate) fn pause_left(&self, now: Instant, player: PlayerId) -> Duration {
        match self.lifecycle.player_pause(now) {
            Some((by, left)) if by == player => left,
            _ => self.roster.seat(player).note.pause_left,
        }
    }

    /// What an interactive client is told of its pauses, its delay and its right to spectate.
    pub(crate) fn standing_of(&self, client: &Client) -> Standing {
        let seconds =
            |time: Duration| u32::try_from(time.as_millis().div_ceil(1000)).unwrap_or(u32::MAX);
        let mut standing = Standing::default();
        let pause = self.lifecycle.player_pause(self.now());
        standing.pause_ends_in = pause.map(|(_, left)| seconds(left));
        if let Some(player) = client.seat {
            standing.pause_left = seconds(self.pause_left(self.now(), player));
            standing.may_spectate = self.may_spectate(player);
        } else if self.lifecycle.is_under_way() {
            // After an upgrade or a restart, there may be no older state to show.
            let ticks = self.newest().0 - self.history().first().0;
            let played = self.authority.time_of(ticks);
            standing.starts_in = seconds(self.settings.spectator_delay.saturating_sub(played));
        }
        standing
    }
}
