//! Makes a new match: checks the request, builds the world, and stores it before anybody knows it.

use std::io;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use phalanx_protocol::MatchId;
use phalanx_replay::catch;
use phalanx_sim::setup::Setup;
use phalanx_sim::{Runtime, World};

use super::driver::Driver;
use super::entry::Entry;
use super::files::Files;
use super::folder::Record;
use super::match_thread::{self, Opened, Start};
use super::registry::Admission;
use super::supervisor::Supervisor;
use super::{CreateError, Created, MatchState, NewMatch, Shared};
use crate::{Match, MatchSecrets, Output, random};

pub(super) fn create(shared: &Arc<Shared>, request: NewMatch) -> Result<Created, CreateError> {
    let mut record = record_of(&request);
    let key = record.idempotency.as_ref();
    let limit = shared.settings.matches;
    let slot = match shared.registry.admit(key, &request.cancellation, limit)? {
        Admission::Repeat(id) => return Ok(Created { id, fresh: false }),
        Admission::New(slot) => slot,
    };
    if let Some(error) = shared.disk.error() {
        return Err(CreateError::Storage(error));
    }

    let unavailable = |error: io::Error| CreateError::Storage(error.to_string());
    let secrets = draw_secrets().map_err(unavailable)?;
    let estimate = catch(|| estimate(shared, &request.setup, &record)).map_err(game_fails)??;
    record.memory = Some(estimate);
    let memory = shared.memory.reserve(estimate)?;
    let supervisor = Supervisor::new(memory, Some(request.cancellation.clone()));
    let runtime = match_thread::runtime_for(shared, &record, &supervisor);
    let opened = catch(|| open(shared, request, secrets, &runtime));
    if !supervisor.finish_creating() {
        return Err(CreateError::Cancelled);
    }
    if let Some(cause) = supervisor.memory.overdrawn() {
        return Err(CreateError::Outgrown(cause));
    }
    let mut hosted = opened.map_err(game_fails)??;
    let id = secrets.id;
    let thread = match_thread::spawn(shared, id).map_err(unavailable)?;
    let (files, early) = store(shared, &record, &mut hosted).map_err(|error| {
        shared.report_storage(&error);
        let _ = shared.data.delete(id);
        unavailable(error)
    })?;

    let entry = Arc::new(Entry::new(id, shared.data.of(id), record, MatchState::Live));
    let opened = Opened {
        driver: Driver::new(shared, &entry, supervisor, files, &hosted),
        hosted,
        early,
    };
    slot.fill(entry.clone());
    thread
        .send((entry, Start::Created(Box::new(opened))))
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
        // A saved state rests on its seed.
        let is_drawn = self.settings.thin_only && !is_repeatable && self.saved.is_none();
        if is_drawn {
            self.setup.seed = u64::from_le_bytes(random()?);
        }
        Ok(is_drawn)
    }
}

fn draw_secrets() -> io::Result<MatchSecrets> {
    Ok(MatchSecrets {
        id: MatchId(u64::from_le_bytes(random()?)),
        key: random()?,
        epoch: u64::from_le_bytes(random()?),
    })
}

fn record_of(request: &NewMatch) -> Record {
    let spawns = request.setup.spawns.iter();
    let units = match &request.saved {
        Some(saved) => saved.units,
        None => spawns.map(|spawn| u64::from(spawn.count)).sum(),
    };
    let idempotency = request.idempotency.as_ref();
    Record {
        label: request.label.clone(),
        created: SystemTime::now(),
        entities: units + request.setup.obstacles.len() as u64,
        memory: None,
        featured: request.featured,
        idempotency: idempotency.map(|(key, digest)| (key.clone(), hex::encode(digest))),
        settings: request.settings.clone(),
    }
}

fn game_fails(panic: String) -> CreateError {
    CreateError::Invalid(format!("the game fails on the setup: {panic}"))
}

/// The memory that the match will take, if the server allows so many units.
fn estimate(shared: &Shared, setup: &Setup, record: &Record) -> Result<u64, CreateError> {
    let units = record.entities;
    // This comes first, since a mistake in the scenario can be reported with its line.
    setup.check(&shared.game).map_err(CreateError::Setup)?;
    let limit = shared.settings.units_per_match;
    if units > u64::from(limit) {
        return Err(CreateError::TooManyUnits { units, limit });
    }
    let world = World::estimate_memory(Some(setup), units);
    Ok(Match::memory_for(world, &record.settings))
}

/// Builds or restores the world, and opens the match's lobby.
fn open(
    shared: &Shared,
    request: NewMatch,
    secrets: MatchSecrets,
    runtime: &Runtime,
) -> Result<Match, CreateError> {
    let mut setup = request.setup;
    let most = setup.max_entities;
    let limit = shared.settings.units_per_match;
    setup.max_entities = most.min(limit);
    let setup = Arc::new(setup);
    let world = match request.saved {
        None => World::new(&shared.game, setup, runtime).map_err(CreateError::Setup)?,
        // A saved state rests on its setup, whose limit therefore cannot be lowered.
        Some(_) if most > limit => {
            return Err(CreateError::Invalid(format!(
                "the match may grow to {most} units, and this server allows {limit}; to play on, \
                 raise its limit of units per match"
            )));
        }
        Some(saved) => World::restore(&shared.game, setup, runtime, &saved.snapshot.encode())
            .map_err(|why| CreateError::Invalid(format!("the state cannot be restored: {why}")))?,
    };
    Match::open(Instant::now(), world, runtime, secrets, request.settings)
        .map_err(|error| CreateError::Invalid(error.to_string()))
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
    shared.data.commit_draft(id)?;
    Ok((Files::open(shared, &shared.data.of(id), None)?, early))
}
