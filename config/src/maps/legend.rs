//! A map's `legend`, which says what terrain its letters, colours or tiles stand for.

use phalanx_sim::setup::{Terrain, TerrainId};
use phalanx_sim::spelling;

use crate::document::Node;
use crate::error::Result;

/// The keys are plain text here, since each format has its own.
pub(crate) struct Legend<'a> {
    pub entries: Vec<Entry<'a>>,
    terrains: &'a [Terrain],
}

pub(crate) struct Entry<'a> {
    pub key: String,
    /// Where the key is written.
    pub node: Node<'a>,
    pub terrain: TerrainId,
}

impl<'a> Legend<'a> {
    /// Reads some tables, of which a later one replaces the entries of an earlier one.
    pub fn read(
        tables: impl IntoIterator<Item = Node<'a>>,
        terrains: &'a [Terrain],
    ) -> Result<Self> {
        let mut legend = Self {
            entries: Vec::new(),
            terrains,
        };
        for table in tables {
            for (node, value) in table.table()? {
                let entry = Entry {
                    key: key(node)?,
                    node,
                    terrain: legend.terrain(value)?,
                };
                legend.entries.push(entry);
            }
        }
        Ok(legend)
    }

    pub fn terrain_named(&self, name: &str) -> Option<TerrainId> {
        let index = self.terrains.iter().position(|it| it.name == name)?;
        Some(TerrainId(index as u8))
    }

    /// The terrain of this name, or else the first whose name differs only in case.
    pub fn terrain_in_any_case(&self, name: &str) -> Option<TerrainId> {
        let alike = self
            .terrain_names()
            .position(|it| it.eq_ignore_ascii_case(name));
        self.terrain_named(name).or(Some(TerrainId(alike? as u8)))
    }

    pub fn terrain_names(&self) -> impl Iterator<Item = &str> {
        self.terrains.iter().map(|terrain| terrain.name.as_str())
    }

    fn terrain(&self, node: Node) -> Result<TerrainId> {
        let name = node.name()?;
        self.terrain_named(&name).ok_or_else(|| {
            let unknown = spelling::unknown("terrain", &name, self.terrain_names());
            node.error(format_args!(
                "{unknown} (a new one goes in the scenario's `terrain`)"
            ))
        })
    }
}

/// A letter may be in single quotes, and a tile's id in none.
fn key(node: Node) -> Result<String> {
    let letter = |error| node.read::<char>().map(String::from).map_err(|_| error);
    let id = |error| {
        node.read::<u32>()
            .map(|id| id.to_string())
            .map_err(|_| error)
    };
    node.read().or_else(letter).or_else(id)
}
