//! The logic of a thin client: what it is made of, and what its owner and its driver can ask of it.
//!
//! [`inbox`] stores what the server says and works it off, and [`observation`] applies each view.

mod inbox;
mod observation;
mod settings;

use std::collections::VecDeque;
use std::time::Instant;

use phalanx_protocol::{
    ClientMessage, Hello, Json, Look, Mode, Pulse, Rules, Secret, ServerMessage, Token, View,
};
use phalanx_sim::view::{Observation, ThinBot};
use phalanx_sim::{Game, OrderError, StateHash, Tick};

pub use settings::ThinSettings;

use crate::state::{ClientState, refused};
use crate::view_acker::ViewAcker;
use crate::{ClientError, Event, Logic};
use observation::ObservationBuilder;

/// With so many views waiting for the owner, the server's messages wait too.
const BACKLOG: usize = 4;

/// A client that is shown what its team sees and simulates nothing, without I/O.
///
/// Each view is an [`Event::Tick`], at which the [observation](Self::observation) is of that tick.
/// The first of each connection is an [`Event::Loaded`]. If the server has restarted, the units
/// have other ids from then on.
pub struct Thin {
    pub(crate) state: ClientState,
    acker: ViewAcker,
    game: Option<Game>,
    settings: ThinSettings,
    /// This connection's scene, until a view fills it.
    scene: Option<ObservationBuilder>,
    observed: Option<ObservationBuilder>,
    /// Whether the observation's ids are those of a server that has since restarted.
    is_stale: bool,
    /// The views that it has yet to apply.
    waiting: VecDeque<Box<View>>,
    /// The number of the last view that it has applied on this connection.
    seen: u32,
    /// The tick at which the match waits for this seat.
    awaited: Option<Tick>,
    /// The last tick from which it has asked for a step.
    asked: Option<Tick>,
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
            state: ClientState::new(hello, settings.team, settings.ready),
            acker: ViewAcker::default(),
            game: game.cloned(),
            settings: settings.clone(),
            scene: None,
            observed: None,
            is_stale: false,
            waiting: VecDeque::new(),
            seen: 0,
            awaited: None,
            asked: None,
            bot: None,
            thought: None,
        })
    }

    /// What it sees, from its first view on.
    pub fn observation(&self) -> Option<&Observation> {
        self.observed.as_ref().map(|observed| &observed.observation)
    }

    /// The hash of the observation's tick, unless the match keeps it from its players.
    pub fn hash(&self) -> Option<StateHash> {
        self.observed.as_ref()?.hash
    }

    /// How the players stood when the server last said so.
    pub fn pulse(&self) -> Option<&Pulse> {
        self.acker.pulse.as_ref()
    }

    /// Changes what it is shown, on this connection and all later ones.
    pub fn look(&mut self, look: Look) {
        self.settings.look = look;
        self.state.send(ClientMessage::Look(look));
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
        self.submit(bytes.len(), |sequence| ClientMessage::Order {
            sequence,
            bytes,
        })
    }

    /// Gives an order by its name, the ids of its units, and its fields as in a scenario, and returns
    /// its sequence number. Only the server checks their form.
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
        self.submit(frame.len(), command)
    }

    fn submit(
        &mut self,
        bytes: usize,
        order: impl FnOnce(u32) -> ClientMessage,
    ) -> Result<u32, OrderError> {
        self.state.require_seat()?;
        if self.is_stale {
            return Err(refused("the server has restarted; wait for the next view"));
        }
        self.state.submit(bytes, order)
    }

    /// The acknowledgement of its views and receipts.
    fn progress(&self) -> ClientMessage {
        ClientMessage::Seen {
            view: self.seen,
            answered: self.state.orders.answered(),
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
        self.state.send(ClientMessage::Step(tick));
        true
    }
}

impl Logic for Thin {
    /// Views that it has not applied are dropped, since the next one is complete.
    fn handle_connected(&mut self, _now: Instant) {
        self.state.connect(None);
        self.waiting.clear();
        self.scene = None;
        self.seen = 0;
        self.awaited = None;
    }

    fn handle_message(&mut self, _now: Instant, message: ServerMessage) -> Result<(), ClientError> {
        self.on_message(message)
    }

    fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        if self.state.events.is_empty() {
            self.work(now)?;
        }
        let seen = self.progress();
        self.acker.answer_if_due(&mut self.state, now, seen);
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

    fn leave(&mut self) {
        self.state.send(self.progress());
        self.state.leave();
    }
}
