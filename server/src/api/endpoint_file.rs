//! Tells commands on this machine where the API is, for only as long as it is there.
//!
//! A killed server leaves its URL behind, and whoever gets the port next must not be sent the token.
//! So the URL only counts while a lock is held. That is on a file of its own, since on Windows a
//! locked file cannot be read.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::Api;
use crate::disk::{open_private, write_privately};

const LOCK_FILE: &str = "api.lock";

/// A command that reads the URL holds the lock for an instant, so the server tries it repeatedly.
const LOCK_TRIES: usize = 100;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// The file with the API's URL, and the lock that vouches for it. Dropping it removes the file.
pub(super) struct EndpointFile {
    url_file: PathBuf,
    lock: File,
}

impl EndpointFile {
    /// The lock comes last, so that it never vouches for an earlier server's URL.
    pub(super) fn create(data: &Path, url: &str) -> io::Result<Self> {
        let url_file = data.join(Api::URL_FILE);
        let lock = write_privately(&url_file, url).and_then(|()| lock(data));
        let lock = lock.inspect_err(|_| drop(fs::remove_file(&url_file)))?;
        Ok(Self { url_file, lock })
    }
}

impl Drop for EndpointFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.url_file);
        let _ = self.lock.unlock();
    }
}

fn lock(data: &Path) -> io::Result<File> {
    let file = open_private(&data.join(LOCK_FILE))?;
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => thread::sleep(LOCK_PAUSE),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Err(io::Error::other(format!("{LOCK_FILE} stays locked")))
}

/// The URL, if a server holds the lock.
pub(super) fn read(data: &Path) -> io::Result<String> {
    // The lock is shared, so that one command does not take another for the server.
    match File::open(data.join(LOCK_FILE))?.try_lock_shared() {
        Err(TryLockError::WouldBlock) => {
            fs::read_to_string(data.join(Api::URL_FILE)).map(|url| url.trim().to_owned())
        }
        Err(TryLockError::Error(error)) => Err(error),
        Ok(()) => Err(io::Error::new(
            ErrorKind::NotFound,
            "its server has stopped",
        )),
    }
}
