//! Carries out an operator's commands.

use std::time::Instant;

use phalanx_protocol::{Dismissal, EndReason, ForfeitCause};
use phalanx_sim::PlayerId;

use super::Match;
use crate::lifecycle::{Pause, Stage};
use crate::log::Note;
use crate::{Command, CommandError};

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
        self.core.time.set(now);
        let is_under_way = self.core.lifecycle.is_under_way();
        match (command, self.core.lifecycle.stage()) {
            (Command::End, _) if self.end().is_some() => {}
            (Command::Suspend, Stage::Closed(_) | Stage::Suspended(_))
            | (Command::Close, Stage::Closed(_))
            | (Command::Pause, Stage::Paused(Pause::Operator))
            | (Command::Resume, Stage::Running) => {}
            (_, Stage::Closed(_) | Stage::Suspended(_)) => {
                return Err(CommandError::NotNow(self.phase()));
            }
            (Command::Suspend, _) => self.suspend(),
            (Command::End, _) => self.finish(EndReason::Stopped),
            (Command::Close, Stage::Ending { playout, .. }) => {
                if playout.is_some() {
                    self.views.drop_delay();
                    self.end_playout();
                }
                self.stop_awaiting_acknowledgements();
            }
            (Command::Start, Stage::Lobby) => self.start(),
            (Command::Start, _) if is_under_way => {}
            (Command::Pause, _) if is_under_way => {
                self.out.note(&Note::Held(true));
                self.enter(Stage::Paused(Pause::Operator));
            }
            (Command::Resume, _) if is_under_way => self.run(),
            (Command::Kick(player), _) => self.kick(player)?,
            (Command::KickSpectators, _) => {
                self.core.roster.revoke_spectators(&mut self.out);
                self.drop_revoked_clients();
            }
            (Command::Bot(player, name), Stage::Lobby) => {
                let note = self.seat_bot(player, &name)?;
                self.out.note(&note);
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
        self.core
            .roster
            .revoke_seat(player, !in_lobby, &mut self.out);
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
        self.bots.add(self.core.world().game(), player, name)?;
        Ok(self.core.roster.give_to_bot(player, name))
    }
}
