//! The units that an order names, as runs of neighbouring ids.
//!
//! The bytes are a count of runs, then for each: the gap since the last run, doubled, plus one if
//! a length follows; that length less two; and the generation less one.

use crate::state::{DecodeError, Reader, append};
use crate::{Entity, State, limits};

/// Entities with consecutive indices and one generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub first: Entity,
    pub length: u32,
}

impl Run {
    /// Its entities, leaving out indices from `bound` up.
    pub fn entities(self, bound: u32) -> impl Iterator<Item = Entity> {
        (self.first.index..bound.min(self.end())).map(move |index| Entity {
            index,
            ..self.first
        })
    }

    pub fn end(self) -> u32 {
        self.first.index + self.length
    }
}

/// Sorts the units, and of several with one index keeps the youngest: the others are dead.
pub(crate) fn write(bytes: &mut Vec<u8>, units: impl IntoIterator<Item = Entity>) {
    let possible = |unit: &Entity| unit.index < limits::INDICES && !unit.is_provisional();
    let mut units: Vec<Entity> = units.into_iter().filter(possible).collect();
    units.sort_unstable_by_key(|unit| (unit.index, std::cmp::Reverse(unit.generation)));
    units.dedup_by_key(|unit| unit.index);
    let runs = units.chunk_by(|a, b| a.index + 1 == b.index && a.generation == b.generation);
    append(bytes, &(runs.clone().count() as u32));
    let mut end = 0;
    for run in runs {
        let length = run.len() as u32;
        let gap = run[0].index - end;
        append(bytes, &((gap << 1) | u32::from(length > 1)));
        if length > 1 {
            append(bytes, &(length - 2));
        }
        append(bytes, &(run[0].generation.get() - 1));
        end = run[0].index + length;
    }
}

/// Calls `each` with every run. They ascend, so no unit is named twice.
pub(crate) fn read(reader: &mut Reader<'_>, mut each: impl FnMut(Run)) -> Result<(), DecodeError> {
    let mut end = 0;
    reader.list(|reader| {
        let head = u64::from(u32::read(reader)?);
        let length = if head & 1 == 1 {
            u64::from(u32::read(reader)?) + 2
        } else {
            1
        };
        let index = end + (head >> 1);
        let generation = u64::from(u32::read(reader)?);
        end = index + length;
        let first = Entity::from_id((generation << 32) | index)
            .filter(|_| end <= u64::from(limits::INDICES));
        let first = first.ok_or_else(|| reader.error("an impossible unit"))?;
        each(Run {
            first,
            length: length as u32,
        });
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    fn bytes_of(units: impl IntoIterator<Item = Entity>) -> Vec<u8> {
        let mut bytes = Vec::new();
        write(&mut bytes, units);
        bytes
    }

    proptest! {
        #[test]
        fn a_selection_survives_its_bytes(units in prop::collection::btree_map(0..300_u64, 0..2_u64, 0..250)) {
            let units: BTreeMap<u64, u64> = units;
            let units: Vec<_> = units.iter().filter_map(|(index, age)| Entity::from_id((age << 32) | index)).collect();
            let mut found = Vec::new();
            read(&mut Reader::new(&bytes_of(units.iter().rev().copied())), |run| found.extend(run.entities(300)))?;
            prop_assert_eq!(found, units);
        }
    }

    #[test]
    fn a_hundred_thousand_units_take_bytes_when_together_and_two_each_when_scattered() {
        assert!(bytes_of((5..100_005).map(Entity::first)).len() < 10);
        assert!(bytes_of((0..100_000).map(|i| Entity::first(i * 7))).len() < 200_010);
    }
}
