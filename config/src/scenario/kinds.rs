//! Reads the built-in kinds, with a scenario's own laid over them.

use std::collections::BTreeMap;

use phalanx_sim::setup::{Domain, Filter, Kind, Layers, Scope};
use phalanx_sim::{Fx, Game, limits};
use serde::Deserialize;

use super::fields;
use super::points::Points;
use crate::document::{Node, Record};
use crate::error::Result;
use crate::source::Source;

const FIELDS: [&str; 12] = [
    "radius",
    "speed",
    "mass",
    "domain",
    "hard",
    "layers",
    "flock",
    "moves",
    "top_speed",
    "acceleration",
    "turn_rate",
    "gate",
];

/// A kind's `layers`, of which either half may be left to its domain.
#[derive(Deserialize)]
#[serde(rename = "Filter")]
struct PartialFilter {
    category: Option<Layers>,
    mask: Option<Layers>,
}

/// The kinds come out by name, so that their order in a file doesn't reach the hashes.
pub(super) fn read<'a>(
    built_in: &'a [Source],
    own: Option<Node<'a>>,
    game: &Game,
    points: &Points,
) -> Result<Vec<Kind>> {
    let valid = fields::names(&FIELDS, game, Scope::Kind);
    let mut records = BTreeMap::new();
    for table in built_in.iter().map(Node::root).chain(own.map(Ok)) {
        for (key, value) in table?.table()? {
            let name = key.name()?;
            let mut record = Record::new(value.without_name("Kind"), &valid)?;
            if let Some(earlier) = records.remove(&name) {
                record.inherit(earlier);
            }
            if records.len() == limits::KINDS {
                let limit = limits::KINDS;
                return Err(key.error(format!("more than {limit} kinds, with the built-in ones")));
            }
            records.insert(name, record);
        }
    }
    let kinds = records.iter();
    kinds
        .map(|(name, record)| kind(name, record, game, points))
        .collect()
}

fn kind(name: &str, record: &Record, game: &Game, points: &Points) -> Result<Kind> {
    let mut kind = Kind::new(name, record.read("radius")?, Fx::ZERO);
    kind.domain = record.read_or("domain", kind.domain)?;
    kind.speed = match kind.domain {
        Domain::Static => record.read_or("speed", Fx::ZERO)?,
        _ => record.read("speed")?,
    };
    kind.mass = record.read_or("mass", kind.mass)?;
    kind.hard = record.read_or("hard", kind.hard)?;
    let usual = kind.filter();
    let layers = record.read_or("layers", None)?;
    kind.layers = layers.map(|PartialFilter { category, mask }| Filter {
        category: category.unwrap_or(usual.category),
        mask: mask.unwrap_or(usual.mask),
    });
    kind.flock = record.read_or("flock", kind.flock)?;
    let unclaimed = |name| fields::unclaimed(record, name, game, Scope::Kind);
    kind.moves = unclaimed("moves").map_or(Ok(kind.moves), Node::name)?;
    kind.top_speed = unclaimed("top_speed").map_or(Ok(None), Node::read)?;
    kind.acceleration = unclaimed("acceleration").map_or(Ok(None), Node::read)?;
    kind.turn_rate = unclaimed("turn_rate").map_or(Ok(None), Node::read)?;
    kind.gate = unclaimed("gate").map_or(Ok(kind.gate), Node::read)?;
    kind.fields = fields::read(record, game, Scope::Kind, points)?;
    Ok(kind)
}
