//! Games whose rules travel in the setup, as scripts. The engine knows no language: a host game
//! brings a loader, which makes a game of the files.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::{Game, GameBuilder, GameError, Registry};
use crate::State;
use crate::entity::lock;
use crate::setup::{Place, Section, Setup, SetupError};
use crate::state::{decode, encode};

/// How the message of a panic begins that a script has caused. That is the script's fault, and no
/// program's, so a server ends the match in good order.
pub const SCRIPT_FAULT: &str = "a script has failed: ";

/// How many scripted games a host keeps at hand. One that is asked for again is only loaded again.
const KEPT_GAMES: usize = 8;

/// The files of a scripted game, by their paths in its folder, with `/` between the parts.
#[derive(Clone, Debug, Default, PartialEq, Eq, State)]
pub struct Scripts(pub BTreeMap<String, Vec<u8>>);

impl Section for Scripts {
    const TAG: &'static str = "scripts";
}

type Load = Box<dyn Fn(&Scripts) -> Result<GameBuilder, String> + Send + Sync>;

/// What a host and its scripted games share.
pub(super) struct Loader {
    host: Arc<Registry>,
    load: Load,
    /// The latest come last.
    loaded: Mutex<Vec<Arc<Registry>>>,
}

impl Game {
    /// This game as the host of scripted ones. A setup that has [`Scripts`] is then played by the
    /// game that `load` makes of them, and any other by this one. It changes no hash.
    ///
    /// What `load` gives must follow from the files alone, which may be a stranger's.
    #[must_use]
    pub fn with_script_loader(
        self,
        load: impl Fn(&Scripts) -> Result<GameBuilder, String> + Send + Sync + 'static,
    ) -> Self {
        let loader = Loader {
            host: self.host().0,
            load: Box::new(load),
            loaded: Mutex::default(),
        };
        Self(loader.host.clone(), self.1, Some(Arc::new(loader)))
    }

    /// Whether it has a [loader](Self::with_script_loader).
    pub fn takes_scripts(&self) -> bool {
        self.2.is_some()
    }

    /// Whether it was made of scripts.
    pub fn is_scripted(&self) -> bool {
        self.0.scripts.is_some()
    }

    /// Whether it has the parts of its host, as all but some scripted games do.
    pub fn has_hosts_parts(&self) -> bool {
        !self.is_scripted() || self.0.host_migrations.is_some()
    }

    /// The compiled game that this one was loaded by, or else this one.
    #[must_use]
    pub fn host(&self) -> Self {
        let registry = self.2.as_ref().map_or(&self.0, |loader| &loader.host);
        self.with_registry(registry.clone())
    }

    /// The game that these scripts make on this one's host.
    ///
    /// # Errors
    /// If the host takes no scripts, or they have a mistake.
    pub fn with_scripts(&self, scripts: &Scripts) -> Result<Self, GameError> {
        self.with_encoded_scripts(Some(&encode(scripts)))
    }

    /// The game that plays a setup: that of its scripts, or else this one.
    ///
    /// # Errors
    /// If the scripts can't be loaded, or this game is scripted and the setup is not.
    pub fn for_setup(&self, setup: &Setup) -> Result<Self, SetupError> {
        let refuse = |message| Place::Scenario.error("sections", message);
        let scripts = setup.sections.0.get(Scripts::TAG);
        if scripts.is_none() && self.is_scripted() {
            let cause = "the setup lacks the game's scripts, which `Game::add_scripts_to` gives it";
            return Err(refuse(cause.into()));
        }
        let game = self.with_encoded_scripts(scripts.map(Vec::as_slice));
        game.map_err(|error| refuse(error.to_string()))
    }

    /// Has a setup carry this game's scripts, if it has any, in place of others.
    pub fn add_scripts_to(&self, setup: &mut Setup) {
        if let Some(scripts) = &self.0.scripts {
            let sections = &mut setup.sections.0;
            sections.insert(Scripts::TAG.into(), scripts.clone());
        }
    }

    /// Whether two games are of the same scripts, or both of none.
    pub fn has_scripts_of(&self, other: &Self) -> bool {
        self.0.scripts == other.0.scripts
    }

    pub(crate) fn with_encoded_scripts(&self, scripts: Option<&[u8]>) -> Result<Self, GameError> {
        let has_them = |registry: &Registry| registry.scripts.as_deref() == scripts;
        let Some(bytes) = scripts else {
            return Ok(self.host());
        };
        let Some(loader) = &self.2 else {
            let name = self.name();
            return Err(GameError(format!("this build of {name} runs no scripts")));
        };
        if has_them(&self.0) {
            return Ok(self.clone());
        }
        if let Some(known) = lock(&loader.loaded).iter().find(|it| has_them(it)) {
            return Ok(self.with_registry(known.clone()));
        }
        let registry = loader.build(bytes)?;
        let mut loaded = lock(&loader.loaded);
        if loaded.len() == KEPT_GAMES {
            loaded.remove(0);
        }
        loaded.push(registry.clone());
        Ok(self.with_registry(registry))
    }

    fn with_registry(&self, registry: Arc<Registry>) -> Self {
        Self(registry, self.1.clone(), self.2.clone())
    }
}

impl Loader {
    fn build(&self, bytes: &[u8]) -> Result<Arc<Registry>, GameError> {
        let damaged = |cause| GameError(format!("the scripts are damaged: {cause}"));
        let builder = (self.load)(&decode(bytes).map_err(damaged)?).map_err(GameError)?;
        let mut builder = builder.section::<Scripts>();
        let registry = &mut builder.registry;
        if registry.name == self.host.name {
            let name = registry.name.clone();
            let cause = format!("the name {name:?} is the host game's; choose another");
            return Err(GameError(cause));
        }
        registry.scripts = Some(bytes.to_vec());
        // A schema has no other place for the version by which the host's types are migrated.
        let section = registry.sections.last_mut().expect("one was just added");
        section.info.version = self.host.version;
        Ok(builder.build()?.0)
    }
}

impl GameBuilder {
    /// Makes these parts of a host game the base of a scripted one, with that one's name and version.
    /// The [`migrate`](Self::migrate) hooks so far go on being told the host's version.
    pub fn extended_as(mut self, name: &str, version: u32) -> Self {
        let registry = &mut self.registry;
        registry.name = crate::reflect::SmolStr::new(name);
        registry.version = version;
        registry.host_migrations = Some(registry.migrations.len());
        self
    }
}
