//! The bytes of a replay: a preamble, then records that each check their own length and payload.
//!
//! The length has a checksum of its own. Otherwise a damaged length could reach past the end of
//! the file and pass for a record that a crash had torn.

use std::io::{self, Read, Seek, SeekFrom};

use phalanx_protocol::codec;
use phalanx_protocol::limits::{KEYFRAME_BYTES, SERVER_FRAME_BYTES};
use serde::de::DeserializeOwned;

use crate::{FORMAT_VERSION, ReplayError};

const MAGIC: &[u8; 8] = b"PHALANXR";

pub(super) const HEADER: u8 = 1;
pub(super) const TURN: u8 = 2;
pub(super) const END: u8 = 3;
pub(super) const UPGRADE: u8 = 4;
/// Kinds from here on do not change the match, so a reader may pass over those it does not know.
pub(super) const FIRST_ANCILLARY: u8 = 128;
pub(super) const SEATS: u8 = 128;
pub(super) const CHAT: u8 = 129;
pub(super) const KEYFRAME: u8 = 130;
pub(super) const WAITING: u8 = 131;
pub(super) const SCHEMA: u8 = 132;

pub(super) const CHECKSUM_BYTES: usize = size_of::<u32>();
/// A record starts with its payload's length and its kind.
const HEAD_BYTES: usize = size_of::<u32>() + 1;

pub(super) fn preamble() -> Vec<u8> {
    [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat()
}

/// The record whose payload is these parts, one after the other.
pub(super) fn frame(kind: u8, parts: &[&[u8]]) -> Vec<u8> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let mut record = Vec::with_capacity(HEAD_BYTES + length + 2 * CHECKSUM_BYTES);
    let length = u32::try_from(length).expect("the limit of a payload fits in 32 bits");
    record.extend(length.to_le_bytes());
    record.push(kind);
    record.extend(checksum(&record));
    parts.iter().for_each(|part| record.extend(*part));
    record.extend(checksum(&record[HEAD_BYTES + CHECKSUM_BYTES..]));
    record
}

pub(super) fn limit_of(kind: u8) -> usize {
    match kind {
        KEYFRAME => KEYFRAME_BYTES,
        UPGRADE => KEYFRAME_BYTES + SERVER_FRAME_BYTES,
        _ => SERVER_FRAME_BYTES,
    }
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
    offset: u64,
}

impl<R: Read> Records<R> {
    pub(super) fn open(source: R) -> Result<Self, ReplayError> {
        let mut records = Self {
            source,
            start: 0,
            offset: 0,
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
        let Some((kind, length)) = self.next_head()? else {
            return Ok(None);
        };
        let payload = self.take_checked(length, "payload")?;
        Ok(payload.map(|payload| (kind, payload)))
    }

    /// The next record's kind and the length of its payload, which is left to be read.
    pub(super) fn next_head(&mut self) -> Result<Option<(u8, usize)>, ReplayError> {
        self.start = self.offset;
        let Some(head) = self.take_checked(HEAD_BYTES, "length")? else {
            return Ok(None);
        };
        let length = u32::from_le_bytes([head[0], head[1], head[2], head[3]]) as usize;
        if length > limit_of(head[4]) {
            return Err(self.damaged(format!("its length of {length} is beyond the limit")));
        }
        Ok(Some((head[4], length)))
    }

    pub(super) fn expect_no_more(&mut self) -> Result<(), ReplayError> {
        self.start = self.offset;
        if self.take(1)?.is_empty() {
            return Ok(());
        }
        Err(self.damaged("it comes after the end of the match"))
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// Where the record that was last asked for starts.
    pub(super) fn start(&self) -> u64 {
        self.start
    }

    /// An error about the record that was last asked for.
    pub(super) fn damaged(&self, cause: impl ToString) -> ReplayError {
        ReplayError::Damaged {
            offset: self.start,
            cause: cause.to_string(),
        }
    }

    pub(super) fn decode<T: DeserializeOwned>(&self, payload: &[u8]) -> Result<T, ReplayError> {
        codec::decode::<T, SERVER_FRAME_BYTES>(payload).map_err(|error| self.damaged(error))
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
    pub(super) fn take(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(1 << 12));
        self.source
            .by_ref()
            .take(length as u64)
            .read_to_end(&mut bytes)?;
        self.offset += bytes.len() as u64;
        Ok(bytes)
    }
}

impl<R: Read + Seek> Records<R> {
    /// Goes to `offset`, which counts from the start of the source.
    pub(super) fn jump(&mut self, offset: u64) -> io::Result<()> {
        self.offset = self.source.seek(SeekFrom::Start(offset))?;
        Ok(())
    }

    /// The file's last bytes.
    pub(super) fn tail(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let end = self.source.seek(SeekFrom::End(0))?;
        self.jump(end.saturating_sub(length as u64))?;
        self.take(length)
    }
}
