//! What reports say of states: a summary of one, and the fields in which two differ.

use std::fmt;

use phalanx_sim::state::Value;
use phalanx_sim::{Divergence, Entity, StateHash, Tick, World};
use serde::{Deserialize, Serialize};

/// A cell with more characters than this does not widen its column.
const WIDEST_COLUMN: usize = 40;

/// A world at one tick, in three numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateSummary {
    /// The world's tick.
    pub tick: Tick,
    /// The hash of its state.
    pub hash: StateHash,
    /// How many units it has.
    pub units: usize,
}

impl StateSummary {
    /// Sums up `world` as it is now.
    pub fn of(world: &World) -> Self {
        Self {
            tick: world.tick(),
            hash: world.hash(),
            units: world.unit_count(),
        }
    }
}

impl fmt::Display for StateSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, hash, units } = self;
        write!(f, "tick {tick}, {units} units, hash {hash}")
    }
}

/// The first fields in which two states differ. It displays as an indented table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Differences {
    /// The names of the two states, such as `computed` and `recorded`.
    pub sides: [&'static str; 2],
    /// The fields that differ.
    pub fields: Vec<FieldDifference>,
}

/// One row of [`Differences`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldDifference {
    /// The entity that has the field. A resource or a setup has none.
    pub entity: Option<Entity>,
    /// The path to the field, such as `position.x`.
    pub field: String,
    /// The field's value on each side.
    pub values: [Value; 2],
}

impl Differences {
    /// How many fields a report lists. One fault soon spreads to many, and the first tell the most.
    pub const LIMIT: usize = 20;

    /// Labels the fields that [`World::diff`] has found.
    pub fn new(found: Vec<Divergence>, sides: [&'static str; 2]) -> Self {
        let rows = found.into_iter().map(|found| FieldDifference {
            entity: found.entity,
            field: found.field,
            values: [found.left, found.right],
        });
        let fields = rows.collect();
        Self { sides, fields }
    }

    /// Compares two values that belong to no entity.
    pub(crate) fn between(left: &Value, right: &Value, sides: [&'static str; 2]) -> Self {
        let found = left.first_differences(right, Self::LIMIT);
        let rows = found.into_iter().map(|found| FieldDifference {
            entity: None,
            field: found.field,
            values: [found.left, found.right],
        });
        let fields = rows.collect();
        Self { sides, fields }
    }
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = vec![["entity", "field", self.sides[0], self.sides[1]].map(str::to_owned)];
        for row in &self.fields {
            let entity = row.entity.map_or("-".to_owned(), |it| it.id().to_string());
            let [left, right] = row.values.each_ref().map(|it| it.to_json().to_string());
            let cells = [entity, row.field.clone(), left, right];
            table.push(cells.map(|cell| cell.replace(char::is_control, "?")));
        }
        let [a, b, c] = [0, 1, 2].map(|column| {
            let widths = table.iter().map(|row| row[column].chars().count());
            let fitting = widths.filter(|&width| width <= WIDEST_COLUMN);
            fitting.max().unwrap_or(0)
        });
        for (index, [entity, field, left, right]) in table.iter().enumerate() {
            let start = if index == 0 { "" } else { "\n" };
            write!(f, "{start}  {entity:a$}  {field:b$}  {left:c$}  {right}")?;
        }
        Ok(())
    }
}
