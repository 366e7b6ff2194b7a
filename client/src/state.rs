//! What every mode does alike: the handshake, the seats and the phase, orders and requests.

use std::collections::VecDeque;
use std::time::Duration;

use phalanx_protocol::{
    ClientMessage, End, Forfeit, Held, Hello, Phase, Receipt, Refusal, Request, Resume, SeatView,
    ServerMessage, Token, Welcome,
};
use phalanx_sim::limits::PLAYERS;
use phalanx_sim::{OrderError, PlayerId};

use crate::unacked::UnackedOrders;
use crate::{ClientError, Event};

/// Without news a client speaks this often, so that the server knows it is alive.
pub(crate) const HEARTBEAT_EVERY: Duration = Duration::from_secs(1);

/// The part of a client that is the same in every mode. It outlasts its connections.
pub struct ClientState {
    hello: Hello,
    handshake: Handshake,
    /// The welcome of the latest connection that had one.
    pub(crate) welcome: Option<Welcome>,
    pub(crate) seats: Vec<SeatView>,
    pub(crate) phase: Option<Phase>,
    /// The end, once all before it has been worked off.
    pub(crate) end: Option<End>,
    /// Who forfeited, once the server has said so at the end.
    pub(crate) forfeits: Option<Vec<Forfeit>>,
    /// The token of its seat's own invite, if it came in by another.
    seat_token: Option<Token>,
    /// Whether its owner wants the match to start.
    wants_start: bool,
    has_resigned: bool,
    /// The requests that wait for a welcome.
    requests: Vec<Request>,
    pub(crate) orders: UnackedOrders,
    /// Whether orders wait, since the match may have got other scripts, which read their bytes otherwise.
    pub(crate) holds_orders: bool,
    pub(crate) events: VecDeque<Event>,
    pub(crate) outgoing: VecDeque<ClientMessage>,
}

/// How far the present connection has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Handshake {
    Disconnected,
    HelloSent,
    Welcomed,
}

/// The error for an order that is not sent.
pub(crate) fn refused(why: impl ToString) -> OrderError {
    OrderError::Refused(why.to_string().into())
}

impl ClientState {
    /// The client will ask for `team` in the lobby, and say that it is ready if it `wants_start`.
    pub(crate) fn new(hello: Hello, team: Option<u16>, wants_start: bool) -> Self {
        Self {
            hello,
            handshake: Handshake::Disconnected,
            welcome: None,
            seats: Vec::new(),
            phase: None,
            end: None,
            forfeits: None,
            seat_token: None,
            wants_start,
            has_resigned: false,
            requests: team.map(Request::Team).into_iter().collect(),
            orders: UnackedOrders::default(),
            holds_orders: false,
            events: VecDeque::new(),
            outgoing: VecDeque::new(),
        }
    }

    pub(crate) fn connect(&mut self, held: Option<Held>) {
        self.disconnect();
        self.handshake = Handshake::HelloSent;
        let mut hello = self.hello.clone();
        hello.resume = self.welcome.as_ref().map(|welcome| Resume {
            player: welcome.player,
            tenure: welcome.tenure,
            held,
        });
        self.outgoing.push_back(ClientMessage::Hello(hello));
    }

    pub(crate) fn disconnect(&mut self) {
        self.handshake = Handshake::Disconnected;
        self.outgoing.clear();
    }

    pub(crate) fn is_welcomed(&self) -> bool {
        self.handshake == Handshake::Welcomed
    }

    /// Whether there is a connection, and the match has not ended.
    pub(crate) fn is_listening(&self) -> bool {
        self.handshake != Handshake::Disconnected && self.end.is_none()
    }

    pub(crate) fn player(&self) -> Option<PlayerId> {
        self.welcome.as_ref()?.player
    }

    pub(crate) fn own_seat(&self) -> Option<&SeatView> {
        self.seats.get(usize::from(self.player()?.0))
    }

    /// Whether the end has to wait. A client that connects after it is sent it before it can ask
    /// for the forfeits.
    pub(crate) fn awaits_forfeits(&self) -> bool {
        self.is_welcomed()
            && self.forfeits.is_none()
            && self.seats.iter().any(|seat| seat.forfeited)
    }

    /// Whether the mode should handle `message`, and not ignore it. A dismissal is an error.
    pub(crate) fn accepts(&self, message: &ServerMessage) -> Result<bool, ClientError> {
        match message {
            ServerMessage::Dismissed(dismissal) => Err(ClientError::Dismissed(dismissal.clone())),
            _ if !self.is_listening() => Ok(false),
            ServerMessage::Welcome(_) if self.is_welcomed() => Err(ClientError::out_of_place()),
            ServerMessage::Welcome(_) => Ok(true),
            _ if self.is_welcomed() => Ok(true),
            _ => Err(ClientError::violation("its first message is no welcome")),
        }
    }

    /// Handles a message that means the same in every mode. Any other is out of place.
    pub(crate) fn on_message(&mut self, message: ServerMessage) -> Result<(), ClientError> {
        match message {
            ServerMessage::Phase(phase) => {
                self.has_resigned &= phase != Phase::Lobby;
                if self.phase.replace(phase) != Some(phase) {
                    self.events.push_back(Event::Phase(phase));
                }
            }
            ServerMessage::Chat(chat) => self.events.push_back(Event::Chat(chat)),
            ServerMessage::Denied(denial) => self.events.push_back(Event::Denied(denial)),
            ServerMessage::SeatToken(token) => {
                if token != self.hello.token && self.seat_token.replace(token) != Some(token) {
                    self.events.push_back(Event::SeatToken(token));
                }
            }
            ServerMessage::Forfeits(forfeits) if forfeits.len() <= self.seats.len() => {
                self.forfeits = Some(forfeits);
            }
            _ => return Err(ClientError::out_of_place()),
        }
        Ok(())
    }

    pub(crate) fn on_welcome(&mut self, welcome: Welcome) -> Result<(), ClientError> {
        let player = welcome.player;
        let again = self.welcome.is_some();
        if again && self.player() != player {
            return Err(ClientError::violation("it has changed this client's seat"));
        }
        self.events.push_back(Event::Joined { player, again });
        self.welcome = Some(welcome);
        self.handshake = Handshake::Welcomed;
        self.send(ClientMessage::Subscribe);
        Ok(())
    }

    /// Returns whether the client's own seat is among those that changed.
    pub(crate) fn on_seats(&mut self, seats: Vec<SeatView>) -> Result<bool, ClientError> {
        let has_own_seat = seats.iter().any(|seat| Some(seat.player) == self.player());
        for seat in seats {
            let index = usize::from(seat.player.0);
            let known = self.seats.len();
            match self.seats.get_mut(index) {
                Some(old) => *old = seat,
                None if index == known && known < usize::from(PLAYERS) => self.seats.push(seat),
                None => return Err(ClientError::violation("it skipped a seat")),
            }
        }
        self.events.push_back(Event::Seats);
        Ok(has_own_seat)
    }

    /// Sends if connected. What must outlast a connection is [resent](Self::resend) after a welcome.
    pub(crate) fn send(&mut self, message: ClientMessage) {
        if self.is_welcomed() {
            self.outgoing.push_back(message);
        }
    }

    /// Acknowledges the views up to this number, and the receipts.
    pub(crate) fn send_seen(&mut self, view: u32) {
        let answered = self.orders.answered();
        self.send(ClientMessage::Seen { view, answered });
    }

    /// After a welcome: sends the unanswered orders, and the requests that are still open.
    pub(crate) fn resend(&mut self) {
        let is_out = self.own_seat().is_some_and(|seat| seat.forfeited);
        let resignation = (self.has_resigned && !is_out).then_some(Request::Resign);
        let requests = self.requests.drain(..).chain(resignation);
        if !self.holds_orders {
            self.outgoing.extend(self.orders.unanswered());
        }
        self.outgoing.extend(requests.map(ClientMessage::Request));
    }

    pub(crate) fn request(&mut self, request: Request) {
        match request {
            Request::Ready(ready) => self.wants_start = ready,
            Request::Resign => self.has_resigned = self.phase != Some(Phase::Lobby),
            _ if !self.is_welcomed() => return self.requests.push(request),
            _ => {}
        }
        self.send(ClientMessage::Request(request));
    }

    /// Says that a client that has loaded is ready, if it wants to be. The server forgets its
    /// readiness with a connection, and when somebody changes teams.
    pub(crate) fn send_ready(&mut self) {
        if self.wants_start
            && self.phase == Some(Phase::Lobby)
            && self.own_seat().is_some_and(|seat| !seat.ready)
        {
            self.send(ClientMessage::Request(Request::Ready(true)));
        }
    }

    /// Fails unless the client has a seat to give orders for.
    pub(crate) fn require_seat(&self) -> Result<(), OrderError> {
        match (&self.end, self.player()) {
            (Some(_), _) => Err(refused(Refusal::MatchOver)),
            (None, None) => Err(refused("this client has no seat")),
            (None, Some(_)) => Ok(()),
        }
    }

    /// Sends an order of so many `bytes`, which `order` makes from its number, and returns the number.
    pub(crate) fn submit(
        &mut self,
        bytes: usize,
        order: impl FnOnce(u32) -> ClientMessage,
    ) -> Result<u32, OrderError> {
        let added = self.orders.add(bytes, order);
        let (sequence, message) = added.ok_or_else(|| refused(Refusal::QueueFull))?;
        if !self.holds_orders {
            self.send(message);
        }
        Ok(sequence)
    }

    /// Sends the orders that were held, or refuses those of them that the server lacks.
    pub(crate) fn release_orders(&mut self, are_valid: bool) {
        let holds_orders = std::mem::take(&mut self.holds_orders);
        let Some(welcome) = self.welcome.as_ref().filter(|_| holds_orders) else {
            return;
        };
        if !are_valid {
            let lost = self.orders.withdraw(welcome.next_sequence, &Refusal::Lost);
            self.emit_receipts(lost);
        }
        for order in Vec::from_iter(self.orders.unanswered()) {
            self.send(order);
        }
    }

    /// Returns whether there were any `receipts` to make an event of.
    pub(crate) fn emit_receipts(&mut self, receipts: Vec<Receipt>) -> bool {
        let has_any = !receipts.is_empty();
        self.events
            .extend(has_any.then_some(Event::Receipts(receipts)));
        has_any
    }

    pub(crate) fn finish(&mut self, end: End) {
        let overtaken = self.orders.close();
        self.end = Some(end.clone());
        self.events.push_back(Event::Ended { end, overtaken });
    }

    pub(crate) fn leave(&mut self) {
        // A first hello may have taken a seat, though its welcome has yet to come.
        let is_joining = self.handshake == Handshake::HelloSent && self.welcome.is_none();
        if self.is_welcomed() || is_joining {
            self.outgoing.push_back(ClientMessage::Leave);
        }
        self.handshake = Handshake::Disconnected;
    }
}
