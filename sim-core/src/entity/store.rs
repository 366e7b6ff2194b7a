//! The components of one type, in pages that snapshots share until they change.

mod due;
mod membership;

use std::num::NonZeroU32;
use std::ops::Range;

// It has no weak count, so a page that nobody shares is opened without an atomic write.
use triomphe::Arc;

use due::DueTicks;
pub use due::Timed;

use crate::runtime::Workers;
use crate::space::bytes_of;
use crate::state::{DecodeError, Reader, Visitor, hash_of};
use crate::{Entity, State};

const PAGE: usize = 256;
/// About so many changed pages are worth handing to another thread.
const PAGES_A_TASK: usize = 32;

type Bits = [u64; PAGE / 64];
pub(super) type MayExist<'a> = &'a dyn Fn(Entity) -> bool;

#[derive(Clone)]
struct Page<T> {
    slots: [Option<(NonZeroU32, T)>; PAGE],
    present: Bits,
}

/// A page, and what its changes do to the hash.
#[derive(Clone)]
struct PageEntry<T> {
    first: u32,
    page: Option<Arc<Page<T>>>,
    /// The slots that were lent out mutably, and count in the hash again when the tick ends.
    unhashed: Bits,
    /// What has yet to be taken off the store's hash for them.
    stale: u64,
    /// Whether it is in the store's `touched` list.
    touched: bool,
    due: DueTicks,
}

/// The components of one type, by entity.
// Neither `Default` nor `Clone`: with a second store, a game could swap components in and out past the flush.
pub struct Store<T> {
    pages: Vec<PageEntry<T>>,
    /// The pages that may have unhashed slots.
    touched: Vec<u32>,
    hash: u64,
    len: usize,
}

impl<T: Clone> Store<T> {
    pub(crate) fn new() -> Self {
        Self {
            pages: Vec::new(),
            touched: Vec::new(),
            hash: 0,
            len: 0,
        }
    }

    /// A copy that shares its pages.
    pub(crate) fn share(&self) -> Self {
        Self {
            pages: self.pages.clone(),
            touched: self.touched.clone(),
            ..*self
        }
    }

    /// The memory of its pages, without what the components point to.
    pub(crate) fn bytes(&self) -> u64 {
        let pages = self.pages.iter().filter(|entry| entry.page.is_some());
        let own = |entry: &PageEntry<T>| size_of::<Page<T>>() + entry.due.bytes();
        bytes_of(&self.pages) + pages.map(own).sum::<usize>() as u64
    }
}

fn ones(bits: Bits) -> impl Iterator<Item = usize> {
    bits.into_iter().enumerate().flat_map(|(word, mut rest)| {
        std::iter::from_fn(move || {
            let bit = (rest != 0).then(|| rest.trailing_zeros())?;
            rest &= rest - 1;
            Some(word * 64 + bit as usize)
        })
    })
}

#[inline(always)]
fn page_and_slot(entity: Entity) -> (usize, usize) {
    (entity.index as usize / PAGE, entity.index as usize % PAGE)
}

#[inline(always)]
fn slot_hash<T: State>(index: u32, (generation, value): &(NonZeroU32, T)) -> u64 {
    hash_of(Entity::new(index, *generation).id(), value)
}

impl<T: State> PageEntry<T> {
    fn iter(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.page.iter().flat_map(move |page| {
            ones(page.present).filter_map(move |slot| {
                let (generation, value) = page.slots[slot].as_ref()?;
                Some((Entity::new(self.first + slot as u32, *generation), value))
            })
        })
    }

    /// Has `work` change the components in some slots.
    #[inline(always)]
    fn lend(&mut self, lent: Bits, mut work: impl FnMut(Entity, &mut T)) {
        let Some(page) = self.page.as_mut().filter(|_| lent != Bits::default()) else {
            return;
        };
        self.due.forget(lent);
        let slots = &mut Arc::make_mut(page).slots;
        for slot in ones(lent) {
            let index = self.first + slot as u32;
            let Some(held) = &mut slots[slot] else {
                continue;
            };
            let word = &mut self.unhashed[slot / 64];
            let bit = 1 << (slot % 64);
            if *word & bit == 0 {
                self.stale = self.stale.wrapping_add(slot_hash(index, held));
            }
            *word |= bit;
            work(Entity::new(index, held.0), &mut held.1);
        }
    }

    /// Counts the slots that were lent out in the hash again.
    fn hash_lent(&mut self) {
        for slot in ones(std::mem::take(&mut self.unhashed)) {
            if let Some(page) = &self.page
                && let Some(held) = &page.slots[slot]
            {
                let hash = slot_hash(self.first + slot as u32, held);
                self.stale = self.stale.wrapping_sub(hash);
            }
        }
    }

    fn is_used(&self) -> bool {
        let page = self.page.as_ref();
        page.is_some_and(|page| page.present != Bits::default())
    }
}

/// Some pages of a store, for one thread to change.
pub(crate) struct PartMut<'a, T>(&'a mut [PageEntry<T>]);

impl<T: State> PartMut<'_, T> {
    /// Only the components that pass the test are hashed again, and only their pages are unshared. It
    /// reads only the pages whose numbers `has_turn`.
    pub fn each(
        &mut self,
        has_turn: impl Fn(u32) -> bool,
        test: impl Fn(Entity, &T) -> bool,
        mut work: impl FnMut(Entity, &mut T),
    ) {
        for entry in self.0.iter_mut() {
            let first = entry.first;
            let mut passed = Bits::default();
            let page = entry.page.as_ref();
            let Some(page) = page.filter(|_| has_turn(first / PAGE as u32)) else {
                continue;
            };
            for (word, passed) in passed.iter_mut().enumerate() {
                let mut rest = page.present[word];
                while rest != 0 {
                    let slot = word * 64 + rest.trailing_zeros() as usize;
                    if let Some((generation, value)) = &page.slots[slot % PAGE] {
                        let entity = Entity::new(first + slot as u32, *generation);
                        *passed |= u64::from(test(entity, value)) << (slot % 64);
                    }
                    rest &= rest - 1;
                }
            }
            entry.lend(passed, &mut work);
        }
    }
}

impl<T: State> Store<T> {
    /// An entity's component.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        let (held, value) = self.at(entity.index)?;
        (held == entity).then_some(value)
    }

    /// An entity's component, to change it.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        self.get(entity)?;
        let (number, slot) = page_and_slot(entity);
        let entry = &mut self.pages[number];
        if !std::mem::replace(&mut entry.touched, true) {
            self.touched.push(number as u32);
        }
        let held = Arc::make_mut(entry.page.as_mut()?).slots[slot].as_mut()?;
        let word = &mut entry.unhashed[slot / 64];
        let bit = 1 << (slot % 64);
        if *word & bit == 0 {
            entry.stale = entry.stale.wrapping_add(slot_hash(entity.index, held));
        }
        *word |= bit;
        entry.due.forget_slot(slot);
        Some(&mut held.1)
    }

    /// Whether an entity has this component.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.get(entity).is_some()
    }

    /// All components, in the order of their entities.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.pages.iter().flat_map(PageEntry::iter)
    }

    /// Calls `work` with each component, in the order of their entities, on this thread.
    #[inline]
    pub fn each_mut(&mut self, mut work: impl FnMut(Entity, &mut T)) {
        for mut part in self.parts_mut(1) {
            part.each(|_| true, |_, _| true, &mut work);
        }
    }

    /// How many entities have this component.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no entity has this component.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The end of the last page that holds a component. It follows from the contents alone.
    pub(crate) fn bound(&self) -> usize {
        let last = self.pages.iter().rposition(PageEntry::is_used);
        last.map_or(0, |last| (last + 1) * PAGE)
    }

    /// The components in some whole pages.
    pub(crate) fn range(&self, indices: Range<usize>) -> impl Iterator<Item = (Entity, &T)> {
        let pages = self.pages.iter().take(indices.end / PAGE);
        pages.skip(indices.start / PAGE).flat_map(PageEntry::iter)
    }

    /// Cuts it into at most so many parts, to change. Each has equally many pages that are in use,
    /// however those are scattered.
    pub(crate) fn parts_mut(&mut self, most: usize) -> impl Iterator<Item = PartMut<'_, T>> {
        let mut used = 0_usize;
        for (number, entry) in (0..).zip(&mut self.pages) {
            if entry.is_used() {
                used += 1;
                if !std::mem::replace(&mut entry.touched, true) {
                    self.touched.push(number);
                }
            }
        }
        let share = used.div_ceil(most);
        let mut rest = &mut self.pages[..];
        std::iter::from_fn(move || {
            let in_use = rest.iter().enumerate().filter(|(_, it)| it.is_used());
            let (last, _) = in_use.take(share).last()?;
            rest.split_off_mut(..=last).map(PartMut)
        })
    }

    /// Whatever is stored at an index, of any generation.
    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<(Entity, &T)> {
        let page = self.pages.get(index as usize / PAGE)?.page.as_ref()?;
        let (generation, value) = page.slots[index as usize % PAGE].as_ref()?;
        Some((Entity::new(index, *generation), value))
    }

    /// Rewrites the entities in every component that may have changed in this tick.
    pub(crate) fn rewrite_touched(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        for &number in &self.touched {
            let entry = &mut self.pages[number as usize];
            if let Some(page) = &mut entry.page
                && entry.unhashed != Bits::default()
            {
                let slots = &mut Arc::make_mut(page).slots;
                for slot in ones(entry.unhashed) {
                    if let Some((_, value)) = &mut slots[slot] {
                        value.rewrite(map);
                    }
                }
            }
        }
    }

    /// Does most of the work of [`rehash`](Self::rehash) on several threads, if that pays.
    pub(crate) fn hash_ahead(&mut self, workers: Workers) {
        if workers.is_parallel() && self.touched.len() > PAGES_A_TASK {
            let length = PAGES_A_TASK * self.pages.len() / self.touched.len();
            workers.chunks(&mut self.pages, length, |pages| {
                pages.iter_mut().for_each(PageEntry::hash_lent);
            });
        }
    }

    /// Hashes what changed, and returns the hash of all.
    pub(crate) fn rehash(&mut self) -> u64 {
        for number in self.touched.drain(..) {
            let entry = &mut self.pages[number as usize];
            entry.touched = false;
            entry.hash_lent();
            self.hash = self.hash.wrapping_sub(std::mem::take(&mut entry.stale));
        }
        self.hash
    }

    pub(crate) fn visit<V: Visitor>(&self, visitor: &mut V) {
        visitor.list(self.len as u32);
        for (entity, value) in self.iter() {
            visitor.record();
            visitor.field("entity");
            entity.visit(visitor);
            visitor.field("value");
            value.visit(visitor);
            visitor.end();
        }
        visitor.end();
    }

    /// Reads what `visit` wrote. `may_exist` guards the memory that an entity's index takes.
    pub(crate) fn read(
        reader: &mut Reader<'_>,
        may_exist: MayExist<'_>,
    ) -> Result<Self, DecodeError> {
        let mut store = Self::new();
        reader.list(|reader| {
            let (entity, value) = <(Entity, T)>::read(reader)?;
            let fits = may_exist(entity) && store.insert(entity, value);
            reader.require(fits, "a dead or repeated entity")
        })?;
        Ok(store)
    }
}
