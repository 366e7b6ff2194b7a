//! What a match stores: the journal, which is its replay, the session log, and saved states.

mod early_end;
mod saves;
mod scan;
mod session;

use std::time::Duration;
use std::{io, mem};

use phalanx_protocol::End;
use phalanx_replay::{FilePosition, Header, Keyframe, Record, Spacing, Upgrade, Writer};
use phalanx_sim::{PlayerId, Tick, World};

pub use early_end::EarlyEnd;
pub(crate) use saves::Saved;
pub(crate) use scan::JournalScan;
pub(crate) use session::{Note, Totals, VERSION};

use crate::core::Core;
use crate::lifecycle::Stage;
use crate::output::Outputs;
use crate::roster::Side;
use crate::{MatchError, Store};
use saves::Saves;

/// The least time between two notes of totals that keep changing, as they do in an overload.
const NOTE_TOTALS_EVERY: Duration = Duration::from_secs(1);
const FITS: &str = "the limits keep every record within a frame";

pub(crate) struct Log {
    journal: Journal,
    saves: Saves,
    /// The public part of a resumed journal, for as long as the spectators are behind the history.
    public_at_resume: u64,
    noted_totals: Totals,
    /// The uptime from which the totals may be noted again.
    totals_due: Duration,
}

impl Log {
    pub(crate) fn new(journal: Journal, keyframes: Spacing, tick: Tick) -> Self {
        Self {
            journal,
            saves: Saves::new(keyframes, tick),
            public_at_resume: 0,
            noted_totals: Totals::default(),
            totals_due: Duration::ZERO,
        }
    }

    /// The journal's length in bytes.
    pub(crate) fn length(&self) -> u64 {
        self.journal.writer.file_position().offset()
    }

    /// The journal's length as far as spectators may see it.
    pub(crate) fn public_length(&self, core: &Core) -> u64 {
        let is_over = core.lifecycle.end.is_some();
        let is_delayed = core.lifecycle.is_under_way() && !core.settings.spectator_delay.is_zero();
        if core.settings.thin_only && !is_over {
            0
        } else if is_delayed || (!is_over && matches!(core.lifecycle.stage(), Stage::Suspended)) {
            let offset = core.history().offset(core.visible(Side::Spectators));
            offset.unwrap_or(self.public_at_resume)
        } else {
            self.length()
        }
    }

    pub(crate) fn restore_public_length(&mut self, length: u64) {
        self.public_at_resume = length;
    }

    /// Replaces the journal, which has no turn yet, by one with this header, for a `world` at tick 0.
    pub(crate) fn start_over(&mut self, header: &Header, world: &World, out: &Outputs) {
        let (journal, beginning) = Journal::begin(header, world).expect("it needs no keyframe");
        self.journal = journal;
        out.store(Store::Begin(beginning));
    }

    /// The bytes to append for an upgrade at the journal's last tick.
    pub(crate) fn upgrade(&mut self, upgrade: &Upgrade) -> Result<Vec<u8>, MatchError> {
        let record = self.journal.state(|writer| writer.upgrade(upgrade));
        record.ok_or(MatchError::State(upgrade.keyframe.tick))
    }

    /// Appends a record to the journal, and gives its length.
    pub(crate) fn append(
        &mut self,
        out: &Outputs,
        write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
    ) -> usize {
        let record = self.journal.record(write);
        let length = record.len();
        out.store(Store::Journal(record));
        length
    }

    /// Records a seat's new name. The replay has the seats as at the start, and each later change.
    pub(crate) fn record_rename(&mut self, core: &Core, player: PlayerId) {
        if core.lifecycle.is_under_way() {
            let view = [core.roster.seat(player).view()];
            self.append(&core.out, |writer| writer.seats(&view));
        }
    }

    /// Completes the journal with a last keyframe, if one is due, and the end.
    pub(crate) fn finish(&mut self, core: &Core, end: &End) {
        self.save_last_keyframe(core);
        let record = self.journal.record(|writer| writer.end(end));
        core.out.store(Store::Last(record));
    }

    pub(crate) fn are_totals_due(&self, uptime: Duration) -> bool {
        uptime >= self.totals_due
    }

    /// Notes the totals, if they have changed.
    pub(crate) fn note_totals(&mut self, core: &Core, totals: Totals) {
        if totals != self.noted_totals {
            self.noted_totals = totals.clone();
            self.totals_due = core.uptime() + NOTE_TOTALS_EVERY;
            core.out.note(&Note::Totals(totals));
        }
    }

    pub(crate) fn restore_totals(&mut self, totals: &Totals) {
        self.noted_totals = totals.clone();
    }
}

/// A replay writer whose bytes are taken out after each record.
pub(crate) struct Journal {
    writer: Writer<Vec<u8>>,
}

impl Journal {
    /// A new journal, and its first bytes. A `world` after tick 0 is packed on this thread.
    pub(crate) fn begin(header: &Header, world: &World) -> Result<(Self, Vec<u8>), MatchError> {
        let mut writer = Writer::create(Vec::new(), header).expect(FITS);
        if header.start > Tick(0) {
            let written = writer.keyframe(&Keyframe::of(&world.snapshot()));
            written.map_err(|_| MatchError::State(header.start))?;
        }
        let mut journal = Self { writer };
        let bytes = journal.record(|writer| writer.schema(world.game().schema()));
        Ok((journal, bytes))
    }

    pub(crate) fn resume(place: FilePosition) -> Self {
        let writer = Writer::resume(Vec::new(), place);
        Self { writer }
    }

    /// The bytes to append for what `write` writes.
    fn record(&mut self, write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>) -> Vec<u8> {
        write(&mut self.writer).expect(FITS);
        mem::take(self.writer.get_mut())
    }

    /// The bytes to append for a record with a state. Nothing bounds that, so it may be too large.
    fn state(
        &mut self,
        write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
    ) -> Option<Vec<u8>> {
        match write(&mut self.writer) {
            Ok(()) => Some(mem::take(self.writer.get_mut())),
            Err(error) => {
                assert_ne!(error.kind(), io::ErrorKind::InvalidInput, "{error}");
                None
            }
        }
    }

    /// The bytes to append for the seats and the chat among another journal's `records`.
    pub(crate) fn copy(&mut self, records: &[Record]) -> Vec<u8> {
        self.record(|writer| {
            records.iter().try_for_each(|record| match record {
                Record::Seats(seats) => writer.seats(seats),
                Record::Chat(chat) => writer.chat(chat),
                _ => Ok(()),
            })
        })
    }
}
