//! A scenario, from its name, path or text to a checked setup.

mod fields;
mod files;
mod ground;
mod kinds;
mod locate;
mod markers;
mod orders;
mod points;
mod setup;
mod spawns;
mod terrain;
mod upload;

use std::io;
use std::path::Path;

use phalanx_sim::Game;
use phalanx_sim::setup::Setup;
use phalanx_sim::spelling;

use self::files::MapFiles;
use self::spawns::Origin;
pub use self::upload::Upload;
use crate::catalogue::Catalogue;
use crate::disk;
use crate::error::{ConfigError, Result};
use crate::limits::SCENARIO_BYTES;
use crate::source::Source;

/// A scenario that has been read and has passed [`Setup::check`].
///
/// ```
/// use phalanx_config::{Catalogue, Scenario};
///
/// let (game, catalogue) = (phalanx_game::standard(), Catalogue::standard());
/// let battle = Scenario::load("battle".as_ref(), &game, &catalogue)?;
/// assert!(!battle.setup.spawns.is_empty());
/// # Ok::<(), phalanx_config::ConfigError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scenario {
    /// What a match starts from. It holds no path and no name of a map.
    pub setup: Setup,
    source: Source,
    /// The built-in tables of kinds, the earliest first.
    built_in_kinds: Vec<Source>,
    /// For each spawn of the setup, where it is written.
    spawn_origins: Vec<Origin>,
    /// For each order of the setup, its index in the scenario's list.
    order_origins: Vec<usize>,
}

impl Scenario {
    /// Reads the built-in scenario of that name, or else the file at that path, with its map.
    ///
    /// A file that has the name of a built-in scenario is reached as `./NAME`.
    ///
    /// # Errors
    /// With the first thing that is unreadable, malformed or out of range.
    pub fn load(name_or_path: &Path, game: &Game, catalogue: &Catalogue) -> Result<Self> {
        if let Some(source) = catalogue.scenario(&name_or_path.to_string_lossy()) {
            return setup::read(source, MapFiles::None, game, catalogue);
        }
        let source = read_file(name_or_path, catalogue)?;
        setup::read(source, MapFiles::Beside(name_or_path), game, catalogue)
    }

    /// Reads the built-in scenario of that name. This never touches the disk.
    ///
    /// # Errors
    /// If there is none, or it has a mistake.
    pub fn built_in(name: &str, game: &Game, catalogue: &Catalogue) -> Result<Self> {
        let source = catalogue.scenario(name).ok_or_else(|| {
            let cause = spelling::unknown("built-in scenario", name, catalogue.scenario_names());
            ConfigError::new("scenario", None, cause)
        })?;
        setup::read(source, MapFiles::None, game, catalogue)
    }

    /// Reads a scenario from the bytes of a file, which errors call `name`.
    ///
    /// This never touches the disk, so a `File` map is refused.
    ///
    /// ```
    /// use phalanx_config::{Catalogue, Scenario};
    ///
    /// let (game, catalogue) = (phalanx_game::standard(), Catalogue::standard());
    /// let text = "(map: Open(width: 64, height: 64), sead: 7)";
    /// let error = Scenario::parse("mine.ron", text.as_bytes(), &game, &catalogue).unwrap_err();
    /// assert_eq!(error.to_string(), "mine.ron:1:36: unknown field `sead`; did you mean `seed`?");
    /// ```
    ///
    /// # Errors
    /// With the first thing that is malformed or out of range.
    pub fn parse(name: &str, bytes: &[u8], game: &Game, catalogue: &Catalogue) -> Result<Self> {
        disk::check_size(bytes.len(), SCENARIO_BYTES)
            .map_err(|error| unreadable(name, &error, catalogue))?;
        let source = Source::decode(name.to_owned(), bytes);
        setup::read(source, MapFiles::None, game, catalogue)
    }
}

fn read_file(path: &Path, catalogue: &Catalogue) -> Result<Source> {
    let name = path.display().to_string();
    match disk::read(path, SCENARIO_BYTES) {
        Ok(bytes) => Ok(Source::decode(name, &bytes)),
        Err(error) => Err(unreadable(&name, &error, catalogue)),
    }
}

fn unreadable(name: &str, error: &io::Error, catalogue: &Catalogue) -> ConfigError {
    let built_in: Vec<&str> = catalogue.scenario_names().collect();
    let bare_name = name.strip_suffix(".ron").unwrap_or(name);
    let cause = if error.kind() != io::ErrorKind::NotFound {
        format!("can't read the scenario: {error}")
    } else if built_in.is_empty() || bare_name.contains(std::path::is_separator) {
        "there is no such file".to_owned()
    } else {
        let advice = spelling::advice(bare_name, &built_in);
        format!("there is no such file, and no built-in scenario of that name; {advice}")
    };
    ConfigError::new(name, None, cause)
}
