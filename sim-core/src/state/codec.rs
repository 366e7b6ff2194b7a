//! State as bytes: every number is a LEB128 varint, zigzagged if signed; a `u8` is itself.

use std::sync::Arc;

use super::{State, Visitor};
use crate::reflect::ValueType;

/// How deep lists may nest. It keeps forged bytes from overflowing the stack of a recursive type.
const DEPTH: u32 = 64;

/// Bytes that are no value of the type asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{found} at byte {offset}")]
pub struct DecodeError {
    found: &'static str,
    offset: usize,
}

/// The bytes of a value.
pub fn encode<T: State>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(&mut bytes, value);
    bytes
}

/// Adds the bytes of a value to others.
#[inline]
pub fn append<T: State>(bytes: &mut Vec<u8>, value: &T) {
    value.visit(&mut Writer(bytes));
}

/// The value that these bytes hold. Memory is taken only as bytes are read.
///
/// # Errors
/// If they are too few, too many or malformed.
pub fn decode<T: State>(bytes: &[u8]) -> Result<T, DecodeError> {
    let mut reader = Reader::new(bytes);
    let value = T::read(&mut reader)?;
    reader.finish().map(|()| value)
}

pub(crate) struct Writer<'a>(pub &'a mut Vec<u8>);

impl Visitor for Writer<'_> {
    #[inline]
    fn unsigned(&mut self, mut value: u64, bits: u32) {
        while bits > 8 && value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    #[inline]
    fn signed(&mut self, value: i64, bits: u32) {
        self.unsigned(((value << 1) ^ (value >> 63)) as u64, bits);
    }
}

/// A position in encoded state.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    offset: usize,
    depth: u32,
    /// The most items in a list.
    pub(crate) longest: u64,
    /// The type of the dynamic values that come next.
    pub(crate) value_type: Option<Arc<ValueType>>,
}

impl<'a> Reader<'a> {
    /// A reader at the start of some bytes.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            offset: 0,
            depth: 0,
            longest: u64::MAX,
            value_type: None,
        }
    }

    /// The error for having found this here.
    pub fn error(&self, found: &'static str) -> DecodeError {
        DecodeError {
            found,
            offset: self.offset,
        }
    }

    /// The bytes that it has yet to read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.offset..]
    }

    /// Refuses what was `found` here, unless a condition holds.
    #[inline]
    pub(crate) fn require(&self, holds: bool, found: &'static str) -> Result<(), DecodeError> {
        holds.then_some(()).ok_or_else(|| self.error(found))
    }

    pub(crate) fn finish(&self) -> Result<(), DecodeError> {
        self.require(self.rest().is_empty(), "bytes after the end")
    }

    /// The next so many bytes.
    pub(crate) fn take(&mut self, count: usize) -> Result<&'a [u8], DecodeError> {
        let taken = self.rest().get(..count);
        let taken = taken.ok_or_else(|| self.error("an early end"))?;
        self.offset += count;
        Ok(taken)
    }

    #[inline]
    fn byte(&mut self) -> Result<u8, DecodeError> {
        let byte = self.bytes.get(self.offset);
        let byte = *byte.ok_or_else(|| self.error("an early end"))?;
        self.offset += 1;
        Ok(byte)
    }

    /// Reads a whole number of 8, 16, 32 or 64 bits.
    #[inline]
    pub fn unsigned(&mut self, bits: u32) -> Result<u64, DecodeError> {
        if bits == 8 {
            return self.byte().map(u64::from);
        }
        let mut value = 0_u128;
        for shift in (0..bits).step_by(7) {
            let byte = self.byte()?;
            value |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 && value >> bits == 0 {
                return Ok(value as u64);
            }
        }
        Err(self.error("too large a number"))
    }

    /// Reads such a number that has a sign.
    #[inline]
    pub fn signed(&mut self, bits: u32) -> Result<i64, DecodeError> {
        self.unsigned(bits)
            .map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// Reads a list, unless it has more than `most` items.
    pub(crate) fn at_most<T: State>(&mut self, most: usize) -> Result<Vec<T>, DecodeError> {
        let length = self.clone().unsigned(32)?;
        self.require(length <= most as u64, "a list beyond its limit")?;
        Vec::read(self)
    }

    /// Reads a length, then calls `item` so many times.
    pub(crate) fn list<E: From<DecodeError>>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let length = self.unsigned(32)?;
        let left = self.rest().len() as u64;
        self.require(length <= left, "a list longer than its bytes")?;
        self.require(length <= self.longest, "a list beyond its limit")?;
        self.require(self.depth < DEPTH, "lists nested too deeply")?;
        self.depth += 1;
        (0..length).try_for_each(|_| item(self))?;
        self.depth -= 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::{decode, encode};
    use crate::State;

    type Mixed = (i8, Vec<(u16, i64)>, Option<String>, BTreeMap<u64, bool>);

    proptest! {
        #[test]
        fn a_value_survives_its_bytes(value: Mixed) {
            prop_assert_eq!(decode(&encode(&value)), Ok(value));
        }

        #[test]
        fn bytes_cut_short_or_added_are_refused(value: Mixed, cut: prop::sample::Index) {
            let mut bytes = encode(&value);
            prop_assert!(decode::<Mixed>(&bytes[..cut.index(bytes.len())]).is_err());
            bytes.push(0);
            prop_assert!(decode::<Mixed>(&bytes).is_err());
        }
    }

    #[test]
    fn forged_lengths_and_depths_are_refused() {
        #[derive(Clone, State)]
        struct Tree(Vec<Tree>);

        assert!(decode::<Vec<u64>>(&encode(&u32::MAX)).is_err());
        assert!(decode::<u16>(&encode(&65_536_u32)).is_err());
        assert!(decode::<Tree>(&vec![1; 1_000_000]).is_err());
    }
}
