//! Reads the scenario orders, which address spawns by group.

use std::collections::BTreeMap;

use phalanx_sim::setup::{MovementClass, ScriptedOrder, Setup};
use phalanx_sim::spelling;
use phalanx_sim::{Game, PlayerId, Tick, limits};

use super::points::Points;
use super::spawns::Entry;
use crate::document::{Node, Record, Stack};
use crate::error::Result;
use crate::limits::ORDERED_SPAWNS;

const FIELDS: [&str; 3] = ["tick", "group", "order"];

/// The indices of the spawns that share a name: all of them, and by owner.
#[derive(Default)]
struct Group {
    all: Vec<u32>,
    by_owner: BTreeMap<PlayerId, Vec<u32>>,
    /// Whose walls its offsets stop at: those of its units' class, or of land if they differ.
    class: Option<MovementClass>,
}

/// Each order comes with the index of its item in the scenario's list.
pub(super) fn read(
    top: &Record,
    spawns: &[Entry],
    setup: &Setup,
    game: &Game,
    points: &Points,
) -> Result<Vec<(usize, ScriptedOrder)>> {
    let mut groups = BTreeMap::<&str, Group>::new();
    for (index, entry) in (0..).zip(spawns) {
        if let Some(name) = &entry.group {
            let group = groups.entry(name).or_default();
            let class = entry.class(setup);
            group.class = if group.all.is_empty() || group.class == class {
                class
            } else {
                Some(MovementClass::LAND)
            };
            group.all.push(index);
            let own = group.by_owner.entry(entry.spawn.player).or_default();
            own.push(index);
        }
    }
    let mut orders = Vec::new();
    let mut addressed = 0;
    let items = top.list("orders", limits::SCRIPTED_ORDERS)?;
    for (origin, node) in items.into_iter().enumerate() {
        for order in item(node, &groups, game, points)? {
            addressed += order.spawns.len();
            orders.push((origin, order));
        }
        if addressed > ORDERED_SPAWNS {
            let cause = format!("the orders address more than {ORDERED_SPAWNS} spawns in all");
            return Err(node.error(cause));
        }
        if orders.len() > limits::SCRIPTED_ORDERS {
            return Err(node.error(format_args!(
                "more than {} orders, counting one for each player where the place is a player's own",
                limits::SCRIPTED_ORDERS
            )));
        }
    }
    Ok(orders)
}

/// One order, or one for each owner if it names a place that depends on the owner.
fn item(
    node: Node,
    groups: &BTreeMap<&str, Group>,
    game: &Game,
    points: &Points,
) -> Result<Vec<ScriptedOrder>> {
    let record = Record::new(node.without_name("Order"), &FIELDS)?;
    let group = record.require("group")?;
    let name = group.name()?;
    let unknown = || group.error(spelling::unknown("group", &name, groups.keys().copied()));
    let group = groups.get(name.as_str()).ok_or_else(unknown)?;
    let names: Vec<&str> = game.order_names().collect();
    let (name, body) = record.require("order")?.variant("order", &names)?;
    let tick = record.read_or("tick", Tick(0))?;

    let mut orders = Vec::new();
    for (&owner, own) in &group.by_owner {
        let view = points.seen_by(Some(owner)).moving_as(group.class);
        let action = Stack::from(body).read_erased(&view, |from| game.parse_action(name, from))?;
        let spawns = if view.was_personal() { own } else { &group.all }.clone();
        orders.push(ScriptedOrder::new(tick, spawns, action));
        if !view.was_personal() {
            break;
        }
    }
    Ok(orders)
}
