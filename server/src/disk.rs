//! Makes files and folders so that they outlive a power cut, and keep their secrets.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use phalanx_replay::rename;
use tempfile::NamedTempFile;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub(crate) use system::{
    belongs_to_owner_of, create_private_folder, is_shared, sync_folder, unshare,
};

/// Opens a file to write to, and keeps what is in it. A missing one is made for its owner alone.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    system::open_or_create(path, OpenOptions::new().write(true))
}

/// Opens a [private file](open_private), and empties it.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    system::open_or_create(path, OpenOptions::new().write(true).truncate(true))
}

/// Opens a [private file](open_private) to append to.
pub(crate) fn append_private(path: &Path) -> io::Result<File> {
    system::open_or_create(path, OpenOptions::new().append(true))
}

/// A temporary file in `folder` for its owner alone, with these bytes on the disk.
pub(crate) fn private_draft(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().make_in(folder, system::create_new)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Makes `bytes` the file's whole content, atomically and on the disk. It stays open at its end.
///
/// Close the old file first: on Windows not every file system can replace an open one.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let draft = path.with_added_extension("new");
    let write = || {
        let mut file = create_private(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        rename(&draft, path)?;
        path.parent().map_or(Ok(()), sync_folder)?;
        Ok(file)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Makes a private folder and its missing parents, so that they outlive a power cut.
pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    make_folder(parent)?;
    match create_private_folder(path) {
        // Another process may have been faster.
        Err(error) if !path.is_dir() => Err(error),
        _ => sync_folder(parent),
    }
}

/// Writes the text and a line end. The file appears whole or not at all, and for its owner only.
pub(crate) fn write_privately(path: &Path, line: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    make_folder(folder)?;
    let mut draft = private_draft(folder, format!("{line}\n").as_bytes())?;
    // On Windows, `persist` cannot replace a file that is being read.
    rename(draft.path(), path)?;
    draft.disable_cleanup(true);
    sync_folder(folder)
}

#[cfg(test)]
mod tests {
    use phalanx_testkit::rights::{is_open_to_others, open_to_all};

    use super::*;

    #[test]
    fn what_is_made_in_a_folder_that_is_open_to_all_is_for_its_owner_alone() {
        let root = tempfile::tempdir().unwrap();
        open_to_all(root.path());
        let path = |name| root.path().join(name);
        open_private(&path("opened")).unwrap();
        create_private(&path("created")).unwrap();
        append_private(&path("appended")).unwrap();
        replace(&path("replaced"), b"secret").unwrap();
        write_privately(&path("a/b/written"), "secret").unwrap();
        let made = walk(root.path());
        assert_eq!(made.len(), 7);
        for path in made {
            assert!(!is_open_to_others(&path), "{path:?}");
            assert!(!is_shared(&path).unwrap(), "{path:?}");
        }
    }

    fn walk(folder: &Path) -> Vec<std::path::PathBuf> {
        let items = folder.read_dir().into_iter().flatten();
        let paths = items.map(|item| item.unwrap().path());
        paths
            .flat_map(|it| [walk(&it), vec![it]].concat())
            .collect()
    }

    #[test]
    fn a_shared_file_is_found_and_taken_back_with_its_contents() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("file");
        fs::write(&path, "secret").unwrap();
        open_to_all(&path);
        assert!(is_open_to_others(&path) && is_shared(&path).unwrap());
        unshare(&path).unwrap();
        assert!(!is_open_to_others(&path) && !is_shared(&path).unwrap());
        assert_eq!(fs::read(path).unwrap(), b"secret");
    }

    #[test]
    fn a_private_file_is_kept_appended_to_or_emptied_also_at_a_long_path() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("long/".repeat(60)).join("file");
        write_privately(&path, "one").unwrap();
        open_private(&path).unwrap().write_all(b"O").unwrap();
        append_private(&path).unwrap().write_all(b"two").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"One\ntwo");
        create_private(&path).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"");
    }
}
