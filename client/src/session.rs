//! A match as a frame loop sees it: one call a frame, which never waits for the network.
//!
//! A [`Source`] brings the turns, [`pacing`] says which tick each frame shows, and [`frame`] holds
//! what there is to draw.

mod frame;
mod game_events;
mod pacing;

use std::any::Any;
use std::num::NonZero;
use std::time::{Duration, Instant};

use phalanx_protocol::{Phase, Request};
use phalanx_sim::reflect::{SmolStr, Value};
use phalanx_sim::{OrderError, State, Tick, World};

pub use frame::{Frame, Pose};

use crate::driver::Driver;
use crate::state::refused;
use crate::{ClientError, Event, Leaving, Outage, Replica, Source};
use frame::Positions;
use game_events::GameEvents;
use pacing::{Pacer, Supply};

/// A frame may always take the ticks of its own duration, up to this much. Otherwise a low frame
/// rate would lose ground to the server for ever.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

/// A horizon that every world has reached, so that the replica does all its work but steps.
const NO_STEP: Tick = Tick(0);

/// How a session paces its frames.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SessionSettings {
    /// The most jitter that it evens out by holding turns back: by default 500 ms, and at most 1 s.
    /// It holds back only what recent arrivals need. With zero, each turn is simulated as it comes.
    pub buffer: Duration,
    /// A poll that has worked for this long catches up no further. By default 8 ms.
    ///
    /// It may always take the ticks of the time since the last poll, up to 250 ms, and one more.
    pub work: Duration,
    /// The clock that measures a poll's [`work`](Self::work), and nothing else. By default the system's.
    pub stopwatch: fn() -> Instant,
    /// The most ticks of one poll in any case. By default 64.
    pub ticks_per_poll: NonZero<u32>,
    /// Whether the units' previous positions are kept, at 16 bytes each. By default they are.
    pub interpolate: bool,
}

impl Default for SessionSettings {
    fn default() -> Self {
        Self {
            buffer: Duration::from_millis(500),
            work: Duration::from_millis(8),
            stopwatch: Instant::now,
            ticks_per_poll: const { NonZero::new(64).unwrap() },
            interpolate: true,
        }
    }
}

/// A match for a frame loop. It needs no async runtime, and no method waits for the network.
///
/// It owns a [`Replica`], and exchanges that replica's messages through a [`Source`].
///
/// ```
/// # #[cfg(feature = "net")] {
/// # use {phalanx_client::*, phalanx_config::*, phalanx_server::*, std::time::Instant};
/// # let tokio = tokio::runtime::Runtime::new()?;
/// # let data = tempfile::tempdir()?;
/// # let game = phalanx_game::standard();
/// # let runtime = phalanx_sim::Runtime::default();
/// # let hosting = HostSettings::new(([127, 0, 0, 1], 0).into(), data.path());
/// # let host = Host::start(tokio.handle(), &game, &runtime, hosting, std::sync::Arc::new(()))?;
/// # let setup = Scenario::load("duel".as_ref(), &game, &Catalogue::standard())?.setup;
/// # let mut settings = MatchSettings::default();
/// # settings.bots.insert(1, "idle".to_owned());
/// # settings.tick_limit = Some(phalanx_sim::Tick(3));
/// # let id = host.create(NewMatch::new(setup, settings, "duel"))?.id;
/// # let invite = host.invites(id).unwrap().seats[0].clone().unwrap();
/// let remote = RemoteMatch::join(&invite, &game, &runtime, &ClientSettings::default());
/// let mut session = Session::new(remote, &SessionSettings::default());
/// while !session.is_over() {
///     session.poll(Instant::now())?;
///     for event in session.drain_events() {
///         println!("{event:?}");
///     }
///     if let Some(frame) = session.frame() {
///         for unit in frame.units() {
///             println!("{} is at {:?}", unit.body.entity(), unit.position);
///         }
///     }
/// }
/// session.leave().wait();
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Session {
    driver: Driver<Replica, dyn Source>,
    settings: SessionSettings,
    /// The pacer, once there is a world.
    pacer: Option<Pacer>,
    /// The latest `now` of a poll.
    polled: Option<Instant>,
    previous: Positions,
    events: Vec<Event>,
    game_events: GameEvents,
    has_failed: bool,
    has_left: bool,
}

impl Session {
    /// A session in the match of `source`, such as a `RemoteMatch` or a `LocalMatch`.
    pub fn new(mut source: impl Source, settings: &SessionSettings) -> Self {
        Self {
            driver: Driver::new(source.take_replica(), Box::new(source)),
            settings: settings.clone(),
            pacer: None,
            polled: None,
            previous: Positions::default(),
            events: Vec::new(),
            game_events: GameEvents::default(),
            has_failed: false,
            has_left: false,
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
        let outcome = self.run_frame(now, now.saturating_duration_since(last));
        self.has_failed = outcome.is_err();
        if let (Some(world), Some(pacer)) = (self.driver.logic.world(), &mut self.pacer) {
            pacer.stop_at(world.tick());
        }
        outcome
    }

    fn run_frame(&mut self, now: Instant, elapsed: Duration) -> Result<(), ClientError> {
        let stopwatch = self.settings.stopwatch;
        let began = stopwatch();
        // The pacer must know of all turns that have arrived before it picks a tick.
        while self.advance(now, NO_STEP)? {}
        let (Some(supply), Some(pacer)) = (self.supply(), &mut self.pacer) else {
            return Ok(());
        };
        let mut horizon = pacer.advance(elapsed, supply);
        let assured = pacer.ticks_in(elapsed.min(LONGEST_FRAME)) + 1;
        let mut ticks = 0;
        while self.advance(now, horizon)? {
            ticks += u32::from(matches!(self.events.last(), Some(Event::Tick(_))));
            if matches!(self.events.last(), Some(Event::Loaded(_)))
                || ticks >= self.settings.ticks_per_poll.get()
                || (ticks >= assured && stopwatch() - began >= self.settings.work)
            {
                horizon = NO_STEP;
            }
        }
        Ok(())
    }

    /// Does one piece of work that leads no further than `horizon`, and returns whether it added an event.
    fn advance(&mut self, now: Instant, horizon: Tick) -> Result<bool, ClientError> {
        self.driver.logic.hold_at(horizon);
        // Only a frame's last step is ever interpolated.
        if let Some(world) = self.driver.logic.world()
            && world.tick().after(1) == horizon
            && self.settings.interpolate
        {
            self.previous.record(world);
        }
        let Some(event) = self.next_event(now, horizon)? else {
            return Ok(false);
        };
        match (&event, self.driver.logic.shared_world()) {
            (Event::Tick(_), Some(world)) => {
                self.game_events.collect(world);
                self.driver.source.on_step(world);
            }
            (Event::Loaded(tick), Some(world)) => {
                let new = || Pacer::new(world.setup().tick_rate, self.settings.buffer);
                self.pacer.get_or_insert_with(new).restart_at(*tick);
                self.previous = Positions::default();
            }
            // The server need not wait while the player looks at the result.
            (Event::Ended { .. }, _) => self.driver.leave(),
            _ => {}
        }
        self.events.push(event);
        Ok(true)
    }

    /// Steps the driver. A source that makes turns on demand is asked for one, if the frame needs it.
    fn next_event(&mut self, now: Instant, horizon: Tick) -> Result<Option<Event>, ClientError> {
        let driver = &mut self.driver;
        loop {
            let event = driver.step(now)?;
            if event.is_some() || driver.logic.is_holding_back() {
                return Ok(event);
            }
            driver.check()?;
            let tick = driver.logic.world().map(World::tick);
            if !tick.is_some_and(|tick| tick < horizon && driver.source.demand_turn()) {
                return Ok(None);
            }
        }
    }

    fn supply(&self) -> Option<Supply> {
        let replica = &self.driver.logic;
        let reach = replica.reachable_tick()?;
        let is_running = replica.phase() == Some(Phase::Running) && replica.needs_server();
        Some(match self.driver.source.speed() {
            Some(speed) if is_running => Supply::OnDemand(speed),
            _ if replica.step_length().is_some() => Supply::Unpaced(reach),
            _ if is_running => Supply::Arriving(reach),
            _ => Supply::Halted(reach),
        })
    }

    /// What to draw as of the last poll, once a world has been loaded.
    pub fn frame(&self) -> Option<Frame<'_>> {
        let world = self.driver.logic.world()?;
        let alpha = self.pacer.as_ref()?.share_of(world.tick());
        Some(Frame::new(world, &self.previous, alpha))
    }

    /// Gives an order, as [`Replica::order`] does, and sends it at once.
    ///
    /// # Errors
    ///
    /// If it is malformed, too many orders are unanswered, there is no seat yet, or it is over.
    pub fn order(&mut self, bytes: Vec<u8>) -> Result<u32, OrderError> {
        if self.has_failed || self.replica().is_none() {
            return Err(refused("this client is in no match"));
        }
        let sequence = self.driver.logic.order(bytes)?;
        self.driver.flush();
        Ok(sequence)
    }

    /// Asks something of the match, now or once it is connected. An [`Event::Denied`] may follow.
    pub fn request(&mut self, request: Request) {
        self.driver.logic.request(request);
        self.driver.flush();
    }

    /// In a stepped match, [asks](Replica::ask_step) for the next step.
    pub fn ask_step(&mut self) -> bool {
        let has_asked = self.driver.logic.ask_step();
        self.driver.flush();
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
        self.game_events.of::<T>();
    }

    /// The game's events of one type, oldest first, each with the tick that its step reached.
    ///
    /// None is lost when a frame takes several ticks. Those that a [snapshot](Event::Loaded) skips
    /// have none. The first call [subscribes](Self::subscribe), if nothing has before.
    pub fn drain<T: State>(&mut self) -> impl Iterator<Item = (Tick, T)> + '_ {
        self.game_events.of::<T>().drain(..)
    }

    /// Keeps the game's events of this name from now on, until they are [drained](Self::drain_named).
    /// A name that is no event of the game has none.
    pub fn subscribe_named(&mut self, name: &str) {
        self.game_events.names.insert(name.into());
    }

    /// The events that were [subscribed by name](Self::subscribe_named), oldest first, each with its
    /// tick and its name.
    pub fn drain_named(&mut self) -> impl Iterator<Item = (Tick, SmolStr, Value)> + '_ {
        self.game_events.named.drain(..)
    }

    /// The replica, for its seat, the other seats, the phase and the end, once it has been let in.
    pub fn replica(&self) -> Option<&Replica> {
        Some(&self.driver.logic).filter(|replica| replica.state.welcome.is_some())
    }

    /// How far the frame is behind the newest turn that has arrived, in match time.
    pub fn delay(&self) -> Duration {
        match (&self.pacer, self.driver.logic.reachable_tick()) {
            (Some(pacer), Some(reach)) => pacer.time_to(reach),
            _ => Duration::ZERO,
        }
    }

    /// Since when and why it is without its server, while it is trying to get back.
    pub fn outage(&self) -> Option<&Outage> {
        let is_in_match = self.replica().is_some() && !self.has_failed;
        self.driver.outage().filter(|_| is_in_match)
    }

    /// Whether the match has reached its end, or a poll has failed.
    pub fn is_over(&self) -> bool {
        self.has_failed || self.driver.logic.end().is_some()
    }

    /// The source, if it is an `S`.
    pub fn source<S: Source>(&self) -> Option<&S> {
        (&*self.driver.source as &dyn Any).downcast_ref()
    }

    /// The source, if it is an `S`, for what only that can do, such as saving a local match.
    pub fn source_mut<S: Source>(&mut self) -> Option<&mut S> {
        (&mut *self.driver.source as &mut dyn Any).downcast_mut()
    }

    /// Leaves in the background, as dropping it does. A process that is about to exit can
    /// [wait](Leaving::wait) until the server knows.
    pub fn leave(mut self) -> Leaving {
        self.close()
    }

    fn close(&mut self) -> Leaving {
        if std::mem::replace(&mut self.has_left, true) {
            return Leaving::default();
        }
        self.driver.leave();
        self.driver.source.close()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}
