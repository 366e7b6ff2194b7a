//! One producer's commands, in typed lists that keep their memory from tick to tick.

use std::num::NonZeroU32;

use super::Motion;
use crate::entity::Pending;
use crate::game::Rules;
use crate::{Entity, State};

/// `table` indexes the game's tables, and `value` the buffer's pending values for that table.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    /// The next `components` ops belong to it.
    Spawn {
        entity: Entity,
        components: u8,
    },
    Despawn(Entity),
    Add {
        entity: Entity,
        table: u16,
        value: u32,
    },
    Remove {
        entity: Entity,
        table: u16,
    },
    Emit {
        table: u16,
        value: u32,
    },
    Motion(Entity, Motion),
    Unregistered(&'static str),
}

pub(crate) struct Buffer {
    /// Its position among the world's buffers.
    pub number: u32,
    pub ops: Vec<Op>,
    /// By table.
    pub pending: Vec<Box<dyn Pending>>,
    /// How many provisional ids it has given since the last flush.
    pub promised: u32,
}

impl Buffer {
    pub fn new(rules: &Rules, number: usize) -> Self {
        let pending = rules
            .tables
            .iter()
            .map(|table| (table.new_pending)())
            .collect();
        Self {
            number: number as u32,
            ops: Vec::new(),
            pending,
            promised: 0,
        }
    }

    /// An id that names this buffer and a place in it.
    pub fn provisional(&mut self) -> Entity {
        self.promised += 1;
        let generation =
            NonZeroU32::new(Entity::PROVISIONAL | self.number).unwrap_or(NonZeroU32::MAX);
        Entity {
            index: self.promised - 1,
            generation,
        }
    }

    #[inline]
    pub fn keep<T: State>(&mut self, table: usize, value: T) -> u32 {
        let values = self.pending[table].values();
        values.push(Some(value));
        values.len() as u32 - 1
    }

    #[cold]
    pub fn unregistered<T>(&mut self) {
        self.ops.push(Op::Unregistered(std::any::type_name::<T>()));
    }

    pub fn clear(&mut self) {
        self.ops.clear();
        self.promised = 0;
        self.pending.iter_mut().for_each(|values| values.clear());
    }
}
