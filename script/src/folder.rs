//! Reads a game's scripts and images from its folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use phalanx_sim::Scripts;
use walkdir::{DirEntry, WalkDir};

use crate::{MAIN_FILE, limits};

/// The folder whose PNG files go with the scripts. Maps and screenshots lie elsewhere, and don't.
pub const IMAGES: &str = "images";

/// A folder that holds no game.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FolderError {
    path: PathBuf,
    cause: String,
}

impl FolderError {
    fn new(path: &Path, cause: impl ToString) -> Self {
        Self {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// Every `.lua` file under a folder, and every `.png` file under its [`IMAGES`].
///
/// Files and folders whose names begin with a dot are left out, and so are an editor's definitions,
/// which end in `.d.lua`. A script's text is the same however an editor has saved it.
///
/// # Errors
/// If a file can't be read, there are too many bytes, or there is no main file.
pub fn read_folder(folder: &Path) -> Result<Scripts, FolderError> {
    let is_shown =
        |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let mut scripts = Scripts::default();
    let mut bytes_left = limits::FILE_BYTES;
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(folder).to_owned();
            FolderError::new(
                &path,
                error.into_io_error().unwrap_or(io::ErrorKind::Other.into()),
            )
        })?;
        let path = entry.path();
        let parts = path.strip_prefix(folder).unwrap_or(path).iter();
        let name = Vec::from_iter(parts.map(|it| it.to_string_lossy())).join("/");
        let is_script = name.ends_with(".lua") && !name.ends_with(".d.lua");
        let is_image =
            name.starts_with(&format!("{IMAGES}/")) && name.to_lowercase().ends_with(".png");
        if entry.file_type().is_dir() || !(is_script || is_image) {
            continue;
        }
        // A stranger's game could otherwise have any file of this machine sent to the other players.
        if !entry.file_type().is_file() {
            return Err(FolderError::new(
                path,
                "a game's files must be plain ones, and no links",
            ));
        }
        let bytes = read(path, &mut bytes_left).map_err(|cause| FolderError::new(path, cause))?;
        let bytes = if is_script {
            text_of(path, &bytes)?
        } else {
            bytes
        };
        scripts.0.insert(name, bytes);
    }
    if !scripts.0.contains_key(MAIN_FILE) {
        return Err(FolderError::new(folder, missing_main_file(folder)));
    }
    Ok(scripts)
}

fn read(path: &Path, bytes_left: &mut usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(*bytes_left as u64 + 1)
        .read_to_end(&mut bytes)?;
    let most = limits::FILE_BYTES >> 20;
    let too_large = || {
        io::Error::other(format!(
            "a game's scripts and images may take {most} MiB in all"
        ))
    };
    *bytes_left = bytes_left.checked_sub(bytes.len()).ok_or_else(too_large)?;
    Ok(bytes)
}

/// The bytes are UTF-8, unless a byte order mark says that they are UTF-16.
fn text_of(path: &Path, bytes: &[u8]) -> Result<Vec<u8>, FolderError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err(FolderError::new(path, "it is not UTF-8; save it as that"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").into_bytes())
}

fn missing_main_file(folder: &Path) -> String {
    if folder.is_file() {
        return format!("this is a file; name the folder that holds {MAIN_FILE}");
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    match names.find(|name| name.to_lowercase().starts_with(MAIN_FILE)) {
        Some(near) => format!("there is no {MAIN_FILE}; rename {near} to that"),
        None => format!("there is no {MAIN_FILE}; `phalanx new DIR` writes a game to start from"),
    }
}
