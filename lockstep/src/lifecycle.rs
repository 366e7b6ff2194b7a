//! The stage that a match is in, from the lobby through pauses to the last acknowledgement.

use std::mem;
use std::time::{Duration, Instant};

use phalanx_protocol::{End, Phase};
use phalanx_sim::{PlayerId, Tick};

use crate::clock::{Pacer, later};
use crate::limits::SHORTEST_PAUSE;
use crate::log::Note;
use crate::output::Outputs;
use crate::roster::{Roster, Seat, Side};

/// How often the rest of a player's pause is noted. A crash refunds at most this much of it.
pub(crate) const NOTE_PAUSE_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct Lifecycle {
    stage: Stage,
    /// It is set in the stages from the playout on, unless the match was suspended before its end.
    pub(crate) end: Option<End>,
    /// When the lobby, or later the match, has lasted too long.
    pub(crate) expires: Instant,
}

/// The server's side of the [`Phase`] that clients are told.
pub(crate) enum Stage {
    Lobby,
    Running,
    /// A pause outlasts a restart.
    Paused(Pause),
    /// The match has been resumed, and waits for its players until then.
    Waiting(Instant),
    /// After the end, delayed spectators are shown the remaining ticks at the tick rate.
    Playout(Playout),
    /// The match waits for acknowledgements of its end until then.
    Ending(Instant),
    /// The match waits only for the diagnoses of desyncs.
    Diagnosing,
    Closed,
    Suspended,
}

#[derive(Clone, Copy)]
pub(crate) enum Pause {
    Operator,
    Player {
        player: PlayerId,
        /// When the player's budget for pauses is used up.
        until: Instant,
        /// When the rest of the budget was last noted.
        noted: Instant,
    },
}

pub(crate) struct Playout {
    /// The tick that the spectators have come to.
    pub(crate) tick: Tick,
    pub(crate) pacer: Pacer,
}

impl Pause {
    /// Begins a player's pause. The least cost is paid first, so that no restart refunds it.
    pub(crate) fn begin(
        now: Instant,
        player: PlayerId,
        roster: &mut Roster,
        out: &Outputs,
    ) -> Self {
        let budget = roster.seat(player).note.pause_left;
        roster.limit_pauses(player, budget.saturating_sub(SHORTEST_PAUSE), out);
        out.note(&Note::Paused(Some((player.0, budget))));
        Self::of_player(now, player, budget)
    }

    /// The pause that the match was in when the last of `notes` was written.
    pub(crate) fn restore(now: Instant, notes: &[Note], roster: &Roster) -> Option<Self> {
        let mut by_operator = false;
        let mut by_player = None;
        for note in notes {
            match *note {
                Note::Held(is_held) => by_operator = is_held,
                Note::Paused(pause) => by_player = pause,
                _ => {}
            }
        }
        if by_operator {
            return Some(Self::Operator);
        }
        let (player, left) = by_player?;
        let seat = roster.find_seat(PlayerId(player)).ok()?;
        seat.is_in_play()
            .then(|| Self::of_player(now, seat.player, left))
    }

    fn of_player(now: Instant, player: PlayerId, length: Duration) -> Self {
        Self::Player {
            player,
            until: later(now, length),
            noted: now,
        }
    }
}

impl Lifecycle {
    pub(crate) fn new(expires: Instant) -> Self {
        Self {
            stage: Stage::Lobby,
            end: None,
            expires,
        }
    }

    pub(crate) fn stage(&self) -> &Stage {
        &self.stage
    }

    /// Changes the stage. A pause that ends by this is charged to its player, and noted.
    pub(crate) fn enter(&mut self, now: Instant, stage: Stage, roster: &mut Roster, out: &Outputs) {
        match mem::replace(&mut self.stage, stage) {
            Stage::Paused(Pause::Player { player, until, .. }) => {
                let left = until.saturating_duration_since(now);
                roster.limit_pauses(player, left, out);
                let goes_on = matches!(self.stage, Stage::Suspended);
                out.note(&Note::Paused(goes_on.then_some((player.0, left))));
            }
            Stage::Paused(Pause::Operator) if self.is_running() => out.note(&Note::Held(false)),
            _ => {}
        }
    }

    /// Notes how much is left of a player's pause.
    pub(crate) fn note_pause(&mut self, now: Instant, out: &Outputs) {
        if let Some((player, left)) = self.player_pause(now) {
            out.note(&Note::Paused(Some((player.0, left))));
            self.stage = Stage::Paused(Pause::of_player(now, player, left));
        }
    }

    /// Moves the playout on by a tick, and gives that tick.
    pub(crate) fn advance_playout(&mut self, now: Instant) -> Option<Tick> {
        let Stage::Playout(playout) = &mut self.stage else {
            return None;
        };
        playout.pacer.advance(now);
        playout.tick = playout.tick.after(1);
        Some(playout.tick)
    }

    /// Ends any playout, and waits for acknowledgements `until` then, or no longer.
    pub(crate) fn await_acknowledgements(&mut self, until: Option<Instant>) {
        debug_assert!(self.end.is_some(), "only an end can be acknowledged");
        self.stage = until.map_or(Stage::Diagnosing, Stage::Ending);
    }

    /// Closes a match that has ended, once nobody is expected or the time for that is up. Says
    /// whether it did.
    pub(crate) fn close_if_settled(&mut self, roster: &Roster) -> bool {
        let is_empty = || roster.clients().next().is_none() && !roster.seats().any(Seat::is_missed);
        match self.stage {
            Stage::Playout(_) | Stage::Ending(_) if is_empty() => {}
            Stage::Diagnosing => {}
            _ => return false,
        }
        self.stage = Stage::Closed;
        true
    }

    pub(crate) fn is_in_lobby(&self) -> bool {
        matches!(self.stage, Stage::Lobby)
    }

    pub(crate) fn is_running(&self) -> bool {
        matches!(self.stage, Stage::Running)
    }

    /// Whether the match has started and is not over.
    pub(crate) fn is_under_way(&self) -> bool {
        matches!(
            self.stage,
            Stage::Running | Stage::Paused(_) | Stage::Waiting(_)
        )
    }

    pub(crate) fn is_paused_by(&self, player: PlayerId) -> bool {
        self.phase() == Phase::Paused(Some(player))
    }

    /// The player whose pause this is, and how much of it is left.
    pub(crate) fn player_pause(&self, now: Instant) -> Option<(PlayerId, Duration)> {
        match self.stage {
            Stage::Paused(Pause::Player { player, until, .. }) => {
                Some((player, until.saturating_duration_since(now)))
            }
            _ => None,
        }
    }

    pub(crate) fn phase(&self) -> Phase {
        match self.stage {
            Stage::Lobby => Phase::Lobby,
            Stage::Running => Phase::Running,
            Stage::Paused(Pause::Operator) => Phase::Paused(None),
            Stage::Paused(Pause::Player { player, .. }) => Phase::Paused(Some(player)),
            _ if self.end.is_some() => Phase::Over,
            _ => Phase::Waiting,
        }
    }

    /// The phase as `side` knows it. For spectators, the match runs until their playout is over.
    pub(crate) fn phase_for(&self, side: Side) -> Phase {
        match self.stage {
            Stage::Playout(_) if side == Side::Spectators => Phase::Running,
            _ => self.phase(),
        }
    }

    /// The end, once `side` has come to it.
    pub(crate) fn end_for(&self, side: Side) -> Option<&End> {
        let is_over = self.phase_for(side) == Phase::Over;
        self.end.as_ref().filter(|_| is_over)
    }
}
