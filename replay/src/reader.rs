//! Reads a replay record by record, without simulating, and checks that each is where it belongs.

use std::io::Read;

use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{Chat, End, Entry, PackedState, SeatView, Turn, codec};
use phalanx_sim::Tick;
use serde::de::DeserializeOwned;

use crate::keyframe::{INFO_BYTES, KeyframeInfo};
use crate::record::{self, Records};
use crate::{FilePosition, Header, Keyframe, ReplayError};

/// A record after the header.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Record {
    /// The next turn.
    Turn(Turn),
    /// The end of the match, and of the file.
    End(End),
    /// Seats as they are from now on. The first such record has all of them.
    Seats(Vec<SeatView>),
    /// What a player said to all. Team chat is never recorded.
    Chat(Chat),
    /// The state at the last turn's tick, or at an earlier one.
    Keyframe(Keyframe),
    /// In a saved game: the orders that had been given, and were in no turn yet.
    Waiting(Vec<Entry>),
}

/// Reads a replay, holding one record at a time. It makes small reads, so give it a buffered source.
#[derive(Debug)]
pub struct Reader<R> {
    pub(super) records: Records<R>,
    header: Header,
    /// Where the header ends.
    pub(super) beginning: FilePosition,
    pub(super) position: FilePosition,
}

impl<R: Read> Reader<R> {
    /// Reads up to the end of the header.
    ///
    /// # Errors
    ///
    /// If `source` is no replay, has another format version, or lacks an intact header.
    pub fn open(source: R) -> Result<Self, ReplayError> {
        let mut records = Records::open(source)?;
        let header: Header = match records.next()? {
            Some((record::HEADER, payload)) => decode(&records, &payload)?,
            Some(_) => return Err(records.damaged("it should be the header")),
            None => return Err(records.damaged("the file ends within the header")),
        };
        let position = FilePosition::after_header(header.start, records.offset());
        Ok(Self {
            records,
            header,
            beginning: position,
            position,
        })
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next record, or `None` where the file ends, be it within a record.
    ///
    /// # Errors
    ///
    /// If the record is damaged or out of place. The reader is then of no more use.
    pub fn next_record(&mut self) -> Result<Option<Record>, ReplayError> {
        while let Some((kind, payload)) = self.records.next()? {
            if self.awaits_first_keyframe() && kind != record::KEYFRAME {
                let cause = format!("it should be the keyframe of tick {}", self.header.start);
                return Err(self.records.damaged(cause));
            }
            let mut position = self.position;
            position.offset = self.records.offset();
            let record = match kind {
                record::TURN => Some(self.turn(&payload, &mut position)?),
                record::END => Some(self.end(&payload)?),
                record::SEATS => Some(Record::Seats(decode(&self.records, &payload)?)),
                record::CHAT => Some(Record::Chat(decode(&self.records, &payload)?)),
                record::WAITING => Some(Record::Waiting(decode(&self.records, &payload)?)),
                record::KEYFRAME => self.keyframe(payload, &mut position)?,
                _ if kind >= record::FIRST_ANCILLARY => None,
                _ => return Err(self.records.damaged(format!("kind {kind} is out of place"))),
            };
            self.position = position;
            if record.is_some() {
                return Ok(record);
            }
        }
        if self.awaits_first_keyframe() {
            return Err(self.records.damaged("the file ends before its first state"));
        }
        Ok(None)
    }

    /// The tick of the last turn that was read, or the replay's first.
    pub fn tick(&self) -> Tick {
        self.position.tick
    }

    /// How many bytes have been read.
    pub fn bytes_read(&self) -> u64 {
        self.records.offset()
    }

    /// The length of the record that was last given.
    pub fn record_bytes(&self) -> u64 {
        self.position.offset.saturating_sub(self.records.start())
    }

    /// The end of the last whole and sound record, where a [`Writer`](super::Writer) can go on.
    pub fn file_position(&self) -> FilePosition {
        self.position
    }

    /// Where the last keyframe that was read lies.
    pub(super) fn last_keyframe(&self) -> Option<KeyframeInfo> {
        self.position.keyframe
    }

    fn awaits_first_keyframe(&self) -> bool {
        self.header.start > Tick(0) && self.position.offset == self.beginning.offset
    }

    fn turn(&self, payload: &[u8], position: &mut FilePosition) -> Result<Record, ReplayError> {
        let turn: Turn = decode(&self.records, payload)?;
        if !turn.follows(position.tick) {
            let cause = format!("turn {} cannot follow tick {}", turn.tick, position.tick);
            return Err(self.records.damaged(cause));
        }
        position.pass_turn(turn.tick);
        Ok(Record::Turn(turn))
    }

    fn keyframe(
        &self,
        mut payload: Vec<u8>,
        position: &mut FilePosition,
    ) -> Result<Option<Record>, ReplayError> {
        let info = KeyframeInfo::read(&payload, self.records.start(), payload.len())
            .ok_or_else(|| self.records.damaged("it is too short for a keyframe"))?;
        // After a seek, the keyframe that was started from comes by once more. So may an earlier
        // one, if that was still being packed at this one's tick.
        if position
            .keyframe
            .is_some_and(|last| info.offset < last.offset && info.tick < last.tick)
        {
            return Ok(None);
        }
        let follows_the_last = position.keyframe.map_or(
            info.previous == 0 && info.tick >= self.header.start,
            |last| last == info || info.previous == last.offset && info.tick > last.tick,
        );
        let has_its_turn = if info.tick == position.tick {
            info.turn_end == position.turn_end
        } else {
            info.tick < position.tick && info.turn_end < position.turn_end
        };
        if !follows_the_last || !has_its_turn {
            let cause = format!("the keyframe of tick {} is out of place", info.tick);
            return Err(self.records.damaged(cause));
        }
        position.pass_keyframe(info);
        payload.drain(..INFO_BYTES);
        Ok(Some(Record::Keyframe(Keyframe {
            tick: info.tick,
            hash: info.hash,
            state: PackedState(payload),
        })))
    }

    fn end(&mut self, payload: &[u8]) -> Result<Record, ReplayError> {
        let (fields, last_keyframe) = payload
            .split_last_chunk()
            .ok_or_else(|| self.records.damaged("it is too short for an end"))?;
        let end: End = decode(&self.records, fields)?;
        let tick = self.tick();
        if end.tick != tick {
            let cause = format!("an end at tick {} cannot follow tick {tick}", end.tick);
            return Err(self.records.damaged(cause));
        }
        if u64::from_le_bytes(*last_keyframe) != self.position.keyframe_offset() {
            return Err(self.records.damaged("it misplaces the last keyframe"));
        }
        self.records.expect_no_more()?;
        Ok(Record::End(end))
    }
}

fn decode<T: DeserializeOwned>(
    records: &Records<impl Read>,
    payload: &[u8],
) -> Result<T, ReplayError> {
    codec::decode::<T, SERVER_FRAME_BYTES>(payload).map_err(|error| records.damaged(error))
}
