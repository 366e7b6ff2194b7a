//! The logic of a watcher, which follows a match's hashes and status.

use std::collections::VecDeque;
use std::time::Instant;

use phalanx_protocol::{
    ClientMessage, Denial, End, Forfeit, Held, Hello, Mode, Name, Phase, Pulse, Request, SeatView,
    Secret, ServerMessage, Token,
};
use phalanx_sim::{PlayerId, StateHash, Tick};

use crate::follower::Follower;
use crate::guest::{Guest, Heard};
use crate::{ClientError, Event, Logic};

/// With so many hashes waiting for the owner, the server's messages wait too.
const BACKLOG: usize = 1 << 16;

/// A watcher has neither views nor orders to answer for.
const SEEN: ClientMessage = ClientMessage::Seen {
    view: 0,
    answered: 0,
};

/// Follows the hashes and the status of a match of any game, without I/O. It takes no seat.
///
/// Each tick is an [`Event::Tick`]. The first is an [`Event::Loaded`], and so is one that does not
/// follow the last: after an outage of more than 15 s, or a power cut at the server.
pub struct Watcher {
    guest: Guest,
    follower: Follower,
    waiting: VecDeque<(Tick, StateHash)>,
    last: Option<(Tick, StateHash)>,
}

impl Watcher {
    /// A watcher that is not connected yet. `login` must be drawn at random for it.
    pub fn new(token: Token, login: Secret, name: Name) -> Self {
        let mut hello = Hello::new(Mode::Watch, token, login);
        hello.name = name;
        Self {
            guest: Guest::new(hello, None, false),
            follower: Follower::default(),
            waiting: VecDeque::new(),
            last: None,
        }
    }

    /// The tick that it last gave out, and the server's hash of it.
    pub fn last(&self) -> Option<(Tick, StateHash)> {
        self.last
    }

    /// How the players stood when the server last said so.
    pub fn pulse(&self) -> Option<&Pulse> {
        self.follower.pulse.as_ref()
    }

    fn take_hashes(&mut self, first: Tick, hashes: Vec<StateHash>) -> Result<(), ClientError> {
        let count = u32::try_from(hashes.len()).ok();
        let end = count.and_then(|count| first.0.checked_add(count));
        let end = end.ok_or_else(|| ClientError::violation("its ticks never end"))?;
        self.waiting.extend((first.0..end).map(Tick).zip(hashes));
        Ok(())
    }

    fn work(&mut self) -> Result<(), ClientError> {
        let Some((tick, hash)) = self.waiting.pop_front() else {
            return self.follower.finish(&mut self.guest, self.last, Vec::new);
        };
        let event = match self.last.replace((tick, hash)) {
            Some((last, _)) if last.after(1) == tick => Event::Tick(tick),
            _ => Event::Loaded(tick),
        };
        self.guest.events.push_back(event);
        Ok(())
    }
}

impl Logic for Watcher {
    /// It names the last hash that it has, so that the server goes on from there.
    fn handle_connected(&mut self, _now: Instant) {
        let newest = self.waiting.back().copied().or(self.last);
        let held = newest.zip(self.guest.welcome.as_ref());
        let held = held.map(|((tick, hash), welcome)| Held {
            setup: 0,
            tick,
            hash,
            epoch: welcome.epoch,
        });
        self.guest.connect(held);
    }

    fn handle_disconnected(&mut self) {
        self.guest.disconnect();
    }

    fn handle_message(&mut self, _now: Instant, message: ServerMessage) -> Result<(), ClientError> {
        match self.follower.hear(&mut self.guest, message)? {
            Heard::Other(ServerMessage::Hashes { first, hashes }) => {
                self.take_hashes(first, hashes)
            }
            Heard::Other(_) => Err(ClientError::violation("a message is out of place")),
            _ if self.player().is_some() => Err(ClientError::violation("it gave a watcher a seat")),
            _ => Ok(()),
        }
    }

    fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        if self.guest.events.is_empty() {
            self.work()?;
        }
        self.follower.answer_if_due(&mut self.guest, now, SEEN);
        Ok(self.guest.events.pop_front())
    }

    fn poll_timeout(&self) -> Option<Instant> {
        self.follower.poll_timeout(&self.guest)
    }

    fn poll_transmit(&mut self) -> Option<ClientMessage> {
        self.guest.outgoing.pop_front()
    }

    fn is_full(&self) -> bool {
        Follower::is_full(&self.guest) || self.waiting.len() >= BACKLOG
    }

    fn needs_server(&self) -> bool {
        self.follower.needs_server(&self.guest)
    }

    /// A watcher has no say, so each is denied.
    fn request(&mut self, _request: Request) {
        self.guest
            .events
            .push_back(Event::Denied(Denial::NotAPlayer));
    }

    fn leave(&mut self) {
        self.guest.send(SEEN);
        self.guest.leave();
    }

    fn player(&self) -> Option<PlayerId> {
        self.guest.player()
    }

    fn seats(&self) -> &[SeatView] {
        &self.guest.seats
    }

    fn phase(&self) -> Option<Phase> {
        self.guest.phase
    }

    fn tick_limit(&self) -> Option<Tick> {
        self.guest.tick_limit()
    }

    fn end(&self) -> Option<&End> {
        self.guest.end.as_ref()
    }

    fn forfeits(&self) -> &[Forfeit] {
        self.guest.forfeits()
    }
}
