//! A scenario, from its name, path or text to a checked setup.

mod fields;
mod ground;
mod kinds;
mod locate;
mod orders;
mod points;
mod setup;
mod spawns;
mod upload;

use std::io;
use std::path::Path;

use phalanx_sim::Game;
use phalanx_sim::setup::{Setup, SetupError};

use self::ground::{MapFiles, Maps};
use self::locate::{Origins, Sources};
pub use self::upload::Upload;
use crate::catalogue::Catalogue;
use crate::error::ConfigError;
use crate::limits::SCENARIO_BYTES;
use crate::source::Source;
use crate::{disk, spelling};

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
    sources: Sources,
}

impl Scenario {
    /// Reads the built-in scenario of that name, or else the file at that path, with its map.
    ///
    /// A file that has the name of a built-in scenario is reached as `./NAME`.
    ///
    /// # Errors
    /// With the first thing that is unreadable, malformed or out of range.
    pub fn load(
        name_or_path: &Path,
        game: &Game,
        catalogue: &Catalogue,
    ) -> Result<Self, ConfigError> {
        let name = name_or_path.display().to_string();
        if let Some(source) = catalogue.scenario(&name) {
            return Self::read(source, MapFiles::None, game, catalogue);
        }
        let bytes = disk::read(name_or_path, SCENARIO_BYTES)
            .map_err(|error| unreadable(&name, &error, catalogue))?;
        let source = Source::decode(name, &bytes);
        let files = name_or_path
            .parent()
            .map_or(MapFiles::None, MapFiles::Folder);
        Self::read(source, files, game, catalogue)
    }

    /// Reads the built-in scenario of that name. This never touches the disk.
    ///
    /// # Errors
    /// If there is none, or it has a mistake.
    pub fn built_in(name: &str, game: &Game, catalogue: &Catalogue) -> Result<Self, ConfigError> {
        let source = catalogue.scenario(name).ok_or_else(|| {
            let cause = spelling::unknown("built-in scenario", name, catalogue.scenario_names());
            ConfigError::new("scenario", None, cause)
        })?;
        Self::read(source, MapFiles::None, game, catalogue)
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
    pub fn parse(
        name: &str,
        bytes: &[u8],
        game: &Game,
        catalogue: &Catalogue,
    ) -> Result<Self, ConfigError> {
        disk::check_size(bytes.len(), SCENARIO_BYTES)
            .map_err(|error| unreadable(name, &error, catalogue))?;
        let source = Source::decode(name.to_owned(), bytes);
        Self::read(source, MapFiles::None, game, catalogue)
    }

    /// Gives a file and a line to an error about this scenario's setup that is found later, such
    /// as a lack of room for a spawn when the world is made.
    pub fn explain(&self, error: SetupError) -> ConfigError {
        self.sources.locate(&self.setup, &error)
    }

    fn read(
        scenario: Source,
        files: MapFiles,
        game: &Game,
        catalogue: &Catalogue,
    ) -> Result<Self, ConfigError> {
        let mut sources = Sources {
            scenario,
            kinds: catalogue.kinds(),
            origins: Origins::default(),
        };
        let (setup, origins) = setup::read(&sources, &Maps { files, catalogue }, game)?;
        sources.origins = origins;
        match setup.check(game) {
            Ok(()) => Ok(Self { setup, sources }),
            Err(error) => Err(sources.locate(&setup, &error)),
        }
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
