//! A single-player match in this process, as the source of a session.
//!
//! It speaks to the session's replica as a server would, but has no world of its own: it makes each
//! turn from the replica's, when a frame wants one.

mod opening;
mod saving;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Instant;
use std::{io, mem};

use phalanx_client::{ClientError, Replica, Source, SourceEvent};
use phalanx_lockstep::MatchError;
use phalanx_protocol::{
    Chat, ClientMessage, Denial, End, EndReason, Entry, Forfeit, ForfeitCause, Phase, Receipt,
    Refusal, Request, SeatView, ServerMessage, Turn,
};
use phalanx_replay::{FileError, ReplayError};
use phalanx_sim::schema::Dropped;
use phalanx_sim::setup::SetupError;
use phalanx_sim::{PlayerId, Tick, World};

use crate::bots::Bots;
use crate::saved::LoadError;
pub use opening::LocalSettings;
pub use saving::Saving;

/// A single-player match, as the [`Source`] of a [`Session`](phalanx_client::Session).
///
/// It has no socket, folder or thread, and advances only while it is polled. It never expires, and
/// [`Request::Pause`] has no budget.
///
/// ```
/// use std::time::{Duration, Instant};
///
/// use phalanx::{Catalogue, LocalMatch, LocalSettings, Runtime, Scenario, Session, SessionSettings};
///
/// let game = phalanx::game::standard();
/// let setup = Scenario::load("duel".as_ref(), &game, &Catalogue::standard())?.setup;
/// let mut settings = LocalSettings::default();
/// settings.bot = Some("rush".to_owned());
/// let local = LocalMatch::start(&game, &Runtime::default(), setup, &settings)?;
///
/// let mut session = Session::new(local, &SessionSettings::default());
/// let now = Instant::now();
/// session.poll(now)?;
/// session.poll(now + Duration::from_millis(50))?;
/// let frame = session.frame().expect("a local match has its world from the first poll on");
/// assert_eq!((frame.world().tick().0, frame.alpha()), (2, 0.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LocalMatch {
    /// The player's replica, until a session takes it.
    replica: Option<Replica>,
    stage: Stage,
    phase: Phase,
    tick_limit: Tick,
    speed: f64,
    player: PlayerId,
    seats: Vec<SeatView>,
    bots: Bots,
    /// The player's orders that wait for a turn.
    waiting: Vec<Entry>,
    /// Whether the player has resigned, and no turn has told the simulation yet.
    is_resigning: bool,
    forfeits: Vec<Forfeit>,
    /// What the session has yet to receive.
    outbox: VecDeque<ServerMessage>,
    /// A token that the thread of a save keeps alive.
    saving: Weak<()>,
    dropped: Vec<Dropped>,
}

enum Stage {
    /// The replica's world stands between two steps.
    Between(Arc<World>),
    /// The replica is to take this turn. It stays so if the rules panic.
    Stepping(Arc<Turn>),
}

impl LocalMatch {
    /// The highest speed.
    pub const MOST_SPEED: f64 = 1000.0;

    /// How fast it plays, with 1 as real time.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Sets the speed, between 0 and [`MOST_SPEED`](Self::MOST_SPEED). It changes no hash.
    ///
    /// It plays slower than this where a poll's work is used up.
    pub fn set_speed(&mut self, speed: f64) {
        if !speed.is_nan() {
            self.speed = speed.clamp(0.0, Self::MOST_SPEED);
        }
    }

    fn world(&self) -> Option<&World> {
        match &self.stage {
            Stage::Between(world) => Some(world),
            Stage::Stepping(_) => None,
        }
    }

    fn own_seat(&self) -> &SeatView {
        &self.seats[usize::from(self.player.0)]
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.outbox.push_back(ServerMessage::Phase(phase));
    }

    /// Gives the next turn, or else the end.
    fn advance(&mut self) {
        let Stage::Between(world) = &self.stage else {
            return;
        };
        let world = world.clone();
        let end = End::at(&world, EndReason::TickLimit);
        if end.verdict().is_some() || world.tick() >= self.tick_limit {
            self.waiting.clear();
            self.enter(Phase::Over);
            let forfeits = ServerMessage::Forfeits(self.forfeits.clone());
            return self.outbox.extend([forfeits, ServerMessage::End(end)]);
        }
        let mut entries = self.bots.think(&world);
        if mem::take(&mut self.is_resigning) {
            entries.push(self.forfeit(&world));
        }
        entries.append(&mut self.waiting);
        let turn = Arc::new(Turn::after(&world, entries));
        self.outbox.push_back(ServerMessage::Turn(turn.clone()));
        self.stage = Stage::Stepping(turn);
    }

    fn forfeit(&mut self, world: &World) -> Entry {
        let player = self.player;
        // Whoever resigns after losing has lost by play.
        let cause = (!world.is_out(player)).then_some(ForfeitCause::Resigned);
        self.forfeits
            .extend(cause.map(|cause| Forfeit { player, cause }));
        self.seats[usize::from(player.0)].forfeited = true;
        let seats = vec![self.own_seat().clone()];
        self.outbox.push_back(ServerMessage::Seats(seats));
        for entry in mem::take(&mut self.waiting) {
            if let Entry::Order { sequence, .. } = entry {
                self.refuse(sequence, Refusal::Forfeited);
            }
        }
        Entry::Forfeit { player }
    }

    fn refuse(&mut self, sequence: u32, reason: Refusal) {
        let receipts = vec![Receipt::refused(sequence, reason)];
        self.outbox.push_back(ServerMessage::Receipts(receipts));
    }

    fn on_order(&mut self, sequence: u32, bytes: Vec<u8>) {
        if self.phase == Phase::Over {
            self.refuse(sequence, Refusal::MatchOver);
        } else if self.own_seat().forfeited {
            self.refuse(sequence, Refusal::Forfeited);
        } else {
            self.waiting.push(Entry::Order {
                player: self.player,
                sequence,
                bytes,
            });
        }
    }

    fn grant(&mut self, request: Request) -> Result<(), Denial> {
        match request {
            Request::Chat(audience, line) => {
                let chat = Chat {
                    tick: self.world().map_or(Tick(0), World::tick),
                    player: Some(self.player),
                    name: self.own_seat().name.clone(),
                    audience,
                    line,
                };
                self.outbox.push_back(ServerMessage::Chat(chat));
            }
            Request::Ready(true) => {}
            _ if self.phase == Phase::Over => return Err(Denial::NotNow),
            Request::Pause => self.enter(Phase::Paused(None)),
            Request::Resume => self.enter(Phase::Running),
            _ if self.own_seat().forfeited => return Err(Denial::NotAPlayer),
            Request::Resign => self.is_resigning = true,
            _ => return Err(Denial::NotNow),
        }
        Ok(())
    }

    /// A resignation takes one tick in spite of a pause, since only the game can say whether it decides the match.
    fn must_advance_in_pause(&self) -> bool {
        let is_due = |world: &World| self.is_resigning || world.verdict().is_some();
        self.phase == Phase::Paused(None) && self.world().is_some_and(is_due)
    }
}

impl Source for LocalMatch {
    fn take_replica(&mut self) -> Replica {
        self.replica.take().expect("a source serves one session")
    }

    fn receive(&mut self, _: Instant, _: bool) -> Result<Option<SourceEvent>, ClientError> {
        if self.must_advance_in_pause() {
            self.advance();
        }
        Ok(self.outbox.pop_front().map(SourceEvent::Message))
    }

    fn send(&mut self, message: ClientMessage) -> Result<(), ClientError> {
        match message {
            ClientMessage::Order { sequence, bytes } => self.on_order(sequence, bytes),
            ClientMessage::Request(request) => {
                let denial = self.grant(request).err();
                self.outbox.extend(denial.map(ServerMessage::Denied));
            }
            // The rest is about a connection.
            _ => {}
        }
        Ok(())
    }

    fn speed(&self) -> Option<f64> {
        Some(self.speed)
    }

    fn demand_turn(&mut self) -> bool {
        if self.outbox.is_empty() && self.phase == Phase::Running {
            self.advance();
        }
        !self.outbox.is_empty()
    }

    fn on_step(&mut self, world: &Arc<World>) {
        let Stage::Stepping(turn) = mem::replace(&mut self.stage, Stage::Between(world.clone()))
        else {
            return;
        };
        let own = turn.receipts(world).filter(|it| it.0 == self.player);
        let receipts = Vec::from_iter(own.map(|(_, receipt)| receipt));
        if !receipts.is_empty() {
            self.outbox.push_back(ServerMessage::Receipts(receipts));
        }
    }
}

/// Why a [`LocalMatch`] cannot be opened or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LocalError {
    /// No world can be made of the setup.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The settings name a seat or a bot that there is not.
    #[error(transparent)]
    Match(#[from] MatchError),
    /// The player's own seat cannot be played.
    #[error("seat {0} cannot be played: the match lacks it, a bot has it, or its player is out")]
    Seat(PlayerId),
    /// The replica cannot follow the match.
    #[error(transparent)]
    Client(#[from] ClientError),
    /// The saved game cannot be read, is damaged, or cannot be migrated.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Load {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: ReplayError,
    },
    /// The saved game is decided, or its rules panic. The text says which.
    #[error("{0}")]
    Unplayable(String),
    /// The last save has not been written yet.
    #[error("the last save is still being written")]
    StillSaving,
    /// The world is between two ticks, as it stays when the rules have panicked.
    #[error("the match cannot be saved in the middle of a tick")]
    Stepping,
    /// The save may not be on the disk. The file is the old one or the new one, whole.
    #[error("cannot save to {}: {cause}", path.display())]
    #[non_exhaustive]
    Save {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
}

impl From<LoadError> for LocalError {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::File(
                FileError::Unusable { path, cause } | FileError::Wrong { path, cause },
            ) => Self::Load { path, cause },
            other => Self::Unplayable(other.to_string()),
        }
    }
}
