//! The final ids that a flush gives for provisional ones.

use super::{Buffer, Op};
use crate::Entity;
use crate::entity::Allocator;

/// The final ids, by buffer and then by provisional index. A refused spawn has [`Entity::NONE`].
#[derive(Default)]
pub(super) struct FinalIds(Vec<Vec<Entity>>);

impl FinalIds {
    /// Takes ids for the spawns from the cursor up to a `Fork`, a `Join` or the end.
    pub fn assign(&mut self, buffer: &mut Buffer, allocator: &mut Allocator, limit: u32) {
        let number = buffer.number as usize;
        self.0.resize_with(self.0.len().max(number + 1), Vec::new);
        let ids = &mut self.0[number];
        for op in &buffer.ops[buffer.cursor..] {
            match op {
                Op::Fork(_) | Op::Join => break,
                Op::Spawn { entity, .. } if entity.is_provisional() => {
                    ids.push(allocator.reserve(limit).unwrap_or(Entity::NONE));
                }
                _ => {}
            }
            buffer.cursor += 1;
        }
    }

    #[inline]
    pub fn of(&self, buffer: u32) -> &[Entity] {
        self.0.get(buffer as usize).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub fn resolve(&self, entity: Entity) -> Entity {
        if !entity.is_provisional() {
            return entity;
        }
        let ids = self.of(entity.generation.get() - Entity::PROVISIONAL);
        *ids.get(entity.index as usize).unwrap_or(&Entity::NONE)
    }

    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(Vec::clear);
    }
}
