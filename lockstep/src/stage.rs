//! The life of a match: from the lobby through running and pauses to the last acknowledgement.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::{Dismissal, End, EndReason, Forfeit, ForfeitCause, Mode, Phase, Refusal};
use phalanx_replay::Header;
use phalanx_sim::{PlayerId, Tick, World};

use crate::limits::READY_SILENCE;
use crate::notes::Note;
use crate::pacer::Pacer;
use crate::pause::Pause;
use crate::peer::Feed;
use crate::views::Side;
use crate::{ClientId, Event, History, Journal, Match, Seat, Store, later};

pub(crate) enum Stage {
    Lobby,
    Running(Pacer),
    Paused(Pause),
    /// It has been resumed, and waits for its players until then.
    Waiting(Instant),
    /// It waits for acknowledgements until the deadline, and then only for diagnoses.
    Ending {
        end: End,
        deadline: Option<Instant>,
    },
    Closed(End),
    Suspended(Option<End>),
}

impl Stage {
    pub(crate) fn phase(&self) -> Phase {
        match self {
            Self::Lobby => Phase::Lobby,
            Self::Running(_) => Phase::Running,
            Self::Paused(pause) => Phase::Paused(pause.seat().map(|seat| PlayerId(seat as u16))),
            Self::Waiting(_) | Self::Suspended(None) => Phase::Waiting,
            Self::Ending { .. } | Self::Closed(_) | Self::Suspended(Some(_)) => Phase::Over,
        }
    }

    pub(crate) fn end(&self) -> Option<&End> {
        match self {
            Self::Ending { end, .. } | Self::Closed(end) | Self::Suspended(Some(end)) => Some(end),
            _ => None,
        }
    }

    /// Whether the match has started and is not over.
    pub(crate) fn is_under_way(&self) -> bool {
        matches!(self, Self::Running(_) | Self::Paused(_) | Self::Waiting(_))
    }
}

impl Match {
    /// When the stage next has something to do.
    pub(crate) fn due(&self) -> Option<Instant> {
        match &self.stage {
            Stage::Running(_) if self.is_stepped() => Some(self.step_due()),
            Stage::Running(pacer) => Some(pacer.due()),
            Stage::Lobby => Some(self.expires),
            Stage::Paused(pause) => Some(self.pause_due(*pause)),
            Stage::Waiting(until) => Some(*until),
            Stage::Ending { deadline, .. } => match &self.last_stretch {
                Some(stretch) => Some(stretch.due()),
                None => *deadline,
            },
            Stage::Closed(_) | Stage::Suspended(_) => None,
        }
    }

    /// Does it.
    pub(crate) fn move_on(&mut self, now: Instant) {
        let must_decide = matches!(self.stage, Stage::Paused(_)) && self.has_something_to_decide();
        match &mut self.stage {
            Stage::Running(_) => self.seal_or_finish(now),
            Stage::Paused(_) if must_decide => self.seal_or_finish(now),
            Stage::Lobby | Stage::Paused(Pause::Operator) => self.finish(now, EndReason::Expired),
            &mut Stage::Paused(Pause::Player { seat, until, .. }) => {
                self.review_pause(now, seat, until);
            }
            Stage::Waiting(_) => self.run(now),
            Stage::Ending { .. } if self.last_stretch.is_some() => self.play_last_stretch(now),
            Stage::Ending { deadline, .. } => {
                *deadline = None;
                self.part_from_all(|has_end| (!has_end).then_some(Dismissal::NoMatch));
                self.close_if_settled();
            }
            Stage::Closed(_) | Stage::Suspended(_) => {}
        }
    }

    fn seal_or_finish(&mut self, now: Instant) {
        match self.reason_to_end(now) {
            Some(reason) => self.finish(now, reason),
            None => self.seal(now),
        }
    }

    pub(crate) fn is_in_lobby(&self) -> bool {
        matches!(self.stage, Stage::Lobby)
    }

    /// A client's word counts only while it is heard, since a dead one's connection lingers.
    pub(crate) fn start_if_ready(&mut self, now: Instant) {
        let silence = READY_SILENCE.saturating_add(self.time_to_think());
        let is_heard = |client| self.uptime - self.peers[&client].heard <= silence;
        let may_start = |seat: &Seat| {
            seat.note.forfeited || (seat.is_ready() && seat.client.is_none_or(is_heard))
        };
        if self.is_in_lobby() && self.seats.iter().all(may_start) {
            self.start(now);
        }
    }

    pub(crate) fn start(&mut self, now: Instant) {
        self.adopt_teams();
        let seats: Vec<_> = self.seats.iter().map(Seat::view).collect();
        let record = self.journal.record(|writer| writer.seats(&seats));
        self.store(Store::Journal(record));
        self.note(&Note::Started);
        (0..self.seats.len()).for_each(|seat| self.send_seat_token(seat));
        self.history = History::new(&self.world, self.journal.length());
        self.expires = later(now, self.settings.longest);
        self.serve_waiting();
        self.renew_viewpoints();
        self.report(Event::Started);
        self.let_bots_begin();
        self.run(now);
    }

    /// Teams are part of the setup, so others than the scenario's mean a new world for everybody.
    fn adopt_teams(&mut self) {
        let game = self.world.game().clone();
        let chosen = self.teams();
        if self.has_the_worlds_teams() {
            return;
        }
        let rebuilt = game
            .with_teams(self.world.setup(), &chosen)
            .and_then(|setup| {
                let header = Header::new(&game, &setup).ok()?;
                Some((
                    World::new(&game, Arc::new(setup), &self.runtime).ok()?,
                    header,
                ))
            });
        let Some((world, header)) = rebuilt else {
            return self.take_the_worlds_teams();
        };
        let (journal, beginning) = Journal::begin(&header);
        self.store(Store::Begin(beginning));
        self.world = world;
        self.journal = journal;
        self.setup_id = header.setup.id();
        self.setup = Arc::new(header.setup);
        for peer in self
            .peers
            .values_mut()
            .filter(|peer| peer.mode() == Mode::Replica)
        {
            peer.feed = Feed::Waiting(Tick(0));
        }
    }

    pub(crate) fn run(&mut self, now: Instant) {
        let pacer = Pacer::new(now, self.world.setup().tick_rate);
        self.enter(now, Stage::Running(pacer));
        self.restart_step_timeout();
        self.feed_light_clients();
    }

    pub(crate) fn run_if_all_are_back(&mut self, now: Instant) {
        if matches!(self.stage, Stage::Waiting(_)) && !self.seats.iter().any(Seat::is_missed) {
            self.run(now);
        }
    }

    pub(crate) fn enter(&mut self, now: Instant, stage: Stage) {
        self.now = now;
        if let Stage::Paused(pause) = mem::replace(&mut self.stage, stage) {
            self.settle_pause(now, pause);
        }
        self.announce_seats();
        self.announce_phase(Side::Players);
        self.announce_phase(Side::Spectators);
        self.send_standings();
        self.renew_rosters();
        self.report(Event::Phase(self.phase()));
    }

    /// Puts a seat out for good. The next turn tells the simulation.
    pub(crate) fn forfeit(&mut self, now: Instant, seat: usize, cause: ForfeitCause) {
        self.put_out(seat, cause);
        match &self.stage {
            Stage::Paused(pause) if pause.seat() == Some(seat) => self.end_pause(now),
            _ => self.run_if_all_are_back(now),
        }
    }

    pub(crate) fn forfeits(&self) -> Vec<Forfeit> {
        let forfeit = |seat: &Seat| {
            Some(Forfeit {
                player: seat.player,
                cause: seat.note.forfeit_cause?,
            })
        };
        self.seats.iter().filter_map(forfeit).collect()
    }

    fn put_out(&mut self, seat: usize, cause: ForfeitCause) {
        if !self.seats[seat].note.forfeited {
            // Whoever leaves after losing has lost by play.
            let has_lost = self.world.is_out(self.seats[seat].player);
            self.amend(seat, |note| {
                note.forfeited = true;
                note.forfeit_cause = (!has_lost).then_some(cause);
            });
            self.seats[seat].forfeit_tick = self.history.newest().after(1);
            self.abandon_orders(seat, &Refusal::Forfeited);
            self.report(Event::Forfeited(self.seats[seat].player));
        }
    }

    /// Call it once a turn. Grace runs only while another player is there, so an outage that cuts
    /// everybody off decides no match.
    pub(crate) fn spend_grace(&mut self) {
        self.counts.deserted_ticks += 1;
        if self.seats.iter().any(|seat| seat.client.is_some()) || self.has_a_player_watching() {
            self.counts.deserted_ticks = 0;
        }
        let is_there = |seat: &Seat| seat.is_in_play() && seat.client.is_some();
        if !self.seats.iter().any(is_there) {
            return;
        }
        let grace = self.ticks_in(self.settings.grace);
        for seat in 0..self.seats.len() {
            let place = &mut self.seats[seat];
            if place.is_in_play() && place.client.is_none() {
                place.away += 1;
                if place.away > grace {
                    self.put_out(seat, ForfeitCause::Absent);
                }
            }
        }
    }

    fn reason_to_end(&self, now: Instant) -> Option<EndReason> {
        if let Some(verdict) = self.world.verdict() {
            return Some(EndReason::Verdict(verdict));
        }
        if self.world.tick() >= self.settings.tick_limit.unwrap_or(Tick(u32::MAX - 1)) {
            return Some(EndReason::TickLimit);
        }
        if now >= self.expires {
            return Some(EndReason::Expired);
        }
        self.is_deserted().then_some(EndReason::Deserted)
    }

    /// A match of bots alone never is.
    fn is_deserted(&self) -> bool {
        let had_a_part = |seat: &&Seat| !self.settings.out.contains(&seat.player.0);
        let seats = self.seats.iter().filter(had_a_part);
        let mut for_clients = seats.filter(|seat| seat.bot.is_none()).peekable();
        let is_gone = |seat: &Seat| match seat.note.forfeited {
            true => seat.forfeit_sealed && seat.client.is_none(),
            false => seat.note.left,
        };
        let patience = self.ticks_in(self.settings.deserted_time);
        for_clients.peek().is_some()
            && !self.has_a_player_watching()
            && (for_clients.all(is_gone) || self.counts.deserted_ticks > patience)
    }

    pub(crate) fn finish(&mut self, now: Instant, reason: EndReason) {
        let end = End::at(&self.world, reason);
        self.save_last_keyframe();
        let record = self.journal.record(|writer| writer.end(&end));
        self.store(Store::Last(record));
        self.begin_last_stretch(now);
        self.await_acknowledgements(now, end);
    }

    pub(crate) fn await_acknowledgements(&mut self, now: Instant, end: End) {
        for seat in 0..self.seats.len() {
            self.abandon_orders(seat, &Refusal::MatchOver);
        }
        let ending = Stage::Ending {
            end: end.clone(),
            deadline: Some(later(now, self.settings.end_grace)),
        };
        self.note_totals();
        self.enter(now, ending);
        self.send_forfeits(Side::Players);
        self.send_forfeits(Side::Spectators);
        self.release_chat();
        self.feed(None);
        self.feed_light_clients();
        self.report(Event::Ended(end));
        self.close_if_settled();
    }

    pub(crate) fn close_if_settled(&mut self) {
        if let Stage::Ending { end, deadline } = &self.stage
            && self.cases.is_empty()
            && (deadline.is_none()
                || (self.peers.is_empty() && !self.seats.iter().any(Seat::is_missed)))
        {
            self.stage = Stage::Closed(end.clone());
            self.report(Event::Closed);
        }
    }

    pub(crate) fn suspend(&mut self, now: Instant) {
        self.abandon_cases("the match was suspended");
        self.last_stretch = None;
        self.note_totals();
        self.enter(now, Stage::Suspended(self.end().cloned()));
        self.part_from_all(|_| Some(Dismissal::Suspended));
        self.report(Event::Suspended);
    }

    /// `why` is told whether the client has been sent the end.
    fn part_from_all(&mut self, why: impl Fn(bool) -> Option<Dismissal>) {
        for client in self.peers.keys().copied().collect::<Vec<ClientId>>() {
            self.part(client, why(self.peers[&client].has_end()));
        }
    }

    /// The match time of so many ticks.
    pub(crate) fn time_of(&self, ticks: u32) -> Duration {
        Duration::from_secs(ticks.into()) / u32::from(self.world.setup().tick_rate)
    }
}
