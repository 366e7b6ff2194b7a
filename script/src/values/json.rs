//! A Lua value as JSON, for whatever the engine reads with serde: orders, and the page's declarations.

use std::collections::BTreeMap;

use mlua::{Result, Table, Value};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::arguments::expected;
use super::{Text, contents, each_entry};
use crate::budget;
use crate::fault::refuse;
use crate::limits::{NESTING, VALUE_BYTES};

pub(crate) fn deserialize<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(to_json(value)?).or_else(refuse)
}

/// A table of just `x` and `y` is a point, and so a pair. An empty one is a list, unless it is the whole.
pub(crate) fn to_json(value: &Value) -> Result<Json> {
    let mut bytes_left = VALUE_BYTES;
    Ok(match convert(value, 0, &mut bytes_left)? {
        Json::Array(items) if items.is_empty() => Json::Object(serde_json::Map::new()),
        json => json,
    })
}

fn convert(value: &Value, depth: u32, bytes_left: &mut usize) -> Result<Json> {
    let bytes = 1 + value.as_string().map_or(0, |text| text.as_bytes().len());
    budget::charge(bytes as u64)?;
    match bytes_left.checked_sub(bytes) {
        Some(left) if depth <= NESTING => *bytes_left = left,
        _ => return refuse("the table is too large, or nests too deeply"),
    }
    Ok(match value {
        Value::Nil => Json::Null,
        &Value::Boolean(truth) => truth.into(),
        &Value::Integer(whole) => whole.into(),
        &Value::Number(number) if number.is_finite() => match super::Whole::of(value) {
            Ok(whole) => whole.0.into(),
            Err(_) => number.into(),
        },
        Value::String(_) => Text::of(value)?.0.into(),
        Value::Table(table) => convert_table(&contents(table), depth + 1, bytes_left)?,
        other => return expected("plain data", other),
    })
}

fn convert_table(table: &Table, depth: u32, bytes_left: &mut usize) -> Result<Json> {
    let mut numbered = BTreeMap::new();
    let mut named = BTreeMap::new();
    each_entry(table, |key: Value, value: Value| {
        let value = convert(&value, depth, bytes_left)?;
        match convert(&key, depth, bytes_left)? {
            Json::String(name) => _ = named.insert(name, value),
            _ => _ = numbered.insert(super::Whole::of(&key)?.0, value),
        }
        Ok(())
    })?;
    let is_list = numbered.keys().copied().eq(1..=numbered.len() as i64);
    if named.is_empty() && is_list {
        return Ok(numbered.into_values().collect());
    }
    if numbered.is_empty() && named.keys().eq(["x", "y"]) {
        return Ok(named.into_values().collect());
    }
    named.extend(
        numbered
            .into_iter()
            .map(|(key, value)| (key.to_string(), value)),
    );
    Ok(Json::Object(named.into_iter().collect()))
}
