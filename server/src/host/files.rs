//! Executes a match's writes to its journal, its notes and its checkpoint.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::Shared;
use super::appender::{Appender, Medium};
use super::folder::MatchFolder;
use crate::{Store, disk, locked};

/// The real file under an [`Appender`].
struct DiskFile {
    path: PathBuf,
    /// The handle is cloned out, so a sync holds up no write. A failed replacement leaves none.
    file: Mutex<Option<Arc<File>>>,
}

impl DiskFile {
    /// Cuts the file to `length`, if that is given.
    fn appender(path: PathBuf, mut file: File, length: Option<u64>) -> io::Result<Appender<Self>> {
        if let Some(length) = length {
            file.set_len(length)?;
        }
        // A killed server may have left its last second in the kernel only.
        file.sync_data()?;
        let stored = file.seek(SeekFrom::End(0))?;
        let file = Mutex::new(Some(Arc::new(file)));
        Ok(Appender::new(Self { path, file }, stored))
    }

    fn file(&self) -> io::Result<Arc<File>> {
        let file = locked(&self.file).clone();
        file.ok_or_else(|| io::Error::other("the file is being replaced"))
    }
}

impl Medium for DiskFile {
    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.file()?.write_all(bytes)
    }

    fn seek(&self, offset: u64) -> io::Result<()> {
        self.file()?.seek(SeekFrom::Start(offset)).map(drop)
    }

    fn sync(&self) -> io::Result<()> {
        self.file()?.sync_data()
    }

    fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        *locked(&self.file) = None;
        let file = disk::replace(&self.path, bytes)?;
        *locked(&self.file) = Some(Arc::new(file));
        Ok(())
    }
}

/// A match's two append-only files, which any thread may sync.
pub(super) struct Logs {
    journal: Appender<DiskFile>,
    notes: Appender<DiskFile>,
}

impl Logs {
    pub(super) fn sync(&self) -> io::Result<()> {
        let journal = self.journal.sync();
        journal.and(self.notes.sync())
    }

    pub(super) fn error(&self) -> Option<String> {
        self.journal.error().or_else(|| self.notes.error())
    }

    pub(super) fn are_lagging(&self) -> bool {
        self.journal.is_lagging()
    }

    pub(super) fn exceed(&self, backlog_bytes: usize) -> bool {
        self.journal.exceeds(backlog_bytes) || self.notes.exceeds(backlog_bytes)
    }
}

/// The open files of one match.
pub(super) struct Files {
    pub(super) logs: Arc<Logs>,
    shared: Arc<Shared>,
    checkpoint: PathBuf,
    checkpoint_writer: Option<JoinHandle<()>>,
}

impl Files {
    /// Opens or makes the journal and the notes, and cuts them to their `lengths` if there are any.
    pub(super) fn open(
        shared: &Arc<Shared>,
        folder: &MatchFolder,
        lengths: Option<[u64; 2]>,
    ) -> io::Result<Self> {
        let journal = disk::open_private(&folder.journal())?;
        let notes = disk::open_private(&folder.notes())?;
        let length = |index: usize| lengths.map(|lengths| lengths[index]);
        Ok(Self {
            logs: Arc::new(Logs {
                journal: DiskFile::appender(folder.journal(), journal, length(0))?,
                notes: DiskFile::appender(folder.notes(), notes, length(1))?,
            }),
            shared: shared.clone(),
            checkpoint: folder.checkpoint(),
            checkpoint_writer: None,
        })
    }

    /// What fails stays in the logs' backlog, which the syncer reports and tries again.
    pub(super) fn store(&mut self, store: Store) {
        match store {
            Store::Begin(bytes) => {
                self.logs.journal.replace(bytes);
                let _ = self.logs.sync();
            }
            Store::Journal(bytes) => self.logs.journal.append(&bytes),
            Store::Keyframe(bytes) => self.logs.journal.append_keyframe(&bytes),
            Store::Last(bytes) => {
                self.logs.journal.append(&bytes);
                let _ = self.logs.sync();
            }
            Store::Note(bytes) => self.logs.notes.append(&bytes),
            Store::Checkpoint(bytes) => self.write_checkpoint(bytes),
            Store::Sync => drop(self.logs.sync()),
        }
    }

    /// A checkpoint only saves time, so one is skipped while the disk is slow or fails.
    fn write_checkpoint(&mut self, bytes: Vec<u8>) {
        let last = self.checkpoint_writer.as_ref();
        if last.is_some_and(|writer| !writer.is_finished()) {
            return;
        }
        let logs = self.logs.clone();
        let shared = self.shared.clone();
        let path = self.checkpoint.clone();
        let write = move || {
            if logs.sync().is_ok()
                && let Err(error) = disk::replace(&path, &bytes)
            {
                shared.report_storage(&error);
            }
        };
        let writer = thread::Builder::new().name("phalanx-checkpoint".to_owned());
        self.checkpoint_writer = writer.spawn(write).ok();
    }
}

/// No write may follow the match's close, or the unlocking of the data folder.
impl Drop for Files {
    fn drop(&mut self) {
        if let Some(writer) = self.checkpoint_writer.take() {
            let _ = writer.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::{Duration, Instant};

    use phalanx_sim::setup::{Map, Setup};
    use phalanx_sim::{Fx, Game, Runtime};

    use super::*;
    use crate::host::entry::Entry;
    use crate::{Host, HostSettings, MatchSettings, NewMatch};

    #[test]
    fn a_file_whose_replacement_failed_is_replaced_and_appended_to_later() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("a");
        let obstacle = root.path().join("a.new");
        let file = DiskFile::appender(path.clone(), File::create(&path).unwrap(), None).unwrap();
        file.append(b"old");
        fs::create_dir(&obstacle).unwrap();
        file.replace(b"new".to_vec());
        assert!(file.sync().is_err());
        file.append(b" one");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        fs::remove_dir(&obstacle).unwrap();
        file.sync().unwrap();
        file.append(b" two");
        assert_eq!(fs::read(&path).unwrap(), b"new one two");
    }

    #[test]
    fn a_failing_disk_shows_whichever_log_it_fails() {
        let root = tempfile::tempdir().unwrap();
        let open = |name: &str| {
            let path = root.path().join(name);
            DiskFile::appender(path.clone(), File::create(path).unwrap(), None).unwrap()
        };
        let logs = Logs {
            journal: open("journal"),
            notes: open("notes"),
        };
        for (log, name) in [(&logs.journal, "journal"), (&logs.notes, "notes")] {
            assert!(logs.error().is_none() && !logs.are_lagging() && !logs.exceed(0));
            let obstacle = root.path().join(format!("{name}.new"));
            fs::create_dir(&obstacle).unwrap();
            log.replace(Vec::new());
            log.append(b"turn");
            let error = logs.sync().unwrap_err();
            assert_eq!(logs.error(), Some(error.to_string()));
            assert!(logs.exceed(3) && !logs.exceed(4));
            assert_eq!(logs.are_lagging(), name == "journal");
            fs::remove_dir(&obstacle).unwrap();
            logs.sync().unwrap();
        }
    }

    #[test]
    fn what_is_written_again_goes_to_its_own_offset() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let medium = DiskFile {
            path: file.path().to_owned(),
            file: Mutex::new(Some(Arc::new(file.reopen().unwrap()))),
        };
        medium.write(b"one t").unwrap();
        medium.seek(4).unwrap();
        medium.write(b"two").unwrap();
        assert_eq!(fs::read(file.path()).unwrap(), b"one two");
    }

    /// Calls `test` with a host, and the entry of a lobby in it.
    fn with_a_lobby(test: impl FnOnce(&Host, &Entry)) {
        let data = tempfile::tempdir().unwrap();
        let tokio = tokio::runtime::Runtime::new().unwrap();
        let settings = HostSettings::new("127.0.0.1:0".parse().unwrap(), data.path());
        let game = Game::builder("empty", 1).build().unwrap();
        let runtime = Runtime::default();
        let host = Host::start(tokio.handle(), &game, &runtime, settings, Arc::new(())).unwrap();
        let setup = Setup::new(Map::open(8, 8, Fx::ONE).unwrap());
        let lobby = host.create(NewMatch::new(setup, MatchSettings::default(), "lobby"));
        test(&host, &host.registry().get(lobby.unwrap().id).unwrap());
    }

    fn wait_until(what: &str, holds: impl Fn() -> bool) {
        let began = Instant::now();
        while !holds() {
            assert!(began.elapsed() < Duration::from_secs(180), "never {what}");
            thread::sleep(Duration::from_millis(5));
        }
    }

    #[test]
    fn a_journal_that_nobody_asks_to_sync_reaches_the_disk_again_and_again() {
        with_a_lobby(|_, entry| {
            let logs = entry.lock().logs.clone().unwrap();
            for _ in 0..2 {
                logs.journal.append(b"turn");
                wait_until("synced", || logs.journal.is_stored());
            }
        });
    }

    #[test]
    fn a_later_checkpoint_replaces_the_first_and_is_written_before_the_files_close() {
        with_a_lobby(|host, entry| {
            let mut files = Files::open(&host.0.shared, &entry.folder, None).unwrap();
            files.store(Store::Checkpoint(b"first".to_vec()));
            let writer = files.checkpoint_writer.as_ref().unwrap();
            wait_until("written", || writer.is_finished());
            files.store(Store::Checkpoint(b"second".to_vec()));
            drop(files);
            assert_eq!(fs::read(entry.folder.checkpoint()).unwrap(), b"second");
        });
    }
}
