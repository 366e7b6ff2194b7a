//! Reads a node as any serde type, and remembers at which value that failed.
//!
//! Unknown and repeated fields are refused whether or not the type asks for that. `Some(…)` and
//! the parentheses of a newtype may be left out.

use std::cell::OnceCell;
use std::fmt::Display;
use std::marker::PhantomData;
use std::vec;

use phalanx_sim::spelling;
use phalanx_sim::{Fx, Vec2};
use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, Expected, MapAccess, SeqAccess,
    Unexpected, VariantAccess, Visitor,
};

use super::node::Node;
use super::stack::{Entry, Stack};
use crate::error::ConfigError;
use crate::source::{UNDECODED, UNDECODED_CAUSE};

type Result<T, E = ValueError> = std::result::Result<T, E>;

/// An error without a position. It is plain text, which is all that survives `erased_serde`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct ValueError(String);

impl Error for ValueError {
    fn custom<T: Display>(cause: T) -> Self {
        Self(cause.to_string())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_value(found, expected)
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self(format!("expected {expected}, found {found}"))
    }

    fn unknown_variant(found: &str, valid: &'static [&'static str]) -> Self {
        Self(spelling::unknown("name", found, valid.iter().copied()))
    }

    fn unknown_field(found: &str, valid: &'static [&'static str]) -> Self {
        Self(spelling::unknown("field", found, valid.iter().copied()))
    }

    fn missing_field(name: &'static str) -> Self {
        Self(format!("the field `{name}` is missing"))
    }
}

/// Resolves the names that may stand in place of a pair of coordinates.
pub(crate) trait PointNames {
    /// Gives `None` if the value is no name.
    fn point(&self, node: Node) -> Result<Option<Vec2>, ConfigError>;
}

impl<'a> Node<'a> {
    pub fn read<T: Deserialize<'a>>(self) -> Result<T, ConfigError> {
        Stack::from(self).read()
    }
}

impl<'a> Stack<'a> {
    pub fn read<T: Deserialize<'a>>(self) -> Result<T, ConfigError> {
        self.read_with(None, |reader| reader.seed(PhantomData))
    }

    /// Hands the value to a game, which alone knows its type.
    pub fn read_erased<T>(
        self,
        point_names: &dyn PointNames,
        read: impl FnOnce(&mut dyn erased_serde::Deserializer<'a>) -> erased_serde::Result<T>,
    ) -> Result<T, ConfigError> {
        self.read_with(Some(point_names), |reader| {
            read(&mut <dyn erased_serde::Deserializer>::erase(reader)).map_err(ValueError::custom)
        })
    }

    fn read_with<T>(
        self,
        point_names: Option<&dyn PointNames>,
        read: impl FnOnce(Reader<'a, '_>) -> Result<T>,
    ) -> Result<T, ConfigError> {
        let failure = OnceCell::new();
        let top = self.top;
        let reader = Reader {
            value: self,
            point_names,
            failure: &failure,
        };
        read(reader).map_err(|cause| failure.into_inner().unwrap_or_else(|| top.invalid(cause)))
    }
}

#[derive(Clone)]
struct Reader<'a, 'f> {
    value: Stack<'a>,
    point_names: Option<&'f dyn PointNames>,
    /// The first failure, which is the innermost. Serde's own errors can't carry a position.
    failure: &'f OnceCell<ConfigError>,
}

impl<'a> Reader<'a, '_> {
    fn node(&self) -> Node<'a> {
        self.value.top
    }

    fn at(&self, value: impl Into<Stack<'a>>) -> Self {
        let value = value.into();
        Self { value, ..*self }
    }

    fn without_name(&self, name: &str) -> Self {
        self.at(self.value.map(|node| node.without_name(name)))
    }

    fn unwrapped(&self, name: &str) -> Self {
        self.at(self.value.map(|node| node.unwrapped(name)))
    }

    fn fail(&self, error: ConfigError) -> ValueError {
        ValueError::custom(self.failure.get_or_init(|| error).cause())
    }

    fn check<T>(&self, result: Result<T, ConfigError>) -> Result<T> {
        result.map_err(|error| self.fail(error))
    }

    fn seed<S: DeserializeSeed<'a>>(&self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.clone())
            .map_err(|cause| self.fail(self.node().invalid(cause)))
    }

    fn fields<V: Visitor<'a>>(self, valid: Option<&[&str]>, visitor: V) -> Result<V::Value> {
        let entries = self.check(self.value.fields(valid))?;
        visitor.visit_map(Parts::new(self, entries))
    }

    /// Reads a value without parts, which is `what` in words.
    fn scalar<T: Deserialize<'a>>(self, what: impl Display) -> Result<T> {
        if self.node().text.contains(UNDECODED) {
            return Err(self.fail(self.node().invalid(UNDECODED_CAUSE)));
        }
        ron::from_str(self.node().text).map_err(|_| self.fail(self.node().expected(what)))
    }
}

macro_rules! whole_numbers {
    ($($method:ident $visit:ident $type:ty,)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            let (least, most) = (<$type>::MIN, <$type>::MAX);
            visitor.$visit(self.scalar(format_args!("a whole number from {least} to {most}"))?)
        }
    )*};
}

macro_rules! scalars {
    ($($method:ident $visit:ident $what:literal,)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.scalar($what)?)
        }
    )*};
}

impl<'a> Deserializer<'a> for Reader<'a, '_> {
    type Error = ValueError;

    whole_numbers! {
        deserialize_i8 visit_i8 i8,
        deserialize_i16 visit_i16 i16,
        deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64,
        deserialize_u8 visit_u8 u8,
        deserialize_u16 visit_u16 u16,
        deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64,
    }

    scalars! {
        deserialize_bool visit_bool "`true` or `false`",
        deserialize_f32 visit_f32 "a number",
        deserialize_f64 visit_f64 "a number",
        deserialize_char visit_char "a character in single quotes",
        deserialize_str visit_string "text in double quotes",
        deserialize_string visit_string "text in double quotes",
    }

    serde::forward_to_deserialize_any! { <V: Visitor<'a>> bytes byte_buf ignored_any }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let mut parser =
            ron::Deserializer::from_str(self.node().text).map_err(ValueError::custom)?;
        parser
            .deserialize_any(visitor)
            .map_err(|error| match error {
                ron::Error::InvalidValueForType { expected, .. } => {
                    self.fail(self.node().expected(expected))
                }
                other => ValueError::custom(other),
            })
    }

    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.node().text.starts_with('"') {
            return self.deserialize_str(visitor);
        }
        visitor.visit_borrowed_str(self.node().text)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value.optional() {
            Some(inner) => visitor.visit_some(self.at(inner)),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.unit_variant()?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, name: &str, visitor: V) -> Result<V::Value> {
        self.without_name(name).deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.unwrapped(name))
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let items = self.check(self.node().list())?;
        visitor.visit_seq(Parts::new(self, items))
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value> {
        // A `Vec2` asks for a pair. Its parts take decimals, and an f64 holds each of them exactly.
        if let (2, Some(point_names)) = (length, self.point_names)
            && let Some(point) = self.check(point_names.point(self.node()))?
        {
            let decimal = |part: Fx| f64::from(part.to_bits()) / f64::from(Fx::ONE.to_bits());
            let parts = [point.x, point.y].into_iter().map(decimal);
            return visitor.visit_seq(SeqDeserializer::new(parts));
        }
        self.tuple_variant(length, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        name: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.without_name(name).tuple_variant(length, visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let pairs = self.check(self.node().table())?.into_iter();
        let entries = pairs.map(|(key, value)| (key, value.into())).collect();
        visitor.visit_map(Parts::new(self, entries))
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        // A type that is described at run time has no name here, and checks its fields itself.
        let valid = (!name.is_empty()).then_some(fields);
        self.without_name(name).fields(valid, visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.check(self.node().variant("name", variants))?;
        visitor.visit_enum(self)
    }
}

/// The items or entries of a value that are still to be read.
struct Parts<'a, 'f, T> {
    /// After a key, this is at that key's value.
    reader: Reader<'a, 'f>,
    rest: vec::IntoIter<T>,
}

impl<'a, 'f, T> Parts<'a, 'f, T> {
    fn new(reader: Reader<'a, 'f>, parts: Vec<T>) -> Self {
        let rest = parts.into_iter();
        Self { reader, rest }
    }
}

impl<'a> SeqAccess<'a> for Parts<'a, '_, Node<'a>> {
    type Error = ValueError;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let item = self.rest.next();
        item.map(|item| self.reader.at(item).seed(seed)).transpose()
    }
}

impl<'a> MapAccess<'a> for Parts<'a, '_, Entry<'a>> {
    type Error = ValueError;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.reader = self.reader.at(value);
        self.reader.at(key).seed(seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        self.reader.seed(seed)
    }
}

impl<'a> EnumAccess<'a> for Reader<'a, '_> {
    type Error = ValueError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self)> {
        let (name, body) = self.node().split_name();
        let same_variant = |node: Node<'a>| {
            let (other, body) = node.split_name();
            (other == name).then_some(body)
        };
        let variant = seed.deserialize(BorrowedStrDeserializer::new(name))?;
        Ok((variant, self.at(self.value.descend(body, same_variant))))
    }
}

/// An enum's variant. The node is what follows its name.
impl<'a> VariantAccess<'a> for Reader<'a, '_> {
    type Error = ValueError;

    fn unit_variant(self) -> Result<()> {
        if self.node().text.is_empty() || self.node().tuple(0).is_ok() {
            return Ok(());
        }
        Err(self.fail(self.node().expected("the name alone")))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        self.unwrapped("").seed(seed)
    }

    fn tuple_variant<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value> {
        let items = self.check(self.node().tuple(length))?;
        visitor.visit_seq(Parts::new(self, items))
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &[&str], visitor: V) -> Result<V::Value> {
        self.fields(Some(fields), visitor)
    }
}
