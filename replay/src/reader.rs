//! Reads a replay record by record, without simulating, and checks that each is where it belongs.

use std::io::Read;

use phalanx_sim::Tick;
use serde::de::DeserializeOwned;

use crate::keyframe::MARK_BYTES;
use crate::record::{self, Records};
use crate::{Header, Keyframe, Mark, Place, ReplayError};
use phalanx_protocol::limits::SERVER_FRAME_BYTES;
use phalanx_protocol::{Chat, End, Entry, PackedState, SeatView, Turn, codec};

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
    pub(super) beginning: Place,
    pub(super) place: Place,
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
        let place = Place::after_header(header.start, records.position());
        Ok(Self {
            records,
            header,
            beginning: place,
            place,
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
            if self.lacks_its_start() && kind != record::KEYFRAME {
                let cause = format!("it should be the keyframe of tick {}", self.header.start);
                return Err(self.records.damaged(cause));
            }
            let mut place = self.place;
            place.offset = self.records.position();
            let record = match kind {
                record::TURN => Some(self.turn(&payload, &mut place)?),
                record::END => Some(self.end(&payload)?),
                record::SEATS => Some(Record::Seats(decode(&self.records, &payload)?)),
                record::CHAT => Some(Record::Chat(decode(&self.records, &payload)?)),
                record::WAITING => Some(Record::Waiting(decode(&self.records, &payload)?)),
                record::KEYFRAME => self.keyframe(payload, &mut place)?,
                _ if kind >= record::FIRST_ANCILLARY => None,
                _ => return Err(self.records.damaged(format!("kind {kind} is out of place"))),
            };
            self.place = place;
            if record.is_some() {
                return Ok(record);
            }
        }
        if self.lacks_its_start() {
            return Err(self.records.damaged("the file ends before its first state"));
        }
        Ok(None)
    }

    /// The tick of the last turn that was read, or the replay's first.
    pub fn tick(&self) -> Tick {
        self.place.tick
    }

    /// How many bytes have been read.
    pub fn position(&self) -> u64 {
        self.records.position()
    }

    /// The length of the record that was last given.
    ///
    /// No part of the API: it is public for the command line.
    #[doc(hidden)]
    pub fn record_bytes(&self) -> u64 {
        self.place.offset.saturating_sub(self.records.start())
    }

    /// After the last whole and sound record, where a [`Writer`](super::Writer) can go on.
    ///
    /// No part of the API: it is public for the server.
    #[doc(hidden)]
    pub fn place(&self) -> Place {
        self.place
    }

    /// Where the last keyframe that was read lies.
    pub(super) fn mark(&self) -> Option<Mark> {
        self.place.mark
    }

    fn lacks_its_start(&self) -> bool {
        self.header.start > Tick(0) && self.place.offset == self.beginning.offset
    }

    fn turn(&self, payload: &[u8], place: &mut Place) -> Result<Record, ReplayError> {
        let turn: Turn = decode(&self.records, payload)?;
        if !turn.follows(place.tick) {
            let cause = format!("turn {} cannot follow tick {}", turn.tick, place.tick);
            return Err(self.records.damaged(cause));
        }
        place.pass_turn(turn.tick);
        Ok(Record::Turn(turn))
    }

    fn keyframe(
        &self,
        mut payload: Vec<u8>,
        place: &mut Place,
    ) -> Result<Option<Record>, ReplayError> {
        let mark = Mark::read(&payload, self.records.start(), payload.len())
            .ok_or_else(|| self.records.damaged("it is too short for a keyframe"))?;
        // After a seek, the keyframe that was started from comes by once more. So may an earlier
        // one, if that was still being packed at this one's tick.
        if place
            .mark
            .is_some_and(|last| mark.offset < last.offset && mark.tick < last.tick)
        {
            return Ok(None);
        }
        let follows_the_last = place.mark.map_or(
            mark.previous == 0 && mark.tick >= self.header.start,
            |last| last == mark || mark.previous == last.offset && mark.tick > last.tick,
        );
        let has_its_turn = match mark.tick == place.tick {
            true => mark.onward == place.onward,
            false => mark.tick < place.tick && mark.onward < place.onward,
        };
        if !follows_the_last || !has_its_turn {
            let cause = format!("the keyframe of tick {} is out of place", mark.tick);
            return Err(self.records.damaged(cause));
        }
        place.pass_keyframe(mark);
        payload.drain(..MARK_BYTES);
        Ok(Some(Record::Keyframe(Keyframe {
            tick: mark.tick,
            hash: mark.hash,
            state: PackedState(payload),
        })))
    }

    fn end(&mut self, payload: &[u8]) -> Result<Record, ReplayError> {
        let (fields, last_keyframe) = payload
            .split_last_chunk()
            .ok_or_else(|| self.records.damaged("it is too short for an end"))?;
        let end: End = decode(&self.records, fields)?;
        if end.tick != self.tick() {
            let cause = format!(
                "an end at tick {} cannot follow tick {}",
                end.tick,
                self.tick()
            );
            return Err(self.records.damaged(cause));
        }
        if u64::from_le_bytes(*last_keyframe) != self.place.last_keyframe() {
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
