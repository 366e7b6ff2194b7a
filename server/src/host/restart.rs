//! Finds the matches in the data folder, and resumes the unfinished ones.
//!
//! A match that ends the process, as by running it out of memory, would do so at every start. So
//! they are resumed one at a time, unless one takes long, and each adds to its crash score before
//! either step that may be fatal. The score is cleared at once afterwards. A match that still has
//! too high a score at a start is quarantined.

use std::error::Error;
use std::fs::{self, File};
use std::io::BufReader;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use phalanx_lockstep::Upgraded;
use phalanx_protocol::{MatchId, Rules};

use super::closing::{self, Stop};
use super::driver::Driver;
use super::entry::Entry;
use super::files::Files;
use super::folder::{DataFolder, Record};
use super::match_thread::{self, Opened, Start};
use super::supervisor::Supervisor;
use super::watchdog::Work;
use super::{HostSettings, MatchState, Shared};
use crate::{Match, MatchSettings, Resumed, ServerError, Stored, random};

/// The crash score at which a match is quarantined.
const MAX_CRASH_SCORE: u32 = 4;

/// Reading may take long, so a death in it is as likely an operator's kill as the match's fault.
const READING_WEIGHT: u32 = 1;

/// The server has died in this turn before, so one more death is enough.
const LAST_TURN_WEIGHT: u32 = MAX_CRASH_SCORE - READING_WEIGHT;

/// How long the others wait for one match to be read.
const RESUME_WAIT: Duration = Duration::from_secs(15);

/// How often the match that they wait for is looked at.
const RESUME_POLL: Duration = Duration::from_millis(100);

/// Gives an entry for each match in the data folder.
pub(super) fn scan(data: &DataFolder, settings: &HostSettings) -> Result<Vec<Entry>, ServerError> {
    let ids = data.ids().map_err(|cause| ServerError::Data {
        path: settings.data.clone(),
        cause,
    })?;
    let entries = ids.into_iter().map(|id| find(data, settings, id));
    let entries: Vec<Entry> = entries.collect();
    let results = entries.iter().filter(|entry| entry.lock().owed).count();
    if results > 0 && !settings.delivers_results {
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
        Err(error) => (placeholder_record(), Err(error)),
    };
    let state = match &outcome {
        Ok(Some(_)) => MatchState::Finished,
        Err(error) => MatchState::Unreadable(error.to_string()),
        Ok(None) if folder.crash_score() >= MAX_CRASH_SCORE => MatchState::Quarantined(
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
fn placeholder_record() -> Record {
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
    let shared = shared.clone();
    let mut waiting = shared.registry.active();
    waiting.sort_by_key(|entry| (entry.record.entities, entry.record.created));
    let thread = thread::Builder::new().name("phalanx-restart".to_owned());
    let started = thread.spawn(move || {
        for entry in waiting {
            resume_on_its_thread(&shared, entry);
        }
    });
    started.map(drop).map_err(ServerError::Thread)
}

fn resume_on_its_thread(shared: &Arc<Shared>, entry: Arc<Entry>) {
    if !shared.registry.is_suspending(Duration::ZERO) {
        match match_thread::spawn(shared, entry.id) {
            Ok(thread) => {
                let (done, wait) = mpsc::channel();
                let _ = thread.send((entry.clone(), Start::Stored(Some(done))));
                return await_resume(shared, &entry, &wait);
            }
            Err(error) => tracing::error!(id = %entry.id, %error, "no thread to resume a match"),
        }
    }
    entry.lock().state = MatchState::Suspended;
    closing::release(shared, &entry);
}

/// Waits until the match has been resumed, is stuck in its last turn, or has been read for long.
/// The others' clients are told to come back.
fn await_resume(shared: &Shared, entry: &Entry, done: &mpsc::Receiver<()>) {
    let began = Instant::now();
    while done.recv_timeout(RESUME_POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
        let is_long = began.elapsed() >= RESUME_WAIT.max(shared.settings.stuck_time);
        if is_long || entry.monitor.stuck_in() == Some(Work::Tick) {
            return;
        }
    }
}

/// Reads the match and simulates its last turn.
pub(super) fn resume(shared: &Arc<Shared>, entry: &Arc<Entry>) -> Result<Opened, Stop> {
    let opened = open(shared, entry);
    if !matches!(opened, Err(Stop::Abandoned)) {
        entry.folder.clear_crash_log();
    }
    opened
}

fn open(shared: &Arc<Shared>, entry: &Arc<Entry>) -> Result<Opened, Stop> {
    let supervisor = Supervisor::new(shared.memory.grant(entry.record.memory()), None);
    let folder = &entry.folder;
    let monitor = &entry.monitor;
    folder.add_to_crash_log(READING_WEIGHT, "reading the journal");
    let read = || read(shared, entry, &supervisor);
    let resumed = match monitor.guard(Work::Reading, &supervisor, &mut None, read) {
        // The match got this far before, so the budget has been lowered, and can be raised again.
        Err(Stop::Unfinished(cause)) => return Err(Stop::Unreadable(cause)),
        outcome => outcome?.map_err(|error| Stop::Unreadable(error.to_string()))?,
    };
    let mut hosted = resumed.hosted;
    if let Some(cause) = supervisor.memory.update(|_| hosted.memory()) {
        return Err(Stop::Unreadable(cause));
    }
    supervisor.memory.finish_reading();
    if let Some(upgraded) = &resumed.upgraded {
        keep_old_files(shared, entry, upgraded)?;
    }
    // A turn is stored before it is simulated, so this is the one that the server last died in.
    folder.add_to_crash_log(LAST_TURN_WEIGHT, "simulating the last turn");
    monitor.guard(Work::Tick, &supervisor, &mut None, || hosted.simulate())?;
    folder.clear_crash_log();

    // Only now are the files known to be usable, and opened for writing.
    let lengths = [resumed.journal_bytes, resumed.notes_bytes];
    let files = Files::open(shared, folder, Some(lengths));
    let files = files.map_err(|error| Stop::Unreadable(error.to_string()))?;
    let tick = hosted.world().tick().0;
    let from = resumed.from.0;
    tracing::info!(tick, from, "resumed the match");
    Ok(Opened {
        driver: Driver::new(shared, entry, supervisor, files, &hosted),
        hosted,
        early: Vec::new(),
    })
}

/// The upgrade is among the match's outputs, so nothing has been written yet.
fn keep_old_files(shared: &Shared, entry: &Entry, upgraded: &Upgraded) -> Result<(), Stop> {
    // Scripts may be reloaded every few seconds, and this very build can play the files either way.
    if entry.lock().reloaded.is_none() {
        let kept = shared.data.copy_before_upgrade(entry.id).map_err(|error| {
            Stop::Unreadable(format!(
                "cannot keep a copy of its files before the upgrade: {error}; mend that and restart"
            ))
        })?;
        let from = &upgraded.from;
        let to = Rules::of(&shared.game);
        tracing::info!(%from, %to, kept = %kept.display(), "upgraded the match");
    }
    for dropped in &upgraded.dropped {
        tracing::warn!(%dropped, "the upgrade dropped data");
    }
    Ok(())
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
    let runtime = match_thread::runtime_for(shared, &entry.record, supervisor);
    let epoch = u64::from_le_bytes(random()?);
    let reloaded = entry.lock().reloaded.clone();
    let game = reloaded.as_ref().unwrap_or(&shared.game);
    let resumed = Match::resume(Instant::now, game, &runtime, epoch, stored)?;
    Ok(resumed)
}
