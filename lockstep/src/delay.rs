//! Keeps spectators behind the players, and after the end lets them see the rest at the match's pace.

use std::time::Instant;

use phalanx_protocol::{End, Phase, ServerMessage};
use phalanx_sim::Tick;

use crate::pacer::Pacer;
use crate::views::Side;
use crate::{Match, Peer, Stage, later};

/// How far the spectators of a match that has ended have come.
pub(crate) struct LastStretch {
    tick: Tick,
    pacer: Pacer,
}

impl LastStretch {
    pub(crate) fn due(&self) -> Instant {
        self.pacer.due()
    }
}

impl Match {
    /// The newest turn that a player, or else a spectator, may know of.
    pub(crate) fn visible(&self, to_a_player: bool) -> Tick {
        let newest = self.history.newest();
        match &self.last_stretch {
            _ if to_a_player => newest,
            Some(stretch) => stretch.tick,
            None if self.end().is_some() => newest,
            None => self.public_at(newest),
        }
    }

    /// The tick that spectators may see while the match is at `tick`.
    pub(crate) fn public_at(&self, tick: Tick) -> Tick {
        let delay = self.ticks_in(self.settings.spectator_delay);
        Tick(tick.0.saturating_sub(delay)).max(self.first_tick)
    }

    /// The end, once this side has come to it.
    pub(crate) fn end_for(&self, side: Side) -> Option<&End> {
        self.end().filter(|_| !self.is_in_last_stretch(side))
    }

    pub(crate) fn phase_for(&self, side: Side) -> Phase {
        match self.is_in_last_stretch(side) {
            true => Phase::Running,
            false => self.phase(),
        }
    }

    /// Whether this side is about to get further ticks.
    pub(crate) fn moves_for(&self, side: Side) -> bool {
        self.phase_for(side) == Phase::Running
    }

    fn is_in_last_stretch(&self, side: Side) -> bool {
        side == Side::Spectators && self.last_stretch.is_some()
    }

    pub(crate) fn announce_phase(&mut self, side: Side) {
        let message = ServerMessage::Phase(self.phase_for(side));
        self.send_where(message, |peer| Side::of(peer) == side);
    }

    /// Gives the seats whose forfeits spectators have just come to.
    pub(crate) fn publish_forfeits(&mut self) -> Vec<usize> {
        let is_live =
            self.settings.spectator_delay.is_zero() || self.end_for(Side::Spectators).is_some();
        let visible = self.visible(false);
        let mut published = Vec::new();
        for (number, seat) in self.seats.iter_mut().enumerate() {
            let is_due = seat.note.forfeited && (is_live || seat.forfeit_tick <= visible);
            if is_due && !std::mem::replace(&mut seat.is_forfeit_public, true) {
                published.push(number);
            }
        }
        published
    }

    /// Call it just before the match ends.
    pub(crate) fn begin_last_stretch(&mut self, now: Instant) {
        let tick = self.visible(false);
        if tick < self.history.newest() && self.has_spectators() {
            let pacer = Pacer::new(now, self.world.setup().tick_rate);
            self.last_stretch = Some(LastStretch { tick, pacer });
        } else {
            self.echo.give_up();
        }
    }

    /// Gives the spectators their next tick. They have the usual time to acknowledge the end, once
    /// they have come to it.
    pub(crate) fn play_last_stretch(&mut self, now: Instant) {
        let Some(stretch) = self.last_stretch.as_mut() else {
            return;
        };
        stretch.pacer.advance(now);
        stretch.tick = stretch.tick.after(1);
        if stretch.tick >= self.history.newest() || !self.has_spectators() {
            return self.end_last_stretch(now);
        }
        self.feed_spectators();
    }

    /// Lets spectators have the end now, with all that they lack.
    pub(crate) fn skip_last_stretch(&mut self, now: Instant) {
        if self.last_stretch.is_some() {
            self.echo.give_up();
            self.end_last_stretch(now);
        }
    }

    fn end_last_stretch(&mut self, now: Instant) {
        self.last_stretch = None;
        if let Stage::Ending { deadline, .. } = &mut self.stage {
            *deadline = Some(later(now, self.settings.end_grace));
        }
        self.announce_seats();
        self.announce_phase(Side::Spectators);
        self.send_forfeits(Side::Spectators);
        self.feed_spectators();
    }

    fn feed_spectators(&mut self) {
        self.release_chat();
        self.feed(None);
        self.feed_light_clients();
    }

    /// A watcher holds up nothing, since it loses nothing by getting its hashes at once.
    fn has_spectators(&self) -> bool {
        self.peers.values().any(Peer::is_spectator)
    }
}
