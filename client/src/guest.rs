//! What a thin client and a watcher do alike: greet, follow the room, answer, and take the end.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use phalanx_protocol::{
    ClientMessage, End, Held, Hello, Phase, Pulse, Receipt, Resume, SeatView, ServerMessage,
    Welcome,
};
use phalanx_sim::limits::PLAYERS;
use phalanx_sim::{PlayerId, StateHash, Tick};

use crate::{ClientError, Event};

/// Without anything to answer it speaks this often, so that the server knows it is alive.
const HEARTBEAT_EVERY: Duration = Duration::from_secs(1);
/// With so many events or answers waiting, the server's messages wait too.
const BACKLOG: usize = 4096;

pub(crate) struct Guest {
    hello: Hello,
    link: Link,
    /// The latest.
    pub welcome: Option<Welcome>,
    pub seats: Vec<SeatView>,
    pub phase: Option<Phase>,
    pub pulse: Option<Pulse>,
    /// The end, while what came before it is worked off.
    closing: Option<End>,
    pub end: Option<End>,
    /// When it last sent `Seen` on this connection.
    answered: Option<Instant>,
    owes_answer: bool,
    pub events: VecDeque<Event>,
    pub outgoing: VecDeque<ClientMessage>,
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

impl Guest {
    pub fn new(hello: Hello) -> Self {
        Self {
            hello,
            link: Link::Down,
            welcome: None,
            seats: Vec::new(),
            phase: None,
            pulse: None,
            closing: None,
            end: None,
            answered: None,
            owes_answer: false,
            events: VecDeque::new(),
            outgoing: VecDeque::new(),
        }
    }

    pub fn connect(&mut self, held: Option<Held>) {
        self.disconnect();
        self.link = Link::Greeted;
        let resume = self.welcome.as_ref().map(|welcome| Resume {
            player: welcome.player,
            tenure: welcome.tenure,
            held,
        });
        self.outgoing.push_back(ClientMessage::Hello(Hello {
            resume,
            ..self.hello.clone()
        }));
    }

    pub fn disconnect(&mut self) {
        (self.link, self.answered) = (Link::Down, None);
        self.outgoing.clear();
    }

    pub fn is_welcomed(&self) -> bool {
        self.link == Link::Welcomed
    }

    pub fn is_full(&self) -> bool {
        self.events.len() >= BACKLOG
    }

    pub fn needs_server(&self) -> bool {
        self.closing.is_none() && self.end.is_none()
    }

    pub fn player(&self) -> Option<PlayerId> {
        self.welcome.as_ref()?.player
    }

    pub fn own_seat(&self) -> Option<&SeatView> {
        self.seats.get(usize::from(self.player()?.0))
    }

    pub fn tick_limit(&self) -> Option<Tick> {
        self.welcome.as_ref()?.tick_limit
    }

    pub fn hear(&mut self, message: ServerMessage) -> Result<Heard, ClientError> {
        match message {
            ServerMessage::Dismissed(dismissal) => return Err(ClientError::Dismissed(dismissal)),
            _ if self.link == Link::Down || !self.needs_server() => {}
            ServerMessage::Welcome(welcome) if self.link == Link::Greeted => {
                return self.take_welcome(welcome);
            }
            _ if self.link == Link::Greeted => {
                return Err(ClientError::violation("its first message is no welcome"));
            }
            ServerMessage::Seats(seats) => return self.take_seats(seats),
            ServerMessage::Phase(phase) => {
                if self.phase.replace(phase) != Some(phase) {
                    self.events.push_back(Event::Phase(phase));
                }
            }
            ServerMessage::Chat(chat) => self.events.push_back(Event::Chat(chat)),
            ServerMessage::Denied(denial) => self.events.push_back(Event::Denied(denial)),
            ServerMessage::Pulse(pulse) if pulse.players.len() <= usize::from(PLAYERS) => {
                (self.pulse, self.owes_answer) = (Some(pulse), true);
            }
            ServerMessage::End(end) => self.closing = Some(end),
            other => return Ok(Heard::Other(other)),
        }
        Ok(Heard::Nothing)
    }

    fn take_welcome(&mut self, welcome: Welcome) -> Result<Heard, ClientError> {
        let (player, last) = (welcome.player, self.welcome.as_ref());
        if last.is_some_and(|last| last.player != player) {
            return Err(ClientError::violation("it has changed this client's seat"));
        }
        let again = last.is_some();
        let heard = Heard::Welcome {
            next_sequence: welcome.next_sequence,
            restarted: last.is_some_and(|last| last.epoch != welcome.epoch),
        };
        self.events.push_back(Event::Joined { player, again });
        (self.welcome, self.link) = (Some(welcome), Link::Welcomed);
        Ok(heard)
    }

    fn take_seats(&mut self, seats: Vec<SeatView>) -> Result<Heard, ClientError> {
        let is_about_it = seats.iter().any(|seat| Some(seat.player) == self.player());
        for seat in seats {
            let (number, known) = (usize::from(seat.player.0), self.seats.len());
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

    /// Whatever must outlast a connection is sent again after the next welcome.
    pub fn send(&mut self, message: ClientMessage) {
        if self.is_welcomed() {
            self.outgoing.push_back(message);
        }
    }

    pub fn answer(&mut self, now: Instant, view: u32, answered: u32) {
        if !self.is_welcomed() {
            return;
        }
        (self.answered, self.owes_answer) = (Some(now), false);
        // To a server that does not read, the last answer says it all.
        if self.outgoing.len() >= BACKLOG {
            (self.outgoing).retain(|it| !matches!(it, ClientMessage::Seen { .. }));
        }
        self.send(ClientMessage::Seen { view, answered });
    }

    pub fn answer_if_due(&mut self, now: Instant, view: u32, answered: u32) {
        if self.owes_answer || self.poll_timeout().is_none_or(|due| now >= due) {
            self.answer(now, view, answered);
        }
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        Some(self.answered? + HEARTBEAT_EVERY)
    }

    /// Gives out the end, if it has come. Call it with all else worked off, and the `last` known hash.
    pub fn finish(
        &mut self,
        last: Option<(Tick, StateHash)>,
        overtaken: impl FnOnce() -> Vec<Receipt>,
    ) -> Result<(), ClientError> {
        let Some(end) = self.closing.take() else {
            return Ok(());
        };
        if last.is_some_and(|(tick, hash)| tick == end.tick && hash != end.hash) {
            return Err(ClientError::violation("it ends with another hash"));
        }
        self.end = Some(end.clone());
        let overtaken = overtaken();
        self.events.push_back(Event::Ended { end, overtaken });
        Ok(())
    }

    pub fn leave(&mut self, view: u32, answered: u32) {
        self.send(ClientMessage::Seen { view, answered });
        self.send(ClientMessage::Leave);
        (self.link, self.answered) = (Link::Down, None);
    }
}
