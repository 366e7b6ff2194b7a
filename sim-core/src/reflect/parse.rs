//! Reads a value of a [`ValueType`] from a text format, as its bytes.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{RecordType, ValueType};
use crate::state::{Visitor as _, Writer, append, encode};
use crate::{Entity, Fx, State, Vec2, limits, spelling};

impl<'de> DeserializeSeed<'de> for &ValueType {
    type Value = Vec<u8>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Vec<u8>, D::Error> {
        match self {
            ValueType::Boolean => plain::<bool, D>(from),
            ValueType::Unsigned(_) | ValueType::Signed(_) => self.integer(i64::deserialize(from)?),
            ValueType::Fixed => plain::<Fx, D>(from),
            ValueType::Text => plain::<String, D>(from),
            ValueType::Entity => plain::<Entity, D>(from),
            ValueType::Point => plain::<Vec2, D>(from),
            ValueType::Optional(inner) => from.deserialize_option(Optional(inner)),
            ValueType::List(item) => from.deserialize_seq(List(item)),
            ValueType::Map(pair) => from.deserialize_map(Map(pair)),
            ValueType::Record(record) => match record.wrapped() {
                Some(wrapped) => wrapped.deserialize(from),
                // Serde takes only names that last forever, so the record checks its own.
                None if record.fields.is_empty() => from.deserialize_unit_struct("", record),
                None => from.deserialize_struct("", &[], record),
            },
            ValueType::Enum(_, variants) => choice(variants, &String::deserialize(from)?),
        }
    }
}

fn plain<'de, T: State + Deserialize<'de>, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<u8>, D::Error> {
    T::deserialize(from).map(|value| encode(&value))
}

/// Only a variant without fields has a form in text: its name.
fn choice<E: Error>(variants: &[RecordType], name: &str) -> Result<Vec<u8>, E> {
    let is_it = |variant: &RecordType| variant.name == name && variant.fields.is_empty();
    let index = variants.iter().position(is_it).ok_or_else(|| {
        E::custom(spelling::unknown(
            "name",
            name,
            variants.iter().map(|it| &*it.name),
        ))
    })?;
    Ok(vec![index as u8])
}

impl ValueType {
    /// Appends a whole number. Returns false if this type can't hold it.
    #[inline]
    pub fn append_integer(&self, bytes: &mut Vec<u8>, value: i64) -> bool {
        match *self {
            Self::Signed(bits) if matches!(value >> (bits - 1), -1 | 0) => {
                Writer(bytes).signed(value, bits.into());
            }
            Self::Unsigned(bits) if i128::from(value) >> bits == 0 => {
                Writer(bytes).unsigned(value as u64, bits.into());
            }
            _ => return false,
        }
        true
    }

    fn integer<E: Error>(&self, value: i64) -> Result<Vec<u8>, E> {
        let mut bytes = Vec::new();
        match self.append_integer(&mut bytes, value) {
            true => Ok(bytes),
            false => Err(E::custom(format!("{value} is out of range"))),
        }
    }
}

impl RecordType {
    pub(crate) fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| &*field.name)
    }

    fn assemble<E: Error>(&self, given: Vec<Option<Vec<u8>>>) -> Result<Vec<u8>, E> {
        if self.fields.is_empty() {
            return Ok(encode(&true));
        }
        let mut bytes = Vec::new();
        for (field, given) in self.fields.iter().zip(given) {
            let is_optional = matches!(field.value_type, ValueType::Optional(_));
            let value = given.or_else(|| field.default.clone());
            let value = value.or_else(|| is_optional.then(|| encode(&false)));
            bytes.extend(
                value.ok_or_else(|| E::custom(format!("the field `{}` is missing", field.name)))?,
            );
        }
        Ok(bytes)
    }
}

impl<'de> Visitor<'de> for &RecordType {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the fields of {}", self.name)
    }

    fn visit_unit<E: Error>(self) -> Result<Vec<u8>, E> {
        self.assemble(vec![None; self.fields.len()])
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<u8>, A::Error> {
        let mut given = vec![None; self.fields.len()];
        let mut size = Size::default();
        while let Some(index) = map.next_key_seed(FieldIndex(self))? {
            let field = &self.fields[index];
            let value = map.next_value_seed(&field.value_type)?;
            size.add(&value)?;
            if given[index].replace(value).is_some() {
                return Err(A::Error::custom(format!(
                    "the field `{}` is given twice",
                    field.name
                )));
            }
        }
        self.assemble(given)
    }
}

/// The bytes of a value's parts so far. With large defaults, a short text can stand for a huge value.
#[derive(Default)]
struct Size(usize);

impl Size {
    fn add<E: Error>(&mut self, part: &[u8]) -> Result<(), E> {
        self.0 += part.len();
        if self.0 <= limits::FIELD_BYTES {
            return Ok(());
        }
        Err(E::custom("the value is too large, with its defaults"))
    }
}

/// Reads a field's name, and gives its position.
struct FieldIndex<'a>(&'a RecordType);

impl<'de> DeserializeSeed<'de> for FieldIndex<'_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<usize, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for FieldIndex<'_> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<usize, E> {
        let index = self.0.fields.iter().position(|field| field.name == name);
        index.ok_or_else(|| E::custom(spelling::unknown("field", name, self.0.field_names())))
    }
}

struct Optional<'a>(&'a ValueType);

impl<'de> Visitor<'de> for Optional<'_> {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value or none")
    }

    fn visit_none<E: Error>(self) -> Result<Vec<u8>, E> {
        Ok(encode(&false))
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Vec<u8>, D::Error> {
        Ok([encode(&true), self.0.deserialize(from)?].concat())
    }
}

fn counted(items: impl ExactSizeIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(&mut bytes, &(items.len() as u32));
    bytes.extend(items.flatten());
    bytes
}

struct List<'a>(&'a ValueType);

impl<'de> Visitor<'de> for List<'_> {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<u8>, A::Error> {
        let mut items = Vec::new();
        let mut size = Size::default();
        while let Some(item) = list.next_element_seed(self.0)? {
            size.add(&item)?;
            items.push(item);
        }
        Ok(counted(items.into_iter()))
    }
}

/// Its entries come out in the order of their keys' bytes.
struct Map<'a>(&'a [ValueType; 2]);

impl<'de> Visitor<'de> for Map<'_> {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<u8>, A::Error> {
        let [key_type, value_type] = self.0;
        let mut entries = BTreeMap::new();
        let mut size = Size::default();
        while let Some((key, value)) = map.next_entry_seed(key_type, value_type)? {
            size.add(&key)?;
            size.add(&value)?;
            if entries.insert(key, value).is_some() {
                return Err(A::Error::custom("a key is given twice"));
            }
        }
        let entries = entries.into_iter();
        Ok(counted(entries.map(|(key, value)| [key, value].concat())))
    }
}
