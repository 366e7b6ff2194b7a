//! Keeps the game's events beyond their tick, since a world has only those of its last step.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};

use phalanx_sim::reflect::{SmolStr, Value};
use phalanx_sim::{State, Tick, World};

/// The events that have been asked for, by type or by name.
#[derive(Default)]
pub(super) struct GameEvents {
    typed: BTreeMap<TypeId, Box<dyn Queue>>,
    pub(super) names: BTreeSet<SmolStr>,
    pub(super) named: Vec<(Tick, SmolStr, Value)>,
}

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
        self.typed
            .values_mut()
            .for_each(|queue| queue.collect(world));
        for name in &self.names {
            let events = world.events_named(name);
            self.named
                .extend(events.map(|event| (world.tick(), name.clone(), event)));
        }
    }

    /// The queue of `T`, which is made if there is none.
    pub(super) fn of<T: State>(&mut self) -> &mut Vec<(Tick, T)> {
        let new = || Box::new(Vec::<(Tick, T)>::new()) as Box<dyn Queue>;
        let queue: &mut dyn Any = &mut **self.typed.entry(TypeId::of::<T>()).or_insert_with(new);
        queue.downcast_mut().expect("it was found by its type")
    }
}
