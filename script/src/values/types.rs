//! Reads the types that scripts declare, such as `{ wood = "integer", home = "entity?" }`.

use std::collections::BTreeMap;

use mlua::{Lua, Result, Table, Value, Variadic};
use phalanx_sim::reflect::{RecordField, RecordType, SmolStr, ValueType};

use super::arguments::{expected, within};
use super::{KIND_NAME, Name, Text, contents, each_entry, encode};
use crate::fault::{refuse, unknown};
use crate::limits::{NESTING, TYPES, VALUE_BYTES};

const PLAIN: [&str; 7] = [
    "boolean", "integer", "number", "text", "entity", "point", "kind",
];

/// The functions of `game` that make a type. Each gives a list of its name and its arguments, which no
/// table of fields can be taken for.
const CONSTRUCTORS: [&str; 5] = ["list", "map", "optional", "choice", "default"];

pub(crate) fn constructors(lua: &Lua, game: &Table) -> Result<()> {
    for name in CONSTRUCTORS {
        let construct = move |lua: &Lua, arguments: Variadic<Value>| {
            let name = Value::String(lua.create_string(name)?);
            lua.create_sequence_from([name].into_iter().chain(arguments))
        };
        game.set(name, lua.create_function(construct)?)?;
    }
    Ok(())
}

/// Reads all of one game's types, within the limit for them.
#[derive(Default)]
pub(crate) struct TypeReader {
    count: usize,
    default_bytes: usize,
}

impl TypeReader {
    /// A struct with this name, from a table of its fields. They go in the order of their names.
    pub fn record(&mut self, name: &str, fields: &Table) -> Result<RecordType> {
        self.fields(name, fields, 0)
    }

    pub fn any(&mut self, name: &str, declared: &Value) -> Result<ValueType> {
        self.read(name, declared, 0)
    }

    fn fields(&mut self, name: &str, fields: &Table, depth: u32) -> Result<RecordType> {
        let mut sorted = BTreeMap::new();
        each_entry(&contents(fields), |Name(name), declared: Value| {
            sorted.insert(name, declared);
            Ok(())
        })?;
        let fields = sorted.iter().map(|(name, declared)| {
            let field = self.field(name, declared, depth + 1);
            field.map_err(|error| within(name, error))
        });
        Ok(RecordType {
            fields: fields.collect::<Result<_>>()?,
            name: SmolStr::new(name),
        })
    }

    fn field(&mut self, name: &str, declared: &Value, depth: u32) -> Result<RecordField> {
        let (declared, default) = match constructed(declared)? {
            Some((constructor, arguments)) if constructor == "default" => match &arguments[..] {
                [declared, default] => (declared.clone(), Some(default.clone())),
                _ => return refuse("`game.default` takes a type and a value"),
            },
            _ => (declared.clone(), None),
        };
        let value_type = self.read(name, &declared, depth)?;
        if default.is_some() && matches!(value_type, ValueType::Optional(_)) {
            return refuse("what is optional can't have a default, since nil would mean both");
        }
        let default = default.map(|value| encode(&value_type, &value, None));
        let default = default.transpose()?;
        self.default_bytes += default.as_ref().map_or(0, Vec::len);
        if self.default_bytes > VALUE_BYTES {
            return refuse(format!(
                "a game's defaults take more than the limit of {VALUE_BYTES} bytes"
            ));
        }
        Ok(RecordField {
            default,
            name: SmolStr::new(name),
            value_type,
        })
    }

    fn read(&mut self, name: &str, declared: &Value, depth: u32) -> Result<ValueType> {
        let Value::Table(table) = declared else {
            return match declared {
                Value::String(_) => self.named(&Text::of(declared)?.0, depth),
                other => expected("a type, such as \"integer\"", other),
            };
        };
        self.count(depth)?;
        let Some((constructor, arguments)) = constructed(declared)? else {
            return self.fields(name, table, depth).map(ValueType::Record);
        };
        let mut inner = |declared| self.read(name, declared, depth + 1);
        match (constructor.as_str(), &arguments[..]) {
            ("list", [item]) => list(inner(item)?),
            ("optional", [value]) => optional(inner(value)?),
            ("map", [key, value]) => map(inner(key)?, inner(value)?),
            ("choice", [_, ..]) => self.choice(name, &arguments),
            ("default", _) => refuse("only a field can have a default"),
            _ => refuse("expected a table of fields, or what `game.list` and its like give"),
        }
    }

    fn count(&mut self, depth: u32) -> Result<()> {
        self.count += 1;
        if self.count > TYPES || depth > NESTING {
            return refuse(format!(
                "a game has at most {TYPES} fields, nested at most {NESTING} deep"
            ));
        }
        Ok(())
    }

    fn named(&mut self, name: &str, depth: u32) -> Result<ValueType> {
        self.count(depth)?;
        if let Some(inner) = name.strip_suffix('?') {
            return optional(self.named(inner, depth + 1)?);
        }
        if let Some(item) = name.strip_suffix("[]") {
            return list(self.named(item, depth + 1)?);
        }
        Ok(match name {
            "boolean" => ValueType::Boolean,
            "integer" => ValueType::Signed(64),
            "number" => ValueType::Fixed,
            "text" => ValueType::Text,
            "entity" => ValueType::Entity,
            "point" => ValueType::Point,
            "kind" => ValueType::Record(RecordType {
                name: KIND_NAME.into(),
                fields: vec![RecordField {
                    name: "0".into(),
                    value_type: ValueType::Text,
                    default: None,
                }],
            }),
            _ => return refuse(unknown("type", name, PLAIN)),
        })
    }

    fn choice(&mut self, name: &str, choices: &[Value]) -> Result<ValueType> {
        let mut variants: Vec<RecordType> = Vec::new();
        for choice in choices {
            self.count(0)?;
            let Name(choice) = Name::of(choice)?;
            if variants.len() > usize::from(u8::MAX) || variants.iter().any(|it| it.name == choice)
            {
                return refuse("there may be 256 choices, which must all differ");
            }
            variants.push(RecordType {
                name: SmolStr::new(&choice),
                fields: Vec::new(),
            });
        }
        Ok(ValueType::Enum(SmolStr::new(name), variants))
    }
}

/// The name and the arguments of the constructor that has made a value, if one has.
fn constructed(declared: &Value) -> Result<Option<(String, Vec<Value>)>> {
    let Value::Table(table) = declared else {
        return Ok(None);
    };
    let items: Vec<Value> = contents(table).sequence_values().collect::<Result<_>>()?;
    let Some((name, arguments)) = items.split_first() else {
        return Ok(None);
    };
    Ok(Some((Text::of(name)?.0, arguments.to_vec())))
}

fn refuse_optional(inner: ValueType) -> Result<ValueType> {
    match inner {
        ValueType::Optional(_) => refuse("a Lua table can't hold nil, so this can't be optional"),
        other => Ok(other),
    }
}

fn optional(inner: ValueType) -> Result<ValueType> {
    Ok(ValueType::Optional(refuse_optional(inner)?.into()))
}

fn list(item: ValueType) -> Result<ValueType> {
    Ok(ValueType::List(refuse_optional(item)?.into()))
}

fn map(key: ValueType, value: ValueType) -> Result<ValueType> {
    match &key {
        ValueType::Signed(_) | ValueType::Text | ValueType::Entity => {}
        ValueType::Record(record) if record.name == KIND_NAME => {}
        _ => {
            return refuse(
                "a map's keys are of the type \"integer\", \"text\", \"entity\" or \"kind\"",
            );
        }
    }
    Ok(ValueType::Map([key, refuse_optional(value)?].into()))
}
