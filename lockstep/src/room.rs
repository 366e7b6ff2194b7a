//! What clients ask for around the simulation: readiness, names, teams, pauses and resigning.

use std::collections::BTreeSet;
use std::mem;
use std::time::Instant;

use phalanx_protocol::{Denial, ForfeitCause, Request, ServerMessage};
use phalanx_sim::Tick;

use crate::limits::REQUESTS;
use crate::views::Side;
use crate::{ClientId, Event, Match, Stage};

impl Match {
    pub(crate) fn take_request(&mut self, now: Instant, client: ClientId, request: Request) {
        let seat = self.peers[&client].seat;
        let granted = match (request, seat.filter(|&seat| self.seats[seat].is_in_play())) {
            (Request::Chat(audience, line), _) => self.chat(now, client, audience, line),
            (request, Some(seat)) => self.grant(now, seat, request),
            (_, None) => Err(Denial::NotAPlayer),
        };
        if let Err(denial) = granted {
            self.deny(client, denial);
        }
    }

    pub(crate) fn deny(&mut self, client: ClientId, denial: Denial) {
        self.send(client, ServerMessage::Denied(denial.clone()));
        self.report(Event::Denied(denial));
    }

    fn grant(&mut self, now: Instant, seat: usize, request: Request) -> Result<(), Denial> {
        // The others cost nothing, and must work whatever was asked before.
        if matches!(
            request,
            Request::Name(_) | Request::Team(_) | Request::Pause
        ) && !self.seats[seat].throttles.requests.pass(now, REQUESTS)
        {
            return Err(Denial::TooOften);
        }
        match (request, &self.stage) {
            (Request::Ready(ready), Stage::Lobby) => {
                self.seats[seat].ready = ready;
                self.seats[seat].changed = true;
                self.start_if_ready(now);
            }
            // It crossed the start on its way.
            (Request::Ready(true), _) => {}
            (Request::Name(name), Stage::Lobby) => self.amend(seat, |note| note.name = name),
            (Request::Team(team), _) if team == self.seats[seat].note.team => {}
            (Request::Team(team), Stage::Lobby) => self.change_team(seat, team)?,
            (Request::Pause, _) if self.world.is_out(self.seats[seat].player) => {
                return Err(Denial::NotAPlayer);
            }
            (Request::Pause, Stage::Running(_)) if self.seats[seat].note.pause_left.is_zero() => {
                return Err(Denial::NoPauseLeft);
            }
            (Request::Pause, Stage::Running(_)) => self.pause(now, Some(seat)),
            (Request::Resume, Stage::Paused(pause)) if pause.seat() == Some(seat) => {
                self.end_pause(now)
            }
            (Request::Resume, Stage::Paused(_)) => return Err(Denial::NotYourPause),
            (Request::Resign, stage) if stage.is_under_way() => {
                self.forfeit(now, seat, ForfeitCause::Resigned)
            }
            _ => return Err(Denial::NotNow),
        }
        Ok(())
    }

    /// The others are no longer ready, since they had agreed to other teams.
    fn change_team(&mut self, seat: usize, team: u16) -> Result<(), Denial> {
        let game = self.world.game();
        let seats = self.seats.len();
        if usize::from(team) >= seats {
            return Err(Denial::team(format!(
                "teams are numbered from 0 to {}",
                seats - 1
            )));
        }
        // The teams are in the setup, on which every later state rests.
        if self.first_tick > Tick(0) {
            return Err(Denial::team("a match that plays on keeps its teams"));
        }
        let mut teams = self.teams();
        teams[seat] = team;
        let chosen = self
            .settings
            .free_teams
            .then(|| game.with_teams(self.world.setup(), &teams));
        let setup = chosen
            .flatten()
            .ok_or_else(|| Denial::team("this match's teams are fixed"))?;
        setup
            .check(game)
            .map_err(|error| Denial::team(error.to_string()))?;
        self.amend(seat, |note| note.team = team);
        for (other, place) in self.seats.iter_mut().enumerate() {
            place.changed |= other != seat && mem::take(&mut place.ready);
        }
        Ok(())
    }

    pub(crate) fn teams(&self) -> Vec<u16> {
        self.seats.iter().map(|seat| seat.note.team).collect()
    }

    /// Whether the same seats are allies, under whatever numbers.
    pub(crate) fn has_the_worlds_teams(&self) -> bool {
        let allies = |teams: Vec<u16>| -> Vec<_> {
            let first_ally = |own| teams.iter().position(|team| team == own);
            teams.iter().map(first_ally).collect()
        };
        allies(self.teams()) == allies(self.world.game().teams(self.world.setup()))
    }

    pub(crate) fn take_the_worlds_teams(&mut self) {
        let teams = self.world.game().teams(self.world.setup());
        for (seat, team) in teams.into_iter().enumerate() {
            self.amend(seat, |note| note.team = team);
        }
    }

    /// Changes are gathered, so that no flood of them reaches the others.
    pub(crate) fn announce_seats(&mut self) {
        let seats = self.seats.iter_mut().enumerate();
        let changed = seats.filter_map(|(number, it)| mem::take(&mut it.changed).then_some(number));
        let mut changed = BTreeSet::from_iter(changed);
        self.announce_seats_to(Side::Players, &changed);
        changed.extend(self.publish_forfeits());
        self.announce_seats_to(Side::Spectators, &changed);
    }

    fn announce_seats_to(&mut self, side: Side, seats: &BTreeSet<usize>) {
        if !seats.is_empty() {
            let views = seats.iter().map(|&seat| self.seats[seat].view_for(side));
            let message = ServerMessage::Seats(views.collect());
            self.send_where(message, |peer| Side::of(peer) == side);
        }
    }
}
