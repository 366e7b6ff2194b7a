//! Reads a replay record by record, without simulating, and checks that each is where it belongs.
//!
//! Keyframes are found without reading the turns between them: a whole file's last bytes say where
//! its last keyframe lies, and each keyframe where the one before it does. So a writer keeps no
//! index, and a file without an end is read from the front. Only reading from the front proves
//! that those last bytes are an end's, and not a record's that is made to look like one.

use std::io::{Read, Seek};

use phalanx_protocol::{Chat, End, Entry, SeatView, Turn};
use phalanx_sim::Tick;

use crate::keyframe::{INFO_BYTES, KeyframeInfo};
use crate::record::{self, CHECKSUM_BYTES, Records};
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
    records: Records<R>,
    header: Header,
    /// Where the header ends.
    beginning: FilePosition,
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
            Some((record::HEADER, payload)) => records.decode(&payload)?,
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
                record::SEATS => Some(Record::Seats(self.records.decode(&payload)?)),
                record::CHAT => Some(Record::Chat(self.records.decode(&payload)?)),
                record::WAITING => Some(Record::Waiting(self.records.decode(&payload)?)),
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

    fn awaits_first_keyframe(&self) -> bool {
        self.header.start > Tick(0) && self.position.offset == self.beginning.offset
    }

    fn turn(&self, payload: &[u8], position: &mut FilePosition) -> Result<Record, ReplayError> {
        let turn: Turn = self.records.decode(payload)?;
        if !turn.follows(position.tick) {
            let cause = format!("turn {} cannot follow tick {}", turn.tick, position.tick);
            return Err(self.records.damaged(cause));
        }
        position.pass_turn(turn.tick);
        Ok(Record::Turn(turn))
    }

    fn keyframe(
        &self,
        payload: Vec<u8>,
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
        Ok(Some(Record::Keyframe(info.with_payload(payload))))
    }

    fn end(&mut self, payload: &[u8]) -> Result<Record, ReplayError> {
        let (fields, last_keyframe) = payload
            .split_last_chunk()
            .ok_or_else(|| self.records.damaged("it is too short for an end"))?;
        let end: End = self.records.decode(fields)?;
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

impl<R: Read + Seek> Reader<R> {
    /// Reads on from the last keyframe at or before `tick`, or without one from the header.
    ///
    /// # Errors
    ///
    /// If reading fails, or meets damage before it is past `tick`.
    pub fn seek_near(&mut self, tick: Tick) -> Result<(), ReplayError> {
        let info = self.find_keyframe(tick)?;
        self.go_to(info)
    }

    /// Finds the last keyframe at or before `tick`. The reader stays where it is.
    pub(super) fn find_keyframe(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.peek(|reader| match reader.find_from_the_end(tick) {
            Some(found) => Ok(found),
            None => reader.find_from_the_front(tick),
        })
    }

    /// Checks that the last bytes of a file without an end do not pass for one. All has been read.
    pub(super) fn check_tail(&mut self) -> Result<(), ReplayError> {
        let claimed = self.peek(|reader| Ok(reader.find_from_the_end(Tick(u32::MAX))))?;
        let cause = "the file's last bytes lead to a keyframe that is inside another record";
        match claimed.flatten() {
            Some(info) if Some(info) != self.position.keyframe => Err(info.damaged(cause)),
            _ => Ok(()),
        }
    }

    /// Finds the first keyframe at or after `tick`, reading ahead. The reader stays where it is.
    pub(super) fn find_next_keyframe(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.peek(|reader| {
            reader.records.jump(reader.position.offset)?;
            loop {
                let found = reader.position.keyframe.filter(|info| info.tick >= tick);
                if found.is_some() || reader.next_record()?.is_none() {
                    return Ok(found);
                }
            }
        })
    }

    /// Reads the keyframe at `info`. The reader stays where it is.
    pub(super) fn keyframe_at(&mut self, info: KeyframeInfo) -> Result<Keyframe, ReplayError> {
        self.peek(|reader| {
            reader.records.jump(info.offset)?;
            match reader.records.next()? {
                Some((record::KEYFRAME, payload))
                    if KeyframeInfo::read(&payload, info.offset, payload.len()) == Some(info) =>
                {
                    Ok(info.with_payload(payload))
                }
                _ => Err(reader.records.damaged("it should be a whole keyframe")),
            }
        })
    }

    /// Reads on from the turn after the keyframe at `info`, or without one from the header.
    pub(super) fn go_to(&mut self, info: Option<KeyframeInfo>) -> Result<(), ReplayError> {
        self.position = info.map_or(self.beginning, |info| FilePosition {
            keyframe: Some(info),
            ..FilePosition::after_header(info.tick, info.turn_end)
        });
        Ok(self.records.jump(self.position.offset)?)
    }

    /// Runs `look`, and puts the reader back where it was.
    fn peek<T>(
        &mut self,
        look: impl FnOnce(&mut Self) -> Result<T, ReplayError>,
    ) -> Result<T, ReplayError> {
        let position = self.position;
        let bytes_read = self.bytes_read();
        let found = look(self);
        self.position = position;
        self.records.jump(bytes_read)?;
        found
    }

    /// Follows the keyframes' links backward. Gives `None` if the file has no end, or a link is bad.
    fn find_from_the_end(&mut self, tick: Tick) -> Option<Option<KeyframeInfo>> {
        let tail = self.records.tail(size_of::<u64>() + CHECKSUM_BYTES).ok()?;
        let mut info = self.info_at(u64::from_le_bytes(*tail.first_chunk()?))?;
        while info.tick > tick {
            if info.previous == 0 {
                return Some(None);
            }
            info = self
                .info_at(info.previous)
                .filter(|earlier| earlier.tick < info.tick)?;
        }
        Some(Some(info))
    }

    /// Reads the start of the keyframe at `offset`. Its checksum is compared only with its state.
    fn info_at(&mut self, offset: u64) -> Option<KeyframeInfo> {
        self.records.jump(offset).ok()?;
        let (record::KEYFRAME, length) = self.records.next_head().ok()?? else {
            return None;
        };
        KeyframeInfo::read(&self.records.take(INFO_BYTES).ok()?, offset, length)
    }

    /// Finds a keyframe in a way that no forged record can mislead. The reader is left anywhere.
    pub(super) fn find_from_the_front(
        &mut self,
        tick: Tick,
    ) -> Result<Option<KeyframeInfo>, ReplayError> {
        self.go_to(None)?;
        let mut found = None;
        // A keyframe may come late, so only one of a later tick ends the search.
        loop {
            match self.next_record() {
                Ok(Some(_)) if self.position.keyframe.is_none_or(|info| info.tick <= tick) => {
                    found = self.position.keyframe;
                }
                Err(error) if self.tick() <= tick => return Err(error),
                _ => return Ok(found),
            }
        }
    }
}
