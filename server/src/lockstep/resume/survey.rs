//! Reads a journal through without simulating: how much of it is whole, and what each seat did.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek, SeekFrom};

use phalanx_protocol::replay::{Header, Place, Reader, Record, ReplayError};
use phalanx_protocol::{End, Entry};
use phalanx_sim::{PlayerId, Tick};

pub(super) struct Survey {
    pub(super) header: Header,
    /// Up to the end of the last whole record.
    pub(super) length: u64,
    pub(super) place: Place,
    /// The last turn's.
    pub(super) tick: Tick,
    pub(super) end: Option<End>,
    /// The number of each seat's last order.
    pub(super) last_orders: BTreeMap<PlayerId, u32>,
    pub(super) forfeits: BTreeSet<PlayerId>,
}

impl Survey {
    pub(super) fn of(journal: &mut (impl Read + Seek)) -> Result<Self, ReplayError> {
        journal.rewind()?;
        let mut reader = Reader::open(&mut *journal)?;
        let mut survey = Self {
            header: reader.header().clone(),
            length: reader.position(),
            place: reader.place(),
            tick: Tick(0),
            end: None,
            last_orders: BTreeMap::new(),
            forfeits: BTreeSet::new(),
        };
        loop {
            match reader.next_record() {
                Ok(Some(record)) => survey.add(record, reader.place()),
                Ok(None) => return Ok(survey),
                Err(error) => {
                    let last_read = reader.position() - 1;
                    // After a power cut, a file can be as long as was meant and end in zeros.
                    let is_torn = matches!(error, ReplayError::Damaged { .. })
                        && is_zero_from(journal, last_read)?;
                    return if is_torn { Ok(survey) } else { Err(error) };
                }
            }
        }
    }

    fn add(&mut self, record: Record, place: Place) {
        (self.length, self.place) = (place.offset(), place);
        match record {
            Record::Turn(turn) => {
                self.tick = turn.tick;
                for entry in turn.entries {
                    if let Entry::Order { sequence, .. } = entry {
                        self.last_orders.insert(entry.player(), sequence);
                    } else if let Entry::Forfeit { player } = entry {
                        self.forfeits.insert(player);
                    }
                }
            }
            Record::End(end) => self.end = Some(end),
            _ => {}
        }
    }
}

fn is_zero_from(file: &mut (impl Read + Seek), offset: u64) -> io::Result<bool> {
    file.seek(SeekFrom::Start(offset))?;
    let mut buffer = [0; 4096];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(true),
            read if buffer[..read].iter().any(|&byte| byte != 0) => return Ok(false),
            _ => {}
        }
    }
}
