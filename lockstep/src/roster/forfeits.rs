//! Who is away, who has forfeited, and whether anybody is left to play.

use std::collections::BTreeMap;
use std::mem;

use phalanx_protocol::{Forfeit, ForfeitCause};
use phalanx_sim::{PlayerId, Tick};

use super::{Roster, Seat};
use crate::MatchSettings;
use crate::output::Outputs;

impl Roster {
    /// Puts a seat out for good, from the turn of `tick` on.
    pub(crate) fn forfeit(
        &mut self,
        player: PlayerId,
        cause: Option<ForfeitCause>,
        tick: Tick,
        out: &Outputs,
    ) {
        self.seats[player].forfeit_tick = tick;
        self.seats[player].amend(out, |note| {
            note.forfeited = true;
            note.forfeit_cause = cause;
        });
    }

    /// Says whether the turn that is being sealed has to carry this seat's forfeit. Only one does.
    pub(crate) fn seal_forfeit(&mut self, player: PlayerId) -> bool {
        let seat = &mut self.seats[player];
        seat.note.forfeited && !mem::replace(&mut seat.forfeit_sealed, true)
    }

    /// Marks the seats as resumed, with the forfeits that a journal has whose last turn is `last`.
    pub(crate) fn resume(&mut self, forfeits: &BTreeMap<PlayerId, Tick>, last: Tick) {
        for seat in self.seats.iter_mut() {
            let sealed = forfeits.get(&seat.player);
            seat.restored = true;
            seat.forfeit_tick = sealed.copied().unwrap_or(last.after(1));
            seat.forfeit_sealed |= sealed.is_some();
            seat.note.forfeited |= seat.forfeit_sealed;
        }
    }

    pub(crate) fn forfeits(&self) -> Vec<Forfeit> {
        let forfeit = |seat: &Seat| {
            Some(Forfeit {
                player: seat.player,
                cause: seat.note.forfeit_cause?,
            })
        };
        self.seats().filter_map(forfeit).collect()
    }

    /// Counts one turn against the seats that are away, and gives those whose `grace` it has used up.
    ///
    /// Grace runs only while another player is there, so an outage that cuts everybody off decides
    /// no match.
    pub(crate) fn count_absences(&mut self, grace: u32) -> Vec<PlayerId> {
        self.deserted_ticks += 1;
        if self.seats().any(|seat| seat.client.is_some()) || self.has_player_spectating() {
            self.deserted_ticks = 0;
        }
        let mut overdue = Vec::new();
        let counts = self.has_active_player();
        for seat in self.seats.iter_mut() {
            if counts && seat.is_in_play() && seat.client.is_none() {
                seat.ticks_away += 1;
                if seat.ticks_away > grace {
                    overdue.push(seat.player);
                }
            }
        }
        overdue
    }

    /// Whether a player is connected who is still in the match.
    pub(crate) fn has_active_player(&self) -> bool {
        self.seats()
            .any(|seat| seat.is_in_play() && seat.client.is_some())
    }

    /// Whether all players have left, or have been away for more than `patience` ticks. A match of
    /// bots alone is never deserted.
    pub(crate) fn is_deserted(&self, settings: &MatchSettings, patience: u32) -> bool {
        let is_human =
            |seat: &&Seat| seat.note.bot.is_none() && !settings.out.contains(&seat.player.0);
        let mut humans = self.seats().filter(is_human).peekable();
        let is_gone = |seat: &Seat| match seat.note.forfeited {
            true => seat.forfeit_sealed && seat.client.is_none(),
            false => seat.note.left,
        };
        humans.peek().is_some()
            && !self.has_player_spectating()
            && (humans.all(is_gone) || self.deserted_ticks > patience)
    }

    fn has_player_spectating(&self) -> bool {
        self.clients()
            .any(|(_, client)| client.former_seat.is_some())
    }
}
