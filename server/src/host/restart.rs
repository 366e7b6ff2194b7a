//! Finds the matches in the data folder, and resumes the unfinished ones.
//!
//! A match that ends the process, as by running it out of memory, would do so at every start. So
//! they are resumed one at a time, unless one takes long, and each gets a strike before either step that may be fatal.
//! The strikes are cleared at once afterwards. Whoever still has too many at a start is set aside.

use std::error::Error;
use std::fs::{self, File};
use std::io::BufReader;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use phalanx_protocol::MatchId;

use super::driver::{Driver, Stop};
use super::entry::Entry;
use super::files::Files;
use super::folder::{DataFolder, Record};
use super::life::{self, Beginning, Opened};
use super::supervisor::Supervisor;
use super::watchdog::{Interruption, Work};
use super::{HostSettings, MatchState, Shared, creation};
use crate::{Match, MatchSettings, Resumed, ServerError, Stored};

/// The weight of strikes at which a match is set aside.
const STRIKES: u32 = 4;

/// Reading may take long, so a death in it is as likely an operator's kill as the match's fault.
const READING: u32 = 1;

/// The server has died in this turn before, so one more death is enough.
const LAST_TURN: u32 = STRIKES - READING;

/// How long the others wait for one match to be read.
const TURN_TIME: Duration = Duration::from_secs(15);

/// How often that match is looked at.
const TURN_POLL: Duration = Duration::from_millis(100);

pub(super) fn survey(
    data: &DataFolder,
    settings: &HostSettings,
) -> Result<Vec<Entry>, ServerError> {
    let ids = data.ids().map_err(|cause| ServerError::Data {
        path: settings.data.clone(),
        cause,
    })?;
    let entries = ids.into_iter().map(|id| find(data, settings, id));
    let entries: Vec<Entry> = entries.collect();
    let results = entries.iter().filter(|entry| entry.view().owed).count();
    if results > 0 && !settings.webhook {
        tracing::warn!(
            results,
            "undelivered results are kept until there is a webhook again"
        );
    }
    Ok(entries)
}

fn find(data: &DataFolder, settings: &HostSettings, id: MatchId) -> Entry {
    let folder = data.of(id);
    let (record, outcome) = match folder.record() {
        Ok(record) => (record, folder.outcome()),
        Err(error) => (unknown(), Err(error)),
    };
    let state = match &outcome {
        Ok(Some(_)) => MatchState::Finished,
        Err(error) => MatchState::Unreadable(error.to_string()),
        Ok(None) if folder.strikes() >= STRIKES => MatchState::SetAside(
            "it brought the server down twice by its last turn, or four times while it was read; to \
             try it again, delete the file `strikes` in its folder and restart"
                .to_owned(),
        ),
        Ok(None) if settings.resume => MatchState::Resuming,
        Ok(None) => MatchState::Suspended,
    };
    if let Some(cause) = state.cause() {
        tracing::error!(%id, state = state.name(), cause, "a match is not resumed");
    }
    let entry = Entry::new(id, folder, record, state);
    if let Ok(Some(mut outcome)) = outcome {
        outcome.owed = outcome.owed && !entry.folder.is_delivered();
        entry.close(outcome);
    }
    entry
}

/// Stands in for a record that cannot be read, so that the match is still listed.
fn unknown() -> Record {
    Record {
        label: String::new(),
        created: UNIX_EPOCH,
        entities: 0,
        memory: None,
        featured: false,
        idempotency: None,
        settings: MatchSettings::default(),
    }
}

/// Resumes in the background, the smallest first, so that the most players wait the least.
pub(super) fn start(shared: &Arc<Shared>) -> Result<(), ServerError> {
    let (shared, mut waiting) = (shared.clone(), shared.registry.active());
    waiting.sort_by_key(|entry| (entry.record.entities, entry.record.created));
    let resume_all = move || {
        waiting
            .into_iter()
            .for_each(|entry| take_turn(&shared, entry))
    };
    let thread = thread::Builder::new().name("phalanx-restart".to_owned());
    thread
        .spawn(resume_all)
        .map(drop)
        .map_err(ServerError::Thread)
}

fn take_turn(shared: &Arc<Shared>, entry: Arc<Entry>) {
    if !shared.registry.is_suspending(Duration::ZERO) {
        match life::spawn(shared, entry.id) {
            Ok(thread) => {
                let (done, wait) = mpsc::channel();
                let _ = thread.send((entry.clone(), Beginning::Stored(Some(done))));
                await_turn(shared, &entry, &wait);
                return;
            }
            Err(error) => tracing::error!(id = %entry.id, %error, "no thread to resume a match"),
        }
    }
    entry.view().state = MatchState::Suspended;
    life::retire(shared, &entry);
}

/// Waits until the match has been resumed, is stuck in its last turn, or has been read for long.
/// The others' clients are told to come back.
fn await_turn(shared: &Shared, entry: &Entry, done: &mpsc::Receiver<()>) {
    let began = Instant::now();
    while done.recv_timeout(TURN_POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
        let is_long = began.elapsed() >= TURN_TIME.max(shared.settings.stuck_time);
        if is_long || entry.watch.stuck_in() == Some(Work::Tick) {
            return;
        }
    }
}

/// Reads the match and simulates its last turn.
pub(super) fn resume(shared: &Arc<Shared>, entry: &Arc<Entry>) -> Result<Opened, Interruption> {
    let opened = open(shared, entry);
    if !matches!(opened, Err(Interruption::Abandoned)) {
        entry.folder.clear_strikes();
    }
    opened
}

fn open(shared: &Arc<Shared>, entry: &Arc<Entry>) -> Result<Opened, Interruption> {
    let unreadable = |cause: String| Interruption::Stopped(Stop::Unreadable(cause));
    let supervisor = Supervisor::new(shared.memory.grant(entry.record.memory()), None);
    let Entry { folder, watch, .. } = &**entry;
    folder.strike(READING, "reading the journal");
    let read = || read(shared, entry, &supervisor);
    let resumed = match watch.guard(Work::Reading, &supervisor, &mut None, read) {
        // It got this far before, so the budget has been lowered, and can be raised again.
        Err(Interruption::Stopped(Stop::Unfinished(cause))) => return Err(unreadable(cause)),
        outcome => outcome?.map_err(|error| unreadable(error.to_string()))?,
    };
    let mut hosted = resumed.hosted;
    if let Some(cause) = supervisor.memory.update(|_| hosted.memory()) {
        return Err(unreadable(cause));
    }
    supervisor.memory.finish_reading();
    // A turn is stored before it is simulated, so this is the one that the server last died in.
    folder.strike(LAST_TURN, "simulating the last turn");
    watch.guard(Work::Tick, &supervisor, &mut None, || hosted.simulate())?;
    folder.clear_strikes();

    // Only now are the files known to be usable, and opened for writing.
    let lengths = [resumed.journal_bytes, resumed.notes_bytes];
    let files = Files::open(shared, folder, Some(lengths));
    let files = files.map_err(|error| unreadable(error.to_string()))?;
    let tick = hosted.world().tick().0;
    let from = resumed.from.0;
    tracing::info!(tick, from, "resumed the match");
    Ok(Opened {
        driver: Driver::new(shared, entry, &supervisor, files, &hosted),
        supervisor,
        hosted,
        early: Vec::new(),
    })
}

fn read(
    shared: &Shared,
    entry: &Entry,
    supervisor: &Arc<Supervisor>,
) -> Result<Resumed, Box<dyn Error>> {
    let folder = &entry.folder;
    let notes = fs::read(folder.notes()).map_err(|error| format!("its notes: {error}"))?;
    let journal = File::open(folder.journal()).map_err(|error| format!("its journal: {error}"))?;
    let checkpoint = fs::read(folder.checkpoint()).ok();
    let stored = Stored::new(&notes, BufReader::new(journal), checkpoint.as_deref());
    let runtime = life::runtime_for(shared, &entry.record, supervisor);
    let epoch = u64::from_le_bytes(creation::random()?);
    Ok(Match::resume(
        Instant::now,
        &shared.game,
        &runtime,
        epoch,
        stored,
    )?)
}
