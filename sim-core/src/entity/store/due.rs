//! Remembers when each component of a page is due, so that finding those that are reads no others.

use super::{Bits, PAGE, PageEntry, PartMut, ones};
use crate::{Entity, State, Tick};

/// A component that needs no attention until some tick. See
/// [`Commands::for_each_due`](crate::Commands::for_each_due).
pub trait Timed {
    /// The first tick at which the component is due. It must follow from the component alone, and
    /// not from the entities that it names.
    fn due(&self) -> Tick;
}

/// A cache, which is made on first use.
#[derive(Default)]
pub(super) struct DueTicks(Option<Box<Known>>);

struct Known {
    /// The slots whose `ticks` may be wrong.
    stale: Bits,
    earliest: u32,
    /// An empty slot may keep the tick of its last component.
    ticks: [u32; PAGE],
}

/// A snapshot's copy of a page starts without one.
impl Clone for DueTicks {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl DueTicks {
    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |_| size_of::<Known>())
    }

    #[inline(always)]
    pub fn forget(&mut self, slots: Bits) {
        if let Some(known) = &mut self.0 {
            known.stale = std::array::from_fn(|word| known.stale[word] | slots[word]);
        }
    }

    #[inline(always)]
    pub fn forget_slot(&mut self, slot: usize) {
        if let Some(known) = &mut self.0 {
            known.stale[slot / 64] |= 1 << (slot % 64);
        }
    }
}

impl<T: Timed> PageEntry<T> {
    /// The slots that are due, and perhaps some empty ones.
    fn due_slots(&mut self, now: Tick) -> Bits {
        let Some(page) = &self.page else {
            return Bits::default();
        };
        let known = self.due.0.get_or_insert_with(|| {
            Box::new(Known {
                stale: [u64::MAX; _],
                earliest: 0,
                ticks: [0; PAGE],
            })
        });
        for slot in ones(std::mem::take(&mut known.stale)) {
            let held = page.slots[slot].as_ref();
            known.ticks[slot] = held.map_or(u32::MAX, |(_, value)| value.due().0);
            known.earliest = known.earliest.min(known.ticks[slot]);
        }
        let mut due = Bits::default();
        if known.earliest <= now.0 {
            for (word, ticks) in due.iter_mut().zip(known.ticks.as_chunks::<64>().0) {
                *word = bits_of(ticks.map(|tick| u8::from(tick <= now.0)));
            }
            // While some are due they are likely to be again, so the earliest is not worth finding.
            if due == Bits::default() {
                known.earliest = known.ticks.into_iter().fold(u32::MAX, u32::min);
            }
        }
        due
    }
}

/// Packs bytes that are 0 or 1, eight at a time.
#[inline(always)]
fn bits_of(flags: [u8; 64]) -> u64 {
    let eights = flags.as_chunks::<8>().0.iter().rev();
    let packed = eights.map(|&it| u64::from_le_bytes(it).wrapping_mul(0x0102_0408_1020_4080) >> 56);
    packed.fold(0, |bits, eight| bits << 8 | eight)
}

impl<T: State + Timed> PartMut<'_, T> {
    /// Like [`each`](Self::each), for the components that are due.
    pub fn each_due(&mut self, now: Tick, mut work: impl FnMut(Entity, &mut T)) {
        for entry in self.0.iter_mut() {
            let due = entry.due_slots(now);
            entry.lend(due, &mut work);
        }
    }
}
