//! What every client does alike: greet, follow the room, and make its owner's requests.

use std::collections::VecDeque;
use std::time::Duration;

use phalanx_protocol::{
    ClientMessage, End, Forfeit, Held, Hello, Phase, Receipt, Refusal, Request, Resume, SeatView,
    ServerMessage, Token, Welcome,
};
use phalanx_sim::limits::PLAYERS;
use phalanx_sim::{OrderError, PlayerId, Tick};

use crate::{ClientError, Event};

/// Without news a client speaks this often, so that the server knows it is alive.
pub(crate) const HEARTBEAT_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct Guest {
    hello: Hello,
    link: Link,
    /// The latest.
    pub(crate) welcome: Option<Welcome>,
    pub(crate) seats: Vec<SeatView>,
    pub(crate) phase: Option<Phase>,
    /// The end, once all before it has been worked off.
    pub(crate) end: Option<End>,
    /// Who forfeited, once the server has said so at the end.
    forfeits: Option<Vec<Forfeit>>,
    /// The token of its seat's own invite, if it came in by another.
    seat_token: Option<Token>,
    /// Whether its owner wants the match to start.
    is_willing: bool,
    has_resigned: bool,
    /// Those that wait for a welcome.
    requests: Vec<Request>,
    pub(crate) events: VecDeque<Event>,
    pub(crate) outgoing: VecDeque<ClientMessage>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Down,
    Greeted,
    Welcomed,
}

/// What a message leaves for the client's mode to do.
pub(crate) enum Heard {
    Nothing,
    /// It has been welcomed, by a server that has started anew since the last time or not.
    Welcome {
        next_sequence: u32,
        restarted: bool,
    },
    /// The server has spoken of its own seat.
    OwnSeat,
    Other(ServerMessage),
}

/// The error for an order that is not sent.
pub(crate) fn refused(why: impl ToString) -> OrderError {
    OrderError::Refused(why.to_string().into())
}

impl Guest {
    /// It will ask for `team` in the lobby, and say that it is ready if it `is_willing`.
    pub(crate) fn new(hello: Hello, team: Option<u16>, is_willing: bool) -> Self {
        Self {
            hello,
            link: Link::Down,
            welcome: None,
            seats: Vec::new(),
            phase: None,
            end: None,
            forfeits: None,
            seat_token: None,
            is_willing,
            has_resigned: false,
            requests: team.map(Request::Team).into_iter().collect(),
            events: VecDeque::new(),
            outgoing: VecDeque::new(),
        }
    }

    pub(crate) fn connect(&mut self, held: Option<Held>) {
        self.disconnect();
        self.link = Link::Greeted;
        let mut hello = self.hello.clone();
        hello.resume = self.welcome.as_ref().map(|welcome| Resume {
            player: welcome.player,
            tenure: welcome.tenure,
            held,
        });
        self.outgoing.push_back(ClientMessage::Hello(hello));
    }

    pub(crate) fn disconnect(&mut self) {
        self.link = Link::Down;
        self.outgoing.clear();
    }

    pub(crate) fn is_welcomed(&self) -> bool {
        self.link == Link::Welcomed
    }

    /// Whether the server's messages count. A dismissal always does.
    pub(crate) fn is_listening(&self) -> bool {
        self.link != Link::Down && self.end.is_none()
    }

    pub(crate) fn player(&self) -> Option<PlayerId> {
        self.welcome.as_ref()?.player
    }

    pub(crate) fn own_seat(&self) -> Option<&SeatView> {
        self.seats.get(usize::from(self.player()?.0))
    }

    pub(crate) fn tick_limit(&self) -> Option<Tick> {
        self.welcome.as_ref()?.tick_limit
    }

    pub(crate) fn forfeits(&self) -> &[Forfeit] {
        self.forfeits.as_deref().unwrap_or_default()
    }

    /// Whether the end has to wait. A client that connects after it is sent it before it can ask
    /// for the forfeits.
    pub(crate) fn awaits_forfeits(&self) -> bool {
        self.is_welcomed() && self.forfeits.is_none() && self.seats.iter().any(|it| it.forfeited)
    }

    pub(crate) fn hear(&mut self, message: ServerMessage) -> Result<Heard, ClientError> {
        match message {
            ServerMessage::Dismissed(dismissal) => return Err(ClientError::Dismissed(dismissal)),
            _ if !self.is_listening() => {}
            ServerMessage::Welcome(welcome) if self.link == Link::Greeted => {
                return self.take_welcome(welcome);
            }
            _ if self.link == Link::Greeted => {
                return Err(ClientError::violation("its first message is no welcome"));
            }
            ServerMessage::Seats(seats) => return self.take_seats(seats),
            ServerMessage::Phase(phase) => {
                self.has_resigned &= phase != Phase::Lobby;
                if self.phase.replace(phase) != Some(phase) {
                    self.events.push_back(Event::Phase(phase));
                }
            }
            ServerMessage::Chat(chat) => self.events.push_back(Event::Chat(chat)),
            ServerMessage::Denied(denial) => self.events.push_back(Event::Denied(denial)),
            ServerMessage::SeatToken(token) => self.take_seat_token(token),
            ServerMessage::Forfeits(forfeits) if forfeits.len() <= self.seats.len() => {
                self.forfeits = Some(forfeits);
            }
            other => return Ok(Heard::Other(other)),
        }
        Ok(Heard::Nothing)
    }

    fn take_welcome(&mut self, welcome: Welcome) -> Result<Heard, ClientError> {
        let player = welcome.player;
        let last = self.welcome.as_ref();
        if last.is_some_and(|last| last.player != player) {
            return Err(ClientError::violation("it has changed this client's seat"));
        }
        let again = last.is_some();
        let heard = Heard::Welcome {
            next_sequence: welcome.next_sequence,
            restarted: last.is_some_and(|last| last.epoch != welcome.epoch),
        };
        self.events.push_back(Event::Joined { player, again });
        self.welcome = Some(welcome);
        self.link = Link::Welcomed;
        self.send(ClientMessage::Subscribe);
        Ok(heard)
    }

    fn take_seat_token(&mut self, token: Token) {
        if token != self.hello.token && self.seat_token.replace(token) != Some(token) {
            self.events.push_back(Event::SeatToken(token));
        }
    }

    fn take_seats(&mut self, seats: Vec<SeatView>) -> Result<Heard, ClientError> {
        let is_about_it = seats.iter().any(|seat| Some(seat.player) == self.player());
        for seat in seats {
            let number = usize::from(seat.player.0);
            let known = self.seats.len();
            match self.seats.get_mut(number) {
                Some(place) => *place = seat,
                None if number == known && known < usize::from(PLAYERS) => self.seats.push(seat),
                None => return Err(ClientError::violation("it skipped a seat")),
            }
        }
        self.events.push_back(Event::Seats);
        Ok(match is_about_it {
            true => Heard::OwnSeat,
            false => Heard::Nothing,
        })
    }

    /// Whatever must outlast a connection is [repeated](Self::repeat) after the next welcome.
    pub(crate) fn send(&mut self, message: ClientMessage) {
        if self.is_welcomed() {
            self.outgoing.push_back(message);
        }
    }

    /// After a welcome: sends the `unanswered` orders, and the requests that are still open.
    pub(crate) fn repeat(&mut self, unanswered: impl Iterator<Item = ClientMessage>) {
        let is_out = self.own_seat().is_some_and(|seat| seat.forfeited);
        let resignation = (self.has_resigned && !is_out).then_some(Request::Resign);
        let requests = self.requests.drain(..).chain(resignation);
        self.outgoing.extend(unanswered);
        self.outgoing.extend(requests.map(ClientMessage::Request));
    }

    pub(crate) fn request(&mut self, request: Request) {
        match request {
            Request::Ready(ready) => self.is_willing = ready,
            Request::Resign => self.has_resigned = self.phase != Some(Phase::Lobby),
            _ if !self.is_welcomed() => return self.requests.push(request),
            _ => {}
        }
        self.send(ClientMessage::Request(request));
    }

    /// For a client that has loaded. The server forgets its readiness with a connection, and when
    /// somebody changes teams.
    pub(crate) fn say_ready(&mut self) {
        if self.is_willing
            && self.phase == Some(Phase::Lobby)
            && self.own_seat().is_some_and(|seat| !seat.ready)
        {
            self.send(ClientMessage::Request(Request::Ready(true)));
        }
    }

    /// Whether it has a seat to give orders for.
    pub(crate) fn check_seat(&self) -> Result<(), OrderError> {
        match (&self.end, self.player()) {
            (Some(_), _) => Err(refused(Refusal::MatchOver)),
            (None, None) => Err(refused("this client has no seat")),
            (None, Some(_)) => Ok(()),
        }
    }

    pub(crate) fn give_out(&mut self, receipts: Vec<Receipt>) {
        if !receipts.is_empty() {
            self.events.push_back(Event::Receipts(receipts));
        }
    }

    pub(crate) fn finish(&mut self, end: End, overtaken: Vec<Receipt>) {
        self.end = Some(end.clone());
        self.events.push_back(Event::Ended { end, overtaken });
    }

    pub(crate) fn leave(&mut self) {
        self.send(ClientMessage::Leave);
        self.link = Link::Down;
    }
}
