//! Asks a type's `Deserialize` for the names of its fields.

use serde::de::value::Error;
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};

type Names = &'static [&'static str];

/// The names of `T`'s fields. There are none unless it is a struct with named fields.
pub(crate) fn field_names_of<T: DeserializeOwned>() -> Names {
    let mut names: Names = &[];
    // It always fails, since it gives no value.
    let _ = T::deserialize(NameProbe(&mut names));
    names
}

/// A deserializer that records the field names that it is asked for.
struct NameProbe<'a>(&'a mut Names);

impl<'de> Deserializer<'de> for NameProbe<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("there is no value"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
