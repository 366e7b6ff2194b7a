//! What an operator can do to a match.

use std::time::Instant;

use phalanx_protocol::{Dismissal, EndReason, ForfeitCause, Phase};
use phalanx_sim::PlayerId;

use crate::notes::Note;
use crate::pause::Pause;
use crate::{ClientId, Match, Peer, Stage};

/// An operator's word.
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
}

impl Match {
    /// Carries out `command`. To ask for what is so already is no error.
    ///
    /// # Errors
    ///
    /// If it names what there is not, or does not fit the match's phase.
    pub fn handle_command(&mut self, now: Instant, command: Command) -> Result<(), CommandError> {
        self.simulate();
        let is_over = self.end().is_some();
        match (command, &self.stage) {
            (Command::End, _) if is_over => {}
            (Command::Suspend, Stage::Closed(_) | Stage::Suspended(_))
            | (Command::Close, Stage::Closed(_))
            | (Command::Pause, Stage::Paused(Pause::Operator))
            | (Command::Resume, Stage::Running(_)) => {}
            (_, Stage::Closed(_) | Stage::Suspended(_)) => {
                return Err(CommandError::NotNow(self.phase()));
            }
            (Command::Suspend, _) => self.suspend(now),
            (Command::End, _) => self.finish(now, EndReason::Stopped),
            (Command::Close, Stage::Ending { .. }) => {
                self.skip_last_stretch(now);
                self.move_on(now);
            }
            (Command::Start, Stage::Lobby) => self.start(now),
            (Command::Start, stage) if stage.is_under_way() => {}
            (Command::Pause, stage) if stage.is_under_way() => self.pause(now, None),
            (Command::Resume, stage) if stage.is_under_way() => self.run(now),
            (Command::Kick(player), _) => self.kick(now, self.seat_of(player)?),
            (Command::KickSpectators, _) => self.kick_spectators(),
            (Command::Bot(player, name), Stage::Lobby) => self.seat_bot(now, player, &name)?,
            _ => return Err(CommandError::NotNow(self.phase())),
        }
        self.close_if_settled();
        Ok(())
    }

    pub(crate) fn seat_of(&self, player: PlayerId) -> Result<usize, CommandError> {
        let seat = Some(usize::from(player.0)).filter(|&seat| seat < self.seats.len());
        seat.ok_or(CommandError::NoSuchSeat(player))
    }

    fn kick(&mut self, now: Instant, seat: usize) {
        let in_lobby = self.is_in_lobby();
        if self.seats[seat]
            .note
            .holder
            .is_some_and(|holder| holder.by_open_invite)
        {
            self.keys.generations.open += 1;
            self.note(&Note::Generations(self.keys.generations));
        }
        self.amend(seat, |note| {
            (note.holder, note.barred) = (None, note.barred || !in_lobby);
            note.generation += 1;
        });
        if let Some(client) = self.seats[seat].client {
            self.part(client, Some(Dismissal::Kicked));
        }
        self.drop_the_revoked();
        if in_lobby {
            self.vacate(seat);
        } else if self.stage.is_under_way() {
            self.forfeit(now, seat, ForfeitCause::Kicked);
        }
    }

    fn kick_spectators(&mut self) {
        self.keys.generations.spectator += 1;
        self.note(&Note::Generations(self.keys.generations));
        self.drop_the_revoked();
    }

    /// Those without a seat whose token is no longer valid, or whose former seat has been kicked.
    fn drop_the_revoked(&mut self) {
        let is_revoked = |peer: &Peer| match peer.former_seat {
            Some(seat) => self.seats[seat].note.holder.is_none(),
            None => !peer.is_player() && self.role_of(peer.token).is_none(),
        };
        let revoked = self.peers.iter().filter(|(_, peer)| is_revoked(peer));
        for client in revoked
            .map(|(&client, _)| client)
            .collect::<Vec<ClientId>>()
        {
            self.part(client, Some(Dismissal::Kicked));
        }
    }

    fn seat_bot(&mut self, now: Instant, player: PlayerId, name: &str) -> Result<(), CommandError> {
        let seat = self.seat_of(player)?;
        let place = &mut self.seats[seat];
        if place.note.holder.is_some() {
            return Err(CommandError::SeatTaken(player));
        }
        place.give_to_bot(self.world.game(), name)?;
        let note = Note::Seat(player.0, place.note.clone());
        self.note(&note);
        self.start_if_ready(now);
        Ok(())
    }
}
