//! Replaces a file in one step, once its new contents are whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::Duration;

use tempfile::NamedTempFile;

/// On Windows a virus scanner or an indexer opens a new file for a moment, in which neither it nor
/// its folder can be renamed. These outlast that.
const RENAME_TRIES: usize = 25;
const RENAME_PAUSE: Duration = Duration::from_millis(20);

/// `ERROR_ACCESS_DENIED` and `ERROR_SHARING_VIOLATION`.
const IN_USE_ON_WINDOWS: [Option<i32>; 2] = [Some(5), Some(32)];

/// A temporary file that takes the place of another on [`commit`](Self::commit).
///
/// Dropping it deletes what was written, and leaves the old file.
#[derive(Debug)]
pub struct AtomicFile {
    file: NamedTempFile,
    /// The path to replace. It is absolute, and its links are resolved.
    target: PathBuf,
}

impl AtomicFile {
    /// Creates an empty file in the folder of `path`.
    ///
    /// # Errors
    ///
    /// If `path` is not a regular file, or its folder takes no new one.
    pub fn beside(path: &Path) -> io::Result<Self> {
        // A rename would put the new file in the place of a pipe, or of `/dev/null`.
        if path.exists() && !path.is_file() {
            let cause = "it is not a regular file";
            return Err(io::Error::new(ErrorKind::InvalidInput, cause));
        }
        let target = path.canonicalize().or_else(|_| path::absolute(path))?;
        // Unlike `tempfile_in`, this gives it the permissions of any new file.
        let file = tempfile::Builder::new()
            .prefix(".saving-")
            .make_in(folder_of(&target), |name| File::create_new(name))?;
        Ok(Self { file, target })
    }

    /// The file to write to.
    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Syncs the file and renames it. A crash leaves the old file or the new one.
    pub fn commit(mut self) -> io::Result<()> {
        self.file().sync_all()?;
        // On Windows, `persist` cannot replace a file that is being read.
        rename(self.file.path(), &self.target)?;
        self.file.disable_cleanup(true);
        match cfg!(unix) {
            true => File::open(folder_of(&self.target))?.sync_all(),
            // A file's name is among what Windows syncs with it.
            false => self.file().sync_all(),
        }
    }
}

/// Does what [`fs::rename`] does, but on Windows waits up to half a second for a file that is in use.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    for _ in 1..RENAME_TRIES {
        match fs::rename(from, to) {
            Err(error) if cfg!(windows) && IN_USE_ON_WINDOWS.contains(&error.raw_os_error()) => {
                thread::sleep(RENAME_PAUSE);
            }
            outcome => return outcome,
        }
    }
    fs::rename(from, to)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn written(path: &Path, text: &str) -> AtomicFile {
        let new = AtomicFile::beside(path).unwrap();
        new.file().write_all(text.as_bytes()).unwrap();
        new
    }

    #[test]
    fn only_a_commit_replaces_the_file_even_while_it_is_being_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        written(&path, "old").commit().unwrap();
        drop(written(&path, "dropped"));
        let reader = File::open(&path).unwrap();
        written(&path, "new").commit().unwrap();
        assert_eq!(io::read_to_string(reader).unwrap(), "old");
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[cfg(windows)]
    #[test]
    fn a_commit_waits_for_a_reader_who_forbids_it() {
        use std::os::windows::fs::OpenOptionsExt;

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        written(&path, "old").commit().unwrap();
        let scanner = File::options()
            .read(true)
            .share_mode(0)
            .open(&path)
            .unwrap();
        assert!(written(&path, "refused").commit().is_err());
        let new = written(&path, "new");
        thread::spawn(move || {
            thread::sleep(2 * RENAME_PAUSE);
            drop(scanner);
        });
        new.commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_is_written_through_and_a_special_file_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let [link, target, socket] = ["link", "target", "socket"].map(|it| folder.path().join(it));
        fs::write(&target, "old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        written(&link, "new").commit().unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(target).unwrap(), "new");

        let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        assert!(AtomicFile::beside(&socket).is_err());
    }
}
