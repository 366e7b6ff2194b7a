//! Saves the state now and then: as a keyframe in the journal, and as the checkpoint beside it.

use std::time::Duration;

use phalanx_protocol::Receipt;
use phalanx_replay::{Checkpoint, FilePosition, Keyframe, Spacing};
use phalanx_sim::{Snapshot, Tick, World};

use super::{Log, Note};
use crate::Store;
use crate::core::Core;
use crate::job::Task;
use crate::orders::Orders;
use crate::output::Outputs;

/// Checkpoints are at least this far apart, since each packs and writes the whole state.
const CHECKPOINT_SPACING: Duration = Duration::from_secs(10);
/// An empty tick costs as much as simulating so many units.
const WORK_PER_TICK: u64 = 100;
/// Notes of answered turns are at least this far apart, however close the keyframes are.
const NOTE_SPACING: Duration = Duration::from_secs(10);

/// Packs one state at a time, so a match whose packing is slow gets fewer and no queue of them.
pub(super) struct Saves {
    spacing: Spacing,
    is_busy: bool,
    postpones_keyframes: bool,
    /// The tick of the last checkpoint that was begun.
    checkpoint: Tick,
    /// The tick of the last [`Note::Answered`].
    answered: Tick,
    /// The first keyframe since that note.
    unanswered: Option<Tick>,
}

/// A state to pack, and what it is wanted for.
pub(crate) struct Save {
    snapshot: Snapshot,
    /// For a keyframe, where the journal stood at its tick.
    place: Option<FilePosition>,
    /// For a checkpoint, each seat's unacknowledged receipts.
    receipts: Option<Vec<Vec<Receipt>>>,
}

/// The result of a [`Save`].
pub(crate) struct Saved {
    keyframe: Option<(Keyframe, FilePosition)>,
    /// A state that is too large gives no checkpoint, and resuming will start further back.
    checkpoint: Option<Vec<u8>>,
}

impl Saves {
    pub(super) fn new(spacing: Spacing, tick: Tick) -> Self {
        Self {
            spacing,
            is_busy: false,
            postpones_keyframes: false,
            checkpoint: tick,
            answered: Tick(0),
            unanswered: None,
        }
    }

    fn wants_checkpoint(&self, core: &Core) -> bool {
        let ticks = core.world().tick().0 - self.checkpoint.0;
        let work = u64::from(ticks) * (core.world().unit_count() as u64 + WORK_PER_TICK);
        work >= core.settings.checkpoint_work && ticks >= core.ticks_in(CHECKPOINT_SPACING)
    }

    /// A keyframe has no receipts, so it is fit to resume from once the clients have all before it.
    fn note_answered(&mut self, core: &Core, orders: &Orders, out: &mut Outputs) {
        let tick = core.world().tick();
        let spacing = core.ticks_in(NOTE_SPACING);
        let due = Tick(self.answered.0.saturating_add(spacing));
        let needed = self.unanswered.map(|keyframe| keyframe.max(due));
        let Some(needed) = needed.filter(|&needed| needed <= tick) else {
            return;
        };
        let may_ask = core.roster.seats().filter(|seat| !seat.note.barred);
        let oldest =
            may_ask.filter_map(|seat| orders.queue(seat.player).receipts().find_map(Receipt::tick));
        let answered = oldest.min().map_or(tick, |oldest| Tick(oldest.0 - 1));
        if answered >= needed {
            self.answered = answered;
            self.unanswered = None;
            out.note(&Note::Answered(answered));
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

impl Log {
    pub(crate) fn postpone_keyframes(&mut self, postpone: bool) {
        self.saves.postpones_keyframes = postpone;
    }

    /// Starts a job that packs the state, if a keyframe or a checkpoint is due at this tick.
    pub(crate) fn save_if_due(&mut self, core: &Core, orders: &Orders, out: &mut Outputs) {
        let saves = &mut self.saves;
        saves.note_answered(core, orders, out);
        if saves.is_busy {
            return;
        }
        let wants_keyframe =
            !saves.postpones_keyframes && self.journal.wants_keyframe(saves.spacing, core.world());
        let place = wants_keyframe.then(|| self.journal.file_position());
        let receipts = saves.wants_checkpoint(core).then(|| {
            saves.checkpoint = core.world().tick();
            let from_turns = |player| {
                let receipts = orders.queue(player).receipts();
                receipts
                    .filter(|receipt| receipt.tick().is_some())
                    .cloned()
                    .collect()
            };
            core.roster.players().map(from_turns).collect()
        });
        if place.is_some() || receipts.is_some() {
            saves.is_busy = true;
            out.start_job(Task::Save(Box::new(Save {
                snapshot: core.world().snapshot(),
                place,
                receipts,
            })));
        }
    }

    pub(crate) fn on_saved(&mut self, core: &Core, saved: Saved, out: &mut Outputs) {
        self.saves.is_busy = false;
        if !core.lifecycle.is_under_way() {
            return;
        }
        if let Some((keyframe, taken)) = saved.keyframe {
            self.store_keyframe(&keyframe, taken, out);
        }
        if let Some(bytes) = saved.checkpoint {
            out.store(Store::Checkpoint(bytes));
        }
    }

    /// Packs on this thread, which has no tick left to hold up.
    pub(super) fn save_last_keyframe(&mut self, world: &World, out: &mut Outputs) {
        if self.journal.wants_last_keyframe(self.saves.spacing, world) {
            self.store_keyframe(
                &Keyframe::of(&world.snapshot()),
                self.journal.file_position(),
                out,
            );
        }
    }

    /// Corrects the `noted` tick if a power cut has taken its turn, since another will have that tick.
    pub(crate) fn restore_answered(&mut self, noted: Tick, out: &mut Outputs) {
        self.saves.answered = noted.min(self.journal.file_position().tick());
        if self.saves.answered < noted {
            out.note(&Note::Answered(self.saves.answered));
            out.store(Store::Sync);
        }
    }

    fn store_keyframe(&mut self, keyframe: &Keyframe, taken: FilePosition, out: &mut Outputs) {
        match self.journal.keyframe(keyframe, taken) {
            Some(record) => {
                self.saves.unanswered.get_or_insert(keyframe.tick);
                out.store(Store::Keyframe(record));
            }
            // It is too large. It would stay due, and be packed in vain again and again.
            None => self.saves.spacing = Spacing::Never,
        }
    }
}
