//! Reads the fields that a game has registered, which stand among the engine's own.

use phalanx_sim::Game;
use phalanx_sim::setup::{Fields, Scope};

use super::points::Points;
use crate::document::{Node, Record};
use crate::error::Result;

/// Every field that is valid in a scope.
pub(super) fn names<'a>(engine: &[&'a str], game: &'a Game, scope: Scope) -> Vec<&'a str> {
    let engine = engine.iter().copied();
    let unclaimed = engine.filter(|name| !is_claimed(name, game, scope));
    unclaimed.chain(game.field_names(scope)).collect()
}

/// One of the engine's fields, unless the game has a field of that name, which then takes the value.
pub(super) fn unclaimed<'a>(
    record: &Record<'a>,
    name: &str,
    game: &Game,
    scope: Scope,
) -> Option<Node<'a>> {
    record.get(name).filter(|_| !is_claimed(name, game, scope))
}

fn is_claimed(name: &str, game: &Game, scope: Scope) -> bool {
    game.field_names(scope).any(|own| own == name)
}

/// A field that is `None` is left out, like one that isn't written.
pub(super) fn read(record: &Record, game: &Game, scope: Scope, points: &Points) -> Result<Fields> {
    let mut fields = Fields::default();
    for name in game.field_names(scope) {
        if let Some(value) = record.stack(name).and_then(|value| value.optional()) {
            value.read_erased(&points.seen_by(None), |from| {
                game.parse_field(scope, name, from, &mut fields)
            })?;
        }
    }
    Ok(fields)
}
