//! Builds a setup from the top level of a scenario.

use phalanx_sim::setup::{Obstacle, Scope, Setup};
use phalanx_sim::{Game, limits};

use super::blame::Sources;
use super::ground::Maps;
use super::{fields, kinds, script};
use crate::document::{Node, Record};
use crate::error::ConfigError;
use crate::moving_ai;

const FIELDS: [&str; 9] = [
    "map",
    "seed",
    "players",
    "tick_rate",
    "max_entities",
    "kinds",
    "obstacles",
    "spawns",
    "orders",
];

/// Checks shapes, names and sizes. The ranges of values are left to [`Setup::check`].
pub(super) fn read(sources: &Sources, maps: &Maps, game: &Game) -> Result<Setup, ConfigError> {
    let source = &sources.scenario;
    if moving_ai::resembles(source.text()) {
        let cause = "this is a map; name it in a scenario, as in `(map: File(path: \"my.map\"))`";
        return Err(source.error(source.text().trim_start(), cause));
    }
    let names = fields::names(&FIELDS, game, Scope::Scenario);
    let top = Record::new(Node::root(source)?.without_name("Scenario"), &names)?;

    let mut setup = Setup::new(maps.read(top.require("map")?)?);
    setup.seed = top.read_or("seed", setup.seed)?;
    setup.players = top.read_or("players", setup.players)?;
    setup.tick_rate = top.read_or("tick_rate", setup.tick_rate)?;
    setup.max_entities = top.read_or("max_entities", setup.max_entities)?;
    setup.kinds = kinds::read(&sources.kinds, top.get("kinds"), game)?;
    for node in top.list("obstacles", limits::OBSTACLES)? {
        setup.obstacles.push(obstacle(node)?);
    }
    script::read(&top, game, &mut setup)?;
    setup.fields = fields::read(&top, game, Scope::Scenario)?;
    Ok(setup)
}

fn obstacle(node: Node) -> Result<Obstacle, ConfigError> {
    let record = Record::new(node.without_name("Obstacle"), &["at", "radius"])?;
    Ok(Obstacle {
        at: record.read("at")?,
        radius: record.read("radius")?,
    })
}
