//! The logic of a replica: what it is made of, and what its owner and its driver can ask of it.
//!
//! [`inbox`] stores what the server says, and [`simulation`] works it off one step at a time.

mod inbox;
mod round;
mod simulation;

use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use inherent::inherent;
use phalanx_protocol::{
    ClientMessage, End, Forfeit, Held, Hello, Name, PackedSetup, Phase, Report, Request, SeatView,
    Secret, ServerMessage, Token,
};
use phalanx_sim::{Bot, Game, OrderError, PlayerId, Runtime, Tick, World};

use crate::state::{ClientState, HEARTBEAT_EVERY};
use crate::{ClientError, Event, Logic};
use round::{Chunks, Round};

/// Progress is reported this often, which spares both ends most of their packets.
const REPORT_EVERY: Duration = Duration::from_millis(100);

/// What a replica does besides following the match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReplicaSettings {
    /// The name of one of the game's bots, which then gives this seat's orders.
    pub bot: Option<String>,
    /// A drill for desyncs: move one unit by the smallest step just before hashing this tick, once.
    pub corrupt: Option<Tick>,
    /// The name that others see.
    pub name: Name,
    /// The team to ask for in the lobby.
    pub team: Option<u16>,
    /// Whether it says that it is ready by itself, once it has loaded. By default it does.
    pub ready: bool,
    /// Whether it asks for each step of a stepped match by itself, once its bot has thought. By
    /// default it does. Turn it off to give orders of your own, and [ask](Replica::ask_step).
    pub auto_step: bool,
}

impl Default for ReplicaSettings {
    fn default() -> Self {
        Self {
            bot: None,
            corrupt: None,
            name: Name::default(),
            team: None,
            ready: true,
            auto_step: true,
        }
    }
}

impl ReplicaSettings {
    /// Checks the settings, so that a mistake shows before a seat is taken.
    ///
    /// # Errors
    ///
    /// If `game` has no such bot, and no match's scripts can bring it one.
    pub fn check(&self, game: &Game) -> Result<(), ClientError> {
        if game.takes_scripts() && !game.is_scripted() {
            return Ok(());
        }
        self.make_bot(game, PlayerId(0)).map(drop)
    }

    fn make_bot(&self, game: &Game, player: PlayerId) -> Result<Option<Box<dyn Bot>>, ClientError> {
        let make = |name: &String| {
            game.bot(name, player)
                .ok_or_else(|| ClientError::unknown_bot(game, name))
        };
        self.bot.as_ref().map(make).transpose()
    }
}

/// One client's copy of a match, without I/O. It outlasts its connections.
///
/// It is driven through [`Logic`], whose methods it also has without that trait in scope.
pub struct Replica {
    game: Game,
    runtime: Runtime,
    settings: ReplicaSettings,
    pub(crate) state: ClientState,
    /// The latest setup with its id, until a world is made of it. Unpacking waits, since it takes time.
    packed_setup: Option<(u64, PackedSetup)>,
    local: Option<LocalWorld>,
    /// The world that the next transfer stands for, if its source has built that.
    provided: Option<Arc<World>>,
    round: Option<Round>,
    chunks: Chunks,
    /// The round whose wrong state the server has asked for, and the most bytes that it takes.
    upload: Option<(u32, u32)>,
    bot: Option<Box<dyn Bot>>,
    /// In a stepped match, the tick at which it last asked for a step.
    asked: Option<Tick>,
    /// The tick beyond which it doesn't simulate for now.
    horizon: Option<Tick>,
    desyncs: u32,
    /// When it last reported, and what, without the hashes.
    reported: Option<(Instant, Report)>,
}

/// The world, and where it came from.
struct LocalWorld {
    /// It is shared only with a source that [keeps it](crate::Source::on_step) between steps.
    world: Arc<World>,
    /// The id of its setup.
    setup: u64,
    /// The start of the server that last confirmed it.
    epoch: u64,
    sync: SyncState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SyncState {
    InSync,
    /// The world's hash is not the server's, which may not know that yet.
    Mismatch,
    /// The server knows, and will send a snapshot.
    DesyncConfirmed,
}

impl Replica {
    /// A replica that is not connected yet. `login` must be drawn at random for it.
    ///
    /// # Errors
    ///
    /// If `game` has no such bot.
    pub fn new(
        game: &Game,
        runtime: &Runtime,
        token: Token,
        login: Secret,
        settings: &ReplicaSettings,
    ) -> Result<Self, ClientError> {
        settings.check(game)?;
        let mut hello = Hello::replica(game, token, login);
        hello.name = settings.name.clone();
        Ok(Self {
            game: game.host(),
            runtime: runtime.clone().following(),
            settings: settings.clone(),
            state: ClientState::new(hello, settings.team, settings.ready),
            packed_setup: None,
            local: None,
            provided: None,
            round: None,
            chunks: Chunks::default(),
            upload: None,
            bot: None,
            asked: None,
            horizon: None,
            desyncs: 0,
            reported: None,
        })
    }

    /// Gives an order, made by [`Game::order`], and returns its sequence number.
    ///
    /// It applies once at most, whatever becomes of the connection. A [receipt](crate::Event::receipts)
    /// with its number says at which tick that was, or why it did nothing.
    ///
    /// # Errors
    ///
    /// If it is malformed, too many orders are unanswered, there is no seat, or the match is over.
    pub fn order(&mut self, bytes: Vec<u8>) -> Result<u32, OrderError> {
        self.state.require_seat()?;
        let game = self.world().map_or(&self.game, World::game);
        game.check_order(&bytes)?;
        let length = bytes.len();
        let order = |sequence| ClientMessage::Order { sequence, bytes };
        self.state.submit(length, order)
    }

    /// The replica's world, once it has been [loaded](crate::Event::Loaded).
    pub fn world(&self) -> Option<&World> {
        self.local.as_ref().map(|local| &*local.world)
    }

    /// For a source in this process: the next transfer loads this world, and needs no bytes.
    pub fn provide_world(&mut self, world: Arc<World>) {
        self.provided = Some(world);
    }

    pub(crate) fn shared_world(&self) -> Option<&Arc<World>> {
        self.local.as_ref().map(|local| &local.world)
    }

    /// How often it has been out of sync.
    pub fn desyncs(&self) -> u32 {
        self.desyncs
    }

    /// The ticks of one step, if the match is a stepped one.
    pub fn step_length(&self) -> Option<NonZero<u32>> {
        NonZero::new(self.state.welcome.as_ref()?.step?)
    }

    /// Whether a stepped match may be waiting for this seat to [ask](Self::ask_step).
    ///
    /// That includes a tick that was just loaded, since a match also waits at its first one.
    pub fn awaits_step(&self) -> bool {
        let round = self.round.as_ref().filter(|round| round.is_playing);
        let (Some(length), Some(world), Some(round)) = (self.step_length(), self.world(), round)
        else {
            return false;
        };
        let tick = world.tick();
        (tick.0.is_multiple_of(length.get()) || tick == round.transfer.tick)
            && self.asked != Some(tick)
            && self.state.end.is_none()
            && self.state.own_seat().is_some_and(|seat| !seat.forfeited)
    }

    /// Asks for the step from the world's tick, and says whether one was [awaited](Self::awaits_step).
    ///
    /// The orders that were given before it enter that step. It is repeated if a connection loses it.
    pub fn ask_step(&mut self) -> bool {
        let Some(tick) = self.world().map(World::tick).filter(|_| self.awaits_step()) else {
            return false;
        };
        self.asked = Some(tick);
        // The server would otherwise keep hundreds of ticks for a report that goes by the clock.
        if let Some(round) = &mut self.round {
            round.report_at_once();
        }
        self.state.send(ClientMessage::Step(tick));
        true
    }

    /// Lets [`advance`](Self::advance) simulate up to this tick and no further.
    pub(crate) fn hold_at(&mut self, horizon: Tick) {
        self.horizon = Some(horizon);
    }

    /// The tick that the world can reach with the turns at hand.
    pub(crate) fn reachable_tick(&self) -> Option<Tick> {
        let local = self.local.as_ref()?;
        let round = self.round.as_ref().filter(|_| self.can_step());
        Some(round.map_or(local.world.tick(), Round::received))
    }

    /// Whether the next turn is at hand, and only the horizon keeps it from being simulated.
    pub(crate) fn is_holding_back(&self) -> bool {
        let tick = self.world().map(World::tick);
        self.horizon.is_some() && self.horizon <= tick && tick < self.reachable_tick()
    }

    /// Whether the world is that of the present round.
    fn is_loaded(&self) -> bool {
        self.round.as_ref().is_some_and(|round| round.is_playing)
    }

    /// Whether the round's turns apply to the world.
    fn can_step(&self) -> bool {
        let is_in_sync = |local: &LocalWorld| local.sync == SyncState::InSync;
        self.is_loaded() && self.local.as_ref().is_some_and(is_in_sync)
    }

    fn report_if_due(&mut self, now: Instant) {
        let is_urgent = self.round.as_ref().is_some_and(Round::is_urgent);
        if self.state.is_welcomed()
            && (is_urgent || self.poll_timeout().is_none_or(|due| now >= due))
        {
            self.reported = Some((now, self.send_report()));
        }
    }

    /// Returns what it has reported, without the hashes.
    fn send_report(&mut self) -> Report {
        let mut report = self.round.as_mut().map(Round::report).unwrap_or_default();
        report.answered = self.state.orders.answered();
        let summary = Report {
            hashes: Vec::new(),
            ..report
        };
        self.state.send(ClientMessage::Report(report));
        summary
    }
}

#[inherent]
impl Logic for Replica {
    /// Starts over on a new connection. Pass on nothing from an older one after this.
    ///
    /// Turns that it has not simulated are dropped, since a restarted server may have lost them.
    pub fn handle_connected(&mut self, _now: Instant) {
        self.handle_disconnected();
        self.round = None;
        self.chunks = Chunks::default();
        let is_usable = |local: &&LocalWorld| local.sync != SyncState::DesyncConfirmed;
        let held = self.local.as_ref().filter(is_usable).map(|local| Held {
            setup: local.setup,
            tick: local.world.tick(),
            hash: local.world.hash(),
            epoch: local.epoch,
        });
        self.state.connect(held);
    }

    pub fn handle_disconnected(&mut self) {
        self.upload = None;
        self.reported = None;
        self.state.disconnect();
    }

    pub fn handle_message(
        &mut self,
        _now: Instant,
        message: ServerMessage,
    ) -> Result<(), ClientError> {
        self.on_message(message)
    }

    /// Does the next piece of work, as [`Logic::advance`] says. On [`Event::Tick`] and
    /// [`Event::Loaded`] the world is at that tick.
    pub fn advance(&mut self, now: Instant) -> Result<Option<Event>, ClientError> {
        if self.state.events.is_empty() {
            self.work()?;
        }
        self.report_if_due(now);
        Ok(self.state.events.pop_front())
    }

    pub fn poll_timeout(&self) -> Option<Instant> {
        let (last, report) = self.reported.as_ref()?;
        let round = self.round.as_ref();
        let has_news = report.answered != self.state.orders.answered()
            || round.is_some_and(|round| round.has_news(report));
        let wait = match has_news {
            true => REPORT_EVERY,
            false => HEARTBEAT_EVERY,
        };
        Some(*last + wait)
    }

    /// A replica is never full: it reports what it has, and is sent a snapshot in place of a backlog.
    pub fn is_full(&self) -> bool {
        false
    }

    pub fn needs_server(&self) -> bool {
        let has_all = |round: &Round| {
            round.end.is_some() && (round.packed_state.is_some() || self.can_step())
        };
        self.state.end.is_none() && !self.round.as_ref().is_some_and(has_all)
    }

    pub fn leave(&mut self) {
        self.send_upload();
        self.send_report();
        self.state.leave();
        self.reported = None;
    }

    pub fn poll_transmit(&mut self) -> Option<ClientMessage>;
    pub fn request(&mut self, request: Request);
    pub fn player(&self) -> Option<PlayerId>;
    pub fn seats(&self) -> &[SeatView];
    pub fn phase(&self) -> Option<Phase>;
    pub fn tick_limit(&self) -> Option<Tick>;
    pub fn end(&self) -> Option<&End>;
    pub fn forfeits(&self) -> &[Forfeit];
}
