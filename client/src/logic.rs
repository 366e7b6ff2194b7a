//! What a replica, a thin client and a watcher have in common for their driver and their owner.

use std::time::Instant;

use phalanx_protocol::{ClientMessage, End, Forfeit, Phase, Request, SeatView, ServerMessage};
use phalanx_sim::{PlayerId, Tick};

use crate::{ClientError, Event, Replica, Thin, Watcher};

/// One client's part in a match, without I/O: a [`Replica`], a [`Thin`] or a [`Watcher`]. It
/// outlasts its connections.
///
/// Hand over the messages that have arrived, call [`advance`](Self::advance), and send all that
/// [`poll_transmit`](Self::poll_transmit) gives. A [`Client`](crate::Client) does that.
pub trait Logic: sealed::Sealed {
    /// Starts over on a new connection. Pass on nothing from an older one after this.
    fn handle_connected(&mut self, now: Instant);

    /// Notes that the connection is gone. It still works off what it has, and keeps its orders.
    fn handle_disconnected(&mut self);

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
    fn poll_transmit(&mut self) -> Option<ClientMessage>;

    /// Whether it has so much to work off that further messages should wait where they are.
    fn is_full(&self) -> bool;

    /// Whether a lost connection is worth making again: not once it has all up to the end.
    fn needs_server(&self) -> bool;

    /// Asks something of the match, now or once it is connected. An [`Event::Denied`] may follow.
    fn request(&mut self, request: Request);

    /// Says farewell, which after the end acknowledges it. Nothing is sent after that.
    fn leave(&mut self);

    /// Its seat, once it has one. A spectator or a watcher never has.
    fn player(&self) -> Option<PlayerId>;

    /// The seats, by player.
    fn seats(&self) -> &[SeatView];

    /// Where the match was in its life when the server last said so.
    fn phase(&self) -> Option<Phase>;

    /// The tick at which the match ends at the latest.
    fn tick_limit(&self) -> Option<Tick>;

    /// The end, once the client has worked off all before it.
    fn end(&self) -> Option<&End>;

    /// Who forfeited and why, which a verdict cannot tell. It is known with the end.
    fn forfeits(&self) -> &[Forfeit];
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for super::Replica {}
    impl Sealed for super::Thin {}
    impl Sealed for super::Watcher {}
}

impl Logic for Replica {
    fn handle_connected(&mut self, now: Instant) {
        Replica::handle_connected(self, now);
    }

    fn handle_disconnected(&mut self) {
        Replica::handle_disconnected(self);
    }

    fn handle_message(&mut self, now: Instant, message: ServerMessage) -> Result<(), ClientError> {
        Replica::handle_message(self, now, message)
    }

    fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        Replica::advance(self, now)
    }

    fn poll_timeout(&self) -> Option<Instant> {
        Replica::poll_timeout(self)
    }

    fn poll_transmit(&mut self) -> Option<ClientMessage> {
        Replica::poll_transmit(self)
    }

    /// It reports what it has received, and the server sends a snapshot in place of a backlog.
    fn is_full(&self) -> bool {
        false
    }

    fn needs_server(&self) -> bool {
        Replica::needs_server(self)
    }

    fn request(&mut self, request: Request) {
        Replica::request(self, request);
    }

    fn leave(&mut self) {
        Replica::leave(self);
    }

    fn player(&self) -> Option<PlayerId> {
        Replica::player(self)
    }

    fn seats(&self) -> &[SeatView] {
        Replica::seats(self)
    }

    fn phase(&self) -> Option<Phase> {
        Replica::phase(self)
    }

    fn tick_limit(&self) -> Option<Tick> {
        Replica::tick_limit(self)
    }

    fn end(&self) -> Option<&End> {
        Replica::end(self)
    }

    fn forfeits(&self) -> &[Forfeit] {
        Replica::forfeits(self)
    }
}
