//! The logic of a watcher, which follows a match's hashes and status.

use std::collections::VecDeque;
use std::time::Instant;

use phalanx_protocol::{
    Denial, Held, Hello, Mode, Name, Pulse, Request, Secret, ServerMessage, Token,
};
use phalanx_sim::{StateHash, Tick};

use crate::state::ClientState;
use crate::view_acker::ViewAcker;
use crate::{ClientError, Event, Logic};

/// With so many hashes waiting for the owner, the server's messages wait too.
const BACKLOG: usize = 1 << 16;

/// A watcher is sent no views, so it acknowledges none.
const NO_VIEW: u32 = 0;

/// Follows the hashes and the status of a match of any game, without I/O. It takes no seat.
///
/// Each tick is an [`Event::Tick`]. The first is an [`Event::Loaded`], and so is one that does not
/// follow the last: after an outage of more than 15 s, or a power cut at the server.
pub struct Watcher {
    pub(crate) state: ClientState,
    acker: ViewAcker,
    /// The hashes that it has yet to give out.
    waiting: VecDeque<(Tick, StateHash)>,
    last: Option<(Tick, StateHash)>,
}

impl Watcher {
    /// A watcher that is not connected yet. `login` must be drawn at random for it.
    pub fn new(token: Token, login: Secret, name: Name) -> Self {
        let mut hello = Hello::new(Mode::Watch, token, login);
        hello.name = name;
        Self {
            state: ClientState::new(hello, None, false),
            acker: ViewAcker::default(),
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
        self.acker.pulse.as_ref()
    }

    fn on_hashes(&mut self, first: Tick, hashes: Vec<StateHash>) -> Result<(), ClientError> {
        let count = u32::try_from(hashes.len()).ok();
        let end = count.and_then(|count| first.0.checked_add(count));
        let end = end.ok_or_else(|| ClientError::violation("its ticks never end"))?;
        self.waiting.extend((first.0..end).map(Tick).zip(hashes));
        Ok(())
    }

    fn work(&mut self) -> Result<(), ClientError> {
        let Some((tick, hash)) = self.waiting.pop_front() else {
            return self.acker.finish(&mut self.state, self.last);
        };
        let event = match self.last.replace((tick, hash)) {
            Some((last, _)) if last.after(1) == tick => Event::Tick(tick),
            _ => Event::Loaded(tick),
        };
        self.state.events.push_back(event);
        Ok(())
    }
}

impl Logic for Watcher {
    /// It names the last hash that it has, so that the server goes on from there.
    fn handle_connected(&mut self, _now: Instant) {
        let newest = self.waiting.back().copied().or(self.last);
        let held = newest.zip(self.state.welcome.as_ref());
        let held = held.map(|((tick, hash), welcome)| Held {
            setup: 0,
            tick,
            hash,
            epoch: welcome.epoch,
        });
        self.state.connect(held);
    }

    fn handle_message(&mut self, _now: Instant, message: ServerMessage) -> Result<(), ClientError> {
        if self.acker.is_after_end(&message) || !self.state.accepts(&message)? {
            return Ok(());
        }
        match message {
            ServerMessage::Welcome(welcome) if welcome.player.is_some() => {
                Err(ClientError::violation("it gave a watcher a seat"))
            }
            ServerMessage::Welcome(welcome) => {
                self.acker.on_welcome();
                self.state.on_welcome(welcome)
            }
            ServerMessage::Seats(seats) => self.state.on_seats(seats).map(drop),
            ServerMessage::Hashes { first, hashes } => self.on_hashes(first, hashes),
            other => self.acker.on_message(&mut self.state, other),
        }
    }

    fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        if self.state.events.is_empty() {
            self.work()?;
        }
        self.acker.answer_if_due(&mut self.state, now, NO_VIEW);
        Ok(self.state.events.pop_front())
    }

    fn poll_timeout(&self) -> Option<Instant> {
        self.acker.poll_timeout(&self.state)
    }

    fn is_full(&self) -> bool {
        ViewAcker::is_full(&self.state) || self.waiting.len() >= BACKLOG
    }

    fn needs_server(&self) -> bool {
        self.acker.needs_server(&self.state)
    }

    /// A watcher has no say, so each request is denied.
    fn request(&mut self, _request: Request) {
        self.state
            .events
            .push_back(Event::Denied(Denial::NotAPlayer));
    }

    fn leave(&mut self) {
        self.state.send_seen(NO_VIEW);
        self.state.leave();
    }
}
