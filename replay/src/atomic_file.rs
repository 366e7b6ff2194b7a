//! Replaces a file in one step, once its new contents are whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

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
        fs::rename(self.file.path(), &self.target)?;
        self.file.disable_cleanup(true);
        // Only Unix can open a folder as a file.
        if cfg!(unix) {
            File::open(folder_of(&self.target))?.sync_all()?;
        }
        Ok(())
    }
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
