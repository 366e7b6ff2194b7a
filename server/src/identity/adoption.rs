//! Keeps the invites of a data folder from version 0.1.0 valid, whose server had a certificate.
//!
//! That version made `server.key` in every folder, had invites pin the certificate's key all the
//! same, and stored nothing about it. So the first start on such a folder decides, once: if it is
//! given a certificate that was there when the folder was last used, it adopts that key.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use super::KEY_FILE;
use crate::ServerError;
use crate::disk::{create_private, sync_folder, write_privately};
use crate::tls::{Certificate, PemFile};

/// The adopted key, with the certificate that carries it in a handshake.
const ADOPTED_FILE: &str = "adopted.key";

/// An empty file, which says that the folder's pinned key has been decided.
const SETTLED_FILE: &str = "key.settled";

/// A certificate's dates are in whole seconds.
const DATE_PRECISION: Duration = Duration::from_secs(1);

/// When a server last started or stopped on a folder whose pinned key is undecided. Each made or
/// removed `api.url` there. Ask before the folder is opened.
pub(crate) fn last_unsettled_use(data: &Path) -> Option<SystemTime> {
    let has = |name| data.join(name).exists();
    let is_unsettled = has(KEY_FILE) && has("lock") && !has(SETTLED_FILE);
    is_unsettled.then(|| modified(data).unwrap_or_else(|_| SystemTime::now()))
}

/// Decides on the pinned key if that is still to do. Gives the adopted one, if the folder has one.
pub(super) fn settle(
    data: &Path,
    last_use: Option<SystemTime>,
    certificate: Option<&(PathBuf, PathBuf)>,
) -> Result<Option<Certificate>, ServerError> {
    let path = data.join(ADOPTED_FILE);
    if let (Some(last_use), Some((chain, key))) = (last_use, certificate)
        && !path.exists()
    {
        let chain = PemFile::read(chain)?;
        adopt(&path, last_use, &chain, &PemFile::read(key)?)?;
    }
    let settled = data.join(SETTLED_FILE);
    // A server must start on a full disk too. The next start then decides again.
    if !settled.exists()
        && let Err(error) = create_private(&settled).and_then(|_| sync_folder(data))
    {
        tracing::warn!(%error, "cannot write {}", settled.display());
    }
    let read = || Certificate::read(&path, &path);
    path.exists().then(read).transpose()
}

fn adopt(
    path: &Path,
    last_use: SystemTime,
    chain: &PemFile,
    key: &PemFile,
) -> Result<(), ServerError> {
    // Either date alone misleads: a key's file may be a fresh copy, and a renewal may keep the key.
    let is_newly_issued = Certificate::parse(chain, key)?.not_before + DATE_PRECISION > last_use;
    let is_newly_written = modified(&key.path).is_ok_and(|written| written > last_use);
    if is_newly_issued && is_newly_written {
        tracing::info!(
            "{} is newer than this folder's last use, so invites go on pinning {KEY_FILE}",
            key.path.display()
        );
        return Ok(());
    }
    let both = format!("{}\n{}", key.text.trim(), chain.text.trim());
    write_privately(path, &both).map_err(|cause| ServerError::KeyFile {
        path: path.to_owned(),
        cause,
    })?;
    tracing::warn!(
        "earlier invites pin the certificate's key, so the server keeps it as {}; if this folder \
         never had a certificate, delete that file and restart",
        path.display()
    );
    Ok(())
}

fn modified(path: &Path) -> io::Result<SystemTime> {
    fs::metadata(path)?.modified()
}
