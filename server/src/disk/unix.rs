//! Private files and synced folders on Unix, where a mode says who may read a file.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// The permissions of a file's group and of everybody else.
const OF_OTHERS: u32 = 0o077;

/// Marks a folder that several users share, such as `/tmp`.
const STICKY: u32 = 0o1000;

/// Puts a folder's names on the disk.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    // The empty path is the parent of a bare name.
    File::open(Path::new(".").join(path))?.sync_all()
}

/// Opens a file, and makes it for its owner alone if it is missing.
pub(super) fn open_or_create(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create(true).mode(0o600).open(path)
}

/// Makes a file for its owner alone, and fails if there is one.
pub(super) fn create_new(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true).mode(0o600).open(path)
}

/// Makes a folder for its owner alone, and fails if there is one.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)
}

/// Whether others than its owner have a right to it.
pub(crate) fn is_shared(path: &Path) -> io::Result<bool> {
    Ok(fs::metadata(path)?.mode() & OF_OTHERS != 0)
}

/// Takes away the rights of others.
pub(crate) fn unshare(path: &Path) -> io::Result<()> {
    let mode = fs::metadata(path)?.mode();
    fs::set_permissions(path, Permissions::from_mode(mode & !OF_OTHERS))
}

/// Whether the folder belongs to the file's owner, and to no other user.
pub(crate) fn belongs_to_owner_of(folder: &Path, file: &Path) -> io::Result<bool> {
    let folder = fs::metadata(folder)?;
    Ok(folder.uid() == fs::metadata(file)?.uid() && folder.mode() & STICKY == 0)
}
