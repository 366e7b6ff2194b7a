//! What is known of one desync.

use phalanx_sim::{Divergence, Entity, PlayerId, StateHash, Tick};
use serde_json::{Value, json};

use super::Mismatch;

/// A replica's first wrong tick, and where its state differed from the server's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DesyncReport {
    /// The replica's seat, unless it is a spectator.
    pub player: Option<PlayerId>,
    /// The first tick that differs.
    pub tick: Tick,
    /// The server's hash.
    pub expected: StateHash,
    /// The replica's hash.
    pub reported: StateHash,
    /// The first fields that differ, with the server's values on the left.
    pub differences: Vec<Divergence>,
    /// Why there are no differences, if there are none.
    pub undiagnosed: Option<String>,
}

impl DesyncReport {
    pub(super) fn new(player: Option<PlayerId>, mismatch: &Mismatch) -> Self {
        Self {
            player,
            tick: mismatch.tick,
            expected: mismatch.expected,
            reported: mismatch.reported,
            differences: Vec::new(),
            undiagnosed: None,
        }
    }

    pub(super) fn without_diagnosis(mut self, why: &str) -> Self {
        self.undiagnosed = Some(why.to_owned());
        self
    }

    /// An object with `tick`, `player`, `expected`, `reported`, `differences` and `undiagnosed`. The
    /// first difference's `entity`, `field`, `server` and `client` are repeated at the top.
    pub fn to_json(&self) -> Value {
        let difference = |found: &Divergence| {
            json!({
                "entity": found.entity.map(Entity::id),
                "field": found.field,
                "server": found.left.to_json(),
                "client": found.right.to_json(),
            })
        };
        let differences: Vec<Value> = self.differences.iter().map(difference).collect();
        let first = differences.first().cloned().unwrap_or_default();
        json!({
            "tick": self.tick.0,
            "player": self.player.map(|player| player.0),
            "expected": self.expected.to_string(),
            "reported": self.reported.to_string(),
            "entity": first["entity"],
            "field": first["field"],
            "server": first["server"],
            "client": first["client"],
            "differences": differences,
            "undiagnosed": self.undiagnosed,
        })
    }
}
