//! Finds the line that an error in a setup comes from.
//!
//! The texts are searched again when an error arises, so reading keeps no table of positions.

use phalanx_sim::setup::{Place, SetupError};

use super::Scenario;
use super::spawns::Origin;
use crate::document::Node;
use crate::error::ConfigError;

impl Scenario {
    /// Gives a file and a line to an error about this scenario's setup that is found later, such
    /// as a lack of room for a spawn when the world is made.
    ///
    /// It points at the field if that is written, or else at the nearest thing around it that is.
    pub fn explain(&self, error: SetupError) -> ConfigError {
        let top = match Node::root(&self.source) {
            Ok(top) => top,
            Err(unreadable) => return unreadable,
        };
        let item = |list, index: Option<&usize>| top.get(list)?.list().ok()?.get(*index?).copied();
        let holder = match error.place {
            Place::Map => top.get("map"),
            Place::Obstacle(index) => item("obstacles", Some(&index)),
            Place::Spawn(index) => match self.spawn_origins.get(index) {
                Some(Origin::Item(index)) => item("spawns", Some(index)),
                Some(Origin::Object(object)) => return object.error(error),
                None => None,
            },
            Place::Order(index) => item("orders", self.order_origins.get(index)),
            Place::Terrain(index) => {
                let terrain = self.setup.map.terrains().get(index);
                terrain.and_then(|it| in_tables(top.get("terrain"), &it.name, &error.field))
            }
            Place::Kind(index) => {
                let name = self.setup.kinds.get(index).map_or("", |kind| &kind.name);
                let node = self.in_kind(top, name, &error.field).unwrap_or(top);
                return node.error(format_args!("in the kind `{name}`: {error}"));
            }
            _ => Some(top),
        };
        let node = holder.map(|holder| holder.get(&error.field).unwrap_or(holder));
        node.unwrap_or(top).error(error)
    }

    /// The field that is in force for a kind, which a scenario may have inherited.
    fn in_kind<'a>(&'a self, top: Node<'a>, name: &str, field: &str) -> Option<Node<'a>> {
        let built_in = self.built_in_kinds.iter().rev().flat_map(Node::root);
        let tables = top.get("kinds").into_iter().chain(built_in);
        in_tables(tables, name, field)
    }
}

/// The field that is in force for an entry of some tables, or else the entry itself.
pub(super) fn in_tables<'a>(
    latest_first: impl IntoIterator<Item = Node<'a>>,
    name: &str,
    field: &str,
) -> Option<Node<'a>> {
    let entries: Vec<Node> = latest_first
        .into_iter()
        .flat_map(Node::table)
        .flatten()
        .filter(|(key, _)| key.name().is_ok_and(|key| key == name))
        .map(|(_, entry)| entry)
        .collect();
    let written = entries.iter().find_map(|entry| entry.get(field));
    written.or(entries.first().copied())
}
