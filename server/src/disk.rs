//! Makes files and folders so that they outlive a power cut, and keep their secrets.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

/// Puts a folder's names on the disk. Only Unix can open a folder as a file.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        // The empty path is the parent of a bare name.
        File::open(Path::new(".").join(path))?.sync_all()?;
    }
    Ok(())
}

/// Opens a file to write, and makes it for its owner alone if it is missing. On Windows it gets
/// the rights of its folder.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

/// Makes `bytes` the file's whole content, atomically and on the disk. It stays open at its end.
///
/// Close the old file first: on Windows not every file system can replace an open one.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let draft = path.with_added_extension("new");
    let write = || {
        let mut file = File::create(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        path.parent().map_or(Ok(()), sync_folder)?;
        Ok(file)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Makes a folder and its missing parents, so that they outlive a power cut.
pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    make_folder(parent)?;
    fs::create_dir_all(path)?;
    sync_folder(parent)
}
