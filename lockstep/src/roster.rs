//! Who takes part in a match: its seats, and the clients that are connected.

mod admission;
mod clients;
mod forfeits;
mod seat;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use hmac::{Hmac, KeyInit};
use phalanx_protocol::{Denial, MatchId, Name, ServerMessage};
use phalanx_sim::{PlayerId, Tick, World};
use sha2::Sha256;

pub(crate) use admission::{Admission, Claim, check_hello};
pub(crate) use clients::{Client, Side};
pub(crate) use seat::{Seat, SeatNote};
pub(crate) use tokens::Generations;
pub use tokens::Tokens;

use crate::by_seat::BySeat;
use crate::core::Core;
use crate::log::Note;
use crate::output::Outputs;
use crate::{ClientId, CommandError, MatchSecrets, MatchSettings};

/// It lends out only `&Seat` and `&Client`, so each change to them is noted and announced.
pub(crate) struct Roster {
    seats: BySeat<Seat>,
    clients: BTreeMap<ClientId, Client>,
    pub(crate) match_id: MatchId,
    /// The key from which the tokens are made.
    key: Hmac<Sha256>,
    generations: Generations,
    has_open_invite: bool,
    /// The turns since a player was last connected.
    deserted_ticks: u32,
}

impl Roster {
    pub(crate) fn new(world: &World, secrets: &MatchSecrets, settings: &MatchSettings) -> Self {
        let teams = teams_of(world);
        let seat = |player: PlayerId| Seat::new(player, teams[usize::from(player.0)], settings);
        Self {
            seats: BySeat::new(world.setup().players, seat),
            clients: BTreeMap::new(),
            match_id: secrets.id,
            key: Hmac::new_from_slice(&secrets.key).expect("HMAC takes a key of any length"),
            generations: Generations::default(),
            has_open_invite: settings.open_invite,
            deserted_ticks: 0,
        }
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = PlayerId> + use<> {
        (0..self.seats.len() as u16).map(PlayerId)
    }

    pub(crate) fn seats(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter()
    }

    pub(crate) fn seat(&self, player: PlayerId) -> &Seat {
        &self.seats[player]
    }

    /// Looks up a player that comes from outside, and may not exist.
    pub(crate) fn find_seat(&self, player: PlayerId) -> Result<&Seat, CommandError> {
        let seat = self.seats.get(usize::from(player.0));
        seat.ok_or(CommandError::NoSuchSeat(player))
    }

    /// The seats of this player's team, with its own.
    pub(crate) fn team_of(&self, player: PlayerId) -> impl Iterator<Item = &Seat> {
        let team = self.seats[player].note.team;
        self.seats().filter(move |seat| seat.note.team == team)
    }

    pub(crate) fn set_ready(&mut self, player: PlayerId, ready: bool) {
        self.seats[player].ready = ready;
        self.seats[player].changed = true;
    }

    pub(crate) fn rename(&mut self, player: PlayerId, name: Name, out: &Outputs) {
        self.seats[player].amend(out, |note| note.name = name);
    }

    /// Records whether the seat's last client went away on purpose.
    pub(crate) fn set_left(&mut self, player: PlayerId, left: bool, out: &Outputs) {
        self.seats[player].amend(out, |note| note.left = left);
    }

    /// Lowers the seat's budget for pauses to `most`.
    pub(crate) fn limit_pauses(&mut self, player: PlayerId, most: Duration, out: &Outputs) {
        self.seats[player].amend(out, |note| note.pause_left = note.pause_left.min(most));
    }

    /// Marks the seat as a bot's, and gives the note of that. A bot from the settings needs none.
    pub(crate) fn give_to_bot(&mut self, player: PlayerId, name: &str) -> Note {
        let seat = &mut self.seats[player];
        seat.note.bot = Some(name.to_owned());
        seat.changed = true;
        Note::Seat(player.0, seat.note.clone())
    }

    /// Frees a seat in the lobby, and gives it back its first name.
    pub(crate) fn vacate(&mut self, player: PlayerId, settings: &MatchSettings, out: &Outputs) {
        self.seats[player].amend(out, |note| {
            note.holder = None;
            note.bot = None;
            note.name = settings.names.get(&player.0).cloned().unwrap_or_default();
        });
    }

    /// Takes a seat's last note from the session log.
    pub(crate) fn restore_seat(&mut self, player: PlayerId, note: &SeatNote) -> Option<()> {
        self.seats.get_mut(usize::from(player.0))?.note = note.clone();
        Some(())
    }

    pub(crate) fn teams(&self) -> Vec<u16> {
        self.seats().map(|seat| seat.note.team).collect()
    }

    /// Checks that the seat may move to `team`.
    pub(crate) fn check_team(core: &Core, player: PlayerId, team: u16) -> Result<(), Denial> {
        let mut teams = core.roster.teams();
        let last = teams.len() - 1;
        if usize::from(team) > last {
            return Err(Denial::team(format!("teams are numbered from 0 to {last}")));
        }
        // The teams are in the setup, on which every later state rests.
        if core.authority.first_tick > Tick(0) {
            return Err(Denial::team("a match that plays on keeps its teams"));
        }
        let world = core.world();
        teams[usize::from(player.0)] = team;
        let with_teams = || world.game().with_teams(world.setup(), &teams);
        let Some(setup) = core.settings.free_teams.then(with_teams).flatten() else {
            return Err(Denial::team("this match's teams are fixed"));
        };
        setup
            .check(world.game())
            .map_err(|error| Denial::team(error.to_string()))
    }

    /// Moves a seat to `team`. The others are no longer ready, since they had agreed to other teams.
    pub(crate) fn set_team(&mut self, player: PlayerId, team: u16, out: &Outputs) {
        self.seats[player].amend(out, |note| note.team = team);
        for seat in self.seats.iter_mut() {
            seat.changed |= seat.player != player && mem::take(&mut seat.ready);
        }
    }

    /// Whether the same seats are allies as in `world`, under whatever numbers.
    pub(crate) fn has_teams_of(&self, world: &World) -> bool {
        let allies = |teams: Vec<u16>| -> Vec<_> {
            let first_ally = |own| teams.iter().position(|team| team == own);
            teams.iter().map(first_ally).collect()
        };
        allies(self.teams()) == allies(teams_of(world))
    }

    pub(crate) fn copy_teams_of(&mut self, world: &World, out: &Outputs) {
        for (seat, team) in self.seats.iter_mut().zip(teams_of(world)) {
            seat.amend(out, |note| note.team = team);
        }
    }

    /// Tells the clients of the seats that have changed since the last call, so that no flood of
    /// changes reaches them. Spectators learn of the forfeits up to the tick `public`.
    pub(crate) fn announce_seats(&mut self, public: Tick, out: &Outputs) {
        let mut changed = BTreeSet::new();
        for seat in self.seats.iter_mut() {
            if mem::take(&mut seat.changed) {
                changed.insert(seat.player);
            }
        }
        self.announce_to(Side::Players, &changed, out);
        for seat in self.seats.iter_mut() {
            let is_due = seat.note.forfeited && seat.forfeit_tick <= public;
            if is_due && !mem::replace(&mut seat.is_forfeit_public, true) {
                changed.insert(seat.player);
            }
        }
        self.announce_to(Side::Spectators, &changed, out);
    }

    fn announce_to(&self, side: Side, players: &BTreeSet<PlayerId>, out: &Outputs) {
        if !players.is_empty() {
            let views = players
                .iter()
                .map(|&player| self.seats[player].view_for(side));
            out.send_to(self.clients_on(side), ServerMessage::Seats(views.collect()));
        }
    }
}

fn teams_of(world: &World) -> Vec<u16> {
    world.game().teams(world.setup())
}
