//! What it takes for a new file to outlive a power cut.

use std::fs::File;
use std::io;
use std::path::Path;

/// Puts a folder's names on the disk. Only Unix can open a folder as a file.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        // The empty path is the parent of a bare name.
        File::open(Path::new(".").join(path))?.sync_all()?;
    }
    Ok(())
}
