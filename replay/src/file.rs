//! A replay on the disk, which can be read many times, and whose errors name it.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use phalanx_sim::{Game, Runtime, Tick};
use tempfile::NamedTempFile;

use crate::{Era, FileError, Header, Playback, Reader, ReplayError, RulesError, catch};

/// The bytes of a [`ReplayFile`].
pub type FileSource = BufReader<File>;

/// A replay in a file or from a pipe.
///
/// Its methods fail with a [`FileError`] that names the path, also if the game panics.
#[derive(Debug)]
pub struct ReplayFile {
    path: PathBuf,
    /// A copy of what came through a pipe, which cannot seek.
    copy: Option<NamedTempFile>,
    header: Header,
    bytes: u64,
}

impl ReplayFile {
    /// Opens the file and reads its header.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let open = || {
            let mut file = File::open(path)?;
            let mut copy = None;
            let header = if file.metadata()?.is_file() {
                Reader::open(&file)?.header().clone()
            } else {
                // The header comes first, to refuse an endless device before it fills the disk.
                let copy = copy.insert(NamedTempFile::new()?);
                let header = Reader::open(Tee(&file, copy.as_file()))?.header().clone();
                io::copy(&mut file, copy)?;
                header
            };
            let stored = copy.as_ref().map_or(&file, NamedTempFile::as_file);
            Ok(Self {
                path: path.to_owned(),
                bytes: stored.metadata()?.len(),
                copy,
                header,
            })
        };
        open().map_err(|cause| unusable(path, cause))
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The replay's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The file's length when it was opened.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// A new reader, which has read the header.
    pub fn reader(&self) -> Result<Reader<FileSource>, FileError> {
        let open = || Reader::open(self.source()?);
        open().map_err(|cause| unusable(&self.path, cause))
    }

    /// The era of the replay's first tick.
    pub fn first_era(&self) -> Result<Arc<Era>, FileError> {
        let mut reader = self.reader()?;
        reader.go_to(None).map_err(|cause| self.error(cause))?;
        Ok(reader.era().clone())
    }

    /// A playback at `tick`, which has been checked.
    pub fn playback_at(
        &self,
        game: &Game,
        runtime: &Runtime,
        tick: Tick,
    ) -> Result<Playback<FileSource>, FileError> {
        let mut playback = self.playback_near(game, runtime, tick)?;
        self.seek(&mut playback, tick)?;
        Ok(playback)
    }

    /// A playback at the last keyframe that is not after `tick`.
    pub fn playback_near(
        &self,
        game: &Game,
        runtime: &Runtime,
        tick: Tick,
    ) -> Result<Playback<FileSource>, FileError> {
        self.attempt(tick, || {
            Playback::open_near(self.source()?, game, runtime, tick)
        })
    }

    /// Moves `playback` to `tick`, and checks that tick.
    pub fn seek(&self, playback: &mut Playback<FileSource>, tick: Tick) -> Result<(), FileError> {
        let outcome = catch(|| playback.seek(tick));
        self.outcome(playback.tick().after(1), outcome)
    }

    /// Steps `playback` to the next tick, and checks that tick. Returns `false` if there is none.
    pub fn step(&self, playback: &mut Playback<FileSource>) -> Result<bool, FileError> {
        self.attempt(playback.tick().after(1), || {
            Ok(playback.advance()? && playback.check().map(|_| true)?)
        })
    }

    /// The file's bytes from the start, for a [`Playback`] that is opened in another way.
    pub fn source(&self) -> io::Result<FileSource> {
        let path = self.copy.as_ref().map_or(self.path(), NamedTempFile::path);
        File::open(path).map(BufReader::new)
    }

    /// Runs `work`, which simulates toward `tick`, and names the file in its error or its panic.
    pub fn attempt<T>(
        &self,
        tick: Tick,
        work: impl FnOnce() -> Result<T, ReplayError>,
    ) -> Result<T, FileError> {
        self.outcome(tick, catch(work))
    }

    /// A panic is the same error, whether it was caught here or has ended a module.
    pub(crate) fn outcome<T>(
        &self,
        tick: Tick,
        caught: Result<Result<T, ReplayError>, String>,
    ) -> Result<T, FileError> {
        match caught {
            Err(message) | Ok(Err(ReplayError::Unplayable(RulesError::Panic(message)))) => {
                let path = self.path.clone();
                Err(FileError::Panic {
                    path,
                    tick,
                    message,
                })
            }
            Ok(outcome) => outcome.map_err(|cause| self.error(cause)),
        }
    }

    /// Names the file in `cause`. The replay counts as wrong, unless its header or the caller is.
    pub fn error(&self, cause: impl Into<ReplayError>) -> FileError {
        match cause.into() {
            cause @ (ReplayError::Rules { .. }
            | ReplayError::NotOurs { .. }
            | ReplayError::Unversioned(_)
            | ReplayError::Unplayable(_)
            | ReplayError::NoTick { .. }) => unusable(&self.path, cause),
            cause => FileError::Wrong {
                path: self.path.clone(),
                cause,
            },
        }
    }

    /// The error for a `tick` outside the replay, which starts or ends at `nearest`.
    pub fn no_tick(&self, tick: Tick, nearest: Tick) -> FileError {
        self.error(ReplayError::NoTick { tick, nearest })
    }
}

fn unusable(path: &Path, cause: ReplayError) -> FileError {
    let path = path.to_owned();
    FileError::Unusable { path, cause }
}

/// Reads from the first file, and writes what it has read to the second.
struct Tee<'a>(&'a File, &'a File);

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.write_all(&buffer[..read]).map(|()| read)
    }
}
