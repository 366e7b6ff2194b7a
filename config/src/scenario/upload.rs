//! Scenarios for a server that must not read files on a stranger's word.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use phalanx_sim::setup::Setup;
use phalanx_sim::{Game, Supervisor};

use super::files::MapFiles;
use super::{Scenario, ground, read_file, setup, spawns, unreadable};
use crate::catalogue::Catalogue;
use crate::disk;
use crate::document::Node;
use crate::error::{ConfigError, Result};
use crate::limits::{LINKED_FILES, MAP_BYTES, SCENARIO_BYTES};
use crate::maps::{self, MapFile};
use crate::source::Source;

/// A scenario's text, with the map file that it names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Upload {
    /// The scenario.
    pub scenario: String,
    /// What stands for its `File` map, whatever path that has.
    pub map: Option<String>,
    /// In place of `map`, a map that is not text: a PNG image.
    pub map_bytes: Option<Vec<u8>>,
    /// The tilesets and templates that a Tiled map links to, by their paths from its folder.
    pub map_files: BTreeMap<String, String>,
}

impl Upload {
    /// Reads the scenario's file at `path`, and its map with all that that links to.
    ///
    /// Other mistakes are left to [`Upload::resolve`]. `catalogue` only serves to suggest a name.
    ///
    /// # Errors
    /// If a file is unreadable, or the scenario is too malformed to tell its map.
    pub fn read(path: &Path, catalogue: &Catalogue) -> Result<Self> {
        let source = read_file(path, catalogue)?;
        let mut upload = Self {
            scenario: source.text().to_owned(),
            ..Self::default()
        };
        let Some(node) = map_path(&source)? else {
            return Ok(upload);
        };
        let files = MapFiles::Beside(path);
        let map = files.read(node)?;
        let linked = RefCell::new(BTreeMap::new());
        maps::visit_linked(&map, &|path| {
            let file = files.linked(&map, path)?;
            let text = file.text().to_owned();
            linked.borrow_mut().insert(path.to_owned(), text);
            Ok(file)
        })?;
        upload.map_files = linked.into_inner();
        match map {
            MapFile::Text(text) => upload.map = Some(text.text().to_owned()),
            MapFile::Png { bytes, .. } => upload.map_bytes = Some(bytes.into_owned()),
        }
        Ok(upload)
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

    /// The units that the scenario spawns, from its text alone, and so without those that its map
    /// holds. There is no count for one with a mistake, which resolving then names.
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
        let text = self.map.as_deref().map(str::as_bytes);
        let map = text.or(self.map_bytes.as_deref());
        let has_map = map.is_some() || !self.map_files.is_empty();
        disk::check_size(self.scenario.len(), SCENARIO_BYTES)
            .and(disk::check_size(map.map_or(0, <[u8]>::len), MAP_BYTES))
            .map_err(|error| unreadable(name, &error, catalogue))?;
        if self.map_files.len() > LINKED_FILES {
            let cause = format!("more than {LINKED_FILES} files were uploaded with the map");
            return Err(ConfigError::new(name, None, cause));
        }
        let mut source = Source::new(name.to_owned(), &self.scenario);
        source.supervisor = supervisor;
        let linked = self.map_files.iter();
        let linked = linked
            .map(|(path, text)| (maps::plain_path(path), text.as_str()))
            .collect();
        let scenario = setup::read(source, MapFiles::Uploaded(self, &linked), game, catalogue)?;
        if has_map && map_path(&scenario.source)?.is_none() {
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
