//! The logic of a thin client: what it is made of, and what its owner and its driver can ask of it.
//!
//! [`inbox`] files what the server says and works it off, and [`picture`] applies each view.

mod inbox;
mod picture;
mod settings;

use std::collections::VecDeque;
use std::time::Instant;

use phalanx_protocol::{
    ClientMessage, End, Forfeit, Hello, Json, Look, Mode, Phase, Pulse, Refusal, Request, Rules,
    SeatView, Secret, ServerMessage, Token, View,
};
use phalanx_sim::view::{Observation, ThinBot};
use phalanx_sim::{Game, OrderError, PlayerId, StateHash, Tick};

pub use settings::ThinSettings;

use crate::follower::Follower;
use crate::guest::{Guest, refused};
use crate::ledger::Ledger;
use crate::{ClientError, Event, Logic};
use picture::Picture;

/// With so many views waiting for the owner, the server's messages wait too.
const BACKLOG: usize = 4;

/// A client that is shown what its team sees and simulates nothing, without I/O.
///
/// Each view is an [`Event::Tick`], at which the [observation](Self::observation) is of that tick.
/// The first of each connection is an [`Event::Loaded`]. If the server has restarted, the units
/// have other ids from then on.
pub struct Thin {
    guest: Guest,
    follower: Follower,
    game: Option<Game>,
    settings: ThinSettings,
    /// This connection's scene, until a view fills it.
    scene: Option<Picture>,
    picture: Option<Picture>,
    /// Whether the picture's ids are those of a server that has since restarted.
    is_stale: bool,
    waiting: VecDeque<Box<View>>,
    /// The number of the last view that it has applied on this connection.
    seen: u32,
    /// The tick at which the match waits for this seat.
    awaited: Option<Tick>,
    /// The last tick from which it has asked for a step.
    asked: Option<Tick>,
    ledger: Ledger,
    bot: Option<Box<dyn ThinBot>>,
    /// The last tick that the bot was shown.
    thought: Option<Tick>,
}

impl Thin {
    /// A thin client that is not connected yet. `login` must be drawn at random for it.
    ///
    /// With a `game`, the server must play by its rules. Without one, any server will do, but the
    /// client has no bot and gives only [commands](Self::command).
    ///
    /// # Errors
    ///
    /// If there is no such thin bot.
    pub fn new(
        game: Option<&Game>,
        token: Token,
        login: Secret,
        settings: &ThinSettings,
    ) -> Result<Self, ClientError> {
        settings.check(game)?;
        let mut hello = Hello::new(Mode::Thin, token, login);
        hello.rules = game.map(Rules::of);
        hello.name = settings.name.clone();
        Ok(Self {
            guest: Guest::new(hello, settings.team, settings.ready),
            follower: Follower::default(),
            game: game.cloned(),
            settings: settings.clone(),
            scene: None,
            picture: None,
            is_stale: false,
            waiting: VecDeque::new(),
            seen: 0,
            awaited: None,
            asked: None,
            ledger: Ledger::default(),
            bot: None,
            thought: None,
        })
    }

    /// What it sees, from its first view on.
    pub fn observation(&self) -> Option<&Observation> {
        self.picture.as_ref().map(|picture| &picture.observation)
    }

    /// The hash of the observation's tick, unless the match keeps it from its players.
    pub fn hash(&self) -> Option<StateHash> {
        self.picture.as_ref()?.hash
    }

    /// How the players stood when the server last said so.
    pub fn pulse(&self) -> Option<&Pulse> {
        self.follower.pulse.as_ref()
    }

    /// Changes what it is shown, on this connection and all later ones.
    pub fn look(&mut self, look: Look) {
        self.settings.look = look;
        self.guest.send(ClientMessage::Look(look));
    }

    /// Gives an order, made by [`Game::order`] of the [entities](phalanx_sim::view::ObservedUnit::entity)
    /// that it sees, and returns its sequence number.
    ///
    /// It applies once at most, whatever becomes of the connection. A [receipt](Event::receipts)
    /// with its number says at which tick that was, or why it did nothing.
    ///
    /// # Errors
    ///
    /// If it is malformed, too many orders are unanswered, there is no game, seat or present view,
    /// or the match is over.
    pub fn order(&mut self, bytes: Vec<u8>) -> Result<u32, OrderError> {
        let game = self.game.as_ref();
        game.ok_or_else(|| refused("this client has no game"))?
            .check_order(&bytes)?;
        self.give(bytes.len(), |sequence| ClientMessage::Order {
            sequence,
            bytes,
        })
    }

    /// The same for an order's name, the ids of its units, and its fields as in a scenario. Only the
    /// server checks their form.
    ///
    /// # Errors
    ///
    /// If it is too large, too many orders are unanswered, there is no seat or present view, or the
    /// match is over.
    pub fn command(&mut self, name: &str, units: &[u32], fields: &Json) -> Result<u32, OrderError> {
        let command = |sequence| ClientMessage::Command {
            sequence,
            name: name.to_owned(),
            units: units.to_vec(),
            fields: fields.clone(),
        };
        let frame = command(u32::MAX).to_frame().map_err(refused)?;
        self.give(frame.len(), command)
    }

    fn give(
        &mut self,
        bytes: usize,
        order: impl FnOnce(u32) -> ClientMessage,
    ) -> Result<u32, OrderError> {
        self.guest.check_seat()?;
        if self.is_stale {
            return Err(refused("the server has restarted; wait for the next view"));
        }
        let added = self.ledger.add_with(bytes, order);
        let (sequence, order) = added.ok_or_else(|| refused(Refusal::QueueFull))?;
        self.guest.send(order.clone());
        Ok(sequence)
    }

    fn progress(&self) -> ClientMessage {
        ClientMessage::Seen {
            view: self.seen,
            answered: self.ledger.answered(),
        }
    }

    /// Whether a stepped match waits for this seat to [ask](Self::ask_step).
    pub fn awaits_step(&self) -> bool {
        self.awaited.is_some()
    }

    /// Asks for the next step, and says whether one was [awaited](Self::awaits_step).
    ///
    /// The orders that were given before it enter that step. It is repeated if a connection loses it.
    pub fn ask_step(&mut self) -> bool {
        let Some(tick) = self.awaited.take() else {
            return false;
        };
        self.asked = Some(tick);
        self.guest.send(ClientMessage::Step(tick));
        true
    }
}

impl Logic for Thin {
    /// Views that it has not applied are dropped, since the next one is complete.
    fn handle_connected(&mut self, _now: Instant) {
        self.guest.connect(None);
        self.waiting.clear();
        self.scene = None;
        self.seen = 0;
        self.awaited = None;
    }

    fn handle_disconnected(&mut self) {
        self.guest.disconnect();
    }

    fn handle_message(&mut self, _now: Instant, message: ServerMessage) -> Result<(), ClientError> {
        self.file(message)
    }

    fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        if self.guest.events.is_empty() {
            self.work(now)?;
        }
        let seen = self.progress();
        self.follower.answer_if_due(&mut self.guest, now, seen);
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

    /// Only readiness and a resignation are repeated if a connection loses them.
    fn request(&mut self, request: Request) {
        self.guest.request(request);
    }

    fn leave(&mut self) {
        self.guest.send(self.progress());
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
