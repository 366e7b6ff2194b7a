//! Tuples of components.

use super::Commands;
use crate::game::TableId;
use crate::{Entity, State};

/// A tuple of up to eight components. A single one is written `(component,)`.
pub trait Bundle: sealed::Bundle {}

pub(super) mod sealed {
    use super::{Commands, Entity};

    pub trait Bundle: Sized {
        fn spawn(self, commands: &mut Commands<'_>, entity: Entity);
        fn spawn_batch(commands: &mut Commands<'_>, batch: impl Iterator<Item = Self>);
        fn add(self, commands: &mut Commands<'_>, entity: Entity);
        fn remove(commands: &mut Commands<'_>, entity: Entity);
    }
}

/// A table's list of spawned values, out of the buffer for a batch so that it is looked up only once.
/// A component that needs an op has none.
struct Column<T>(Option<(TableId, Vec<(Entity, T)>)>);

impl<T: State> Column<T> {
    fn borrow(commands: &mut Commands<'_>) -> Self {
        Self(commands.unordered_table::<T>().map(|table| {
            let values = commands.buffer.pending[table.index()].of();
            (table, std::mem::take(&mut values.spawned))
        }))
    }

    #[inline(always)]
    fn push(&mut self, commands: &mut Commands<'_>, entity: Entity, component: T) {
        match &mut self.0 {
            Some((_, list)) => list.push((entity, component)),
            None => commands.add_one(entity, component),
        }
    }

    fn give_back(self, commands: &mut Commands<'_>) {
        let Some((table, mut list)) = self.0 else {
            return;
        };
        // It isn't empty if the tuple has this type twice.
        match &mut commands.buffer.values(table).spawned {
            spawned if spawned.is_empty() => *spawned = list,
            spawned => spawned.append(&mut list),
        }
    }
}

macro_rules! bundle {
    ($($type:ident $index:tt),*) => {
        impl<$($type: State),*> Bundle for ($($type,)*) {}

        impl<$($type: State),*> sealed::Bundle for ($($type,)*) {
            #[inline(always)]
            fn spawn(self, _commands: &mut Commands<'_>, _entity: Entity) {
                $(_commands.spawn_with(_entity, self.$index);)*
            }

            fn spawn_batch(commands: &mut Commands<'_>, batch: impl Iterator<Item = Self>) {
                let mut _columns = ($(Column::<$type>::borrow(commands),)*);
                for _bundle in batch {
                    let entity = commands.reserve();
                    commands.spawn_around(entity, |_commands| {
                        $(_columns.$index.push(_commands, entity, _bundle.$index);)*
                    });
                }
                $(_columns.$index.give_back(commands);)*
            }

            #[inline]
            fn add(self, _commands: &mut Commands<'_>, _entity: Entity) {
                $(_commands.add_one(_entity, self.$index);)*
            }

            fn remove(_commands: &mut Commands<'_>, _entity: Entity) {
                $(_commands.remove_one::<$type>(_entity);)*
            }
        }
    };
}

bundle!();
bundle!(A 0);
bundle!(A 0, B 1);
bundle!(A 0, B 1, C 2);
bundle!(A 0, B 1, C 2, D 3);
bundle!(A 0, B 1, C 2, D 3, E 4);
bundle!(A 0, B 1, C 2, D 3, E 4, F 5);
bundle!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
bundle!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
