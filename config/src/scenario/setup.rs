//! Builds a setup from the top level of a scenario.

use phalanx_sim::setup::{Obstacle, Scope, Setup};
use phalanx_sim::{Game, limits};

use super::ground::Maps;
use super::locate::{Origins, Sources};
use super::points::Points;
use super::{fields, kinds, orders, spawns};
use crate::document::{Node, PointNames, Record};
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
pub(super) fn read(
    sources: &Sources,
    maps: &Maps,
    game: &Game,
) -> Result<(Setup, Origins), ConfigError> {
    let source = &sources.scenario;
    if moving_ai::resembles(source.text()) {
        let cause = "this is a map; name it in a scenario, as in `(map: File(path: \"my.map\"))`";
        return Err(source.error(source.text().trim_start(), cause));
    }
    let names = fields::names(&FIELDS, game, Scope::Scenario);
    let top = Record::new(Node::root(source)?.without_name("Scenario"), &names)?;

    let mut setup = Setup::new(maps.read(top.require("map")?)?);
    setup.seed = top.read_or("seed", setup.seed)?;
    setup.players = top.get("players").map_or(Ok(setup.players), players)?;
    setup.tick_rate = top.read_or("tick_rate", setup.tick_rate)?;
    setup.max_entities = top.read_or("max_entities", setup.max_entities)?;

    let points = Points::new(&setup.map, setup.players);
    setup.kinds = kinds::read(&sources.kinds, top.get("kinds"), game, &points)?;
    for node in top.list("obstacles", limits::OBSTACLES)? {
        setup.obstacles.push(obstacle(node, &points)?);
    }
    let spawns = spawns::read(&top, &setup, &points)?;
    let orders = orders::read(&top, &spawns, game, &points)?;
    setup.fields = fields::read(&top, game, Scope::Scenario, &points)?;

    let mut origins = Origins::default();
    (origins.spawns, setup.spawns) = spawns.iter().map(|it| (it.origin, it.spawn)).unzip();
    (origins.orders, setup.orders) = orders.into_iter().unzip();
    Ok((setup, origins))
}

/// The number of players is checked at once, since places and `Each` depend on it.
fn players(node: Node) -> Result<u16, ConfigError> {
    match node.read()? {
        players @ 1..=limits::PLAYERS => Ok(players),
        players => Err(node.error(format_args!(
            "players is {players}, but must be from 1 to {}",
            limits::PLAYERS
        ))),
    }
}

fn obstacle(node: Node, points: &Points) -> Result<Obstacle, ConfigError> {
    let record = Record::new(node.without_name("Obstacle"), &["at", "radius"])?;
    let at = record.require("at")?;
    let named = points.seen_by(None).point(at)?;
    Ok(Obstacle {
        at: named.map_or_else(|| at.read(), Ok)?,
        radius: record.read("radius")?,
    })
}
