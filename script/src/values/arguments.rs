//! The plain arguments of the host's functions. None is converted from another Lua type, so a slip shows.

use mlua::{FromLua, IntoLua, Lua, Result, Table, Value};
use phalanx_sim::{Entity, Fx, Vec2, limits::NAME_BYTES};

use super::{contents, each_entry};
use crate::fault::{refuse, unknown};
use crate::limits::STRING_BYTES;

const SCALE: f64 = 65536.0;

pub(super) fn expected<T>(what: &str, found: &Value) -> Result<T> {
    match found {
        Value::Number(number) => refuse(format!("expected {what}, got {number}")),
        Value::Integer(number) => refuse(format!("expected {what}, got {number}")),
        other => refuse(format!("expected {what}, got {}", other.type_name())),
    }
}

/// A whole number, also as a float such as `3.0`.
pub(crate) struct Whole(pub i64);

impl Whole {
    #[inline]
    pub fn of(value: &Value) -> Result<Self> {
        let limit = -(i64::MIN as f64);
        match *value {
            Value::Integer(whole) => Ok(Self(whole)),
            Value::Number(it) if it.fract() == 0.0 && (-limit..limit).contains(&it) => {
                Ok(Self(it as i64))
            }
            _ => expected("a whole number", value),
        }
    }
}

/// A number, rounded to the nearest that the engine has.
pub(crate) struct Number(pub Fx);

impl Number {
    fn bits_of(value: &Value) -> Result<f64> {
        match *value {
            Value::Integer(whole) => Ok(whole as f64 * SCALE),
            Value::Number(number) if !number.is_nan() => Ok((number * SCALE).round()),
            _ => expected("a number", value),
        }
    }

    #[inline]
    pub fn of(value: &Value) -> Result<Self> {
        match Self::bits_of(value)? {
            bits if bits.abs() <= f64::from(i32::MAX) => Ok(Self(Fx::from_bits(bits as i32))),
            _ => expected("a number between -32768 and 32768", value),
        }
    }

    #[inline]
    pub fn to_float(&self) -> f64 {
        f64::from(self.0.to_bits()) / SCALE
    }
}

impl IntoLua for Number {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Number(self.to_float()))
    }
}

/// A table with `x` and `y`. A player may have chosen it, so one that is too far out is only brought nearer.
pub(crate) struct Point(pub Vec2);

impl Point {
    pub fn of(value: &Value) -> Result<Self> {
        let Value::Table(table) = value else {
            return expected("a point, as in `{ x = 1, y = 2 }`", value);
        };
        let table = contents(table);
        let part = |name| match table.raw_get(name)? {
            Value::Nil => refuse(format!("expected a point, got a table without `{name}`")),
            part => Ok(Fx::from_bits(
                (Number::bits_of(&part)? as i32).max(-i32::MAX),
            )),
        };
        Ok(Self(Vec2::new(part("x")?, part("y")?)))
    }
}

impl IntoLua for Point {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        let parts = [("x", Number(self.0.x)), ("y", Number(self.0.y))];
        lua.create_table_from(parts).map(Value::Table)
    }
}

/// An entity, as its id.
pub(crate) struct Id(pub Entity);

impl Id {
    #[inline]
    pub fn of(value: &Value) -> Result<Self> {
        let id = value.as_integer().and_then(|it| u64::try_from(it).ok());
        match id.and_then(Entity::from_id) {
            Some(entity) => Ok(Self(entity)),
            None => expected("an entity's id", value),
        }
    }

    #[inline]
    pub fn number(entity: Entity) -> i64 {
        entity.id() as i64
    }
}

impl IntoLua for Id {
    #[inline]
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Integer(Self::number(self.0)))
    }
}

/// A string in UTF-8.
pub(crate) struct Text(pub String);

impl Text {
    pub fn of(value: &Value) -> Result<Self> {
        let Value::String(text) = value else {
            return expected("a string", value);
        };
        match text.to_str() {
            Ok(text) if text.len() <= STRING_BYTES => Ok(Self(text.to_owned())),
            _ => refuse(format!(
                "a text must be UTF-8, and at most {STRING_BYTES} bytes"
            )),
        }
    }
}

/// What a script calls something that it declares. It has to be a name in a scenario too.
pub(crate) struct Name(pub String);

impl Name {
    pub fn of(value: &Value) -> Result<Self> {
        let Text(name) = Text::of(value)?;
        let is_name = name.len() <= NAME_BYTES
            && name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_');
        if !is_name {
            return refuse(format!(
                "{name:?} is no name: that is a letter and then letters, digits and `_`, {NAME_BYTES} at most"
            ));
        }
        Ok(Self(name))
    }
}

macro_rules! from_lua {
    ($($type:ty),*) => {$(
        impl FromLua for $type {
            #[inline]
            fn from_lua(value: Value, _: &Lua) -> Result<Self> {
                Self::of(&value)
            }
        }
    )*};
}

from_lua!(Whole, Number, Point, Id, Text, Name);

/// A table of named options, which may be left out.
pub(crate) struct Options(Option<Table>);

impl Options {
    /// Refuses a table that has other keys than these.
    pub fn new(table: Option<&Table>, keys: &[&str]) -> Result<Self> {
        let table = table.map(contents);
        if let Some(table) = &table {
            check_keys(table, "option", keys.iter().copied())?;
        }
        Ok(Self(table))
    }

    pub fn get<T: FromLua>(&self, key: &str) -> Result<Option<T>> {
        let value = self.0.as_ref().map_or(Ok(None), |table| table.raw_get(key));
        value.map_err(|error| within(key, error))
    }

    pub fn require<T: FromLua>(&self, key: &str) -> Result<T> {
        let value = self.get(key)?;
        value.map_or_else(|| refuse(format!("`{key}` is missing")), Ok)
    }
}

pub(super) fn check_keys<'a>(
    table: &Table,
    what: &str,
    keys: impl Iterator<Item = &'a str> + Clone,
) -> Result<()> {
    each_entry(table, |key: Value, _: Value| match &key {
        Value::String(name) if keys.clone().any(|it| name == it) => Ok(()),
        Value::String(name) => refuse(unknown(what, &name.to_string_lossy(), keys.clone())),
        other => expected("names for keys", other),
    })
}

/// An error with the field in which it lies.
pub(super) fn within(field: &str, error: mlua::Error) -> mlua::Error {
    match error {
        mlua::Error::RuntimeError(cause) => mlua::Error::RuntimeError(format!("{field}: {cause}")),
        other => other,
    }
}
