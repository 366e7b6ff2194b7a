//! Reads the terrains: the built-in ones, with a built-in map's and a scenario's own laid over them.

use std::collections::BTreeMap;

use phalanx_sim::limits;
use phalanx_sim::setup::{LAND, Terrain};
use phalanx_sim::spelling::Quoted;
use serde::Deserialize;

use crate::document::{Node, Record};
use crate::error::Result;
use crate::maps::parse_colour;

const FIELDS: [&str; 4] = ["speed", "height", "blocks", "colour"];

#[derive(PartialEq, Deserialize)]
enum Blocks {
    Walking,
    Shots,
    Sight,
}

/// Reads some tables, the earliest first. The built-in terrains come out first and the others by
/// name, so that their order in a file doesn't reach the hashes.
pub(super) fn read(tables: &[Node]) -> Result<Vec<Terrain>> {
    let mut built_in = Terrain::built_in();
    let mut others = BTreeMap::<String, Terrain>::new();
    for table in tables {
        for (key, value) in table.table()? {
            let name = key.name()?;
            let record = Record::new(value.without_name("Terrain"), &FIELDS)?;
            let earlier = built_in.iter_mut().find(|terrain| terrain.name == name);
            if let Some(terrain) = earlier.or(others.get_mut(&name)) {
                lay_over(terrain, &record)?;
                continue;
            }
            if built_in.len() + others.len() == limits::TERRAINS {
                let limit = limits::TERRAINS;
                return Err(key.error(format_args!(
                    "more than {limit} terrains, with the built-in ones"
                )));
            }
            let terrain = new(&name, &record)?;
            others.insert(name, terrain);
        }
    }
    built_in.extend(others.into_values());
    Ok(built_in)
}

fn new(name: &str, record: &Record) -> Result<Terrain> {
    let blocks: Vec<Blocks> = record.read_or("blocks", Vec::new())?;
    if record.get("speed").is_none() && !blocks.contains(&Blocks::Walking) {
        return Err(record.node.error(format_args!(
            "the terrain {} doesn't say who can enter it; write `speed: {{\"{LAND}\": 1}}` to \
             walk on it, or `blocks: [Walking]` for a wall",
            Quoted(name)
        )));
    }
    let mut terrain = Terrain::new(name);
    lay_over(&mut terrain, record)?;
    Ok(terrain)
}

fn lay_over(terrain: &mut Terrain, record: &Record) -> Result<()> {
    let speed = record.get("speed");
    if let Some(table) = speed {
        terrain.speed.clear();
        for (class, factor) in table.table()? {
            terrain.speed.insert(class.name()?, factor.read()?);
        }
    }
    if let Some(node) = record.get("blocks") {
        let blocks: Vec<Blocks> = node.read()?;
        if blocks.contains(&Blocks::Walking) {
            if speed.is_some() && !terrain.speed.is_empty() {
                return Err(node.error(
                    "`Walking` keeps every class out, but `speed` lets some in; drop one of the \
                     two, as a class that `speed` doesn't list can't enter anyway",
                ));
            }
            terrain.speed.clear();
        }
        terrain.blocks_shots = blocks.contains(&Blocks::Shots);
        terrain.blocks_sight = blocks.contains(&Blocks::Sight);
    }
    terrain.height = record.read_or("height", terrain.height)?;
    if let Some(node) = record.get("colour") {
        terrain.colour = node.optional().map(colour).transpose()?;
    }
    Ok(())
}

fn colour(node: Node) -> Result<[u8; 3]> {
    let colour = node.read::<String>().ok().as_deref().and_then(parse_colour);
    colour.ok_or_else(|| node.expected("a colour as in `\"#C8A050\"`"))
}
