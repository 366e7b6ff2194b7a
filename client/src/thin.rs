//! The logic of a thin client: stores what the server says, and works it off one view at a time.

mod observation;

use std::collections::VecDeque;
use std::time::Instant;

use phalanx_protocol::{
    ClientMessage, Hello, Json, Look, Mode, Name, Pulse, Refusal, Secret, ServerMessage, Token,
    View, Welcome,
};
use phalanx_sim::view::{Observation, ThinBot};
use phalanx_sim::{Game, OrderError, PlayerId, StateHash, Tick};

use crate::state::{ClientState, refused};
use crate::view_acker::ViewAcker;
use crate::{ClientError, Event, Logic};
use observation::ObservationBuilder;

/// With so many views waiting for the owner, the server's messages wait too.
const BACKLOG: usize = 4;

/// What a thin client does besides following the match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ThinSettings {
    /// The name of one of the game's thin bots, which then gives this seat's orders.
    pub bot: Option<String>,
    /// The name that others see.
    pub name: Name,
    /// The team to ask for in the lobby.
    pub team: Option<u16>,
    /// Whether it says that it is ready by itself, once it has the scene. By default it does.
    pub ready: bool,
    /// What it is shown at first. By default the whole map.
    pub look: Look,
    /// Whether it asks for each [step](Thin::ask_step) by itself, when it next advances after
    /// giving out the view. By default it does.
    pub auto_step: bool,
}

impl Default for ThinSettings {
    fn default() -> Self {
        Self {
            bot: None,
            name: Name::default(),
            team: None,
            ready: true,
            look: Look::default(),
            auto_step: true,
        }
    }
}

impl ThinSettings {
    /// Checks the settings, so that a mistake shows before a seat is taken.
    ///
    /// # Errors
    ///
    /// If it names a bot, and there is no `game` with such a thin bot.
    pub fn check(&self, game: Option<&Game>) -> Result<(), ClientError> {
        self.make_bot(game, PlayerId(0)).map(drop)
    }

    fn make_bot(
        &self,
        game: Option<&Game>,
        player: PlayerId,
    ) -> Result<Option<Box<dyn ThinBot>>, ClientError> {
        let make = |name: &String| {
            let bot = game.and_then(|game| game.thin_bot(name, player));
            bot.ok_or_else(|| ClientError::no_thin_bot(game, name))
        };
        self.bot.as_ref().map(make).transpose()
    }
}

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
    /// With a `game`, the match must be played by its rules, or have been until an upgrade of the
    /// server. Without one, any server will do, but the client has no bot and gives only
    /// [commands](Self::command).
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
        if let Some(game) = game {
            hello = hello.with_game(game);
        }
        hello.name = settings.name.clone();
        hello.ground = true;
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
        let game = game.ok_or_else(|| refused("this client has no game"))?;
        game.check_order(&bytes)?;
        let length = bytes.len();
        self.submit(length, |sequence| ClientMessage::Order { sequence, bytes })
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

    fn on_welcome(&mut self, welcome: Welcome) -> Result<(), ClientError> {
        let next_sequence = welcome.next_sequence;
        let last = self.state.welcome.as_ref();
        let restarted = last.is_some_and(|last| last.epoch != welcome.epoch);
        self.state.on_welcome(welcome)?;
        self.acker.on_welcome();
        let mut receipts = self.state.orders.reconcile(next_sequence);
        if restarted {
            // The ids in its orders, its observation and its bot's memory mean other units now.
            receipts.extend(self.state.orders.withdraw(next_sequence, &Refusal::Lost));
            self.is_stale = self.observed.is_some();
            self.bot = None;
            self.thought = None;
            self.asked = None;
        }
        self.state.emit_receipts(receipts);
        if let Some(player) = self.state.player().filter(|_| self.bot.is_none()) {
            self.bot = self.settings.make_bot(self.game.as_ref(), player)?;
        }
        if self.settings.look != Look::default() {
            self.state.send(ClientMessage::Look(self.settings.look));
        }
        self.state.resend();
        Ok(())
    }

    fn send_ready(&mut self) {
        if self.scene.is_some() {
            self.state.send_ready();
        }
    }

    fn work(&mut self, now: Instant) -> Result<(), ClientError> {
        if self.settings.auto_step {
            self.ask_step();
        }
        let tick = self.observation().map_or(Tick(0), |seen| seen.tick);
        let receipts = self.state.orders.take_due(tick);
        if self.state.emit_receipts(receipts) {
            return Ok(());
        }
        match self.waiting.pop_front() {
            Some(view) => self.apply_view(now, *view),
            None => {
                let last = self.hash().filter(|_| self.seen > 0);
                let last = last.map(|hash| (tick, hash));
                self.acker.finish(&mut self.state, last)
            }
        }
    }

    fn apply_view(&mut self, now: Instant, view: View) -> Result<(), ClientError> {
        let number = view.number;
        let tick = view.tick;
        let awaits_step = view.awaits_step;
        let scene = self.scene.take();
        let is_first = scene.is_some();
        let follows = match self.observation().filter(|_| !is_first) {
            Some(seen) => tick >= seen.tick,
            None => view.complete,
        };
        if !follows || Some(number) != self.seen.checked_add(1) {
            return Err(ClientError::violation("a view does not follow the last"));
        }
        // A view that fails half way leaves no observation, rather than a wrong one.
        if let Some(mut observed) = scene.or(self.observed.take()) {
            observed.apply(view, &self.state.seats)?;
            self.observed = Some(observed);
        }
        self.seen = number;
        self.is_stale = false;
        self.acker.answer(&mut self.state, now, number);
        self.state.events.push_back(match is_first {
            true => Event::Loaded(tick),
            false => Event::Tick(tick),
        });
        self.think(tick);
        self.awaited = awaits_step.then_some(tick);
        if self.asked == Some(tick) {
            // The connection that carried the request was lost.
            self.ask_step();
        }
        Ok(())
    }

    /// Runs the bot once for each tick. A tick may be shown again, but a bot that answered twice
    /// would not play the same match twice.
    fn think(&mut self, tick: Tick) {
        let (Some(bot), Some(game), Some(observed)) = (&mut self.bot, &self.game, &self.observed)
        else {
            return;
        };
        if self.thought.replace(tick) == Some(tick) || !self.acker.needs_server(&self.state) {
            return;
        }
        let mut orders = Vec::new();
        bot.think(game, &observed.observation, &mut orders);
        for bytes in orders {
            if let Err(error) = self.order(bytes) {
                tracing::warn!(tick = tick.0, %error, "the bot's order was not sent");
            }
        }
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
        if self.acker.is_after_end(&message) || !self.state.accepts(&message)? {
            return Ok(());
        }
        let has_scene = self.scene.is_some() || self.seen > 0;
        match message {
            ServerMessage::Welcome(welcome) => self.on_welcome(welcome)?,
            ServerMessage::Seats(seats) => {
                if self.state.on_seats(seats)? {
                    self.send_ready();
                }
            }
            ServerMessage::Scene(scene) if !has_scene => {
                self.scene = Some(ObservationBuilder::new(&scene, self.state.player())?);
                self.send_ready();
            }
            ServerMessage::View(view) if has_scene => self.waiting.push_back(view),
            ServerMessage::Receipts(receipts) => self.state.orders.on_receipts(receipts),
            other => self.acker.on_message(&mut self.state, other)?,
        }
        Ok(())
    }

    fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        if self.state.events.is_empty() {
            self.work(now)?;
        }
        self.acker.answer_if_due(&mut self.state, now, self.seen);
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
        self.state.send_seen(self.seen);
        self.state.leave();
    }
}
