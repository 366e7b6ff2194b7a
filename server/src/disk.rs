//! Makes files and folders so that they outlive a power cut, and keep their secrets.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Puts a folder's names on the disk. Only Unix can open a folder as a file.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        // The empty path is the parent of a bare name.
        File::open(Path::new(".").join(path))?.sync_all()?;
    }
    Ok(())
}

/// Options that write to a file, and make it for its owner alone if it is missing. On Windows it
/// gets the rights of its folder.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}

/// Opens a [private file](private_file), and keeps what is in it.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    private_file().truncate(false).open(path)
}

/// Opens a [private file](private_file), and empties it.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    private_file().truncate(true).open(path)
}

/// A builder of folders that are for their owner alone.
pub(crate) fn private_folder() -> DirBuilder {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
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
        fs::rename(&draft, path)?;
        path.parent().map_or(Ok(()), sync_folder)?;
        Ok(file)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Makes a [private folder](private_folder) and its missing parents, so that they outlive a power cut.
pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else {
        return Ok(());
    };
    make_folder(parent)?;
    private_folder().recursive(true).create(path)?;
    sync_folder(parent)
}

/// Writes the text and a line end. The file appears whole or not at all, and for its owner only.
pub(crate) fn write_privately(path: &Path, line: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    make_folder(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(format!("{line}\n").as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_folder(folder)
}
