//! A file that is written beside its place, and takes that in one step once it is whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

/// Dropping it deletes what was written, and leaves the old file.
pub(crate) struct Draft {
    file: NamedTempFile,
    /// Absolute, and the target of any link.
    place: PathBuf,
}

impl Draft {
    pub(crate) fn beside(path: &Path) -> io::Result<Self> {
        // A rename would put the draft in the place of a pipe, or of `/dev/null`.
        if path.exists() && !path.is_file() {
            let cause = "it is not a regular file";
            return Err(io::Error::new(ErrorKind::InvalidInput, cause));
        }
        let place = path.canonicalize().or_else(|_| path::absolute(path))?;
        // Unlike `tempfile_in`, this gives it the permissions of any new file.
        let file = tempfile::Builder::new()
            .prefix(".saving-")
            .make_in(folder_of(&place), |draft| File::create_new(draft))?;
        Ok(Self { file, place })
    }

    pub(crate) fn file(&self) -> &File {
        self.file.as_file()
    }

    /// A crash leaves the old file or the new one.
    pub(crate) fn commit(mut self) -> io::Result<()> {
        self.file().sync_all()?;
        // On Windows, `persist` cannot replace a file that is being read.
        fs::rename(self.file.path(), &self.place)?;
        self.file.disable_cleanup(true);
        // Only Unix can open a folder as a file.
        if cfg!(unix) {
            File::open(folder_of(&self.place))?.sync_all()?;
        }
        Ok(())
    }
}

fn folder_of(place: &Path) -> &Path {
    place.parent().unwrap_or(place)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn draft(path: &Path, text: &str) -> Draft {
        let draft = Draft::beside(path).unwrap();
        draft.file().write_all(text.as_bytes()).unwrap();
        draft
    }

    #[test]
    fn only_a_commit_replaces_the_file_even_while_it_is_being_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        draft(&path, "old").commit().unwrap();
        drop(draft(&path, "dropped"));
        let reader = File::open(&path).unwrap();
        draft(&path, "new").commit().unwrap();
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
        draft(&link, "new").commit().unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(target).unwrap(), "new");

        let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        assert!(Draft::beside(&socket).is_err());
    }
}
