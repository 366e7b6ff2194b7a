//! What an operator can do to a match.

use phalanx_protocol::Phase;
use phalanx_sim::PlayerId;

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
