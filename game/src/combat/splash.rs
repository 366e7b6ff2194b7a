//! Sums a tick's splash hits by victim and attacking player, so that they take memory by the units
//! and not by shots times victims.

use std::collections::BTreeMap;
use std::sync::Mutex;

use phalanx_sim::{Commands, Entity, PlayerId};

use crate::events::Hit;

/// The sums don't depend on the order in which threads add to them.
#[derive(Default)]
pub(super) struct Splashes(Mutex<BTreeMap<(Entity, PlayerId), Hit>>);

impl Splashes {
    /// A sum names the attacker with the lowest id.
    pub fn add(&self, hits: impl Iterator<Item = Hit>) {
        let mut sums = self.0.lock().expect("nothing panics while it is held");
        for hit in hits {
            let add_to = |sum: &mut Hit| {
                sum.damage = sum.damage.saturating_add(hit.damage);
                sum.by = sum.by.min(hit.by);
            };
            sums.entry((hit.target, hit.player))
                .and_modify(add_to)
                .or_insert(hit);
        }
    }

    pub fn emit(self, commands: &mut Commands<'_>) {
        let sums = self
            .0
            .into_inner()
            .expect("nothing panics while it is held");
        sums.into_values().for_each(|hit| commands.emit(hit));
    }
}
