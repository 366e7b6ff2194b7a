//! The bytes of a replay: a preamble, then records that each check their own length and payload.
//!
//! The length has a checksum of its own. Otherwise a damaged length could reach past the end of
//! the file and pass for a record that a crash had torn.

use std::io::{self, Read};

use super::{FORMAT_VERSION, ReplayError};
use crate::limits::SERVER_FRAME_BYTES;

const MAGIC: &[u8; 8] = b"PHALANXR";

pub(super) const HEADER: u8 = 1;
pub(super) const TURN: u8 = 2;
pub(super) const END: u8 = 3;
/// Kinds from here on, such as keyframes, do not change the match, so a reader may pass over them.
pub(super) const FIRST_ANCILLARY: u8 = 128;
pub(super) const SEATS: u8 = 128;
pub(super) const CHAT: u8 = 129;

const CHECKSUM_BYTES: usize = size_of::<u32>();
/// The payload's length and the kind.
const HEAD_BYTES: usize = size_of::<u32>() + 1;

pub(super) fn preamble() -> Vec<u8> {
    [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat()
}

pub(super) fn seal(kind: u8, payload: &[u8]) -> Vec<u8> {
    let length = u32::try_from(payload.len()).expect("the limit of a payload fits in 32 bits");
    let head = [length.to_le_bytes().as_slice(), &[kind]].concat();
    [&head, &checksum(&head)[..], payload, &checksum(payload)].concat()
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    crc32fast::hash(bytes).to_le_bytes()
}

/// The whole and intact records of a file, one after the other.
#[derive(Debug)]
pub(super) struct Records<R> {
    source: R,
    /// Where the record that was last asked for starts.
    start: u64,
    position: u64,
}

impl<R: Read> Records<R> {
    pub(super) fn open(source: R) -> Result<Self, ReplayError> {
        let mut records = Self {
            source,
            start: 0,
            position: 0,
        };
        let preamble = records.take(preamble().len())?;
        let version = preamble
            .strip_prefix(MAGIC)
            .and_then(|rest| rest.try_into().ok());
        match version.map(u32::from_le_bytes) {
            Some(FORMAT_VERSION) => Ok(records),
            Some(other) => Err(ReplayError::Format(other)),
            None => Err(ReplayError::NotAReplay),
        }
    }

    /// The next kind and payload, or `None` if the file ends before or within the record.
    pub(super) fn next(&mut self) -> Result<Option<(u8, Vec<u8>)>, ReplayError> {
        self.start = self.position;
        let Some(head) = self.take_checked(HEAD_BYTES, "length")? else {
            return Ok(None);
        };
        let length = u32::from_le_bytes([head[0], head[1], head[2], head[3]]) as usize;
        if length > SERVER_FRAME_BYTES {
            return Err(self.damaged(format!("its length of {length} is beyond the limit")));
        }
        Ok(self
            .take_checked(length, "payload")?
            .map(|payload| (head[4], payload)))
    }

    pub(super) fn expect_no_more(&mut self) -> Result<(), ReplayError> {
        self.start = self.position;
        if self.take(1)?.is_empty() {
            return Ok(());
        }
        Err(self.damaged("it comes after the end of the match"))
    }

    pub(super) fn position(&self) -> u64 {
        self.position
    }

    /// An error about the record that was last asked for.
    pub(super) fn damaged(&self, cause: impl ToString) -> ReplayError {
        ReplayError::Damaged {
            offset: self.start,
            cause: cause.to_string(),
        }
    }

    fn take_checked(&mut self, length: usize, part: &str) -> Result<Option<Vec<u8>>, ReplayError> {
        let mut bytes = self.take(length + CHECKSUM_BYTES)?;
        if bytes.len() < length + CHECKSUM_BYTES {
            return Ok(None);
        }
        if bytes[length..] != checksum(&bytes[..length]) {
            return Err(self.damaged(format!("its {part} does not match its checksum")));
        }
        bytes.truncate(length);
        Ok(Some(bytes))
    }

    /// Up to `length` bytes. Memory follows what the file holds, not what it announces.
    fn take(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.source
            .by_ref()
            .take(length as u64)
            .read_to_end(&mut bytes)?;
        self.position += bytes.len() as u64;
        Ok(bytes)
    }
}
