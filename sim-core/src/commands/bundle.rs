//! Tuples of components.

use super::Commands;
use crate::{Entity, State};

/// A tuple of up to eight components. A single one is written `(component,)`.
pub trait Bundle: sealed::Bundle {}

pub(super) mod sealed {
    use super::{Commands, Entity};

    pub trait Bundle {
        const LEN: u8;
        fn add(self, commands: &mut Commands<'_>, entity: Entity);
        fn remove(commands: &mut Commands<'_>, entity: Entity);
    }
}

macro_rules! bundle {
    ($length:literal: $($type:ident $index:tt),*) => {
        impl<$($type: State),*> Bundle for ($($type,)*) {}

        impl<$($type: State),*> sealed::Bundle for ($($type,)*) {
            const LEN: u8 = $length;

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

bundle!(0:);
bundle!(1: A 0);
bundle!(2: A 0, B 1);
bundle!(3: A 0, B 1, C 2);
bundle!(4: A 0, B 1, C 2, D 3);
bundle!(5: A 0, B 1, C 2, D 3, E 4);
bundle!(6: A 0, B 1, C 2, D 3, E 4, F 5);
bundle!(7: A 0, B 1, C 2, D 3, E 4, F 5, G 6);
bundle!(8: A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
