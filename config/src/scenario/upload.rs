//! Scenarios for a server that must not read files on a stranger's word.

use std::path::Path;
use std::sync::Arc;

use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, Supervisor};

use super::ground::{self, MapFiles};
use super::{Scenario, read_file, setup, spawns, unreadable};
use crate::catalogue::Catalogue;
use crate::disk;
use crate::document::Node;
use crate::error::{ConfigError, Result};
use crate::limits::{MAP_BYTES, SCENARIO_BYTES};
use crate::source::Source;

/// A scenario's text, with that of the map file that it names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upload {
    /// The scenario.
    pub scenario: String,
    /// What stands for its `File` map, whatever path that has.
    pub map: Option<String>,
}

impl Upload {
    /// Reads the scenario's file at `path`, and its map file if it names one.
    ///
    /// Other mistakes are left to [`Upload::resolve`]. `catalogue` only serves to suggest a name.
    ///
    /// # Errors
    /// If either file is unreadable, or the scenario is too malformed to tell its map.
    pub fn read(path: &Path, catalogue: &Catalogue) -> Result<Self> {
        let source = read_file(path, catalogue)?;
        let map = map_path(&source)?.map(|node| MapFiles::Beside(path).read(node));
        Ok(Self {
            map: map.transpose()?.map(|map| map.text().to_owned()),
            scenario: source.text().to_owned(),
        })
    }

    /// Reads the scenario, which errors call `name`. This never touches the disk.
    ///
    /// # Errors
    /// With the first thing that is malformed or out of range, or if a map is missing or unused.
    pub fn resolve(&self, name: &str, game: &Game, catalogue: &Catalogue) -> Result<Scenario> {
        self.resolve_with(None, name, game, catalogue)
    }

    /// Like [`resolve`](Self::resolve), but gives up soon after `supervisor` halts it.
    ///
    /// # Errors
    /// As [`resolve`](Self::resolve), or if it was halted.
    pub fn resolve_under(
        &self,
        supervisor: Arc<dyn Supervisor>,
        name: &str,
        game: &Game,
        catalogue: &Catalogue,
    ) -> Result<Scenario> {
        self.resolve_with(Some(supervisor), name, game, catalogue)
    }

    /// The units that the scenario spawns, from its text alone. There is no count for one with a
    /// mistake, which resolving then names.
    pub fn count_units(&self) -> Option<u64> {
        disk::check_size(self.scenario.len(), SCENARIO_BYTES).ok()?;
        let source = Source::new(String::new(), &self.scenario);
        let top = Node::root(&source).ok()?.without_name("Scenario");
        let players = top
            .get("players")
            .map_or(Ok(Setup::USUAL_PLAYERS), Node::read);
        spawns::count(top.get("spawns")?, players.ok()?)
    }

    fn resolve_with(
        &self,
        supervisor: Option<Arc<dyn Supervisor>>,
        name: &str,
        game: &Game,
        catalogue: &Catalogue,
    ) -> Result<Scenario> {
        let map = self.map.as_deref();
        disk::check_size(self.scenario.len(), SCENARIO_BYTES)
            .and(disk::check_size(map.map_or(0, str::len), MAP_BYTES))
            .map_err(|error| unreadable(name, &error, catalogue))?;
        let mut source = Source::new(name.to_owned(), &self.scenario);
        source.supervisor = supervisor;
        let scenario = setup::read(source, MapFiles::Uploaded(map), game, catalogue)?;
        if map.is_some() && map_path(&scenario.source)?.is_none() {
            let cause = "a map was uploaded, but the scenario's `map` is no `File`";
            return Err(ConfigError::new(name, None, cause));
        }
        Ok(scenario)
    }
}

fn map_path(scenario: &Source) -> Result<Option<Node<'_>>> {
    let top = Node::root(scenario)?.without_name("Scenario");
    top.get("map").map_or(Ok(None), ground::file_path)
}
