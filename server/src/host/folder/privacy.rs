//! Takes back the rights that others have to a data folder, as to one that was copied or mounted.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::{LOCK, MATCHES, SCRATCH, ids_in};
use crate::disk::{belongs_to_owner_of, is_shared, unshare};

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
        restrict(data)?;
    }
    outcome
}

fn is_data_folder(path: &Path) -> bool {
    path.join(LOCK).is_file() && path.join(MATCHES).is_dir() && path.join(SCRATCH).is_dir()
}

fn restrict_matches(folder: &Path) -> io::Result<()> {
    let mut outcome = restrict(folder);
    for id in ids_in(folder)? {
        outcome = outcome.and(restrict_match(&folder.join(id.to_string())));
    }
    outcome
}

/// A folder that is private already is not searched, so a start does not look at every file.
fn restrict_match(folder: &Path) -> io::Result<()> {
    if !fs::symlink_metadata(folder)?.is_dir() || !is_shared(folder)? {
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
    if !belongs_to_owner_of(data, &data.join(LOCK))? {
        return Ok(false);
    }
    let mut items = fs::read_dir(data)?.flatten();
    Ok(!items.any(|item| is_shared(&item.path()).unwrap_or(false)))
}

/// What a link leads to is the operator's, such as a mounted secret.
fn restrict_unless_link(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_symlink() => Ok(()),
        Ok(_) => restrict(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

fn restrict(path: &Path) -> io::Result<()> {
    let outcome = is_shared(path).and_then(|is_shared| match is_shared {
        true => unshare(path),
        false => Ok(()),
    });
    outcome.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}
