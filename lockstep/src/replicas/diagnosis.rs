//! A desync's report, and the job that rebuilds its tick and compares it with the replica's state.

use phalanx_protocol::PackedState;
use phalanx_replay::catch;
use phalanx_sim::{Divergence, Entity, PlayerId, StateHash, Tick};
use serde_json::{Value, json};

use crate::authority::Rebuild;
use crate::limits::REPORTED_FIELDS;

/// One tick cannot make an honest state much larger than the server's, so no more is unpacked.
const SLACK_BYTES: usize = 1 << 20;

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

    /// Adds the differences. The upload comes from a stranger, so not even a panic over it may end
    /// the match.
    pub(super) fn diagnose(mut self, ours: &Rebuild, theirs: &PackedState) -> Self {
        match catch(|| self.compare(ours, theirs)) {
            Ok(Ok(differences)) => self.differences = differences,
            Ok(Err(why)) => self.undiagnosed = Some(why),
            Err(_) => self.undiagnosed = Some("the diagnosis failed".to_owned()),
        }
        self
    }

    fn compare(&self, ours: &Rebuild, theirs: &PackedState) -> Result<Vec<Divergence>, String> {
        if theirs.0.is_empty() {
            return Err("the client's state is too large to upload".to_owned());
        }
        let rebuilt = ours.run();
        let ours = rebuilt.map_err(|cause| format!("the tick cannot be rebuilt: {cause}"))?;
        if ours.hash() != self.expected {
            return Err(
                "the server does not reproduce its own tick: the game is not deterministic"
                    .to_owned(),
            );
        }
        // The cause may quote the upload, so it is left out.
        let unreadable = || "the client's upload is no state of this match".to_owned();
        let limit = 2 * ours.snapshot().encode().len() + SLACK_BYTES;
        let theirs = theirs.unpack(limit).map_err(|_| unreadable())?;
        let differences = ours
            .diff_snapshot(&theirs, REPORTED_FIELDS)
            .map_err(|_| unreadable())?;
        if differences.is_empty() {
            return Err("the client's state is the server's, and only its hash differs".to_owned());
        }
        Ok(differences)
    }
}
