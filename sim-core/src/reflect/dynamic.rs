//! State whose type is a [`ValueType`].

use std::sync::Arc;

use smallvec::SmallVec;

use super::ValueType;
use crate::state::{DecodeError, Reader, Value, Visitor, Writer};
use crate::{Entity, State};

/// A value of a type that was [declared](crate::GameBuilder::declare_dynamic) at run time. It is
/// hashed, saved, dumped and migrated as one of a Rust type is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dynamic {
    value_type: Arc<ValueType>,
    /// Most components are short enough to need no memory of their own.
    bytes: SmallVec<[u8; 24]>,
}

impl Dynamic {
    /// The value that has these bytes.
    ///
    /// # Errors
    /// If they are no value of the type.
    pub fn new(value_type: &Arc<ValueType>, bytes: &[u8]) -> Result<Self, DecodeError> {
        let reader = &mut Reader::new(bytes);
        let value = Self::read_as(value_type.clone(), reader, &mut |entity| entity)?;
        reader.finish().map(|()| value)
    }

    /// Writes the value anew, since a number can be read from more bytes than it is written with.
    fn read_as(
        value_type: Arc<ValueType>,
        reader: &mut Reader<'_>,
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> Result<Self, DecodeError> {
        let mut bytes = Vec::new();
        value_type.walk(reader, &mut Writer(&mut bytes), map)?;
        Ok(Self {
            value_type,
            bytes: SmallVec::from_slice(&bytes),
        })
    }

    /// The value's type.
    pub fn value_type(&self) -> &Arc<ValueType> {
        &self.value_type
    }

    /// The value's bytes.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Replaces the value, without the cost of a check. The bytes must be what
    /// [`encode`](crate::state::encode) gives for one of this type, or a later use panics.
    #[inline]
    pub fn set_bytes(&mut self, bytes: &[u8]) {
        debug_assert!(Self::new(&self.value_type, bytes).is_ok_and(|it| it.bytes() == bytes));
        self.bytes = SmallVec::from_slice(bytes);
    }

    /// The value as a tree of names.
    pub fn to_value(&self) -> Value {
        Value::of(self)
    }
}

const IS_SOUND: &str = "a dynamic value has the bytes of its type";

impl State for Dynamic {
    #[inline]
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        if !visitor.takes_bytes(&self.bytes) {
            let reader = &mut Reader::new(&self.bytes);
            let walked = self.value_type.walk(reader, visitor, &mut |entity| entity);
            walked.expect(IS_SOUND);
        }
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let value_type = reader.value_type.clone();
        let value_type = value_type.ok_or_else(|| reader.error("a value of no declared type"))?;
        Self::read_as(value_type, reader, &mut |entity| entity)
    }

    fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        let reader = &mut Reader::new(&self.bytes);
        *self = Self::read_as(self.value_type.clone(), reader, map).expect(IS_SOUND);
    }
}
