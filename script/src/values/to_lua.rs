//! Reads the bytes of a type as a Lua value.

use mlua::{IntoLua, Lua, Result, Value};
use phalanx_sim::reflect::{RecordType, ValueType};
use phalanx_sim::setup::Setup;
use phalanx_sim::state::Reader;
use phalanx_sim::{Entity, KindId, State};

use super::{IS_SOUND, Id, KIND_ID, KIND_NAME, Number, Point, kind_named, name_of_kind};

/// The value that these bytes begin with. They must have been checked.
#[inline]
pub(crate) fn decode(
    lua: &Lua,
    value_type: &ValueType,
    bytes: &[u8],
    setup: Option<&Setup>,
) -> Result<Value> {
    let reader = Reader::new(bytes);
    Decoder { lua, setup, reader }.value(value_type)
}

struct Decoder<'a> {
    lua: &'a Lua,
    setup: Option<&'a Setup>,
    reader: Reader<'a>,
}

fn read<T: State>(reader: &mut Reader<'_>) -> T {
    T::read(reader).expect(IS_SOUND)
}

impl Decoder<'_> {
    fn value(&mut self, value_type: &ValueType) -> Result<Value> {
        let lua = self.lua;
        let reader = &mut self.reader;
        match value_type {
            ValueType::Boolean => Ok(Value::Boolean(read(reader))),
            &ValueType::Unsigned(bits) => {
                let number = reader.unsigned(bits.into()).expect(IS_SOUND);
                Ok(Value::Integer(number.try_into().unwrap_or(i64::MAX)))
            }
            &ValueType::Signed(bits) => {
                Ok(Value::Integer(reader.signed(bits.into()).expect(IS_SOUND)))
            }
            ValueType::Fixed => Number(read(reader)).into_lua(lua),
            ValueType::Text => read::<String>(reader).into_lua(lua),
            ValueType::Entity => Id(read::<Entity>(reader)).into_lua(lua),
            ValueType::Point => Point(read(reader)).into_lua(lua),
            ValueType::Optional(inner) => match read(reader) {
                true => self.value(inner),
                false => Ok(Value::Nil),
            },
            ValueType::List(item) => {
                let list = lua.create_table()?;
                for index in 1..=read::<u32>(reader) {
                    list.raw_set(index, self.value(item)?)?;
                }
                Ok(Value::Table(list))
            }
            ValueType::Map(pair) => {
                let map = lua.create_table()?;
                for _ in 0..read::<u32>(reader) {
                    map.raw_set(self.value(&pair[0])?, self.value(&pair[1])?)?;
                }
                Ok(Value::Table(map))
            }
            ValueType::Record(record) => {
                if record.fields.is_empty() {
                    read::<bool>(reader);
                }
                self.record(record)
            }
            ValueType::Enum(_, variants) => match &variants[usize::from(read::<u8>(reader))] {
                variant if variant.fields.is_empty() => variant.name.into_lua(lua),
                variant => {
                    let entry = (&*variant.name, self.record(variant)?);
                    lua.create_table_from([entry]).map(Value::Table)
                }
            },
        }
    }

    fn record(&mut self, record: &RecordType) -> Result<Value> {
        if let Some(wrapped) = record.wrapped() {
            return match self.setup.filter(|_| record.name == KIND_ID) {
                Some(setup) => {
                    name_of_kind(setup, read::<KindId>(&mut self.reader)).into_lua(self.lua)
                }
                None => self.value(wrapped),
            };
        }
        let table = self
            .lua
            .create_table_with_capacity(0, record.fields.len())?;
        for field in &record.fields {
            table.raw_set(&*field.name, self.value(&field.value_type)?)?;
        }
        Ok(Value::Table(table))
    }
}

/// Refuses a value of a script's type that names a kind which the setup lacks. It reads past the value.
pub(crate) fn check_kinds(
    value_type: &ValueType,
    reader: &mut Reader<'_>,
    setup: &Setup,
) -> Result<()> {
    match value_type {
        ValueType::Record(record) if record.name == KIND_NAME => {
            kind_named(setup, &read::<String>(reader))?;
        }
        ValueType::Record(record) if !record.fields.is_empty() => {
            for field in &record.fields {
                check_kinds(&field.value_type, reader, setup)?;
            }
        }
        ValueType::Optional(inner) => {
            if read(reader) {
                check_kinds(inner, reader, setup)?;
            }
        }
        ValueType::List(item) => {
            for _ in 0..read::<u32>(reader) {
                check_kinds(item, reader, setup)?;
            }
        }
        ValueType::Map(pair) => {
            for part in pair.iter().cycle().take(2 * read::<u32>(reader) as usize) {
                check_kinds(part, reader, setup)?;
            }
        }
        other => other.skip(reader).expect(IS_SOUND),
    }
    Ok(())
}
