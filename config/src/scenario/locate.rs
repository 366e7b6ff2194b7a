//! Finds the line that an error in a setup comes from.
//!
//! The texts are searched again when an error arises, so reading keeps no table of positions.

use phalanx_sim::setup::{Place, Setup, SetupError};

use crate::document::Node;
use crate::error::ConfigError;
use crate::source::Source;

/// The texts that a setup was read from, but for its map.
#[derive(Clone, Debug)]
pub(super) struct Sources {
    pub scenario: Source,
    /// The built-in tables of kinds, the earliest first.
    pub kinds: Vec<Source>,
    pub origins: Origins,
}

/// For each spawn and order of the setup, its index in the scenario's list. One item can yield many.
#[derive(Clone, Debug, Default)]
pub(super) struct Origins {
    pub spawns: Vec<usize>,
    pub orders: Vec<usize>,
}

impl Sources {
    /// Points at the field if it is written, or else at the nearest thing around it that is.
    pub fn locate(&self, setup: &Setup, error: &SetupError) -> ConfigError {
        let top = match Node::root(&self.scenario) {
            Ok(top) => top,
            Err(unreadable) => return unreadable,
        };
        let item = |list, index: &usize| top.get(list)?.list().ok()?.get(*index).copied();
        let Origins { spawns, orders } = &self.origins;
        let holder = match error.place {
            Place::Map => top.get("map"),
            Place::Obstacle(index) => item("obstacles", &index),
            Place::Spawn(index) => spawns.get(index).and_then(|index| item("spawns", index)),
            Place::Order(index) => orders.get(index).and_then(|index| item("orders", index)),
            Place::Kind(index) => {
                let name = setup.kinds.get(index).map_or("", |kind| &kind.name);
                let node = self.in_kind(top, name, error.field).unwrap_or(top);
                return node.error(format_args!("in the kind `{name}`: {error}"));
            }
            _ => Some(top),
        };
        let node = holder.map(|holder| holder.get(error.field).unwrap_or(holder));
        node.unwrap_or(top).error(error)
    }

    /// The field that is in force for a kind, which a scenario may have inherited.
    fn in_kind<'a>(&'a self, top: Node<'a>, name: &str, field: &str) -> Option<Node<'a>> {
        let built_in = self.kinds.iter().rev().flat_map(Node::root);
        let tables = top.get("kinds").into_iter().chain(built_in);
        let latest_first: Vec<Node> = tables
            .flat_map(Node::table)
            .flatten()
            .filter(|(key, _)| key.name().is_ok_and(|key| key == name))
            .map(|(_, kind)| kind)
            .collect();
        let written = latest_first.iter().find_map(|kind| kind.get(field));
        written.or(latest_first.first().copied())
    }
}
