//! Makes a new match: checks the request, builds the world, and stores it before anybody knows it.

use std::io;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use phalanx_protocol::MatchId;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Runtime, Snapshot, World};
use ring::rand::{SecureRandom, SystemRandom};

use super::driver::Driver;
use super::entry::Entry;
use super::files::Files;
use super::folder::Record;
use super::life::{self, Beginning, Opened};
use super::registry::Admission;
use super::settings::Later;
use super::supervisor::Supervisor;
use super::{CreateError, Created, MatchState, NewMatch, Shared};
use crate::{Match, MatchSecrets, Output};
use phalanx_replay::catch;

pub(super) fn create(shared: &Arc<Shared>, request: NewMatch) -> Result<Created, CreateError> {
    let entities = entities(&request);
    let mut record = Record {
        entities,
        memory: None,
        label: request.label,
        created: SystemTime::now(),
        featured: request.featured,
        idempotency: request
            .idempotency
            .map(|(key, digest)| (key, hex::encode(digest))),
        settings: request.settings,
    };
    let idempotency = record.idempotency.as_ref();
    let place =
        match shared
            .registry
            .admit(idempotency, &request.cancellation, shared.settings.matches)?
        {
            Admission::Repeat(id) => return Ok(Created { id, fresh: false }),
            Admission::New(place) => place,
        };
    if let Some(error) = shared.disk.error() {
        return Err(CreateError::Storage(error));
    }

    let unavailable = |error: io::Error| CreateError::Storage(error.to_string());
    let draw = draw().map_err(unavailable)?;
    let estimate = catch(|| estimate(shared, &request.setup, &record)).map_err(game_fails)??;
    record.memory = Some(estimate);
    let supervisor = Supervisor::new(shared.memory.reserve(estimate)?, Some(request.cancellation));
    let runtime = life::runtime_for(shared, &record, &supervisor);
    let opened = catch(|| {
        open(
            shared,
            request.setup,
            request.later,
            &record,
            draw,
            &runtime,
        )
    });
    if !supervisor.finish_creating() {
        return Err(CreateError::Cancelled);
    }
    if let Some(cause) = supervisor.memory.overdrawn() {
        return Err(CreateError::Outgrown(cause));
    }
    let mut hosted = opened.map_err(game_fails)??;
    let id = draw.id;
    let thread = life::spawn(shared, id).map_err(unavailable)?;
    let (files, early) = store(shared, &record, &mut hosted).map_err(|error| {
        shared.report_storage(&error);
        let _ = shared.data.delete(id);
        unavailable(error)
    })?;

    let entry = Arc::new(Entry::new(id, shared.data.of(id), record, MatchState::Live));
    let opened = Opened {
        driver: Driver::new(shared, &entry, &supervisor, files, &hosted),
        supervisor,
        hosted,
        early,
    };
    place.fill(entry.clone());
    thread
        .send((entry, Beginning::Opened(Box::new(opened))))
        .expect("the thread waits for it");
    Ok(Created { id, fresh: true })
}

impl NewMatch {
    /// For a request that was given no seed: draws a secret one if the match is thin-only, since
    /// players may have its scenario. Says whether it did.
    ///
    /// A stepped match keeps the seed that a scenario of the operator's own names, so that bots can
    /// play it again.
    ///
    /// # Errors
    ///
    /// If the system gives no secure random numbers.
    pub fn draw_seed_if_secret(&mut self, is_built_in: bool) -> io::Result<bool> {
        let names_a_seed = !is_built_in && self.setup.seed != 0;
        let is_repeatable = self.settings.step.is_some() && names_a_seed;
        // A later state rests on its seed.
        let is_drawn = self.settings.thin_only && !is_repeatable && self.later.is_none();
        if is_drawn {
            self.setup.seed = u64::from_le_bytes(random()?);
        }
        Ok(is_drawn)
    }
}

pub(super) fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    match SystemRandom::new().fill(&mut bytes) {
        Ok(()) => Ok(bytes),
        Err(_) => Err(io::Error::other(
            "the system gives no secure random numbers",
        )),
    }
}

fn draw() -> io::Result<MatchSecrets> {
    Ok(MatchSecrets {
        id: MatchId(u64::from_le_bytes(random()?)),
        key: random()?,
        epoch: u64::from_le_bytes(random()?),
    })
}

fn entities(request: &NewMatch) -> u64 {
    let setup = &request.setup;
    let spawned = || setup.spawns.iter().map(|it| u64::from(it.count)).sum();
    let units = request
        .later
        .as_ref()
        .map_or_else(spawned, |later| later.units);
    units + setup.obstacles.len() as u64
}

fn game_fails(panic: String) -> CreateError {
    CreateError::Invalid(format!("the game fails on the setup: {panic}"))
}

/// The memory that the match will take, if the server allows so many units.
fn estimate(shared: &Shared, setup: &Setup, record: &Record) -> Result<u64, CreateError> {
    let units = record.entities;
    // What no server would take is the scenario's mistake, and has a line.
    setup.check(&shared.game).map_err(CreateError::Setup)?;
    let limit = shared.settings.units_per_match;
    if units > u64::from(limit) {
        return Err(CreateError::TooManyUnits { units, limit });
    }
    let world = World::estimate_memory(Some(setup), units);
    Ok(Match::memory_for(world, &record.settings))
}

fn open(
    shared: &Shared,
    setup: Setup,
    later: Option<Later>,
    record: &Record,
    draw: MatchSecrets,
    runtime: &Runtime,
) -> Result<Match, CreateError> {
    let world = match later {
        None => build(shared, setup, runtime)?,
        Some(later) => restore(shared, setup, &later.snapshot, runtime)?,
    };
    let settings = record.settings.clone();
    Match::open(Instant::now(), world, runtime, draw, settings)
        .map_err(|error| CreateError::Invalid(error.to_string()))
}

fn build(shared: &Shared, mut setup: Setup, runtime: &Runtime) -> Result<World, CreateError> {
    setup.max_entities = setup.max_entities.min(shared.settings.units_per_match);
    World::new(&shared.game, Arc::new(setup), runtime).map_err(CreateError::Setup)
}

/// The state rests on its setup, so the setup's limit cannot be lowered to the server's.
fn restore(
    shared: &Shared,
    setup: Setup,
    snapshot: &Snapshot,
    runtime: &Runtime,
) -> Result<World, CreateError> {
    let most = setup.max_entities;
    let limit = shared.settings.units_per_match;
    if most > limit {
        return Err(CreateError::Invalid(format!(
            "the match may grow to {most} units, and this server allows {limit}; to play on, raise \
             its limit of units per match"
        )));
    }
    World::restore(&shared.game, Arc::new(setup), runtime, &snapshot.encode())
        .map_err(|error| CreateError::Invalid(format!("the state cannot be restored: {error}")))
}

/// Writes the match's first files, and gives the outputs that are no writes.
fn store(
    shared: &Arc<Shared>,
    record: &Record,
    hosted: &mut Match,
) -> io::Result<(Files, Vec<Output>)> {
    let id = hosted.id();
    let draft = shared.data.draft_of(id);
    draft.create(record)?;
    let mut files = Files::open(shared, &draft, None)?;
    let mut early = Vec::new();
    while let Some(output) = hosted.poll_output() {
        match output {
            Output::Store(store) => files.store(store),
            other => early.push(other),
        }
    }
    files.logs.sync()?;
    drop(files);
    shared.data.adopt(id)?;
    Ok((Files::open(shared, &shared.data.of(id), None)?, early))
}
