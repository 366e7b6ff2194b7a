//! The logic of a replica: what it is made of, and what its owner and its driver can ask of it.
//!
//! [`inbox`] files what the server says, and [`simulation`] works it off one step at a time.

mod event;
mod inbox;
mod round;
mod settings;
mod simulation;
mod stepping;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use phalanx_protocol::{
    ClientMessage, End, Held, Hello, PackedSetup, Phase, Refusal, Report, Request, Resume,
    SeatView, Secret, Token, Welcome,
};
use phalanx_sim::setup::Setup;
use phalanx_sim::{Bot, Game, OrderError, PlayerId, Runtime, Tick, World};

pub use event::Event;
pub use settings::ReplicaSettings;

use crate::ClientError;
use crate::ledger::Ledger;
use round::{Chunks, Round};

/// News is gathered for so long, which spares both ends most of their packets.
const REPORT_EVERY: Duration = Duration::from_millis(100);
/// Without news it reports this often, so that the server knows it is alive.
const HEARTBEAT_EVERY: Duration = Duration::from_secs(1);

/// One client's copy of a match, without I/O. It outlasts its connections.
///
/// Hand over all the messages that have arrived, call [`advance`](Self::advance), and send all that
/// [`poll_transmit`](Self::poll_transmit) gives.
pub struct Replica {
    game: Game,
    runtime: Runtime,
    token: Token,
    login: Secret,
    settings: ReplicaSettings,
    link: Link,
    /// The latest.
    welcome: Option<Welcome>,
    seats: Vec<SeatView>,
    phase: Option<Phase>,
    /// The latest, with its id.
    setup: Option<(u64, KnownSetup)>,
    copy: Option<Local>,
    round: Option<Round>,
    chunks: Chunks,
    /// The round whose wrong state the server has asked for, and the most bytes that it takes.
    upload: Option<(u32, u32)>,
    ledger: Ledger,
    bot: Option<Box<dyn Bot>>,
    /// Those that wait for a welcome.
    requests: Vec<Request>,
    has_resigned: bool,
    /// In a stepped match, the tick at which it last asked for a step.
    asked: Option<Tick>,
    /// The tick beyond which it doesn't simulate for now.
    horizon: Option<Tick>,
    desyncs: u32,
    end: Option<End>,
    reported: Option<(Instant, Report)>,
    events: VecDeque<Event>,
    outgoing: VecDeque<ClientMessage>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Down,
    Greeted,
    Welcomed,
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
        Ok(Self {
            game: game.clone(),
            runtime: runtime.clone(),
            token,
            login,
            settings: settings.clone(),
            link: Link::Down,
            welcome: None,
            seats: Vec::new(),
            phase: None,
            setup: None,
            copy: None,
            round: None,
            chunks: Chunks::default(),
            upload: None,
            ledger: Ledger::default(),
            bot: None,
            requests: settings.team.map(Request::Team).into_iter().collect(),
            has_resigned: false,
            asked: None,
            horizon: None,
            desyncs: 0,
            end: None,
            reported: None,
            events: VecDeque::new(),
            outgoing: VecDeque::new(),
        })
    }

    /// Starts over on a new connection. Pass on nothing from an older one after this.
    ///
    /// Turns that it has not simulated are dropped, since a restarted server may have lost them.
    pub fn handle_connected(&mut self, _now: Instant) {
        self.handle_disconnected();
        (self.link, self.round, self.chunks) = (Link::Greeted, None, Chunks::default());
        let usable = |copy: &&Local| copy.standing != Standing::Condemned;
        let held = self.copy.as_ref().filter(usable).map(|copy| Held {
            setup: copy.setup,
            tick: copy.world.tick(),
            hash: copy.world.hash(),
            epoch: copy.epoch,
        });
        let hello = Hello {
            name: self.settings.name.clone(),
            resume: self.welcome.as_ref().map(|welcome| Resume {
                player: welcome.player,
                tenure: welcome.tenure,
                held,
            }),
            ..Hello::replica(&self.game, self.token, self.login)
        };
        self.outgoing.push_back(ClientMessage::Hello(hello));
    }

    /// Notes that the connection is gone. It still simulates what it has, and keeps its orders.
    pub fn handle_disconnected(&mut self) {
        (self.link, self.upload, self.reported) = (Link::Down, None, None);
        self.outgoing.clear();
    }

    /// Whether a lost connection is worth making again: not once it has all up to the end.
    pub fn needs_server(&self) -> bool {
        let is_trusted = |copy: &Local| copy.standing == Standing::Trusted;
        let has_all = |round: &Round| {
            round.end.is_some()
                && (round.cargo.is_some()
                    || (round.is_playing && self.copy.as_ref().is_some_and(is_trusted)))
        };
        self.end.is_none() && !self.round.as_ref().is_some_and(has_all)
    }

    /// When [`advance`](Self::advance) next has something to do without a new message.
    pub fn poll_timeout(&self) -> Option<Instant> {
        let (last, report) = self.reported.as_ref()?;
        let has_news = report.answered != self.ledger.answered()
            || self
                .round
                .as_ref()
                .is_some_and(|round| round.has_news(report));
        Some(
            *last
                + if has_news {
                    REPORT_EVERY
                } else {
                    HEARTBEAT_EVERY
                },
        )
    }

    /// The next message for the server.
    pub fn poll_transmit(&mut self) -> Option<ClientMessage> {
        self.outgoing.pop_front()
    }

    /// Gives an order, made by [`Game::order`], and returns its sequence number.
    ///
    /// It applies once at most, whatever becomes of the connection. A [receipt](Event::receipts)
    /// with its number says at which tick that was, or why it did nothing.
    ///
    /// # Errors
    ///
    /// If it is malformed, too many orders are unanswered, there is no seat, or the match is over.
    pub fn order(&mut self, bytes: Vec<u8>) -> Result<u32, OrderError> {
        let refused = |why: &dyn ToString| OrderError::Refused(why.to_string().into());
        if self.end.is_some() {
            return Err(refused(&Refusal::MatchOver));
        }
        if self.player().is_none() {
            return Err(refused(&"this client has no seat"));
        }
        self.game.check_order(&bytes)?;
        let sequence = (self.ledger.add(&bytes)).ok_or_else(|| refused(&Refusal::QueueFull))?;
        self.send(ClientMessage::Order { sequence, bytes });
        Ok(sequence)
    }

    /// Asks something of the match, now or once it is connected. An [`Event::Denied`] may follow.
    ///
    /// Only readiness and a resignation are repeated if a connection loses them.
    pub fn request(&mut self, request: Request) {
        match request {
            Request::Ready(ready) => self.settings.ready = ready,
            Request::Resign => self.has_resigned = self.phase != Some(Phase::Lobby),
            _ if self.link != Link::Welcomed => return self.requests.push(request),
            _ => {}
        }
        self.send(ClientMessage::Request(request));
    }

    /// Says farewell, which after the end acknowledges it. Nothing is sent after that.
    pub fn leave(&mut self) {
        self.send_upload();
        self.send_report();
        self.send(ClientMessage::Leave);
        (self.link, self.reported) = (Link::Down, None);
    }

    /// The replica's world, once it has been [loaded](Event::Loaded).
    pub fn world(&self) -> Option<&World> {
        self.copy.as_ref().map(|copy| &copy.world)
    }

    /// Its seat, once it has one. A spectator never has.
    pub fn player(&self) -> Option<PlayerId> {
        self.welcome.as_ref()?.player
    }

    /// The seats, by player.
    pub fn seats(&self) -> &[SeatView] {
        &self.seats
    }

    /// Where the match was in its life when the server last said so.
    pub fn phase(&self) -> Option<Phase> {
        self.phase
    }

    /// The tick at which the match ends at the latest.
    pub fn tick_limit(&self) -> Option<Tick> {
        self.welcome.as_ref()?.tick_limit
    }

    /// The end, once the replica has reached it and agreed with it.
    pub fn end(&self) -> Option<&End> {
        self.end.as_ref()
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

    fn own_seat(&self) -> Option<&SeatView> {
        self.seats.get(usize::from(self.player()?.0))
    }

    /// Whatever must outlast a connection is sent again after the next welcome.
    fn send(&mut self, message: ClientMessage) {
        if self.link == Link::Welcomed {
            self.outgoing.push_back(message);
        }
    }

    fn report_if_due(&mut self, now: Instant) {
        let is_urgent = self.round.as_ref().is_some_and(Round::is_urgent);
        if self.link == Link::Welcomed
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
        self.send(ClientMessage::Report(report));
        summary
    }
}
