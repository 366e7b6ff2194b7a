//! A match's files in memory, which know what a power cut would leave of them.

use std::io::Cursor;
use std::time::Instant;

use phalanx_lockstep::{Match, ResumeError, Store, Stored, Upgraded};
use phalanx_protocol::{End, Turn};
use phalanx_replay::{Playback, Reader, Record, Stretches};
use phalanx_sim::{Game, Runtime, Tick};

#[derive(Clone, Default)]
pub struct File {
    pub bytes: Vec<u8>,
    /// How many of them are on the disk.
    pub synced: usize,
}

#[derive(Clone, Default)]
pub struct Disk {
    pub journal: File,
    pub notes: File,
    pub checkpoint: Option<Vec<u8>>,
    /// The tick from which it was last resumed.
    pub resumed_from: Option<Tick>,
    /// What resuming did to it then.
    pub upgraded: Option<Upgraded>,
}

impl File {
    fn sync(&mut self) {
        self.synced = self.bytes.len();
    }

    pub fn cut(&mut self, length: usize) {
        self.bytes.truncate(length);
        self.sync();
    }
}

impl Disk {
    /// Syncs no more than a driver must.
    pub fn store(&mut self, write: Store) {
        match write {
            Store::Begin(bytes) => {
                self.journal.bytes = bytes;
                self.journal.sync();
            }
            Store::Journal(bytes) | Store::Keyframe(bytes) => self.journal.bytes.extend(bytes),
            Store::Last(bytes) => {
                self.journal.bytes.extend(bytes);
                self.journal.sync();
            }
            Store::Note(bytes) => self.notes.bytes.extend(bytes),
            Store::Checkpoint(bytes) => {
                self.journal.sync();
                self.checkpoint = Some(bytes);
            }
            Store::Sync => self.notes.sync(),
        }
    }

    pub fn sync(&mut self) {
        self.journal.sync();
        self.notes.sync();
    }

    pub fn resume(&mut self, now: Instant, game: &Game, epoch: u64) -> Result<Match, ResumeError> {
        let stored = Stored::new(
            &self.notes.bytes,
            Cursor::new(&self.journal.bytes),
            self.checkpoint.as_deref(),
        );
        let resumed = Match::resume(|| now, game, &Runtime::default(), epoch, stored)?;
        self.journal.cut(resumed.journal_bytes as usize);
        self.notes.cut(resumed.notes_bytes as usize);
        self.resumed_from = Some(resumed.from);
        self.upgraded = resumed.upgraded;
        Ok(resumed.hosted)
    }

    pub fn records(&self) -> Vec<Record> {
        let mut reader = Reader::open(&self.journal.bytes[..]).unwrap();
        std::iter::from_fn(|| reader.next_record().unwrap()).collect()
    }

    pub fn turns(&self) -> Vec<Turn> {
        let turn = |record| match record {
            Record::Turn(turn) => Some(turn),
            _ => None,
        };
        self.records().into_iter().filter_map(turn).collect()
    }

    /// The tick of each keyframe, and that of the last turn before it.
    pub fn keyframes(&self) -> Vec<(u32, u32)> {
        let mut reader = Reader::open(&self.journal.bytes[..]).unwrap();
        let mut found = Vec::new();
        while let Some(record) = reader.next_record().unwrap() {
            if let Record::Keyframe(keyframe) = record {
                found.push((keyframe.tick.0, reader.tick().0));
            }
        }
        found
    }

    /// The last tick that the journal's first `bytes` tell of. Asserts that they are a replay.
    pub fn told_by(&self, bytes: u64) -> Tick {
        let mut reader = Reader::open(&self.journal.bytes[..bytes as usize]).unwrap();
        while reader.next_record().unwrap().is_some() {}
        reader.tick()
    }

    /// Simulates each stretch of the journal from its keyframe, and gives the end that it reaches.
    pub fn verify(&self, game: &Game) -> Option<End> {
        let journal = &self.journal.bytes[..];
        let runtime = Runtime::default();
        let play = |stretch| {
            let source = Cursor::new(journal);
            let mut playback = Playback::open_stretch(source, game, &runtime, stretch).unwrap();
            while playback.advance().unwrap() {}
            playback.end().cloned()
        };
        let stretches = Stretches::of(Reader::open(journal).unwrap());
        stretches.map(play).fold(None, |_, end| end)
    }
}
