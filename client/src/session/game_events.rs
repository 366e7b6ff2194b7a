//! Keeps the game's events beyond their tick, since a world has only those of its last step.

use std::any::Any;

use phalanx_sim::{State, Tick, World};

/// A queue for each type that has been asked for.
#[derive(Default)]
pub(super) struct GameEvents(Vec<Box<dyn Queue>>);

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
        self.0.iter_mut().for_each(|queue| queue.collect(world));
    }

    /// The queue of `T`, which is made if there is none.
    pub(super) fn of<T: State>(&mut self) -> &mut Vec<(Tick, T)> {
        let mut queues = self.0.iter().map(|queue| &**queue as &dyn Any);
        let known = queues.position(<dyn Any>::is::<Vec<(Tick, T)>>);
        let index = known.unwrap_or_else(|| {
            self.0.push(Box::new(Vec::<(Tick, T)>::new()));
            self.0.len() - 1
        });
        let queue: &mut dyn Any = &mut *self.0[index];
        queue.downcast_mut().expect("it was found by its type")
    }
}
