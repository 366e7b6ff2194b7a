//! A frame loop with a virtual clock.

use std::path::Path;
use std::time::{Duration, Instant};

use phalanx::client::{Replica, Source};
use phalanx::game::orders::Move;
use phalanx::sim::setup::Setup;
use phalanx::sim::{Body, Vec2, World};
use phalanx::{
    Catalogue, Event, LocalError, LocalMatch, LocalSettings, Runtime, Scenario, Session,
    SessionSettings,
};

/// Half a tick.
pub const FRAME: Duration = Duration::from_nanos(16_666_666);

pub fn setup(scenario: &str) -> Setup {
    let game = phalanx::game::standard();
    let catalogue = Catalogue::standard();
    Scenario::load(Path::new(scenario), &game, &catalogue)
        .unwrap()
        .setup
}

fn settings(change: impl FnOnce(&mut LocalSettings)) -> LocalSettings {
    let mut settings = LocalSettings::default();
    change(&mut settings);
    settings
}

pub fn start(
    scenario: &str,
    change: impl FnOnce(&mut LocalSettings),
) -> Result<LocalMatch, LocalError> {
    let game = phalanx::game::standard();
    let runtime = Runtime::default();
    LocalMatch::start(&game, &runtime, setup(scenario), &settings(change))
}

pub fn load(
    path: &Path,
    change: impl FnOnce(&mut LocalSettings),
) -> Result<LocalMatch, LocalError> {
    let game = phalanx::game::standard();
    let runtime = Runtime::default();
    LocalMatch::load(&game, &runtime, path, &settings(change))
}

pub struct Engine {
    pub session: Session,
    pub now: Instant,
    pub events: Vec<Event>,
}

impl Engine {
    /// It has its world, at speed 0.
    pub fn paused(mut local: LocalMatch) -> Self {
        local.set_speed(0.0);
        Self::new(local)
    }

    /// It has polled once. How fast this machine is changes nothing.
    pub fn new(source: impl Source) -> Self {
        Self::with(source, |_| {})
    }

    pub fn with(source: impl Source, change: impl FnOnce(&mut SessionSettings)) -> Self {
        let mut settings = SessionSettings::default();
        settings.work = Duration::MAX;
        change(&mut settings);
        let mut engine = Self {
            session: Session::new(source, &settings),
            now: Instant::now(),
            events: Vec::new(),
        };
        engine.frame(Duration::ZERO);
        engine
    }

    /// A duel against the bot `rush`.
    pub fn duel(change: impl FnOnce(&mut LocalSettings)) -> Self {
        let local = start("duel", |settings| {
            settings.bot = Some("rush".to_owned());
            change(settings);
        });
        Self::new(local.unwrap())
    }

    pub fn frame(&mut self, elapsed: Duration) {
        self.now += elapsed;
        self.session.poll(self.now).unwrap();
        self.events.extend(self.session.drain_events());
    }

    pub fn play(&mut self, seconds: u32) {
        (0..60 * seconds).for_each(|_| self.frame(FRAME));
    }

    #[track_caller]
    pub fn until(&mut self, mut holds: impl FnMut(&Self) -> bool) {
        for _ in 0..100_000 {
            if holds(self) {
                return;
            }
            self.frame(FRAME);
        }
        panic!("gave up at tick {}", self.tick());
    }

    pub fn finish(&mut self) -> phalanx::protocol::End {
        self.until(|engine| engine.session.is_over());
        self.replica().end().unwrap().clone()
    }

    pub fn replica(&self) -> &Replica {
        self.session.replica().unwrap()
    }

    pub fn world(&self) -> &World {
        self.replica().world().unwrap()
    }

    /// It is 0 before there is a world.
    pub fn tick(&self) -> u32 {
        self.session
            .frame()
            .map_or(0, |frame| frame.world().tick().0)
    }

    /// The moment that the frame shows, in ticks.
    pub fn shown(&self) -> f64 {
        f64::from(self.tick()) - 1.0 + f64::from(self.session.frame().unwrap().alpha())
    }

    pub fn local(&mut self) -> &mut LocalMatch {
        self.session.source_mut().unwrap()
    }

    /// Sends all its units to the middle of the duel's map.
    pub fn march(&mut self) -> u32 {
        let world = self.world();
        let player = self.replica().player();
        let own = world.bodies().filter(|body| Some(body.player()) == player);
        let order = world
            .game()
            .order(own.map(Body::entity), &Move::to(Vec2::int(64, 48)));
        self.session.order(order).unwrap()
    }

    /// The tick at which an order has applied.
    pub fn applied(&self, sequence: u32) -> Option<u32> {
        let mut receipts = self.events.iter().flat_map(Event::receipts);
        let receipt = receipts.find(|receipt| receipt.sequence == sequence)?;
        Some(receipt.outcome.clone().unwrap().0)
    }
}
