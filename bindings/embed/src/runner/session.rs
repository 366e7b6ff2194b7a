//! Runs a local match, or one on a server.

use std::collections::BTreeMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::time::Instant;

use phalanx::client::{Address, Source};
use phalanx::protocol::{Name, Phase};
use phalanx::sim::{PlayerId, Tick, World};
use phalanx::{
    ClientSettings, Event, LocalError, LocalMatch, LocalSettings, RemoteMatch, Saving, Scenario,
    Session, SessionSettings,
};
use serde_json::json;

use super::{Command, Runner, Status, Update, check_events};
use crate::error::{ErrorKind, Result};
use crate::picture::Camera;
use crate::{Error, GameData, Json, Options, events};

pub(super) struct SessionRunner {
    /// It is there until the runner is dropped.
    session: Option<Session>,
    options: Options,
    address: Option<Address>,
    camera: Option<Camera>,
    /// The owner's number of each order, by the session's. One may get a second receipt, so all are kept.
    orders: BTreeMap<u32, u32>,
    saving: Option<(PathBuf, Saving)>,
    events: Vec<Json>,
}

fn name_of(options: &Options) -> Result<Name> {
    let name = Name::new(&options.name);
    name.map_err(|cause| ErrorKind::Argument.because(format_args!("the name: {cause}")))
}

fn local_settings(options: &Options) -> Result<LocalSettings> {
    let mut settings = LocalSettings::default();
    settings.player = options.player.map(PlayerId);
    settings.name = name_of(options)?;
    settings.bots = options.bots.clone();
    settings.bot = options.bot.clone();
    settings.autopilot = options.autopilot.clone();
    settings.tick_limit = options.tick_limit.map(Tick);
    Ok(settings)
}

fn local_failure(cause: LocalError) -> Error {
    match cause {
        LocalError::Match(_) | LocalError::Seat(_) | LocalError::Client(_) => {
            ErrorKind::Argument.because(cause)
        }
        _ => ErrorKind::Content.because(cause),
    }
}

pub(super) fn start(data: &GameData, name: &Path, options: &Options) -> Result<SessionRunner> {
    let GameData { game, catalogue } = data.with_scripts(options)?;
    let scenario = Scenario::load(name, &game, &catalogue);
    let mut setup = scenario.map_err(|it| ErrorKind::Content.because(it))?.setup;
    setup.seed = options.seed.unwrap_or(setup.seed);
    let local = LocalMatch::start(&game, &options.runtime()?, setup, &local_settings(options)?);
    Ok(SessionRunner::new(local.map_err(local_failure)?, options))
}

pub(super) fn load(data: &GameData, path: &Path, options: &Options) -> Result<SessionRunner> {
    let game = data.with_scripts(options)?.game;
    let local = LocalMatch::load(&game, &options.runtime()?, path, &local_settings(options)?);
    let local = local.map_err(local_failure)?;
    let dropped = local.dropped().iter();
    let dropped = dropped.map(|it| json!({ "type": "dropped", "message": it.to_string() }));
    let events = dropped.collect();
    let mut runner = SessionRunner::new(local, options);
    runner.events = events;
    Ok(runner)
}

pub(super) fn join(data: &GameData, invite: &str, options: &Options) -> Result<SessionRunner> {
    let address = invite.trim().parse::<Address>();
    let address = address.map_err(|cause| ErrorKind::Argument.because(cause))?;
    let mut settings = ClientSettings::default();
    settings.replica.name = name_of(options)?;
    settings.replica.bot = options.autopilot.clone();
    settings.replica.team = options.team;
    settings.replica.ready = options.ready;
    let remote = RemoteMatch::join(address.clone(), &data.game, &options.runtime()?, &settings);
    let mut runner = SessionRunner::new(remote, options);
    runner.address = Some(address);
    Ok(runner)
}

const IS_OPEN: &str = "only dropping the runner takes its session";

impl SessionRunner {
    fn new(source: impl Source, options: &Options) -> Self {
        let mut settings = SessionSettings::default();
        // The camera keeps the earlier poses.
        settings.interpolate = false;
        let mut session = Session::new(source, &settings);
        for name in &options.events {
            session.subscribe_named(name);
        }
        Self {
            session: Some(session),
            options: options.clone(),
            address: None,
            camera: None,
            orders: BTreeMap::new(),
            saving: None,
            events: Vec::new(),
        }
    }

    fn session(&mut self) -> &mut Session {
        self.session.as_mut().expect(IS_OPEN)
    }

    fn local(&mut self) -> &mut LocalMatch {
        let local = self.session().source_mut();
        local.expect("the owner asks this only of a local match")
    }

    fn collect_events(&mut self) {
        let session = self.session.as_mut().expect(IS_OPEN);
        for (tick, name, value) in session.drain_named() {
            self.events.push(events::of_game(tick, &name, &value));
        }
        for event in session.drain_events() {
            for receipt in event.receipts() {
                // A loaded game and an autopilot give orders that the owner knows nothing of.
                let order = self.orders.get(&receipt.sequence);
                self.events
                    .extend(order.map(|&order| events::receipt(order, receipt)));
            }
            match (&event, &self.address) {
                (Event::Loaded(_), _) => self.camera = None,
                (Event::SeatToken(token), Some(address)) => {
                    let invite = address.with_token(*token).to_string();
                    self.events
                        .push(json!({ "type": "seat_invite", "invite": invite }));
                }
                _ => self.events.extend(events::of_session(&event)),
            }
        }
        if self.saving.as_ref().is_some_and(|it| it.1.is_finished()) {
            self.finish_saving();
        }
    }

    fn finish_saving(&mut self) {
        if let Some((path, saving)) = self.saving.take() {
            self.events.push(events::saved(&path, saving.wait()));
        }
    }

    /// A save waits for the one before it, since refusing it would lose a player's progress.
    fn save(&mut self, path: PathBuf) {
        self.finish_saving();
        match self.local().save(&path) {
            Ok(saving) => self.saving = Some((path, saving)),
            Err(cause) => self.events.push(events::saved(&path, Err(cause))),
        }
    }
}

fn status_of(session: &Session) -> Option<Status> {
    let replica = session.replica()?;
    Some(Status {
        player: replica.player(),
        phase: replica.phase(),
        seats: replica.seats().to_vec(),
        tick_limit: replica.tick_limit(),
        end: replica.end().cloned(),
        outage: session.outage().map(|outage| outage.cause.clone()),
    })
}

impl Runner for SessionRunner {
    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Order(number, bytes) => match self.session().order(bytes) {
                Ok(sequence) => _ = self.orders.insert(sequence, number),
                Err(cause) => self.events.push(events::refused(number, cause)),
            },
            Command::Request(request) => self.session().request(request),
            Command::Speed(speed) => self.local().set_speed(speed),
            Command::Save(path) => self.save(path),
            Command::Seek(_) => unreachable!("the owner asks this only of a replay"),
        }
        Ok(())
    }

    fn run_frame(&mut self, now: Instant, update: &mut Update) -> Result<()> {
        let polled = self.session().poll(now);
        self.collect_events();
        update.events = mem::take(&mut self.events);
        let session = self.session.as_ref().expect(IS_OPEN);
        update.status = status_of(session);
        if let (Some(frame), Some(status)) = (session.frame(), &update.status) {
            let world = frame.world();
            let camera = match &mut self.camera {
                Some(camera) => camera,
                none => {
                    // Only the first world is asked, since a reload may take an event out.
                    check_events(world.game(), &mem::take(&mut self.options.events))?;
                    let viewer = status.player.filter(|_| !self.options.reveal);
                    none.insert(Camera::new(world, viewer, self.options.background)?)
                }
            };
            update.picture = camera.take(world)?;
            update.moment = f64::from(world.tick().0) - 1.0 + f64::from(frame.alpha());
            if status.phase == Some(Phase::Running) {
                let speed = session.source().map_or(1.0, LocalMatch::speed);
                update.rate = speed * camera.tick_rate();
            }
        }
        polled.map_err(|cause| ErrorKind::Connection.because(cause))
    }

    fn last_events(&mut self) -> Vec<Json> {
        self.collect_events();
        self.finish_saving();
        mem::take(&mut self.events)
    }

    fn world(&self) -> Option<&World> {
        self.session.as_ref()?.replica()?.world()
    }
}

/// The library may be unloaded next, so none of its threads may be left.
impl Drop for SessionRunner {
    fn drop(&mut self) {
        self.finish_saving();
        if let Some(session) = self.session.take() {
            session.leave().wait();
        }
    }
}
