//! What a replica, a thin client and a watcher have in common for their driver and their owner.

use std::time::Instant;

use phalanx_protocol::{ClientMessage, End, Forfeit, Phase, Request, SeatView, ServerMessage};
use phalanx_sim::{PlayerId, Tick};

use crate::state::ClientState;
use crate::{ClientError, Event, Replica, Thin, Watcher};

/// One client's part in a match, without I/O: a [`Replica`], a [`Thin`] or a [`Watcher`]. It
/// outlasts its connections.
///
/// Hand over the messages that have arrived, call [`advance`](Self::advance), and send all that
/// [`poll_transmit`](Self::poll_transmit) gives. A [`Session`](crate::Session) or a `Client` does that.
pub trait Logic: HasState {
    /// Starts over on a new connection. Pass on nothing from an older one after this.
    fn handle_connected(&mut self, now: Instant);

    /// Notes that the connection is gone. The client still works off what it has, and keeps its orders.
    fn handle_disconnected(&mut self) {
        self.state_mut().disconnect();
    }

    /// Takes the server's next message.
    ///
    /// # Errors
    ///
    /// If the server breaks the protocol or dismisses the client. After a
    /// [temporary](phalanx_protocol::Dismissal::is_temporary) dismissal it can connect again.
    fn handle_message(&mut self, now: Instant, message: ServerMessage) -> Result<(), ClientError>;

    /// Does the next piece of work, and tells what came of it. With `None` there is nothing to do
    /// until a message comes or the [timeout](Self::poll_timeout) is reached.
    ///
    /// # Errors
    ///
    /// If what the server sent turns out to be wrong. The client cannot go on.
    fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError>;

    /// When [`advance`](Self::advance) next has something to do without a new message.
    fn poll_timeout(&self) -> Option<Instant>;

    /// The next message for the server.
    fn poll_transmit(&mut self) -> Option<ClientMessage> {
        self.state_mut().outgoing.pop_front()
    }

    /// Whether the client has so much to work off that further messages should wait where they are.
    fn is_full(&self) -> bool;

    /// Whether a lost connection is worth making again: not once the client has all up to the end.
    fn needs_server(&self) -> bool;

    /// Asks something of the match, now or once it is connected. An [`Event::Denied`] may follow.
    ///
    /// Only readiness and a resignation are repeated if a connection loses them.
    fn request(&mut self, request: Request) {
        self.state_mut().request(request);
    }

    /// Leaves the match, which after the end acknowledges it. Nothing is sent after that.
    fn leave(&mut self);

    /// The client's seat, once it has one. A spectator or a watcher never has.
    fn player(&self) -> Option<PlayerId> {
        self.state().player()
    }

    /// The seats, by player.
    fn seats(&self) -> &[SeatView] {
        &self.state().seats
    }

    /// The match's phase when the server last told it.
    fn phase(&self) -> Option<Phase> {
        self.state().phase
    }

    /// The tick at which the match ends at the latest.
    fn tick_limit(&self) -> Option<Tick> {
        self.state().welcome.as_ref()?.tick_limit
    }

    /// The end, once the client has worked off all before it. A replica also agrees with it.
    fn end(&self) -> Option<&End> {
        self.state().end.as_ref()
    }

    /// Who forfeited and why, which a verdict cannot tell. It is known with the end.
    fn forfeits(&self) -> &[Forfeit] {
        self.state().forfeits.as_deref().unwrap_or_default()
    }
}

/// Gives [`Logic`] the state that all modes share. Other crates cannot name it, which seals `Logic`.
pub trait HasState {
    fn state(&self) -> &ClientState;
    fn state_mut(&mut self) -> &mut ClientState;
}

macro_rules! has_state {
    ($($mode:ty),*) => {$(
        impl HasState for $mode {
            fn state(&self) -> &ClientState {
                &self.state
            }

            fn state_mut(&mut self) -> &mut ClientState {
                &mut self.state
            }
        }
    )*};
}

has_state!(Replica, Thin, Watcher);
