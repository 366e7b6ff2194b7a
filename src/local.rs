//! A single-player match in this process: the server's logic, as the source of a session.
//!
//! The server's clock is a virtual one, which moves on to the next turn when a frame wants that.

mod opening;
mod saving;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Weak;
use std::time::Instant;
use std::{io, thread};

use phalanx_client::{ClientError, Replica, Source, SourceEvent};
use phalanx_lockstep::{ClientId, Command, Match, MatchError, Output};
use phalanx_protocol::{ClientMessage, Lane, Phase, Request};
use phalanx_replay::{FileError, ReplayError};
use phalanx_sim::schema::Dropped;
use phalanx_sim::setup::SetupError;
use phalanx_sim::{PlayerId, Tick};

use crate::saved::LoadError;
pub use opening::LocalSettings;
pub use saving::Saving;

const CLIENT: ClientId = ClientId(0);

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
    hosted: Match,
    /// The player's replica, until a session takes it.
    replica: Option<Replica>,
    player: PlayerId,
    /// The server's virtual time.
    clock: Instant,
    /// The real time of the last poll.
    polled: Option<Instant>,
    speed: f64,
    /// What the server has sent, and the session has yet to receive.
    outbox: VecDeque<SourceEvent>,
    /// A player who has resigned, until a turn has told the simulation.
    resigning: Option<PlayerId>,
    /// A token that the thread of a save keeps alive.
    saving: Weak<()>,
    dropped: Vec<Dropped>,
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

    /// Carries out the server's outputs, and simulates a turn that it has sealed.
    ///
    /// Nothing is stored, since a save is made of the world. So the only jobs are the first
    /// snapshot of a loaded game and the repair of a desync, for which play has to wait anyway.
    fn run_server(&mut self) {
        use phalanx_lockstep::Event::{Desync, Forfeited, Tick};
        loop {
            match self.hosted.poll_output() {
                Some(Output::Send { message, .. }) if message.lane() != Lane::Datagram => {
                    self.outbox.push_back(SourceEvent::Message(message));
                }
                Some(Output::Close(_)) => self.outbox.push_back(SourceEvent::Disconnected),
                Some(Output::Job(job)) => self.hosted.handle_done(self.clock, job.run()),
                Some(Output::Event(Forfeited(player))) => self.resigning = Some(player),
                Some(Output::Event(Tick(_))) => self.resigning = None,
                Some(Output::Event(Desync(report))) => {
                    tracing::warn!(?report, "the game is not deterministic");
                }
                Some(_) => {}
                None if self.hosted.simulate() => {}
                None => return,
            }
        }
    }

    fn advance_clock(&mut self, to: Instant) {
        self.clock = self.clock.max(to);
        self.hosted.handle_timeout(self.clock);
        self.run_server();
    }
}

impl Source for LocalMatch {
    fn take_replica(&mut self) -> Replica {
        self.replica.take().expect("a source serves one session")
    }

    fn receive(&mut self, now: Instant, _: bool) -> Result<Option<SourceEvent>, ClientError> {
        // While the match stands, real time passes, in which seats are announced and chat is throttled.
        let elapsed = now.saturating_duration_since(self.polled.replace(now).unwrap_or(now));
        if self.hosted.phase() != Phase::Running && !elapsed.is_zero() {
            self.advance_clock(self.clock + elapsed);
        }
        Ok(self.outbox.pop_front())
    }

    /// A pause is the operator's, which has no budget. What that cannot do, the server denies.
    fn send(&mut self, message: ClientMessage) -> Result<(), ClientError> {
        let command = match message {
            ClientMessage::Request(Request::Pause) => Some(Command::Pause),
            ClientMessage::Request(Request::Resume) => Some(Command::Resume),
            // The player keeps the seat, since a match can be saved after its end.
            ClientMessage::Leave => return Ok(()),
            _ => None,
        };
        if command.is_none_or(|command| self.hosted.handle_command(self.clock, command).is_err()) {
            self.hosted.handle_message(self.clock, CLIENT, message);
        }
        self.run_server();
        Ok(())
    }

    /// A session that is dropped by the game's panic must not run the half-stepped server again.
    fn can_send(&self) -> bool {
        !thread::panicking()
    }

    fn speed(&self) -> Option<f64> {
        Some(self.speed)
    }

    fn demand_turn(&mut self, tick: Tick) -> bool {
        if !self.outbox.is_empty() {
            return true;
        }
        let is_due = self.hosted.phase() == Phase::Running && self.hosted.world().tick() == tick;
        let Some(due) = self.hosted.poll_timeout().filter(|_| is_due) else {
            return false;
        };
        self.advance_clock(due);
        true
    }

    fn server_time(&self, _now: Instant) -> Instant {
        self.clock
    }
}

/// Why a [`LocalMatch`] cannot be opened or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LocalError {
    /// No world can be made of the setup.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The settings name a seat or a bot that there is not, or the world is too large.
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
