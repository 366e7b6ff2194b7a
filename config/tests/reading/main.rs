//! Reads scenarios and maps through the public API.

mod bases;
mod built_in;
mod editors;
mod game;
mod maps;
mod mistakes;
#[cfg(feature = "editors")]
mod objects;
mod overlays;
mod own_game;
#[cfg(feature = "editors")]
mod pictures;
mod places;
mod scenarios;
mod settings;
mod terrain;
#[cfg(feature = "editors")]
mod tiled;
mod uploads;

use std::fs;

use phalanx_config::{ConfigError, Scenario};
use phalanx_sim::setup::Setup;
use tempfile::TempDir;

use crate::game::{catalogue, game};

/// Has one of everything, each on a line of its own.
const SCENARIO: &str = r#"// A sample.
(
    map: File(path: "yard.map", tile_size: 2.0),
    seed: 7,
    players: 2,
    kinds: {
        "runner": (
            radius: 0.4,
            speed: 6,
            flock: (radius: 3),
            health: 20,
        ),
    },
    obstacles: [
        (at: (9.5, 6.25), radius: 1.5),
    ],
    spawns: [
        (group: "left", player: 0, kind: "runner", count: 4, at: (1.5, 1.5)),
        (
            group: "right",
            player: 1,
            kind: "tank",
            count: 3,
            at: (14, 5),
            spread: 2,
        ),
    ],
    orders: [
        (tick: 0, group: "left", order: Move(to: (13, 3))),
        (tick: 30, group: "right", order: Stop),
    ],
)
"#;

const MAP: &str = "type octile\nheight 4\nwidth 8\nmap\n...@O...\n.G.TW.S.\n........\n@.......\n";

fn parse(text: &str) -> Result<Setup, ConfigError> {
    Scenario::parse("test.ron", text.as_bytes(), &game(), &catalogue()).map(|read| read.setup)
}

/// Saves the two as `test.ron` and `yard.map` in a new folder, and loads them from there.
fn load(scenario: impl AsRef<[u8]>, map: impl AsRef<[u8]>) -> Result<Setup, ConfigError> {
    load_files(scenario.as_ref(), &[("yard.map", map.as_ref())])
}

fn load_files(scenario: impl AsRef<[u8]>, files: &[(&str, &[u8])]) -> Result<Setup, ConfigError> {
    let folder = save(scenario, files);
    open(folder.path().join("test.ron")).map(|read| read.setup)
}

/// A new folder with `test.ron`, and other files by their paths.
fn save(scenario: impl AsRef<[u8]>, files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("test.ron"), scenario).unwrap();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn open(name_or_path: impl AsRef<std::path::Path>) -> Result<Scenario, ConfigError> {
    Scenario::load(name_or_path.as_ref(), &game(), &catalogue())
}

/// `text` with its one `old` replaced.
#[track_caller]
fn edit(text: &str, old: &str, new: &str) -> String {
    assert_eq!(text.matches(old).count(), 1, "{old:?} must occur once");
    text.replace(old, new)
}

#[track_caller]
fn assert_refused(result: Result<Setup, ConfigError>, file: &str, line: usize, cause: &str) {
    let Err(error) = result else {
        panic!("accepted, instead of {cause:?}");
    };
    assert!(
        error.file().ends_with(file) && error.line() == Some(line) && error.cause().contains(cause),
        "expected {file}:{line} and {cause:?}, got {error}"
    );
}
