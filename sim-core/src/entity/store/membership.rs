//! Puts components into a store and takes them out. The hash follows at once.
//!
//! Ids are mostly handed out in runs, so the forms for many open a page once for each run.

use triomphe::Arc;

use super::{Bits, DueTicks, PAGE, Page, PageEntry, Store, page_and_slot, slot_hash};
use crate::{Entity, State};

impl<T: State> Page<T> {
    #[cold]
    fn blank() -> Arc<Self> {
        Arc::new(Self {
            slots: std::array::from_fn(|_| None),
            present: Bits::default(),
        })
    }

    #[inline(always)]
    fn holds(&self, entity: Entity) -> bool {
        matches!(self.slots[page_and_slot(entity).1], Some((generation, _)) if generation == entity.generation)
    }

    /// Stores a component and returns its hash, unless the slot is in use.
    #[inline(always)]
    fn put(&mut self, entity: Entity, value: T) -> Option<u64> {
        let slot = page_and_slot(entity).1;
        let held = (entity.generation, value);
        if self.slots[slot].is_some() {
            return None;
        }
        let hash = slot_hash(entity.index, &held);
        self.slots[slot] = Some(held);
        self.present[slot / 64] |= 1 << (slot % 64);
        Some(hash)
    }

    /// Removes a component, and returns it with what it still counts for in the store's hash.
    #[inline(always)]
    fn take(&mut self, entity: Entity, unhashed: &mut Bits) -> Option<(T, u64)> {
        let slot = page_and_slot(entity).1;
        let held = self.slots[slot].take_if(|held| held.0 == entity.generation)?;
        let word = slot / 64;
        let bit = 1 << (slot % 64);
        self.present[word] &= !bit;
        if unhashed[word] & bit != 0 {
            unhashed[word] &= !bit;
            return Some((held.1, 0));
        }
        let hash = slot_hash(entity.index, &held);
        Some((held.1, hash))
    }
}

impl<T: State> Store<T> {
    #[cold]
    fn grow(&mut self, pages: usize) {
        let more = (self.pages.len()..pages).map(|number| PageEntry {
            first: (number * PAGE) as u32,
            page: None,
            unhashed: Bits::default(),
            stale: 0,
            touched: false,
            due: DueTicks::default(),
        });
        self.pages.extend(more);
    }

    #[inline(always)]
    fn page_to_fill(&mut self, number: usize) -> &mut Page<T> {
        if number >= self.pages.len() {
            self.grow(number + 1);
        }
        let entry = &mut self.pages[number];
        entry.due.forget([u64::MAX; _]);
        Arc::make_mut(entry.page.get_or_insert_with(Page::blank))
    }

    /// The page that holds an entity, with its unhashed slots. No other page is copied from a
    /// snapshot.
    #[inline(always)]
    fn page_holding(&mut self, entity: Entity) -> Option<(&mut Page<T>, &mut Bits)> {
        let entry = self.pages.get_mut(page_and_slot(entity).0)?;
        let page = entry.page.as_mut().filter(|page| page.holds(entity))?;
        Some((Arc::make_mut(page), &mut entry.unhashed))
    }

    /// Stores a component. Returns false, and changes nothing, if the index is in use.
    #[inline(always)]
    pub(crate) fn insert(&mut self, entity: Entity, value: T) -> bool {
        let page = self.page_to_fill(page_and_slot(entity).0);
        let Some(hash) = page.put(entity, value) else {
            return false;
        };
        self.hash = self.hash.wrapping_add(hash);
        self.len += 1;
        true
    }

    /// Stores many components. `refused` gets the entities whose index is in use.
    #[inline]
    pub(crate) fn insert_all(
        &mut self,
        mut items: impl Iterator<Item = (Entity, T)>,
        mut refused: impl FnMut(Entity),
    ) {
        let mut sum = self.hash;
        let mut len = self.len;
        let mut next = items.next();
        while let Some((mut entity, mut value)) = next {
            let number = page_and_slot(entity).0;
            let page = self.page_to_fill(number);
            next = loop {
                match page.put(entity, value) {
                    Some(hash) => {
                        sum = sum.wrapping_add(hash);
                        len += 1;
                    }
                    None => refused(entity),
                }
                match items.next() {
                    Some(item) if page_and_slot(item.0).0 == number => (entity, value) = item,
                    other => break other,
                }
            };
        }
        self.hash = sum;
        self.len = len;
    }

    #[inline]
    pub(crate) fn remove(&mut self, entity: Entity) -> Option<T> {
        let (page, unhashed) = self.page_holding(entity)?;
        let (value, hash) = page.take(entity, unhashed)?;
        self.hash = self.hash.wrapping_sub(hash);
        self.len -= 1;
        Some(value)
    }

    /// Removes many components. `removed` gets each entity, with its component if it had one.
    #[inline]
    pub(crate) fn remove_all(
        &mut self,
        mut entities: impl Iterator<Item = Entity>,
        mut removed: impl FnMut(Entity, Option<T>),
    ) {
        let mut sum = self.hash;
        let mut len = self.len;
        let mut next = entities.next();
        while let Some(mut entity) = next {
            let number = page_and_slot(entity).0;
            let Some((page, unhashed)) = self.page_holding(entity) else {
                removed(entity, None);
                next = entities.next();
                continue;
            };
            next = loop {
                let value = page.take(entity, unhashed).map(|(value, hash)| {
                    sum = sum.wrapping_sub(hash);
                    len -= 1;
                    value
                });
                removed(entity, value);
                match entities.next() {
                    Some(other) if page_and_slot(other).0 == number => entity = other,
                    other => break other,
                }
            };
        }
        self.hash = sum;
        self.len = len;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::state::hash_of;

    /// Two generations of a few indices on each of three pages.
    fn entity() -> impl Strategy<Value = Entity> {
        (0..2_u64, 0..8_u64)
            .prop_map(|(age, step)| Entity::from_id(age << 32 | (step * 90)).unwrap())
    }

    proptest! {
        #[test]
        fn a_store_and_its_hash_agree_with_a_plain_map_and_spare_what_they_share(
            steps in prop::collection::vec((0..7_u8, prop::collection::vec((entity(), any::<u32>()), 0..6)), 0..60),
        ) {
            let mut store = Store::new();
            let mut plain = BTreeMap::<u32, (Entity, u32)>::new();
            let contents = |store: &Store<u32>| store.iter().map(|(entity, &value)| (entity, value)).collect::<Vec<_>>();
            let mut shared = (store.share(), Vec::new());
            for (step, items) in steps {
                let mut failed = Vec::new();
                let mut expected = Vec::new();
                let all = items.iter().copied();
                let entities = items.iter().map(|item| item.0);
                match step {
                    0 => store.insert_all(all.clone(), |entity| failed.push(entity)),
                    1 => failed.extend(all.clone().filter(|&(entity, value)| !store.insert(entity, value)).map(|item| item.0)),
                    2 => store.remove_all(entities, |entity, had| failed.extend(had.is_none().then_some(entity))),
                    3 => failed.extend(entities.filter(|&entity| store.remove(entity).is_none())),
                    4 => failed.extend(all.clone().filter(|&(entity, new)| store.get_mut(entity).map(|value| *value = new).is_none()).map(|item| item.0)),
                    5 => _ = store.rehash(),
                    _ => shared = (store.share(), contents(&store)),
                }
                for (entity, value) in all.filter(|_| step < 5) {
                    match (step, plain.get(&entity.index).map(|held| held.0 == entity)) {
                        (0 | 1, None) | (4, Some(true)) => _ = plain.insert(entity.index, (entity, value)),
                        (2 | 3, Some(true)) => _ = plain.remove(&entity.index),
                        _ => expected.push(entity),
                    }
                }
                prop_assert_eq!(failed, expected);
                prop_assert_eq!(contents(&store), plain.values().copied().collect::<Vec<_>>());
                prop_assert_eq!(&contents(&shared.0), &shared.1);
            }
            let sum = plain.values().fold(0_u64, |sum, (entity, value)| sum.wrapping_add(hash_of(entity.id(), value)));
            prop_assert_eq!((store.rehash(), store.len()), (sum, plain.len()));
        }
    }
}
