//! Finds a type's table at a cost that doesn't grow with the number of tables.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use crate::game::{COLLIDERS, Role, Rules};

#[derive(Clone, Copy)]
pub(crate) struct Listing {
    id: TypeId,
    role: Role,
    pub table: u16,
    /// Whether hooks or the engine see in which order its components come and go.
    pub is_ordered: bool,
}

#[derive(Default)]
pub(crate) struct Directory {
    /// By hash, with linear probing. They are a power of two, and most are empty.
    slots: Vec<Option<Listing>>,
    /// The tables of the game's own components.
    pub components: Vec<u16>,
    /// The tables that have hooks.
    pub watched: Vec<u16>,
}

impl Directory {
    pub fn new(rules: &Rules) -> Self {
        let mut directory = Self {
            slots: vec![None; (8 * rules.tables.len()).next_power_of_two()],
            ..Self::default()
        };
        for (table, known) in (0..).zip(&rules.tables) {
            let is_watched = rules.hooks.iter().any(|hook| hook.id == known.id);
            let is_own = known.role == Role::Component && table > COLLIDERS;
            directory.watched.extend(is_watched.then_some(table));
            directory.components.extend(is_own.then_some(table));

            let mask = directory.slots.len() - 1;
            let mut slot = hash(known.id);
            while directory.slots[slot & mask].is_some() {
                slot = slot.wrapping_add(1);
            }
            directory.slots[slot & mask] = Some(Listing {
                id: known.id,
                role: known.role,
                table,
                is_ordered: is_watched || !is_own,
            });
        }
        directory
    }

    #[inline(always)]
    pub fn find<T: 'static>(&self, role: Role) -> Option<&Listing> {
        let id = TypeId::of::<T>();
        let mask = self.slots.len() - 1;
        let mut slot = hash(id);
        loop {
            let listing = self.slots[slot & mask].as_ref()?;
            if listing.id == id && listing.role == role {
                return Some(listing);
            }
            slot = slot.wrapping_add(1);
        }
    }
}

/// A type's id is a hash already, so this folds to a constant. It differs between builds, but decides only a slot.
#[inline(always)]
fn hash(id: TypeId) -> usize {
    struct Bits(u64);

    impl Hasher for Bits {
        fn write(&mut self, bytes: &[u8]) {
            bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
        }

        #[inline(always)]
        fn write_u64(&mut self, bits: u64) {
            self.0 = self.0.rotate_left(8) ^ bits;
        }

        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut bits = Bits(0);
    id.hash(&mut bits);
    bits.finish() as usize
}
