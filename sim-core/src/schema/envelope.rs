//! The bytes around a snapshot's state: a mark, a checksum and the schema.

use super::GameSchema;
use crate::State;
use crate::state::{DecodeError, Reader, append};

/// The first byte. A bare snapshot begins with its rules version, which is never 0.
const MARK: u8 = 0;
/// The checksum covers all from here on.
const CHECKED_FROM: usize = 1 + size_of::<u32>();

/// The parts of a snapshot that carries its schema.
pub(crate) struct Envelope<'a> {
    whole: &'a [u8],
    pub schema: &'a [u8],
    pub bare: &'a [u8],
}

impl<'a> Envelope<'a> {
    /// A snapshot's bytes. `write_bare` appends the state.
    pub fn seal(schema: &GameSchema, write_bare: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = vec![MARK; CHECKED_FROM];
        append(&mut bytes, &schema.encode());
        write_bare(&mut bytes);
        let checksum = crc32fast::hash(&bytes[CHECKED_FROM..]);
        bytes[1..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
        bytes
    }

    /// The parts, or `None` if the snapshot is bare.
    pub fn open(whole: &'a [u8]) -> Result<Option<Self>, DecodeError> {
        if whole.first() != Some(&MARK) {
            return Ok(None);
        }
        let reader = &mut Reader::new(whole);
        reader.take(CHECKED_FROM)?;
        let length = u32::read(reader)?;
        Ok(Some(Self {
            whole,
            schema: reader.take(length as usize)?,
            bare: reader.rest(),
        }))
    }

    /// Refuses bytes that have changed. Only the rules that made a state can work out its hash, so
    /// under any others this is what shows damage.
    pub fn check(&self) -> Result<(), DecodeError> {
        let (head, checked) = self.whole.split_at(CHECKED_FROM);
        let is_whole = head[1..] == crc32fast::hash(checked).to_le_bytes();
        Reader::new(self.whole).require(is_whole, "a wrong checksum")
    }
}

/// A snapshot without its schema: the header, the hash and the state. Bytes that carry no schema
/// come back whole.
pub fn bare_snapshot(bytes: &[u8]) -> &[u8] {
    match Envelope::open(bytes) {
        Ok(Some(envelope)) => envelope.bare,
        _ => bytes,
    }
}
