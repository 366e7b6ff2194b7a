//! Saves the state now and then: as a keyframe in the journal, and as the checkpoint beside it.

use std::time::Duration;

use phalanx_protocol::Receipt;
use phalanx_replay::{Checkpoint, FilePosition, Keyframe, Spacing};
use phalanx_sim::{Snapshot, Tick};

use crate::job::Task;
use crate::notes::Note;
use crate::{Match, Store};

/// Checkpoints are at least this far apart, since each packs and writes the whole state.
const CHECKPOINT_SPACING: Duration = Duration::from_secs(10);
/// What a tick costs without any units, in units.
const WORK_PER_TICK: u64 = 100;
/// Notes of answered turns are at least this far apart, however close the keyframes are.
const NOTE_SPACING: Duration = Duration::from_secs(10);

/// Packs one state at a time, so a match whose packing is slow gets fewer and no queue of them.
pub(crate) struct Saver {
    spacing: Spacing,
    is_busy: bool,
    postpones_keyframes: bool,
    /// The tick of the last checkpoint that was begun.
    checkpoint: Tick,
    /// As it was last [noted](Note::Answered).
    answered: Tick,
    /// The first keyframe since that note.
    unanswered: Option<Tick>,
}

/// A state to pack, and what it is wanted for.
pub(crate) struct Save {
    snapshot: Snapshot,
    /// For a keyframe, where the journal stood at its tick.
    place: Option<FilePosition>,
    /// For a checkpoint.
    receipts: Option<Vec<Vec<Receipt>>>,
}

pub(crate) struct Saved {
    keyframe: Option<(Keyframe, FilePosition)>,
    /// There is none of a state that is too large, and resuming will start further back.
    checkpoint: Option<Vec<u8>>,
}

impl Saver {
    pub(crate) fn new(spacing: Spacing, tick: Tick) -> Self {
        Self {
            spacing,
            is_busy: false,
            postpones_keyframes: false,
            checkpoint: tick,
            answered: Tick(0),
            unanswered: None,
        }
    }
}

impl Save {
    pub(crate) fn run(self) -> Saved {
        let mut keyframe = Keyframe::of(&self.snapshot);
        let mut bytes = None;
        if let Some(receipts) = self.receipts {
            let checkpoint = Checkpoint {
                tick: keyframe.tick,
                state: keyframe.state,
                receipts,
            };
            bytes = checkpoint.to_bytes().ok();
            keyframe.state = checkpoint.state;
        }
        Saved {
            keyframe: self.place.map(|place| (keyframe, place)),
            checkpoint: bytes,
        }
    }
}

impl Match {
    /// While this is on, no keyframe is begun. It is for a disk that fails, or has much to write.
    pub fn postpone_keyframes(&mut self, postpone: bool) {
        self.saver.postpones_keyframes = postpone;
    }

    /// Call it after each step.
    pub(crate) fn save(&mut self) {
        self.note_answered();
        if self.saver.is_busy {
            return;
        }
        let wants_keyframe = !self.saver.postpones_keyframes
            && self.journal.wants_keyframe(self.saver.spacing, &self.world);
        let place = wants_keyframe.then(|| self.journal.file_position());
        let receipts = self.wants_checkpoint().then(|| {
            self.saver.checkpoint = self.world.tick();
            let receipts = self.seats.iter().map(|seat| {
                let from_turns = seat.orders.receipts().filter(|one| one.tick().is_some());
                from_turns.cloned().collect()
            });
            receipts.collect()
        });
        if place.is_some() || receipts.is_some() {
            self.saver.is_busy = true;
            self.start_job(Task::Save(Box::new(Save {
                snapshot: self.world.snapshot(),
                place,
                receipts,
            })));
        }
    }

    pub(crate) fn take_saved(&mut self, saved: Saved) {
        self.saver.is_busy = false;
        if !self.stage.is_under_way() {
            return;
        }
        if let Some((keyframe, taken)) = saved.keyframe {
            self.store_keyframe(&keyframe, taken);
        }
        if let Some(bytes) = saved.checkpoint {
            self.store(Store::Checkpoint(bytes));
        }
    }

    /// Call it just before the end is recorded. It packs on this thread, which has no tick left.
    pub(crate) fn save_last_keyframe(&mut self) {
        if self
            .journal
            .wants_last_keyframe(self.saver.spacing, &self.world)
        {
            self.store_keyframe(
                &Keyframe::of(&self.world.snapshot()),
                self.journal.file_position(),
            );
        }
    }

    /// A power cut may have taken turns that the note is about, and others will have their ticks.
    pub(crate) fn restore_answered(&mut self, noted: Tick) {
        self.saver.answered = noted.min(self.journal.file_position().tick());
        if self.saver.answered < noted {
            self.note(&Note::Answered(self.saver.answered));
            self.store(Store::Sync);
        }
    }

    fn wants_checkpoint(&self) -> bool {
        let ticks = self.world.tick().0 - self.saver.checkpoint.0;
        let work = u64::from(ticks) * (self.world.unit_count() as u64 + WORK_PER_TICK);
        work >= self.settings.checkpoint_work && ticks >= self.ticks_in(CHECKPOINT_SPACING)
    }

    fn store_keyframe(&mut self, keyframe: &Keyframe, taken: FilePosition) {
        match self.journal.keyframe(keyframe, taken) {
            Some(record) => {
                self.saver.unanswered.get_or_insert(keyframe.tick);
                self.store(Store::Keyframe(record));
            }
            // It would stay due, and be packed in vain again and again.
            None => self.saver.spacing = Spacing::Never,
        }
    }

    /// A keyframe has no receipts, so it is fit to resume from once the clients have all before it.
    fn note_answered(&mut self) {
        let due = self
            .saver
            .answered
            .0
            .saturating_add(self.ticks_in(NOTE_SPACING));
        let needed = self
            .saver
            .unanswered
            .map(|keyframe| keyframe.max(Tick(due)));
        let Some(needed) = needed.filter(|&needed| needed <= self.world.tick()) else {
            return;
        };
        let may_ask = self.seats.iter().filter(|seat| !seat.note.barred);
        let oldest = may_ask.filter_map(|seat| seat.orders.receipts().find_map(Receipt::tick));
        let answered = oldest
            .min()
            .map_or(self.world.tick(), |tick| Tick(tick.0 - 1));
        if answered >= needed {
            self.saver.answered = answered;
            self.saver.unanswered = None;
            self.note(&Note::Answered(answered));
        }
    }
}
