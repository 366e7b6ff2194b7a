//! The values that commands carry until the flush.

use std::any::Any;

use crate::space::bytes_of;
use crate::{Entity, State};

/// One buffer's values for one table.
pub(crate) struct Values<T> {
    /// The values of commands, each of which holds an index into this list.
    pub ordered: Vec<Option<T>>,
    /// The components of spawns, if nothing can tell in which order they arrive. They need no
    /// command.
    pub spawned: Vec<(Entity, T)>,
}

impl<T> Values<T> {
    pub fn new() -> Self {
        Self {
            ordered: Vec::new(),
            spawned: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.spawned.is_empty() && self.ordered.is_empty()
    }
}

/// [`Values`] of any type.
pub(crate) trait Pending: Any + Send + Sync {
    /// Rewrites the entities inside the values.
    fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
    fn clear(&mut self);
    /// The memory that it keeps.
    fn bytes(&self) -> u64;
}

impl<T: State> Pending for Values<T> {
    fn rewrite(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.ordered.rewrite(map);
        self.spawned
            .iter_mut()
            .for_each(|(_, value)| value.rewrite(map));
    }

    fn clear(&mut self) {
        self.ordered.clear();
        self.spawned.clear();
    }

    fn bytes(&self) -> u64 {
        bytes_of(&self.ordered) + bytes_of(&self.spawned)
    }
}

impl dyn Pending {
    #[inline]
    pub fn of<T: State>(&mut self) -> &mut Values<T> {
        (self as &mut dyn Any)
            .downcast_mut()
            .expect("a table and its pending values share a type")
    }

    #[inline]
    pub fn take<T: State>(&mut self, index: u32) -> T {
        self.of().ordered[index as usize]
            .take()
            .expect("each pending value has one command")
    }
}
