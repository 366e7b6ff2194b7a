//! Saves the state now and then: as a keyframe in the journal, and as the checkpoint beside it.

use std::num::NonZero;
use std::time::Duration;

use phalanx_protocol::Receipt;
use phalanx_replay::{Checkpoint, FilePosition, Keyframe, Spacing};
use phalanx_sim::{Snapshot, Tick};

use super::{Log, Note};
use crate::Store;
use crate::core::Core;
use crate::job::Outcome;
use crate::orders::Orders;
use crate::roster::Side;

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

/// A packed state, in the forms that were wanted.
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
    fn note_answered(&mut self, core: &Core, orders: &Orders) {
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
            core.out.note(&Note::Answered(answered));
        }
    }
}

impl Saved {
    /// A keyframe needs the `place` where the journal stood at its tick, and a checkpoint each seat's
    /// unacknowledged `receipts`.
    fn pack(
        state: &Snapshot,
        place: Option<FilePosition>,
        receipts: Option<Vec<Vec<Receipt>>>,
    ) -> Self {
        let mut keyframe = Keyframe::of(state);
        let mut bytes = None;
        if let Some(receipts) = receipts {
            let checkpoint = Checkpoint {
                tick: keyframe.tick,
                state: keyframe.state,
                receipts,
            };
            bytes = checkpoint.to_bytes().ok();
            keyframe.state = checkpoint.state;
        }
        Self {
            keyframe: place.map(|place| (keyframe, place)),
            checkpoint: bytes,
        }
    }
}

impl Log {
    pub(crate) fn postpone_keyframes(&mut self, postpone: bool) {
        self.saves.postpones_keyframes = postpone;
    }

    /// Starts a job that packs the state, if a keyframe or a checkpoint is due at this tick.
    pub(crate) fn save_if_due(&mut self, core: &Core, orders: &Orders) {
        let saves = &mut self.saves;
        saves.note_answered(core, orders);
        if saves.is_busy {
            return;
        }
        let writer = &self.journal.writer;
        let wants_keyframe =
            !saves.postpones_keyframes && writer.wants_keyframe(saves.spacing, core.world());
        let place = wants_keyframe.then(|| writer.file_position());
        let receipts = saves.wants_checkpoint(core).then(|| {
            saves.checkpoint = core.world().tick();
            orders.receipts_from_turns(core)
        });
        if place.is_some() || receipts.is_some() {
            saves.is_busy = true;
            let state = core.world().snapshot();
            let pack = move || Outcome::Saved(Box::new(Saved::pack(&state, place, receipts)));
            core.out.start_job("save", Side::Players, pack);
        }
    }

    pub(crate) fn on_saved(&mut self, core: &Core, saved: Saved) {
        self.saves.is_busy = false;
        if !core.lifecycle.is_under_way() {
            return;
        }
        if let Some((keyframe, taken)) = saved.keyframe {
            self.store_keyframe(core, &keyframe, taken);
        }
        if let Some(bytes) = saved.checkpoint {
            core.out.store(Store::Checkpoint(bytes));
        }
    }

    /// Packs on this thread, which has no tick left to hold up.
    pub(super) fn save_last_keyframe(&mut self, core: &Core) {
        let writer = &self.journal.writer;
        if writer.wants_last_keyframe(self.saves.spacing, core.world()) {
            let keyframe = Keyframe::of(&core.world().snapshot());
            self.store_keyframe(core, &keyframe, writer.file_position());
        }
    }

    /// Stores the last tick, whatever the spacing and the world's size, so that a build with other
    /// rules can go on from there without simulating by these.
    pub(crate) fn save_at_suspension(&mut self, core: &Core, orders: &Orders) {
        let world = core.world();
        let has_played = core.lifecycle.is_under_way() && world.tick() > core.authority.first_tick;
        if !has_played || self.saves.postpones_keyframes {
            return;
        }
        core.out.note(&Note::stopped(core, orders));
        let writer = &self.journal.writer;
        let each_tick = Spacing::Every(NonZero::<u32>::MIN);
        if writer.wants_last_keyframe(each_tick, world) {
            let keyframe = Keyframe::of(&world.snapshot());
            self.store_keyframe(core, &keyframe, writer.file_position());
        }
    }

    /// Corrects the `noted` tick if a power cut has taken its turn, since another will have that tick.
    pub(crate) fn restore_answered(&mut self, core: &Core, noted: Tick) {
        self.saves.answered = noted.min(self.journal.writer.file_position().tick());
        if self.saves.answered < noted {
            core.out.note(&Note::Answered(self.saves.answered));
            core.out.store(Store::Sync);
        }
    }

    fn store_keyframe(&mut self, core: &Core, keyframe: &Keyframe, taken: FilePosition) {
        let record = self
            .journal
            .state(|writer| writer.keyframe_taken_at(keyframe, taken));
        match record {
            Some(record) => {
                self.saves.unanswered.get_or_insert(keyframe.tick);
                core.out.store(Store::Keyframe(record));
            }
            // It is too large. It would stay due, and be packed in vain again and again.
            None => self.saves.spacing = Spacing::Never,
        }
    }
}
