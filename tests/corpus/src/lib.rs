//! Verifies the recorded matches in `tests/corpus/replays` where the `phalanx` binary is not built: on
//! aarch64 under an emulator, and on wasm32.

pub mod spells;
mod verify;
#[cfg(target_arch = "wasm32")]
mod wasm;
pub mod yard;

use std::path::{Path, PathBuf};
use std::{fs, io};

use phalanx_sim::Game;
pub use verify::{Fault, Verified, verify};

/// The game of this name, if the corpus has matches of it. A scripted match has its host's name.
pub fn game_named(name: &str) -> Option<Game> {
    [phalanx_script::standard(), yard::game()]
        .into_iter()
        .find(|game| game.name() == name)
}

/// The replays under a folder, in the order of their paths.
///
/// # Errors
///
/// If a folder cannot be read.
pub fn replays_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(replays_in(&path)?);
        } else if path.extension().is_some_and(|ending| ending == "replay") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
