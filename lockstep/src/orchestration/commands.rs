//! What an operator can do to a match.

use std::time::Instant;

use phalanx_protocol::{Dismissal, EndReason, ForfeitCause, Phase};
use phalanx_sim::PlayerId;

use super::Match;
use crate::lifecycle::{Pause, Stage};
use crate::log::Note;

/// An operator's instruction to a match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// End the lobby now. A vacant seat can still be taken within the grace period.
    Start,
    /// Stop the clock until [`Resume`](Self::Resume), across restarts too.
    Pause,
    /// End any pause, or the wait after a restart.
    Resume,
    /// End the match at its present tick.
    End,
    /// Send a seat's client away and revoke its invite. In the lobby the seat is then free, under a
    /// new invite; later it forfeits.
    Kick(PlayerId),
    /// Send all spectators away and revoke their invite.
    KickSpectators,
    /// In the lobby: give a vacant seat to the bot of this name.
    Bot(PlayerId, String),
    /// Tell the clients to wait, and stop so that the match can be resumed.
    Suspend,
    /// After the end: wait no longer for the clients to acknowledge it, or for delayed spectators
    /// to come to it.
    Close,
}

/// Why a [`Command`] did nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// The match has fewer seats.
    #[error("the match has no seat {0}; seats count from 0")]
    NoSuchSeat(PlayerId),
    /// The game has no bot of this name.
    #[error("the game has no bot {0:?}")]
    NoSuchBot(String),
    /// Somebody has the seat.
    #[error("seat {0} is taken; kick its player first")]
    SeatTaken(PlayerId),
    /// It does not fit the match's phase.
    #[error("that cannot be done in the phase \"{}\"", .0.name())]
    NotNow(Phase),
    /// The driver has not called [`Match::simulate`](crate::Match::simulate) for the sealed turn.
    #[error("a sealed turn has to be simulated first")]
    TurnPending,
}

impl Match {
    /// Carries out `command`. To ask for what is so already is no error.
    ///
    /// # Errors
    ///
    /// If it names what there is not, does not fit the match's phase, or comes while a sealed turn
    /// waits for [`simulate`](Self::simulate).
    pub fn handle_command(&mut self, now: Instant, command: Command) -> Result<(), CommandError> {
        if self.has_sealed_turn() {
            return Err(CommandError::TurnPending);
        }
        self.core.time.now = now;
        let is_under_way = self.core.lifecycle.is_under_way();
        match (command, self.core.lifecycle.stage()) {
            (Command::End, _) if self.end().is_some() => {}
            (Command::Suspend, Stage::Closed | Stage::Suspended)
            | (Command::Close, Stage::Closed)
            | (Command::Pause, Stage::Paused(Pause::Operator))
            | (Command::Resume, Stage::Running) => {}
            (_, Stage::Closed | Stage::Suspended) => {
                return Err(CommandError::NotNow(self.phase()));
            }
            (Command::Suspend, _) => self.suspend(),
            (Command::End, _) => self.finish(EndReason::Stopped),
            (Command::Close, stage) if self.end().is_some() => {
                if matches!(stage, Stage::Playout(_)) {
                    self.views.drop_delay();
                    self.end_playout();
                }
                self.stop_awaiting_acknowledgements();
            }
            (Command::Start, Stage::Lobby) => self.start(),
            (Command::Start, _) if is_under_way => {}
            (Command::Pause, _) if is_under_way => {
                self.core.out.note(&Note::Held(true));
                self.enter(Stage::Paused(Pause::Operator));
            }
            (Command::Resume, _) if is_under_way => self.run(),
            (Command::Kick(player), _) => self.kick(player)?,
            (Command::KickSpectators, _) => {
                self.core.roster.revoke_spectators(&self.core.out);
                self.drop_revoked_clients();
            }
            (Command::Bot(player, name), Stage::Lobby) => {
                let note = self.seat_bot(player, &name)?;
                self.core.out.note(&note);
                self.start_if_ready();
            }
            _ => return Err(CommandError::NotNow(self.phase())),
        }
        self.close_if_settled();
        Ok(())
    }

    fn kick(&mut self, player: PlayerId) -> Result<(), CommandError> {
        let client = self.core.roster.find_seat(player)?.client;
        let in_lobby = self.core.lifecycle.is_in_lobby();
        let core = &mut self.core;
        core.roster.revoke_seat(player, !in_lobby, &core.out);
        if let Some(client) = client {
            self.disconnect(client, Some(Dismissal::Kicked));
        }
        self.drop_revoked_clients();
        if in_lobby {
            self.vacate(player);
        } else if self.core.lifecycle.is_under_way() {
            self.forfeit_now(player, ForfeitCause::Kicked);
        }
        Ok(())
    }

    fn drop_revoked_clients(&mut self) {
        for client in self.core.roster.revoked_clients() {
            self.disconnect(client, Some(Dismissal::Kicked));
        }
    }

    /// Gives a vacant seat to the bot of this name, and gives the note of that.
    pub(super) fn seat_bot(&mut self, player: PlayerId, name: &str) -> Result<Note, CommandError> {
        if self.core.roster.find_seat(player)?.note.holder.is_some() {
            return Err(CommandError::SeatTaken(player));
        }
        let bot = self.core.world().game().bot(name, player);
        let bot = bot.ok_or_else(|| CommandError::NoSuchBot(name.to_owned()))?;
        self.orders.set_bot(player, Some(bot));
        Ok(self.core.roster.give_to_bot(player, name))
    }
}
