//! Makes, checks and describes orders without knowing their Rust types.

use erased_serde::Deserializer;

use super::SmolStr;
use crate::state::Value;
use crate::{Action, Entity, Game, OrderError};

impl Game {
    /// The bytes of an order, from its name and its fields in JSON. An order without fields takes
    /// `null` or `{}`.
    ///
    /// # Errors
    /// If there is no such order, or its fields have the wrong form.
    pub fn order_from_json(
        &self,
        units: impl IntoIterator<Item = Entity>,
        name: &str,
        fields: &str,
    ) -> Result<Vec<u8>, OrderError> {
        let parse = |text| {
            let mut json = serde_json::Deserializer::from_str(text);
            let action = self.parse_action(name, &mut <dyn Deserializer>::erase(&mut json));
            let action = action.map_err(|error| error.to_string())?;
            json.end().map_err(|error| error.to_string())?;
            Ok::<_, String>(action)
        };
        let action = match fields.trim() {
            "null" | "{}" => parse("null").or_else(|_| parse("{}")),
            _ => parse(fields),
        };
        let action = action.map_err(|cause| OrderError::Refused(cause.into()))?;
        Ok(action.given_to(units))
    }

    /// The fields of the order of that name, as a text format calls them.
    pub fn order_fields(&self, name: &str) -> &[SmolStr] {
        let order = self.0.orders.iter().find(|order| order.name == name);
        order.map_or(&[], |order| &order.field_names)
    }

    /// Reads the order of that name from a text format.
    pub fn parse_action(
        &self,
        name: &str,
        from: &mut dyn Deserializer<'_>,
    ) -> Result<Action, erased_serde::Error> {
        let unknown = || serde::de::Error::custom(format!("there is no order {name:?}"));
        let number = self.order_names().position(|known| known == name);
        let number = number.ok_or_else(unknown)?;
        Ok(Action {
            order: number as u16,
            fields: (self.0.orders[number].parse)(from)?,
        })
    }

    /// The order of that name whose fields have these bytes, if there is one. They are checked when it is given.
    pub fn action_of_bytes(&self, name: &str, fields: Vec<u8>) -> Option<Action> {
        let order = self.order_names().position(|known| known == name)? as u16;
        Some(Action { order, fields })
    }

    /// Checks an order's form and size, as a server does before relaying it. Its meaning is checked
    /// in the simulation, where all replicas agree on it.
    ///
    /// Returns how many units it names, whether or not they exist. Carrying it out takes time in
    /// proportion to that, up to [`World::nameable_units`](crate::World::nameable_units).
    pub fn check_order(&self, bytes: &[u8]) -> Result<u32, OrderError> {
        // Runs never overlap and end within `limits::INDICES`, so the sum cannot overflow.
        let mut units = 0;
        let (order, fields) = self.open_order(bytes, |run| units += run.length)?;
        (order.check)(fields, None).map(|()| units)
    }

    /// The name of the order that these bytes begin as.
    pub fn order_name(&self, bytes: &[u8]) -> Result<&str, OrderError> {
        Ok(&self.open_order(bytes, drop)?.0.name)
    }

    /// A record of the order's `name`, its `fields`, how many `units` it names, and the `first` ids.
    pub fn describe_order(&self, bytes: &[u8]) -> Result<Value, OrderError> {
        const FIRST: usize = 8;
        let mut units = 0;
        let mut first = Vec::new();
        let (order, fields) = self.open_order(bytes, |run| {
            units += run.length;
            first.extend(run.entities(u32::MAX).take(FIRST - first.len()));
        })?;
        Ok(Value::record([
            ("name", Value::Text(order.name.to_string())),
            ("fields", (order.describe)(fields)?),
            ("units", Value::of(&units)),
            ("first", Value::of(&first)),
        ]))
    }
}
