//! What a match stores: the journal, which is its replay, the session log, and saved states.

mod early_end;
mod journal;
mod saves;
mod scan;
mod session;

use std::io;
use std::time::Duration;

use phalanx_protocol::End;
use phalanx_replay::{Header, Spacing, Writer};
use phalanx_sim::{PlayerId, Tick, World};

pub use early_end::EarlyEnd;
pub(crate) use journal::Journal;
pub(crate) use saves::{Save, Saved};
pub(crate) use scan::JournalScan;
pub(crate) use session::{Note, Totals, VERSION};

use crate::Store;
use crate::core::Core;
use crate::lifecycle::Stage;
use crate::output::Outputs;
use crate::roster::Side;
use saves::Saves;

/// The least time between two notes of totals that keep changing, as they do in an overload.
const NOTE_TOTALS_EVERY: Duration = Duration::from_secs(1);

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
        self.journal.file_position().offset()
    }

    /// The journal's length as far as spectators may see it.
    pub(crate) fn public_length(&self, core: &Core) -> u64 {
        let is_delayed = core.lifecycle.is_under_way() && !core.settings.spectator_delay.is_zero();
        if core.settings.thin_only && core.lifecycle.end().is_none() {
            0
        } else if is_delayed || matches!(core.lifecycle.stage(), Stage::Suspended(None)) {
            let visible = core.visible(Side::Spectators);
            core.history()
                .offset(visible)
                .unwrap_or(self.public_at_resume)
        } else {
            self.length()
        }
    }

    pub(crate) fn restore_public_length(&mut self, length: u64) {
        self.public_at_resume = length;
    }

    /// Replaces the journal, which has no turn yet, by one with this header.
    pub(crate) fn start_over(&mut self, header: &Header, out: &mut Outputs) {
        let (journal, beginning) = Journal::begin(header);
        self.journal = journal;
        out.store(Store::Begin(beginning));
    }

    /// Appends a record to the journal, and gives its length.
    pub(crate) fn append(
        &mut self,
        out: &mut Outputs,
        write: impl FnOnce(&mut Writer<Vec<u8>>) -> io::Result<()>,
    ) -> usize {
        let record = self.journal.record(write);
        let length = record.len();
        out.store(Store::Journal(record));
        length
    }

    /// Records a seat's new name. The replay has the seats as at the start, and each later change.
    pub(crate) fn record_rename(&mut self, core: &Core, player: PlayerId, out: &mut Outputs) {
        if core.lifecycle.is_under_way() {
            let view = [core.roster.seat(player).view()];
            self.append(out, |writer| writer.seats(&view));
        }
    }

    /// Completes the journal with a last keyframe, if one is due, and the end.
    pub(crate) fn finish(&mut self, world: &World, end: &End, out: &mut Outputs) {
        self.save_last_keyframe(world, out);
        out.store(Store::Last(self.journal.record(|writer| writer.end(end))));
    }

    pub(crate) fn are_totals_due(&self, uptime: Duration) -> bool {
        uptime >= self.totals_due
    }

    /// Notes the totals, if they have changed.
    pub(crate) fn note_totals(&mut self, totals: Totals, uptime: Duration, out: &mut Outputs) {
        if totals != self.noted_totals {
            self.noted_totals = totals.clone();
            self.totals_due = uptime + NOTE_TOTALS_EVERY;
            out.note(&Note::Totals(totals));
        }
    }

    pub(crate) fn restore_totals(&mut self, totals: &Totals) {
        self.noted_totals = totals.clone();
    }
}
