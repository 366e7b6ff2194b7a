//! A replay that the user named, which may be opened many times, and the failures that name it.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use phalanx_replay::{Playback, Reader, ReplayError};
use phalanx_sim::{Game, Runtime, Tick};
use tempfile::NamedTempFile;

use crate::cli::failure::Failure;
use crate::cli::panics::catch;

pub(crate) type Source = BufReader<File>;

pub(crate) struct ReplayFile {
    path: PathBuf,
    /// What came through a pipe, in which nothing can be sought.
    copy: Option<NamedTempFile>,
    bytes: u64,
}

impl ReplayFile {
    pub(crate) fn open(path: &Path) -> Result<Self, Failure> {
        let open = || {
            let mut file = File::open(path)?;
            let about = file.metadata()?;
            if about.is_file() {
                return Ok((None, about.len()));
            }
            // Refuses an endless device before the copy fills the disk.
            let mut copy = NamedTempFile::new()?;
            Reader::open(Tee(&mut file, copy.as_file_mut()))?;
            io::copy(&mut file, &mut copy)?;
            let bytes = copy.as_file().metadata()?.len();
            Ok((Some(copy), bytes))
        };
        let path = path.to_owned();
        match open() {
            Ok((copy, bytes)) => Ok(Self { path, copy, bytes }),
            Err(cause) => Err(Failure::UnusableReplay { path, cause }),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn source(&self) -> io::Result<Source> {
        let path = self.copy.as_ref().map_or(self.path(), NamedTempFile::path);
        File::open(path).map(BufReader::new)
    }

    /// Reads the header.
    pub(crate) fn reader(&self) -> Result<Reader<Source>, Failure> {
        let source = self.source().map_err(ReplayError::from);
        source.and_then(Reader::open).map_err(self.unusable())
    }

    /// At `tick`, which has been checked.
    pub(crate) fn playback_at(
        &self,
        game: &Game,
        runtime: &Runtime,
        tick: Tick,
    ) -> Result<Playback<Source>, Failure> {
        let mut playback = self.playback_near(game, runtime, tick)?;
        self.seek(&mut playback, tick)?;
        Ok(playback)
    }

    /// At the last keyframe that is not after `tick`.
    pub(crate) fn playback_near(
        &self,
        game: &Game,
        runtime: &Runtime,
        tick: Tick,
    ) -> Result<Playback<Source>, Failure> {
        self.opened(tick, |source| {
            Playback::open_near(source, game, runtime, tick)
        })
    }

    /// The same, where a player's order must not pass for a keyframe.
    pub(crate) fn playback_to_play_on(
        &self,
        game: &Game,
        runtime: &Runtime,
        tick: Tick,
    ) -> Result<Playback<Source>, Failure> {
        self.opened(tick, |source| {
            Playback::open_near_by_reading(source, game, runtime, tick)
        })
    }

    fn opened(
        &self,
        tick: Tick,
        open: impl FnOnce(Source) -> Result<Playback<Source>, ReplayError>,
    ) -> Result<Playback<Source>, Failure> {
        self.reader()?;
        let opened = catch(|| open(self.source()?)).map_err(self.panicked(tick))?;
        opened.map_err(self.wrong())
    }

    pub(crate) fn seek(&self, playback: &mut Playback<Source>, tick: Tick) -> Result<(), Failure> {
        let sought = catch(|| playback.seek(tick));
        sought
            .map_err(self.panicked(playback.world().tick().after(1)))?
            .map_err(self.wrong())
    }

    /// Steps to the next tick and checks it. Returns `false` if there is none.
    pub(crate) fn step(&self, playback: &mut Playback<Source>) -> Result<bool, Failure> {
        let next = playback.world().tick().after(1);
        let stepped = catch(|| Ok(playback.advance()? && playback.check().map(|_| true)?));
        stepped.map_err(self.panicked(next))?.map_err(self.wrong())
    }

    pub(crate) fn lacks(&self, tick: Tick, nearest: Tick) -> Failure {
        self.unusable()(ReplayError::NoTick { tick, nearest })
    }

    /// For an error after the header's own bytes: the replay is wrong, unless the user or the header is.
    pub(crate) fn wrong(&self) -> impl Fn(ReplayError) -> Failure {
        move |cause| match cause {
            ReplayError::Rules { .. }
            | ReplayError::Unpack(_)
            | ReplayError::Setup(_)
            | ReplayError::NoTick { .. } => self.unusable()(cause),
            cause => Failure::WrongReplay {
                path: self.path.clone(),
                cause,
            },
        }
    }

    pub(crate) fn unusable(&self) -> impl Fn(ReplayError) -> Failure {
        move |cause| Failure::UnusableReplay {
            path: self.path.clone(),
            cause,
        }
    }

    pub(crate) fn panicked(&self, tick: Tick) -> impl Fn(String) -> Failure {
        move |message| Failure::ReplayPanics {
            path: self.path.clone(),
            tick,
            message,
        }
    }
}

/// Reads from the first, and writes what it read to the second.
struct Tee<'a>(&'a mut File, &'a mut File);

impl io::Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        io::Write::write_all(self.1, &buffer[..read]).map(|()| read)
    }
}
