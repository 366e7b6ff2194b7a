//! Writes a Lua value as the bytes of a type.

use mlua::{Result, Table, Value};
use phalanx_sim::reflect::{RecordField, RecordType, ValueType};
use phalanx_sim::setup::Setup;
use phalanx_sim::state::append as put;

use super::arguments::{check_keys, expected, within};
use super::{Id, KIND_ID, KIND_NAME, Number, Point, Text, Whole, contents, each_entry, kind_named};
use crate::budget;
use crate::fault::{refuse, unknown};
use crate::limits::VALUE_BYTES;

/// The bytes of a value. Without a setup, the names of kinds are taken on trust.
pub(crate) fn encode(
    value_type: &ValueType,
    value: &Value,
    setup: Option<&Setup>,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    append(value_type, value, setup, &mut bytes).map(|()| bytes)
}

/// Adds the bytes of a value to those of what it is a part of.
#[inline]
pub(crate) fn append(
    value_type: &ValueType,
    value: &Value,
    setup: Option<&Setup>,
    out: &mut Vec<u8>,
) -> Result<()> {
    match value_type {
        ValueType::Unsigned(_) | ValueType::Signed(_) => {
            let Whole(whole) = Whole::of(value)?;
            if !value_type.append_integer(out, whole) {
                return refuse(format!("{whole} is out of range"));
            }
        }
        ValueType::Fixed => put(out, &Number::of(value)?.0),
        other => Encoder { setup, out }.compound(other, value)?,
    }
    if out.len() > VALUE_BYTES {
        return refuse(format!(
            "the value is larger than the limit of {VALUE_BYTES} bytes"
        ));
    }
    Ok(())
}

struct Encoder<'a> {
    setup: Option<&'a Setup>,
    out: &'a mut Vec<u8>,
}

fn table_of(value: &Value) -> Result<Table> {
    match value {
        Value::Table(table) => Ok(contents(table)),
        other => expected("a table", other),
    }
}

impl Encoder<'_> {
    fn value(&mut self, value_type: &ValueType, value: &Value) -> Result<()> {
        append(value_type, value, self.setup, self.out)
    }

    fn compound(&mut self, value_type: &ValueType, value: &Value) -> Result<()> {
        match (value_type, value) {
            (ValueType::Boolean, Value::Boolean(truth)) => put(self.out, truth),
            (ValueType::Boolean, other) => return expected("true or false", other),
            (ValueType::Text, _) => put(self.out, &Text::of(value)?.0),
            (ValueType::Entity, _) => put(self.out, &Id::of(value)?.0),
            (ValueType::Point, _) => put(self.out, &Point::of(value)?.0),
            (ValueType::Optional(_), Value::Nil) => put(self.out, &false),
            (ValueType::Optional(inner), _) => {
                put(self.out, &true);
                self.value(inner, value)?;
            }
            (ValueType::List(item), _) => self.list(item, &table_of(value)?)?,
            (ValueType::Map(pair), _) => self.map(pair, &table_of(value)?)?,
            (ValueType::Record(record), _) if record.fields.is_empty() => {
                if let Value::Table(table) = value {
                    check_keys(&contents(table), "field", [].into_iter())?;
                }
                put(self.out, &true);
            }
            (ValueType::Record(record), _) => self.record(record, value)?,
            (ValueType::Enum(_, variants), _) => self.variant(variants, value)?,
            (ValueType::Unsigned(_) | ValueType::Signed(_) | ValueType::Fixed, _) => {
                self.value(value_type, value)?;
            }
        }
        Ok(())
    }

    fn list(&mut self, item_type: &ValueType, table: &Table) -> Result<()> {
        let mut entries = 0_u32;
        each_entry(table, |_: Value, _: Value| {
            entries += 1;
            Ok(())
        })?;
        budget::charge(entries.into())?;
        put(self.out, &entries);
        for index in 1..=entries {
            let item: Value = table.raw_get(index)?;
            if item.is_nil() {
                return refuse(format!(
                    "expected a list, got a table with other keys and no item {index}"
                ));
            }
            let outcome = self.value(item_type, &item);
            outcome.map_err(|error| within(&format!("item {index}"), error))?;
        }
        Ok(())
    }

    /// Its entries go in the order of their keys' bytes.
    fn map(&mut self, [key_type, value_type]: &[ValueType; 2], table: &Table) -> Result<()> {
        let mut entries = Vec::new();
        each_entry(table, |key: Value, value: Value| {
            let key = encode(key_type, &key, self.setup).map_err(|error| within("a key", error))?;
            let value = encode(value_type, &value, self.setup)?;
            budget::charge((key.len() + value.len()) as u64)?;
            entries.push([key, value]);
            Ok(())
        })?;
        entries.sort_unstable();
        put(self.out, &(entries.len() as u32));
        self.out.extend(entries.into_iter().flatten().flatten());
        Ok(())
    }

    fn record(&mut self, record: &RecordType, value: &Value) -> Result<()> {
        if let Some(wrapped) = record.wrapped() {
            let kind = |setup| kind_named(setup, &Text::of(value)?.0);
            match (&*record.name, self.setup) {
                (KIND_ID, Some(setup)) => return kind(setup).map(|kind| put(self.out, &kind)),
                (KIND_NAME, Some(setup)) => _ = kind(setup)?,
                _ => {}
            }
            return self.value(wrapped, value);
        }
        let table = table_of(value)?;
        check_keys(
            &table,
            "field",
            record.fields.iter().map(|field| &*field.name),
        )?;
        for field in &record.fields {
            let outcome = match table.raw_get(&*field.name)? {
                Value::Nil => self.default(field),
                given => self.value(&field.value_type, &given),
            };
            outcome.map_err(|error| within(&field.name, error))?;
        }
        Ok(())
    }

    /// A field that is left out has its default, or else is zero, empty or the first choice.
    fn default(&mut self, field: &RecordField) -> Result<()> {
        match (&field.default, &field.value_type) {
            (_, ValueType::Optional(_)) => self.out.push(0),
            (Some(bytes), _) => self.out.extend(bytes),
            (None, ValueType::Entity) => return refuse("it is missing; an `entity?` may be"),
            (None, ValueType::Point) => self.out.extend([0, 0]),
            (None, ValueType::Record(record)) => match &*record.name {
                KIND_NAME | KIND_ID => return refuse("it is missing; a `kind?` may be"),
                _ if record.fields.is_empty() => put(self.out, &true),
                _ => record
                    .fields
                    .iter()
                    .try_for_each(|inner| self.default(inner))?,
            },
            (None, ValueType::Enum(_, variants)) if !variants[0].fields.is_empty() => {
                return refuse("it is missing");
            }
            (None, _) => self.out.push(0),
        }
        Ok(())
    }

    /// A variant is its name, or with fields a table whose one key is that name.
    fn variant(&mut self, variants: &[RecordType], value: &Value) -> Result<()> {
        let names = variants.iter().map(|variant| &*variant.name);
        let mut given = Vec::new();
        if let Value::Table(table) = value {
            each_entry(&contents(table), |key, fields| {
                given.push((Text::of(&key)?.0, fields));
                Ok(())
            })?;
        } else {
            given.push((Text::of(value)?.0, Value::Nil));
        }
        let [(name, fields)] = &given[..] else {
            return refuse("expected a table with one key, which names the variant");
        };
        let Some(index) = names.clone().position(|it| it == name) else {
            return refuse(unknown("choice", name, names));
        };
        self.out.push(index as u8);
        match &variants[index] {
            variant if variant.fields.is_empty() => Ok(()),
            variant => self.record(variant, fields),
        }
    }
}
