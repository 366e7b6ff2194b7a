//! The flow fields that units ask for in one tick.

use super::field::FieldKey;
use crate::Tick;
use crate::state::hash_of;

/// The new fields that a player gets in a tick for detours alone. In a battle, each unit behind the
/// front wants one of its own, and for a moment only.
const DETOURS_A_TICK: usize = 2;

#[derive(Debug, Default)]
pub(crate) struct Requests {
    fields: Vec<FieldKey>,
    /// Those that would only lead round units, where the ground allows a straight line.
    detours: Vec<FieldKey>,
}

impl Requests {
    #[inline]
    pub fn ask(&mut self, key: FieldKey, is_detour: bool) {
        let keys = if is_detour {
            &mut self.detours
        } else {
            &mut self.fields
        };
        if keys.last() != Some(&key) {
            keys.push(key);
        }
    }

    pub fn clear(&mut self) {
        self.fields.clear();
        self.detours.clear();
    }

    /// Sorts the fields, and leaves each once.
    pub fn tidy(&mut self) {
        self.fields.sort_unstable();
        self.fields.dedup();
    }

    pub fn append(&mut self, other: &mut Self) {
        self.fields.append(&mut other.fields);
        self.detours.append(&mut other.detours);
    }

    /// The requests to serve, sorted and distinct, with a few detours of each player, drawn by lot.
    pub(super) fn admitted(&mut self, now: Tick) -> &[FieldKey] {
        self.detours.sort_unstable();
        self.detours.dedup();
        for own in self
            .detours
            .chunk_by(|a, b| a.route.player == b.route.player)
        {
            let first = hash_of(0, &now) % own.len() as u64;
            let drawn = own.iter().cycle().skip(first as usize);
            self.fields.extend(drawn.take(DETOURS_A_TICK));
        }
        self.tidy();
        &self.fields
    }
}
