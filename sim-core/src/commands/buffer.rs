//! One producer's commands, in typed lists that keep their memory from tick to tick.

use std::num::NonZeroU32;

use super::Motion;
use super::parallel::LANES;
use crate::entity::{Pending, Values};
use crate::game::Rules;
use crate::space::bytes_of;
use crate::{Entity, State, Vec2};

/// `table` indexes the game's tables, and `value` the buffer's pending values for that table.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    /// The next `components` ops belong to it. Its other components are among the `spawned` values.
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
    March(Entity, Vec2),
    Motion(Entity, Motion),
    Unregistered(&'static str),
    /// So many lanes come next, each up to its next `Join`.
    Fork(u32),
    Join,
}

pub(crate) struct Buffer {
    /// Unique in the world. A lane's follows its parent's.
    pub number: u32,
    pub ops: Vec<Op>,
    /// By table.
    pub pending: Vec<Box<dyn Pending>>,
    /// The tables that may have pending values.
    pub carrying: Vec<u16>,
    /// How many provisional ids it has given since the last flush.
    pub promised: u32,
    pub lanes: Vec<Self>,
    /// Where the flush goes on in a lane.
    pub cursor: usize,
}

impl Buffer {
    /// The buffer of one producer among the world's.
    pub fn new(rules: &Rules, producer: usize) -> Self {
        Self::numbered(rules, producer * (LANES + 1))
    }

    fn numbered(rules: &Rules, number: usize) -> Self {
        let pending = rules
            .tables
            .iter()
            .map(|table| (table.new_pending)())
            .collect();
        Self {
            number: number as u32,
            ops: Vec::new(),
            pending,
            carrying: Vec::new(),
            promised: 0,
            lanes: Vec::new(),
            cursor: 0,
        }
    }

    /// So many lanes, whose commands take this place among its own. A lane has none.
    pub fn fork(&mut self, rules: &Rules, count: usize) -> Option<&mut [Self]> {
        (self.number as usize)
            .is_multiple_of(LANES + 1)
            .then_some(())?;
        while self.lanes.len() < count {
            self.lanes.push(Self::numbered(
                rules,
                self.number as usize + 1 + self.lanes.len(),
            ));
        }
        self.ops
            .extend((count > 0).then_some(Op::Fork(count as u32)));
        Some(&mut self.lanes[..count])
    }

    /// Calls `each` with the lanes and with itself, in the order of the flush. It must move the cursor
    /// on to the next `Fork` or `Join`, or to the end.
    pub fn walk(&mut self, each: &mut impl FnMut(&mut Self)) {
        while let Some(&op) = self.ops.get(self.cursor) {
            match op {
                Op::Fork(count) => {
                    self.cursor += 1;
                    self.lanes[..count as usize]
                        .iter_mut()
                        .for_each(|lane| lane.walk(each));
                }
                Op::Join => return self.cursor += 1,
                _ => each(self),
            }
        }
    }

    /// Calls `each` with it and with its lanes that are in use.
    pub fn each(&mut self, each: &mut impl FnMut(&mut Self)) {
        if !self.ops.is_empty() {
            self.lanes.iter_mut().for_each(|lane| lane.each(each));
            each(self);
        }
    }

    /// An id that names this buffer and a place in it.
    #[inline]
    pub fn provisional(&mut self) -> Entity {
        self.promised += 1;
        let generation =
            NonZeroU32::new(Entity::PROVISIONAL | self.number).unwrap_or(NonZeroU32::MAX);
        Entity {
            index: self.promised - 1,
            generation,
        }
    }

    /// A table's values, to add one.
    #[inline(always)]
    pub fn values<T: State>(&mut self, table: u16) -> &mut Values<T> {
        let values = self.pending[usize::from(table)].of();
        if values.is_empty() && !self.carrying.contains(&table) {
            self.carrying.push(table);
        }
        values
    }

    #[inline]
    pub fn keep<T: State>(&mut self, table: u16, value: T) -> u32 {
        let values = &mut self.values(table).ordered;
        values.push(Some(value));
        values.len() as u32 - 1
    }

    #[cold]
    pub fn unregistered<T>(&mut self) {
        self.ops.push(Op::Unregistered(std::any::type_name::<T>()));
    }

    /// The memory that it keeps, with its lanes.
    pub fn bytes(&self) -> u64 {
        let values: u64 = self.pending.iter().map(|values| values.bytes()).sum();
        let lanes: u64 = self.lanes.iter().map(Self::bytes).sum();
        bytes_of(&self.ops) + values + lanes
    }

    pub fn clear(&mut self) {
        self.ops.clear();
        self.promised = 0;
        self.cursor = 0;
        for table in self.carrying.drain(..) {
            self.pending[usize::from(table)].clear();
        }
    }
}
