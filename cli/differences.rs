//! The fields in which two states differ, as text and as JSON.

use std::fmt;

use phalanx_sim::state::Value as Field;
use phalanx_sim::{Divergence, Entity};
use serde_json::{Value, json};

/// One fault soon spreads to many fields, and the first few tell the most.
pub(crate) const MOST_DIFFERENCES: usize = 20;

#[derive(Clone)]
pub(crate) struct Differences {
    rows: Vec<Row>,
    /// The names of the left and the right state.
    sides: [&'static str; 2],
}

#[derive(Clone)]
struct Row {
    entity: Option<u64>,
    field: String,
    values: [Value; 2],
}

impl Differences {
    pub(crate) fn new(found: &[Divergence], sides: [&'static str; 2]) -> Self {
        let row = |it: &Divergence| Row {
            entity: it.entity.map(Entity::id),
            field: it.field.clone(),
            values: [it.left.to_json(), it.right.to_json()],
        };
        let rows = found.iter().map(row).collect();
        Self { rows, sides }
    }

    /// Between two values that belong to no entity.
    pub(crate) fn between(values: [&Field; 2], sides: [&'static str; 2]) -> Self {
        let found = values[0].first_differences(values[1], MOST_DIFFERENCES);
        let rows = found.into_iter().map(|it| Row {
            entity: None,
            values: [it.left.to_json(), it.right.to_json()],
            field: it.field,
        });
        let rows = rows.collect();
        Self { rows, sides }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Objects with `entity`, `field`, and each side's value under its name.
    pub(crate) fn list(&self) -> Value {
        let [left, right] = self.sides;
        let object = |row: &Row| {
            let [of_left, of_right] = &row.values;
            json!({ "entity": row.entity, "field": row.field, left: of_left, right: of_right })
        };
        self.rows.iter().map(object).collect()
    }

    /// The members of the first difference, and the [`list`](Self::list) as `differences`.
    pub(crate) fn fields(&self) -> Value {
        let list = self.list();
        let mut fields = list.get(0).cloned().unwrap_or_else(|| json!({}));
        fields["differences"] = list;
        fields
    }
}

/// An indented table, without a last line break.
impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = |row: &Row| {
            let entity = row.entity.map_or("-".to_owned(), |id| id.to_string());
            let [left, right] = row.values.each_ref().map(Value::to_string);
            [entity, row.field.clone(), left, right].map(|it| it.replace(char::is_control, "?"))
        };
        let heading = ["entity", "field", self.sides[0], self.sides[1]].map(str::to_owned);
        let table = Vec::from_iter([heading].into_iter().chain(self.rows.iter().map(cells)));
        let [a, b, c] = [0, 1, 2].map(|column| {
            let widths = table.iter().map(|row| row[column].chars().count());
            widths.filter(|&width| width <= 40).max().unwrap_or(0)
        });
        for (number, [entity, field, left, right]) in table.iter().enumerate() {
            let start = if number == 0 { "" } else { "\n" };
            write!(f, "{start}  {entity:a$}  {field:b$}  {left:c$}  {right}")?;
        }
        Ok(())
    }
}
