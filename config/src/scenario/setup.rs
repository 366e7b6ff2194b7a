//! Builds a setup from the top level of a scenario.

use phalanx_sim::setup::{Obstacle, Scope, Setup};
use phalanx_sim::{Game, limits};

use super::files::MapFiles;
use super::points::Points;
use super::{Scenario, fields, ground, kinds, orders, spawns};
use crate::catalogue::Catalogue;
use crate::document::{Node, PointNames, Record};
use crate::error::Result;
use crate::maps::{Ground, moving_ai};
use crate::source::Source;

const FIELDS: [&str; 10] = [
    "map",
    "terrain",
    "seed",
    "players",
    "tick_rate",
    "max_entities",
    "kinds",
    "obstacles",
    "spawns",
    "orders",
];

/// Reading checks shapes, names and sizes, and leaves the ranges of values to [`Setup::check`].
pub(super) fn read(
    source: Source,
    files: MapFiles,
    game: &Game,
    catalogue: &Catalogue,
) -> Result<Scenario> {
    if moving_ai::resembles(source.text()) {
        let cause = "this is a map; name it in a scenario, as in `(map: File(path: \"my.map\"))`";
        return Err(source.error(source.text().trim_start(), cause));
    }
    let names = fields::names(&FIELDS, game, Scope::Scenario);
    let top = Record::new(Node::root(&source)?.without_name("Scenario"), &names)?;

    let terrain = fields::unclaimed(&top, "terrain", game, Scope::Scenario);
    let Ground { map, markers } = ground::read(top.require("map")?, terrain, files, catalogue)?;
    let mut setup = Setup::new(map);
    game.add_scripts_to(&mut setup);
    setup.seed = top.read_or("seed", setup.seed)?;
    setup.players = top.get("players").map_or(Ok(setup.players), players)?;
    setup.tick_rate = top.read_or("tick_rate", setup.tick_rate)?;
    setup.max_entities = top.read_or("max_entities", setup.max_entities)?;

    let points = Points::new(&setup.map, setup.players, &markers);
    let built_in_kinds = match game.has_hosts_parts() {
        true => catalogue.kinds(),
        false => Vec::new(),
    };
    setup.kinds = kinds::read(&built_in_kinds, top.get("kinds"), game, &points)?;
    for node in top.list("obstacles", limits::OBSTACLES)? {
        setup.obstacles.push(obstacle(node, &points)?);
    }
    let spawns = spawns::read(&top, &markers, &setup, &points)?;
    let orders = orders::read(&top, &spawns, &setup, game, &points)?;
    setup.fields = fields::read(&top, game, Scope::Scenario, &points)?;

    let spawn_origins = spawns.iter().map(|entry| entry.origin.clone()).collect();
    let order_origins = orders.iter().map(|&(origin, _)| origin).collect();
    setup.spawns = spawns.iter().map(|entry| entry.spawn).collect();
    setup.orders = orders.into_iter().map(|(_, order)| order).collect();
    let scenario = Scenario {
        setup,
        source,
        built_in_kinds,
        spawn_origins,
        order_origins,
    };
    match scenario.setup.check(game) {
        Ok(()) => Ok(scenario),
        Err(error) => Err(scenario.explain(error)),
    }
}

/// The number of players is checked at once, since places and `Each` depend on it.
fn players(node: Node) -> Result<u16> {
    match node.read()? {
        players @ 1..=limits::PLAYERS => Ok(players),
        players => Err(node.error(format_args!(
            "players is {players}, but must be from 1 to {}",
            limits::PLAYERS
        ))),
    }
}

fn obstacle(node: Node, points: &Points) -> Result<Obstacle> {
    let record = Record::new(node.without_name("Obstacle"), &["at", "radius"])?;
    let at = record.require("at")?;
    let named = points.seen_by(None).point(at)?;
    Ok(Obstacle {
        at: named.map_or_else(|| at.read(), Ok)?,
        radius: record.read("radius")?,
    })
}
