//! A single-player match in this process: the server's logic and a replica, wired together.
//!
//! The server's clock is a virtual one, which moves on to the next turn when a frame wants that.

mod error;
mod opening;
mod saving;

use std::collections::VecDeque;
use std::sync::Weak;
use std::time::Instant;

use phalanx_client::{ClientError, Event, Replica, Source};
use phalanx_lockstep::{ClientId, Command, Match, Output};
use phalanx_protocol::{Lane, Phase, Request};
use phalanx_sim::{PlayerId, Tick, World};

pub use error::LocalError;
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
/// let (mut session, now) = (Session::new(local, &SessionSettings::default()), Instant::now());
/// session.poll(now)?;
/// session.poll(now + Duration::from_millis(50))?;
/// let frame = session.frame().expect("a local match has its world from the first poll on");
/// assert_eq!((frame.world().tick().0, frame.alpha()), (2, 0.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LocalMatch {
    hosted: Match,
    replica: Replica,
    /// The time of both.
    clock: Instant,
    /// The real time of the last poll.
    polled: Option<Instant>,
    speed: f64,
    /// What happened while it was opened.
    early: VecDeque<Event>,
    /// A player who has resigned, until a turn has told the simulation.
    resigning: Option<PlayerId>,
    /// Alive while a save is being written.
    saving: Weak<()>,
}

impl LocalMatch {
    /// The fastest that it plays.
    pub const MOST_SPEED: f64 = 1000.0;

    /// How fast it plays, with 1 as real time.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Sets that, between 0 and [`MOST_SPEED`](Self::MOST_SPEED). It changes no hash.
    ///
    /// It plays slower than this where a poll's work is used up.
    pub fn set_speed(&mut self, speed: f64) {
        if !speed.is_nan() {
            self.speed = speed.clamp(0.0, Self::MOST_SPEED);
        }
    }

    /// Passes messages both ways until there are no more.
    fn exchange(&mut self) -> Result<(), ClientError> {
        loop {
            self.carry_out()?;
            if self.hosted.simulate() {
                continue;
            }
            let Some(message) = self.replica.poll_transmit() else {
                return Ok(());
            };
            self.hosted.handle_message(self.clock, CLIENT, message);
        }
    }

    /// Nothing is stored, since a save is made of the world. So the only jobs are the first
    /// snapshot of a loaded game and the repair of a desync, for which play has to wait anyway.
    fn carry_out(&mut self) -> Result<(), ClientError> {
        use phalanx_lockstep::Event::{Desync, Forfeited, Tick};
        while let Some(output) = self.hosted.poll_output() {
            match output {
                Output::Send { message, .. } if message.lane() != Lane::Datagram => {
                    self.replica.handle_message(self.clock, message)?;
                }
                Output::Close(_) => self.replica.handle_disconnected(),
                Output::Job(job) => self.hosted.handle_done(self.clock, job.run()),
                Output::Event(Forfeited(player)) => self.resigning = Some(player),
                Output::Event(Tick(_)) => self.resigning = None,
                Output::Event(Desync(report)) => {
                    tracing::warn!(?report, "the game is not deterministic");
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the next event that needs no new turn.
    fn settle(&mut self) -> Result<Option<Event>, ClientError> {
        loop {
            self.exchange()?;
            if let Some(event) = self.replica.advance(self.clock)? {
                return Ok(Some(event));
            }
            let Some(report) = self.replica.poll_transmit() else {
                return Ok(None);
            };
            self.hosted.handle_message(self.clock, CLIENT, report);
        }
    }

    /// While it stands, real time passes, in which seats are announced and chat is throttled.
    fn pass_time(&mut self, now: Instant) {
        let elapsed = now.saturating_duration_since(self.polled.replace(now).unwrap_or(now));
        if self.hosted.phase() != Phase::Running && !elapsed.is_zero() {
            self.clock += elapsed;
            self.hosted.handle_timeout(self.clock);
        }
    }

    /// When the server makes the next turn, if that is wanted and the replica has taken the last.
    fn next_turn(&self, wanted: Tick) -> Option<Instant> {
        let tick = self.hosted.world().tick();
        let is_level = self.replica.world().map(World::tick) == Some(tick);
        let is_due = self.hosted.phase() == Phase::Running && is_level && tick < wanted;
        self.hosted.poll_timeout().filter(|_| is_due)
    }
}

impl Source for LocalMatch {
    fn advance(&mut self, now: Instant, wanted: Tick) -> Result<Option<Event>, ClientError> {
        if let Some(event) = self.early.pop_front() {
            return Ok(Some(event));
        }
        self.pass_time(now);
        loop {
            let event = self.settle()?;
            let Some(due) = self.next_turn(wanted).filter(|_| event.is_none()) else {
                return Ok(event);
            };
            self.clock = self.clock.max(due);
            self.hosted.handle_timeout(self.clock);
        }
    }

    fn replica(&self) -> Option<&Replica> {
        Some(&self.replica)
    }

    fn replica_mut(&mut self) -> Option<&mut Replica> {
        Some(&mut self.replica)
    }

    /// A pause is the operator's, which has no budget. What that cannot do, the server denies.
    fn request(&mut self, request: Request) {
        let command = match request {
            Request::Pause => Command::Pause,
            Request::Resume => Command::Resume,
            request => return self.replica.request(request),
        };
        if self.hosted.handle_command(self.clock, command).is_err() {
            self.replica.request(request);
        }
    }

    fn speed(&self) -> Option<f64> {
        Some(self.speed)
    }
}
