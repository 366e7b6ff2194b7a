//! The layout of the data folder, and the small files in which a host keeps track of a match.

mod privacy;

use std::fs::{self, DirEntry, File, Metadata, TryLockError};
use std::io::{self, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use phalanx_lockstep::EarlyEnd;
use phalanx_protocol::MatchId;
use phalanx_replay::rename;
use phalanx_sim::World;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disk::{
    append_private, create_private, create_private_folder, make_folder, open_private, replace,
    sync_folder,
};
use crate::{Match, MatchSettings, ServerError, Status};

const LOCK: &str = "lock";
const MATCHES: &str = "matches";
/// Matches are made and deleted in here, so that one in `MATCHES` is always whole.
const SCRATCH: &str = "scratch";

const RECORD: &str = "match.json";
const JOURNAL: &str = "match.replay";
const NOTES: &str = "notes";
const CHECKPOINT: &str = "checkpoint";
/// A line for each risky step of a resume that has not finished, which begins with its weight.
const CRASH_LOG: &str = "strikes";
const OUTCOME: &str = "result.json";
const POST_GAME: &str = "post-game.json";
const DELIVERED: &str = "delivered";
/// With a number, the name of a folder that holds the match as it was before an upgrade.
const BEFORE_UPGRADE: &str = "before-upgrade-";

/// A disk that takes this much has room for a small match's first files.
const PROBE_BYTES: usize = 64 << 10;

/// Whether `file` is the journal of a match in the folder `data` that has not closed.
pub(super) fn is_unfinished_journal(data: &Path, file: &Path) -> bool {
    let Ok(file) = file.canonicalize() else {
        return false;
    };
    let matches = data.join(MATCHES).canonicalize();
    file.ends_with(JOURNAL)
        && matches.is_ok_and(|matches| file.ancestors().nth(2) == Some(&matches))
        && !file.with_file_name(OUTCOME).exists()
}

/// What is fixed when a match is created.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) label: String,
    #[serde(with = "humantime_serde")]
    pub(super) created: SystemTime,
    /// The entities at the match's first tick.
    pub(super) entities: u64,
    /// The bytes that the match was estimated to take.
    pub(super) memory: Option<u64>,
    pub(super) featured: bool,
    /// The key, and the request's digest in hex.
    pub(super) idempotency: Option<(String, String)>,
    pub(super) settings: MatchSettings,
}

impl Record {
    /// For a record without an estimate, the entities alone give one.
    pub(super) fn memory(&self) -> u64 {
        let world = World::estimate_memory(None, self.entities);
        self.memory
            .unwrap_or(Match::memory_for(world, &self.settings))
    }
}

/// How a match closed. A match that has this is not resumed.
#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    #[serde(with = "humantime_serde")]
    pub(super) closed: SystemTime,
    pub(super) failure: Option<String>,
    /// Why the server ended the match before its time, with a whole replay.
    pub(super) cut_short: Option<String>,
    /// Whether the server delivered results then. One that begins to must not send the whole past.
    pub(super) owed: bool,
    pub(super) status: Option<Status>,
}

/// The exclusive lock on a data folder. The system takes it back when the process dies.
pub(super) struct Lock(File);

/// A child process that is being started shares the file, so closing it may not be enough.
impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// A server's data folder, by its absolute path.
pub(super) struct DataFolder(PathBuf);

impl DataFolder {
    pub(super) fn open(path: &Path) -> Result<(Self, Lock), ServerError> {
        let unusable = |cause| ServerError::Data {
            path: path.to_owned(),
            cause,
        };
        let folder = Self(path::absolute(path).map_err(unusable)?);
        make_folder(&folder.0).map_err(unusable)?;
        let file = open_private(&folder.0.join(LOCK)).map_err(unusable)?;
        let lock = match file.try_lock() {
            Ok(()) => Lock(file),
            Err(TryLockError::WouldBlock) => return Err(ServerError::Locked(folder.0)),
            Err(TryLockError::Error(cause)) => return Err(unusable(cause)),
        };
        folder.prepare().map_err(unusable)?;
        privacy::restore(&folder.0);
        Ok((folder, lock))
    }

    fn prepare(&self) -> io::Result<()> {
        make_folder(&self.0.join(MATCHES))?;
        make_folder(&self.0.join(SCRATCH))?;
        for id in ids_in(&self.0.join(SCRATCH))? {
            self.draft_of(id).delete()?;
        }
        Ok(())
    }

    pub(super) fn ids(&self) -> io::Result<Vec<MatchId>> {
        ids_in(&self.0.join(MATCHES))
    }

    pub(super) fn of(&self, id: MatchId) -> MatchFolder {
        MatchFolder(self.0.join(MATCHES).join(id.to_string()))
    }

    /// Where the match is while it is made or deleted.
    pub(super) fn draft_of(&self, id: MatchId) -> MatchFolder {
        MatchFolder(self.0.join(SCRATCH).join(id.to_string()))
    }

    /// Turns a draft, whose files are closed, into a match that outlives a power cut.
    pub(super) fn commit_draft(&self, id: MatchId) -> io::Result<()> {
        let draft = self.draft_of(id);
        sync_folder(&draft.0)?;
        rename(&draft.0, &self.of(id).0)?;
        sync_folder(&self.0.join(MATCHES))
    }

    /// Copies all that resuming needs into a new folder within the match's own, and gives that. It
    /// appears whole and on the disk, or not at all.
    ///
    /// An upgrade that was cut short has made that copy already, from notes that it had not changed.
    pub(super) fn copy_before_upgrade(&self, id: MatchId) -> io::Result<PathBuf> {
        let folder = self.of(id);
        let draft = self.draft_of(id);
        let name = |number: u32| folder.0.join(format!("{BEFORE_UPGRADE}{number}"));
        // Going back to the old build leaves a copy's folder empty.
        let is_free =
            |&number: &u32| fs::remove_dir(name(number)).is_ok() || !name(number).exists();
        let number = (1..=u32::MAX).find(is_free).expect("one is free");
        let last = name(number - 1);
        if have_the_same_bytes(&last.join(JOURNAL), &folder.journal()).unwrap_or(false) {
            return Ok(last);
        }
        let target = name(number);
        let copy = || {
            create_private_folder(&draft.0)?;
            for name in [RECORD, JOURNAL, NOTES, CHECKPOINT] {
                if let Some(mut old) = unless_missing(File::open(folder.0.join(name)))? {
                    let mut new = create_private(&draft.0.join(name))?;
                    io::copy(&mut old, &mut new)?;
                    new.sync_all()?;
                }
            }
            sync_folder(&draft.0)?;
            rename(&draft.0, &target)?;
            sync_folder(&folder.0)
        };
        copy().inspect_err(|_| drop(draft.delete()))?;
        Ok(target)
    }

    pub(super) fn delete(&self, id: MatchId) -> io::Result<()> {
        let draft = self.draft_of(id);
        unless_missing(fs::rename(self.of(id).0, &draft.0))?;
        draft.delete()
    }

    /// Tries whether the disk takes a new file.
    pub(super) fn probe(&self) -> io::Result<()> {
        let mut file = tempfile::tempfile_in(self.0.join(SCRATCH))?;
        file.write_all(&vec![1; PROBE_BYTES])?;
        file.sync_data()
    }
}

fn have_the_same_bytes(a: &Path, b: &Path) -> io::Result<bool> {
    Ok(a.metadata()?.len() == b.metadata()?.len() && fs::read(a)? == fs::read(b)?)
}

/// The folder of one match's files.
pub(super) struct MatchFolder(PathBuf);

impl MatchFolder {
    pub(super) fn create(&self, record: &Record) -> io::Result<()> {
        create_private_folder(&self.0)?;
        self.write_json(RECORD, record)
    }

    pub(super) fn journal(&self) -> PathBuf {
        self.0.join(JOURNAL)
    }

    pub(super) fn notes(&self) -> PathBuf {
        self.0.join(NOTES)
    }

    pub(super) fn checkpoint(&self) -> PathBuf {
        self.0.join(CHECKPOINT)
    }

    pub(super) fn post_game(&self) -> PathBuf {
        self.0.join(POST_GAME)
    }

    pub(super) fn record(&self) -> io::Result<Record> {
        self.read_json(RECORD)
    }

    pub(super) fn outcome(&self) -> io::Result<Option<Outcome>> {
        unless_missing(self.read_json(OUTCOME))
    }

    /// Stores the outcome. A finished match then sheds its secrets, which only resuming needs.
    pub(super) fn close(&self, outcome: &Outcome) -> io::Result<()> {
        // A failed match that was tried again may have the mark of its earlier outcome.
        unless_missing(fs::remove_file(self.0.join(DELIVERED)))?;
        self.write_json(OUTCOME, outcome)?;
        if outcome.failure.is_none() {
            for folder in self.copies().iter().chain([self]) {
                // What is left over goes with the folder.
                let _ = fs::remove_file(folder.notes());
                let _ = fs::remove_file(folder.checkpoint());
            }
        }
        Ok(())
    }

    /// Where the journal would end without its last turn, if it is readable and has one.
    pub(super) fn early_end(&self) -> Option<EarlyEnd> {
        EarlyEnd::of(BufReader::new(File::open(self.journal()).ok()?)).ok()?
    }

    /// A crash in between leaves a journal that lacks a turn, as a power cut may.
    pub(super) fn end_journal(&self, early: &EarlyEnd) -> io::Result<()> {
        let mut journal = open_private(&self.journal())?;
        journal.set_len(early.kept_bytes)?;
        journal.seek(SeekFrom::End(0))?;
        journal.write_all(&early.last_record)?;
        journal.sync_data()
    }

    pub(super) fn is_delivered(&self) -> bool {
        self.0.join(DELIVERED).exists()
    }

    pub(super) fn mark_delivered(&self) -> io::Result<()> {
        create_private(&self.0.join(DELIVERED))?;
        sync_folder(&self.0)
    }

    /// The sum of the weights in the crash log.
    pub(super) fn crash_score(&self) -> u32 {
        let text = fs::read_to_string(self.0.join(CRASH_LOG)).unwrap_or_default();
        let weight = |line: &str| line.split(' ').next()?.parse::<u32>().ok();
        text.lines().filter_map(weight).fold(0, u32::saturating_add)
    }

    /// Blames the match in advance for a crash in what it is `doing`. This only has to outlive the
    /// process, and waiting for the disk would lengthen the time in which a kill counts as a crash.
    pub(super) fn add_to_crash_log(&self, weight: u32, doing: &str) {
        let file = append_private(&self.0.join(CRASH_LOG));
        let line = format!("{weight} {doing}\n");
        if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
            tracing::warn!(%error, "cannot note that the match is being resumed");
        }
    }

    pub(super) fn clear_crash_log(&self) {
        let cleared = fs::remove_file(self.0.join(CRASH_LOG)).and_then(|()| sync_folder(&self.0));
        if let Err(error) = unless_missing(cleared) {
            tracing::warn!(%error, "cannot clear the match's strikes");
        }
    }

    pub(super) fn report(&self, number: u32) -> PathBuf {
        self.0.join(format!("desync-{number:03}.json"))
    }

    /// The numbers of the match's desync reports, rising.
    pub(super) fn report_numbers(&self) -> Vec<u32> {
        let number = |file: DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let digits = name.strip_prefix("desync-")?.strip_suffix(".json")?;
            digits.parse().ok()
        };
        let mut numbers = Vec::from_iter(files_in(&self.0).filter_map(number));
        numbers.sort_unstable();
        numbers
    }

    /// The size of the match's files.
    pub(super) fn bytes(&self) -> u64 {
        let copies = self.copies();
        let files = copies.iter().chain([self]).flat_map(|it| files_in(&it.0));
        // On Windows a folder's own entry lags behind a file that is open.
        let files = files.flat_map(|file| fs::metadata(file.path()));
        files.filter(Metadata::is_file).map(|it| it.len()).sum()
    }

    /// The folders that hold the match as it was before each upgrade.
    fn copies(&self) -> Vec<Self> {
        let is_copy = |file: &DirEntry| {
            file.file_name()
                .to_string_lossy()
                .starts_with(BEFORE_UPGRADE)
        };
        let copies = files_in(&self.0).filter(is_copy);
        copies.map(|file| Self(file.path())).collect()
    }

    fn delete(&self) -> io::Result<()> {
        unless_missing(fs::remove_dir_all(&self.0)).map(drop)
    }

    fn read_json<T: DeserializeOwned>(&self, name: &str) -> io::Result<T> {
        let read = || Ok(serde_json::from_slice(&fs::read(self.0.join(name))?)?);
        read().map_err(|error: io::Error| io::Error::new(error.kind(), format!("{name}: {error}")))
    }

    fn write_json(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        let text = serde_json::to_string_pretty(value)? + "\n";
        replace(&self.0.join(name), text.as_bytes()).map(drop)
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Whatever else lies in the folder is somebody else's, and is left alone.
fn ids_in(folder: &Path) -> io::Result<Vec<MatchId>> {
    let mut ids = Vec::new();
    for item in fs::read_dir(folder)? {
        let name = item?.file_name();
        ids.extend(name.to_str().and_then(|name| name.parse::<MatchId>().ok()));
    }
    Ok(ids)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_that_a_crash_left_is_cleared_away_and_a_stranger_is_not() {
        let root = tempfile::tempdir().unwrap();
        let draft = DataFolder::open(root.path())
            .unwrap()
            .0
            .draft_of(MatchId(7));
        fs::create_dir(&draft.0).unwrap();
        fs::write(draft.journal(), "half").unwrap();
        let stranger = draft.0.with_file_name("mine.txt");
        fs::write(&stranger, "keep").unwrap();
        let (data, _lock) = DataFolder::open(root.path()).unwrap();
        assert!(!draft.0.exists() && stranger.exists());
        assert_eq!(data.ids().unwrap(), []);
    }
}
