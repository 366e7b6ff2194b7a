//! What a match asks of its driver, and what it tells its owner.

use std::time::Duration;

use phalanx_protocol::{Dismissal, End, Refusal, ServerMessage, Turn};
use phalanx_sim::{PlayerId, StateHash, Tick};

/// The driver's name for a connection. It is never used for a second one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub u64);

/// One thing for the driver to do. The order matters: a turn is recorded before it is sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// Append this turn to the journal.
    RecordTurn(Turn),
    /// Append the end to the journal.
    RecordEnd(End),
    /// Send a message, reliably and in order.
    Send {
        /// Who gets it.
        to: Vec<ClientId>,
        /// What they get.
        message: ServerMessage,
    },
    /// Deliver what was sent to this client, then close its connection and pass on no more from it.
    Close(ClientId),
    /// Tell the owner of the match.
    Event(Event),
}

/// Something that happened in a match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A client took this seat.
    Joined(PlayerId),
    /// A client was given no seat.
    TurnedAway(Dismissal),
    /// A seat's client is gone.
    Left {
        /// The seat.
        player: PlayerId,
        /// Why the server sent it away, if it did.
        dismissal: Option<Dismissal>,
    },
    /// Every seat is taken, and the clock runs.
    Started,
    /// The world has reached this tick.
    Tick(Tick),
    /// A turn was sealed a whole tick late or more. The match has slowed down by that much.
    Late {
        /// The turn's tick.
        tick: Tick,
        /// How late it was.
        by: Duration,
    },
    /// An order will be in no turn, and its sender has been told.
    OrderRefused {
        /// The seat that gave it.
        player: PlayerId,
        /// Why not.
        reason: Refusal,
    },
    /// A replica's hash is not the server's. This is reported once, for its first wrong tick.
    Desync {
        /// The replica's seat.
        player: PlayerId,
        /// The first tick that differs.
        tick: Tick,
        /// The server's hash.
        expected: StateHash,
        /// The replica's hash.
        reported: StateHash,
    },
    /// The last tick has been simulated and recorded.
    Ended(End),
    /// Every client has acknowledged the end, or the time for that is up.
    Closed,
}
