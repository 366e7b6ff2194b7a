//! Spreads one system's work over the threads, without letting that show.
//!
//! The entities are cut into lanes by their indices alone. Each lane has its own buffer, and the
//! flush reads the lanes in order. Provisional ids and runs of marches follow the cuts, so the
//! constants that place them are part of the rules.

use std::cell::Cell;
use std::ops::Range;

use super::{Buffer, Commands, Op};
use crate::{Body, Context, Entity, State, Store};

/// The most lanes. It bounds the threads that one system can use.
pub(super) const LANES: usize = 64;
/// The fewest indices in a lane: a whole number of the stores' pages.
const SHORTEST: usize = 512;

thread_local! {
    static IN_LANE: Cell<bool> = const { Cell::new(false) };
}

/// Marks this thread as working on a lane, until it is dropped. Lanes run in no fixed order, so
/// they may not write through the context, even when there is only one thread.
pub(crate) struct InLane;

impl InLane {
    fn enter() -> Self {
        IN_LANE.set(true);
        Self
    }

    pub fn now() -> bool {
        IN_LANE.get()
    }
}

impl Drop for InLane {
    fn drop(&mut self) {
        IN_LANE.set(false);
    }
}

/// The indices in a lane, when all lie below a bound.
fn lane_length(bound: usize) -> usize {
    bound
        .div_ceil(LANES)
        .next_multiple_of(SHORTEST)
        .max(SHORTEST)
}

impl Commands<'_> {
    /// Calls `work` for every component of a store, in parallel.
    ///
    /// The commands apply in the order of the entities, and `spawn` gives provisional ids there in any phase.
    /// `work` may read through the context, but writing through it panics: use [`emit`](Self::emit).
    ///
    /// ```
    /// use phalanx_sim::{Commands, Context, State, Tick};
    ///
    /// #[derive(Clone, State)]
    /// struct Fuse(Tick);
    ///
    /// fn burn(context: &Context<'_>, commands: &mut Commands<'_>) {
    ///     commands.for_each(&context.read::<Fuse>(), |commands, entity, fuse| {
    ///         if fuse.0 <= context.tick() {
    ///             commands.despawn(entity);
    ///         }
    ///     });
    /// }
    /// ```
    pub fn for_each<T: State>(
        &mut self,
        store: &Store<T>,
        work: impl Fn(&mut Commands<'_>, Entity, &T) + Sync,
    ) {
        self.fork_ranges(store.bound(), |commands, indices| {
            store.range(indices).for_each(|(entity, value)| {
                commands.workers.check_halt();
                work(commands, entity, value);
            });
        });
    }

    /// The same for every body, active or not.
    pub fn for_each_body(
        &mut self,
        context: &Context<'_>,
        work: impl Fn(&mut Commands<'_>, &Body) + Sync,
    ) {
        let space = &context.core.space;
        self.fork_ranges(context.core.alive.bound(), |commands, indices| {
            space.range(indices).for_each(|body| {
                commands.workers.check_halt();
                work(commands, body);
            });
        });
    }

    /// The same, with each component to change. All of them are hashed again.
    pub fn for_each_mut<T: State>(
        &mut self,
        store: &mut Store<T>,
        work: impl Fn(&mut Commands<'_>, Entity, &mut T) + Sync,
    ) {
        self.for_each_where(store, |_, _| true, work);
    }

    /// The same for those that pass a test, such as a deadline. The others cost only the test.
    pub fn for_each_where<T: State>(
        &mut self,
        store: &mut Store<T>,
        test: impl Fn(Entity, &T) -> bool + Sync,
        work: impl Fn(&mut Commands<'_>, Entity, &mut T) + Sync,
    ) {
        let work = |commands: &mut Commands<'_>, entity: Entity, value: &mut T| {
            commands.workers.check_halt();
            work(commands, entity, value);
        };
        let length = lane_length(store.bound());
        let rules = self.rules;
        let workers = self.workers;
        let (count, mut parts) = store.parts_mut(length);
        let mut parts: [_; LANES] = std::array::from_fn(|_| parts.next());
        let Some(lanes) = self.buffer.fork(rules, count) else {
            return parts
                .iter_mut()
                .flatten()
                .for_each(|part| part.each(&test, |entity, value| work(self, entity, value)));
        };
        workers.zip(lanes, &mut parts[..count], |lane, part| {
            let _in_lane = InLane::enter();
            let commands = &mut Commands::new(rules, lane, None, workers);
            part.iter_mut()
                .for_each(|part| part.each(&test, |entity, value| work(commands, entity, value)));
            lane.ops.push(Op::Join);
        });
    }

    fn fork_ranges(&mut self, bound: usize, work: impl Fn(&mut Commands<'_>, Range<usize>) + Sync) {
        let rules = self.rules;
        let workers = self.workers;
        let length = lane_length(bound);
        let Some(lanes) = self.buffer.fork(rules, bound.div_ceil(length)) else {
            return work(self, 0..bound);
        };
        workers.each(lanes, |number, lane: &mut Buffer| {
            let _in_lane = InLane::enter();
            work(
                &mut Commands::new(rules, lane, None, workers),
                number * length..(number + 1) * length,
            );
            lane.ops.push(Op::Join);
        });
    }
}
