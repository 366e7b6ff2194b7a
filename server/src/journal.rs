//! The file in the data folder to which a match is written as it goes. It is the match's replay.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use phalanx_protocol::replay::{Header, Writer};
use phalanx_protocol::{End, Turn};

use crate::ServerError;

const FOLDER: &str = "replays";

/// Unbuffered: once a call returns, the record outlives the process.
pub(crate) struct Journal {
    path: PathBuf,
    writer: Writer<File>,
}

impl Journal {
    pub(crate) fn create(data: &Path, header: &Header) -> Result<Self, ServerError> {
        let folder = data.join(FOLDER);
        let (path, file) = create_file(&folder).map_err(|cause| ServerError::Journal {
            path: folder,
            cause,
        })?;
        match Writer::create(file, header) {
            Ok(writer) => Ok(Self { path, writer }),
            Err(cause) => Err(ServerError::Journal { path, cause }),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn turn(&mut self, turn: &Turn) -> Result<(), ServerError> {
        self.writer.turn(turn).map_err(|cause| self.failed(cause))
    }

    /// Also waits for the disk, so that a finished match outlives a power cut.
    pub(crate) fn end(&mut self, end: &End) -> Result<(), ServerError> {
        let written = self.writer.end(end);
        written
            .and_then(|()| self.writer.get_ref().sync_all())
            .map_err(|cause| self.failed(cause))
    }

    fn failed(&self, cause: io::Error) -> ServerError {
        ServerError::Journal {
            path: self.path.clone(),
            cause,
        }
    }
}

/// A new file named after the time. No earlier replay is ever overwritten.
fn create_file(folder: &Path) -> io::Result<(PathBuf, File)> {
    fs::create_dir_all(folder)?;
    let folder = path::absolute(folder)?;
    let mut stamp = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_millis();
    loop {
        let path = folder.join(format!("match-{stamp}.replay"));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => stamp += 1,
            created => return Ok((path, created?)),
        }
    }
}
