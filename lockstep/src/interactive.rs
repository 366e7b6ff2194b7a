//! What a client gets that a person uses: its standing, and the right to watch once it is out.

use std::time::{Duration, Instant};

use phalanx_protocol::{Denial, Dismissal, Name, ServerMessage, Standing};

use crate::pause::Pause;
use crate::post_game::PostGame;
use crate::views::Side;
use crate::{ClientId, Event, Match, Peer, Seat, Stage, Store};

impl Match {
    pub(crate) fn begin_interacting(&mut self, client: ClientId, name: Name) {
        let standing = self.standing_of(&self.peers[&client]);
        let peer = self.peers.get_mut(&client).expect("it has been let in");
        if peer.standing.is_some() {
            return;
        }
        peer.standing = Some(standing);
        if peer.name.as_str().is_empty() {
            peer.name = name.clone();
        }
        if let Some(seat) = peer.seat {
            self.name_if_nameless(seat, name);
            self.send_squads(client, seat);
        }
        self.send(client, ServerMessage::Standing(standing));
        self.send_chat_log(client);
    }

    fn name_if_nameless(&mut self, seat: usize, name: Name) {
        if !self.seats[seat].note.name.as_str().is_empty() || name.as_str().is_empty() {
            return;
        }
        self.amend(seat, |note| note.name = name);
        self.record_seat(seat);
    }

    /// A replay has the seats as they were at the start, and each later change of a name.
    pub(crate) fn record_seat(&mut self, seat: usize) {
        if self.stage.is_under_way() {
            let view = [self.seats[seat].view()];
            let record = self.journal.record(|writer| writer.seats(&view));
            self.store(Store::Journal(record));
        }
    }

    pub(crate) fn send_standings(&mut self) {
        let changed = self.peers.iter().filter_map(|(&client, peer)| {
            let told = peer.standing?;
            Some((client, self.standing_of(peer))).filter(|&(_, standing)| standing != told)
        });
        for (client, standing) in Vec::from_iter(changed) {
            self.peers.get_mut(&client).expect("it is there").standing = Some(standing);
            self.send(client, ServerMessage::Standing(standing));
        }
    }

    fn standing_of(&self, peer: &Peer) -> Standing {
        let mut standing = Standing::default();
        if let Stage::Paused(Pause::Player { until, .. }) = self.stage {
            standing.pause_ends_in = Some(seconds(until.saturating_duration_since(self.now)));
        }
        if let Some(seat) = peer.seat {
            standing.pause_left = seconds(self.pause_left(self.now, &self.seats[seat]));
            standing.may_spectate = self.may_spectate(seat);
        } else if self.stage.is_under_way() {
            let played = self.time_of(self.history.newest().0 - self.first_tick.0);
            standing.starts_in = seconds(self.settings.spectator_delay.saturating_sub(played));
        }
        standing
    }

    /// While an ally plays on, a spectator's sight would serve that ally.
    fn may_spectate(&self, seat: usize) -> bool {
        let team = self.seats[seat].note.team;
        let is_out = |seat: &Seat| seat.note.forfeited || self.world.is_out(seat.player);
        let mut allies = self.seats.iter().filter(|other| other.note.team == team);
        self.stage.is_under_way()
            && !self.settings.thin_only
            && self.settings.spectators > 0
            && self.can_show_spectators()
            && allies.all(is_out)
    }

    /// It keeps its connection and its token, so it learns no secret that it could pass on.
    pub(crate) fn spectate(&mut self, now: Instant, client: ClientId) -> Result<(), Dismissal> {
        let seat = self.peers[&client].seat;
        let Some(seat) = seat.filter(|&seat| self.may_spectate(seat)) else {
            self.deny(client, Denial::NotNow);
            return Ok(());
        };
        self.count_snapshot(now, client)?;
        self.seats[seat].client = None;
        self.seats[seat].changed = true;
        // Nobody is to wait for it at the end, or after a restart.
        self.amend(seat, |note| note.left = true);
        let viewing = self.begin_viewing(None);
        let peer = self.peers.get_mut(&client).expect("it has been let in");
        peer.seat = None;
        peer.former_seat = Some(seat);
        peer.name = self.seats[seat].note.name.clone();
        peer.viewing_mut().expect("it is thin").replace(viewing);
        self.welcome(client, None);
        self.send(client, ServerMessage::Scene(self.scene.clone()));
        self.send_chat_log(client);
        self.send_standings();
        let player = Some(self.seats[seat].player);
        let dismissal = None;
        self.report(Event::Left { player, dismissal });
        self.report(Event::Joined {
            player: None,
            again: false,
        });
        Ok(())
    }

    pub(crate) fn has_a_player_watching(&self) -> bool {
        self.peers.values().any(|peer| peer.former_seat.is_some())
    }

    /// What its clients may come back for, once it has ended.
    pub fn post_game(&self) -> Option<PostGame> {
        let seats = self.seats.iter().map(|seat| seat.view_for(Side::Players));
        let mut post_game = PostGame {
            end: self.end()?.clone(),
            forfeits: self.forfeits(),
            seats: seats.collect(),
            tick_rate: self.world.setup().tick_rate,
            spectators: self.settings.spectators,
            guests: Vec::new(),
            chat: self.conversation.log.clone(),
        };
        let tokens = self.tokens();
        if self.settings.spectators > 0 {
            post_game.admit_spectators(tokens.spectator.secret);
        }
        for (seat, token) in self.seats.iter().zip(tokens.seats) {
            if let Some(token) = token {
                post_game.admit(seat.listener(), token.secret, None);
            }
            if let Some(holder) = seat.note.holder {
                post_game.admit(seat.listener(), holder.secret, Some(holder.login));
            }
        }
        Some(post_game)
    }
}

fn seconds(time: Duration) -> u32 {
    u32::try_from(time.as_millis().div_ceil(1000)).unwrap_or(u32::MAX)
}
