//! Takes back the rights that others have to a data folder, as to one that was copied or mounted.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use super::{LOCK, MATCHES, SCRATCH, ids_in};

/// The server's own files at the top of the folder.
const FILES: [&str; 8] = [
    LOCK,
    "server.key",
    "adopted.key",
    "key.settled",
    "api.token",
    "api.url",
    "api.lock",
    "webhook.secret",
];

/// The permissions of a file's group and of everybody else.
const OF_OTHERS: u32 = 0o077;

/// Marks a folder that several users share, such as `/tmp`.
const STICKY: u32 = 0o1000;

/// A failure is only logged, since some file systems have no such permissions.
pub(super) fn restore(data: &Path) {
    if let Err(error) = restrict_data_folder(data) {
        tracing::warn!(%error, "cannot make the data folder private; others may read its secrets");
    }
}

fn restrict_data_folder(data: &Path) -> io::Result<()> {
    // One file that cannot be changed must not leave the others open.
    let files = FILES.map(|name| restrict_unless_link(&data.join(name)));
    let folders = [MATCHES, SCRATCH].map(|name| restrict_matches(&data.join(name)));
    let mut outcome = files.into_iter().chain(folders).collect::<io::Result<()>>();
    outcome = outcome.and(restrict_tree(&data.join("acme")));
    for item in fs::read_dir(data)? {
        let item = item?;
        // `demo` and `play` keep their folders in the server's.
        if item.file_type()?.is_dir() && is_data_folder(&item.path()) {
            outcome = outcome.and(restrict_data_folder(&item.path()));
        }
    }
    if is_the_servers_alone(data)? {
        restrict(data, &fs::metadata(data)?)?;
    }
    outcome
}

fn is_data_folder(path: &Path) -> bool {
    path.join(LOCK).is_file() && path.join(MATCHES).is_dir() && path.join(SCRATCH).is_dir()
}

fn restrict_matches(folder: &Path) -> io::Result<()> {
    let mut outcome = restrict(folder, &fs::metadata(folder)?);
    for id in ids_in(folder)? {
        outcome = outcome.and(restrict_match(&folder.join(id.to_string())));
    }
    outcome
}

/// A folder that is private already is not searched, so a start does not look at every file.
fn restrict_match(folder: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(folder)?;
    if !metadata.is_dir() || !is_shared(&metadata) {
        return Ok(());
    }
    restrict_tree(folder)
}

fn restrict_tree(path: &Path) -> io::Result<()> {
    let mut inside = Ok(());
    if fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
        inside = fs::read_dir(path)?.try_for_each(|item| restrict_tree(&item?.path()));
    }
    restrict_unless_link(path).and(inside)
}

/// Whether restricting the folder itself takes nothing from anybody. It would if the folder is another
/// user's, as a volume's root is, or if it has other things that are open, as with `--data .`.
fn is_the_servers_alone(data: &Path) -> io::Result<bool> {
    let folder = fs::metadata(data)?;
    let server = fs::metadata(data.join(LOCK))?.uid();
    if folder.uid() != server || folder.mode() & STICKY != 0 {
        return Ok(false);
    }
    let mut items = fs::read_dir(data)?.flatten();
    Ok(!items.any(|item| fs::metadata(item.path()).is_ok_and(|found| is_shared(&found))))
}

/// What a link leads to is the operator's, such as a mounted secret.
fn restrict_unless_link(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_symlink() => Ok(()),
        Ok(metadata) => restrict(path, &metadata),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

fn restrict(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if !is_shared(metadata) {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(metadata.mode() & !OF_OTHERS))
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}

fn is_shared(metadata: &Metadata) -> bool {
    metadata.mode() & OF_OTHERS != 0
}
