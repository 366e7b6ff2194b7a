//! Values on their way between Lua and the engine.

mod arguments;
mod from_lua;
mod json;
mod number_lists;
mod to_lua;
mod types;

use std::ops::Range;

use mlua::{FromLua, Result, Table, Value};
use phalanx_sim::reflect::{RecordField, ValueType};
use phalanx_sim::setup::Setup;
use phalanx_sim::state::Reader;

pub(crate) use arguments::{Id, Name, Number, Options, Point, Text, Whole};
pub(crate) use from_lua::{append, encode};
pub(crate) use json::{deserialize, to_json};
pub(crate) use number_lists::{leading_numbers, list_of};
pub(crate) use to_lua::{check_kinds, decode};
pub(crate) use types::{TypeReader, constructors};

use crate::fault::{refuse, unknown};

/// The newtype of a text that names a kind. Unlike a `KindId`, it has the same form in a scenario and
/// in JSON, and means the same under another list of kinds.
pub(crate) const KIND_NAME: &str = "KindName";
const KIND_ID: &str = "KindId";

pub(crate) const IS_SOUND: &str = "the engine's bytes are of their type";

/// The table that holds the entries of one that may be frozen. See `lua/tables.lua`.
#[inline]
pub(crate) fn contents(table: &Table) -> Table {
    let shadow = table.metatable().and_then(|meta| meta.raw_get(1).ok());
    shadow.unwrap_or_else(|| table.clone())
}

/// Visits a table's entries in no fixed order. It is charged by time, since an emptied table keeps its slots.
#[inline]
pub(crate) fn each_entry<K: FromLua>(
    table: &Table,
    visit: impl FnMut(K, Value) -> Result<()>,
) -> Result<()> {
    table.for_each(visit)?;
    crate::budget::charge_time()
}

/// The fields of a struct. Any other type has none.
pub(crate) fn fields_of(value_type: &ValueType) -> &[RecordField] {
    match value_type {
        ValueType::Record(record) if record.wrapped().is_none() => &record.fields,
        _ => &[],
    }
}

/// One field of a struct, or without a name the whole of any value.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    before: &'a [RecordField],
    is_last: bool,
    pub value_type: &'a ValueType,
}

impl<'a> Field<'a> {
    pub fn of(whole: &'a ValueType, name: Option<&str>) -> Result<Self> {
        let Some(name) = name else {
            return Ok(Self {
                before: &[],
                is_last: true,
                value_type: whole,
            });
        };
        let fields = fields_of(whole);
        let Some(index) = fields.iter().position(|field| field.name == name) else {
            return refuse(unknown("field", name, fields.iter().map(|it| &*it.name)));
        };
        Ok(Self {
            before: &fields[..index],
            is_last: index + 1 == fields.len(),
            value_type: &fields[index].value_type,
        })
    }

    /// The bytes of the whole from this field on.
    #[inline]
    pub fn onward<'b>(&self, mut whole: &'b [u8]) -> &'b [u8] {
        for field in self.before {
            whole = after(&field.value_type, whole);
        }
        whole
    }

    /// Where it lies in the bytes of the whole.
    #[inline]
    pub fn place_in(&self, whole: &[u8]) -> Range<usize> {
        let onward = self.onward(whole);
        let rest = if self.is_last {
            &[]
        } else {
            after(self.value_type, onward)
        };
        whole.len() - onward.len()..whole.len() - rest.len()
    }
}

/// The bytes that follow a value.
#[inline]
fn after<'a>(value_type: &ValueType, bytes: &'a [u8]) -> &'a [u8] {
    let reader = &mut Reader::new(bytes);
    let skipped = match value_type {
        ValueType::Signed(64) | ValueType::Fixed | ValueType::Entity => {
            reader.unsigned(64).map(drop)
        }
        other => other.skip(reader),
    };
    skipped.expect(IS_SOUND);
    reader.rest()
}

/// The kind of this name.
pub(crate) fn kind_named(setup: &Setup, name: &str) -> Result<phalanx_sim::KindId> {
    let names = setup.kinds.iter().map(|kind| kind.name.as_str());
    let kind = setup.kind_named(name);
    kind.map_or_else(|| refuse(unknown("kind", name, names)), Ok)
}

/// The name of a kind. An obstacle has none.
pub(crate) fn name_of_kind(setup: &Setup, kind: phalanx_sim::KindId) -> Option<&str> {
    Some(&setup.kinds.get(usize::from(kind.0))?.name)
}
