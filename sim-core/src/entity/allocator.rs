//! Hands out entity ids.

use super::FreeList;
use crate::state::hash_of;
use crate::{Entity, State};

/// The ids that are in use and those that are free. It is state, since it decides future ids.
#[derive(Clone, Debug, Default, State)]
pub(crate) struct Allocator {
    /// The lowest index that was never used.
    pub next: u32,
    /// Ids that are alive or promised to a pending spawn.
    pub taken: u32,
    /// The indices of the dead, each with its next generation.
    pub free: FreeList<Entity>,
}

impl Allocator {
    /// A new id, unless `limit` are taken.
    #[inline(always)]
    pub fn reserve(&mut self, limit: u32) -> Option<Entity> {
        if self.taken >= limit {
            return None;
        }
        self.taken += 1;
        self.free.pop().or_else(|| {
            self.next += 1;
            Some(Entity::first(self.next - 1))
        })
    }

    #[inline]
    pub fn release(&mut self, entities: &[Entity]) {
        self.taken -= entities.len() as u32;
        // An index that has used up its generations is retired, so no id is ever given twice.
        let heirs = entities.iter().map(|&entity| Entity {
            generation: entity.generation.saturating_add(1),
            ..entity
        });
        self.free
            .extend(heirs.filter(|heir| !heir.is_provisional()));
    }

    /// The indices that are free, in order and each once.
    pub fn free_indices(&self) -> Vec<u32> {
        let mut indices: Vec<u32> = self.free.items().iter().map(|free| free.index).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    pub fn hash(&self) -> u64 {
        let Self { next, taken, free } = self;
        hash_of(0, &(*next, *taken, free.hash()))
    }
}
