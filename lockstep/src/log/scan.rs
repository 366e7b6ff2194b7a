//! Reads a journal through without simulating: how much of it is whole, and what each seat did.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::sync::Arc;

use phalanx_protocol::{End, Entry};
use phalanx_replay::{Era, FilePosition, Keyframe, Reader, Record, ReplayError};
use phalanx_sim::{PlayerId, Tick};

use crate::MatchSettings;
use crate::clock::ticks_in;

pub(crate) struct JournalScan {
    pub(crate) first_tick: Tick,
    /// The era of the last whole record.
    pub(crate) era: Arc<Era>,
    /// The tick of the last upgrade, or without one the first.
    pub(crate) era_start: Tick,
    /// The state after the last turn, if the journal has it.
    pub(crate) last_state: Option<Keyframe>,
    /// The seats and the chat before the first turn.
    pub(crate) preface: Vec<Record>,
    /// Where the last whole record ends.
    pub(crate) place: FilePosition,
    pub(crate) end: Option<End>,
    /// The number of each seat's last order.
    pub(crate) last_orders: BTreeMap<PlayerId, u32>,
    /// The tick of each forfeit's turn.
    pub(crate) forfeits: BTreeMap<PlayerId, Tick>,
}

impl JournalScan {
    pub(crate) fn of(journal: &mut (impl Read + Seek)) -> Result<Self, ReplayError> {
        journal.rewind()?;
        let mut reader = Reader::open(&mut *journal)?;
        let mut scan = Self {
            first_tick: reader.header().start,
            era: reader.era().clone(),
            era_start: reader.header().start,
            last_state: None,
            preface: Vec::new(),
            place: reader.file_position(),
            end: None,
            last_orders: BTreeMap::new(),
            forfeits: BTreeMap::new(),
        };
        loop {
            match reader.next_record() {
                Ok(Some(record)) => {
                    scan.era = reader.era().clone();
                    scan.add(record, reader.file_position());
                }
                Ok(None) => return Ok(scan),
                Err(error) => {
                    let last_read = reader.bytes_read() - 1;
                    // After a power cut, a file can be as long as was meant and end in zeros.
                    let is_torn = matches!(error, ReplayError::Damaged { .. })
                        && is_zero_from(journal, last_read)?;
                    return if is_torn { Ok(scan) } else { Err(error) };
                }
            }
        }
    }

    /// The tick of the last turn, or without one the journal's first tick.
    pub(crate) fn tick(&self) -> Tick {
        self.place.tick()
    }

    pub(crate) fn has_turns(&self) -> bool {
        self.tick() > self.first_tick
    }

    /// The last tick whose keyframe is fit to resume from, unless that is the era's first.
    ///
    /// The turns after it must give every receipt that may be missed, all that delayed spectators
    /// have yet to see, and a hash to check it by.
    pub(crate) fn latest_start(
        &self,
        answered: Tick,
        settings: &MatchSettings,
        rate: u16,
    ) -> Option<Tick> {
        let behind = ticks_in(settings.spectator_delay, rate).max(1);
        let latest = answered.min(Tick(self.tick().0.saturating_sub(behind)));
        (latest > self.era_start).then_some(latest)
    }

    /// Reads `journal` from its start, without a torn tail.
    pub(crate) fn whole<'a, R: Read + Seek>(
        &self,
        journal: &'a mut R,
    ) -> io::Result<Take<&'a mut R>> {
        journal.rewind()?;
        Ok(journal.take(self.place.offset()))
    }

    fn add(&mut self, record: Record, place: FilePosition) {
        self.place = place;
        match record {
            Record::Turn(turn) => {
                self.last_state = None;
                for entry in turn.entries {
                    if let Entry::Order { sequence, .. } = entry {
                        self.last_orders.insert(entry.player(), sequence);
                    } else if let Entry::Forfeit { player } = entry {
                        self.forfeits.insert(player, turn.tick);
                    }
                }
            }
            Record::End(end) => self.end = Some(end),
            Record::Keyframe(keyframe) if keyframe.tick == self.tick() => {
                self.last_state = Some(keyframe);
            }
            Record::Upgrade(upgrade) => {
                self.era_start = upgrade.keyframe.tick;
                self.last_state = Some(upgrade.keyframe);
            }
            Record::Seats(_) | Record::Chat(_) if !self.has_turns() => self.preface.push(record),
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
