//! A match as a frame loop sees it: one call a frame, which never waits for the network.
//!
//! A [`Source`] brings the turns, [`pacing`] says which tick each frame shows, and [`frame`] holds
//! what there is to draw.

mod frame;
mod happenings;
mod pacing;
mod remote;
mod settings;
mod source;

use std::any::Any;
use std::time::{Duration, Instant};

use phalanx_protocol::{Phase, Request};
use phalanx_sim::{OrderError, State, Tick, World};

pub use frame::{Frame, Pose};
pub use remote::{Leaving, RemoteMatch};
pub use settings::SessionSettings;
pub use source::Source;

use crate::{ClientError, Event, Outage, Replica};
use frame::Positions;
use happenings::Happenings;
use pacing::{Pacer, Supply};

/// A frame may always take the ticks of its own duration, up to this much. Otherwise a low frame
/// rate would lose ground to the server for ever.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

/// A match for a frame loop. It needs no async runtime, and no method waits for the network.
///
/// ```no_run
/// use std::time::Instant;
///
/// use phalanx_client::{ClientError, ClientSettings, RemoteMatch, Session, SessionSettings};
/// use phalanx_protocol::Invite;
/// use phalanx_sim::{Game, Runtime};
///
/// fn play(invite: &Invite, game: &Game, runtime: &Runtime) -> Result<(), ClientError> {
///     let source = RemoteMatch::join(invite, game, runtime, &ClientSettings::default());
///     let mut session = Session::new(source, &SessionSettings::default());
///     while !session.is_over() {
///         session.poll(Instant::now())?;
///         for event in session.drain_events() {
///             println!("{event:?}");
///         }
///         if let Some(frame) = session.frame() {
///             for unit in frame.units() {
///                 println!("{} is at {:?}", unit.body.entity(), unit.position);
///             }
///         }
///     }
///     Ok(())
/// }
/// ```
pub struct Session {
    source: Box<dyn Source>,
    settings: SessionSettings,
    /// There is one once there is a world.
    pacer: Option<Pacer>,
    polled: Option<Instant>,
    previous: Positions,
    events: Vec<Event>,
    happenings: Happenings,
    has_failed: bool,
}

impl Session {
    /// A session in the match of `source`, such as a [`RemoteMatch`].
    pub fn new(source: impl Source, settings: &SessionSettings) -> Self {
        Self {
            source: Box::new(source),
            settings: settings.clone(),
            pacer: None,
            polled: None,
            previous: Positions::default(),
            events: Vec::new(),
            happenings: Happenings::default(),
            has_failed: false,
        }
    }

    /// Takes what has arrived, and simulates up to the tick that the frame at `now` shows.
    ///
    /// The [settings](SessionSettings::work) bound its work, but a world is loaded in one piece.
    ///
    /// # Errors
    ///
    /// If the match cannot be joined or followed. The last frame stays, and later polls do nothing.
    pub fn poll(&mut self, now: Instant) -> Result<(), ClientError> {
        if self.has_failed {
            return Ok(());
        }
        let last = self.polled.unwrap_or(now);
        self.polled = Some(now.max(last));
        let outcome = self.take_frame(now, now.saturating_duration_since(last));
        self.has_failed = outcome.is_err();
        if let (Some(tick), Some(pacer)) = (self.tick(), &mut self.pacer) {
            pacer.stop_at(tick);
        }
        outcome
    }

    fn take_frame(&mut self, now: Instant, elapsed: Duration) -> Result<(), ClientError> {
        let began = Instant::now();
        while self.advance(now, None)?.is_some() {}
        let (Some(supply), Some(pacer)) = (self.supply(), &mut self.pacer) else {
            return Ok(());
        };
        let mut wanted = Some(pacer.advance(elapsed, supply));
        let assured = pacer.ticks_in(elapsed.min(LONGEST_FRAME)) + 1;
        let mut ticks = 0;
        while let Some(progress) = self.advance(now, wanted)? {
            ticks += u32::from(progress == Progress::Stepped);
            if progress == Progress::Loaded
                || ticks >= self.settings.ticks_per_poll.get()
                || (ticks >= assured && began.elapsed() >= self.settings.work)
            {
                wanted = None;
            }
        }
        Ok(())
    }

    /// Does one piece of work on the way to the `wanted` tick, or else one that is no step.
    fn advance(
        &mut self,
        now: Instant,
        wanted: Option<Tick>,
    ) -> Result<Option<Progress>, ClientError> {
        let horizon = wanted.unwrap_or(Tick(0));
        if let Some(replica) = self.source.replica_mut() {
            replica.hold_at(horizon);
            // Only a frame's last step is ever interpolated.
            let is_last = |world: &&World| world.tick().after(1) == horizon;
            if let Some(world) = replica.world().filter(is_last)
                && self.settings.interpolate
            {
                self.previous.record(world);
            }
        }
        let Some(event) = self.source.advance(now, horizon)? else {
            return Ok(None);
        };
        let progress = match (&event, self.source.replica().and_then(Replica::world)) {
            (Event::Tick(_), Some(world)) => {
                self.happenings.collect(world);
                Progress::Stepped
            }
            (Event::Loaded(tick), Some(world)) => {
                let new = || Pacer::new(world.setup().tick_rate, self.settings.buffer);
                self.pacer.get_or_insert_with(new).restart_at(*tick);
                self.previous.forget();
                Progress::Loaded
            }
            _ => Progress::Other,
        };
        self.events.push(event);
        Ok(Some(progress))
    }

    fn supply(&self) -> Option<Supply> {
        let replica = self.replica()?;
        let reach = replica.reach()?;
        let is_running = replica.phase() == Some(Phase::Running) && replica.needs_server();
        Some(match self.source.speed() {
            Some(speed) if is_running => Supply::OnDemand(speed),
            _ if replica.step_length().is_some() => Supply::Unpaced(reach),
            _ if is_running => Supply::Arriving(reach),
            _ => Supply::Halted(reach),
        })
    }

    fn tick(&self) -> Option<Tick> {
        self.replica()?.world().map(World::tick)
    }

    /// What to draw as of the last poll, once a world has been loaded.
    pub fn frame(&self) -> Option<Frame<'_>> {
        let world = self.replica()?.world()?;
        let alpha = self.pacer.as_ref()?.share_of(world.tick());
        Some(Frame::new(world, &self.previous, alpha))
    }

    /// Gives an order, as [`Replica::order`] does, and sends it at once.
    ///
    /// # Errors
    ///
    /// If it is malformed, too many orders are unanswered, there is no seat yet, or it is over.
    pub fn order(&mut self, bytes: Vec<u8>) -> Result<u32, OrderError> {
        let Some(replica) = self.source.replica_mut().filter(|_| !self.has_failed) else {
            return Err(OrderError::Refused("this client is in no match".into()));
        };
        let sequence = replica.order(bytes)?;
        self.source.flush();
        Ok(sequence)
    }

    /// Asks something of the match, now or once it is connected. An [`Event::Denied`] may follow.
    pub fn request(&mut self, request: Request) {
        self.source.request(request);
        self.source.flush();
    }

    /// In a stepped match, [asks](Replica::ask_step) for the next step.
    pub fn ask_step(&mut self) -> bool {
        let has_asked = self.source.replica_mut().is_some_and(Replica::ask_step);
        self.source.flush();
        has_asked
    }

    /// The match's events, with receipts and each tick, oldest first. They are kept until drained.
    pub fn drain_events(&mut self) -> impl Iterator<Item = Event> + '_ {
        self.events.drain(..)
    }

    /// Keeps the game's events of this type from now on, until they are [drained](Self::drain).
    ///
    /// A type that is no event of the game makes the next step panic.
    pub fn subscribe<T: State>(&mut self) {
        self.happenings.of::<T>();
    }

    /// The game's events of one type, oldest first, each with the tick that its step reached.
    ///
    /// None is lost when a frame takes several ticks. Those that a [snapshot](Event::Loaded) skips
    /// have none. The first call [subscribes](Self::subscribe), if nothing has before.
    pub fn drain<T: State>(&mut self) -> impl Iterator<Item = (Tick, T)> + '_ {
        self.happenings.of::<T>().drain(..)
    }

    /// The replica, for its seat, the other seats, the phase and the end, once it has been let in.
    pub fn replica(&self) -> Option<&Replica> {
        self.source.replica()
    }

    /// How far the frame is behind the newest turn that has arrived, in match time.
    pub fn delay(&self) -> Duration {
        let reach = self.replica().and_then(Replica::reach);
        self.pacer
            .as_ref()
            .zip(reach)
            .map_or(Duration::ZERO, |(pacer, to)| pacer.time_to(to))
    }

    /// Since when and why it is without its server, while it is trying to get back.
    pub fn outage(&self) -> Option<&Outage> {
        self.source.outage().filter(|_| !self.has_failed)
    }

    /// Whether the match has reached its end, or a poll has failed.
    pub fn is_over(&self) -> bool {
        self.has_failed || self.replica().and_then(Replica::end).is_some()
    }

    /// The source, if it is an `S`.
    pub fn source<S: Source>(&self) -> Option<&S> {
        (&*self.source as &dyn Any).downcast_ref()
    }

    /// The source, if it is an `S`, for what only that can do, such as saving a local match.
    pub fn source_mut<S: Source>(&mut self) -> Option<&mut S> {
        (&mut *self.source as &mut dyn Any).downcast_mut()
    }

    /// Leaves in the background, as dropping it does. A process that is about to exit can
    /// [wait](Leaving::wait) until the server knows.
    pub fn leave(mut self) -> Leaving {
        self.source.leave()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Stepped,
    Loaded,
    Other,
}
