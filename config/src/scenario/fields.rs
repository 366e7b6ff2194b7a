//! Reads the fields that a game has registered, which stand among the engine's own.

use phalanx_sim::Game;
use phalanx_sim::setup::{Fields, Scope};

use super::points::Points;
use crate::document::Record;
use crate::error::Result;

/// Every field that is valid in a scope.
pub(super) fn names(engine: &[&'static str], game: &Game, scope: Scope) -> Vec<&'static str> {
    let engine = engine.iter().copied();
    engine.chain(game.field_names(scope)).collect()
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
