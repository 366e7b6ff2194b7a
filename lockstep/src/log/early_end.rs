//! Ends a stored match without simulating it, for one whose last turn cannot be finished.

use std::io::Read;

use phalanx_protocol::{End, EndReason, Phase};
use phalanx_replay::{FilePosition, Reader, Record, ReplayError};
use phalanx_sim::{StateHash, Tick};

use super::Journal;
use crate::Status;

/// How to make a journal a whole replay that stops just before its last turn.
pub struct EarlyEnd {
    /// The bytes of the journal that stay.
    pub kept_bytes: u64,
    /// The record to append to the bytes that stay.
    pub last_record: Vec<u8>,
    first_tick: Tick,
    end: End,
}

impl EarlyEnd {
    /// Reads `journal`. One that has its end keeps it. One without a turn gives `None`, since only
    /// a turn tells the hash before it.
    pub fn of(journal: impl Read) -> Result<Option<Self>, ReplayError> {
        let mut reader = Reader::open(journal)?;
        let first_tick = reader.header().start;
        let mut before_last_turn: Option<(FilePosition, StateHash)> = None;
        let mut place = reader.file_position();
        while let Some(record) = reader.next_record()? {
            match record {
                Record::Turn(turn) => before_last_turn = Some((place, turn.previous_hash)),
                Record::End(end) => {
                    return Ok(Some(Self {
                        kept_bytes: reader.file_position().offset(),
                        last_record: Vec::new(),
                        first_tick,
                        end,
                    }));
                }
                _ => {}
            }
            place = reader.file_position();
        }
        Ok(before_last_turn.map(|(place, hash)| {
            let end = End {
                tick: place.tick(),
                hash,
                reason: EndReason::Stopped,
            };
            Self {
                kept_bytes: place.offset(),
                last_record: Journal::resume(place).record(|writer| writer.end(&end)),
                first_tick,
                end,
            }
        }))
    }

    /// The match's last status. One that has not run since the server started has no `earlier` one.
    pub fn status(&self, earlier: Option<Status>) -> Status {
        Status {
            phase: Phase::Over,
            first_tick: self.first_tick,
            tick: self.end.tick,
            hash: self.end.hash,
            end: Some(self.end.clone()),
            public_bytes: self.kept_bytes + self.last_record.len() as u64,
            ..earlier.unwrap_or_else(Status::unknown)
        }
    }
}
