//! The logic of a replica: what it is made of, and what its owner and its driver can ask of it.
//!
//! [`inbox`] files what the server says, and [`simulation`] works it off one step at a time.

mod inbox;
mod round;
mod settings;
mod simulation;
mod stepping;

use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::{
    ClientMessage, End, Forfeit, Held, Hello, PackedSetup, Phase, Refusal, Report, Request,
    SeatView, Secret, Token,
};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Bot, Game, OrderError, PlayerId, Runtime, Tick, World};

pub use settings::ReplicaSettings;

use crate::ClientError;
use crate::guest::{Guest, HEARTBEAT_EVERY, refused};
use crate::ledger::Ledger;
use round::{Chunks, Round};

/// News is gathered for so long, which spares both ends most of their packets.
const REPORT_EVERY: Duration = Duration::from_millis(100);

/// One client's copy of a match, without I/O. It outlasts its connections.
///
/// Hand over all the messages that have arrived, call [`advance`](Self::advance), and send all that
/// [`poll_transmit`](Self::poll_transmit) gives.
pub struct Replica {
    game: Game,
    runtime: Runtime,
    settings: ReplicaSettings,
    guest: Guest,
    /// The latest, with its id.
    setup: Option<(u64, KnownSetup)>,
    copy: Option<Local>,
    round: Option<Round>,
    chunks: Chunks,
    /// The round whose wrong state the server has asked for, and the most bytes that it takes.
    upload: Option<(u32, u32)>,
    ledger: Ledger,
    bot: Option<Box<dyn Bot>>,
    /// In a stepped match, the tick at which it last asked for a step.
    asked: Option<Tick>,
    /// The tick beyond which it doesn't simulate for now.
    horizon: Option<Tick>,
    desyncs: u32,
    reported: Option<(Instant, Report)>,
}

enum KnownSetup {
    Packed(PackedSetup),
    Unpacked(Arc<Setup>),
}

/// The world, and where it came from.
struct Local {
    world: World,
    setup: u64,
    epoch: u64,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Trusted,
    /// Its hash is not the server's, which may not know that yet.
    Wrong,
    /// The server knows.
    Condemned,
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
            game: game.clone(),
            runtime: runtime.clone(),
            settings: settings.clone(),
            guest: Guest::new(hello, settings.team, settings.ready),
            setup: None,
            copy: None,
            round: None,
            chunks: Chunks::default(),
            upload: None,
            ledger: Ledger::default(),
            bot: None,
            asked: None,
            horizon: None,
            desyncs: 0,
            reported: None,
        })
    }

    /// Starts over on a new connection. Pass on nothing from an older one after this.
    ///
    /// Turns that it has not simulated are dropped, since a restarted server may have lost them.
    pub fn handle_connected(&mut self, _now: Instant) {
        self.handle_disconnected();
        self.round = None;
        self.chunks = Chunks::default();
        let usable = |copy: &&Local| copy.standing != Standing::Condemned;
        let held = self.copy.as_ref().filter(usable).map(|copy| Held {
            setup: copy.setup,
            tick: copy.world.tick(),
            hash: copy.world.hash(),
            epoch: copy.epoch,
        });
        self.guest.connect(held);
    }

    /// Notes that the connection is gone. It still simulates what it has, and keeps its orders.
    pub fn handle_disconnected(&mut self) {
        self.upload = None;
        self.reported = None;
        self.guest.disconnect();
    }

    /// Whether a lost connection is worth making again: not once it has all up to the end.
    pub fn needs_server(&self) -> bool {
        let is_trusted = |copy: &Local| copy.standing == Standing::Trusted;
        let has_all = |round: &Round| {
            round.end.is_some()
                && (round.cargo.is_some()
                    || (round.is_playing && self.copy.as_ref().is_some_and(is_trusted)))
        };
        self.guest.end.is_none() && !self.round.as_ref().is_some_and(has_all)
    }

    /// When [`advance`](Self::advance) next has something to do without a new message.
    pub fn poll_timeout(&self) -> Option<Instant> {
        let (last, report) = self.reported.as_ref()?;
        let has_news = report.answered != self.ledger.answered()
            || self
                .round
                .as_ref()
                .is_some_and(|round| round.has_news(report));
        let wait = match has_news {
            true => REPORT_EVERY,
            false => HEARTBEAT_EVERY,
        };
        Some(*last + wait)
    }

    /// The next message for the server.
    pub fn poll_transmit(&mut self) -> Option<ClientMessage> {
        self.guest.outgoing.pop_front()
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
        self.guest.check_seat()?;
        self.game.check_order(&bytes)?;
        let sequence = self
            .ledger
            .add(&bytes)
            .ok_or_else(|| refused(Refusal::QueueFull))?;
        self.guest.send(ClientMessage::Order { sequence, bytes });
        Ok(sequence)
    }

    /// Asks something of the match, now or once it is connected. A [denial](crate::Event::Denied) may follow.
    ///
    /// Only readiness and a resignation are repeated if a connection loses them.
    pub fn request(&mut self, request: Request) {
        self.guest.request(request);
    }

    /// Says farewell, which after the end acknowledges it. Nothing is sent after that.
    pub fn leave(&mut self) {
        self.send_upload();
        self.send_report();
        self.guest.leave();
        self.reported = None;
    }

    /// The replica's world, once it has been [loaded](crate::Event::Loaded).
    pub fn world(&self) -> Option<&World> {
        self.copy.as_ref().map(|copy| &copy.world)
    }

    /// Its seat, once it has one. A spectator never has.
    pub fn player(&self) -> Option<PlayerId> {
        self.guest.player()
    }

    /// The seats, by player.
    pub fn seats(&self) -> &[SeatView] {
        &self.guest.seats
    }

    /// Where the match was in its life when the server last said so.
    pub fn phase(&self) -> Option<Phase> {
        self.guest.phase
    }

    /// The tick at which the match ends at the latest.
    pub fn tick_limit(&self) -> Option<Tick> {
        self.guest.tick_limit()
    }

    /// The end, once the replica has reached it and agreed with it.
    pub fn end(&self) -> Option<&End> {
        self.guest.end.as_ref()
    }

    /// Who forfeited and why, which a verdict cannot tell. It is known with the end.
    pub fn forfeits(&self) -> &[Forfeit] {
        self.guest.forfeits()
    }

    /// How often it has been out of sync.
    pub fn desyncs(&self) -> u32 {
        self.desyncs
    }

    /// Lets [`advance`](Self::advance) simulate up to this tick and no further.
    pub(crate) fn hold_at(&mut self, horizon: Tick) {
        self.horizon = Some(horizon);
    }

    /// The tick that the world can reach with the turns at hand.
    pub(crate) fn reach(&self) -> Option<Tick> {
        let copy = self.copy.as_ref()?;
        let is_usable = |round: &&Round| round.is_playing && copy.standing == Standing::Trusted;
        let round = self.round.as_ref().filter(is_usable);
        Some(round.map_or(copy.world.tick(), Round::received))
    }

    /// Whether the next turn is at hand, and only the horizon keeps it from being simulated.
    pub(crate) fn is_holding_back(&self) -> bool {
        let tick = self.world().map(World::tick);
        self.horizon.is_some() && self.horizon <= tick && tick < self.reach()
    }

    fn report_if_due(&mut self, now: Instant) {
        let is_urgent = self.round.as_ref().is_some_and(Round::is_urgent);
        if self.guest.is_welcomed()
            && (is_urgent || self.poll_timeout().is_none_or(|due| now >= due))
        {
            self.reported = Some((now, self.send_report()));
        }
    }

    /// Gives what it has reported, without the hashes.
    fn send_report(&mut self) -> Report {
        let mut report = self.round.as_mut().map(Round::report).unwrap_or_default();
        report.answered = self.ledger.answered();
        let summary = Report {
            hashes: Vec::new(),
            ..report
        };
        self.guest.send(ClientMessage::Report(report));
        summary
    }
}
