//! Finds a type's table at a cost that doesn't grow with the number of tables.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use crate::game::{COLLIDERS, Role, TableId, TableType};

/// The table that one Rust type leads to.
#[derive(Clone, Copy)]
pub(crate) struct TableEntry {
    id: TypeId,
    role: Role,
    pub table: TableId,
    /// Whether hooks or the engine see in which order its components come and go.
    pub is_ordered: bool,
}

/// What the tick needs to know of a game's tables, worked out when the game is built.
#[derive(Default)]
pub(crate) struct TableIndex {
    /// A hash table by type, with linear probing. Its length is a power of two, and most slots are
    /// empty.
    slots: Vec<Option<TableEntry>>,
    /// The tables of the game's own components.
    pub components: Vec<TableId>,
    /// The tables that have hooks.
    pub watched: Vec<TableId>,
}

impl TableIndex {
    pub fn new(tables: &[TableType]) -> Self {
        let mut index = Self {
            slots: vec![None; (8 * tables.len()).next_power_of_two()],
            ..Self::default()
        };
        for known in tables {
            let table = known.id;
            let is_watched = !known.hooks.is_empty();
            let is_own = known.role == Role::Component && table > COLLIDERS;
            index.watched.extend(is_watched.then_some(table));
            index.components.extend(is_own.then_some(table));
            if !known.is_found_by_type {
                continue;
            }
            let mask = index.slots.len() - 1;
            let mut slot = hash(known.value_type);
            while index.slots[slot & mask].is_some() {
                slot = slot.wrapping_add(1);
            }
            index.slots[slot & mask] = Some(TableEntry {
                id: known.value_type,
                role: known.role,
                table,
                is_ordered: is_watched || !is_own,
            });
        }
        index
    }

    #[inline(always)]
    pub fn find<T: 'static>(&self, role: Role) -> Option<&TableEntry> {
        let id = TypeId::of::<T>();
        let mask = self.slots.len() - 1;
        let mut slot = hash(id);
        loop {
            let entry = self.slots[slot & mask].as_ref()?;
            if entry.id == id && entry.role == role {
                return Some(entry);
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
