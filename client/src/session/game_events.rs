//! Keeps the game's events beyond their tick, since a world has only those of its last step.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;

use phalanx_sim::{State, Tick, World};

/// A queue for each type that has been asked for.
#[derive(Default)]
pub(super) struct GameEvents(BTreeMap<TypeId, Box<dyn Queue>>);

trait Queue: Any + Send {
    fn collect(&mut self, world: &World);
}

impl<T: State> Queue for Vec<(Tick, T)> {
    fn collect(&mut self, world: &World) {
        let events = world.view().events::<T>().iter();
        self.extend(events.map(|event| (world.tick(), event.clone())));
    }
}

impl GameEvents {
    /// Adds the events of the step that `world` has just taken.
    pub(super) fn collect(&mut self, world: &World) {
        self.0.values_mut().for_each(|queue| queue.collect(world));
    }

    /// The queue of `T`, which is made if there is none.
    pub(super) fn of<T: State>(&mut self) -> &mut Vec<(Tick, T)> {
        let new = || Box::new(Vec::<(Tick, T)>::new()) as Box<dyn Queue>;
        let queue: &mut dyn Any = &mut **self.0.entry(TypeId::of::<T>()).or_insert_with(new);
        queue.downcast_mut().expect("it was found by its type")
    }
}
