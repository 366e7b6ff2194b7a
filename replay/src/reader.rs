//! Reads a replay record by record, without simulating, and checks that each is where it belongs.

mod seeking;

use std::io::Read;
use std::sync::Arc;

use phalanx_protocol::{Chat, End, Entry, SeatView, Turn};
use phalanx_sim::Tick;
use phalanx_sim::schema::GameSchema;

use crate::keyframe::KeyframeInfo;
use crate::record::{self, Records};
use crate::{Era, FilePosition, Header, Keyframe, ReplayError, Upgrade, schema_bytes};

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
    /// The layout of the header's rules.
    Schema(GameSchema),
    /// The match goes on under other rules, from the last turn's tick.
    Upgrade(Box<Upgrade>),
}

/// Reads a replay, holding one record at a time. It makes small reads, so give it a buffered source.
#[derive(Debug)]
pub struct Reader<R> {
    records: Records<R>,
    header: Header,
    era: Arc<Era>,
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
            era: Arc::new(Era::of_header(&header)),
            header,
            beginning: position,
            position,
        })
    }

    /// The header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The era of the last record that was read. The header's has its schema once that has been read.
    pub fn era(&self) -> &Arc<Era> {
        &self.era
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
                record::SCHEMA => Some(Record::Schema(self.schema(payload)?)),
                record::KEYFRAME | record::UPGRADE => {
                    self.keyframe(kind, payload, &mut position)?
                }
                _ if kind >= record::FIRST_ANCILLARY => None,
                _ => return Err(self.records.damaged(format!("kind {kind} is out of place"))),
            };
            self.position = position;
            match &record {
                // After a seek to an upgrade, the header's schema may come by once more.
                Some(Record::Schema(schema)) if position.era() == 0 => {
                    Arc::make_mut(&mut self.era).schema = Some(schema.clone());
                }
                Some(Record::Upgrade(upgrade)) => self.era = Arc::new(upgrade.era.clone()),
                _ => {}
            }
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

    fn schema(&self, payload: Vec<u8>) -> Result<GameSchema, ReplayError> {
        schema_bytes::unpack(payload).map_err(|cause| self.records.damaged(cause))
    }

    fn keyframe(
        &self,
        kind: u8,
        payload: Vec<u8>,
        position: &mut FilePosition,
    ) -> Result<Option<Record>, ReplayError> {
        let offset = self.records.start();
        let era = match kind {
            record::UPGRADE => offset,
            _ => position.era(),
        };
        let info = KeyframeInfo::read(&payload, offset, payload.len(), era)
            .ok_or_else(|| self.records.damaged("it is too short for a keyframe"))?;
        // After a seek, the keyframe that was started from comes by once more. So may an earlier
        // one, if that was still being packed at this one's tick, or came before an upgrade.
        let is_behind = |last: KeyframeInfo| match last.is_upgrade() {
            true => info.offset <= last.offset && info.tick <= last.tick,
            false => info.offset < last.offset && info.tick < last.tick,
        };
        if position.keyframe.is_some_and(is_behind) {
            return Ok(None);
        }
        let follows_the_last = position.keyframe.map_or(
            info.previous == 0 && info.tick >= self.header.start,
            |last| last == info || info.previous == last.offset && info.may_follow(last),
        );
        let has_its_turn = if info.tick == position.tick {
            info.turn_end == position.turn_end
        } else {
            info.tick < position.tick && info.turn_end < position.turn_end
        };
        let is_in_time = !info.is_upgrade() || info.tick == position.tick && info.tick > Tick(0);
        if !follows_the_last || !has_its_turn || !is_in_time {
            let cause = format!("the keyframe of tick {} is out of place", info.tick);
            return Err(self.records.damaged(cause));
        }
        position.pass_keyframe(info);
        Ok(Some(match info.is_upgrade() {
            true => Record::Upgrade(Box::new(info.upgrade_with_payload(payload)?)),
            false => Record::Keyframe(info.with_payload(payload)),
        }))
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
