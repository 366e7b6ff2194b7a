//! Reads the spawns, and the orders that address them by group.

use std::collections::BTreeMap;

use phalanx_sim::setup::{ScriptedOrder, Setup, Spawn};
use phalanx_sim::{Game, PlayerId, Tick, limits};

use crate::document::{Node, Record, Stack};
use crate::error::ConfigError;
use crate::limits::ORDERED_SPAWNS;
use crate::spelling;

const SPAWN_FIELDS: [&str; 6] = ["kind", "at", "count", "player", "group", "spread"];
const ORDER_FIELDS: [&str; 3] = ["tick", "group", "order"];

/// The indices of the spawns that share a name.
type Groups = BTreeMap<String, Vec<u32>>;

/// Adds the spawns and orders to a setup that has its kinds.
pub(super) fn read(top: &Record, game: &Game, setup: &mut Setup) -> Result<(), ConfigError> {
    let mut groups = Groups::new();
    for (index, node) in (0..).zip(top.list("spawns", limits::SPAWNS)?) {
        let record = Record::new(node.without_name("Spawn"), &SPAWN_FIELDS)?;
        setup.spawns.push(spawn(&record, setup)?);
        if let Some(group) = record.get("group").and_then(Node::optional) {
            groups.entry(group.name()?).or_default().push(index);
        }
    }
    let mut addressed = 0;
    for node in top.list("orders", limits::SCRIPTED_ORDERS)? {
        let order = order(node, &groups, game)?;
        addressed += order.spawns.len();
        if addressed > ORDERED_SPAWNS {
            let cause = format!("the orders address more than {ORDERED_SPAWNS} spawns in all");
            return Err(node.error(cause));
        }
        setup.orders.push(order);
    }
    Ok(())
}

fn spawn(record: &Record, setup: &Setup) -> Result<Spawn, ConfigError> {
    let node = record.require("kind")?;
    let name = node.name()?;
    let kind = setup.kind_named(&name).ok_or_else(|| {
        let names = setup.kinds.iter().map(|kind| kind.name.as_str());
        node.error(spelling::unknown("kind", &name, names))
    })?;
    Ok(Spawn {
        player: record.read_or("player", PlayerId(0))?,
        kind,
        count: record.read_or("count", 1)?,
        at: record.read("at")?,
        spread: record.read_or("spread", None)?,
    })
}

fn order(node: Node, groups: &Groups, game: &Game) -> Result<ScriptedOrder, ConfigError> {
    let record = Record::new(node.without_name("Order"), &ORDER_FIELDS)?;
    let group = record.require("group")?;
    let name = group.name()?;
    let spawns = groups.get(&name).ok_or_else(|| {
        let names = groups.keys().map(String::as_str);
        group.error(spelling::unknown("group", &name, names))
    })?;
    let names: Vec<&str> = game.order_names().collect();
    let (name, body) = record.require("order")?.variant("order", &names)?;
    Ok(ScriptedOrder {
        tick: record.read_or("tick", Tick(0))?,
        spawns: spawns.clone(),
        action: Stack::from(body).read_erased(|from| game.parse_action(name, from))?,
    })
}
