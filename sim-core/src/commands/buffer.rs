//! One producer's commands, in typed lists that keep their memory from tick to tick.

use std::num::NonZeroU32;

use super::parallel::CHUNKS;
use super::{Alteration, GivenOrder, Motion, Tiles};
use crate::entity::{Pending, Values};
use crate::game::{Registry, TableId};
use crate::setup::TerrainId;
use crate::space::bytes_of;
use crate::{Entity, State, Station, Vec2};

/// One queued command. `value` indexes the buffer's pending values for its `table`.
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
        table: TableId,
        value: u32,
    },
    Remove {
        entity: Entity,
        table: TableId,
    },
    /// Removes a collider, if there is one.
    ClearCollider(Entity),
    Emit {
        table: TableId,
        value: u32,
    },
    March(Entity, Vec2),
    /// With an index into the buffer's stations.
    KeepStation(Entity, u32),
    PressOn(Entity, Vec2),
    Motion(Entity, Motion),
    Alter(Entity, Alteration),
    Terrain(Tiles, TerrainId),
    /// With an index into the buffer's orders.
    Order(u32),
    Unregistered(&'static str),
    /// The commands of so many chunks come next, each up to its next `Join`.
    Fork(u32),
    Join,
}

const _: () = assert!(size_of::<Op>() <= 24, "a large order queues millions");

/// The commands of one system, or of one chunk of its `for_each`.
#[derive(Default)]
pub(crate) struct Buffer {
    /// The buffer's number, which is unique in the world. Its chunks have the numbers that follow.
    pub number: u32,
    pub ops: Vec<Op>,
    /// The values that its ops carry, by table.
    pub pending: Vec<Box<dyn Pending>>,
    pub stations: Vec<Station>,
    pub orders: Vec<GivenOrder>,
    /// The tables that may have pending values.
    pub carrying: Vec<TableId>,
    /// How many provisional ids it has given since the last flush.
    pub promised: u32,
    pub chunks: Vec<Self>,
    /// The index of the next op that the flush reads.
    pub cursor: usize,
}

impl Buffer {
    /// The buffer of one producer among the world's.
    pub fn new(registry: &Registry, producer: usize) -> Self {
        Self::numbered(registry, producer * (CHUNKS + 1))
    }

    fn numbered(registry: &Registry, number: usize) -> Self {
        let pending = registry.tables.iter().map(|table| (table.new_pending)());
        Self {
            number: number as u32,
            pending: pending.collect(),
            ..Self::default()
        }
    }

    /// The buffers of so many chunks, whose commands apply at this point among its own. A chunk
    /// can't fork again, and gets `None`.
    pub fn fork(&mut self, registry: &Registry, count: usize) -> Option<&mut [Self]> {
        let number = self.number as usize;
        if !number.is_multiple_of(CHUNKS + 1) {
            return None;
        }
        let missing = number + 1 + self.chunks.len()..=number + count;
        let new = missing.map(|number| Self::numbered(registry, number));
        self.chunks.extend(new);
        if count > 0 {
            self.ops.push(Op::Fork(count as u32));
        }
        Some(&mut self.chunks[..count])
    }

    /// Calls `each` with the chunks and with itself, in the order of the flush. It must move the cursor
    /// on to the next `Fork` or `Join`, or to the end.
    pub fn walk(&mut self, each: &mut impl FnMut(&mut Self)) {
        while let Some(&op) = self.ops.get(self.cursor) {
            match op {
                Op::Fork(count) => {
                    self.cursor += 1;
                    self.chunks[..count as usize]
                        .iter_mut()
                        .for_each(|chunk| chunk.walk(each));
                }
                Op::Join => return self.cursor += 1,
                _ => each(self),
            }
        }
    }

    /// Calls `each` with it and with its chunks that are in use.
    pub fn each(&mut self, each: &mut impl FnMut(&mut Self)) {
        if !self.ops.is_empty() {
            self.chunks.iter_mut().for_each(|chunk| chunk.each(each));
            each(self);
        }
    }

    /// An id that names this buffer and counts its spawns.
    #[inline]
    pub fn provisional(&mut self) -> Entity {
        self.promised += 1;
        let generation =
            NonZeroU32::new(Entity::PROVISIONAL | self.number).unwrap_or(NonZeroU32::MAX);
        Entity::new(self.promised - 1, generation)
    }

    /// A table's values, to add one.
    #[inline(always)]
    pub fn values<T: State>(&mut self, table: TableId) -> &mut Values<T> {
        let values = self.pending[table.index()].of();
        if values.is_empty() && !self.carrying.contains(&table) {
            self.carrying.push(table);
        }
        values
    }

    #[inline]
    pub fn keep<T: State>(&mut self, table: TableId, value: T) -> u32 {
        let values = &mut self.values(table).ordered;
        values.push(Some(value));
        values.len() as u32 - 1
    }

    #[cold]
    pub fn unregistered<T>(&mut self) {
        self.ops.push(Op::Unregistered(std::any::type_name::<T>()));
    }

    /// The memory that it keeps, with its chunks.
    pub fn bytes(&self) -> u64 {
        let values: u64 = self.pending.iter().map(|values| values.bytes()).sum();
        let chunks: u64 = self.chunks.iter().map(Self::bytes).sum();
        bytes_of(&self.ops) + bytes_of(&self.stations) + values + chunks
    }

    pub fn clear(&mut self) {
        self.ops.clear();
        self.stations.clear();
        self.orders.clear();
        self.promised = 0;
        self.cursor = 0;
        for table in self.carrying.drain(..) {
            self.pending[table.index()].clear();
        }
    }
}
