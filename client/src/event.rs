//! What a client tells its owner.

use phalanx_protocol::{Chat, Denial, End, Phase, Receipt, Token};
use phalanx_sim::{PlayerId, StateHash, Tick};

/// Something that happened to a client. For a thin client read "observation" for "world", and for a
/// watcher "hash".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The server has let the client in.
    #[non_exhaustive]
    Joined {
        /// Its seat, unless it is a spectator.
        player: Option<PlayerId>,
        /// Whether this is a later connection.
        again: bool,
    },
    /// The world has been replaced by one at this tick. That may be an earlier one: after a repair,
    /// after a power cut at the server, or when teams were changed in the lobby.
    Loaded(Tick),
    /// The world has reached this tick.
    Tick(Tick),
    /// What became of some of this seat's orders.
    Receipts(Vec<Receipt>),
    /// A replica's world is the first wrong state. It stays so until the server's repair is loaded.
    #[non_exhaustive]
    Desync {
        /// The first tick that differs.
        tick: Tick,
        /// The server's hash of it.
        expected: StateHash,
        /// The replica's hash of it.
        computed: StateHash,
    },
    /// The [seats](crate::Logic::seats) have changed.
    Seats,
    /// The match has started, and this client has its seat by the open invite. This is the token of
    /// the seat's own, which a later process needs to take the seat again.
    SeatToken(Token),
    /// The match has entered this phase.
    Phase(Phase),
    /// Somebody said something.
    Chat(Chat),
    /// A [request](crate::Logic::request) did nothing.
    Denied(Denial),
    /// The match is over. A replica agrees with the server on its last state and its result.
    #[non_exhaustive]
    Ended {
        /// How it ended.
        end: End,
        /// The refusals of the orders that were still on their way.
        overtaken: Vec<Receipt>,
    },
}

impl Event {
    /// The receipts that this event brings. By the end, each [order](crate::Replica::order) has had one. Only
    /// [`Undone`](phalanx_protocol::Refusal::Undone) ever comes as a second.
    pub fn receipts(&self) -> &[Receipt] {
        match self {
            Self::Receipts(receipts)
            | Self::Ended {
                overtaken: receipts,
                ..
            } => receipts,
            _ => &[],
        }
    }
}
