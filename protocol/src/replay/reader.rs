//! Reads a replay record by record, without simulating, and checks that each is where it belongs.

use std::io::Read;

use phalanx_sim::Tick;
use serde::de::DeserializeOwned;

use super::record::{self, Records};
use super::{Header, ReplayError};
use crate::limits::SERVER_FRAME_BYTES;
use crate::{Chat, End, SeatView, Turn, codec};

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
}

/// Reads a replay in constant memory. It makes small reads, so give it a buffered source.
#[derive(Debug)]
pub struct Reader<R> {
    records: Records<R>,
    header: Header,
    tick: Tick,
}

impl<R: Read> Reader<R> {
    /// Reads up to the end of the header.
    ///
    /// # Errors
    ///
    /// If `source` is no replay, has another format version, or lacks an intact header.
    pub fn open(source: R) -> Result<Self, ReplayError> {
        let mut records = Records::open(source)?;
        let header = match records.next()? {
            Some((record::HEADER, payload)) => decode(&records, &payload)?,
            Some(_) => return Err(records.damaged("it should be the header")),
            None => return Err(records.damaged("the file ends within the header")),
        };
        Ok(Self {
            records,
            header,
            tick: Tick(0),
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
            match kind {
                record::TURN => return self.turn(&payload).map(Some),
                record::END => return self.end(&payload).map(Some),
                record::SEATS => {
                    return decode(&self.records, &payload).map(Record::Seats).map(Some);
                }
                record::CHAT => return decode(&self.records, &payload).map(Record::Chat).map(Some),
                _ if kind >= record::FIRST_ANCILLARY => {}
                _ => return Err(self.records.damaged(format!("kind {kind} is out of place"))),
            }
        }
        Ok(None)
    }

    /// The tick of the last turn that was read, or 0.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// How many bytes have been read.
    pub fn position(&self) -> u64 {
        self.records.position()
    }

    fn turn(&mut self, payload: &[u8]) -> Result<Record, ReplayError> {
        let turn: Turn = decode(&self.records, payload)?;
        if !turn.follows(self.tick) {
            let cause = format!("turn {} cannot follow tick {}", turn.tick, self.tick);
            return Err(self.records.damaged(cause));
        }
        self.tick = turn.tick;
        Ok(Record::Turn(turn))
    }

    fn end(&mut self, payload: &[u8]) -> Result<Record, ReplayError> {
        let end: End = decode(&self.records, payload)?;
        if end.tick != self.tick {
            let cause = format!(
                "an end at tick {} cannot follow tick {}",
                end.tick, self.tick
            );
            return Err(self.records.damaged(cause));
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
