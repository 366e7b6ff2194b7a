//! Pauses: a player's, which costs its budget, and the operator's. Both outlast a restart.

use std::time::{Duration, Instant};

use crate::limits::{RESUME_WAIT, SHORTEST_PAUSE};
use crate::notes::Note;
use crate::{Match, Seat, Stage, later};

/// How often the rest of a player's pause is noted. A crash refunds at most this much of it.
const NOTE_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(crate) enum Pause {
    Operator,
    Player {
        seat: usize,
        /// When its budget is used up.
        until: Instant,
        /// When the rest of it was last noted.
        noted: Instant,
    },
}

impl Pause {
    fn of_player(now: Instant, seat: usize, length: Duration) -> Self {
        Self::Player {
            seat,
            until: later(now, length),
            noted: now,
        }
    }

    pub(crate) fn seat(&self) -> Option<usize> {
        match *self {
            Self::Player { seat, .. } => Some(seat),
            Self::Operator => None,
        }
    }
}

impl Match {
    /// For a seat, or else for the operator. The least cost is paid first, so no restart refunds it.
    pub(crate) fn pause(&mut self, now: Instant, seat: Option<usize>) {
        let Some(seat) = seat else {
            self.note(&Note::Held(true));
            return self.enter(now, Stage::Paused(Pause::Operator));
        };
        let budget = self.seats[seat].note.pause_left;
        self.amend(seat, |note| {
            note.pause_left = budget.saturating_sub(SHORTEST_PAUSE);
        });
        self.note(&Note::Paused(Some((seat as u16, budget))));
        self.enter(now, Stage::Paused(Pause::of_player(now, seat, budget)));
    }

    /// When a match in this pause next has something to do.
    pub(crate) fn pause_due(&self, pause: Pause) -> Instant {
        match pause {
            _ if self.has_something_to_decide() => self.now,
            Pause::Operator => self.expires,
            Pause::Player { until, noted, .. } => until.min(noted + NOTE_EVERY),
        }
    }

    /// A forfeit takes one tick in spite of a pause, since only the game can say whether it decides
    /// the match. If it does not, the pause goes on. In a stepped match it waits until the other seats
    /// have asked, as any tick does.
    pub(crate) fn has_something_to_decide(&self) -> bool {
        let is_held_up = (0..self.seats.len()).any(|seat| self.awaits_step_of(seat));
        let has_forfeit = self.seats.iter().any(Seat::has_unsealed_forfeit);
        (has_forfeit && !is_held_up) || self.world.verdict().is_some()
    }

    /// Notes the rest of a player's pause, or ends it.
    pub(crate) fn review_pause(&mut self, now: Instant, seat: usize, until: Instant) {
        let left = until.saturating_duration_since(now);
        if left.is_zero() || self.world.is_out(self.seats[seat].player) {
            return self.end_pause(now);
        }
        self.note(&Note::Paused(Some((seat as u16, left))));
        self.stage = Stage::Paused(Pause::of_player(now, seat, left));
    }

    /// Ends a player's pause. Just after a restart, those who have yet to return are still waited for.
    pub(crate) fn end_pause(&mut self, now: Instant) {
        let wait = RESUME_WAIT.saturating_sub(self.uptime);
        let is_awaited = |seat: &Seat| seat.restored && seat.is_missed();
        if !wait.is_zero() && self.seats.iter().any(is_awaited) {
            self.enter(now, Stage::Waiting(now + wait));
        } else {
            self.run(now);
        }
    }

    /// Charges and notes a pause that the present stage has just replaced.
    pub(crate) fn settle_pause(&mut self, now: Instant, pause: Pause) {
        match pause {
            Pause::Player { seat, until, .. } => {
                let left = until.saturating_duration_since(now);
                self.amend(seat, |note| note.pause_left = note.pause_left.min(left));
                let goes_on = matches!(self.stage, Stage::Suspended(_));
                self.note(&Note::Paused(goes_on.then_some((seat as u16, left))));
            }
            Pause::Operator if matches!(self.stage, Stage::Running(_)) => {
                self.note(&Note::Held(false));
            }
            Pause::Operator => {}
        }
    }

    /// The pause that the match was in when the last of `notes` was written.
    pub(crate) fn noted_pause(&self, now: Instant, notes: &[Note]) -> Option<Pause> {
        let mut is_held = false;
        let mut of_a_player = None;
        for note in notes {
            match *note {
                Note::Held(held) => is_held = held,
                Note::Paused(pause) => of_a_player = pause,
                _ => {}
            }
        }
        if is_held {
            return Some(Pause::Operator);
        }
        let (player, left) = of_a_player?;
        let seat = usize::from(player);
        let is_in_play = self.seats.get(seat).is_some_and(Seat::is_in_play);
        is_in_play.then(|| Pause::of_player(now, seat, left))
    }
}
