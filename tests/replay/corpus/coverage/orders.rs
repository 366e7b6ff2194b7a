//! The orders that a corpus needs. One counts only if the match would go otherwise without it.

use phalanx_protocol::{Entry, Turn};
use phalanx_sim::state::Value;
use phalanx_sim::{Game, Runtime, World};

use super::Checklist;

/// Whether an order can also be queued shows once the corpus has it.
pub(super) fn want_all(list: &mut Checklist) {
    for name in phalanx_game::standard().order_names() {
        list.note(format!("the order {name}"), || false);
    }
    list.note("a forfeit", || false);
    list.note("a refused order", || false);
}

/// `turn` is the one that follows `world`.
pub(super) fn note(list: &mut Checklist, world: &World, turn: &Turn) {
    let scripted = &world.setup().orders;
    list.note("a scripted order", || {
        scripted.iter().any(|order| order.tick == world.tick())
    });
    for (index, entry) in turn.entries.iter().enumerate() {
        let is_applied = || twin_after(world, turn).outcomes()[index].is_ok();
        let differs_from = |other: Option<Entry>| {
            let mut changed = turn.clone();
            changed.entries.splice(index..=index, other);
            twin_after(world, turn).hash() != twin_after(world, &changed).hash()
        };
        let Entry::Order {
            player,
            sequence,
            bytes,
        } = entry
        else {
            list.note("a forfeit", || differs_from(None));
            continue;
        };
        let (name, queue) = describe(world.game(), bytes).unwrap();
        list.note("a refused order", || !is_applied());
        list.note(format!("the order {name}"), || {
            queue != Some(true) && is_applied() && differs_from(None)
        });
        if let Some(queue) = queue {
            // Queued behind nothing, an order is a plain one.
            let plain = || Entry::Order {
                player: *player,
                sequence: *sequence,
                bytes: unqueued(world.game(), bytes),
            };
            list.note(format!("the order {name}, queued"), || {
                queue && is_applied() && differs_from(None) && differs_from(Some(plain()))
            });
        }
    }
}

fn twin_after(world: &World, turn: &Turn) -> World {
    let setup = world.setup().clone();
    let state = world.snapshot().encode();
    let mut twin = World::restore(world.game(), setup, &Runtime::default(), &state).unwrap();
    turn.apply(&mut twin);
    twin
}

/// An order's name, and its field `queue` if it has one.
fn describe(game: &Game, bytes: &[u8]) -> Option<(String, Option<bool>)> {
    let order = game.describe_order(bytes).ok()?;
    let Some(Value::Text(name)) = order.get("name") else {
        panic!("{order} has no name");
    };
    let queue = order.get("fields").and_then(|fields| fields.get("queue"));
    Some((
        name.clone(),
        queue.map(|queue| *queue == Value::Boolean(true)),
    ))
}

/// The same order without `queue`, whichever of its bytes that is.
fn unqueued(game: &Game, bytes: &[u8]) -> Vec<u8> {
    let (name, _) = describe(game, bytes).unwrap();
    let plain = Some((name, Some(false)));
    let cleared = |index: usize| [&bytes[..index], &[0], &bytes[index + 1..]].concat();
    let mut tries = (0..bytes.len()).rev().map(cleared);
    tries.find(|bytes| describe(game, bytes) == plain).unwrap()
}
